"""Unlike models through the command, the C API, Python and an FMU, at one size and at ten times that.

Times are processor time on one thread, with loading. No side compiles the model, since an FMU cannot.
"""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from exported import export
from in_python import python_setting
from timing import ROUNDS, Bench, Figure

ROWS = 100  # of the Tracker, and the FMU's communication steps
MOST_EXCESS, MOST_GROWTH = 1.5, 20


@dataclass(frozen=True)
class Subject:
    """A model with a param `push` that is 0, which is the FMU's input."""
    count: int
    dimensions: int
    end: float
    probe: str
    modules: str  # COUNT parts, which SPREAD makes unlike
    run: str = ""
    tolerance: float = 1e-5  # of the probe


SUBJECTS = {
    "A chain on Hinges": Subject(20, 3, 0.25, "link[0].s.z", """
  gravity: {type: Gravity, g: 9.81 + push}
  wall: {type: Body}
  link: {type: RigidBody, count: COUNT, m: 1 + SPREAD, inertia: [0.02, 0.03, 0.04], s: [0.5*i + 0.25, 0, 0]}
  root: {type: Hinge, b0: wall, b1: "link[0]", axis: [0, 1, 0], at: [0, 0, 0]}
  joint: {type: Hinge, count: COUNT - 1, b0: "link[i]", b1: "link[i + 1]", axis: [0, cos(i), sin(i)],
          at: [0.5*i + 0.5, 0, 0]}""", "dt: 5e-4"),
    "A ladder of diodes": Subject(100, 1, 0.04, "node[0].v", """
  earth: {type: Node, v: 0}
  supply: {type: Node, v: 5*sin(100*pi*t) + push}
  node: {type: Node, count: COUNT}
  feed: {type: Resistor, p: supply, n: "node[0]", R: 100}
  series: {type: Resistor, count: COUNT - 1, p: "node[i]", n: "node[i + 1]", R: 100 + 50*SPREAD}
  store: {type: Capacitor, count: COUNT, p: "node[i]", n: earth, C: 1e-6}
  clamp: {type: Diode, count: COUNT, p: earth, n: "node[i]", Is: 1e-12, Vt: 0.026}""", "rtol: 1e-6, atol: 1e-6"),
    "Blocks that stick and slip": Subject(16, 1, 10, "block[0].s", """
  block: {type: Body, count: COUNT, m: 1 + SPREAD}
  pull: {type: Force, count: COUNT, body: "block[i]", f: "20*(0.2*t - block[i].s) + push"}
  friction: {type: Force, count: COUNT, body: "block[i]", f: "-(3 + SPREAD)*sign(block[i].v) + 2*block[i].v"}"""),
    "Bouncing balls": Subject(800, 1, 10, "ball[0].s", """
  gravity: {type: Gravity, g: 9.81 + push}
  ball: {type: Body, count: COUNT, m: 1, s: 1 + SPREAD}
  bounce: {type: Event, count: COUNT, when: "ball[i].s < 0", set: {"ball[i].v": "-0.97*ball[i].v"}}"""),
    "Thermostats that share walls": Subject(100, 1, 30, "room[0].T", """
  cold: {type: Event, count: COUNT, when: "room[i].T < 19", set: {"room[i].on": 1}}
  warm: {type: Event, count: COUNT, when: "room[i].T > 21", set: {"room[i].on": 0}}
  room:
    type: Equations
    count: COUNT
    states: {T: 20}
    vars: {on: 0}
    der: {T: "(30*on + 5 + push - T + 0.2*(room[(i + 1) % COUNT].T - T))/(10 + 10*SPREAD)"}"""),
    "Engines with a Map, a StateSpace and units": Subject(30, 1, 10, "shaft[0].speed", """
  shaft: {type: Equations, count: COUNT, states: {speed: 1000 rpm}, der: {speed: "(engine[i].y - 30 - push)/0.8"}}
  engine: {type: Map, count: COUNT, file: engine.map, u: "shaft[i].speed / 1 rpm", v: "valve[i].y"}
  valve: {type: StateSpace, count: COUNT, A: [[0, 1], [-40, -9]], B: [[0], [40]], C: [[1, 0]],
          u: "((2500 + 500*SPREAD) * 1 rpm - shaft[i].speed) / 800 rpm"}"""),
    "A gas under Collide": Subject(100, 2, 1, "ball[0].s.x", """
  ball: {type: Body, count: COUNT, m: 1, radius: 0.3, s: [i % 10, floor(i/10)], v: [sin(7*i), cos(11*i)]}
  wind: {type: Force, body: "ball[0]", f: [push, 0]}
  contact: {type: Collide, k: 1e4}""", "rtol: 1e-6"),
}

