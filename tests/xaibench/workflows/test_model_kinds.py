"""Every kind of model, as a file and as an object, against its own library's predictions."""

import json
import pickle
import zipfile
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
import skops.io
import xgboost
from sklearn import calibration, ensemble, neighbors, neural_network
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import _testing

from baycon_core import BayCon, Constraints, InputWarning, StatedModel, Target, adapt_model
from optional import optional
from program import bench, refused
from samples import REFUSED, LoanModel, loan_margin, loans
from xaibench.workflows.model_files import load_model
from xrf_core import XRFClassifier

catboost, onnxruntime = optional("catboost"), optional("onnxruntime")
skl2onnx = optional("skl2onnx")
X = loans()
Y = (loan_margin(X) > 0).astype(int)
# As a careless reader gives it: padded levels, in another order than the file's, and other columns first.
TRAINING = X.assign(housing=pd.Categorical(" " + X.housing, [" rent", " own", " free"]))[X.columns[::-1]]
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
ROWS = np.flatnonzero((Y == 0) & (X.housing == "own"))[:2]


def one_hot(*before):
    encoder = make_pipeline(*before, OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(
        make_column_transformer((encoder, ["housing"]), remainder="passthrough"),
        LogisticRegression(max_iter=999),
    )


def to_onnx(model, path):
    pytest.importorskip("onnxruntime")
    kinds = {"housing": skl2onnx.common.data_types.StringTensorType}
    inputs = [
        (name, kinds.get(name, skl2onnx.common.data_types.FloatTensorType)([None, 1])) for name in TRAINING
    ]
    Path(path).write_bytes(skl2onnx.convert_sklearn(model, initial_types=inputs).SerializeToString())


def boosted():
    return xgboost.XGBClassifier(n_estimators=20, enable_categorical=True)


def light():
    return lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, min_data_per_group=5)


SAVED = {
    "xgboost.joblib": (boosted, joblib.dump),
    "xgboost.json": (boosted, lambda model, path: model.get_booster().save_model(path)),
    "xgboost.ubj": (boosted, lambda model, path: model.save_model(path)),
    "lightgbm.joblib": (light, joblib.dump),
    "lightgbm.txt": (light, lambda model, path: model.booster_.save_model(path)),
    "searched.joblib": (lambda: GridSearchCV(light(), {"num_leaves": [4]}, cv=2), joblib.dump),
    "catboost.cbm": (
        lambda: catboost.CatBoostClassifier(30, cat_features=["housing"], **QUIET),
        lambda model, path: model.save_model(path),
    ),
    "pipeline.onnx": (one_hot, to_onnx),
    "imputed.skops": (lambda: one_hot(SimpleImputer(strategy="most_frequent")), skops.io.dump),
    "histogram.skops": (lambda: ensemble.HistGradientBoostingClassifier(max_iter=20), skops.io.dump),
    "xrf.skops": (lambda: XRFClassifier(10, random_state=0), skops.io.dump),
}


@pytest.fixture(autouse=True)
def table(in_an_empty_folder):
    X.assign(y=Y).to_csv("t.csv", index=False)


def explain(model, *flags, rows=ROWS):
    return bench("explain", "t.csv", "--model", model, "--row", ",".join(map(str, rows)), *flags)


@pytest.mark.parametrize("name", SAVED)
def test_a_file_gets_its_columns_by_name_and_its_own_levels(name):
    make, save = SAVED[name]
    model = make().fit(TRAINING, Y)
    save(model, name)
    adapter = pickle.loads(pickle.dumps(adapt_model(load_model(Path(name), trust=False), X)))
    np.testing.assert_allclose(adapter.scores(X), model.predict_proba(TRAINING), atol=1e-5)
    result = explain(name, "--target", "y", "--to", 1, "--json")
    assert "Warning" not in result.stderr
    for row, answer in zip(ROWS, json.loads(result.stdout), strict=True):
        changed = X.loc[[row]].assign(**answer["counterfactuals"][0]["changes"])
        changed["housing"] = pd.Categorical(" " + changed.housing, dtype=TRAINING.housing.dtype)
        assert model.predict(changed[TRAINING.columns]) == 1


@pytest.mark.parametrize("objective", ["regression", "multiclass"])
def test_boosters_say_what_they_are(objective):
    data, many = X[["income", "debt"]], objective == "multiclass"
    y = X.income // 35 if many else X.income // 10  # whole numbers, which look like classes
    settings = {"num_class": 3} if many else {}
    models = [
        lightgbm.train({"objective": objective, "verbose": -1, **settings}, lightgbm.Dataset(data, y), 20),
        xgboost.train(
            settings | ({"objective": "multi:softmax"} if many else {}), xgboost.DMatrix(data, y), 20
        ),
        catboost.CatBoost({"loss_function": "MultiClass" if many else "RMSE", "iterations": 50, **QUIET}).fit(
            data, y
        ),
    ]
    for model in models:
        adapter = adapt_model(model, X)
        assert adapter.is_regressor != many
        assert np.abs(adapter.predict(X) - y).mean() < 0.4
        found = BayCon(model, X, random_state=0).explain(
            REFUSED, Target.label(2) if many else Target.at_least(7)
        )
        assert [change.feature for change in found.changes()] == ["income"]


