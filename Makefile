PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
NEWEST_INSTALL := .venv-newest/bin/python -m pip install --quiet --disable-pip-version-check
PEERS_INSTALL := .venv-peers/bin/python -m pip install --quiet --disable-pip-version-check --constraint .venv-peers/constraints.txt
PROJECT := import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --quiet --numprocesses 2 --dist worksteal
PROOF_SEEDS ?= 50
PEERS := dice-ml raiutils nicex fat-forensics

.PHONY: demo test test-long lint lowest newest reproduce leaderboard benchmarks

demo: .venv/.installed
	$(BIN)/bench explain german_credit --row 4 --to good --prove
	$(BIN)/bench run configs/diabetes.yaml
	$(BIN)/bench report results/diabetes --html results/report.html

test: .venv/.developing
	$(PYTEST) -m "not long"

test-long: .venv/.developing
	PROOF_SEEDS=$(PROOF_SEEDS) $(PYTEST) -m long

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The commands that a newcomer meets, from the environment $(1), into build/$(1).
define first_commands
	$(1)/bin/bench run smoke --fresh --out build/$(1)
	$(1)/bin/bench report build/$(1)
	$(1)/bin/bench fit diabetes --avoid age --save build/$(1)/forest.joblib
	$(1)/bin/bench explain diabetes --row 1 --model build/$(1)/forest.joblib
	$(1)/bin/bench explain datasets/german_credit.csv --target class --row 4 --max-changed 2 --prove
	$(1)/bin/bench audit german_credit --to good --by housing --sample 40 --fresh --out build/$(1)/audit
endef

# With the lowest version of each dependency that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) -c "$(PROJECT); [print(d.replace('>=', '==')) for d in project['dependencies']]" > .venv-lowest/lowest.txt
	.venv-lowest/bin/python -m pip install --quiet --disable-pip-version-check --constraint .venv-lowest/lowest.txt .
	$(call first_commands,.venv-lowest)

# With the newest Python and the newest packages, and then all tests. It needs micromamba. An optional package
# that has no build for that Python yet, or that wants older packages, is left out, and its tests are skipped.
newest:
	rm -rf .venv-newest
	micromamba create --yes --quiet --prefix "$(CURDIR)/.venv-newest" --channel conda-forge python pip
	$(NEWEST_INSTALL) .
	$(call first_commands,.venv-newest)
	.venv-newest/bin/python -m pip list --format freeze --exclude xaibench > .venv-newest/newest.txt
	$(PYTHON) -c "$(PROJECT); print(*project['optional-dependencies']['dev'], 'dask[distributed]', sep='\n')" | \
		while read -r package; do $(NEWEST_INSTALL) --prefer-binary --constraint .venv-newest/newest.txt "$$package" \
			|| echo "Left out: $$package"; done
	$(NEWEST_INSTALL) --no-deps --editable . $(PEERS)
	.venv-newest/bin/pytest --quiet --numprocesses 2 --dist worksteal

reproduce: .venv/.installed
	$(INSTALL) --no-deps fat-forensics
	$(BIN)/bench run paper --out results/paper
	$(BIN)/bench report results/paper --export results/paper/export
	mkdir -p results/paper/figures
	cp results/paper/export/*.png results/paper/figures/

# OCEAN needs Python 3.12 and an OR-Tools that optbinning refuses, so the peers get an environment of their own.
leaderboard:
	test -d .venv-peers || micromamba create --yes --quiet --prefix "$(CURDIR)/.venv-peers" --channel conda-forge python=3.12 pip
	grep -v -e ortools -e optbinning constraints.txt > .venv-peers/constraints.txt
	$(PEERS_INSTALL) --editable . oceanpy treecf lightgbm tqdm jsonschema
	$(PEERS_INSTALL) --no-deps $(PEERS)
	.venv-peers/bin/bench run leaderboard --set counterfactuals.published=null
	.venv-peers/bin/python benchmarks/publish_leaderboard.py
	.venv-peers/bin/bench report results/leaderboard --export results/leaderboard/export
	cp $(addprefix results/leaderboard/export/leaderboard_,asking_profile.png reading_profile.png lasting_price.png) results/leaderboard/

# One after the other: two timings at once would disturb each other.
benchmarks: .venv/.developing
	$(INSTALL) torch
	$(INSTALL) --no-deps carla-recourse
	for name in counterfactual_ablation counterfactual_scale hard_rows proofs portfolio audit \
		baselines forest_rivals forest_scale reader runner paper_calibration moc_calibration room; \
		do $(BIN)/python benchmarks/$$name.py || exit 1; done

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

# Without their dependencies: DiCE would bring a second XGBoost, and NICE pins an old pandas.
.venv/.developing: .venv/.installed
	$(INSTALL) --editable '.[dev,dask]'
	$(INSTALL) --no-deps $(PEERS)
	touch $@
