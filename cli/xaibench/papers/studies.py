"""Which runs are which paper's study, and the form of what is found in them."""

from collections.abc import Mapping
from dataclasses import dataclass

from xaibench.report.parts import Section, Table
from xaibench.report.results import Results, Run

BAYCON_DATASETS = ("diabetes", "kc2", "biodeg", "bike", "house_sales", "tecator")
XRF_DATASETS = ("yeast", "adult", "german_credit", "nursery", "iris", "breast_cancer")


@dataclass(frozen=True)
class Findings:
    """What the report says about one paper. All but its section open the report."""

    sentences: list[str]
    beside_published: list[Table]
    verdicts: Table
    section: Section


def study_runs(results: Results, study: str) -> dict[str, Run]:
    """A study's runs on the paper's own data sets, in the paper's order."""
    datasets = BAYCON_DATASETS if study.startswith("baycon") else XRF_DATASETS
    return {
        shown: run
        for name in datasets
        for shown, run in results.runs.items()
        if run.dataset["catalogue"] == name and study in run.manifest["studies"]
    }


def cautions(runs: Mapping[str, Run]) -> list[str]:
    """Each is about some of the runs, which it names in place of `{runs}`."""
    about: dict[str, list[str]] = {}
    for shown, run in runs.items():
        if caution := run.manifest.get("caution"):
            about.setdefault(caution, []).append(shown)
    return [caution.replace("{runs}", ", ".join(labels)) for caution, labels in about.items()]
