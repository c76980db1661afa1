"""Python's values, as the text that a model file or the command line would hold."""

import csv
import json
import math
import numbers
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._core import ModelError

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
    """(10, 150) or "10:150". None leaves out an end, or both."""
    if ends is None or isinstance(ends, str):
        return ends or ""
    return ":".join("" if end is None else expression(end) for end in ends)


def intervals(ranges: Named) -> tuple[tuple[str, str], ...]:
    bounded = ranges if isinstance(ranges, Mapping) else dict.fromkeys(assignments(ranges))
    return tuple((path, interval(ends)) for path, ends in bounded.items())


def pairs(values: Mapping[str, Any] | None) -> tuple[tuple[str, str], ...]:
    return tuple((path, expression(value)) for path, value in (values or {}).items())


def named(expressions: Named) -> tuple[tuple[str | None, str], ...]:
    if isinstance(expressions, Mapping):
        return pairs(expressions)
    return tuple((None, text) for text in ([expressions] if isinstance(expressions, str) else expressions))


def assignments(expressions: Named) -> tuple[str, ...]:
    return tuple(f"{name}={text}" if name else text for name, text in named(expressions))


def file_of(record: Any, spare: str) -> bytes:
    """Columns by name go into the spare file, with every digit."""
    if isinstance(record, (str, os.PathLike)):
        return os.fsencode(record)
    columns = {name: [float(cell) if isinstance(cell, numbers.Real) else cell for cell in record[name]]
               for name in record.keys()}
    if len(set(map(len, columns.values()))) > 1:
        lengths = ", ".join(f"{name} has {len(cells)}" for name, cells in columns.items())
        raise ModelError(f"the columns of a record must be equally long, but {lengths}")
    with open(spare, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values())])
    return os.fsencode(spare)


@contextmanager
def records(data: Any) -> Iterator[tuple[tuple[bytes, tuple[tuple[str, str], ...]], ...]]:
    """Each as a file, and the settings that hold for it."""
    given = [each if isinstance(each, tuple) else (each, None) for each in (data if isinstance(data, list) else [data])]
    with tempfile.TemporaryDirectory() as folder:
        yield tuple((file_of(record, f"{folder}/record {index}"), pairs(settings))
                    for index, (record, settings) in enumerate(given))
