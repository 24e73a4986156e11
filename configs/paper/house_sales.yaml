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
    - baycon_program  # the search that made the paper's tables
    - baycon_paper  # the algorithm as the paper prints it
    - {name: moc, label: moc_2020, params: {operators: benchmark_2020}, repeats: 1}  # the paper has no MOC result here, so this counts in no verdict
    # Our own questions: is the surrogate better than chance, and how do the tuned methods do?
    - {name: random, label: random_program, params: {variant: program}, repeats: 1}
    - baycon
    - {name: baycon, label: baycon_no_filter, params: {plausibility: null}}  # like moc and exhaustive
    - {name: exhaustive, max_model_rows: 20000}
  instances: {rows: [21065, 48, 915]}  # the authors' rows
  targets: [increase, decrease, above, below]
  repeats: 3
  time_limit: 900
  constraints: {infer: false, keep_precision: false}  # neither original program rounds, or infers anything
