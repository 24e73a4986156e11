"""Safe YAML with the plain scalars of YAML 1.2: `1e-3` is a number and `no` is a word."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import yaml

from xaibench.errors import BadInput
from xaibench.io.decoding import decode

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
MAX_VALUES = 200_000


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"the key {key.value!r} appears twice", key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+|\.(inf|Inf|INF))",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def read_text(path: Path) -> str:
    if not path.is_file():
        raise BadInput(f"There is no file {str(path)!r}.")
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path} is larger than the limit of {MAX_BYTES:,} bytes for a config.")
    return decode(path.read_bytes(), None, str(path))[0]


def parse(text: str, source: str) -> Any:
    try:
        _check_size(text, source)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " (write Windows paths in single quotes or with /)" if "escape" in str(error.problem) else ""
        hint = " (indent with spaces, not tabs)" if "'\\t'" in str(error.problem) else hint
        raise BadInput(f"{source}{line}: not valid YAML: {error.problem}{hint}.") from None
    except yaml.YAMLError as error:
        raise BadInput(f"{source}: not valid YAML: {error}") from None


def line_of(text: str, place: Sequence[str | int]) -> int | None:
    """The line of the deepest part of `place` that the text has."""
    node, line = yaml.compose(text, _Loader), None
    for step in place:
        if isinstance(node, yaml.MappingNode):
            key, node = next(((k, v) for k, v in node.value if k.value == str(step)), (None, None))
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            key = node = node.value[step]
        else:
            break
        line = key.start_mark.line + 1 if key else line
    return line


def _check_size(text: str, source: str) -> None:
    """Measure the document as it would be with every alias written out, without building it."""
    anchors: dict[str | None, tuple[int, int]] = {}
    stack: list[tuple[str | None, int]] = []
    deepest = [0]
    total = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in stack):
                raise BadInput(f"{source}: the alias *{event.anchor} contains itself.")
            size, height = anchors.get(event.anchor, (1, 0))
            total = total + size
            deepest[-1] = max(deepest[-1], len(stack) + height)
        elif isinstance(event, yaml.ScalarEvent):
            total, anchors[event.anchor] = total + 1, (1, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append((event.anchor, total))
            deepest.append(len(stack))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = stack.pop()
            reached = deepest.pop()
            anchors[anchor], deepest[-1] = (total - before, reached - len(stack)), max(deepest[-1], reached)
        if deepest[-1] > MAX_DEPTH:
            raise BadInput(f"{source} is nested deeper than the limit of {MAX_DEPTH} levels.")
        if total > MAX_VALUES:
            raise BadInput(f"{source} holds more than the limit of {MAX_VALUES:,} values, aliases included.")
