# The regression half of `smoke`.
name: smoke_regression
dataset: diabetes_progression
counterfactuals:
  models: [random_forest, svm]
  methods:
    - baycon
    - {name: baycon_paper, params: {max_iterations: 10}}
    - {name: moc, params: {n_generations: 20}}
    - {name: exhaustive, max_model_rows: 3000}
    - {name: random, params: {max_iterations: 10}}
  instances: {percentiles: [50]}
  targets: [increase, below]
  time_limit: 60
xrf:
  alphas: [0.5, 2.0]
  solvers: [genetic, gradient]
  forest: {n_estimators: 20, max_depth: 3}
  genetic: {n_generations: 10}
  repeats: 2
