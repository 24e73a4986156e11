# The BayCon paper's protocol on diabetes.
name: diabetes
study: baycon
dataset: diabetes
seed: 0
notes:
  - Exhaustive has a budget of 200,000 model rows a search, in place of the paper's 15 minutes.
  - FAT Forensics has a step of 2 and 250,000 model rows. The authors' step of 0.1 makes its grid 400 times larger, so this stands for about 100,000,000 rows there.
counterfactuals:
  models: [random_forest, svm]
  methods:
    - baycon_program  # the search that made the paper's tables
    - baycon_paper  # the algorithm as the paper prints it
    - {name: moc, label: moc_2020, params: {operators: benchmark_2020}}  # the MOC that the paper ran
    - moc  # today's R package
    - {name: fat_forensics, params: {step: 2}, max_model_rows: 250000, repeats: 1}
    # Our own questions: is the surrogate better than chance, and how do the tuned methods do?
    - {name: random, label: random_program, params: {variant: program}, repeats: 1}
    - baycon
    - {name: baycon, label: baycon_no_filter, params: {plausibility: null}}  # like moc and exhaustive
    - {name: exhaustive, max_model_rows: 200000}
  instances: {rows: [0, 1, 2, 3, 4, 5, 7, 8, 9, 10]}  # the authors' rows
  targets: [other_class]
  repeats: 3
  time_limit: 900
  constraints: {infer: false, keep_precision: false}  # neither original program rounds, or infers anything
