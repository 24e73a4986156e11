# A study of four methods on three data sets and two models, with a parameter sweep and a budget sweep.
name: study
dataset: [diabetes, german_credit, breast_cancer]
counterfactuals:
  models: [random_forest, linear]
  methods:
    - {name: baycon, params: {plausibility: null}, sweep: {max_model_rows: [100, 400, 1600]}}
    - {name: growing_spheres, sweep: {radius: [0.05, 0.2, 0.8]}}
    - wachter
    - nearest
  metrics: [l0, l1, l2, l1_mad, agreement]
  instances: {random: 8}
