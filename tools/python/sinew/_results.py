"""What runs and studies return."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy
from numpy.typing import NDArray

from . import _notebook

MOST_DENSE_STATES = 2000
ENTRY = numpy.dtype([("row", numpy.uint32), ("column", numpy.uint32), ("value", numpy.float64)])


class Table(dict[str, NDArray[Any]]):
    """Columns by name, as in the command's file. `pandas.DataFrame(table)` takes it."""

    units: dict[str, str]
    """Of the columns whose unit is known."""

    def __init__(self, columns: Any = ()) -> None:
        super().__init__(columns)
        self.units = {}


class Rows(dict[str, Table]):
    """Each Tracker's table, by its name. In a notebook it shows as the replay page."""

    page: str | None = None
    """The replay as HTML, if the run recorded one."""

    def _repr_html_(self) -> str | None:
        return self.page and _notebook.framed(self.page)


@dataclass(frozen=True, eq=False)
class Linear:
    """x' = A x + B u and y = C x + D u. Past 2,000 states the matrices are SciPy's sparse arrays."""

    A: Any
    B: Any
    C: Any
    D: Any
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    modes: Table
    """`real`, `imag`, `frequency` in Hz and `damping_ratio`, by rising frequency."""


def table(names: Sequence[str], rows: Any, units: Iterable[str] = ()) -> Table:
    made = Table(zip(names, numpy.reshape(rows, (-1, len(names))).T))
    made.units = {name: unit for name, unit in zip(names, units) if unit}
    return made


def sweep_table(columns: list[tuple[str, list[str]]], cases: NDArray[numpy.float64]) -> Table:
    made = Table({"case": numpy.arange(len(cases))})
    for (name, texts), numbers in zip(columns, cases.T):
        made[name] = numpy.array(texts)[numbers.astype(int)] if texts else numbers
    made["status"] = numpy.where(cases[:, -1], "ok", "failed")
    return made


def matrix(rows: list[str], columns: list[str], entry_bytes: bytes, sparse: bool) -> Any:
    entries, shape = numpy.frombuffer(entry_bytes, ENTRY), (len(rows), len(columns))
    places = entries["row"], entries["column"]
    if sparse:
        return import_module("scipy.sparse").csr_array((entries["value"], places), shape)
    dense = numpy.zeros(shape)
    dense[places] = entries["value"]
    return dense


def linear(matrices: Sequence[tuple[list[str], list[str], bytes]], modes: list[tuple[float, ...]]) -> Linear:
    states, (outputs, inputs, _) = matrices[0][0], matrices[3]
    a, b, c, d = (matrix(*each, sparse=len(states) > MOST_DENSE_STATES) for each in matrices)
    return Linear(a, b, c, d, states, inputs, outputs, table(["real", "imag", "frequency", "damping_ratio"], modes))
