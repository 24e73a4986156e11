# The data sets that configs can name. `shape` is rows and features after preparation; a file or a
# download with another shape is refused. Preparation runs in this order: drop, keep_classes, rescale.

diabetes:
  openml: 37
  target: class
  shape: [768, 8]
  credit: NIDDK, V. Sigillito; public on OpenML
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
german_credit:
  openml: 31
  target: class
  shape: [1000, 20]
  credit: H. Hofmann; CC BY 4.0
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

# In neither paper: a small regression set that needs no download.
diabetes_progression:
  scikit_learn: diabetes
  target: target
  task: regression
  categorical: [sex]
  shape: [442, 10]
  credit: Efron, Hastie, Johnstone and Tibshirani; shipped with scikit-learn
