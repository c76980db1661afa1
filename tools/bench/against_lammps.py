"""LAMMPS on the networks and the pile. Its `nve` is `verlet` here, and both evaluate the forces once a step."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import peers
import pile
from peers import Network, Side, contest, find_program, network_in_sinew
from timing import Bench, Figure

SKIN = 0.5 * pile.RADIUS  # of the neighbour list


def run_script(bench: Bench, script: str, steps: int, result: str) -> tuple[float, float]:
    (bench.folder / "lammps.in").write_text(
        f'units si\nboundary f f f\n{script}\nrun {steps}\nprint "result $({result})"\n')
    outcome = bench.execute("env", "OMP_NUM_THREADS=1", "lmp", "-in", "lammps.in", "-log", "none")
    return outcome.processor_seconds, float(re.findall(r"^result (\S+)", outcome.output, re.MULTILINE)[-1])


def network(bench: Bench, net: Network) -> Side:
    """Bonds never change, so there is no pair style, and the lists are built once."""
    lengths = sorted({round(net.length(edge), 13) for edge in net.edges})
    lines = ["network", "", f"{len(net.places)} atoms", f"{len(net.edges)} bonds", "2 atom types",
             f"{len(lengths)} bond types", *(f"-1e6 1e6 {axis}lo {axis}hi" for axis in "xyz"), "", "Atoms", ""]
    lines += [f"{i + 1} 1 {1 if i in net.speeds else 2} {x} {y} {z}" for i, (x, y, z) in enumerate(net.places)]
    lines += ["", "Velocities", "", *(f"{i + 1} {net.speeds.get(i, 0)} 0 0" for i in range(len(net.places)))]
    lines += ["", "Bonds", "", *(f"{k + 1} {lengths.index(round(net.length(edge), 13)) + 1} {edge[0] + 1} {edge[1] + 1}"
                                 for k, edge in enumerate(net.edges))]
    (bench.folder / "network.data").write_text("\n".join(lines) + "\n")
    script = ["atom_style bond", "atom_modify sort 0 0", "special_bonds lj/coul 1 1 1", "read_data network.data",
              f"mass * {net.mass}", "neighbor 0 nsq", "neigh_modify once yes", "bond_style harmonic",
              *(f"bond_coeff {k + 1} {net.stiffness / 2} {length}" for k, length in enumerate(lengths)),
              "group free type 1", f"timestep {peers.STEP}", "fix move free nve", "thermo_style custom step ke"]
    script += [f"fix pull free gravity {net.gravity} vector 0 0 -1"] * bool(net.gravity)
    return lambda steps: run_script(bench, "\n".join(script), steps, "ke")


def balls(bench: Bench, width: int, kind: pile.Kind) -> Side:
    """`nve` spares LAMMPS the rotations. Its damping is for each unit of the pair's reduced mass."""
    places, side, radius = pile.places(width), width * pile.SPACING, pile.RADIUS
    with (bench.folder / "pile.data").open("w") as file:
        file.write(f"pile\n\n{len(places)} atoms\n1 atom types\n{-radius} {side + radius} xlo xhi\n{-radius} "
                   f"{side + radius} ylo yhi\n{-radius} {(pile.LAYERS + 2) * pile.SPACING} zlo zhi\n\nAtoms\n\n")
        file.writelines(f"{i + 1} 1 {2 * radius} {pile.MASS / (4 / 3 * math.pi * radius**3)} {place}\n"
                        for i, place in enumerate(places))
    wall = f"all wall/gran hooke {pile.STIFFNESS} 0 0 0 0 0"
    damping = pile.DAMPING / (pile.MASS / 2)
    # NULL gives 2/7 of the stiffness across a contact, and half the damping.
    law = (f"gran/hooke {pile.STIFFNESS} 0 {damping} 0 0 0" if kind == "smooth" else
           f"gran/hooke/history {pile.STIFFNESS} NULL {damping} NULL {pile.FRICTION} 1")
    script = f"""atom_style sphere
comm_modify vel yes
read_data pile.data
neighbor {SKIN} bin
neigh_modify delay 0 every 1 check yes
pair_style {law} limit_damping
pair_coeff * *
timestep {pile.STEP}
fix move all {"nve/sphere" if kind == "rolling" else "nve"}
fix pull all gravity 9.81 vector 0 0 -1
fix x {wall} xplane 0 {side}
fix y {wall} yplane 0 {side}
fix z {wall} zplane 0 NULL"""
    return lambda steps: run_script(bench, script, steps, "xcm(all,z)")


def against_lammps(bench: Bench, count: int) -> Iterator[Figure]:
    if not find_program("lmp", "Debian's lammps"):
        return
    for damped in (peers.chain(1000), peers.cloth(32)):
        net = replace(damped, damping=0)  # its bonds have none
        yield contest(f"{net.name()}: speed over LAMMPS's", network_in_sinew(bench, net, "verlet"), network(bench, net))
    width = pile.width_for(count)
    for kind in get_args(pile.Kind):
        yield pile.race(bench, width, "LAMMPS", balls(bench, width, kind), kind)
