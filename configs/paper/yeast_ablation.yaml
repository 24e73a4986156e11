# The XRF paper's ablation (its Table 3). Each of the four variants has its own second search step.
name: yeast_ablation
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
  grid_search: true
  repeats: 10
