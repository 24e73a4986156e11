"""The model to explain, trained or loaded, and the columns that it takes."""

import hashlib
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import InputError, InputWarning, ModelAdapter, StatedModel, adapt_model
from xaibench.config.components import ModelSpec
from xaibench.config.request import ModelRequest
from xaibench.data.dataset import Dataset
from xaibench.data.labels import match_label
from xaibench.errors import BadInput, unknown
from xaibench.io.files import digest
from xaibench.io.imports import code_version, import_object
from xaibench.registry import training
from xaibench.registry.models import MODELS
from xaibench.registry.training import train_model
from xaibench.workflows.model_files import load_model
from xaibench.workflows.model_quality import assess, figures, predictions
from xaibench.workflows.refused_rows import refused_rows

_TUNING_ROWS = 2000
_TEST_SHARE = 0.2
FOLDS = 5
_FINGERPRINT_ROWS = 2000
_GUESSED_FROM_ROWS = 5000


class LacksColumns(BadInput):
    """The model takes columns that the table lacks. `keys` are those that were left out as likely keys."""

    def __init__(self, message: str, keys: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.keys = keys


@dataclass(frozen=True)
class ExplainedModel:
    model: ModelAdapter
    X: pd.DataFrame
    categorical: list[str]
    classes: list[Any] | None
    """None for regression."""
    quality: str
    """Sentences on how good the model is."""
    fingerprint: Any
    """Changes when a loaded model does."""
    training_rows: pd.Index
    """The rows on which it was trained or, for a loaded one, would be trained again."""
    refused: Sequence[int] = ()
    """The rows of `X` that the model does not take."""

    @property
    def background(self) -> pd.DataFrame:
        """The rows that give the search its ranges and levels."""
        return self.X.drop(list(self.refused)) if len(self.refused) else self.X


def is_trained_here(request: ModelRequest) -> bool:
    return request.model in ("rf", *MODELS)


def trained_models(
    request: ModelRequest, dataset: Dataset, judged: pd.DataFrame, seed: int, holds_rows_out: bool
) -> list[tuple[pd.Index, ExplainedModel]]:
    """Each with the rows that it is to judge. It is trained on none of them, nor on a row that equals one.

    If they are most of the table, each fold of the table gets a model that is trained on the other folds.
    """
    kinds = pd.factorize(pd.util.hash_pandas_object(pd.concat([dataset.X, judged]), index=False))[0]
    table_kinds, judged_kinds = np.split(kinds, [len(dataset.X)])
    seen = dataset.X.index[np.isin(table_kinds, judged_kinds) & holds_rows_out]
    X, y = dataset.labelled()
    if len(seen) <= len(X) // 2:
        held = X.sample(frac=_TEST_SHARE, random_state=seed).index.union(X.index.intersection(seen))
        return [(judged.index, _trained(request, dataset, held, seed))]

    fold_of_kind = np.zeros(kinds.max() + 1, int)  # a row that the table lacks is new to every model
    n_table_kinds = table_kinds.max() + 1
    fold_of_kind[:n_table_kinds] = np.random.default_rng(seed).permutation(n_table_kinds) % FOLDS
    parts, predicted = [], []
    for fold in np.unique(fold_of_kind):
        held = X.index.intersection(dataset.X.index[fold_of_kind[table_kinds] == fold])
        explained = _trained(request, dataset, held, seed)
        parts.append((judged.index[fold_of_kind[judged_kinds] == fold], explained))
        predicted.append(pd.Series(predictions(explained.model, X.loc[held]), held))
    shown = figures(pd.concat(predicted)[y.index].to_numpy(), y, explained.classes is not None)
    quality = (
        f"Trained {len(parts)} {explained.fingerprint[0]} models, each without one of {len(parts)} "
        f"folds of the rows. Each row is judged by the model that did not see it: {shown}."
    )
    return [(rows, replace(one, quality=quality)) for rows, one in parts]


def _trained(request: ModelRequest, dataset: Dataset, held: pd.Index, seed: int) -> ExplainedModel:
    name = "random_forest" if request.model == "rf" else request.model
    X, y = dataset.labelled()
    if not len(held) or len(X) - len(held) < 2:
        raise BadInput(f"{len(X)} rows with a target are too few to train and test a model.")
    if request.output or request.classes:
        raise BadInput(
            "--output and --classes describe a model of yours; bench knows the one that it trains."
        )
    train = dataset.labelled(held)
    fitted, _ = train_model(ModelSpec(name=name, tuning_rows=_TUNING_ROWS), None, *train, dataset.task, seed)
    model = _adapted(fitted, request, dataset)
    classes = None if model.classes is None else model.classes.tolist()
    shown = figures(predictions(model, X.loc[held]), y.loc[held], classes is not None)
    quality = f"Trained a {name} model on {len(train[0]):,} rows. On {len(held):,} held-out rows: {shown}."
    return ExplainedModel(
        model, dataset.X, dataset.categorical, classes, quality, [name, training.VERSION], train[0].index
    )


def model_fingerprint(name: str) -> Any:
    if Path(name).is_file():
        return hashlib.sha256(Path(name).read_bytes()).hexdigest()
    return [name, code_version(import_object(name, Path.cwd(), models_too=True), name)]


def behaviour_fingerprint(model: ModelAdapter, X: pd.DataFrame) -> str:
    """It changes with what a model predicts, as when new weights lie behind an import path."""
    rows = X[:: math.ceil(len(X) / _FINGERPRINT_ROWS)]
    output = np.asarray(model.scores(rows) if model.score_kind else model.predict(rows))
    # The last digits hang on the processor, and on the number of threads.
    return digest(
        [f"{value:z.5g}" for value in output.ravel()] if output.dtype.kind == "f" else output.tolist()
    )


def open_model(request: ModelRequest, dataset: Dataset) -> ModelAdapter:
    """A file, or a function by import path."""
    name = request.model
    if Path(name).is_file():
        return _adapted(load_model(Path(name), request.trust), request, dataset)
    if ":" in name and not Path(name).drive and "/" not in name:
        return _adapted(import_object(name, Path.cwd(), models_too=True), request, dataset)
    if Path(name).suffix:
        raise BadInput(f"There is no model file {name!r}. A function is given as module:function.")
    raise unknown("model", name, ["rf", *MODELS])


def remarks_on(model: ModelAdapter, X: pd.DataFrame) -> list[str]:
    remarks = model.remarks(X)
    if model.by_position and len(model.alignment.columns) > 1:
        remarks.append("It names no columns, so it gets them in the table's order.")
    return remarks


def loaded_model(
    request: ModelRequest, dataset: Dataset, is_related: Callable[[str], bool]
) -> ExplainedModel:
    """A column that the model does not take stays if a constraint relates it to others."""
    model = open_model(request, dataset)
    taken = list(model.alignment.columns)
    whole = dataset.X[taken + [name for name in dataset.X if name not in taken and is_related(name)]]
    remarks = remarks_on(model, dataset.X)
    categorical = [name for name in whole if name in dataset.categorical or name in model.alignment.levels]
    refused = refused_rows(model, _telling_rows(whole, categorical), categorical)
    if len(refused):
        refused = refused_rows(model, whole, categorical)
        remarks.append(
            f"It refuses {len(refused):,} of the table's rows, which are left out. The first is row "
            f"{refused.index[0]}: {refused.iloc[0].splitlines()[0]}"
        )
    X = whole.drop(refused.index)
    y = dataset.y.drop(refused.index).dropna().infer_objects()
    classes = None if model.classes is None else model.classes.tolist()
    if classes is None and not model.is_regressor:
        predicted = predictions(model, X[:_GUESSED_FROM_ROWS])
        output = request.output or _likely_output(predicted, dataset)
        if request.output is None:
            remarks.append(f"Its output is taken for: {output}. --output states it.")
        model = adapt_model(StatedModel(model, output), X)
        if output == "labels":
            classes = list(dict.fromkeys([*pd.unique(predicted).tolist(), *_labels_like(predicted, y)]))
        elif model.classes is not None:
            classes = model.classes.tolist()
    sentences = [f"Loaded {request.model}.", *assess(model, X, y, classes), *remarks]
    fingerprint = model_fingerprint(request.model)
    quality = " ".join(sentences)
    return ExplainedModel(
        model, whole, categorical, classes, quality, fingerprint, y.index, refused.index.tolist()
    )


def _telling_rows(X: pd.DataFrame, categorical: list[str]) -> pd.DataFrame:
    """A long table's first rows, and the first with each level and with each column's gap."""
    telling = pd.Series(X.index < _GUESSED_FROM_ROWS, X.index)
    if len(X) > _GUESSED_FROM_ROWS:
        for name, column in X.items():
            telling |= ~(column if name in categorical else column.isna()).duplicated()
    return X[telling]


def _likely_output(predicted: Any, dataset: Dataset) -> Any:
    if predicted.ndim == 2:
        return "probabilities"
    fractions = predicted.dtype.kind == "f" and (predicted % 1).any()
    return (
        "number"
        if predicted.dtype.kind in "fiu" and (fractions or dataset.task == "regression")
        else "labels"
    )


def _labels_like(predicted: Any, y: pd.Series) -> list[Any]:
    """The table's classes, if the model's are among them. It may predict some for no row of the table."""
    return y.unique().tolist() if set(predicted) <= set(y) else []


def _adapted(model: Any, request: ModelRequest, dataset: Dataset) -> ModelAdapter:
    classes: list[Any] | None = request.classes
    if classes is not None and dataset.y.notna().any():
        classes = [match_label(name, dataset.y.dropna().unique().tolist()) for name in classes]
    elif classes is not None and all(name.lstrip("-").isdigit() for name in classes):
        classes = list(map(int, classes))
    if request.output or classes or request.threshold:
        model = StatedModel(model, request.output, classes=classes, threshold=request.threshold)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # they are printed as remarks
        try:
            return adapt_model(model, dataset.X)
        except InputError as error:
            if "lacks a column" not in str(error) and "by position" not in str(error):
                raise
            left_out = [name for name in dataset.kinds if name not in dataset.X and name != dataset.y.name]
            hint = f" Left out of the table: {', '.join(left_out)}." if left_out else ""
            message = f"{error}{hint} --type COLUMN=TYPE takes a column in, or ignores it."
            keys = [name for name in left_out if dataset.kinds[name] == "id"]
            raise LacksColumns(
                message, [key for key in keys if repr(key) in str(error) or "by position" in str(error)]
            ) from None
