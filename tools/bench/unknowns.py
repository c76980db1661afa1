"""How the time and the memory grow with the number of joints or of nodes, in processor time on one thread."""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace

from peers import sinew_side, unit_cost
from timing import ROUNDS, Bench, Figure, versus

STEPS, MOST_GROWTH = 3, 15
STEP = 5e-4  # of the chain


def chain(links: int, steps: int = STEPS, hinged: bool = True) -> str:
    """A zigzag in 3D, with no two axes parallel."""
    def joint(i: str) -> str:
        kind = f"Hinge, axis: [0, cos({i}), sin({i})]" if hinged else "BallJoint"
        return f"type: {kind}, at: [0.5*({i}), 0.1*(({i}) % 2), 0]"

    return f"""dimensions: 3
run: {{dt: {STEP}, end: {steps}*{STEP}}}
modules:
  gravity: {{type: Gravity}}
  wall: {{type: Body}}
  link: {{type: RigidBody, count: {links}, m: 1, inertia: [0.02, 0.03, 0.04], s: [0.5*i + 0.25, 0.05, 0]}}
  root: {{{joint("0")}, b0: wall, b1: "link[0]"}}
  joint: {{{joint("i + 1")}, count: {links - 1}, b0: "link[i]", b1: "link[i + 1]"}}
  out: {{type: Tracker, every: {steps}*{STEP}, track: [probe: "link[0].s.z"]}}
"""


def ladder(nodes: int) -> str:
    return f"""run: {{dt: 1e-4, end: {STEPS}*1e-4}}
modules:
  earth: {{type: Node, v: 0}}
  supply: {{type: Node, v: 1}}
  node: {{type: Node, count: {nodes}}}
  feed: {{type: Resistor, p: supply, n: "node[0]", R: 1e3}}
  series: {{type: Resistor, count: {nodes - 1}, p: "node[i]", n: "node[i + 1]", R: 1e3}}
  shunt: {{type: Capacitor, count: {nodes}, p: "node[i]", n: earth, C: 1e-6}}
  out: {{type: Tracker, every: {STEPS}*1e-4, track: [probe: "node[0].v"]}}
"""


def pendulums(count: int, steps: int = STEPS) -> str:
    return f"""dimensions: 2
run: {{dt: 1e-3, end: {steps}*1e-3}}
modules:
  gravity: {{type: Gravity}}
  wall: {{type: Body}}
  upper: {{type: RigidBody, count: {count}, m: 1, inertia: 1/12, s: [0.5, 0]}}
  lower: {{type: RigidBody, count: {count}, m: 1 + i/{count}, inertia: 1/12, s: [1.5, 0]}}
  shoulder: {{type: Hinge, count: {count}, b0: wall, b1: "upper[i]", at: [0, 0]}}
  elbow: {{type: Hinge, count: {count}, b0: "upper[i]", b1: "lower[i]", at: [1, 0]}}
  out: {{type: Tracker, every: {steps}*1e-3, track: [probe: "shoulder[0].angle"]}}
"""


def measure(bench: Bench, model: str) -> tuple[float, float, float]:
    outcome = bench.run(model)
    return outcome.processor_seconds, outcome.megabytes, bench.last_row()["probe"]


def pendulum_step(bench: Bench, count: int) -> float:
    """The seconds for each pendulum, without loading."""
    return unit_cost(sinew_side(bench, lambda steps: pendulums(count, steps)), STEPS)[0] / count


def unknowns(bench: Bench, links: int) -> Iterator[Figure]:
    bench = replace(bench, threads=1)
    linkages = max(1, links // 10)
    scenes: list[tuple[str, Callable[[int], str], int]] = [
        ("Hinged links", chain, links), ("Nodes of an RC ladder", ladder, 10 * links),
        ("Double pendulums", pendulums, linkages)]
    for name, model, count in scenes:
        small = min(measure(bench, model(count)) for _ in range(ROUNDS))
        large = measure(bench, model(10 * count))
        # The far end of a chain is felt at its root at once, but only faintly.
        if not math.isclose(small[2], large[2], rel_tol=1e-3):
            sys.exit(f"{name}: the first gives {small[2]} among {count}, and {large[2]} among ten times as many")
        for what, unit, few, many in zip(("time", "peak memory"), ("s", "MB"), small, large):
            yield Figure(f"{name}: {what} for ten times as many", many / few, "×",
                         f"{few:.4g} {unit} for {count:,}, then {many:.4g} {unit}", most=MOST_GROWTH)
    alone = pendulum_step(bench, 1)
    for count in (linkages, 10 * linkages):
        each = pendulum_step(bench, count)
        yield Figure(f"A double pendulum among {count:,}: time over one alone", each / alone, "×",
                     versus(each, alone), most=1)
