"""Python's values, as the text that a model file or the command line would hold."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

Named = str | Iterable[str] | Mapping[str, Any]
"""One expression, several, or a dict of them by name."""


def plain(value: Any) -> Any:
    """The same in JSON's types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float) and not math.isfinite(value):
        return "0/0" if math.isnan(value) else repr(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [plain(item) for item in value]
    if isinstance(value, (str, int, float)):
        return value
    raise TypeError(f"a model holds numbers, text, lists and dicts, not {value!r}")


def document(model: Mapping[str, Any]) -> str:
    """JSON is YAML too. Each value has a line of its own, for an error to quote."""
    return json.dumps(plain(model), indent=1, ensure_ascii=False)


def expression(value: Any) -> str:
    """As it would follow `--set PATH=`."""
    value = plain(value)
    if isinstance(value, list):
        return f"[{', '.join(map(expression, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def interval(ends: Any) -> str:
    """(10, 150) or "10:150"."""
    ends = plain(ends)
    return ":".join(map(expression, ends)) if isinstance(ends, list) else expression(ends)


def pairs(values: Mapping[str, Any] | None) -> tuple[tuple[str, str], ...]:
    return tuple((path, expression(value)) for path, value in (values or {}).items())


def named(expressions: Named) -> tuple[tuple[str | None, str], ...]:
    if isinstance(expressions, Mapping):
        return pairs(expressions)
    return tuple((None, text) for text in ([expressions] if isinstance(expressions, str) else expressions))


def assignments(expressions: Named) -> tuple[str, ...]:
    return tuple(f"{name}={text}" if name else text for name, text in named(expressions))
