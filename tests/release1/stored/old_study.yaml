dataset: diabetes
counterfactuals:
  models: [{name: random_forest, params: {n_estimators: 5}}]
  methods:
    - {name: exhaustive, max_model_rows: 300, params: {max_results: 12}}
    - {name: baycon_paper, max_model_rows: 60, params: {max_results: 12}}
    - {name: moc, max_model_rows: 260, params: {max_results: 12}}
  instances: {rows: [0]}
  constraints: {immutable: [age]}
xrf:
  alphas: [1]
  solvers: [genetic]
  baselines: [plain]
  forest: {n_estimators: 5, max_depth: 2}
  genetic: {n_generations: 2}
