"""Runs that are cut short, changed, or spread over workers."""

import errno
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from program import COMMAND, bench, records, refused, stamps, start, tables, wait_for, write_config
from samples import ROOT

RUN = Path("results/c")
TREE = {"name": "random_forest", "params": {"n_estimators": 5}}
XRF = {"solvers": ["genetic", "gradient"], "forest": {"n_estimators": 5}, "genetic": {"n_generations": 2}}


def prepare(folder=Path(), methods=("mine:GatedLearner", "baycon"), xrf=XRF, dataset="iris", **section):
    shutil.copy(ROOT / "tests" / "user_code.py", folder / "mine.py")
    section = {
        "models": [TREE],
        "methods": list(methods),
        "instances": {"rows": list(range(60, 66))},
    } | section
    return write_config(folder / "c.yaml", dataset=dataset, counterfactuals=section, xrf=xrf)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_FOLDER", str(tmp_path))


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """The folder of an undisturbed run with one worker."""
    folder = tmp_path_factory.mktemp("reference")
    environment = os.environ | {"TEST_FOLDER": str(folder)}
    subprocess.run([*COMMAND, "run", prepare(folder), "--jobs", "1"], cwd=folder, env=environment, check=True)
    return folder / RUN


@pytest.fixture
def finished(reference):
    prepare()
    shutil.copytree(reference, RUN)


def gated_run(row, *arguments):
    Path("gate").write_text(str(row))
    for mark in Path().glob("waiting-*"):
        mark.unlink()
    process = start("run", prepare(), *arguments)
    wait_for(lambda: any(Path().glob("waiting-*")) and len(records(RUN)) >= row - 60)
    return process


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def runs():
    return pd.read_csv(RUN / "runs.csv")


@pytest.mark.long
def test_two_workers_give_the_same_tables(reference):
    result = bench("run", prepare(), "--jobs", 2)
    assert result.stdout == f"c: 16 jobs: 16 done. Tables are in {RUN}\n"
    assert "\x1b" not in result.stderr
    assert tables(RUN) == tables(reference)


@pytest.mark.long
def test_a_run_that_is_killed_again_and_again_loses_nothing(reference):
    kept = {}
    for row, sign, status in ((60, signal.SIGKILL, -9), (62, signal.SIGINT, 130), (65, signal.SIGKILL, -9)):
        process = gated_run(row, "--jobs", 1)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(sign)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == status
        wait_for(lambda workers=workers: all(map(has_ended, workers)))
        assert kept.items() <= stamps(RUN).items()
        kept = stamps(RUN)
    assert 0 < len(kept) < 16
    assert f"16 jobs, {len(kept)} done" in bench("run", "c.yaml", "--dry-run").stdout
    assert re.search(r"c is incomplete: of 16 jobs, \d+ missing", bench("report").stdout)
    Path("gate").unlink()
    bench("run", "c.yaml")
    assert kept.items() <= stamps(RUN).items()
    assert tables(RUN) == tables(reference)


@pytest.mark.long
def test_a_second_run_into_the_folder_is_refused(reference):
    process = gated_run(61)
    assert "Another run is writing" in refused("run", "c.yaml", "--fresh")
    Path("gate").unlink()
    process.communicate(timeout=120)
    assert tables(RUN) == tables(reference)


