import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings, strategies as st

from baycon_core import Constraints
from program import bench, refused
from samples import loans
from xaibench.config.loading import bundled_configs, load_config
from xaibench.config.schema import Config
from xaibench.constraint_keys import CONSTRAINT_KEYS
from xaibench.errors import BadInput

IRIS = "dataset: iris\n"
BOMB = "a0: &a0 [x, x, x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1},' * 9}]\n" for i in range(1, 12))


def load(text, *overrides):
    Path("c.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return load_config(Path("c.yaml"), overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (IRIS + "xrf:\n  alpha: 1", "line 3: xrf.alpha: Unknown key 'alpha'. Did you mean 'alphas'?"),
        (
            IRIS + "xrf: {solvers: [genetik]}",
            "xrf.solvers[0].name: Unknown solver 'genetik'. Did you mean 'genetic'",
        ),
        (IRIS + "xrf: {alphas: [-1]}", "greater than or equal to 0; got -1"),
        (IRIS + "xrf: {repeats: true}", "Expected a number"),
        (IRIS + "xrf: {preferences: {petalwith: 1}}", "Did you mean 'petalwidth'"),
        (IRIS + "xrf: {repeats: 1000000000}", "past the limit of 200,000"),
        (IRIS + "counterfactuals: {methods: [baykon]}", "Did you mean 'baycon'"),
        (IRIS + "counterfactuals: {methods: [moc, moc]}", "listed twice"),
        (IRIS + "counterfactuals: {methods: [{name: moc, params: {generations: 3}}]}", "'n_generations'"),
        (IRIS + "counterfactuals: {methods: ['nowhere:Thing']}", "Cannot import"),
        (IRIS + "counterfactuals: {models: [{name: svm, params: {C: -1}}]}", "'C' parameter"),
        (IRIS + "counterfactuals: {instances: {rows: [150]}}", "rows 0 to 149"),
        (IRIS + "counterfactuals: {targets: [increase]}", "which is classification"),
        (IRIS + "counterfactuals: {targets: [{label: setosa}]}", "Did you mean 'Iris-setosa'"),
        (IRIS + "counterfactuals: {targets: [{between: [2, 1]}]}", "is empty"),
        (IRIS + "counterfactuals: {constraints: {immutable: [petalwith]}}", "Did you mean 'petalwidth'"),
        (IRIS + "name: ../outside\nxrf: {}", "cannot name a folder"),
        (IRIS + "seed: 1\nseed: 2", "appears twice"),
        (IRIS, "nothing to run"),
        ("dataset: irs\nxrf: {}", "Did you mean 'iris'"),
        ("dataset: {path: none.csv, target: y}\nxrf: {}", "There is no file"),
        ("", "is empty"),
        ("xrf:\n\trepeats: 1", "spaces, not tabs"),
        ("dataset: !!python/object/apply:os.getpid []", "not valid YAML"),
        ("a: &a [*a]", "contains itself"),
        pytest.param(BOMB, "aliases included", id="aliases"),
        pytest.param("[" * 500, "nested deeper", id="depth"),
        pytest.param("#" * 1_000_001, "1,000,000 bytes", id="size"),
    ],
)
def test_bad_configs_are_refused_before_anything_is_written(text, message):
    Path("c.yaml").write_text(text)
    assert message in refused("run", "c.yaml")
    assert [path.name for path in Path().iterdir()] == ["c.yaml"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_configs_saved_on_windows(encoding):
    Path("work/data").mkdir(parents=True)
    loans().rename(columns={"housing": "größe"}).to_csv("work/data/t.csv", index=False)
    text = "dataset:\r\n  path: data\\t.csv\r\n  target: größe\r\nxrf: {}\r\n"
    Path("work/c.yaml").write_bytes(text.encode(encoding))
    assert "c: 3 jobs, 0 done" in bench("run", "work/c.yaml", "--dry-run").stdout


def test_scalars_and_overrides():
    text = IRIS + "xrf: {alphas: [1e-3]}\ncounterfactuals: {targets: [{label: no}, {label: 010}]}"
    config = load(text, "xrf.repeats=4", "xrf.forest.max_depth=2")
    assert config.xrf.alphas == [0.001]
    assert [target.label for target in config.counterfactuals.targets] == ["no", "010"]
    assert (config.xrf.repeats, config.xrf.forest.max_depth) == (4, 2)
    assert "KEY=VALUE" in refused("run", "c.yaml", "--set", "seed")


def test_the_json_schema_takes_every_bundled_config_and_refuses_a_typo():
    schema = json.loads(bench("schema").stdout)
    for path in set(bundled_configs().values()):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
        assert load_config(path).name == path.stem
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"dataset": "iris", "xrf": {"alpha": 1}}, schema)


