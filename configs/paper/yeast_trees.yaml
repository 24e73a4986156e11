# The XRF paper's study of the number of trees (its Figure 3). All else is as the grid search chooses it.
name: yeast_trees
study: xrf_trees
dataset: yeast
seed: 42
notes:
  - The paper names neither its 11 values of alpha nor its seeds for this study; these are 0 to 2 in steps of 0.2, with 3 seeds.
xrf:
  alphas: [0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0]
  preferences: invert
  solvers: [genetic]
  baselines: [plain]
  forest: {n_estimators: [10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120]}
  grid_search: true
  repeats: 3
  alternatives:
    - {label: "similarity: unit_cosine", similarity: unit_cosine}
