# As kc2.yaml, but changed numbers keep their column's precision. It is one of the robustness choices.
name: kc2_rounded
study: baycon_rounded
dataset: kc2
seed: 0
counterfactuals:
  models: [random_forest, svm]
  methods: [baycon_program, {name: moc, label: moc_2020, params: {operators: benchmark_2020}}]
  instances: {rows: [4, 9, 145, 252, 357, 413, 421, 485, 496, 520]}  # the authors' rows
  targets: [other_class]
  repeats: 3
  time_limit: 900
  constraints: {infer: false}
