"""What the comparisons with other simulators share: the scenes spelled out, the check and the timing.

Each side runs on one thread. A short run gives the result, which must agree, and the cost of starting, which is taken
off that of a long run. So neither loading nor compiling counts.
"""

import math
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from scenes import model
from timing import ROUNDS, Bench, Figure

STEP, CHECKED_STEPS, LONG_SECONDS = 1e-3, 200, 0.3

# Takes a length of run, and returns the processor seconds of the whole program and its result.
Side = Callable[[int], tuple[float, float]]


@dataclass(frozen=True)
class Network:
    """A scene of scenes.py. Its result is the kinetic energy."""
    scene: str
    size: int
    dimensions: int
    places: list[tuple[float, float, float]]
    speeds: dict[int, float]  # along x, of the bodies that are not pinned
    edges: list[tuple[int, int]]
    mass: float
    stiffness: float
    damping: float
    gravity: float = 0

    def name(self) -> str:
        return f"`{self.scene}:{self.size}`" if self.size > 1 else f"`{self.scene}`"

    def length(self, edge: tuple[int, int]) -> float:
        return math.dist(*(self.places[end] for end in edge))


def oscillator() -> Network:
    return Network("oscillator", 1, 1, [(0, 0, 0), (1, 0, 0)], {1: 40}, [(0, 1)], 1, 2000, 1e-4)


def chain(n: int) -> Network:
    return Network("chain", n, 1, [(i, 0, 0) for i in range(n)], {i: math.sin(i) for i in range(1, n - 1)},
                   [(i, i + 1) for i in range(n - 1)], 1, 100, 1e-4)


def cloth(n: int) -> Network:
    edges = []
    for i in range(n * n):
        right, below = i % n + 1 < n, i // n + 1 < n
        edges += [(i, i + 1)] * right + [(i, i + n)] * below + [(i, i + n + 1), (i + 1, i + n)] * (right and below)
    return Network("cloth", n, 3, [(0.1 * (i % n), 0.1 * (i // n), 0) for i in range(n * n)],
                   {i: 0.01 * math.sin(i) for i in range(n, n * n)}, edges, 0.1, 500, 0.05, 9.81)


def find_python_with(module: str) -> str | None:
    python = shutil.which("python3")
    if python and subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode == 0:
        return python
    print(f"skipped: the python3 on the PATH has no {module}", file=sys.stderr)
    return None


def find_program(name: str, package: str) -> Path | None:
    found = shutil.which(name)
    if not found:
        print(f"skipped: {name} is not on the PATH; it comes with {package}", file=sys.stderr)
    return Path(found).resolve() if found else None


def sinew_side(bench: Bench, text_for: Callable[[int], str], *options: str) -> Side:
    """The model writes its result to out.csv, as the column `probe`."""
    def run(length: int) -> tuple[float, float]:
        seconds = replace(bench, threads=1).run(text_for(length), *options).processor_seconds
        return seconds, bench.last_row()["probe"]

    return run


def network_in_sinew(bench: Bench, net: Network, integrator: str) -> Side:
    def text_for(steps: int) -> str:
        return model(net.scene, net.size, steps).replace("probe: mass.s", "probe: mass.kinetic")

    damping = "damper.c" if net.scene == "oscillator" else "net.spring[*].c"
    return sinew_side(bench, text_for, f"--set=run.integrator={integrator}", f"--set={damping}={net.damping}")


def unit_cost(side: Side, short: int) -> tuple[float, float]:
    """The seconds for each unit of length, and the short run's result."""
    start, result = min(side(short) for _ in range(ROUNDS))
    long = 2 * short
    while (seconds := side(long)[0] - start) < LONG_SECONDS / 2:
        long = int(long * min(20, LONG_SECONDS / max(seconds, 1e-3)))
    return min(seconds, *(side(long)[0] - start for _ in range(ROUNDS - 1))) / (long - short), result


def contest(name: str, ours: Side, theirs: Side, tolerance: float = 1e-8, short: int = CHECKED_STEPS,
            unit: str = "a step") -> Figure:
    (our_cost, our_result), (their_cost, their_result) = (unit_cost(side, short) for side in (ours, theirs))
    if not math.isclose(our_result, their_result, rel_tol=tolerance):
        sys.exit(f"{name}: the results differ: {our_result!r} against {their_result!r}")
    return Figure(name, their_cost / our_cost, "×", f"{our_cost * 1e6:,.3f} against {their_cost * 1e6:,.3f} µs {unit}; "
                  f"the results are {abs(our_result / their_result - 1):.0e} apart", least=1)
