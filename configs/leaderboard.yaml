# Every built-in method and peer, on declined rows. docs/reference/leaderboard.md gives the rules.
# Add yours with: bench run leaderboard --add my_module:MyMethod
name: leaderboard
dataset:
  - diabetes
  - german_credit
  - breast_cancer
  - yeast
  - {name: adult, optional: true}  # these four are downloads
  - {name: heloc, optional: true}
  - {name: kc2, optional: true}
  - {name: biodeg, optional: true}
counterfactuals:
  models:  # small enough that most optima can be proved
    - linear
    - {name: mlp, params: {hidden_layer_sizes: [12], learning_rate_init: 0.01, tol: 0.001}}
    - {name: random_forest, params: {n_estimators: 20, max_depth: 5}}
    - {name: gradient_boosting, params: {max_iter: 40, max_depth: 4, learning_rate: 0.2, early_stopping: false}}
  instances: {declined: 8, own_split: true}
  test_size: 0.25
  cost: {scale: range}  # the L1 distance, with each number over its range and 1 for another level
  other_costs:
    sparse: {scale: mad, per_change: 1, search_again: true}
  track_budgets: {asking_rows: 20000, reading_seconds: 5, lasting_models: 10}
  time_limit: 60  # seconds, on the other two tracks
  published: leaderboard.json.xz
  methods:  # benchmarks/rival_settings.py chose the rivals' params
    - {track: asking, name: baycon, params: {plausibility: null}}
    - {track: asking, name: baycon_program, params: {plausibility: null}}
    - {track: asking, name: baycon_paper, params: {plausibility: null}}
    - {track: asking, name: random, params: {plausibility: null}}
    - {track: asking, name: moc, params: {population_size: 100}}
    - {track: asking, name: exhaustive}
    - {track: asking, name: nearest, params: {max_results: 200}}
    - {track: asking, name: growing_spheres, params: {max_results: null}}
    - {track: asking, name: wachter, params: {distance: cost, population_size: 300, n_generations: 16, max_results: null}}
    - {track: asking, name: face, params: {max_results: null}}
    - {track: asking, name: cchvae, params: {width: 0.3, max_results: null}}
    - {track: asking, name: dice, optional: true, params: {n_answers: 5000, posthoc_sparsity: false, sample_size: 3000}}
    - {track: asking, name: nice, optional: true, params: {justified: false}}
    - {track: asking, name: fat_forensics, optional: true, params: {step: null}}

    - {track: reading, name: exact, params: {max_results: 1, openings: false}}
    - {track: reading, name: baycon, label: baycon_reading, params: {plausibility: null}}
    - {track: reading, name: baycon, label: baycon_filtered}
    - {track: reading, name: wachter_gradient, params: {distance: cost, max_results: null}}
    - {track: reading, name: treecf, optional: true, params: {backend: exact}}
    - {track: reading, name: ocean, optional: true}

    - {track: lasting, name: baycon, label: baycon_lasting, params: {plausibility: null}}
    - {track: lasting, name: baycon, label: baycon_cheapest, params: {plausibility: null, must_hold: null}}
    - {track: lasting, name: roar, params: {delta: 0.3, must_hold: null}}
    - {track: lasting, name: roar, label: roar_lasting}
    - {track: lasting, name: face, label: face_lasting}
    - {track: lasting, name: nearest, label: nearest_lasting}
  constraints: {infer: false}  # only what is stated, which every peer can be given
  by_dataset:
    diabetes: {targets: [{label: tested_negative}], constraints: &usual {preset: true, infer: false}}
    german_credit: {targets: [{label: good}], constraints: *usual}
    breast_cancer: {targets: [{label: benign}]}
    yeast: {targets: [{label: MIT}]}
    kc2: {targets: [{label: "no"}]}
    biodeg: {targets: [{label: 2}]}  # ready to degrade
    adult:
      targets: [{label: ">50K"}]
      # No peer can change two columns together, so education is fixed for all.
      constraints: {preset: true, infer: false, immutable: [education, education-num]}
    heloc:
      targets: [{label: Good}]
      constraints:
        preset: true
        infer: false
        # No peer can leave a special code. These limits hold the codes in place for all, and bind no number.
        max_change:
          NumSatisfactoryTrades: 1000
          NumTrades90Ever2DerogPubRec: 1000
          NumRevolvingTradesWBalance: 1000
          NumInstallTradesWBalance: 1000
