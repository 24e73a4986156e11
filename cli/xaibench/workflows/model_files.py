"""Models on disk. Loading a joblib file runs whatever code it holds."""

import importlib
import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import sklearn

from xaibench.errors import BadInput, cause_of
from xaibench.io.files import write_atomically
from xaibench.io.imports import users_modules
from xrf_core import ForestInputError, load_forest

_HEAD_BYTES = 64
_ESTIMATOR_PACKAGES = ("sklearn", "xrf_core", "xgboost", "lightgbm")
_PARTS = re.compile(
    r"numpy\.dtype|functools\.partial|collections\.(OrderedDict|defaultdict)|xgboost\.core\.Booster|lightgbm\.basic\.Booster"
    r"|sklearn\.(_loss\.(_loss|link|loss)|tree\._tree|model_selection\._split|neighbors\._(kd|ball)_tree"
    r"|metrics\._dist_metrics|gaussian_process\.kernels|neural_network\._stochastic_optimizers"
    r"|ensemble\._hist_gradient_boosting\.predictor)\.[A-Z]\w*"
    r"|sklearn\.(calibration\._CalibratedClassifier|compose\._column_transformer\.(make_column_selector|_RemainderColsList)"
    r"|metrics\._scorer\._(Passthrough)?Scorer|utils\._bunch\.Bunch|utils\.validation\.check_array)"
)
"""What fitted estimators hold besides other estimators. skops lists the function in a partial too."""


@dataclass(frozen=True)
class FileFormat:
    name: str
    start: bytes
    """A pattern for the file's first bytes."""
    package: str
    load: Callable[[Any, bytes], Any]
    """From the imported package and the file's content."""


def _load_catboost(catboost: Any, content: bytes) -> Any:
    """The file does not say which class saved it, and only the regressor undoes a log link in `predict`."""
    model = catboost.CatBoost().load_model(blob=content)
    loss = model.get_all_params()["loss_function"]
    if loss.startswith(("Poisson", "Tweedie")):
        return catboost.CatBoostRegressor(loss_function=loss).load_model(blob=content)
    return model


FORMATS = (
    FileFormat(
        "XGBoost (.json, .ubj)",
        rb'\s*\{\s*("|L\0{7}\x07)learner',
        "xgboost",
        lambda xgboost, content: xgboost.Booster(model_file=bytearray(content)),
    ),
    FileFormat(
        "LightGBM (.txt)",
        rb"tree\r?\n",
        "lightgbm",
        lambda lightgbm, content: lightgbm.Booster(model_str=content.replace(b"\r\n", b"\n").decode()),
    ),
    FileFormat(
        "CatBoost (.cbm)",
        rb"CBM1",
        "catboost",
        _load_catboost,
    ),
    FileFormat(
        "ONNX (.onnx)",
        rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a]",
        "onnxruntime",
        lambda runtime, content: runtime.InferenceSession(content, providers=["CPUExecutionProvider"]),
    ),
    FileFormat(
        "joblib or pickle",
        rb"\x80[\x02-\x05]|\x78[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\x5d\0|\x04\x22\x4d\x18|ZF|c[\w.]+\n",
        "joblib",
        lambda joblib, content: joblib.load(io.BytesIO(content)),
    ),
)


def load_model(path: Path, trust: bool) -> Any:
    """The file's content says what it is, whatever its name."""
    content = path.read_bytes()
    found = next((kind for kind in FORMATS if re.match(kind.start, content[:_HEAD_BYTES])), None)
    if found is None and not _is_skops(path):
        raise BadInput(
            f"{path} cannot be loaded: it is no model file of a known format. The formats are "
            f"{', '.join(kind.name for kind in FORMATS)} and skops. For any other model, give a function "
            "of rows, such as --model scoring:predict."
        )
    try:
        with users_modules(Path.cwd()), users_modules(path.parent.resolve()):
            model = _loaded(path, content, found, trust)
    except BadInput:
        raise
    except ModuleNotFoundError as error:
        raise BadInput(
            f"{path} cannot be loaded without {error.name}, which is not installed, and lies neither in the "
            "working folder nor beside the file."
        ) from None
    except Exception as error:
        cause = cause_of(error)
        raise BadInput(
            f"{path} cannot be loaded as {found.name if found else 'skops'}: {type(error).__name__}: {cause}"
            + _likely_cause(error)
        ) from None
    if not (hasattr(model, "predict") or hasattr(model, "get_inputs") or callable(model)):
        raise BadInput(f"{path} holds a {type(model).__name__}, which has no predict method.")
    return model


def _loaded(path: Path, content: bytes, found: FileFormat | None, trust: bool) -> Any:
    try:
        return (
            found.load(importlib.import_module(found.package), content) if found else _load_skops(path, trust)
        )
    except TypeError as error:
        if not _is_from_another_tree_layout(error):
            raise
        try:
            return load_forest(path)
        except ForestInputError:  # we can rebuild only our own forests
            raise error from None


def _is_from_another_tree_layout(error: Exception) -> bool:
    return isinstance(error, TypeError) and "__cinit__" in str(error)


def _likely_cause(error: Exception) -> str:
    if _is_from_another_tree_layout(error):
        return f" It was probably saved under another scikit-learn than {sklearn.__version__}."
    if "__main__" in str(error):
        return (
            " A step of it was defined in the script or notebook that saved it. Move that step to a module "
            "in the working folder, import it from there, and save the model again."
        )
    return ""


def _is_skops(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "schema.json").exists()


def _load_skops(path: Path, trust: bool) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if not trust and (foreign := [name for name in types if not _is_estimator_or_part(name)]):
        raise BadInput(f"{path} holds {', '.join(foreign)}, which could run code. Add --trust to load it.")
    return skops.io.load(path, trusted=types)


def _is_estimator_or_part(name: str) -> bool:
    """Importing runs code too, so the name must look right before it is looked up."""
    from sklearn.base import BaseEstimator

    module, _, kind = name.rpartition(".")
    if _PARTS.fullmatch(name):
        return True
    if module.partition(".")[0] not in _ESTIMATOR_PACKAGES or re.search(
        r"test|mock|check|__|externals", module
    ):
        return False
    found = getattr(importlib.import_module(module), kind, None)
    return isinstance(found, type) and issubclass(found, BaseEstimator)


def save_model(model: Any, path: Path) -> None:
    buffer = io.BytesIO()
    if path.suffix == ".skops":
        import skops.io

        skops.io.dump(model, buffer)
    else:
        joblib.dump(model, buffer, compress=3)
    write_atomically(path, buffer.getvalue())