MAP = "rpm \\ throttle,0,0.5,1\n1000,0,40,70\n2000,-5,55,110\n4000,-20,30,90\n"

# Starting Python and importing NumPy are left out.
SCRIPT = """
import numpy, sinew, time
start = time.process_time()
rows = sinew.load("model.yaml", threads=1, native=False).run()
print(time.process_time() - start, rows["out"]["probe"][-1])
"""


def model(subject: Subject, count: int) -> str:
    modules = subject.modules.replace("COUNT", str(count)).replace("SPREAD", "((0.6180339887*i) % 1)")
    return f"""dimensions: {subject.dimensions}
params: {{push: 0}}
run: {{end: {subject.end}, {subject.run}}}
modules:{modules}
  out: {{type: Tracker, every: {subject.end / ROWS}, track: [probe: "{subject.probe}"]}}
"""


def measure(bench: Bench, program: Path, name: str, count: int, rounds: int) -> dict[str, float]:
    """The seconds of each interface, the command first."""
    subject = SUBJECTS[name]
    text = model(subject, count)
    cosimulate = export(replace(bench, compiling=None), text, "push", subject.probe)

    def command() -> tuple[float, float]:
        return bench.run(text).processor_seconds, bench.last_row()["probe"]

    def library(manner: str) -> tuple[float, float]:
        (bench.folder / "out.csv").unlink()
        outcome = bench.execute(program, "model.yaml", subject.probe, manner)
        return outcome.processor_seconds, float(outcome.output)

    def python() -> tuple[float, float]:
        seconds, result = bench.execute(*python_setting(bench), sys.executable, "-c", SCRIPT).output.split()
        return float(seconds), float(result)

    def fmu() -> tuple[float, float]:
        outcome = cosimulate(ROWS, subject.end / ROWS, "held")
        return outcome.processor_seconds, float(outcome.output)

    sides: dict[str, Callable[[], tuple[float, float]]] = {
        "command": command, "`sinew_run`": lambda: library("run"), "`sinew_step`": lambda: library("step"),
        "Python": python, "FMU": fmu}
    runs = [{side: run() for side, run in sides.items()} for _ in range(rounds)]
    best = {side: min(run[side] for run in runs) for side in sides}
    for side, (_, result) in best.items():
        if not math.isclose(result, best["command"][1], rel_tol=subject.tolerance):
            sys.exit(f"{name}, {count:,}: {side} gives {result!r}, and the command {best['command'][1]!r}")
    return {side: seconds for side, (seconds, _) in best.items()}


def interfaces(bench: Bench, percent: int) -> Iterator[Figure]:
    bench = replace(bench, threads=1, compiling="--no-native")
    program = bench.build_against_library("stepping")
    (bench.folder / "engine.map").write_text(MAP)
    for name, subject in SUBJECTS.items():
        count = max(2, subject.count * percent // 100)
        small, large = measure(bench, program, name, count, ROUNDS), measure(bench, program, name, 10 * count, 2)
        excess = {side: (small[side] / small["command"], large[side] / large["command"]) for side in list(small)[1:]}
        worst = max(max(pair) for pair in excess.values())
        yield Figure(f"{name}: the slowest interface's time over the command's", worst, "×",
                     "; ".join(f"{side} {few:.2f}, {many:.2f}" for side, (few, many) in excess.items()),
                     most=MOST_EXCESS)
        yield Figure(f"{name}: the command's time for ten times as many", large["command"] / small["command"], "×",
                     f"{small['command']:.3f} s for {count:,}, then {large['command']:.2f} s", most=MOST_GROWTH)