@pytest.mark.long
def test_a_full_disk(reference, monkeypatch):
    write = Path.write_bytes

    def nearly_full(path, data):
        if len(records(RUN)) < 3:
            return write(path, data)
        write(path, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", nearly_full)
        assert "No space left" in refused("run", prepare())
    assert not list(RUN.rglob("*.tmp"))
    bench("run", "c.yaml")
    assert tables(RUN) == tables(reference)


def test_only_damaged_records_are_run_again(finished, reference):
    first, second, *_ = records(RUN)
    first.write_bytes(first.read_bytes()[:50])
    second.write_text("[]")
    (RUN / "manifest.json").write_text("{")
    assert "2 of 16 jobs to run" in bench("run", "c.yaml").stderr
    assert tables(RUN) == tables(reference)


def test_reordering_and_adding_methods_leaves_the_others_alone(finished):
    before, kept = runs().query("method == 'baycon'"), stamps(RUN)
    bench("run", prepare(methods=["mine:Uniform", "baycon"], xrf=None))
    assert kept.items() <= stamps(RUN).items()
    assert runs().method.unique().tolist() == ["mine:Uniform", "baycon"]
    pd.testing.assert_frame_equal(runs().query("method == 'baycon'"), before)
    assert not (RUN / "xrf_runs.csv").exists()


@pytest.mark.parametrize(
    ("setting", "n_kept"),
    [
        ("seed=1", 0),
        ("counterfactuals.constraints.max_changed=2", 4),
        ("counterfactuals.models=[svm]", 4),
        ("counterfactuals.methods=[{name: baycon, params: {patience: 5}}]", 4),
        ("counterfactuals.repeats=2", 16),
        ("xrf.alphas=[3]", 14),
        ("xrf.gradient_alphas=[0.1]", 15),
        ("xrf.forest.max_depth=2", 12),
    ],
)
def test_a_changed_setting_reuses_no_stale_record(finished, setting, n_kept):
    assert f" jobs, {n_kept} done" in bench("run", "c.yaml", "--dry-run", "--set", setting).stdout


def test_changed_data_or_code_reuses_no_stale_record(finished):
    Path("mine.py").write_text(Path("mine.py").read_text() + "\n# edited\n")
    assert "16 jobs, 10 done" in bench("run", "c.yaml", "--dry-run").stdout
    text = (ROOT / "datasets/iris.csv").read_text()
    for content, n_kept in ((text, 16), (text.replace("5.1", "5.2", 1), 0)):
        Path("iris.csv").write_text(content)
        prepare(dataset={"path": "iris.csv", "target": "class"})
        assert f"16 jobs, {n_kept} done" in bench("run", "c.yaml", "--dry-run").stdout


def test_fresh_deletes_only_what_bench_wrote(finished, reference):
    mine = [RUN / "notes.csv", RUN / "jobs/mine.json"]
    for path in mine:
        path.write_text("mine")
    assert "16 of 16 jobs to run" in bench("run", "c.yaml", "--fresh").stderr
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert tables(RUN) == tables(reference)


def test_a_foreign_file_is_not_overwritten():
    RUN.mkdir(parents=True)
    (RUN / "runs.csv").write_text("mine")
    assert "not written by this command" in refused("run", prepare())
    assert (RUN / "runs.csv").read_text() == "mine"


def test_a_newer_format_is_refused(finished):
    (RUN / "manifest.json").write_text(json.dumps({"format_version": 99}))
    for arguments in (["run", "c.yaml", "--fresh"], ["report"]):
        assert "result format 99" in refused(*arguments)
    assert len(records(RUN)) == 16


@pytest.mark.long
def test_a_killed_worker_and_an_error_fail_one_job_each_and_are_tried_again():
    Path("fragile").touch()
    result = bench("run", prepare(methods=["mine:Fragile"], xrf=None), "--jobs", 1, status=1)
    assert runs().status.tolist() == ["failed"] * 2 + ["found"] * 4
    assert "worker process died" in result.stderr
    assert "RuntimeError: =<b>[red]oops" in result.stderr
    assert "6 (2 failed)" in bench("report").stdout
    assert "&lt;b&gt;[red]oops" in Path("results/report.html").read_text()
    Path("fragile").unlink()
    assert "2 of 6 jobs to run" in bench("run", "c.yaml").stderr


@pytest.mark.long
def test_time_limits_hold_even_in_native_code():
    section = {"models": ["mine:HangingTree"], "instances": {"rows": [60, 61]}, "time_limit": 0.5}
    bench("run", prepare(methods=["mine:Slow"], xrf=None, **section))
    assert runs().status.tolist() == ["timeout", "timeout"]
    assert (runs().n_counterfactuals > 0).tolist() == [False, True]
    assert "2 done" in bench("run", "c.yaml", "--dry-run").stdout
    assert " 0 done" in bench("run", "c.yaml", "--dry-run", "--set", "counterfactuals.time_limit=1").stdout


def test_a_black_box_is_trained_once_and_never_on_the_explained_rows():
    bench("run", prepare(models=["mine:CountedTree"], xrf=None), "--jobs", 2)
    (fit,) = Path("fits").read_text().splitlines()
    assert set(range(150)) - set(map(int, fit.split())) == set(range(60, 66))


def test_a_method_cannot_grade_itself():
    bench("run", prepare(methods=["mine:Boaster"], xrf=None), "--jobs", 1)
    assert runs()[["n_counterfactuals", "n_rejected", "best_s_f"]].drop_duplicates().to_numpy().tolist() == [
        [1, 2, 0]
    ]


@pytest.mark.long
def test_a_methods_children_end_with_the_run_and_its_writes_stay_out_of_the_results():
    process = start("run", prepare(methods=["mine:Noisy"], xrf=None, instances={"rows": [60]}))
    printed, logged = process.communicate(timeout=120)
    assert printed == f"c: 1 jobs: 1 done. Tables are in {RUN}\n"
    assert "noise" in logged
    child = int(Path("child").read_text())
    wait_for(lambda: not psutil.pid_exists(child) or has_ended(psutil.Process(child)))


def test_a_method_that_ignores_its_budget_is_held_to_it():
    method = {"name": "mine:Greedy", "sweep": {"max_model_rows": [30, None]}}
    bench("run", prepare(methods=[method], xrf=None, instances={"rows": [60]}), "--jobs", 1)
    assert runs().model_rows.tolist() == [30, 146]  # three of the 149 training rows repeat another
    assert runs().status.tolist() == ["found", "found"]  # its first 30 rows are setosas


@pytest.mark.long
def test_progress_on_a_terminal_shows_the_time_left(finished, monkeypatch):
    records(RUN)[0].unlink()
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert re.search(r"16/16.*left", bench("run", "c.yaml").stderr)


@pytest.mark.long
def test_dask_with_a_worker_that_dies(reference, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("cluster")  # no config, code or results here
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "s.json",
    ]

    def dask(role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *local, *arguments]
        return subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)

    cluster = [
        dask("scheduler", "--port", "0"),
        *(dask("worker", "--nthreads", "1", "--no-nanny") for _ in "ab"),
    ]
    try:
        wait_for(lambda: (elsewhere / "s.json").exists() and (elsewhere / "s.json").read_text().endswith("}"))
        process = gated_run(62, "--scheduler", json.loads((elsewhere / "s.json").read_text())["address"])
        busy = int(next(Path().glob("waiting-*")).name.split("-")[2])
        next(worker for worker in cluster if worker.pid == busy).kill()
        Path("gate").unlink()
        assert "16 done" in process.communicate(timeout=180)[0]
    finally:
        for member in cluster:
            member.kill()
            member.wait()
    assert tables(RUN) == tables(reference)
