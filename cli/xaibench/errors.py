"""Bad input, and the wording of its messages."""

import difflib
import sys
from collections.abc import Iterable
from typing import Any

_LIBRARY_ERRORS = (("baycon_core", "InputError"), ("xrf_core", "ForestInputError"))


class BadInput(ValueError):
    """The user's input cannot be used. The message names the cause; the exit status is 2."""


def unknown(kind: str, name: Any, known: Iterable[Any]) -> BadInput:
    options = [str(option) for option in known]
    nearest = difflib.get_close_matches(str(name), options, n=1)
    listed = ", ".join(options[:15]) + (", ..." if len(options) > 15 else "")
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {listed}."
    return BadInput(f"Unknown {kind} {name!r}. {hint}")


def not_ours(path: Any, flag: str) -> BadInput:
    return BadInput(
        f"{path} was not written by this command, or was edited. Move it, or choose another {flag}."
    )


def cause_of(error: BaseException) -> str:
    """A foreign error's message, without the native stack trace that XGBoost appends."""
    return str(error).partition("Stack trace:")[0].strip()


def is_bad_input(error: BaseException) -> bool:
    """Whether the error is the user's to correct. Any other is a fault in this program."""
    # A library that is not loaded has raised nothing, and loading it would take seconds.
    kinds = [getattr(sys.modules.get(module), name, BadInput) for module, name in _LIBRARY_ERRORS]
    return isinstance(error, (BadInput, *kinds))
