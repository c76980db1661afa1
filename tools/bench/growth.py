"""How the time grows with the number of parts that each have events or switches, under default settings."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

from timing import ROUNDS, Bench, Figure


@dataclass(frozen=True)
class Scene:
    end: float
    probe: str  # of part 0, which is the same at every size
    modules: str  # COUNT parts, which SPREAD makes unlike
    scale: int = 1  # of the counts


ROOMS = """
  cold: {type: Event, count: COUNT, when: "room[i].T < 19", set: {"room[i].on": 1}}
  warm: {type: Event, count: COUNT, when: "room[i].T > 21", set: {"room[i].on": 0}}
  weather: {type: Equations, states: {T: 5}, der: {T: 5 + 4*sin(t/4) - T}}
  room:
    type: Equations
    count: COUNT
    states: {T: 20}
    vars: {on: 0}
    der: {T: "(30*on + weather.T - T%s)/(10 + 10*SPREAD)"}"""

SCENES = {
    "Bouncing balls": Scene(10, "ball[0].s", """
  gravity: {type: Gravity}
  ball: {type: Body, count: COUNT, m: 1, s: 1 + SPREAD}
  bounce: {type: Event, count: COUNT, when: "ball[i].s < 0", set: {"ball[i].v": "-0.97*ball[i].v"}}"""),
    "Thermostats under one weather": Scene(50, "room[0].T", ROOMS % ""),
    "Sampled PIDs with unlike periods": Scene(10, "plant[0].x", """
  plant: {type: Equations, count: COUNT, states: {x: 1}, der: {x: "pid[i].y"}}
  pid: {type: PID, count: COUNT, error: "sin(t) - plant[i].x", kp: 2, every: 0.1 + 0.1*SPREAD}"""),
    "Loops with unlike Delays": Scene(20, "plant[0].x", """
  plant: {type: Equations, count: COUNT, states: {x: 1}, der: {x: "-lag[i].y"}}
  lag: {type: Delay, count: COUNT, u: "plant[i].x", delay: 1 + 0.5*SPREAD, initial: 1}"""),
    "Springs with a clamped force": Scene(40, "mass[0].x", """
  mass: {type: Equations, count: COUNT, states: {x: 2, v: 0}, der: {x: v, v: "-(1 + SPREAD)*clamp(x, -1, 1)"}}"""),
    "PIDs that saturate": Scene(20, "plant[0].s", """
  plant: {type: Body, count: COUNT, m: 1 + SPREAD}
  motor: {type: Force, count: COUNT, body: "plant[i]", f: "pid[i].y"}
  pid: {type: PID, count: COUNT, error: "3*sin(t + 6*SPREAD) - plant[i].s", kp: 9, ki: 2, kd: 4, filter_time: 0.1,
        min: -4, max: 4}"""),
    "Thermostats that share walls": Scene(50, "room[0].T", ROOMS % " + 0.1*(room[max(i - 1, 0)].T - T)", scale=10),
}


def measure(bench: Bench, scene: Scene, count: int) -> tuple[float, float, float]:
    modules = scene.modules.replace("COUNT", str(count)).replace("SPREAD", "((0.6180339887*i) % 1)")
    outcome = bench.run(f"""run: {{end: {scene.end}}}
modules:{modules}
  out: {{type: Tracker, every: {scene.end / 10}, track: [probe: "{scene.probe}"]}}
""")
    return outcome.processor_seconds, outcome.megabytes, bench.last_row()["probe"]


def growth(bench: Bench, least: int) -> Iterator[Figure]:
    bench = replace(bench, threads=1)
    for name, scene in SCENES.items():
        count = scene.scale * least
        small, _, expected = min(measure(bench, scene, count) for _ in range(ROUNDS))
        large, megabytes, found = measure(bench, scene, 10 * count)
        if not math.isclose(found, expected, rel_tol=1e-4, abs_tol=1e-4):
            sys.exit(f"{name}: part 0 gives {expected} among {count}, and {found} among ten times as many")
        yield Figure(f"{name}: time for ten times as many", large / small, "×",
                     f"{small:.3f} s for {count:,}, then {large:.2f} s and {megabytes:.0f} MB", most=15)
