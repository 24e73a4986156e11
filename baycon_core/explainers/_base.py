"""What all explainers share: set-up, budgets, seeding and the result."""

import contextlib
import copy
import dataclasses
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed

from baycon_core._assumptions.constraints import Constraints
from baycon_core._batching import clock, run_together
from baycon_core._common import Array, InputError, check_count
from baycon_core._features.rows import fingerprints
from baycon_core._features.tables import labelled_rows
from baycon_core._objective.cost import Cost
from baycon_core._objective.target import Target
from baycon_core._results.conclusion import conclude
from baycon_core._results.explanation import Explanation
from baycon_core._results.reason_codes import Players, ReasonCodes
from baycon_core._results.reasons import Reason, find_reasons
from baycon_core._results.region import Region, WorkingValues, find_region
from baycon_core._results.row_result import RowResult
from baycon_core._search.case import Case
from baycon_core._search.embedding import Embedding
from baycon_core._search.gradient import smooth_form
from baycon_core._search.meter import BudgetSpent
from baycon_core._search.oracle import Oracle
from baycon_core._search.search import Search
from baycon_core._search.setup import VALUES_FOR_A_SEARCH, Setup
from baycon_core.explainers._options import Count, CountOrZero, check_options
from baycon_core.explainers._shortening import shortened

_SEARCHES_TOGETHER = 128
Budget = tuple[float | None, int | None]
"""The most seconds and model rows for one row."""
_Question = tuple[tuple[Any, Any], Target]
"""A row with its label, and its target."""


