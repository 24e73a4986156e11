# The XRF paper's ablation (its Table 3).
name: yeast_ablation
study: xrf_ablation
dataset: yeast
seed: 42
notes:
  - For cross-entropy, the preferences -1, 0 and +1 become a distribution in the ratio 0 to 1 to 2; the paper gives no rule.
xrf:
  alphas: [0.5, 1.0, 2.0]
  preferences: invert
  solvers: [genetic]
  baselines: [plain]
  similarity: [cosine, cross_entropy]
  normalization: [softmax, absolute]
  grid_search: {shared: true}  # each variant is searched, but all run with the same genetic settings
  repeats: 10
  alternatives:
    - {label: "genetic settings: each variant's", shared: false}
    - {label: "similarity: unit_cosine", similarity: unit_cosine}
    - {label: "tie rule: weakest", ties: weakest}
    - {label: "tie rule: within noise", ties: within_noise}
    - {label: "split: one for each seed", split_per_repeat: true}
