"""Balls that collapse into a pile: Collide's cost by their number, and against other simulators.

The balls start ten deep in a shaken cubic lattice, in a box with elastic walls and gravity. Contacts are linear springs
with damping that never pulls. The balls are smooth, rough, or rough and free to roll. The time is that of whole
steps on one thread, neighbour searches included, less that of a run of one step. The result is their mean height.
"""

import math
import sys
from collections.abc import Iterator
from typing import Literal

from peers import Side, sinew_side
from timing import ROUNDS, Bench, Figure, versus

LAYERS, STEPS, STEP = 10, 3000, 1e-4
RADIUS, MASS, STIFFNESS, DAMPING = 0.01, 0.01, 1e4, 3.0
SPACING, SHAKE = 2.2 * RADIUS, 0.1 * RADIUS
FRICTION = 0.5

Kind = Literal["smooth", "rough", "rolling"]


def width_for(balls: int) -> int:
    return max(2, round(math.sqrt(balls / LAYERS)))


def places(width: int) -> list[str]:
    """Each as three numbers with spaces between."""
    return [" ".join(str((cell + 0.5) * SPACING + SHAKE * math.sin(i * i + axis))
                     for axis, cell in enumerate((i % width, i // width % width, i // width**2)))
            for i in range(LAYERS * width**2)]


def in_sinew(bench: Bench, width: int, kind: Kind = "smooth") -> Side:
    def wall(axis: str, far: float) -> str:
        return f'"{STIFFNESS}*(clamp(body.s.{axis}, {RADIUS}, {far}) - body.s.{axis})"'

    far = width * SPACING - RADIUS
    cells = (f"i % {width}", f"floor(i/{width}) % {width}", f"floor(i/{width * width})")
    place = ", ".join(f"({cell} + 0.5)*{SPACING} + {SHAKE}*sin(i*i + {axis})" for axis, cell in enumerate(cells))
    count = LAYERS * width * width
    ball = f"type: Body, radius: {RADIUS}"
    skin = ""
    if kind == "rolling":
        ball = f"type: RigidBody, inertia: {[0.4 * MASS * RADIUS**2] * 3}"
        skin = f'skin: {{type: Point, count: {count}, body: "ball[i]", radius: {RADIUS}}}'
    friction = "" if kind == "smooth" else f", friction: {FRICTION}"

    return sinew_side(bench, lambda steps: f"""dimensions: 3
run: {{integrator: verlet, dt: {STEP}, end: {steps * STEP}}}
modules:
  ball: {{{ball}, count: {count}, m: {MASS}, s: [{place}]}}
  {skin}
  gravity: {{type: Gravity}}
  box: {{type: Force, body: "ball[*]", f: [{wall("x", far)}, {wall("y", far)}, {wall("z", 1e3)}]}}
  contact: {{type: Collide, k: {STIFFNESS}, c: {DAMPING}{friction}}}
  out: {{type: Tracker, every: {steps * STEP}, track: [{{probe: "mean(ball[*].s.z)"}}]}}
""")


def step_cost(run: Side) -> tuple[float, float]:
    (short, _), (long, height) = (min(run(steps) for _ in range(ROUNDS)) for steps in (1, STEPS + 1))
    return (long - short) / STEPS, height


def pile(bench: Bench, balls: int) -> Iterator[Figure]:
    widths = [width_for(count) for count in (balls // 100, balls // 10, balls)]
    costs = {LAYERS * width**2: step_cost(in_sinew(bench, width))[0] / (LAYERS * width**2) for width in widths}
    yield Figure("A pile: the most that a ball costs over the least", max(costs.values()) / min(costs.values()), "×",
                 ", ".join(f"{cost * 1e9:.1f} ns among {count:,}" for count, cost in costs.items()), most=2)


def race(bench: Bench, width: int, peer: str, side: Side, kind: Kind = "smooth") -> Figure:
    """The peer's side takes as long a time as this many of our steps, in steps of its own choice."""
    (ours, our_height), (theirs, their_height) = step_cost(in_sinew(bench, width, kind)), step_cost(side)
    if not math.isclose(our_height, their_height, rel_tol=0.02):
        sys.exit(f"{peer}: the piles' mean heights differ: {our_height} against {their_height}")
    return Figure(f"A pile of {LAYERS * width**2:,} {kind} balls: speed over {peer}'s", theirs / ours, "×",
                  f"{versus(ours, theirs)}; heights {our_height:.5f} and {their_height:.5f} m", least=1)
