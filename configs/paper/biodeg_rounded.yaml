# As biodeg.yaml, but changed numbers keep their column's precision. It is one of the robustness choices.
name: biodeg_rounded
study: baycon_rounded
dataset: biodeg
seed: 0
counterfactuals:
  models: [random_forest, svm]
  methods: [baycon_program, {name: moc, label: moc_2020, params: {operators: benchmark_2020}}]
  instances: {rows: [9, 80, 145, 202, 257, 300, 511, 686, 950, 1024]}  # the authors' rows
  targets: [other_class]
  repeats: 3
  time_limit: 900
  constraints: {infer: false}
