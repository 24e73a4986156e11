# Both papers' protocols on one data set, with fixed forest settings.
name: diabetes
study: baycon
dataset: diabetes
seed: 0
counterfactuals:
  models: [random_forest, svm]
  methods: [baycon, baycon_program, baycon_paper, moc]
  instances: {rows: [0, 1, 2, 3, 4, 5, 7, 8, 9, 10]}  # the BayCon authors' rows
  targets: [other_class]
  repeats: 3
  time_limit: 900
  constraints: {infer: false}  # the paper takes every table as it is
xrf:
  alphas: [0.5, 1.0, 2.0]
  gradient_alphas: [0.05, 0.1, 0.2]
  preferences: invert
  solvers: [genetic, gradient]
  forest: {n_estimators: 60, max_depth: 5, max_samples: 0.6}
  repeats: 10
