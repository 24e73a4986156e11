"""A model whose output the user describes."""

import copy
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from baycon_core._assumptions.assumption import ModelFacts
from baycon_core._common import Array, InputError, unknown
from baycon_core._models.adapters.base import ModelAdapter

Output = Literal["labels", "probabilities", "probability", "logits", "number"]
_SUM_TOLERANCE = 1e-3


@dataclass(frozen=True)
class StatedModel:
    """A function or a model, with what it cannot say about itself.

    Parameters
    ----------
    model
        A function of rows, or any model that an explainer takes.
    output
        What it gives for each row: `"labels"`, `"probabilities"` (one a class), `"probability"` (of the
        second of two classes), `"logits"` (one a class, or the second's log-odds) or `"number"`. None
        keeps what the model says of itself.
    classes
        The classes' names, in the order of the output. By default they are 0, 1 and so on.
    threshold
        The second of two classes is predicted from this probability on.
    columns_apart
        True states that each step of a pipeline, such as a transformer of your own, treats each column by
        itself. `Exact` then reads it. If that is not so, its proofs may be false.

    Examples
    --------
    >>> from baycon_core import BayCon, Target
    >>> model = StatedModel(lambda rows: rows[:, 0] / 10, "probability", classes=["no", "yes"], threshold=0.8)
    >>> BayCon(model, np.array([[0], [10]]), random_state=0).explain([3], Target.label("yes")).describe()
    'raise `0` from 3 to 8'
    """

    model: Any
    output: Output | None = None
    _: KW_ONLY
    classes: Sequence[Any] | None = None
    threshold: float | None = None
    columns_apart: bool = False

    def __post_init__(self) -> None:
        if self.output is not None and self.output not in get_args(Output):
            raise unknown("output", self.output, get_args(Output))
        if self.threshold is not None and not (
            pd.api.types.is_number(self.threshold) and 0 < self.threshold < 1
        ):
            raise InputError(f"threshold must be a probability between 0 and 1; got {self.threshold!r}.")
        if self.classes is not None and not 2 <= len(set(self.classes)) == len(self.classes):
            raise InputError(f"classes must be two or more different values; got {self.classes!r}.")
        if self.output == "number" and (self.classes is not None or self.threshold is not None):
            raise InputError("A model that gives a number has no classes and no threshold.")


class StatedAdapter(ModelAdapter):
    """`example` is a row or two, whose output shows the number of classes."""

    @classmethod
    def accepts(cls, model: Any) -> bool:
        return isinstance(model, StatedModel)

    def __init__(self, stated: StatedModel, inner: ModelAdapter, example: Any) -> None:
        if stated.output is not None and inner.predicts_probability:
            inner = copy.copy(inner)  # with its library's own `predict`, and no word on what that means
            inner.classes = inner.score_kind = None
            inner.predicts_probability = False
        self.stated = stated
        self.alignment, self.by_position = inner.alignment, inner.by_position
        self.inner, self.output, self.threshold = inner, stated.output, stated.threshold or inner.threshold
        self.columns_apart = stated.columns_apart
        self._cut_off = None if stated.threshold else inner._cut_off
        if inner.classes is not None and (self.output == "number" or (self.output and inner.score_kind)):
            raise InputError("The model says itself that it is a classifier, so its output cannot be stated.")
        self.is_regressor = inner.is_regressor if self.output is None else self.output == "number"
        self.score_kind = inner.score_kind if self.output in (None, "labels", "number") else "probability"
        self.scores_decide = inner.scores_decide or self.output is not None or stated.threshold is not None
        self.classes = inner.classes
        if self.output in ("probabilities", "probability", "logits") and self.classes is None:
            self.classes = np.arange(self.scores(example).shape[1])
        if stated.classes is not None:
            if self.classes is None and self.output is None:
                raise InputError("To name the classes, also state the output, such as labels or probability.")
            if self.classes is not None and len(stated.classes) != len(self.classes):
                raise InputError(
                    f"The model has {len(self.classes)} classes; got {len(stated.classes)} names."
                )
            self.classes = np.asarray(stated.classes)
        two_probabilities = self.score_kind == "probability" and np.size(self.classes) == 2  # type: ignore[arg-type]
        if stated.threshold is not None and not two_probabilities:
            raise InputError("A threshold needs two classes with probabilities; state the model's output.")

    @property
    def model(self) -> Any:
        """The inner adapter's, which knows how it travels to a worker."""
        return self.inner.model

    @property
    def facts(self) -> ModelFacts:
        return self.inner.facts

    def predict(self, rows: Any) -> Any:
        if self.score_kind is not None and self.scores_decide:
            return self.classify(np.asarray(self.scores(rows)))
        predictions = self._output(rows)
        if self.classes is None:
            return predictions
        known = self.classes if self.inner.classes is None else self.inner.classes
        positions = pd.Index(known, dtype=object).get_indexer(predictions.astype(object))
        if (positions < 0).any():
            raise unknown("class of the model:", predictions[positions < 0][0], known)
        return self.classes[positions]

    def scores(self, rows: Any) -> Any:
        if self.inner.score_kind is not None:
            return self.inner.scores(rows)
        output = self._output(rows).astype(float)
        if self.output == "logits":
            output = expit(output) if output.ndim == 1 else softmax(output, axis=1)
        elif (output.ndim == 1) != (self.output == "probability"):
            raise InputError(f"Its output is stated to be {self.output!r}, but has the shape {output.shape}.")
        output = np.column_stack([1 - output, output]) if output.ndim == 1 else output
        if (output < -_SUM_TOLERANCE).any() or (np.abs(output.sum(axis=1) - 1) > _SUM_TOLERANCE).any():
            raise InputError(
                "Its probabilities must lie between 0 and 1, and add up to 1. Are they logits? If they are "
                "several outputs, give a function that picks one."
            )
        return output

    def remarks(self, table: pd.DataFrame) -> list[str]:
        return self.inner.remarks(table)

    def _output(self, rows: Any) -> Array:
        output = np.asarray(self.inner.predict(rows))
        return output[:, 0] if output.ndim == 2 and output.shape[1] == 1 else output
