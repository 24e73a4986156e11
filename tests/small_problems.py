"""Random problems that are small enough for every row to be tried, by code that shares none with
the library.
"""

import inspect
import itertools
import warnings
from dataclasses import dataclass
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, linear_model, neural_network, preprocessing, svm, tree
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler

from baycon_core import Constraints, Cost, Target
from optional import optional
from xrf_core import XRFClassifier, XRFRegressor

GRADES = ["low", "mid", "high"]
VALUES = {"a": range(7), "b": np.arange(-3, 4) / 10, "c": range(5), "grade": GRADES, "job": list("wxyz")}
BEYOND = 9
"""A value of `a` that an explained row may have, although training never saw it."""
SHARES = {"job": [0.05, 0.35, 0.3, 0.3]}
NUMBERS, LEVELS = ["a", "b", "c"], ["grade", "job"]
RULES = {
    "a + 2 * c <= 9": lambda t: t.a + 2 * t.c <= 9,
    "a > c - 1": lambda t: t.a > t.c - 1,
    "a + c == 6": lambda t: t.a + t.c == 6,
    "job == 'x' or (a - c) * 2 >= 1": lambda t: (t.job == "x") | (t.a > t.c),
    "not (job in ['w', 'y'] and b < 0)": lambda t: ~(t.job.isin(["w", "y"]) & (t.b < 0)),
    "c != 2": lambda t: t.c != 2,
    "net <= 2": lambda t: t.net <= 2,
}


def typed(table):
    return table.astype({name: pd.CategoricalDtype(sorted(VALUES[name])) for name in LEVELS})


def encoded(estimator, encoder=None, scaler=None, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), scaler or "passthrough")
    levels = (encoder or OneHotEncoder(), LEVELS)
    return make_pipeline(make_column_transformer(levels, remainder=numbers, **options), estimator)


def _pair(classifier, regressor, wrap=lambda estimator: estimator, **settings):
    return lambda classifies: wrap((classifier if classifies else regressor)(**settings))


SMALL = {"n_estimators": 6, "max_depth": 4, "random_state": 0}
MODELS = {
    "tree": _pair(
        tree.DecisionTreeClassifier, tree.DecisionTreeRegressor, encoded, max_depth=6, random_state=0
    ),
    "forest": _pair(
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        encoded,
        n_estimators=4,
        random_state=0,
    ),
    "extra_trees": _pair(
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
        lambda estimator: encoded(estimator, OrdinalEncoder(), StandardScaler()),
        **SMALL,
    ),
    "boosting": _pair(
        ensemble.GradientBoostingClassifier,
        ensemble.GradientBoostingRegressor,
        encoded,
        learning_rate=0.5,
        **SMALL,
    ),
    "histogram": _pair(
        ensemble.HistGradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
        max_iter=6,
        learning_rate=0.5,
        min_samples_leaf=5,
    ),
    "xrf": _pair(XRFClassifier, XRFRegressor, preferences={"a": 1}, alpha=0.05, **SMALL),
    "xgboost": _pair(xgboost.XGBClassifier, xgboost.XGBRegressor, enable_categorical=True, **SMALL),
    "sparse_xgboost": _pair(
        xgboost.XGBClassifier,
        xgboost.XGBRegressor,
        lambda estimator: encoded(estimator, None, MinMaxScaler(), sparse_threshold=1),
        **SMALL,
    ),
    "lightgbm": _pair(
        lightgbm.LGBMClassifier,
        lightgbm.LGBMRegressor,
        learning_rate=0.5,
        min_data_per_group=5,
        min_child_samples=5,
        verbose=-1,
        **SMALL,
    ),
    "catboost": _pair(
        lambda **settings: optional("catboost").CatBoostClassifier(**settings),
        lambda **settings: optional("catboost").CatBoostRegressor(**settings),
        cat_features=LEVELS,
        one_hot_max_size=3,
        max_ctr_complexity=1,
        learning_rate=0.7,
        verbose=0,
        allow_writing_files=False,
        thread_count=1,
        **SMALL,
    ),
    "linear": lambda classifies: (
        encoded(linear_model.LogisticRegression(), None, StandardScaler())
        if classifies
        else TransformedTargetRegressor(encoded(linear_model.Ridge()), transformer=StandardScaler())
    ),
    "linear_svm": _pair(
        svm.LinearSVC,
        svm.LinearSVR,
        lambda estimator: encoded(estimator, None, MinMaxScaler()),
        random_state=0,
    ),
    "zero_as_missing": _pair(
        lightgbm.LGBMClassifier,
        lightgbm.LGBMRegressor,
        zero_as_missing=True,
        learning_rate=0.5,
        min_data_per_group=3,
        min_child_samples=3,
        cat_smooth=1,
        verbose=-1,
        **SMALL,
    ),
    "missing_code": _pair(
        xgboost.XGBClassifier, xgboost.XGBRegressor, missing=2, enable_categorical=True, **SMALL
    ),
    "odd_links": lambda classifies: encoded(
        linear_model.SGDClassifier(loss="modified_huber", alpha=0.03, random_state=0)
        if classifies
        else linear_model.TweedieRegressor(power=0, link="log", alpha=0.1),
        None,
        StandardScaler(),
    ),
}


