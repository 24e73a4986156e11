"""Random problems in which features meet: actions, derived columns, bins, large offsets and float32.

Every allowed row is tried, by code that shares none with the library.
"""

import itertools
import warnings

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, KBinsDiscretizer, MinMaxScaler, SplineTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, Cost
from optional import optional

N_ROWS = 300
DECIMALS = {"years": 0, "rate": 1, "late": 0}
N_STEPS = {"years": 9, "rate": 12, "late": 4}
FORMULAS = {
    "12 * years": lambda t: 12 * t.years,
    "years - 2 * late": lambda t: t.years - 2 * t.late,
    "years / 2 + late": lambda t: t.years / 2 + t.late,
    "10 * rate + years": lambda t: 10 * t.rate.astype(float) + t.years,
}
ESTIMATORS = {
    "linear": lambda: make_pipeline(StandardScaler(), LogisticRegression(C=10)),
    "tree": lambda: DecisionTreeClassifier(max_depth=5, random_state=0),
    "forest": lambda: RandomForestClassifier(5, max_depth=4, random_state=0),
    "lightgbm": lambda: lightgbm.LGBMClassifier(
        n_estimators=6, learning_rate=0.5, min_child_samples=5, verbose=-1
    ),
}
KINDS = [*ESTIMATORS, *(f"binned {name}" for name in ESTIMATORS), "scorecard"]


