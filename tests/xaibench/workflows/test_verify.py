"""What an audit says of groups, and `bench verify`."""

import html
import json
import re
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from program import bench, refused
from xaibench.workflows.audit.comparisons import compare_groups

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {"income": RNG.integers(0, 60, 200), "months": RNG.integers(0, 30, 200), "age": RNG.integers(18, 80, 200)}
)
X["home"] = RNG.choice(["=own", "rent"], 200)
RULES = """
protected: [age]
actions: {wait: {effects: {months: 1}, up_to: 12}}
labels: {income: {name: monthly income, unit: EUR}}
cost: {per_change: 0.1}
"""


def save(name, edge):
    numbers = X.drop(columns="home")
    joblib.dump(
        DecisionTreeClassifier(random_state=0).fit(
            numbers, (X.income > edge) & (X.months > 8) & (X.age > 25)
        ),
        name,
    )


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("lender"))
        X.to_csv("t.csv", index=False)
        Path("rules.yaml").write_text(RULES)
        save("model.joblib", 30)
        save("challenger.joblib", 45)
        flags = (
            "--model model.joblib --to True --threshold 0.7 --constraints rules.yaml --by age:26,62 --by "
            "home --prove"
        )
        return folder, bench("audit", "t.csv", *flags.split(), "--jobs", 1).stdout


@pytest.fixture
def handed_on(audited, in_an_empty_folder):
    shutil.copytree(audited[0], "copy")
    return Path("copy/audit")


def test_the_findings_lead_with_the_declines_and_name_a_protected_reason(audited):
    folder, printed = audited
    assert printed.splitlines()[1].startswith("Gap: the share declined is 100% where age is under 26")
    assert "The protected column age is among the main reasons" in printed
    page = html.unescape((folder / "audit/audit.html").read_text("utf-8"))
    for fact in (
        "model.joblib, SHA-256",
        "from a probability of 0.7",
        "t.csv, 200 rows",
        "scikit-learn",
        '"up_to": 12',
        "monthly income",
    ):
        assert fact in page
    answers = pd.read_csv(folder / "audit/answers.csv")
    assert set(answers.reason_1[(X.age < 26) & (X.income > 30) & (X.months > 8)]) == {"age"}
    assert answers.opening.isna().all()
    assert (answers["then:months"].dropna() >= 9).all()


def test_an_audit_passes_in_another_folder_and_a_challenger_gets_its_share(handed_on):
    printed = bench("verify", handed_on, "--proofs", 5, "--model", "copy/challenger.joblib", status=1).stdout
    answers = pd.read_csv(handed_on / "answers.csv").query("status == 'found'")
    assert "The audit passes." in printed
    assert printed.endswith("Some advice fails under copy/challenger.joblib.\n")
    assert "5 were proved again" in printed
    advised = X.loc[answers.index].drop(columns="home")
    advised.update(answers[["new:income", "then:months"]].set_axis(["income", "months"], axis=1))
    assert (
        f"{joblib.load('copy/challenger.joblib').predict(advised).sum()} of {len(answers)} answers hold"
        in printed
    )
    assert "home: rent" in printed
    lost = advised.index[~joblib.load("copy/challenger.joblib").predict(advised)]
    assert list(map(int, re.findall(r"Row (\d+) no longer gets it by", printed))) == lost.tolist()


def edit_the_record(folder, **edits):
    """Edits the first answer that raises the income, and gives its row."""
    path = min((folder / "jobs").iterdir(), key=lambda path: json.loads(path.read_text())["result"]["rows"])
    record = json.loads(path.read_text())
    columns = record["result"]["columns"]
    position = next(i for i, value in enumerate(columns["new:income"]) if value)
    for column, edit in edits.items():
        columns[column][position] = edit(columns[column][position])
    path.write_text(json.dumps(record))
    return record["result"]["rows"][position]


@pytest.mark.parametrize(
    ("column", "edit", "message"),
    [
        ("new:income", lambda value: value - 1, "misses the target"),
        ("new:income", lambda value: 500, "breaks a constraint"),
        ("new:income", lambda value: "much", "its answer cannot be read"),
        ("new:wait", lambda value: 12, "breaks a constraint"),
        ("cost", lambda value: value / 2, "its record gives its cost"),
        ("probability", lambda value: 0.8, "its record gives its probability"),
        ("prediction", lambda value: True, "its record gives its prediction"),
        ("changes", lambda value: value + " and pray", "its record gives its changes"),
        ("reason_1", lambda value: "luck", "its record gives its reason_1"),
        ("lower_bound", lambda value: value / 2, "not the one that was proved"),
        ("status", lambda value: "already_met", "the model decides otherwise"),
    ],
)
def test_the_model_does_not_bear_out_an_edited_record(handed_on, column, edit, message):
    row = edit_the_record(handed_on, **{column: edit})
    first = bench("verify", handed_on, "--proofs", 0, status=1).stdout.splitlines()[0]
    assert first.startswith(f"Row {row}: ")
    assert message in first