KEYS = st.sampled_from(
    sorted({key for part in Config.model_json_schema()["$defs"].values() for key in part["properties"]})
)
PLACES = [
    (name.lower(), key)
    for name in ("Xrf", "Counterfactuals")
    for key in Config.model_json_schema()["$defs"][name]["properties"]
]
VALUES = st.recursive(
    st.one_of(KEYS, st.none(), st.booleans(), st.integers(-2, 3), st.floats(), st.just("iris")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS | st.integers(0, 1), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=400)
@given(st.sampled_from(PLACES), VALUES)
def test_any_value_gives_a_config_or_a_message(place, value):
    try:
        config = load(yaml.safe_dump({"dataset": "iris", place[0]: {place[1]: value}}))
    except BadInput as error:
        assert str(error).startswith("c.yaml, line")
    else:
        assert (
            load(yaml.safe_dump(config.model_dump(mode="json"))).model_dump_json() == config.model_dump_json()
        )


def test_init_writes_a_config_that_runs_and_overwrites_nothing():
    loans(60).rename(columns={"age": "no: #1"}).assign(id=range(60)).to_csv(
        "my loans.csv", sep=";", index=False
    )
    bench("init", "my loans.csv", "--target", "housing")
    Path("stated.yaml").write_text(Path("my loans.yaml").read_text().replace('# "no: #1"', '"no: #1"', 1))
    assert load_config(Path("stated.yaml")).dataset[0].types == {"no: #1": "number"}
    assert "32 jobs" in bench("run", "my loans.yaml", "--dry-run").stdout
    assert "exists already" in refused("init", "my loans.csv", "--target", "housing")
    bench("init")
    assert load_config(Path("experiment.yaml")).dataset[0].path == "my_table.csv"


def test_output_in_an_encoding_that_lacks_a_character(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert rb"\u03b1" in subprocess.check_output([sys.executable, "-m", "xaibench", "fit", "--help"])


def test_version_and_completion(monkeypatch):
    assert bench("--version").stdout.startswith("bench, version ")
    assert "_BENCH_COMPLETE" in bench("completion", "bash").stdout
    for name, value in {
        "_BENCH_COMPLETE": "bash_complete",
        "COMP_WORDS": "bench run smo",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert subprocess.check_output([sys.executable, "-m", "xaibench"], text=True).split() == [
        "plain,smoke",
        "plain,smoke_regression",
    ]


@pytest.mark.long
@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("xaibench.commands", {"numpy", "pandas", "pydantic", "rich"}),
        ("baycon_core", {"xrf_core", "xaibench", "matplotlib"}),
        ("xrf_core", {"baycon_core", "xaibench", "matplotlib"}),
    ],
)
def test_imports_stay_apart(module, unwanted):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True
    )
    assert not unwanted & set(loaded.split())


def test_the_table_of_constraints_has_exactly_the_librarys():
    in_library = {field.name for field in dataclasses.fields(Constraints)}
    assert {key.name for key in CONSTRAINT_KEYS} | {"infer", "keep_precision"} == in_library | {"ordered"}
