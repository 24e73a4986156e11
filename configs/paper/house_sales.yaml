# The BayCon paper's protocol on house_sales.
name: house_sales
study: baycon
dataset: house_sales
seed: 0
notes:
  - Exhaustive has a budget of 20,000 model rows a search, in place of the paper's 15 minutes.
  - The SVM's settings are searched on 3,000 rows; the chosen SVM is then fitted on all.
counterfactuals:
  models: [random_forest, {name: svm, tuning_rows: 3000}]
  methods:
    - baycon
    - baycon_paper
    - moc
    - {name: exhaustive, max_model_rows: 20000}
    - {name: baycon, label: baycon_no_filter, params: {plausibility: null}}  # like moc and exhaustive
    # The surrogate against random picks, both held to the same model rows.
    - {name: baycon_paper, label: baycon_paper_1500, max_model_rows: 1500, params: {patience: 100}}
    - {name: random, label: random_1500, max_model_rows: 1500, params: {patience: 100}}
  instances: {rows: [21065, 48, 915]}  # the authors' rows
  targets: [increase, decrease, above, below]
  repeats: 3
  time_limit: 900
