# Does a forest that avoids the immutable features leave more people a way out?
dataset: diabetes
counterfactuals:
  constraints:
    infer: false
    immutable: &immutable [age, preg, pedi]
    max_changed: 2
  models:
    - {name: xrf, label: plain, params: &size {n_estimators: 50, max_depth: 7}, sweep: &seeds {random_state: [0, 1, 2]}}
    - {name: xrf, label: dropped, params: *size, without: *immutable, sweep: *seeds}
    - name: xrf
      params:
        n_estimators: 50
        max_depth: 7
        preferences: {age: -1, preg: -1, pedi: -1}
      sweep: {alpha: [0, 0.02, 0.1, 1, auto], random_state: [0, 1, 2]}
  methods: [{name: exact, params: {max_results: 1}}]
  targets: [{label: tested_negative}]
  instances: {random: 120}
  test_size: 0.3
  time_limit: 20
