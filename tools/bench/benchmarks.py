"""What is timed besides the scenes. Each benchmark takes a size and yields its figures."""

import math
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from against_lammps import against_lammps
from against_modelica import against_modelica
from against_mujoco import against_mujoco
from against_ngspice import against_ngspice
from against_scipy import against_scipy
from breadth import breadth
from compiled import compiled
from exported import fmu
from fitting import fits, gradients
from growth import growth
from in_python import in_python
from interfaces import interfaces
from linkages import linkages
from pile import pile
from resting import steady
from scenes import diagram, model
from stiff import stiff
from tables import table
from timing import ROUNDS, SOURCE, Bench, Figure, Stepper, step_costs, versus
from unknowns import unknowns
from verbs import verbs


def startup(bench: Bench, runs: int) -> Iterator[Figure]:
    times = [bench.execute(bench.sinew, "run", SOURCE / "models/spring_damper.yaml").seconds for _ in range(runs)]
    yield Figure("The first example, start to finish", statistics.median(times) * 1e3, " ms", f"median of {runs}",
                 most=10)


def load(bench: Bench, modules: int) -> Iterator[Figure]:
    bodies = modules // 2 + 1
    lines = ["run: {dt: 1e-3, end: 1e-3}", "modules:"]
    lines += [f"  body{i}: {{type: Body, m: 1, s: {i}}}" for i in range(bodies)]
    lines += [f"  spring{i}: {{type: Spring, b0: body{i}, b1: body{i + 1}, k: 100}}" for i in range(modules - bodies)]
    seconds = min(bench.run("\n".join(lines)).seconds for _ in range(ROUNDS))
    yield Figure(f"Loading {modules:,} modules written one by one", seconds, " s", most=1.5)


def plugin(bench: Bench, count: int) -> Iterator[Figure]:
    source = (SOURCE / "modules/mechanics/damper.c").read_text()
    (bench.folder / "dashpot.c").write_text(re.sub(r"\bDamper\b", "Dashpot", source))

    def side(damper: str) -> Stepper:
        return lambda steps: replace(bench, threads=bench.threads or 1).run(
            model("wired", count + 1, steps).replace("Damper", damper), "--plugin", "dashpot.c").seconds

    side("Dashpot")(1)  # compiles it
    built_in, loaded = step_costs(side("Damper"), side("Dashpot"))
    yield Figure("Damper as a plugin: time over the built-in's", loaded / built_in, "×", versus(loaded, built_in),
                 most=1.1)


