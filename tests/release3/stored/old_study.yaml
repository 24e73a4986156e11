dataset: diabetes
counterfactuals:
  models: [{name: random_forest, params: {n_estimators: 5}}]
  methods:
    - {name: exhaustive, max_model_rows: 120, params: {max_results: 6}}
    - {name: baycon, params: {max_results: 6, enumeration: false}}
    - {name: exact, params: {max_results: 2}}
    - {name: moc, max_model_rows: 180, params: {max_results: 6}}
  metrics: [l0]
  instances: {rows: [0]}
  constraints: {max_changed: 2, steps: {plas: 5}}
  cost: {per_change: 0.05}
xrf:
  alphas: [1]
  solvers: [genetic, gradient]
  baselines: [plain]
  forest: {n_estimators: 5, max_depth: 2}
  genetic: {n_generations: 2}
