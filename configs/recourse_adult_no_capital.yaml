# Does a forest that avoids the immutable features leave more people a way out?
# Here nobody can be told to have capital gains or losses. Education and work are left.
dataset: adult
counterfactuals:
  constraints:
    infer: false
    immutable: &immutable [age, sex, race, native-country, marital-status, relationship, fnlwgt, capital-gain, capital-loss]
    max_changed: 2
    together: [[education, education-num]]
  models:
    - {name: xrf, label: plain, params: &size {n_estimators: 50, max_depth: 7}, sweep: &seeds {random_state: [0, 1, 2]}}
    - {name: xrf, label: dropped, params: *size, without: *immutable, sweep: *seeds}
    - name: xrf
      params:
        n_estimators: 50
        max_depth: 7
        preferences: {age: -1, sex: -1, race: -1, native-country: -1, marital-status: -1, relationship: -1, fnlwgt: -1,
          capital-gain: -1, capital-loss: -1}
      sweep: {alpha: [0, 0.02, 0.1, 1, auto], random_state: [0, 1, 2]}
  methods: [{name: exact, params: {max_results: 1}}]
  targets: [{label: ">50K"}]
  instances: {random: 80}
  test_size: 0.3
  time_limit: 20
