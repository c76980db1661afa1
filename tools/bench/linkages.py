"""A falling chain of rigid links in 3D, against MuJoCo's Python binding, both by RK4 on one thread.

MuJoCo works in the coordinates of the joints, and takes all its steps in one call.
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from peers import find_python_with
from timing import Bench, Figure, step_costs, versus
from unknowns import STEP, chain

CHECKED_STEPS = 400

THEIRS = """
import sys, time, mujoco
model = mujoco.MjModel.from_xml_path("chain.xml")
data = mujoco.MjData(model)
start = time.thread_time()
mujoco.mj_step(model, data, nstep=int(sys.argv[1]))
seconds = time.thread_time() - start
mujoco.mj_forward(model, data)
print(seconds, data.xipos[1][2])
"""


def nested_bodies(links: int, hinged: bool) -> str:
    """Each body's frame is at its joint, and the joints zigzag about the line of the centres."""
    text = ""
    for link in range(links):
        across = -0.1 if link % 2 else 0.1
        joint = f'axis="0 {math.cos(link)!r} {math.sin(link)!r}"' if hinged else 'type="ball"'
        text += (f'<body pos="{f"0.5 {-across} 0" if link else "0 0 0"}"><joint {joint}/>'
                 f'<inertial pos="0.25 {across / 2} 0" mass="1" diaginertia="0.02 0.03 0.04"/>')
    return text + "</body>" * links


def in_sinew(bench: Bench, links: int, hinged: bool, steps: int) -> float:
    return replace(bench, threads=1).run(chain(links, steps, hinged)).seconds


def linkages(bench: Bench, most: int) -> Iterator[Figure]:
    if not (python := find_python_with("mujoco")):
        return
    for hinged, links, least in ((True, 2, 2), (True, 10, 2), (True, most, 4), (False, 10, 3), (False, most, 30)):
        (bench.folder / "chain.xml").write_text(
            f'<mujoco><option timestep="{STEP}" integrator="RK4"><flag contact="disable" constraint="disable"/>'
            f"</option><worldbody>{nested_bodies(links, hinged)}</worldbody></mujoco>")
        seconds, height = min(tuple(map(float, bench.execute(python, "-c", THEIRS, CHECKED_STEPS).output.split()))
                              for _ in range(3))
        in_sinew(bench, links, hinged, CHECKED_STEPS)
        if not math.isclose(bench.last_row()["probe"], height, abs_tol=1e-5):
            sys.exit(f"linkages: the results differ: {bench.last_row()['probe']!r} against {height!r}")
        (ours,), theirs = step_costs(partial(in_sinew, bench, links, hinged)), seconds / CHECKED_STEPS
        yield Figure(f"{links} links on {'Hinges' if hinged else 'BallJoints'}: speed over MuJoCo's",
                     theirs / ours, "×", versus(ours, theirs), least=least)
