"""Models on disk. Loading a joblib file runs whatever code it holds."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path
from typing import Any

import joblib

from xaibench.errors import BadInput
from xaibench.io.files import write_atomically

_KNOWN_PACKAGES = ("sklearn.", "numpy.dtype", "xrf_core.", "xgboost.", "lightgbm.", "collections.")


def load_model(path: Path, trust: bool) -> Any:
    try:
        model = _load_skops(path, trust) if zipfile.is_zipfile(path) else joblib.load(path)
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(
            f"{path} cannot be loaded as a joblib or skops model: {type(error).__name__}: {error}"
        ) from None
    if not (hasattr(model, "predict") or callable(model)):
        raise BadInput(f"{path} holds a {type(model).__name__}, which has no predict method.")
    return model


def _load_skops(path: Path, trust: bool) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if not trust and (foreign := [name for name in types if not name.startswith(_KNOWN_PACKAGES)]):
        raise BadInput(f"{path} holds {', '.join(foreign)}, which could run code. Add --trust to load it.")
    return skops.io.load(path, trusted=types)


def save_model(model: Any, path: Path) -> None:
    buffer = io.BytesIO()
    if path.suffix == ".skops":
        import skops.io

        skops.io.dump(model, buffer)
    else:
        joblib.dump(model, buffer, compress=3)
    write_atomically(path, buffer.getvalue())
