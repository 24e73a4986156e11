"""Results that ship with a config, so that an added method runs alone.

A published result stands in for a job only if the same model comes out when it is trained here.
"""

import json
import lzma
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from xaibench.errors import BadInput
from xaibench.experiments.counterfactual.trained_model import TrainedModel
from xaibench.io.files import write_atomically
from xaibench.running.jobs import Job, Record, Shared

_SAME_MODEL = 1e-6
"""Processors round differently, so two signatures of one model may differ by this share."""
_NOT_SHIPPED = ("strict", "paper", "counterfactuals", "candidates", "answers_file")


@dataclass(frozen=True)
class PortableJob:
    job: Job
    key: str
    """As the job's own id, but with its time limit and without the version of scikit-learn."""
    model: Shared


class Published:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._signatures: dict[str, float] = {}

    def records(self, jobs: Iterable[PortableJob]) -> dict[str, Record]:
        """The records that hold here, by the id of their job. Their models are trained to see that."""
        try:
            stored = json.loads(lzma.decompress(self._path.read_bytes()))
        except (OSError, lzma.LZMAError, ValueError) as error:
            raise BadInput(f"Cannot read the published results {self._path}: {error}") from None
        records = {}
        for portable in jobs:
            entry = stored.get(portable.key)
            if entry and np.isclose(entry["model"], self._signature(portable.model), _SAME_MODEL, 0):
                result = entry["result"] | {"published": True}
                records[portable.job.id] = Record.of(portable.job, entry["status"], result, entry["error"])
        return records

    def write(self, jobs: Iterable[PortableJob], records: Mapping[str, Record]) -> None:
        """Publish a finished run. Only what runs.csv needs is kept."""
        stored: dict[str, Any] = {}
        for portable in jobs:
            if (record := records.get(portable.job.id)) is None:
                raise BadInput(
                    f"Only a whole run can be published, and this has no result: {portable.job.name}"
                )
            stored[portable.key] = {
                "model": self._signature(portable.model),
                "status": record.status,
                "error": record.error,
                "result": {name: value for name, value in record.result.items() if name not in _NOT_SHIPPED},
            }
        write_atomically(self._path, lzma.compress(json.dumps(stored).encode()))

    def _signature(self, model: Shared) -> float:
        """One number that changes with any of the model's outputs on its held-out rows."""
        if model.key not in self._signatures:
            assert model.build is not None
            with threadpool_limits(1):
                trained: TrainedModel = model.build(*(need.value for need in model.needs))
            predict = getattr(trained.model, "predict_proba", trained.model.predict)
            outputs = np.ravel(predict(trained.dataset.X.iloc[trained.held_out]))
            if outputs.dtype.kind != "f":
                outputs = np.unique(outputs, return_inverse=True)[1]
            self._signatures[model.key] = float(outputs @ np.random.default_rng(0).random(len(outputs)))
        return self._signatures[model.key]