class Explainer(ABC):
    """Finds counterfactuals of a model's predictions. A method is a subclass with one `search`.

    Parameters
    ----------
    model
        Anything with `predict`, a function of rows, a model of XGBoost, LightGBM or CatBoost, an
        onnxruntime session, or a `StatedModel`. It gets rows in the form of `X_train`, and columns by name.
    X_train
        A table (pandas, polars or pyarrow) or an array. It gives the features' ranges, levels, precision and
        density.
    categorical
        Names or positions of categorical columns, beyond those that the dtypes show.
    constraints
        What a counterfactual may change.
    ordered
        For some columns, their levels from low to high. An ordered `Categorical` has its order already.
    cost
        What changes cost; answers are ordered by it. None is the paper's 1 − F.
    must_hold
        Further models under which an answer must meet the target too, such as those of `retrained`.
    plausibility
        The outlier filter: `"lof"` (unit-free), `"lof_raw"` (the paper's) or None. Each method has a default.
    random_state
        A seed. With one, a row's result does not depend on what else is explained, or where.
    leeway
        An answer must still work when each changed number goes on by up to this share of its change.
    reason_codes
        `ReasonCodes`, for `reasons`.
    max_results
        The most counterfactuals to return. None returns all that were found.
    max_near_misses
        The most near misses to return. None returns all for a range, and 10 for a class.
    **options
        Further fields of the method's `Options`, which its own docstring lists.
    """

    version: ClassVar[int] = 1
    """Raised whenever results change, so that stored results of the method are not reused."""
    shares_calls: ClassVar[bool] = True
    """Whether the searches of several rows may take turns. Set it to False if `search` keeps global state."""
    needs_gradient: bool = False
    """Set it to True if `search` takes gradients. A model that has none is then refused before any training.
    """
    default_plausibility: ClassVar[str | None] = None
    default_model_rows: ClassVar[int | None] = None
    _shortens_answers: ClassVar[bool] = False
    """Whether an answer is drawn back towards the row where that costs the same. It must ask for that."""
    _most_values: ClassVar[int] = VALUES_FOR_A_SEARCH

    @dataclasses.dataclass(frozen=True)
    class Options:
        """A method's settings. A subclass adds fields; each is checked against its declared type."""

        max_results: Count | None = None
        max_near_misses: CountOrZero | None = 10

    def __init_subclass__(cls) -> None:
        if "search" in vars(cls) and "_shortens_answers" not in vars(cls):
            cls._shortens_answers = False  # a search of one's own returns the rows that it proposed

    def __init__(
        self,
        model: Any,
        X_train: Any,
        *,
        categorical: Sequence[Any] | None = None,
        constraints: Constraints | None = None,
        plausibility: str | None = "default",
        random_state: int | np.random.Generator | None = None,
        ordered: Mapping[Any, Sequence[Any]] | None = None,
        cost: Cost | None = None,
        must_hold: Sequence[Any] | None = None,
        leeway: float = 0,
        reason_codes: ReasonCodes | None = None,
        **options: Any,
    ) -> None:
        self.options: Any = self.read_options(options)
        self.plausibility = self.default_plausibility if plausibility == "default" else plausibility
        self.random_state = _seed(random_state)
        self._setup = Setup(
            model,
            X_train,
            categorical,
            constraints,
            self.plausibility,
            ordered,
            cost,
            must_hold,
            self._most_values,
            leeway,
        )
        self._players = Players(reason_codes, self._setup.space)
        self._prepare()
        self.warm_up()

    @property
    def assumptions(self) -> list[str]:
        """What was guessed from the training table and applied, a sentence each."""
        return [str(assumption) for assumption in self._setup.assumptions]

    @property
    def one_hot(self) -> Mapping[Any, Sequence[Any]]:
        """The columns of each one-hot group, stated or guessed, by the name that advice gives the group."""
        return self._setup.in_force.one_hot

    def warm_up(self) -> None:
        """Compile or load the machine code that searches need, so that this is no part of a row's time.

        The constructor does it. A copy in another process does it before its first row.
        """
        self._setup.warm_up()

    def _prepare(self) -> None:
        """Set-up of a method's own."""
        if self.needs_gradient:
            space, sample = self._setup.space, self._setup.sample
            smooth_form(self._setup.black_box.form(space, sample[0]), space)

    @cached_property
    def training_rows(self) -> Array:
        """Coded training rows: all, or a fixed sample of 20,000. A constructor can learn from them."""
        return self._setup.sample

    @cached_property
    def embedding(self) -> Embedding:
        """Turns coded rows into points of a continuous space, the same that each search has."""
        return self._setup.embedding

    @classmethod
    def read_options(cls, options: dict[str, Any]) -> Options:
        """Check options without building an explainer. An `InputError` names the one at fault."""
        check_options(cls.__name__, cls.Options, options, Explainer.__init__.__kwdefaults__ or ())
        return cls.Options(**options)

    def with_seed(self, random_state: int | np.random.Generator | None) -> Self:
        """A copy with another seed, which shares the set-up. This one stays as it is."""
        for kind in type(self).__mro__:  # worked out now, so that all copies share them
            for name in [name for name, member in vars(kind).items() if isinstance(member, cached_property)]:
                with contextlib.suppress(AttributeError):  # a subclass's may need what its search sets
                    getattr(self, name)
        reseeded = copy.copy(self)
        reseeded.random_state = _seed(random_state)
        return reseeded

    @abstractmethod
    def search(self, search: Search, rng: np.random.Generator) -> None:
        """Pass candidates to `search.ask` until done. The budget may end this at any of those calls.

        The first call after `max_seconds` still gets one batch of rows evaluated, up to 4,096. So a solver
        may use all its time, and then hand in its answers.

        `rng` must be the only source of randomness, so that a seed fixes the result.
        """

    def select(self, search: Search) -> Array:
        """The positions of the valid candidates to return, most wanted first.

        The first `max_results` that are no outliers are kept, and then ordered by cost.
        """
        return search.best_first(search.valid)

    def explain(
        self,
        row: Any,
        target: Target,
        *,
        constraints: Constraints | None = None,
        max_seconds: float | None = None,
        max_model_rows: int | None = None,
    ) -> Explanation:
        """Search for the least changes to a row that make the model's prediction meet a target.

        Parameters
        ----------
        row
            A one-row DataFrame, a Series, a mapping or a sequence, with the columns of `X_train`.
        target
            The wanted prediction.
        constraints
            This row's own limits, on top of the explainer's.
        max_seconds, max_model_rows
            Budgets. When one runs out, the search ends and keeps what it found.

        Returns
        -------
        Explanation
            The counterfactuals, best first, or the reason why there are none.
        """
        self.warm_up()
        case = Case.of(self._setup.narrowed(constraints), row, target)
        budget = self._budget(max_seconds, max_model_rows)
        started = clock()
        explanation = self._at_once([case], budget).get(0) or self._searched(case, budget, clock() - started)
        return dataclasses.replace(explanation, _own_constraints=constraints)

    def _budget(self, max_seconds: float | None, max_model_rows: int | None) -> Budget:
        return max_seconds, self.default_model_rows if max_model_rows is None else max_model_rows

    def _at_once(self, cases: Sequence[Case], budget: Budget) -> dict[int, Explanation]:
        """The explanations that a method can give without its `search`, by the position of their case."""
        return {}

    def _searched(self, case: Case, budget: Budget, seconds_spent: float) -> Explanation:
        search = Search(case, *budget)
        search.meter.started -= seconds_spent
        return self._answer(search)

    def _rng(self, case: Case) -> np.random.Generator:
        fingerprint = int(fingerprints(case.x[None])[0])
        return np.random.default_rng(None if self.random_state is None else [self.random_state, fingerprint])

    def _answer(self, search: Search) -> Explanation:
        self._run(search)
        return self._conclude(search)

    def _run(self, search: Search) -> None:
        is_built_in = self.search.__module__.startswith("baycon_core.")
        if not is_built_in:  # the built-in methods need neither: their rows are exact, and asked in time
            search._forgives_noise = True
            search.meter.allows_a_late_call = True
        if not search.valid[0] and len(search.domain.free):
            with contextlib.suppress(BudgetSpent):
                self.search(search, self._rng(search.case))

    def _conclude(self, search: Search) -> Explanation:
        searched = not search.valid[0] and len(search.domain.free)
        offered = np.asarray(self.select(search), np.intp) if searched else np.empty(0, np.intp)
        offered = offered[search.valid[offered]]
        if self._shortens_answers:
            offered = shortened(search, offered, self.options.max_results)
        return conclude(search, offered, self.options.max_results, self.options.max_near_misses)

    def explain_many(
        self,
        rows: Any,
        target: Target | Sequence[Target],
        *,
        n_jobs: int | None = None,
        max_seconds: float | None = None,
        max_model_rows: int | None = None,
    ) -> list[Explanation]:
        """Explain several rows. They share their calls of the model, and no row's result depends on the
        others.

        Parameters
        ----------
        rows
            A DataFrame, an array or a list of rows.
        target
            One for all rows, or a list with one a row.
        n_jobs
            The number of processes, as in joblib. It does not change the results.
        max_seconds, max_model_rows
            Budgets for each row.

        Returns
        -------
        list of Explanation
            In the order of the rows. If a row's search raises an error, a note on the error names the row.
        """
        labelled = list(labelled_rows(rows))
        targets = list(target) if isinstance(target, list | tuple) else [target] * len(labelled)
        if len(targets) != len(labelled):
            raise InputError(f"Got {len(targets)} targets for {len(labelled)} rows.")
        cases = list(zip(labelled, targets, strict=True))
        budget = self._budget(max_seconds, max_model_rows)
        # One share a worker, so that the model travels once; dealt in turn, so that the shares are even.
        # scikit-learn's `Parallel` takes its own settings along, and NumPy's are passed by hand.
        n_shares = max(min(joblib.effective_n_jobs(n_jobs), len(cases)), 1)
        shares = Parallel(n_shares)(
            delayed(self._explain_share)(cases[start::n_shares], budget, np.geterr())
            for start in range(n_shares)
        )
        return [shares[i % n_shares][i // n_shares] for i in range(len(cases))]

    def _explain_share(self, cases: list[_Question], budget: Budget, float_errors: Any) -> list[Any]:
        explanations = []
        with np.errstate(**float_errors):
            for result in self._results(iter(cases), budget):
                if result.error is not None:
                    result.error.add_note(
                        f"This was row {result.label!r}. explain_stream goes on after an error."
                    )
                    raise result.error
                explanations.append(result.explanation)
        return explanations

    def explain_stream(
        self,
        rows: Any,
        target: Target,
        *,
        max_seconds: float | None = None,
        max_model_rows: int | None = None,
    ) -> Iterator[RowResult]:
        """Explain a table, or any iterable of rows, in flat memory. An error ends only its own row."""
        budget = self._budget(max_seconds, max_model_rows)
        return self._results(zip(labelled_rows(rows), itertools.repeat(target)), budget)

    def _results(self, cases: Iterator[_Question], budget: Budget) -> Iterator[RowResult]:
        self.warm_up()
        while batch := list(itertools.islice(cases, _SEARCHES_TOGETHER if self.shares_calls else 1)):
            for ((label, _), _), outcome in zip(batch, self._outcomes(batch, budget), strict=True):
                failed = isinstance(outcome, Exception)
                yield RowResult(label, None, outcome) if failed else RowResult(label, outcome)

    def _outcomes(self, batch: list[_Question], budget: Budget) -> list[Any]:
        """Each row's explanation, or the exception that ended its search."""
        outcomes: dict[int, Any] = {}
        cases = {}
        for position, ((_, row), target) in enumerate(batch):
            try:
                cases[position] = Case.of(self._setup, row, target)
            except Exception as error:
                outcomes[position] = error
        positions = list(cases)
        started = clock()
        explained_at_once = self._at_once(list(cases.values()), budget)
        outcomes |= {positions[i]: explanation for i, explanation in explained_at_once.items()}
        spent = (clock() - started) / len(batch)
        rest = [position for position in cases if position not in outcomes]
        # Each row has its own shallow copy, so that what a `search` keeps on `self` is not another row's.
        copies = [self.with_seed(self.random_state) if self.shares_calls else self for _ in rest]
        calls = [partial(one._searched, cases[i], budget, spent) for one, i in zip(copies, rest, strict=True)]
        outcomes.update(zip(rest, run_together(calls), strict=True))
        return [outcomes[position] for position in range(len(batch))]

    def region(
        self, explanation: Explanation, i: int = 0, *, max_model_rows: int | None = None
    ) -> Region | None:
        """The box around answer `i` in which every allowed row meets the target. No far end can go further.

        The outlier filter is not applied. It is None if the model would be asked over `max_model_rows` rows.
        """
        explanation._check_position(i)
        case = self._case_of(explanation, explanation.target)
        # The target is resolved already. Only "another class" hangs on the model's word about the row.
        oracle = Oracle(case, None, max_model_rows, by_form=case.target.kind != "other_class")
        with contextlib.suppress(BudgetSpent):
            return find_region(oracle, explanation._coded()[i])
        return None

    def _case_of(self, explanation: Explanation, target: Target) -> Case:
        setup = self._setup.narrowed(explanation._own_constraints)
        if explanation._space is setup.space:
            return Case(setup, setup.space, explanation._x, target)
        return Case.of(setup, explanation.row, target)

    def working_values(
        self, explanation: Explanation, position: int = 0, *, max_model_rows: int | None = None
    ) -> WorkingValues | None:
        """For a counterfactual that changes one feature, its `region` as a list."""
        if (n_changed := explanation.scores.n_changed.iloc[position]) != 1:
            raise InputError(f"Counterfactual {position} changes {n_changed} features, not one.")
        region = self.region(explanation, position, max_model_rows=max_model_rows)
        return None if region is None else region.working_values

    def reasons(
        self, row: Any, target: Target, n: int | None = 4, *, max_model_rows: int | None = None
    ) -> pd.DataFrame | None:
        """Why a row misses the target, whether or not it has a way out. The constraints play no part.

        A feature's shortfall is its Shapley value against the training rows that just meet the target. For an
        additive model, that is the points that it loses against their mean. Points are log-odds or decision
        values before any calibration, a forest's share of votes, or a regression's own unit.

        Parameters
        ----------
        row, target
            As for `explain`.
        n
            The most reasons, of those with a shortfall above 0. None gives all features.
        max_model_rows
            If the model would be asked about more rows, the result is None.

        Returns
        -------
        DataFrame
            `feature`, `value` and `shortfall`, the largest first. It is empty if the row meets the target.
            A reason code has its wording there, and a dict of its columns' values.
        """
        if (reasons := self.reason_list(row, target, n, max_model_rows=max_model_rows)) is None:
            return None
        values = np.fromiter((reason.value for reason in reasons), object)
        shortfalls = np.array([reason.shortfall for reason in reasons])
        features = [reason.feature for reason in reasons]
        return pd.DataFrame(
            {"feature": features, "value": pd.Series(values, dtype=object), "shortfall": shortfalls}
        )

    def reason_list(
        self, row: Any, target: Target, n: int | None = 4, *, max_model_rows: int | None = None
    ) -> list[Reason] | None:
        """The lines of `reasons` as named tuples, which is quicker. `row` may also be an `Explanation`."""
        if getattr(target, "aim", None) is not None:  # the reasons are for the decision
            target = Target.label(target.wanted)
        case = (
            self._case_of(row, target) if isinstance(row, Explanation) else Case.of(self._setup, row, target)
        )
        return find_reasons(case, self._players, None if n is None else check_count("n", n), max_model_rows)

    def __repr__(self) -> str:
        n_features = len(self._setup.space)
        return f"{type(self).__name__}({n_features} features, plausibility={self.plausibility!r})"


def _seed(random_state: int | np.random.Generator | None) -> int | None:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    return None if random_state is None else check_count("random_state", random_state, 0)
