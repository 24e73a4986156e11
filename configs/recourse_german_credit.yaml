# Does a forest that avoids the immutable features leave more people a way out?
dataset: german_credit
counterfactuals:
  constraints:
    infer: false
    immutable: &immutable [age, personal_status, foreign_worker, num_dependents, credit_history]
    max_changed: 2
  models:
    - {name: xrf, label: plain, params: &size {n_estimators: 50, max_depth: 7}, sweep: &seeds {random_state: [0, 1, 2]}}
    - {name: xrf, label: dropped, params: *size, without: *immutable, sweep: *seeds}
    - name: xrf
      params:
        n_estimators: 50
        max_depth: 7
        preferences: {age: -1, personal_status: -1, foreign_worker: -1, num_dependents: -1, credit_history: -1}
      sweep: {alpha: [0, 0.02, 0.1, 1, auto], random_state: [0, 1, 2]}
  methods: [{name: exact, params: {max_results: 1}}]
  targets: [{label: good}]
  instances: {random: 200}
  test_size: 0.3
  time_limit: 20
