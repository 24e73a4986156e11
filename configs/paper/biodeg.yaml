# The BayCon paper's protocol on biodeg.
name: biodeg
study: baycon
dataset: biodeg
seed: 0
notes:
  - Exhaustive has a budget of 50,000 model rows a search, in place of the paper's 15 minutes.
counterfactuals:
  models: [random_forest, svm]
  methods:
    - baycon
    - baycon_paper
    - moc
    - {name: exhaustive, max_model_rows: 50000}
    - {name: baycon, label: baycon_no_filter, params: {plausibility: null}}  # like moc and exhaustive
    # The surrogate against random picks, both held to the same model rows.
    - {name: baycon_paper, label: baycon_paper_1500, max_model_rows: 1500, params: {patience: 100}}
    - {name: random, label: random_1500, max_model_rows: 1500, params: {patience: 100}}
    # The sensitivity study: each changes one choice that the paper leaves open.
    - {name: baycon_paper, label: baycon_paper_outward, params: {inward_share: 0.75}}
    - {name: baycon_paper, label: baycon_paper_wide, params: {width: 0.3}}
    - {name: moc, label: moc_2020, params: {operators: benchmark_2020}}
    - {name: moc, label: moc_top_20, params: {max_results: 20}}
  instances: {rows: [9, 80, 145, 202, 257, 300, 511, 686, 950, 1024]}  # the authors' rows
  targets: [other_class]
  repeats: 3
  time_limit: 900