def test_a_false_proof_and_a_changed_model_fail(handed_on):
    edit_the_record(handed_on, status=lambda value: "infeasible")
    assert "its proof is wrong" in bench("verify", handed_on, "--proofs", 200, status=1).stdout
    save("copy/model.joblib", 29)
    assert "Changed since the audit: the model's predictions" in bench("verify", handed_on, status=1).stdout


@pytest.fixture(scope="module")
def small_audit(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("small"))
        X.assign(key=np.arange(200) + 10**11).to_csv("t.csv", index=False)
        X.assign(key=np.arange(200) + 10**11)[:14].to_csv("rows.csv", index=False)
        Path("rules.yaml").write_text(RULES)
        save("model.joblib", 30)
        flags = "--model model.joblib --to True --constraints rules.yaml --by home --prove --id key"
        bench("audit", "t.csv", *flags.split(), "--rows-from", "rows.csv", "--jobs", 1)
        return folder


def edited(cell):
    try:
        number = float(cell)
    except ValueError:
        return cell + "x"
    return "0" if not np.isfinite(number) else repr(number + 1 if number % 1 == 0 else number * 1.0001)


@pytest.mark.parametrize("name", ["answers.csv", "groups.csv", "comparisons.csv"])
@pytest.mark.parametrize("n_columns", [4, pytest.param(None, marks=pytest.mark.long)])
def test_an_edit_of_any_one_cell_fails(small_audit, in_an_empty_folder, name, n_columns):
    shutil.copytree(small_audit, "copy")
    path, rng = Path("copy/audit", name), np.random.default_rng(0)
    table = pd.read_csv(path, dtype=object, keep_default_na=False)
    table.to_csv(path, index=False)
    assert "The audit passes." in bench("verify", path.parent, "--proofs", 0).stdout
    for column in rng.permutation(table.columns)[:n_columns]:
        copy, line = table.copy(), rng.integers(len(table))
        copy.loc[line, column] = edited(table[column][line])
        copy.to_csv(path, index=False)
        assert f"{name} gives its {column} as" in bench("verify", path.parent, "--proofs", 0, status=1).stdout


def test_an_edited_page_and_a_lost_record_fail(small_audit, in_an_empty_folder):
    shutil.copytree(small_audit, "copy")
    page = Path("copy/audit/audit.html")
    assert "10000000000" not in re.sub("base64,[^>]*", "", page.read_text("utf-8"))
    page.write_text(page.read_text("utf-8").replace("Of 14 rows", "Of 15 rows"), "utf-8")
    assert "audit.html does not say" in bench("verify", page.parent, "--proofs", 0, status=1).stdout
    next(Path("copy/audit/jobs").iterdir()).unlink()
    assert "unfinished" in bench("verify", page.parent, status=1).stdout


def without_the_last_line(path):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("answers.csv", Path.unlink, "answers.csv is missing or damaged"),
        ("answers.csv", without_the_last_line, "answers.csv has 13 lines, and should have 14"),
        ("groups.csv", without_the_last_line, "groups.csv has 2 lines, and should have 3"),
        ("audit.html", Path.unlink, "audit.html is missing"),
        ("../rows.csv", without_the_last_line, "Changed since the audit: the audited rows"),
    ],
)
def test_a_lost_file_or_line_fails(small_audit, in_an_empty_folder, name, damage, message):
    shutil.copytree(small_audit, "copy")
    damage(Path("copy/audit", name))
    assert message in bench("verify", "copy/audit", "--proofs", 0, status=1).stdout


def test_an_answer_that_is_an_outlier_fails(in_an_empty_folder):
    table = pd.DataFrame({"income": np.arange(200) % 50, "months": np.arange(200) % 7})
    table.loc[199, "income"] = 5000
    table.assign(good=table.income + table.months > 30).to_csv("t.csv", index=False)
    joblib.dump(DecisionTreeClassifier().fit(table, table.income > 30), "model.joblib")
    bench(
        "audit",
        "t.csv",
        *["--model", "model.joblib", "--to", "True", "--sample", "3", "--no-infer", "--jobs", "1"],
    )
    edit_the_record(Path("audit"), **{"new:income": lambda value: 2500})
    assert "its answer is an outlier" in bench("verify", "audit", status=1).stdout


def test_a_failed_row_is_not_counted_as_checked(in_an_empty_folder):
    X.to_csv("t.csv", index=False)
    save("model.joblib", 30)
    Path("rows.csv").write_text("key,income,months,age\na,5,20,40\nb,,,\n")
    flags = "--model model.joblib --to True --rows-from rows.csv --id key --jobs 1"
    bench("audit", "t.csv", *flags.split(), status=1)
    printed = bench("verify", "audit").stdout
    assert "Checked the decision on 1 rows" in printed
    assert "1 rows failed in the audit" in printed
    pd.read_csv("audit/answers.csv").assign(status="failed").to_csv("audit/answers.csv", index=False)
    assert "Checked the decision on 0 rows" in bench("verify", "audit", status=1).stdout


