"""Every integrator and command on unlike models, at one size and at ten times that.

Each figure is how much dearer a body or a cell becomes, so 1 is linear and 10 is quadratic. The detail sets the time
against the plain work: loading the model, and as many evaluations as the command says it made.
Times are processor time on one thread.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from timing import Bench, Figure

FIXED = ("euler", "heun", "midpoint", "rk3", "rk4", "semi_implicit", "verlet", "abm4")
CONTROLLED = ("dopri5", "dop853", "bdf", "auto")
STEP, STEPS, CASES = 4e-4, 200, 16  # the truss is stable at this step under every method
PATIENCE = 20  # seconds
NOISE = 0.005  # seconds, below which a time says nothing about growth


@dataclass(frozen=True)
class Subject:
    """A model with a param `k`, by its number of bodies or cells."""
    dimensions: int
    modules: Callable[[int], str]
    input: str
    outputs: str  # a selection of numbers
    dense: bool = False  # one variable reads all the others, so a linear model takes time as the square of the size


def truss(count: int) -> str:
    return f"""  gravity: {{type: Gravity}}
  beam: {{type: Grid, cols: {count // 16}, rows: 4, layers: 4, spacing: 0.1, diagonals: true, pin: col % 12 == 0,
         body: {{m: 0.1}}, spring: {{k: 1e4*k, c: 1}}}}
"""


def swings(count: int) -> str:
    return f"""  gravity: {{type: Gravity}}
  hook: {{type: Body, count: {count}, s: [i, 0]}}
  bar: {{type: RigidBody, count: {count}, m: 1, inertia: 0.1, s: [i, -0.5], omega: sin(i)}}
  top: {{type: Point, count: {count}, body: "bar[i]", offset: [0.1, 0.5]}}
  cord: {{type: Spring, count: {count}, b0: "hook[i]", b1: "top[i]", k: 500*k, c: 5, l0: 0}}
  air: {{type: Drag, linear: 0.5}}
"""


def wheel(count: int) -> str:
    return f"""  hub: {{type: Body, m: {count}, v: [0.1, 0]}}
  rim: {{type: Body, count: {count}, s: [2*cos(i), 2*sin(i)]}}
  bead: {{type: Body, count: {count}, m: 1, s: [1.1*cos(i), 1.1*sin(i)]}}
  inner: {{type: Spring, count: {count}, b0: hub, b1: "bead[i]", k: 100*k, c: 1, l0: 0.8}}
  outer: {{type: Spring, count: {count}, b0: "rim[i]", b1: "bead[i]", k: 100, c: 1, l0: 0.8}}
"""


def front(count: int) -> str:
    return f"""  cell:
    type: Equations
    count: {count}
    states: {{u: 0.5 + 0.4*sin(i/7)}}
    vars: {{feed: 0}}
    der: {{u: "50*(cell[(i + 1) % {count}].u - 2*u + cell[(i + {count - 1}) % {count}].u) + k*u*(1 - u^2) + feed"}}
"""


def rooms(count: int) -> str:
    return f"""  house: {{type: Equations, vars: {{T: "mean(room[*].T)"}}}}
  room: {{type: Equations, count: {count}, states: {{T: sin(i)}}, der: {{T: "house.T - 2*T + heater[i].y"}}}}
  heater: {{type: PID, count: {count}, error: "1 - room[i].T", kp: 3*k, ki: 2}}
"""


SUBJECTS = {
    "truss": Subject(3, truss, "beam.body[1].f", "beam.body[*].s.z"),
    "swings": Subject(2, swings, "bar[0].f", "bar[*].angle"),
    "wheel": Subject(2, wheel, "hub.f", "bead[*].s.x", dense=True),
    "front": Subject(1, front, "cell[0].feed", "cell[*].u"),
    "rooms": Subject(1, rooms, "heater[0].y", "room[*].T", dense=True),
}


def commands(subject: Subject) -> dict[str, list[str]]:
    fixed, measure = f"--set=run.dt={STEP}", f"mean({subject.outputs})"
    brief = [fixed, f"--set=run.end={10 * STEP}"]
    return {name: ["run", fixed, f"--set=run.integrator={name}"] for name in FIXED} | {
        name: ["run", f"--set=run.integrator={name}"] for name in CONTROLLED} | {
        "check": ["check"],
        "--save": ["run", *brief, "--save=saved"],
        "--resume": ["run", fixed, "--resume=saved"],
        "--html": ["run", fixed, "--html=page.html"],
        "steady": ["steady"],
        "linearize": ["linearize", f"--input={subject.input}", f"--output=y={measure}"],
        "sweep": ["sweep", *brief, f"--vary=k=linspace(1, 2, {CASES})", f"--measure=y={measure}"],
        "optimize": ["optimize", *brief, "--fit=k=1:2", f"--minimize=(k - 1.5)^2 + {measure}^2", "--samples=8"],
    }


@dataclass(frozen=True)
class Cost:
    seconds: float
    needed: float


def costs(bench: Bench, subject: Subject, count: int) -> dict[str, Cost]:
    def timed(verb: str, *options: str) -> tuple[float, str]:
        outcome = bench.run(f"dimensions: {subject.dimensions}\nparams: {{k: 1}}\nrun: {{end: {STEPS * STEP}}}\n"
                            f"modules:\n{subject.modules(count)}", *options, verb=verb)
        return outcome.processor_seconds, outcome.output

    loading, _ = timed("run", f"--set=run.dt={STEP}", f"--set=run.end={STEP}")
    evaluation = max(0, timed("run", f"--set=run.dt={STEP / 4}")[0] - loading) / (16 * STEPS)
    found = {}
    for name, command in commands(subject).items():
        if name == "linearize" and subject.dense:
            continue
        seconds, output = timed(*command)
        evaluations, runs = (re.search(rf"(\d+) {word}", output.replace(",", "")) for word in ("evaluations", "runs"))
        repeats = CASES if name == "sweep" else int(runs[1]) if runs else 1
        found[name] = Cost(seconds, repeats * loading + evaluation * (int(evaluations[1]) if evaluations else 0))
    return found


def verbs(bench: Bench, count: int) -> Iterator[Figure]:
    """For each command, the model on which it grows worst; the furthest from its work comes first."""
    bench = replace(bench, threads=1, patience=PATIENCE)
    sizes = {name: (costs(bench, subject, count // 10), costs(bench, subject, count))
             for name, subject in SUBJECTS.items()}
    figures = []
    for command in commands(SUBJECTS["truss"]):
        growth, grower = max((large[command].seconds / 10 / max(small[command].seconds, NOISE), name)
                             for name, (small, large) in sizes.items() if command in large)
        excess, name, seconds = max((large[command].seconds / large[command].needed, name, large[command].seconds)
                                    for name, (_, large) in sizes.items() if command in large)
        detail = f"on `{grower}`; at most {excess:.1f} times its work, in {seconds:.2f} s on `{name}`"
        if seconds > 0.95 * PATIENCE:
            growth, detail = math.inf, f"cut short after {PATIENCE} s on `{name}`"
        figures.append((excess, Figure(f"`{command}`: growth to {count:,}", growth, "×", detail, most=3)))
    yield from (figure for _, figure in sorted(figures, key=lambda pair: -pair[0]))
