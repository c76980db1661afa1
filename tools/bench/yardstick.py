"""Times a scene beside by_hand.cpp, and checks that both did the same work."""

import csv
import os
import sys
from pathlib import Path

from scenes import model, write_mesh
from timing import HERE, SHORT_STEPS, Bench, Figure, step_costs, versus

DEFAULT_SIZE = 64
CHAOTIC = {"lorenz", "grid", "cloth", "mesh"}  # rounding decides their long runs


def build_baseline(bench: Bench) -> Path:
    program = bench.folder / "by_hand"
    if not program.exists():
        narrowed = ["-mno-avx512f"] if os.environ.get("SINEW_ISA") == "avx2" else []  # as sinew then is
        bench.execute("g++", "-std=c++17", "-O3", "-march=native", *narrowed, "-fno-math-errno", HERE / "by_hand.cpp",
                      "-o", program)
    return program


def read_probe(bench: Bench, scene: str, size: int, steps: int) -> float:
    """The value that sinew wrote, once its output shows that the whole job was done."""
    if scene == "sweep":
        with (bench.folder / "sweep.csv").open() as file:
            return sum(float(row["probe"]) for row in csv.DictReader(file))
    last = bench.last_row()
    if abs(last["t"] * 1000 - steps) > 1e-3:
        sys.exit(f"{scene}: the run ended early, at t = {last['t']}")
    if scene == "track" and (bench.folder / "all.csv").read_bytes().count(b",") != size * (steps + 2):
        sys.exit("track: all.csv does not hold every position at every step")
    return last["probe"]


def compare(bench: Bench, scene: str, given_size: int | None, least: float | None) -> Figure:
    size, baseline = given_size or DEFAULT_SIZE, build_baseline(bench)
    expected: dict[int, float] = {}

    def by_hand(steps: int) -> float:
        outcome = bench.execute(baseline, scene, size, steps, "mesh.obj" if scene == "mesh" else "by_hand.csv")
        expected[steps] = float(outcome.output)
        return outcome.seconds

    def sinew(steps: int) -> float:
        text, cases = model(scene, size, steps), (f"--vary=k=linspace(100, 2000, {size})", "--measure=probe=mass.s")
        seconds = (bench.run(text, *cases, verb="sweep") if scene == "sweep" else bench.run(text)).seconds
        got, short = read_probe(bench, scene, size, steps), steps == SHORT_STEPS
        comparable = short or (scene not in CHAOTIC and steps in expected)
        if comparable and not abs(got - expected[steps]) <= (1e-9 if short else 1e-5) * abs(expected[steps]):
            sys.exit(f"{scene}: sinew gives {got!r}, by hand gives {expected[steps]!r}")
        return seconds

    if scene == "mesh":
        write_mesh(bench.folder / "mesh.obj", size)
    theirs, ours = step_costs(by_hand, sinew)
    name = f"{scene}:{size}" if given_size else scene
    threads = f"{bench.threads} thread{'s' * (bench.threads > 1)}" if bench.threads else "default threads"
    return Figure(f"`{name}`, {threads}" + (f", `{bench.compiling}`" if bench.compiling else ""),
                  theirs / ours, "×", f"{versus(ours, theirs)} by hand", least=least)
