# Touches every method on a classification table in seconds. `also` adds the regression half.
name: smoke
dataset: iris
counterfactuals:
  models: [random_forest, svm]
  methods:
    - baycon
    - {name: baycon_paper, params: {max_iterations: 10}}
    - {name: moc, params: {n_generations: 20}}
    - {name: exhaustive, max_model_rows: 3000}
    - {name: random, params: {max_iterations: 10}}
  instances: {rows: [60, 120]}
  targets: [other_class]
  time_limit: 60
xrf:
  alphas: [0.5, 2.0]
  solvers: [genetic, gradient]
  forest: {n_estimators: 20, max_depth: 3}
  genetic: {n_generations: 10}
  repeats: 2
also: [smoke_regression.yaml]
