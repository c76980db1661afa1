"""The cost of each untuned model for a unit of work, and how that grows at ten times the size."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from timing import Bench, Figure
from untuned import CASES, Case

MOST_GROWTH = 40  # of the time; a model that outgrows a cache stays below this, and a quadratic one does not
LEAST_SECONDS = 0.02  # growth means nothing in a shorter run


@dataclass(frozen=True)
class Cost:
    loading: float
    running: float
    evaluations: float
    peak_bytes: float


def cost_of(bench: Bench, program: Path, case: Case, size: int) -> Cost:
    (bench.folder / "model.yaml").write_text(case.text(size))
    calls = [case.calls, size] if case.calls else []
    return Cost(*map(float, bench.execute(program, "model.yaml", *calls).output.split()))


def measure(bench: Bench, program: Path, name: str, case: Case, percent: int) -> Figure:
    size = max(case.size * percent // 100, 10)
    usual, large = (cost_of(bench, program, case, count) for count in (size, 10 * size))
    units = 10 * size * case.steps
    growths = [large.loading / usual.loading, large.running / usual.running]
    telling = [growth for growth, seconds in zip(growths, (large.loading, large.running)) if seconds > LEAST_SECONDS]
    detail = (f"{10 * size:,}: each loads in {large.loading / size * 1e5:.3g} µs (×{growths[0]:.0f}),"
              f" runs in {large.running / units * 1e9:,.1f} ns a step (×{growths[1]:.0f}),"
              f" takes {(large.peak_bytes - usual.peak_bytes) / (9 * size):,.0f} bytes")
    if not case.calls:
        detail += f"; the command, at {size:,}, {bench.run(case.text(size)).processor_seconds * 1e3:.0f} ms"
    if case.square:
        detail += f"; {case.square}"
    return Figure(f"`{name}`: time at ten times the size", max(telling or growths), "×", detail,
                  most=None if case.square or not telling else MOST_GROWTH)


def breadth(bench: Bench, percent: int, prefix: str = "") -> Iterator[Figure]:
    program = bench.build_against_library("breadth")
    (bench.folder / "curve.txt").write_text("".join(f"{i / 100},{i * i % 7}\n" for i in range(100)))
    for name, case in CASES.items():
        if name.startswith(prefix):
            yield measure(bench, program, name, case, percent)
