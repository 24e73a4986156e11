# The XRF paper's main experiment on adult.
name: adult
dataset: adult
seed: 42
xrf:
  alphas: [0.5, 1.0, 2.0]
  preferences: invert
  solvers: [genetic, gradient]
  grid_search: true
  repeats: 10
