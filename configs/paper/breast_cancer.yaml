# The XRF paper's main experiment on breast_cancer.
name: breast_cancer
dataset: breast_cancer
seed: 42
xrf:
  alphas: [0.5, 1.0, 2.0]
  preferences: invert
  solvers: [genetic, gradient]
  grid_search: true
  repeats: 10
