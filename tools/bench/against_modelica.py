"""OpenModelica on the networks with `rk4`, and on two stiff models at a tolerance of 1e-6.

Its models are plain equations for the derivatives, so it has no connectors to solve for. They are compiled with
-O2 -march=native, and write no file. On a stiff model the fastest of its solvers is set against `auto`.
"""

import re
import sys
from collections.abc import Iterator

import peers
from peers import Network, Side, contest, find_program, network_in_sinew, sinew_side
from timing import Bench, Figure

TOLERANCE = 1e-6
STIFF_SOLVERS = (("-s=dassl",), ("-s=ida", "-idaLS=klu"), ("-s=cvode",))


def build(bench: Bench, states: dict[str, float], others: dict[str, str], rates: dict[str, str]) -> None:
    lines = [f"Real {name}(start = {value!r}, fixed = true);" for name, value in states.items()]
    lines += [f"Real {name} = {text};" for name, text in others.items()]
    lines += ["equation", *(f"der({name}) = {text};" for name, text in rates.items())]
    (bench.folder / "Scene.mo").write_text("\n".join(["model Scene", *lines, "end Scene;"]))
    (bench.folder / "build.mos").write_text("""setCompiler("cc"); setCFlags("-O2 -march=native -DOM_HAVE_PTHREADS");
loadFile("Scene.mo"); buildModel(Scene, outputFormat = "empty"); getErrorString();""")
    (bench.folder / "Scene").unlink(missing_ok=True)
    output = bench.execute("omc", "build.mos").output
    if not (bench.folder / "Scene").exists():
        sys.exit(f"omc failed:\n{output[:2000]}")


def simulate(bench: Bench, end: float, step: float, *options: str) -> tuple[float, float]:
    outcome = bench.execute("env", "OPENBLAS_NUM_THREADS=1", "./Scene", f"-stopTime={end}", f"-stepSize={step}",
                            "-output=probe", *options)
    return outcome.processor_seconds, float(re.findall(r"probe=(\S+)", outcome.output)[-1])


def network(bench: Bench, net: Network) -> Side:
    """`probe` is computed only at the end, as it is here."""
    axes = range(net.dimensions)
    states = {f"s{i}_{k}": float(net.places[i][k]) for i in net.speeds for k in axes}
    states |= {f"v{i}_{k}": speed * (k == 0) for i, speed in net.speeds.items() for k in axes}
    forces = {f"v{i}_{k}": f"{-net.mass * net.gravity * (k == 2)}" for i in net.speeds for k in axes}
    others = {}
    for e, edge in enumerate(edge for edge in net.edges if set(edge) & set(net.speeds)):
        gaps, rates = ([" - ".join(f"{name}{i}_{k}" if i in net.speeds else f"{net.places[i][k] * (name == 's')}"
                                   for i in reversed(edge)) for k in axes] for name in "sv")
        units = [f"u{e}_{k}" for k in axes] if net.dimensions > 1 else ["1"]
        others[f"l{e}"] = f"sqrt({' + '.join(f'({gap})^2' for gap in gaps)})" if net.dimensions > 1 else gaps[0]
        others |= {unit: f"({gap})/l{e}" for unit, gap in zip(units, gaps) if net.dimensions > 1}
        closing = " + ".join(f"({rate})*{unit}" for rate, unit in zip(rates, units))
        others[f"f{e}"] = f"{net.stiffness}*({net.length(edge)!r} - l{e}) - {net.damping}*({closing})"
        for end, sign in zip(edge, "-+"):
            forces |= {f"v{end}_{k}": f"{forces[f'v{end}_{k}']} {sign} f{e}*{units[k]}" for k in axes
                       if end in net.speeds}
    others["probe"] = f"if terminal() then {net.mass / 2}*({' + '.join(f'{name}^2' for name in forces)}) else 0"
    build(bench, states, others, {f"s{name[1:]}": name for name in forces}
          | {name: f"({force})/{net.mass}" for name, force in forces.items()})
    return lambda steps: simulate(bench, steps * peers.STEP, peers.STEP, "-s=rungekutta")


def stiff(bench: Bench, name: str, unit: int, ours: str, states: dict[str, float], rates: dict[str, str],
          probe: str) -> Figure:
    """Lengths of run are in units of `unit` seconds."""
    def side(options: tuple[str, ...]) -> Side:
        return lambda length: simulate(bench, length * unit, unit / 10, f"-tolerance={TOLERANCE}", *options)

    def model(length: int) -> str:
        return (f"run: {{end: {length * unit}, rtol: {TOLERANCE}, atol: {TOLERANCE}}}\nmodules:\n  p: {ours}\n"
                f"  out: {{type: Tracker, every: {length * unit}, track: [{{probe: '{probe}'}}]}}\n")

    build(bench, states, {"probe": next(iter(states))}, rates)
    best = min(STIFF_SOLVERS, key=lambda options: side(options)(5)[0])
    return contest(f"{name}: speed over OpenModelica's `{best[0][3:]}`", sinew_side(bench, model), side(best),
                   1000 * TOLERANCE, 1, f"for {unit:,} s")


def against_modelica(bench: Bench, count: int) -> Iterator[Figure]:
    if not find_program("omc", "conda-forge's omcompiler"):
        return
    for net in (peers.oscillator(), peers.chain(count), peers.cloth(6)):
        yield contest(f"{net.name()}: speed over OpenModelica's", network_in_sinew(bench, net, "rk4"),
                      network(bench, net))
    swing = "1000*(1 - x^2)*v - x"
    yield stiff(bench, "Van der Pol", 2000, f"{{type: Equations, states: {{x: 2, v: 0}}, der: {{x: v, v: {swing}}}}}",
                {"x": 2, "v": 0}, {"x": "v", "v": swing}, "p.x")
    cells = ["100*sin(time)", *(f"T{i}" for i in range(count)), "0"]
    rate = f"{count**2}*(if(i == 0, 100*sin(t), p[i - 1].T) - 2*T + if(i == {count - 1}, 0, p[i + 1].T))"
    yield stiff(bench, f"A rod of {count} cells, heated and cooled", 20,
                f"{{type: Equations, count: {count}, states: {{T: 0}}, der: {{T: '{rate}'}}}}",
                dict.fromkeys(cells[1:-1], 0),
                {cell: f"{count**2}*({left} - 2*{cell} + {right})"
                 for left, cell, right in zip(cells, cells[1:], cells[2:])},
                "p[0].T")