def wrapping(inner, wrap):
    """A regressor gets the logarithm of its target in place of the wrapper."""
    logarithm = {"func": lambda y: np.log(y + 30), "inverse_func": np.exp, "check_inverse": False}
    return lambda classifies: (
        wrap(MODELS[inner](True))
        if classifies
        else TransformedTargetRegressor(MODELS[inner](False), **logarithm)
    )


def bent(step, classifier=linear_model.LogisticRegression, regressor=linear_model.Ridge, **settings):
    return _pair(
        classifier,
        regressor,
        lambda estimator: encoded(estimator, None, step(), sparse_threshold=0),
        **settings,
    )


def scorecard(classifies):
    binning = optional("optbinning").BinningProcess(
        list(VALUES),
        categorical_variables=LEVELS,
        special_codes=[2],
        binning_fit_params={name: {"monotonic_trend": None} for name in NUMBERS},
    )
    return optional("optbinning").Scorecard(
        binning, linear_model.LogisticRegression() if classifies else linear_model.Ridge()
    )


def explainable(classifies):
    glassbox = optional("interpret.glassbox")
    kind = glassbox.ExplainableBoostingClassifier if classifies else glassbox.ExplainableBoostingRegressor
    return kind(
        interactions=[(0, 1), (2, 4)],
        outer_bags=1,
        max_rounds=20,
        smoothing_rounds=0,
        interaction_smoothing_rounds=0,
        learning_rate=0.2,
        n_jobs=1,
    )


def resampled(classifies):
    sampler = [optional("imblearn.over_sampling").RandomOverSampler(random_state=0)] * classifies
    evidence = (
        optional("category_encoders").WOEEncoder
        if classifies
        else optional("category_encoders").TargetEncoder
    )
    return optional("imblearn.pipeline").make_pipeline(evidence(), *sampler, MODELS["lightgbm"](classifies))


class Hidden(BaseEstimator):
    """Nothing can be read of it."""

    def __init__(self, inner):
        self.inner = inner

    def fit(self, X, y):
        self.predict = self.inner.fit(X, y).predict
        if hasattr(self.inner, "classes_"):
            self.classes_, self.predict_proba = self.inner.classes_, self.inner.predict_proba
        return self


