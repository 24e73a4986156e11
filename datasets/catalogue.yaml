# The data sets that configs can name. `shape` is rows and features after preparation; a file or a
# download with another shape is refused. Preparation runs in this order: drop, keep_classes, rescale.
# A `preset` holds the constraints that `constraints: preset` stands for, and where they come from.

diabetes:
  openml: 37
  target: class
  shape: [768, 8]
  credit: NIDDK, V. Sigillito; public on OpenML
  preset:
    source: >-
      Our own choice, from the meaning of the columns. The pedigree function describes relatives, and neither
      age nor the number of pregnancies can fall.
    constraints:
      immutable: [pedi]
      increase_only: [age, preg]
kc2:
  openml: 1063
  target: problems
  shape: [522, 21]
  credit: NASA, M. Chapman, PROMISE; public on OpenML
biodeg:
  openml: 1494
  target: Class
  shape: [1055, 41]
  credit: Mansouri et al.; CC BY 4.0
bike:
  url: https://archive.ics.uci.edu/static/public/275/bike+sharing+dataset.zip
  member: day.csv
  target: cnt
  task: regression
  drop: [instant, dteday, atemp, casual, registered]  # the last two add up to the target
  rescale: {temp: [47, -8], hum: [100, 0], windspeed: [67, 0]}  # factor and offset, back to real units
  categorical: [season, yr, mnth, holiday, weekday, workingday, weathersit]
  shape: [731, 10]
  credit: Fanaee-T and Gama, UCI 275; CC BY 4.0
house_sales:
  openml: 42731
  target: price
  task: regression
  categorical: [waterfront, date_year]
  shape: [21613, 21]
  credit: harlfoxem (Kaggle); CC0
tecator:
  openml: 505
  target: protein
  task: regression
  shape: [240, 124]
  credit: Tecator AB (Infratec Food and Feed Analyzer), H. H. Thodberg; public, with a permission note on OpenML
yeast:
  openml: 181
  target: class_protein_localization
  keep_classes: [CYT, NUC, MIT, ME3]
  shape: [1299, 8]
  credit: K. Nakai; CC BY 4.0
adult:
  openml: 1590
  target: class
  shape: [48842, 14]
  credit: Becker and Kohavi; CC BY 4.0
  preset:
    source: >-
      The program of GeCo (Schleich et al.), in scripts/adult/adult_constraints_MACE.jl of mjschleich/GeCo.jl,
      without its rule that more education takes four years. We add race and the census weight fnlwgt to the
      immutable columns, and keep the two columns on education together.
    constraints:
      immutable: [sex, native-country, marital-status, relationship, race, fnlwgt]
      increase_only: [age, education-num]
      together: [[education, education-num]]
german_credit:
  openml: 31
  target: class
  shape: [1000, 20]
  credit: H. Hofmann; CC BY 4.0
  preset:
    source: >-
      The program of Actionable Recourse (Ustun et al.), in examples/paper/demo_script_german.py of
      ustunb/actionable-recourse. Its two one-way limits are on dummies that this table does not have.
    constraints:
      immutable: [age, personal_status, job, foreign_worker, housing]
nursery:
  openml: 26
  target: class
  keep_classes: [not_recom, priority, spec_prior]
  shape: [12630, 8]
  credit: V. Rajkovic; CC BY 4.0
iris:
  openml: 61
  target: class
  shape: [150, 4]
  credit: R. A. Fisher; public
breast_cancer:
  openml: 1510
  scikit_learn: breast_cancer
  target: target
  shape: [569, 30]
  credit: Wolberg, Street and Mangasarian; CC BY 4.0
  preset:
    source: Our own choice. Every column measures the tissue sample, so none is singled out.

# In neither paper: the usual table of papers on recourse, and a small regression set that needs no download.
heloc:
  openml: 46932
  target: RiskPerformance
  special: [-9, -8, -7]  # no bureau record; no usable trades or inquiries; the condition is not met
  shape: [10459, 23]
  credit: FICO, Explainable Machine Learning Challenge; its licence is unverified
  preset:
    source: >-
      The directions are those of GeCo's program (Schleich et al.), in scripts/fico/fico_constraints.jl of
      mjschleich/GeCo.jl. That lets ExternalRiskEstimate rise. We fix it, as it is another model's score.
    constraints:
      immutable: [ExternalRiskEstimate]
      increase_only:
        [MSinceOldestTradeOpen, MSinceMostRecentTradeOpen, AverageMInFile, PercentTradesNeverDelq,
         MSinceMostRecentDelq, MaxDelq2PublicRecLast12M, MaxDelqEver, NumTotalTrades, NumTradesOpeninLast12M,
         MSinceMostRecentInqexcl7days]
      decrease_only:
        [NumTrades60Ever2DerogPubRec, PercentInstallTrades, NumInqLast6M, NumInqLast6Mexcl7days,
         NetFractionRevolvingBurden, NetFractionInstallBurden, NumBank2NatlTradesWHighUtilization,
         PercentTradesWBalance]
diabetes_progression:
  scikit_learn: diabetes
  target: target
  task: regression
  categorical: [sex]
  shape: [442, 10]
  credit: Efron, Hastie, Johnstone and Tibshirani; shipped with scikit-learn
  preset:
    source: Our own choice, from the meaning of the columns.
    constraints:
      immutable: [sex]
      increase_only: [age]
