"""The Python package: a whole run against the command's, and a control loop against one around MuJoCo."""

import math
import sys
from collections.abc import Iterator

from peers import find_python_with
from scenes import model
from timing import ROUNDS, Bench, Figure, step_costs, versus

LOOPS = 200_000

RUN = "import sinew; sinew.load('model.yaml', threads=1).run()"

# Each pushes a unit mass on a spring towards 1, by semi-implicit Euler steps of 1 ms.
OURS = """
import sinew
sim = sinew.loads('''
run: {dt: 0.001, end: 1e6, integrator: semi_implicit}
modules:
  wall: {type: Body, s: -10}
  mass: {type: Body, m: 1}
  spring: {type: Spring, b0: wall, b1: mass, k: 4, l0: 10}
  motor: {type: Force, body: mass, f: 0}''')
def loop(count, x=0.0):
    for _ in range(count):
        sim["motor.f"] = 1.0 - x
        sim.step()
        x = sim["mass.s"]
    return x
"""
THEIRS = """
import mujoco
model = mujoco.MjModel.from_xml_string('''<mujoco>
<option timestep="0.001"><flag constraint="disable" contact="disable" eulerdamp="disable"/></option>
<worldbody><body>
  <joint name="slide" type="slide" axis="1 0 0" stiffness="4"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
</body></worldbody>
<actuator><motor joint="slide"/></actuator></mujoco>''')
data = mujoco.MjData(model)
def loop(count, x=0.0, control=data.ctrl, position=data.qpos, step=mujoco.mj_step):
    for _ in range(count):
        control[0] = 1.0 - x
        step(model, data)
        x = position[0]
    return x
"""
TIMED = f"""
import time
start = time.thread_time()
x = loop({LOOPS})
print((time.thread_time() - start) / {LOOPS}, x)
"""


def python_setting(bench: Bench) -> tuple[str, ...]:
    """What goes before the interpreter. Idle threads of NumPy's BLAS would count as our time."""
    return "env", f"PYTHONPATH={bench.sinew.parent / 'python'}", "OPENBLAS_NUM_THREADS=1"


def in_python(bench: Bench, size: int) -> Iterator[Figure]:
    setting = python_setting(bench)

    def cloth(steps: int, *command: object) -> float:
        (bench.folder / "model.yaml").write_text(model("cloth", size, steps))
        return bench.execute(*command).processor_seconds

    ours, theirs = step_costs(lambda steps: cloth(steps, *setting, sys.executable, "-c", RUN),
                              lambda steps: cloth(steps, bench.sinew, "run", "model.yaml", "--threads", 1))
    yield Figure(f"`cloth:{size}`: time of `run()` over the command's", ours / theirs, "×", versus(ours, theirs),
                 most=1.05)

    if not (python := find_python_with("mujoco")):
        return
    rounds = [[tuple(map(float, bench.execute(*setting, python, "-c", side + TIMED).output.split()))
               for side in (OURS, THEIRS)] for _ in range(ROUNDS)]
    (ours, our_place), (theirs, their_place) = (min(side) for side in zip(*rounds))
    if not math.isclose(our_place, their_place, rel_tol=1e-8):
        sys.exit(f"python: the results differ: {our_place!r} against {their_place!r}")
    yield Figure("A write, a step and a read: time over MuJoCo's", ours / theirs, "×", versus(ours, theirs), most=0.25)
