"""Runs programs, times them from outside, and words the results."""

import csv
import math
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
SHORT_STEPS = 20
LONG_SECONDS = 1.0
FEWEST_LONG_STEPS = 200  # a run checks its stability most often in the first few dozen
ROUNDS = 3


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    detail: str = ""
    least: float | None = None
    most: float | None = None

    def missed(self) -> bool:
        return not (self.least or 0) <= self.value <= (self.most or math.inf)

    def row(self) -> str:
        bounds = [f"{sign} {bound:.4g}{self.unit}" for sign, bound in (("≥", self.least), ("≤", self.most)) if bound]
        target = ", ".join(bounds + ["**missed**"] * self.missed())
        return f"| {self.name} | {self.value:,.2f}{self.unit} | {target} | {self.detail} |"


@dataclass(frozen=True)
class Outcome:
    seconds: float
    megabytes: float  # the peak; never less than this script's own, which the child inherits
    output: str
    processor_seconds: float


@dataclass(frozen=True)
class Bench:
    sinew: Path
    folder: Path
    threads: int | None = None
    compiling: str | None = None  # "--native" or "--no-native"
    patience: int | None = None  # processor seconds, after which a command is ended and counts as having taken them

    def execute(self, *command: object) -> Outcome:
        words = [str(word) for word in command]
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            try:
                child = subprocess.Popen(words, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            except OSError as error:
                sys.exit(f"cannot run {words[0]}: {error.strerror}")
            if self.patience:
                resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
                resource.prlimit(child.pid, resource.RLIMIT_CPU, (self.patience, self.patience + 1))
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            log.seek(0)
            output = log.read()
        if child.returncode and not (self.patience and child.returncode == -signal.SIGXCPU):
            sys.exit(f"{Path(words[0]).name} failed with status {child.returncode}:\n{output[:2000]}")
        return Outcome(seconds, usage.ru_maxrss * 1024 / 1e6, output, usage.ru_utime + usage.ru_stime)

    def build_against_library(self, name: str) -> Path:
        """Compiles NAME.c of this folder."""
        top = self.sinew.parent.parent  # a build folder, or an installation's prefix
        places = ("libsinew.so", "lib*/libsinew.so", "lib/*/libsinew.so")
        library = next((path for place in places for path in top.glob(place) if path.exists()), None)
        if not library:
            sys.exit(f"there is no libsinew.so in {top}")
        self.execute("cc", "-O2", "-I", SOURCE / "framework/include", HERE / f"{name}.c", library, "-lm",
                     f"-Wl,-rpath,{library.parent}", "-o", name)
        return self.folder / name

    def run(self, model: str, *options: str, verb: str = "run") -> Outcome:
        """Runs a model, given as YAML, with no output left from an earlier one."""
        (self.folder / "model.yaml").write_text(model)
        for stale in self.folder.glob("*.csv"):
            stale.unlink()
        threads = ["--threads", self.threads] if self.threads else []
        return self.execute(self.sinew, verb, "model.yaml", *threads, *filter(None, [self.compiling]), *options)

    def last_row(self) -> dict[str, float]:
        """Of out.csv."""
        with (self.folder / "out.csv").open() as file:
            return {name: float(text) for name, text in list(csv.DictReader(file))[-1].items()}


# Takes a number of steps and returns the seconds that the whole program took.
Stepper = Callable[[int], float]


def step_costs(*sides: Stepper) -> list[float]:
    """Each side's seconds a step: a long run less a short one, which cancels the cost of starting.

    The first side sets the length, unless that is too few steps for the others. Sides take turns, so that a slow spell
    of the machine falls on all of them.
    """
    setup, steps = sides[0](SHORT_STEPS), 2 * SHORT_STEPS
    while (seconds := sides[0](steps) - setup) < LONG_SECONDS / 4:
        steps *= 4
    steps = max(2 * SHORT_STEPS, int(steps * LONG_SECONDS / seconds))
    lengths = [steps] + [max(steps, FEWEST_LONG_STEPS)] * (len(sides) - 1)
    runs = [(side, SHORT_STEPS) for side in sides] + list(zip(sides, lengths))
    rounds = [[side(count) for side, count in runs] for _ in range(ROUNDS)]
    best = [min(times) for times in zip(*rounds)]
    costs = [(long - short) / (count - SHORT_STEPS) for short, long, count in zip(best, best[len(sides):], lengths)]
    if min(costs) <= 0:
        sys.exit("a long run took no longer than a short one; try again on a quiet machine")
    return costs


def versus(ours: float, theirs: float) -> str:
    return f"{ours * 1e9:,.0f} against {theirs * 1e9:,.0f} ns a step"
