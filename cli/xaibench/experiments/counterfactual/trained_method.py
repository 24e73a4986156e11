"""A method's set-up, which is a phase of its own: once for each data set, model and repeat.

What the constructor made travels to every worker, and each search gets a fresh copy of it. So no search sees
what another left behind, and results do not depend on the order of the jobs or on the number of workers.
"""

import io
import pickle
import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cloudpickle
import numpy as np

from baycon_core import Explainer, NotApplicable, StatedModel, adapt_model
from xaibench.config.components import MethodSpec
from xaibench.experiments.counterfactual.trained_model import Conditions, TrainedModel
from xaibench.methods.counting import HiddenModel, RowCounter
from xaibench.registry.training import explainable

Constructed = tuple[Any, RowCounter | None]
"""The method, and what counts its model rows unless it is an `Explainer` or reads the model."""
_LARGE_ATTRIBUTES = ("steps", "estimators_", "model", "regressor_")


def is_explainer(method: Any) -> bool:
    return isinstance(method, type) and issubclass(method, Explainer)


def seed_global_generators(seed: int) -> None:
    """For methods that draw from these, rather than from the seed that they are given."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


@dataclass
class TrainedMethod:
    conditions: Conditions
    """What it was told. Its answers may be judged under another cost."""
    seconds: float
    construct: Callable[[TrainedModel], Constructed]
    not_applicable: str | None = None
    """Why the method refused the model or the table."""
    library_parts: bytes = b""
    """An explainer's attributes that `baycon_core` made. They are large, and searches may share them."""
    state: bytes | None = None
    """The rest. None if it cannot be pickled, and must be constructed again for each search."""
    _loaded_parts: list[Any] | None = field(default=None, init=False)

    def fresh(self, trained: TrainedModel) -> Constructed:
        if self.not_applicable is not None:
            raise NotApplicable(self.not_applicable)
        if self.state is None:
            return self.construct(trained)
        if self._loaded_parts is None:
            self._loaded_parts = _loaded(self.library_parts, _models(trained))
        constructed: Constructed = _loaded(self.state, [*_models(trained), *self._loaded_parts])
        return constructed


def train_method(
    spec: MethodSpec,
    conditions: Conditions,
    seed: int,
    trained: TrainedModel,
    kind: Any,
    copies: Sequence[Any] = (),
) -> TrainedMethod:
    """`copies` are the retrained models that the lasting track offers."""
    params = {"must_hold": copies} | spec.params if copies else spec.params
    construct = partial(_constructed, kind, spec.track == "asking", params, conditions, seed)
    started = time.perf_counter()
    try:
        method, counter = construct(trained)
    except NotApplicable as reason:
        return TrainedMethod(conditions, time.perf_counter() - started, construct, str(reason))
    seconds = time.perf_counter() - started
    attributes = vars(method).values() if isinstance(method, Explainer) else ()
    parts = [part for part in attributes if type(part).__module__.startswith("baycon_core.")]
    parts += [method.training_rows] if isinstance(method, Explainer) else []
    try:
        library_parts = _pickled(parts, _models(trained))
        state = _pickled((method, counter), [*_models(trained), *parts])
        _loaded(state, [*_models(trained), *parts])  # some objects can be written, and not read
    except Exception:  # a solver's handle or an open file, and each kind fails in its own way
        return TrainedMethod(conditions, seconds, construct)
    return TrainedMethod(conditions, seconds, construct, None, library_parts, state)


def _constructed(
    kind: Any,
    only_asks: bool,
    params: dict[str, Any],
    conditions: Conditions,
    seed: int,
    trained: TrainedModel,
) -> Constructed:
    seed_global_generators(seed)
    model = HiddenModel(trained.model) if only_asks else trained.model
    counter = None
    if is_explainer(kind):
        model = _as_a_function(model, trained) if only_asks else explainable(model)
    elif not getattr(kind, "reads_the_model", False):
        counter = RowCounter(model, trained.dataset.X.columns)
        model = counter.model
    method = trained.construct(kind, model, conditions, random_state=seed, **params)
    return (method.with_seed(seed) if is_explainer(kind) else method), counter


def _as_a_function(hidden: Any, trained: TrainedModel) -> Any:
    """Unless it is told that the likeliest class wins, an explainer pays for `predict` on each row too."""
    adapter = adapt_model(explainable(trained.model), trained.training[0])
    if adapter.score_kind != "probability" or not adapter.scores_decide or adapter.threshold is not None:
        return hidden
    return StatedModel(partial(hidden.predict_proba), "probabilities", classes=hidden.classes_.tolist())


def _models(trained: TrainedModel) -> list[Any]:
    """Every worker has these already. A counting copy of the model shares the large attributes."""
    attributes = getattr(trained.model, "__dict__", {})
    return [trained.model, *trained.must_hold, *(attributes.get(name) for name in _LARGE_ATTRIBUTES)]


def _pickled(value: Any, left_out: Sequence[Any]) -> bytes:
    """Each object of `left_out` is written as its position in that list."""
    positions = {id(part): position for position, part in enumerate(left_out) if part is not None}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: Any) -> int | None:
            return positions.get(id(part))

    buffer = io.BytesIO()
    Pickler(buffer).dump(value)
    return buffer.getvalue()


def _loaded(pickled: bytes, left_out: Sequence[Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, position: int) -> Any:
            return left_out[position]

    return Unpickler(io.BytesIO(pickled)).load()