class EntangledProblem:
    def __init__(self, seed, kind):
        self.seed = seed
        self.rng = rng = np.random.default_rng([seed, KINDS.index(kind)])
        self.lowest = {"years": self.pick(0, 0, 45_000, -5), "rate": self.pick(0, -0.4, 100), "late": 0}
        self.rate_type = self.pick("float64", "float32")
        self.formula = self.pick(None, None, *FORMULAS)
        X = pd.DataFrame({name: rng.choice(self.values_of(name), N_ROWS) for name in DECIMALS})
        self.X = X = self.completed(X)
        scaled = (X - X.mean()) / X.std()
        signal = scaled @ rng.normal(size=X.shape[1]) + 2 * (scaled.rate > rng.normal()) * rng.normal()
        signal += rng.normal(0, 0.5, N_ROWS)
        self.codes = [2] if kind == "scorecard" else []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.model = self._model(kind).fit(X, (signal > np.quantile(signal, 0.65)).astype(int))
        self.actions = self._actions()
        self.moved = {name for action in self.actions.values() for name in action["effects"]}
        self.frozen = [name for name in DECIMALS if name not in self.moved and rng.random() < 0.25]
        self.ranges = self._ranges()
        self.rate_limit = float(rng.choice(self.values_of("rate"))) if rng.random() < 0.2 else None
        self.cap = self.pick(None, None, 1, 2)
        self.per_change = self.pick(0, 0.1)
        self.weights = {name: self.pick(0.05, 1, 3) for name in self.actions}

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def values_of(self, name):
        values = self.lowest[name] + np.arange(N_STEPS[name]) / 10 ** DECIMALS[name]
        return values.round(DECIMALS[name])

    def completed(self, table):
        table = table.astype({"years": int, "rate": self.rate_type, "late": int})
        return (
            table
            if self.formula is None
            else table.assign(total=FORMULAS[self.formula](table).round().astype(int))
        )

    def _model(self, kind):
        names = list(self.X)
        if kind == "scorecard":
            optbinning = optional("optbinning")
            settings = {name: {"monotonic_trend": None} for name in names}
            settings["late"] |= {"special_codes": self.codes}
            return optbinning.Scorecard(
                optbinning.BinningProcess(names, binning_fit_params=settings), LogisticRegression()
            )
        estimator = ESTIMATORS[kind.removeprefix("binned ")]()
        if not kind.startswith("binned"):
            return estimator
        binned = self.pick(*names)
        bins = self.pick(
            KBinsDiscretizer(
                self.pick(3, 7), strategy=self.pick("uniform", "quantile"), encode="onehot-dense"
            ),
            Binarizer(threshold=float(self.X[binned].median())),
            SplineTransformer(3),
        )
        plain = [name for name in names if name != binned or self.rng.random() < 0.6]
        steps = [
            ("bins", bins, [binned]),
            ("plain", self.pick("passthrough", StandardScaler(), MinMaxScaler()), plain),
        ]
        return make_pipeline(ColumnTransformer(steps), estimator)

    def _actions(self):
        actions = {}
        if self.rng.random() < 0.7:
            effects = {"years": self.pick(1, 0.5, 0.25, 1 / 3, -0.5, 2.5)}
            effects |= {"rate": self.pick(0.1, -0.05, 0.03)} if self.rng.random() < 0.3 else {}
            actions["wait"] = {"effects": effects, "up_to": self.pick(3, 7, 14)}
        if self.rng.random() < 0.3:
            actions["repay"] = {"effects": {self.pick("years", "late"): self.pick(-1, -0.5, 1.5)}, "up_to": 4}
        return actions

    def _ranges(self):
        if self.rng.random() < 0.6:
            return {}
        name = self.pick("rate", "rate", "years")
        low, high = sorted(self.rng.choice(self.values_of(name), 2, replace=False).tolist())
        return {name: (low, round(high + self.pick(0, 0, 1), 1))}

    @property
    def settings(self):
        constraints = Constraints(
            immutable=self.frozen,
            ranges=self.ranges,
            derived={} if self.formula is None else {"total": self.formula},
            actions=self.actions,
            rules=[] if self.rate_limit is None or "rate" in self.ranges else [f"rate <= {self.rate_limit}"],
            max_changed=self.cap,
            infer=False,
        )
        return {
            "constraints": constraints,
            "cost": Cost(self.weights, self.per_change),
            "random_state": self.seed,
        }

    def question(self):
        """A row, and the class that it lacks."""
        row = self.X.iloc[[self.rng.integers(N_ROWS)]].reset_index(drop=True)
        if self.rng.random() < 0.15:  # beyond the training range
            row = self.completed(row.assign(years=row.years + 12))
        return row, 1 - int(self.model.predict(row)[0])

    def _destinations(self, name, own):
        if name in (*self.frozen, *self.moved):
            return [own]
        low, high = self.ranges.get(name, self.values_of(name)[[0, -1]])
        per_unit = 10 ** DECIMALS[name]
        values = np.arange(round(low * per_unit), round(high * per_unit) + 1) / per_unit
        return list({own, *(value for value in values if name != "late" or value not in self.codes)})

    def every_way(self, row, wanted):
        """The allowed rows that get the class, with their amounts and `cost`."""
        own = {name: round(float(row[name][0]), DECIMALS[name]) for name in DECIMALS}
        choices = {name: self._destinations(name, own[name]) for name in DECIMALS}
        choices |= {name: range(action["up_to"] + 1) for name, action in self.actions.items()}
        rows = pd.DataFrame(itertools.product(*choices.values()), columns=list(choices))
        changes = (rows - pd.Series(own | dict.fromkeys(self.actions, 0))).abs()
        per_unit = {name: 1 / np.ptp(self.X[name].to_numpy(float)) for name in DECIMALS}
        per_unit |= {name: self.weights[name] / action["up_to"] for name, action in self.actions.items()}
        cost = changes @ pd.Series(per_unit) + self.per_change * (changes > 0).sum(axis=1)
        if own["late"] in self.codes:  # to leave a code is a distance of 1
            cost += (changes.late > 0) - changes.late * per_unit["late"]
        allowed = (changes > 0).sum(axis=1) <= (self.cap or 9)
        for name in self.moved - ({"late"} if own["late"] in self.codes else set()):
            effects = {action: given["effects"].get(name, 0) for action, given in self.actions.items()}
            added = sum(effect * rows[action] for action, effect in effects.items())
            rows[name] = (float(row[name][0]) + added).round(DECIMALS[name])
            never_negative = min(effects.values()) < 0 <= self.lowest[name]
            low, high = self.ranges.get(name, (0 if never_negative else -np.inf, np.inf))
            allowed &= rows[name].between(low, high) | (rows[name] == own[name])
            allowed &= ~rows[name].isin(self.codes if name == "late" else [])
        if self.rate_limit is not None and "rate" not in self.ranges:
            allowed &= rows.rate <= self.rate_limit
        rows = self.completed(rows).assign(cost=cost)[allowed]
        return rows[self.model.predict(rows[self.X.columns]) == wanted] if len(rows) else rows