def test_an_onnx_matrix_and_a_model_that_stopped_early():
    data = X[["income", "debt"]].astype("float32")
    model = ensemble.RandomForestRegressor(5, random_state=0).fit(data.to_numpy(), X.income)
    session = onnxruntime.InferenceSession(skl2onnx.to_onnx(model, data.to_numpy()).SerializeToString())
    found = (
        BayCon(session, data, random_state=0).explain(data.iloc[0], Target.between(20, 30)).counterfactuals
    )
    assert np.abs(model.predict(found.to_numpy()) - 25).max() <= 5.001
    model = xgboost.XGBRegressor(early_stopping_rounds=3).fit(
        data, Y, eval_set=[(data, 1 - Y)], verbose=False
    )
    model.save_model("m.json")
    np.testing.assert_allclose(
        adapt_model(load_model(Path("m.json"), False), X).predict(X), model.predict(data)
    )


FUNCTIONS = """
import numpy as np

def logit(rows):
    return (rows.income - 60.5) / 10

def probability(rows):
    return 1 / (1 + np.exp(-logit(rows)))

def both(rows):
    return np.column_stack([1 - probability(rows), probability(rows)])

def label(rows):
    return np.where(logit(rows) > 0, "yes", "no")

def noisy(rows):
    return logit(rows) + np.random.default_rng().normal(size=len(rows))
"""


@pytest.mark.parametrize(
    ("function", "flags", "income"),
    [
        ("logit", ["--output", "logits", "--classes", "no,yes", "--to", "yes"], 61),
        ("logit", ["--output", "number", "--to", "1.."], 71),
        ("probability", ["--output", "probability", "--threshold", 0.8, "--to", 1], 75),
        ("both", ["--to", 1, "--probability", 0.8], 75),
        ("label", ["--to", "yes"], 61),
    ],
)
def test_a_function_by_import_path_needs_no_target_column(function, flags, income):
    Path("mine.py").write_text(FUNCTIONS)
    X.to_csv("t.csv", index=False)
    assert (
        f" to {income} "
        in explain(f"mine:{function}", *flags, "--plausibility", "none", rows=ROWS[:1]).stdout
    )


def test_warnings_on_a_model_that_is_random_or_far_below_chance():
    Path("mine.py").write_text(FUNCTIONS)
    assert "asked twice" in explain("mine:noisy", "--to", "9..", "--max-model-rows", 50).stderr
    for columns, labels, warning in [
        (["income", "debt", "age"], 1 - Y, "far below chance"),
        (["age", "income", "debt"], 1 - Y, "the same prediction"),
    ]:
        joblib.dump(LogisticRegression().fit(X[columns].to_numpy(), labels), "m.joblib")
        output = explain("m.joblib", "--target", "y", "--type", "housing=ignore").stdout
        assert warning in output
        assert "in the table's order" in output


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (loan_margin, {"output": "probability"}, "Are they logits"),
        (loan_margin, {"output": "probabilities"}, "has the shape"),
        (loan_margin, {"threshold": 0.3}, "state the model's output"),
        (loan_margin, {"output": "logits", "classes": list("abc")}, "2 classes; got 3"),
        (LoanModel().predict, {"output": "labels", "classes": ["a", "b"]}, "Unknown class of the model"),
        (LoanModel(), {"output": "number"}, "says itself"),
    ],
)
def test_a_false_statement_is_refused(model, settings, message):
    with pytest.raises(ValueError, match=message):
        BayCon(StatedModel(model, **settings), X)


@pytest.mark.parametrize("content", [b"{}", b"", b"weights", b"PK\x05\x06" + bytes(18)])
def test_an_unknown_file_gets_the_list_of_formats(content):
    Path("m.bin").write_bytes(content)
    assert "LightGBM (.txt)" in refused("explain", "t.csv", "--row", 0, "--model", "m.bin")


def test_skops_trusts_estimators_and_their_parts_only():
    data = X[["income", "debt"]]
    for model in (
        calibration.CalibratedClassifierCV(ensemble.GradientBoostingClassifier(n_estimators=2), cv=2),
        neighbors.KNeighborsClassifier(),
        neural_network.MLPClassifier(2, tol=1e9),
    ):
        skops.io.dump(model.fit(data, Y), "m.skops")
        np.testing.assert_array_equal(load_model(Path("m.skops"), False).predict(data), model.predict(data))
    model.helper = _testing.assert_run_python_script_without_output
    skops.io.dump(model, "m.skops")
    assert zipfile.is_zipfile("m.skops")
    assert "--trust" in refused("explain", "t.csv", "--row", 0, "--model", "m.skops")


def test_the_library_warns_of_levels_that_the_model_has_not_seen():
    with pytest.warns(InputWarning, match="1 of the levels of 'housing', such as 'boat'"):
        BayCon(light().fit(TRAINING, Y), X.replace("free", "boat"))


@pytest.mark.parametrize("convert", [polars.from_pandas, pyarrow.Table.from_pandas])
def test_other_libraries_tables_keep_their_names_and_their_kind(convert):
    data = convert(X)

    def model(rows):
        assert type(rows) is type(data)
        return np.asarray(rows["income"]) > 80

    explainer = BayCon(model, data, constraints=Constraints(immutable=["age"]), plausibility=None)
    assert [result.changes()[0].new for result in explainer.explain_many(data[2:4], Target.label(True))] == [
        81,
        81,
    ]


def test_sparse_and_float32_columns():
    data = pd.DataFrame(
        {"flag": pd.arrays.SparseArray([0, 0, 1] * 7), "rate": np.arange(21, dtype="float32") / 10}
    )
    explainer = BayCon(lambda rows: (rows.flag == 1) & (rows.rate > 0.25), data, plausibility=None)
    assert explainer.explain(data[1:2], Target.label(True)).describe().endswith("`rate` from 0.1 to 0.3")
