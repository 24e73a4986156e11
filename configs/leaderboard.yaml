# Every built-in method and installed peer, on declined rows, under each data set's usual constraints.
# Add yours with: bench run leaderboard --add my_module:MyMethod
name: leaderboard
dataset:
  - diabetes
  - german_credit
  - breast_cancer
  - yeast
  - {name: adult, optional: true}  # these two are downloads
  - {name: heloc, optional: true}
seed: [0, 1]
counterfactuals:
  models:  # small enough that most optima can be proved
    - linear
    - {name: mlp, params: {hidden_layer_sizes: [12], learning_rate_init: 0.01, tol: 0.001}}
    - {name: random_forest, params: {n_estimators: 20, max_depth: 5}}
  methods:  # each that asks the model has the same budget of rows
    - {name: exact, params: {max_results: 1, openings: false}}
    - {name: baycon, max_model_rows: &budget 20000}
    - {name: baycon, label: baycon_no_filter, params: {plausibility: null}, max_model_rows: *budget}
    - {name: baycon_program, max_model_rows: *budget}
    - {name: baycon_paper, max_model_rows: *budget}
    - {name: random, max_model_rows: *budget}
    - {name: moc, max_model_rows: *budget}
    - {name: exhaustive, max_model_rows: *budget}
    - {name: nearest, max_model_rows: *budget}
    - {name: growing_spheres, max_model_rows: *budget}
    - {name: wachter, max_model_rows: *budget}
    - {name: wachter_gradient, max_model_rows: *budget}
    - {name: face, max_model_rows: *budget}
    - {name: roar, max_model_rows: *budget}
    - {name: cchvae, max_model_rows: *budget}
    - {name: dice, optional: true, max_model_rows: *budget}
    - {name: nice, optional: true, params: {optimization: proximity}, max_model_rows: *budget}
    - {name: fat_forensics, optional: true, params: {step: null}, max_model_rows: *budget}
    - {name: treecf, optional: true, params: {sparsity_weight: 0, backend: exact}}
    - {name: ocean, optional: true}
  instances: {declined: 4}
  cost: {scale: range}  # the L1 distance, with each number over its range and 1 for another level
  metrics: [survival]
  time_limit: 10
  constraints: {preset: true, infer: false}  # what is stated, which every peer can be given
  by_dataset:
    diabetes: {targets: [{label: tested_negative}]}
    german_credit: {targets: [{label: good}]}
    breast_cancer: {targets: [{label: benign}]}
    yeast: {targets: [{label: MIT}], constraints: {infer: false}}
    adult: {targets: [{label: ">50K"}]}
    heloc: {targets: [{label: Good}]}
