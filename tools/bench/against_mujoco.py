"""MuJoCo on the networks and the pile, through its C library. Its `Euler` is `semi_implicit` here.

A point mass is a body with a slide joint for each dimension, which gives MuJoCo a diagonal inertia.
"""

from collections.abc import Iterator

import peers
import pile
from peers import Network, Side, contest, find_program, network_in_sinew
from timing import Bench, Figure

PILE_STEP = 2e-3  # its contacts are solved implicitly, which allows twenty of our steps in one

# Kept here, since as a file of its own the lint would need MuJoCo's headers.
DRIVER = r"""
// Usage: in_mujoco MODEL STEPS. Steps from the model's first keyframe, and prints the kinetic energy and the height of
// the centre of mass.
#include <mujoco/mujoco.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words) {
    char error[1000] = "usage: in_mujoco MODEL STEPS";
    mjModel *model = count == 3 ? mj_loadXML(words[1], NULL, error, sizeof error) : NULL;
    if (!model) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    mjData *data = mj_makeData(model);
    mj_resetDataKeyframe(model, data, 0);
    for (long left = strtol(words[2], NULL, 10); left > 0; left--) mj_step(model, data);
    mj_forward(model, data);
    mj_energyVel(model, data);
    printf("%.17g %.17g\n", data->energy[1], data->subtree_com[2]);
    mj_deleteData(data);
    mj_deleteModel(model);
    return 0;
}
"""


def particle(name: str, place: str, dimensions: int, inside: str) -> str:
    axes = ("1 0 0", "0 1 0", "0 0 1")[:dimensions]
    joints = "".join(f'<joint type="slide" axis="{axis}"/>' for axis in axes)
    return f'<body name="{name}" pos="{place}">{joints}{inside}</body>\n'


def run_model(bench: Bench, steps: int, result: int) -> tuple[float, float]:
    outcome = bench.execute(bench.folder / "in_mujoco", "model.xml", steps)
    return outcome.processor_seconds, float(outcome.output.split()[result])


def network(bench: Bench, net: Network) -> Side:
    """The springs are the edges of a flex of lines, which is as quick as a tendon for each."""
    inertia = f'<inertial pos="0 0 0" mass="{net.mass}" diaginertia="1 1 1"/>'
    bodies = "".join(particle(f"b{i}", " ".join(map(str, place)), net.dimensions * (i in net.speeds), inertia)
                     for i, place in enumerate(net.places))
    speeds = " ".join(str(speed) + " 0" * (net.dimensions - 1) for speed in net.speeds.values())
    (bench.folder / "model.xml").write_text(f"""<mujoco>
<option timestep="{peers.STEP}" integrator="Euler" gravity="0 0 {-net.gravity}" jacobian="sparse">
  <flag constraint="disable" contact="disable" eulerdamp="disable" midphase="disable"/>
</option>
<worldbody>{bodies}</worldbody>
<deformable>
  <flex dim="1" body="{" ".join(f"b{i}" for i in range(len(net.places)))}"
        element="{" ".join(f"{a} {b}" for a, b in net.edges)}">
    <edge stiffness="{net.stiffness}" damping="{net.damping}"/>
    <contact contype="0" conaffinity="0" selfcollide="none"/>
  </flex>
</deformable>
<keyframe><key qvel="{speeds}"/></keyframe>
</mujoco>""")
    return lambda steps: run_model(bench, steps, 0)


def balls(bench: Bench, width: int) -> Side:
    """Contacts are frictionless, and as stiff as the step allows. On so many, CG is quicker than PGS or Newton."""
    side, ball = width * pile.SPACING, f'<geom size="{pile.RADIUS}" mass="{pile.MASS}"/>'
    walls = {"0 0 1": "0 0 0", "1 0 0": "0 0 0", "0 1 0": "0 0 0", "-1 0 0": f"{side} 0 0", "0 -1 0": f"0 {side} 0"}
    (bench.folder / "model.xml").write_text(f"""<mujoco>
<option timestep="{PILE_STEP}" solver="CG" tolerance="1e-6" jacobian="sparse"/>
<size memory="{width**2}M"/>
<default><geom condim="1" solref="{2 * PILE_STEP} 1"/></default>
<worldbody>
{"".join(f'<geom type="plane" size="0 0 1" zaxis="{normal}" pos="{place}"/>' for normal, place in walls.items())}
{"".join(particle(f"b{i}", place, 3, ball) for i, place in enumerate(pile.places(width)))}
</worldbody>
<keyframe><key/></keyframe>
</mujoco>""")
    return lambda steps: run_model(bench, round(steps * pile.STEP / PILE_STEP), 1)


def against_mujoco(bench: Bench, count: int) -> Iterator[Figure]:
    viewer = find_program("mujoco-simulate", "conda-forge's libmujoco")
    if not viewer:
        return
    prefix = viewer.parent.parent
    (bench.folder / "in_mujoco.c").write_text(DRIVER)
    bench.execute("cc", "-O2", "-I", prefix / "include", "in_mujoco.c", "-L", prefix / "lib", "-lmujoco",
                  f"-Wl,-rpath,{prefix / 'lib'}", "-o", "in_mujoco")
    for net in (peers.oscillator(), peers.chain(1000), peers.cloth(32)):
        yield contest(f"{net.name()}: speed over MuJoCo's", network_in_sinew(bench, net, "semi_implicit"),
                      network(bench, net))
    width = pile.width_for(count)
    yield pile.race(bench, width, "MuJoCo", balls(bench, width))