MODELS |= {
    "sigmoid": wrapping("linear_svm", lambda inner: CalibratedClassifierCV(inner, cv=2, ensemble=False)),
    "isotonic": wrapping(
        "xgboost", lambda inner: CalibratedClassifierCV(inner, method="isotonic", cv=2, ensemble=False)
    ),
    "isotonic_forest": wrapping(
        "forest", lambda inner: CalibratedClassifierCV(inner, method="isotonic", cv=2, ensemble=False)
    ),
    "folds": wrapping("lightgbm", lambda inner: CalibratedClassifierCV(inner, cv=3)),
    "isotonic_folds": wrapping(
        "forest", lambda inner: CalibratedClassifierCV(inner, method="isotonic", cv=2)
    ),
    "fixed_threshold": wrapping(
        "forest", lambda inner: FixedThresholdClassifier(inner, threshold=0.75, pos_label=0)
    ),
    "tuned_threshold": wrapping("linear_svm", lambda inner: TunedThresholdClassifierCV(inner, cv=2)),
    "bins": bent(lambda: preprocessing.KBinsDiscretizer(3, strategy="uniform", encode="onehot-dense")),
    "splines": bent(lambda: preprocessing.SplineTransformer(3)),
    "waves": bent(
        lambda: preprocessing.FunctionTransformer(np.cos),
        tree.DecisionTreeClassifier,
        tree.DecisionTreeRegressor,
        max_depth=5,
        random_state=0,
    ),
    "quantiles": bent(
        lambda: preprocessing.QuantileTransformer(n_quantiles=20),
        xgboost.XGBClassifier,
        xgboost.XGBRegressor,
        **SMALL,
    ),
    "network": bent(
        StandardScaler,
        neural_network.MLPClassifier,
        neural_network.MLPRegressor,
        hidden_layer_sizes=(4, 3),
        solver="lbfgs",
        alpha=1,
        random_state=1,
    ),
    "scorecard": scorecard,
    "explainable": explainable,
    "resampled": resampled,
    "hidden": lambda classifies: Hidden(MODELS["histogram"](classifies)),
}
NO_PROBABILITIES = {"linear_svm", "tuned_threshold"}
TWO_CLASSES_ONLY = {
    "native_categories",
    "odd_links",
    "sigmoid",
    "isotonic",
    "isotonic_forest",
    "folds",
    "isotonic_folds",
    "fixed_threshold",
    "tuned_threshold",
    "scorecard",
    "explainable",
    "resampled",
}
OPTIONAL = {"catboost", "scorecard", "explainable", "resampled"}
CAN_TIE = {
    "tree",
    "forest",
    "fixed_threshold",
    "isotonic",
    "isotonic_forest",
    "isotonic_folds",
    "tuned_threshold",
}
"""Rows can lie on the very edge: votes tie, and a tuned threshold is the score of some row."""
SUMS_BY_BATCH = {
    "linear",
    "linear_svm",
    "odd_links",
    "sigmoid",
    "tuned_threshold",
    "bins",
    "splines",
    "network",
    "scorecard",
}
"""Their last digit may hang on which rows are asked about together."""
if "categorical_features" in inspect.signature(tree.DecisionTreeClassifier).parameters:
    MODELS["native_categories"] = _pair(
        ensemble.RandomForestClassifier, ensemble.RandomForestRegressor, categorical_features=LEVELS, **SMALL
    )


@cache
def training_data(seed):
    rng, n = np.random.default_rng(seed), 240
    X = typed(
        pd.DataFrame(
            {name: rng.choice(list(values), n, p=SHARES.get(name)) for name, values in VALUES.items()}
        )
    )
    X["job"] = X.job.mask((X.grade == "low") & (X.job == "z"), "y").mask(
        (X.grade == "high") & (X.job == "w"), "x"
    )
    X["net"] = X.a - X.c
    weights = rng.normal(size=6)
    signal = (
        np.column_stack([X.a / 3, X.b * 5, X.c / 2, X.grade == "high", X.job == "x", X.a * X.b]) @ weights
    )
    signal += 2 * (X.job == "w").to_numpy()
    X["b"] = X.b.mask(rng.random(n) < 0.08)
    return X, signal + rng.normal(0, 0.3, n)