def test_an_audit_of_an_earlier_release_gets_a_clear_message(handed_on):
    manifest = json.loads((handed_on / "manifest.json").read_text())
    del manifest["audit"]["request"]
    (handed_on / "manifest.json").write_text(json.dumps(manifest))
    assert "Run its bench audit command again" in refused("verify", handed_on)
    assert "holds no audit" in refused("verify", "copy")


def test_a_model_that_is_trained_here_has_not_seen_the_row_that_it_judges(in_an_empty_folder):
    noise = pd.DataFrame(RNG.normal(size=(150, 4)).round(2), columns=list("abcd")).assign(
        ill=np.arange(150) % 10 == 0
    )
    pd.concat([noise, noise]).to_csv("t.csv", index=False)
    said = bench("audit", "t.csv", "--target", "ill", "--to", "False", "--sample", 2, "--jobs", 1).stderr
    assert "did not see it" in said
    assert (pd.read_csv("audit/answers.csv").status != "already_met").mean() < 0.05
    assert "The audit passes" in bench("verify", "audit").stdout


def portfolio(rng, n=300, declined=0.0, dearer=1.0):
    by = pd.DataFrame({"sex": rng.choice(["f", "m"], n, p=[0.4, 0.6]), "region": rng.choice(list("nesw"), n)})
    is_declined = rng.random(n) < 0.4 + declined * (by.sex == "f")
    status = np.where(is_declined, np.where(rng.random(n) < 0.8, "found", "infeasible"), "already_met")
    cost = rng.lognormal(0, 0.5, n) * np.where(by.sex == "f", dearer, 1)
    return pd.DataFrame({"status": status, "cost": np.where(status == "found", cost, np.nan)}), by


def test_without_a_gap_few_audits_find_one_and_a_planted_gap_is_found():
    rng = np.random.default_rng(0)
    assert np.mean([(compare_groups(*portfolio(rng)).verdict == "gap").any() for _ in range(60)]) <= 0.05
    for measure, planted in (("share_declined", {"declined": 0.25}), ("cost", {"dearer": 1.8})):
        lines = pd.concat(compare_groups(*portfolio(rng, 600, **planted)) for _ in range(4))
        assert (lines.verdict[(lines.by == "sex") & (lines.measure == measure)] == "gap").all()


def test_the_figures_of_a_comparison_and_too_few_is_not_no_gap():
    def compared(n_f, declined_f, n_m, declined_m):
        is_declined = np.r_[np.arange(n_f) < declined_f, np.arange(n_m) < declined_m]
        answers = pd.DataFrame(
            {"status": np.where(is_declined, "not_sampled", "already_met"), "cost": np.nan}
        )
        return compare_groups(answers, pd.DataFrame({"sex": ["f"] * n_f + ["m"] * n_m})).iloc[0]

    line = compared(70, 56, 80, 48)  # Newcombe (1998), example (a), gives 0.0524 to 0.3339
    assert (line.low, line.high, line.approval_ratio) == pytest.approx((0.0524, 0.3339, 0.5), abs=1e-4)
    assert line.p == pytest.approx(stats.fisher_exact([[56, 14], [48, 32]]).pvalue)
    assert [compared(n, n // 2, 2 * n, n).verdict for n in (20, 2000)] == ["too few to tell", "no clear gap"]


def test_every_group_with_a_gap_is_named(in_an_empty_folder):
    region = np.repeat(list("abcde"), [80, 30, 30, 30, 30])
    table = pd.DataFrame({"income": np.where(region == "a", 40, 10) + np.arange(200) % 9, "region": region})
    table.assign(good=table.income > 30).to_csv("t.csv", index=False)
    flags = "--target good --to True --by region --sample 4 --jobs 1"
    printed = bench("audit", "t.csv", *flags.split()).stdout
    assert printed.count("Gap: the share declined is 100%") == 2
    assert "There is also a gap in the share declined where region is d, e." in printed


def test_a_long_id_that_is_off_by_one_fails():
    X[:40].assign(id=4_000_000_000 + 7 * np.arange(40)).to_csv("t.csv", index=False)
    save("model.joblib", 30)
    bench("audit", "t.csv", "--model", "model.joblib", "--to", True, "--id", "id", "--jobs", 1)
    answers = Path("audit/answers.csv")
    answers.write_text(answers.read_text().replace("4000000007", "4000000008"))
    assert "gives its id as '4000000008'" in bench("verify", "audit", status=1).stdout
