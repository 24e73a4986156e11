PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint reproduce benchmarks

demo: .venv/.installed
	$(BIN)/bench run configs/diabetes.yaml
	$(BIN)/bench report results/diabetes --html results/report.html

test: .venv/.developing
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce: .venv/.installed
	$(BIN)/bench run configs/paper/*.yaml --out results/paper
	$(BIN)/bench report results/paper --export results/paper/export
	mkdir -p results/paper/figures
	cp results/paper/export/*.png results/paper/figures/

# One after the other: two timings at once would disturb each other.
benchmarks: .venv/.developing
	for name in counterfactual_peers counterfactual_ablation counterfactual_scale forest_rivals forest_scale runner; \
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
