# As bike.yaml, but changed numbers keep their column's precision. It is one of the robustness choices.
name: bike_rounded
study: baycon_rounded
dataset: bike
seed: 0
counterfactuals:
  models: [random_forest, svm]
  methods: [baycon_program, {name: moc, label: moc_2020, params: {operators: benchmark_2020}}]
  instances: {rows: [96, 156, 457]}  # the authors' rows
  targets: [increase, decrease, above, below]
  repeats: 3
  time_limit: 900
  constraints: {infer: false}
