"""What `bench explain` and `bench audit` are asked. A field has its flag's name, and an audit stores it all.

A new field needs a default, so that stored requests still open.
"""

from typing import Annotated, Any

from pydantic import BeforeValidator

from xaibench.config.constraints import RecourseSpec
from xaibench.config.fields import ConfigSection, Several
from xaibench.io.flags import listed

_CommaSeparated = Annotated[
    list[str] | None, BeforeValidator(lambda given: listed(given) if isinstance(given, str) else given)
]


class TableRequest(ConfigSection):
    data: str
    """A file or a catalogue name."""
    target: str | None = None
    task: str | None = None
    types: tuple[str, ...] = ()
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    no_header: bool = False
    sheet: str | None = None


class ModelRequest(ConfigSection):
    model: str = "rf"
    trust: bool = False
    output: Any = None
    classes: _CommaSeparated = None
    threshold: float | None = None


class SearchRequest(ConfigSection):
    method: str = "baycon"
    to: Annotated[
        tuple[str, ...], BeforeValidator(lambda given: (given,) if isinstance(given, str) else given or ())
    ] = ()
    shift: float | None = None
    probability: float | None = None
    aim: float | None = None
    plausibility: str | None = None
    max_seconds: float | None = None
    max_model_rows: int | None = None
    seed: int = 0


class ReasonCodesSpec(ConfigSection):
    """The file of --reason-codes."""

    codes: dict[str, Several[str]] = {}
    """The columns that each wording stands for."""
    reference: str | None = None
    """The table of rows that shortfalls are measured against, relative to this file."""


class Request(ConfigSection):
    table: TableRequest
    model: ModelRequest = ModelRequest()
    constraints: RecourseSpec = RecourseSpec()
    search: SearchRequest = SearchRequest()
    reason_codes: ReasonCodesSpec | None = None
    rows_from: str | None = None
    id_column: str | None = None
    by: tuple[str, ...] = ()
    sample: int | None = None
    protects_groups: bool = True
    """Whether the columns of `by` are protected."""
    holds_rows_out: bool = True
    """Whether a model that is trained here is kept from the rows that it judges."""