def scale(bench: Bench, springs: int) -> Iterator[Figure]:
    most_seconds, most_megabytes = 1.0, 250.0
    for count in (springs, 10 * springs):
        cloth = model("cloth", math.isqrt(count // 4) + 1, 1)  # four springs to a body
        best = min((bench.run(cloth) for _ in range(ROUNDS)), key=lambda outcome: outcome.seconds)
        yield Figure(f"{count:,} springs: load and one step", best.seconds, " s", most=most_seconds)
        yield Figure(f"{count:,} springs: peak memory", best.megabytes, " MB", most=most_megabytes)
        most_seconds, most_megabytes = 12 * best.seconds, 12 * best.megabytes


def cloth_with(bench: Bench, width: int, name: str, change: tuple[str, str], most: float) -> Figure:
    def side(old: str, new: str) -> Stepper:
        return lambda steps: replace(bench, threads=bench.threads or 1).run(
            model("cloth", width, steps).replace(old, new)).seconds

    plain, changed = step_costs(side("", ""), side(*change))
    return Figure(f"`cloth:{width}` {name}: time over plain cloth's", changed / plain, "×", versus(changed, plain),
                  most=most)


def muscle(bench: Bench, width: int) -> Iterator[Figure]:
    muscles = "spring: {type: Muscle, amplitude: 0.01, frequency: 2, phase: i, "
    yield cloth_with(bench, width, "of Muscles", ("spring: {", muscles), 1.6)


def ground(bench: Bench, width: int) -> Iterator[Figure]:
    for where, height, most in (("hanging over", -1000, 1.1), ("lying on", -0.01, 1.2)):
        floor = f"modules:\n  ground: {{type: Ground, k: 1e4, c: 10, friction: 0.5, height: {height}}}\n"
        yield cloth_with(bench, width, f"{where} a Ground", ("modules:\n", floor), most)


@contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            os.sched_setaffinity(spinner.pid, {max(os.sched_getaffinity(0))})
            yield
        finally:
            spinner.kill()


def default_against_one(bench: Bench, width: int, condition: str, most: float) -> Figure:
    def side(count: int | None) -> Stepper:
        return lambda steps: replace(bench, threads=count).run(model("cloth", width, steps)).seconds

    one, default = step_costs(side(1), side(None))
    return Figure(f"`cloth:{width}`, {condition}: default threads' time over one's", default / one, "×",
                  versus(default, one), most=most)


def threads(bench: Bench, widest: int) -> Iterator[Figure]:
    for width in [width for width in (8, 16, 24, 32, 48, 64, 128) if width < widest] + [widest]:
        yield default_against_one(bench, width, "quiet", 1.05)
        with busy_core():
            figure = default_against_one(bench, width, "a core busy", 1.3)
        yield figure


def api(bench: Bench, steps: int) -> Iterator[Figure]:
    program = bench.build_against_library("stepping")
    (bench.folder / "model.yaml").write_text(model("oscillator", 1, steps))
    rounds = [[bench.execute(program, "model.yaml", "mass.s", way) for way in ("run", "step")]
              for _ in range(ROUNDS)]
    if len({outcome.output for pair in rounds for outcome in pair}) != 1:
        sys.exit("api: stepping and running give different results")
    whole, stepped = (min(outcome.seconds for outcome in side) / steps for side in zip(*rounds))
    yield Figure("`sinew_step` and `sinew_read`: time over `sinew_run`'s", stepped / whole, "×", versus(stepped, whole))


def fountain(bench: Bench, total: int) -> Iterator[Figure]:
    program = bench.build_against_library("fountain")
    for alive in (total // 100, total // 10):
        for steps, options in (("fixed steps", ()), ("error control", ("auto",))):
            output = bench.execute(program, str(total), str(alive), str(alive // 100 + 1), *options).output
            yield Figure(f"Adding and removing each of {total:,} particles, with {alive:,} alive, under {steps}",
                         float(output.split()[5]), " µs")


def blocks(bench: Bench, count: int) -> Iterator[Figure]:
    (step,) = step_costs(lambda steps: bench.run(diagram(count, steps)).seconds)
    yield Figure(f"A diagram of {count} unlike blocks: each block in an evaluation", step / 4 / count * 1e9, " ns",
                 most=15)


def html(bench: Bench, width: int) -> Iterator[Figure]:
    for scene, size in (("cloth", width), ("track", 20), ("oscillator", 1)):
        steps = 200
        while (seconds := bench.run(model(scene, size, steps)).seconds) < 0.25:
            steps *= 2
        text = model(scene, size, int(1.1 * steps / seconds))
        rounds = [[bench.run(text, *options).seconds for options in ((), ("--html", "page.html"))]
                  for _ in range(ROUNDS)]
        plain, recorded = (min(side) for side in zip(*rounds))
        yield Figure(f"`{scene}:{size}`: time with `--html` over without", recorded / plain, "×",
                     f"{recorded:.2f} against {plain:.2f} s", most=1.15)
        yield Figure(f"`{scene}:{size}`: the page", (bench.folder / "page.html").stat().st_size / 1e6, " MB", most=25)


# With their usual sizes.
BENCHMARKS: dict[str, tuple[Callable[[Bench, int], Iterator[Figure]], int]] = {
    "startup": (startup, 51),
    "native": (compiled, 9),
    "load": (load, 200_000),
    "plugin": (plugin, 1000),
    "scale": (scale, 1_000_000),
    "muscle": (muscle, 128),
    "ground": (ground, 128),
    "threads": (threads, 256),
    "blocks": (blocks, 200),
    "breadth": (breadth, 100),
    "api": (api, 10_000_000),
    "fountain": (fountain, 100_000),
    "table": (table, 1_000_000),
    "pile": (pile, 100_000),
    "growth": (growth, 200),
    "unknowns": (unknowns, 1000),
    "linkages": (linkages, 100),
    "lammps": (against_lammps, 10_000),
    "mujoco": (against_mujoco, 1000),
    "modelica": (against_modelica, 200),
    "ngspice": (against_ngspice, 100),
    "html": (html, 128),
    "steady": (steady, 100),
    "fmu": (fmu, 100_000),
    "stiff": (stiff, 100),
    "verbs": (verbs, 5000),
    "scipy": (against_scipy, 6),
    "gradient": (gradients, 2000),
    "fit": (fits, 400),
    "python": (in_python, 128),
    "interfaces": (interfaces, 100),
}
