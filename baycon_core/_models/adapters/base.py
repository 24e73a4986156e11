"""The interface behind which every kind of model sits."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from baycon_core._assumptions.assumption import ModelFacts
from baycon_core._common import Array, InputError
from baycon_core._features.tables import as_table
from baycon_core._models.adapters.alignment import Alignment, goes_by_position, has_names, match_columns

ScoreKind = Literal["probability", "decision"]
_PREDICTING = {"predict", "predict_proba", "decision_function"}
_LEAVES_PREDICTION_ALONE = re.compile(r"fit|[gs]et_params|set_\w+_request|__(init|repr|str|dict|weakref)__")


class CutOff(NamedTuple):
    """The class at this position is predicted once its own score reaches this."""

    position: int
    score: float


class ModelAdapter(ABC):
    """Says what a model is, and asks it about rows of the user's table. `adapt_model` makes one.

    Parameters
    ----------
    model, X_train
        As for `Explainer`.

    Attributes
    ----------
    classes : array or None
        In the order of the scores. None for a regressor, and for a model that does not name its classes.
    is_regressor : bool
        Whether the model says that it predicts a number.
    score_kind : "probability", "decision" or None
        What `scores` gives; None if the model has no scores.
    scores_decide : bool
        Whether the prediction is certain to follow from the scores, which saves a call.
    threshold : float or None
        The second of two classes is predicted from this probability on. None means the likelier one.
    by_position : bool
        Whether the model or the table names no columns, so that the model gets them in the table's order.
    predicts_probability : bool
        Whether the model's own `predict` gives the probability of the second class, as in statsmodels. A
        range is then a target for that number.
    """

    classes: Array | None = None
    is_regressor: bool = False
    score_kind: ScoreKind | None = None
    scores_decide: bool = False
    threshold: float | None = None
    by_position: bool = False
    predicts_probability: bool = False
    _position_is_doubtful: bool = False
    _cut_off: CutOff | None = None
    _categorical: Sequence[Hashable] = ()
    _special: Mapping[Hashable, Sequence[Any]] = MappingProxyType({})
    _offsets: Sequence[Hashable] = ()

    def __init__(self, model: Any, X_train: Any) -> None:
        self.model, self.alignment = model, Alignment(list(as_table(X_train).columns))

    @property
    def facts(self) -> ModelFacts:
        """What the model says of the table's columns."""
        known = {name: levels.knows for name, levels in self.alignment.levels.items()}
        return ModelFacts([*known, *self._categorical], known, self._special, self._offsets)

    def _match_columns(
        self,
        table: pd.DataFrame,
        names: Sequence[str] | None,
        count: int | None,
        rewritten: Callable[[str], str] = str,
    ) -> list[Hashable]:
        """The table's columns for the model's `names`. It notes whether they go by position."""
        self.by_position = goes_by_position(table, names)
        one_side_has_names = names is not None or has_names(table)
        self._position_is_doubtful = self.by_position and one_side_has_names and (count or 0) > 1
        return match_columns(table, names, count, rewritten)

    @classmethod
    @abstractmethod
    def accepts(cls, model: Any) -> bool:
        """Recognise a model, without importing its library."""

    @abstractmethod
    def predict(self, rows: Any) -> Any:
        """One class or number a row. The rows are a DataFrame, or an array if the training data was one."""

    def scores(self, rows: Any) -> Any:
        """With a `score_kind`: one score a row and class; or, for two classes, one decision value a row."""
        raise NotImplementedError

    def classify(self, scores: Array) -> Array:
        """The classes that scores stand for."""
        assert self.classes is not None
        if self._cut_off is not None:
            position, least = self._cut_off
            if self.score_kind == "decision":  # it favours the second class, and may come as two halves
                scores = np.outer(scores if scores.ndim == 1 else 2 * scores[:, 1], [-1, 1])
            return np.asarray(self.classes[np.where(scores[:, position] >= least, position, 1 - position)])
        if self.threshold is not None:
            return np.asarray(self.classes[(scores[:, 1] >= self.threshold).astype(int)])
        return np.asarray(
            self.classes[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
        )

    def remarks(self, table: pd.DataFrame) -> list[str]:
        """One sentence for each column of the table with levels that the model has not seen."""
        return self.alignment.remarks(table)


class ScoringAdapter(ModelAdapter):
    """A model with one output: its scores if it has classes, and else its number."""

    scores_decide = True

    @abstractmethod
    def output(self, rows: Any) -> Array: ...

    def predict(self, rows: Any) -> Any:
        return self.output(rows) if self.classes is None else self.classify(self.scores(rows))

    def scores(self, rows: Any) -> Any:
        output = np.asarray(self.output(rows), float)
        one_probability = output.ndim == 1 and self.score_kind == "probability"
        return np.column_stack([1 - output, output]) if one_probability else output


def several_outputs(how_many: Any) -> InputError:
    return InputError(
        f"The model has {how_many} outputs for each row, and only one can be explained. Give a function that "
        "picks the output, such as lambda rows: model.predict(rows)[:, 0]."
    )


def library_class(model: Any, package: str) -> type:
    """The nearest of the model's classes that belongs to a package; else `object`."""
    return next(
        (kind for kind in type(model).__mro__ if kind.__module__.partition(".")[0] == package), object
    )


def is_unchanged(model: Any, package: str) -> bool:
    """Whether the model is of one of a package's classes, and predicts as that class does.

    A subclass may add methods, and may replace those that build or fit the model. If it replaces any other,
    or a `predict` was set on the instance, it may predict in any way.
    """
    known = library_class(model, package)
    if known is object or known.__name__ == "BaseEstimator" or known.__name__.endswith("Mixin"):
        return False
    own_methods = {
        name
        for kind in set(type(model).__mro__) - set(known.__mro__)
        for name, member in vars(kind).items()
        if hasattr(member, "__get__") and not _LEAVES_PREDICTION_ALONE.fullmatch(name)
    }
    patched = _PREDICTING & getattr(model, "__dict__", {}).keys()
    return not patched and own_methods.isdisjoint({*dir(known), *_PREDICTING, "__getattr__"})
