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


class Fit(Table):
    """For each value: `name`, `value`, `std_error`, and a 95% interval from `low` to `high`."""

    residuals: Table
    """For each measurement: `record`, `t`, `column`, `measured`, `model`, `residual` and `weighted`."""
    correlations: NDArray[numpy.float64]

    @property
    def best(self) -> dict[str, float]:
        """The values by name, as `Simulation.set` takes them."""
        return dict(zip(self["name"].tolist(), self["value"].tolist()))


@dataclass(frozen=True, eq=False)
class Linear:
    """x' = A x + B u and y = C x + D u.

    Past 2,000 states the matrices are SciPy's sparse arrays. A model with a delay has none.
    """

    A: Any
    B: Any
    C: Any
    D: Any
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    modes: Table
    """`real`, `imag`, `frequency` in Hz and `damping_ratio`, by rising frequency."""
    shapes: Table
    """With `modes`: a complex row for each mode, and a column for each output or else each position."""
    response: Table
    """With `frequencies`: `frequency`, `input`, `output`, `magnitude`, and `phase` in degrees."""
    margins: dict[str, float]
    """With `loop`: `gain_margin` as a ratio, `phase_margin` in degrees, and the frequency of each."""
    unsteady: str | None
    """Away from an equilibrium, the state that changes fastest."""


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


def gradient_table(by: list[str], measures: list[str], derivatives: NDArray[numpy.float64]) -> Table:
    return Table({"name": numpy.array(by), **table(measures, derivatives)})


def fit(columns: list[str], estimates: Sequence[Sequence[Any]], residuals: Any, correlations: Any) -> Fit:
    made = Fit(zip(["name", "value", "std_error", "low", "high"], map(numpy.array, zip(*estimates))))
    record, time, column, measured, model, sigma = residuals.T
    made.residuals = Table({"record": record.astype(int), "t": time, "column": numpy.array(columns)[column.astype(int)],
                            "measured": measured, "model": model, "residual": measured - model,
                            "weighted": (measured - model) / sigma})
    made.correlations = correlations
    return made


def matrix(found: tuple[list[str], list[str], bytes], sparse: bool) -> Any:
    rows, columns, entry_bytes = found
    entries, shape = numpy.frombuffer(entry_bytes, ENTRY), (len(rows), len(columns))
    places = entries["row"], entries["column"]
    if sparse:
        return import_module("scipy.sparse").csr_array((entries["value"], places), shape)
    dense = numpy.zeros(shape)
    dense[places] = entries["value"]
    return dense


def response_table(inputs: list[str], outputs: list[str], frequencies: Any, magnitudes: Any, phases: Any) -> Table:
    grids = numpy.meshgrid(frequencies, numpy.array(inputs, str), numpy.array(outputs, str), indexing="ij")
    names = ["frequency", "input", "output", "magnitude", "phase"]
    return Table(zip(names, map(numpy.ravel, [*grids, magnitudes, phases])))


def linear(found: dict[str, Any], has_loop: bool) -> Linear:
    matrices, (columns, real, imaginary) = found["matrices"], found["shapes"]
    states, (outputs, inputs, _) = matrices[0][0], matrices[3]
    a, b, c, d = (None if found["has_delays"] else matrix(each, len(states) > MOST_DENSE_STATES) for each in matrices)
    margins = ["gain_margin", "phase_margin", "gain_margin_frequency", "phase_margin_frequency"]
    return Linear(a, b, c, d, states, inputs, outputs,
                  modes=table(["real", "imag", "frequency", "damping_ratio"], found["modes"]),
                  shapes=Table(zip(columns, (real + 1j * imaginary).T)),
                  response=response_table(inputs, outputs, *found["response"]),
                  margins=dict(zip(margins, found["margins"])) if has_loop else {},
                  unsteady=found["unsteady"] or None)
