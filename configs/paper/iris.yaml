# The XRF paper's main experiment on iris.
name: iris
dataset: iris
seed: 42
xrf:
  alphas: [0.5, 1.0, 2.0]
  gradient_alphas: [0.05, 0.1, 0.2]  # the tuned solver does its useful work below the paper's values
  preferences: invert
  solvers: [genetic, gradient]
  grid_search: true
  repeats: 10
