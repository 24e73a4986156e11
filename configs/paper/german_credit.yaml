# The XRF paper's main experiment on german_credit.
name: german_credit
study: xrf
dataset: german_credit
seed: 42
xrf:
  alphas: [0.5, 1.0, 2.0]
  gradient_alphas: [0.02, 0.05, 0.1, 0.2]  # the tuned solver does its useful work below the paper's values
  gradient_skips_alphas: true
  preferences: invert
  solvers: [genetic, gradient]
  grid_search: true
  repeats: 10
  alternatives:  # the sensitivity study: each changes one choice that the paper leaves open
    - {label: "similarity: unit_cosine", similarity: unit_cosine}
    - {label: "tie rule: weakest", ties: weakest}
    - {label: "split: one for each seed", split_per_repeat: true}
    - label: "settings: the authors' example"
      settings:
        {n_estimators: 40, max_depth: 5, max_samples: 0.4, n_generations: 20, mating_probability: 0.5, mutation_probability: 0.7}
