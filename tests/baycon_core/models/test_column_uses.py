"""Which of the table's columns a model takes as levels or codes, wherever in the model that happens."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from baycon_core import StatedModel, adapt_model
from optional import optional
from xrf_core import XRFClassifier

pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "amount": RNG.integers(1, 100, 120),
        "region": RNG.choice([10, 20, 30], 120),
        "branch": RNG.choice([1, 2], 120),
    }
)
Y = ((X.amount < 20) | (X.region == 20)).astype(int)


def one_hot(columns):
    return make_column_transformer((OneHotEncoder(handle_unknown="ignore"), columns), remainder="passthrough")


def tree_after(*steps):
    return make_pipeline(*steps, DecisionTreeClassifier(max_depth=2, random_state=0))


def categorical(model, table=X):
    return set(adapt_model(model, table).facts.categorical)


def assert_knows_the_regions(model, table=X):
    facts = adapt_model(model, table).facts
    assert set(facts.categorical) == {"region"}
    assert [level for level in (1, 10, 15, 20, 30) if facts.knows_level["region"](level)] == [10, 20, 30]


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([None, one_hot([1])], id="no step"),
        pytest.param(["passthrough", one_hot([1])], id="passthrough"),
        pytest.param([FunctionTransformer(), one_hot([1])], id="identity"),
        pytest.param([make_pipeline(SimpleImputer()), one_hot([1])], id="inner pipeline"),
        pytest.param([one_hot(slice(1, 2))], id="slice of positions"),
        pytest.param([one_hot(slice("region", "region"))], id="slice of names"),
        pytest.param([one_hot([-2])], id="position from the end"),
        pytest.param([make_column_transformer(("passthrough", [2, 0, 1])), one_hot([2])], id="reordered"),
        pytest.param(
            [make_column_transformer((StandardScaler(), [0, 2]), remainder="passthrough"), one_hot([2])],
            id="beside scaled columns",
        ),
        pytest.param(
            [make_column_transformer(("drop", [0]), remainder="passthrough"), one_hot([0])],
            id="after a dropped column",
        ),
        pytest.param([make_union(StandardScaler(), one_hot([1]))], id="union"),
    ],
)
def test_a_column_is_followed_through_steps_that_keep_its_values(steps):
    assert_knows_the_regions(tree_after(*steps).fit(X, Y))


def test_a_column_is_followed_past_a_sampler():
    sampler = optional("imblearn.under_sampling").RandomUnderSampler(random_state=0)
    model = optional("imblearn.pipeline").make_pipeline(sampler, one_hot([1]), DecisionTreeClassifier())
    assert_knows_the_regions(model.fit(X, Y))


def test_a_column_is_followed_by_the_name_that_an_earlier_step_gave_it():
    renaming = make_column_transformer(("passthrough", ["branch", "region"])).set_output(transform="pandas")
    assert_knows_the_regions(tree_after(renaming, one_hot(["passthrough__region"])).fit(X, Y))


@pytest.mark.parametrize("add_indicator", [False, True])
def test_a_column_is_followed_past_an_imputer_that_drops_and_adds_columns(add_indicator):
    table = X.assign(amount=X.amount.mask(X.index < 5))
    table.insert(0, "empty", np.nan)
    model = tree_after(SimpleImputer(add_indicator=add_indicator), one_hot([1])).fit(table, Y)
    assert_knows_the_regions(model, table)


@pytest.mark.parametrize(
    "step",
    [
        FunctionTransformer(np.sqrt),
        MinMaxScaler(),
        make_column_transformer((MinMaxScaler(), [0, 1, 2])),
        make_pipeline(MinMaxScaler(), SimpleImputer()),
    ],
    ids=["function", "scaler", "scaling branch", "inner pipeline"],
)
@pytest.mark.parametrize("encoder", [one_hot([1]), OneHotEncoder()], ids=["one column", "all columns"])
def test_the_levels_of_changed_values_are_not_those_of_the_column(step, encoder):
    assert categorical(tree_after(step, encoder).fit(X, Y)) == set()


def test_a_changed_column_is_no_category_of_a_model_that_takes_only_those():
    halving = make_column_transformer(
        (FunctionTransformer(lambda rows: rows // 2), [0]), ("passthrough", [1])
    )
    assert categorical(make_pipeline(halving, CategoricalNB()).fit(X, Y)) == {"region"}


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(tree_after(one_hot([1])), {"decisiontreeclassifier__max_depth": [1]}, cv=2),
        TransformedTargetRegressor(make_pipeline(one_hot([1]), Ridge())),
        FixedThresholdClassifier(tree_after(one_hot([1]))),
        OneVsRestClassifier(tree_after(one_hot([1]))),
        FrozenEstimator(tree_after(one_hot([1])).fit(X, Y)),
        VotingClassifier([("none", "drop"), ("plain", tree_after()), ("encoded", tree_after(one_hot([1])))]),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_column_is_followed_into_a_wrapper(model):
    assert_knows_the_regions(model.fit(X, Y))


def test_a_stated_model_says_what_the_model_inside_it_says():
    model = tree_after(one_hot([1])).fit(X, Y)
    assert_knows_the_regions(StatedModel(model, classes=["no", "yes"]))


@pytest.mark.parametrize("wrap", [FrozenEstimator, StatedModel])
def test_a_wrapped_model_of_categories_names_them_without_an_encoder(wrap):
    assert categorical(wrap(CategoricalNB().fit(X, Y))) == set(X)


def test_a_model_that_gets_only_some_columns_says_nothing_of_the_table():
    selecting = RFE(
        CategoricalNB(), n_features_to_select=1, importance_getter=lambda model: model.n_categories_
    )
    assert categorical(selecting.fit(X[["branch", "region"]], Y), X[["branch", "region"]]) == set()


@pytest.mark.parametrize(
    "template",
    [
        lambda: tree_after(one_hot([1])),
        lambda: make_pipeline(SimpleImputer(), LogisticRegression()),
        lambda: optional("xgboost").XGBClassifier(n_estimators=2),
    ],
)
def test_the_unfitted_template_of_an_ensemble_says_nothing(template):
    model = BaggingClassifier(template(), n_estimators=2, random_state=0).fit(X, Y)
    assert categorical(model) == set()


def test_facts_go_by_the_tables_own_names_and_order():
    model = CategoricalNB().fit(X[["branch", "region"]], Y)
    assert categorical(model, X.rename(columns={"region": " region"})) == {"branch", " region"}


def test_a_preference_forest_knows_the_levels_of_its_text_column():
    table = X.assign(region=X.region.astype(str))
    assert_knows_the_regions(XRFClassifier(2, random_state=0).fit(table, Y), table)


def test_a_gap_is_no_unseen_level():
    facts = adapt_model(tree_after(one_hot([1])).fit(X, Y), X).facts
    assert facts.knows_level["region"](np.nan)
    assert facts.knows_level["region"]("n/a")


def booster(library):
    if library == "lightgbm":
        kind = optional("lightgbm").LGBMClassifier
        return kind(n_estimators=2, categorical_column=[1], min_data_per_group=5, verbose=-1)
    if library == "xgboost":
        kind = optional("xgboost").XGBClassifier
        return kind(n_estimators=2, feature_types=["q", "c", "int"], enable_categorical=True)
    kind = optional("catboost").CatBoostClassifier
    return kind(iterations=2, cat_features=[1], verbose=0, allow_writing_files=False, thread_count=1)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_a_booster_in_a_pipeline_names_its_categories_and_no_constant_column(library):
    table = X.assign(branch=1)
    model = make_pipeline(FunctionTransformer(), booster(library)).fit(table, Y)
    assert categorical(model, table) == {"region"}


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_a_booster_names_its_categories_in_a_table_of_another_order(library):
    assert categorical(booster(library).fit(X, Y), X[["region", "branch", "amount"]]) == {"region"}


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ([98, 99], {" amount": [98, 99]}),
        ({"one": 97, "two": [98, 99]}, {" amount": [97, 98, 99]}),
        (None, {}),
    ],
)
def test_a_scorecard_names_its_categories_and_each_columns_own_codes(codes, expected):
    optbinning = optional("optbinning")
    bins = optbinning.BinningProcess(
        ["region", "amount"],
        max_n_prebins=3,
        categorical_variables=["region"],
        binning_fit_params={"amount": {"special_codes": codes}},
    )
    model = optbinning.Scorecard(bins, LogisticRegression()).fit(X, Y)
    facts = adapt_model(model, X.rename(columns={"amount": " amount"})).facts
    assert set(facts.categorical) == {"region"}
    assert facts.special == expected


def graph_with(nodes):
    """An ONNX model of one input a column, whose nodes end in the output `y`."""
    onnx = optional("onnx")
    make, number = onnx.helper, onnx.TensorProto.FLOAT
    inputs = [make.make_tensor_value_info(name, number, [None, 1]) for name in X]
    graph = make.make_graph(nodes, "model", inputs, [make.make_tensor_value_info("y", number, None)])
    opsets = [make.make_opsetid("", 15), make.make_opsetid("ai.onnx.ml", 2)]
    model = make.make_model(graph, opset_imports=opsets, ir_version=8)
    return optional("onnxruntime").InferenceSession(model.SerializeToString())


@pytest.mark.parametrize(
    ("encoder", "settings"),
    [
        ("OneHotEncoder", {"cats_int64s": [10, 20, 30]}),
        ("LabelEncoder", {"keys_floats": [10.0, 20.0], "values_floats": [1.0, 2.0]}),
    ],
)
@pytest.mark.parametrize(
    ("operator", "inputs", "attributes", "expected"),
    [
        ("Identity", ["region"], {}, {"region"}),
        ("Concat", ["region", "branch"], {"axis": 1}, {"region", "branch"}),
        ("Gather", ["region", "first"], {"axis": 1}, {"region"}),
        ("Sqrt", ["region"], {}, set()),
    ],
)
def test_an_onnx_input_is_a_category_if_it_reaches_an_encoder_unchanged(
    encoder, settings, operator, inputs, attributes, expected
):
    node = optional("onnx").helper.make_node
    nodes = [
        node("Constant", [], ["first"], value_ints=[0]),
        node(operator, inputs, ["passed"], **attributes),
        node(encoder, ["passed"], ["y"], domain="ai.onnx.ml", **settings),
    ]
    assert categorical(graph_with(nodes), X[["region", "branch", "amount"]]) == expected