@cache
def fitted(kind, n_classes, seed, derived):
    """`n_classes` is 0 for regression."""
    X, y = training_data(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        y = pd.qcut(y, n_classes, labels=False) if n_classes else y
        return MODELS[kind](bool(n_classes)).fit(X if derived else X.drop(columns="net"), y)


@cache
def all_rows(derived):
    table = typed(
        pd.DataFrame(
            itertools.product(
                *(VALUES | {"a": [*VALUES["a"], BEYOND], "b": [*VALUES["b"], np.nan]}).values()
            ),
            columns=list(VALUES),
        )
    )
    return table.assign(net=table.a - table.c) if derived else table


OUTPUTS = {}


def outputs(model, method, rows):
    """A model's output for all rows is worked out once, and `rows` are looked up by their values."""
    if (key := (id(model), method)) not in OUTPUTS:
        OUTPUTS[key] = np.asarray(getattr(model, method)(all_rows("net" in rows))).reshape(
            len(all_rows(False)), -1
        )
    return OUTPUTS[key][places(rows)]


def codes(rows):
    """Rows × VALUES: numbers as they are, and levels by their place in VALUES."""
    levels = [np.argsort(VALUES[name])[rows[name].array.codes] for name in LEVELS]
    return np.column_stack([*(rows[name].to_numpy(float) for name in NUMBERS), *levels])


def places(rows):
    positions = codes(rows) * [1, 10, 1, 1, 1] + [0, 3, 0, 0, 0]
    np.testing.assert_array_less(np.nan_to_num(np.abs(positions - positions.round())), 1e-9)
    return np.ravel_multi_index(np.fmin(positions.round(), 7).astype(int).T, (8, 8, 5, 3, 4))


@dataclass
class SmallProblem:
    seed: int
    kind: str

    def __post_init__(self):
        self.rng = rng = np.random.default_rng([self.seed, list(MODELS).index(self.kind)])
        self.n_classes, self.derived, data_seed = (
            int(rng.choice([0, 2, 2 if self.kind in TWO_CLASSES_ONLY else 3])),
            self.chance(0.3),
            int(rng.integers(2)),
        )
        self.X = training_data(data_seed)[0].drop(columns=[] if self.derived else "net")
        self.model = fitted(self.kind, self.n_classes, data_seed, self.derived)
        others = rng.choice(
            [kind for kind in MODELS if kind not in OPTIONAL or kind == self.kind],
            rng.choice([0, 0, 0, 1, 2]),
        )
        unfit = {0: set(), 2: NO_PROBABILITIES, 3: NO_PROBABILITIES | TWO_CLASSES_ONLY}[self.n_classes]
        others = [kind for kind in others if kind not in {*unfit, "hidden"}]
        self.can_tie = bool({self.kind, *others} & CAN_TIE)
        self.is_trees_alone = not {self.kind, *others} & SUMS_BY_BATCH
        self.must_hold = [fitted(kind, self.n_classes, data_seed, self.derived) for kind in others]
        self.constraints, self.cost = self._constraints(), self._cost()
        self.settings = {"constraints": self.constraints, "cost": self.cost, "must_hold": self.must_hold}
        self.settings |= {"ordered": {"grade": GRADES}, "plausibility": None, "random_state": self.seed}

    def chance(self, share):
        return bool(self.rng.random() < share)

    def _stretch_of(self, name):
        """It may hold a single value, and may leave the explained row outside."""
        return tuple(sorted(self.rng.choice(VALUES[name], 2).tolist()))

    def _some_of(self, name):
        return self.rng.choice(VALUES[name], self.rng.integers(1, 3), replace=False).tolist()

    def _constraints(self):
        chance, ways = self.chance, {name: self.rng.integers(9) for name in VALUES}
        rules = [text for text in RULES if chance(0.08) and (self.derived or "net" not in text)]
        ranges = {"a": self._stretch_of("a")} if chance(0.2) else {}
        if ranges and ranges["a"][1] < 3:  # with a second rule, this one would be refused as a contradiction
            rules = [text for text in rules if text != "a + c == 6"]
        return Constraints(
            immutable=[name for name, way in ways.items() if way < 2],
            increase_only=[name for name, way in ways.items() if way == 2 and name != "job"],
            decrease_only=[name for name, way in ways.items() if way == 3 and name != "job"],
            ranges=ranges | ({"net": (0, 3)} if self.derived and chance(0.5) else {}),
            allowed={name: self._some_of(name) for name in ("job", "grade") if chance(0.2)},
            steps={"a": 2} if chance(0.2) else {"b": 0.2} if chance(0.2) else {},
            max_change={"c": (1, 2), "grade": 1} if chance(0.2) else {"a": "50%"} if chance(0.2) else {},
            special=self._special(),
            together=[["grade", "job"]] if chance(0.2) else [["c", "job"]] if chance(0.1) else [],
            derived={"net": "a - c"} if self.derived else {},
            rules=rules,
            max_changed=[None, 1, 2, 3][self.rng.integers(4)],
            infer=False,
        )

    def _special(self):
        """They are stated for every number, which overrules a scorecard's own."""
        codes = [int(self.rng.choice([0, 2]))] if self.chance(0.3) else []
        return {"a": [], "b": [], "c": codes}

    def _cost(self):
        if self.chance(0.3):
            return None
        weights = {"a": (0.5, 3), "b": 2, "grade": (4, 1), "job": 0.3}
        scale = str(self.rng.choice(["range", "range", "mad", "percentile"]))
        return Cost(
            {name: weight for name, weight in weights.items() if self.chance(0.5)},
            float(self.rng.choice([0, 0.05, 0.4])),
            scale,
        )

    def question(self):
        row = self.X.iloc[[self.rng.integers(len(self.X))]].reset_index(drop=True)
        if self.chance(0.15):
            row["a"] = BEYOND
            row = row.assign(net=row.a - row.c) if self.derived else row
        if self.chance(0.15):  # with the rare level, the row's combination may be one that training lacks
            row.loc[0, "job"] = "w"
        prediction = outputs(self.model, "predict", row)[0, 0]
        if not self.n_classes:
            edge = prediction + self.rng.normal(0, 1.2)
            if self.is_trees_alone and not self.derived and self.chance(0.2):  # exactly some row's prediction
                edge = float(self.rng.choice(outputs(self.model, "predict", self.grid)[:, 0]))
            width = 0.4 if self.chance(0.3) else np.inf
            return row, Target.between(edge, edge + width) if edge > prediction else Target.between(
                edge - width, edge
            )
        wanted = int((prediction + self.rng.integers(1, self.n_classes)) % self.n_classes)
        if self.chance(0.3) and hasattr(self.model, "predict_proba"):
            return row, Target.probability(wanted, float(self.rng.choice([0.5, 0.75, 0.75, 1 - 1e-9])))
        return row, Target.other_class() if self.chance(0.4) else Target.label(wanted)

    @property
    def grid(self):
        return all_rows(self.derived)

    def least_cost(self, row, target):
        rows = self.grid[self.allowed(row, self.grid)]
        return (
            self.costs(row, rows)[self.meets(row, target, rows)].min(initial=np.inf) if len(rows) else np.inf
        )

    def meets(self, row, target, rows):
        met, before = np.ones(len(rows), bool), outputs(self.model, "predict", row)[0, 0]
        method, column = ("predict_proba", target.wanted) if target.kind == "probability" else ("predict", 0)
        for model in (self.model, *self.must_hold):
            output = outputs(model, method, rows)[:, column].astype(float)
            if target.kind in ("label", "other_class"):
                met &= output != before if target.wanted is None else output == target.wanted
            else:
                met &= (output >= target.low) & (output <= target.high)
        return met

    def _by_name(self, row, rows):
        new, old = (
            dict(zip(VALUES, codes(rows).T, strict=True)),
            dict(zip(VALUES, codes(row)[0], strict=True)),
        )
        return (
            new,
            old,
            {
                name: (new[name] != old[name]) & ~(np.isnan(new[name]) & np.isnan(old[name]))
                for name in VALUES
            },
        )

    def _by_feature(self, columns):
        """Features × rows. A group counts as its largest member."""
        groups = [*self.constraints.together]
        groups += [[name] for name in VALUES if not any(name in group for group in groups)]
        return np.array([np.max([columns[name] for name in group], axis=0) for group in groups], float)

    def _quantities(self, name):
        values = self.X[name].to_numpy(float)
        return values[~np.isnan(values) & ~np.isin(values, self.constraints.special.get(name, []))]

    def allowed(self, row, rows):
        given, (new, old, differs) = self.constraints, self._by_name(row, rows)
        allowed = self._by_feature(differs).sum(axis=0) <= (given.max_changed or 9)
        for name, values in new.items():
            fine, step = np.full(len(rows), name not in given.immutable), values - old[name]
            fine &= ~((step < 0) & (name in given.increase_only)) & ~(
                (step > 0) & (name in given.decrease_only)
            )
            if name in NUMBERS:
                low, high = given.ranges.get(
                    name, (self._quantities(name).min(), self._quantities(name).max())
                )
                fine &= (values >= low) & (values <= high) & ~np.isin(values, given.special.get(name, []))
            if name in given.steps:
                fine &= np.isclose(values / given.steps[name], (values / given.steps[name]).round())
            if limit := given.max_change.get(name):
                down, up = (old[name] / 2,) * 2 if limit == "50%" else np.broadcast_to(limit, 2)
                fine &= (step >= -down) & (step <= up)
            if name in given.allowed:
                fine &= np.isin(values, [VALUES[name].index(level) for level in given.allowed[name]])
            is_directed = name in (*given.increase_only, *given.decrease_only, *given.max_change)
            if is_directed and (np.isnan(old[name]) or old[name] in given.special.get(name, [])):
                fine[:] = False
            allowed &= fine | ~differs[name]
        for group in given.together:
            keys = [10 if name == group[0] else name == group[1] for name in VALUES]
            seen = np.nan_to_num(np.vstack([codes(self.X), codes(row)])) @ keys
            allowed &= np.isin(np.nan_to_num(codes(rows)) @ keys, seen)
        for text in given.rules:
            allowed &= RULES[text](rows).to_numpy()
        if self.derived:
            net, (low, high) = rows.net.to_numpy(), given.ranges.get("net", (-np.inf, np.inf))
            allowed &= (net == new["a"] - new["c"]) & ((net >= low) & (net <= high) | (net == row.net[0]))
        return allowed

    def costs(self, row, rows):
        cost, (new, old, differs) = self.cost, self._by_name(row, rows)
        distances, n_changed = dict(differs), self._by_feature(differs).sum(axis=0)
        for name in (name for name in NUMBERS if old[name] in (*self._quantities(name), BEYOND)):
            seen, scale = self._quantities(name), cost.scale if cost else "range"
            unit = np.median(np.abs(seen - np.median(seen))) if scale == "mad" else np.ptp(seen)
            distances[name] = np.abs(new[name] - old[name]) / unit
            if scale == "percentile":
                distances[name] = np.abs(
                    (seen <= new[name][:, None]).mean(axis=1) - (seen <= old[name]).mean()
                )
        if cost is None:
            terms = self._by_feature(
                distances | {name: differs[name] for group in self.constraints.together for name in group}
            )
            return 1 - (1 - np.minimum(terms, 1).mean(axis=0)) * (1 - n_changed / len(terms))
        distances["grade"] = np.abs(new["grade"] - old["grade"]) / 2
        for name, weight in cost.weights.items():
            distances[name] = distances[name] * np.where(new[name] < old[name], *np.broadcast_to(weight, 2))
        return self._by_feature(distances).sum(axis=0) + cost.per_change * n_changed
