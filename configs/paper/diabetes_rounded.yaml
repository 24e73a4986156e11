# As diabetes.yaml, but changed numbers keep their column's precision. It is one of the robustness choices.
name: diabetes_rounded
study: baycon_rounded
dataset: diabetes
seed: 0
counterfactuals:
  models: [random_forest, svm]
  methods: [baycon_program, {name: moc, label: moc_2020, params: {operators: benchmark_2020}}]
  instances: {rows: [0, 1, 2, 3, 4, 5, 7, 8, 9, 10]}  # the authors' rows
  targets: [other_class]
  repeats: 3
  time_limit: 900
  constraints: {infer: false}
