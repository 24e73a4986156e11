# Both papers' protocols on one data set, with fixed forest settings.
name: diabetes
study: baycon
dataset: diabetes
seed: 0
counterfactuals:
  models: [random_forest, svm]
  methods:
    - baycon  # our tuned search
    - baycon_program  # the search that made the paper's tables
    - baycon_paper  # the algorithm as the paper prints it
    - {name: moc, label: moc_2020, params: {operators: benchmark_2020}}  # the MOC that the paper ran
  instances: {rows: [0, 1, 2, 3, 4, 5, 7, 8, 9, 10]}  # the BayCon authors' rows
  targets: [other_class]
  repeats: 3
  time_limit: 900
  constraints: {infer: false, keep_precision: false}  # neither original program rounds, or infers anything
xrf:
  alphas: [0.5, 1.0, 2.0]
  gradient_alphas: [0.05, 0.1, 0.2]
  gradient_skips_alphas: true
  preferences: invert
  solvers: [genetic, gradient]
  forest: {n_estimators: 60, max_depth: 5, max_samples: 0.6}
  repeats: 10
