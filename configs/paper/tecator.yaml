# The BayCon paper's protocol on tecator.
name: tecator
study: baycon
dataset: tecator
seed: 0
notes:
  - Exhaustive has a budget of 50,000 model rows a search, in place of the paper's 15 minutes.
counterfactuals:
  models: [random_forest, svm]
  methods:
    - baycon_program  # the search that made the paper's tables
    - baycon_paper  # the algorithm as the paper prints it
    - {name: moc, label: moc_2020, params: {operators: benchmark_2020}}  # the MOC that the paper ran
    - moc  # today's R package
    # Our own question: how do the tuned methods do?
    - baycon
    - {name: baycon, label: baycon_no_filter, params: {plausibility: null}}  # like moc and exhaustive
    - {name: exhaustive, max_model_rows: 50000}
  instances: {rows: [107, 86, 2]}  # the authors' rows
  targets: [increase, decrease, above, below]
  repeats: 3
  time_limit: 900
  constraints: {infer: false, keep_precision: false}  # neither original program rounds, or infers anything
