PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint lowest reproduce benchmarks

demo: .venv/.installed
	$(BIN)/bench run configs/diabetes.yaml
	$(BIN)/bench report results/diabetes --html results/report.html

test: .venv/.developing
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The smoke config, with the lowest version of each dependency that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) -c "import tomllib; [print(d.replace('>=', '==')) for d in tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies']]" > .venv-lowest/lowest.txt
	.venv-lowest/bin/python -m pip install --quiet --disable-pip-version-check --constraint .venv-lowest/lowest.txt .
	.venv-lowest/bin/bench run smoke --fresh --out build/lowest
	.venv-lowest/bin/bench report build/lowest
	.venv-lowest/bin/bench explain datasets/german_credit.csv --target class --row 4

reproduce: .venv/.installed
	$(BIN)/bench run configs/paper/*.yaml --out results/paper
	$(BIN)/bench report results/paper --export results/paper/export
	mkdir -p results/paper/figures
	cp results/paper/export/*.png results/paper/figures/

# One after the other: two timings at once would disturb each other.
benchmarks: .venv/.developing
	for name in counterfactual_peers counterfactual_ablation counterfactual_scale recourse proofs portfolio audit \
		forest_rivals forest_scale reader runner paper_calibration; \
		do $(BIN)/python benchmarks/$$name.py || exit 1; done

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

# Without their dependencies: DiCE would bring a second XGBoost, and NICE pins an old pandas.
.venv/.developing: .venv/.installed
	$(INSTALL) --editable '.[dev,dask]'
	$(INSTALL) --no-deps dice-ml raiutils nicex
	touch $@
