"""ngspice on two circuits with diodes, each side at the tolerance that gives the same error.

Both sides count the processor time of the whole command, on one thread. The error is the worst of SAMPLES voltages,
over the largest of them, against sinew at a tight tolerance. ngspice must converge on that too.
"""

import csv
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from against_scipy import cost_at
from peers import find_program
from problems import Solution
from timing import ROUNDS, Bench, Figure

ERROR, TIGHT = 1e-4, 1e-9
SAMPLES = 21  # shares no factor with the numbers of cycles, so that each falls at another phase
VOLTS, HERTZ = 12, 50
SATURATION, CELSIUS = 1e-12, 27
THERMAL = 1.38064852e-23 * (273.15 + CELSIUS) / 1.6021766208e-19  # kT/q, with ngspice's constants
KINDS = {"R": "Resistor, R: {}", "C": "Capacitor, C: {}", "D": f"Diode, Is: {{}}, Vt: {THERMAL}"}


@dataclass(frozen=True)
class Circuit:
    """Node 0 is earth, and a sine drives node 1 against node `back`. Every capacitor starts empty."""
    name: str
    cycles: int
    back: int
    probe: int
    parts: list[tuple[str, int, int, float]]  # a key of KINDS, p, n and the value

    def end(self) -> float:
        return self.cycles / HERTZ


# Takes a relative tolerance, and returns the processor seconds and the samples.
Simulator = Callable[[float], tuple[float, list[float]]]


def rectifier() -> Circuit:
    bridge = [("D", p, n, SATURATION) for p, n in ((2, 4), (3, 4), (0, 2), (0, 3))]
    return Circuit("A bridge rectifier", 50, 2, 4,
                   [("R", 1, 3, 1), ("R", 3, 0, 1e6), *bridge, ("C", 4, 0, 1e-3), ("R", 4, 0, 100)])


def ladder(stages: int) -> Circuit:
    """Each stage is a resistor in series, and then a diode and a capacitor to earth."""
    parts = [part for node in range(2, stages + 2)
             for part in (("R", node - 1, node, 100), ("D", node, 0, SATURATION), ("C", node, 0, 1e-7))]
    return Circuit(f"A ladder of {stages} diodes", 10, 0, stages + 1, parts)


def in_sinew(bench: Bench, circuit: Circuit, rtol: float) -> tuple[float, list[float]]:
    nodes = sorted({node for _, p, n, _ in circuit.parts for node in (p, n)} - {0})
    lines = [f"run: {{end: {circuit.end()}, rtol: {rtol}, atol: {rtol}}}", "modules:", "n0: {type: Node, v: 0}",
             *(f"n{node}: {{type: Node}}" for node in nodes),
             f"mains: {{type: VoltageSource, p: n1, n: n{circuit.back}, v: {VOLTS}*sin({2 * HERTZ}*pi*t)}}",
             *(f"part{k}: {{type: {KINDS[kind].format(value)}, p: n{p}, n: n{n}}}"
               for k, (kind, p, n, value) in enumerate(circuit.parts)),
             f"out: {{type: Tracker, every: {circuit.end()}/{SAMPLES}, track: [probe: n{circuit.probe}.v]}}"]
    seconds = replace(bench, threads=1).run(f"{lines[0]}\n" + "\n  ".join(lines[1:])).processor_seconds
    with (bench.folder / "out.csv").open() as file:
        return seconds, [float(row["probe"]) for row in csv.DictReader(file)][1:]


def in_ngspice(bench: Bench, circuit: Circuit, rtol: float) -> tuple[float, list[float]]:
    """The corners of an idle source end a step at each sample, so that no interpolation adds to the error.

    The longest step shrinks with the tolerance, as the error of the trapezoidal rule goes with its square.
    """
    every, longest = circuit.end() / SAMPLES, math.sqrt(rtol) / HERTZ
    parts = "\n".join(f"{kind}{k} {p} {n} {'law' if kind == 'D' else value}"
                      for k, (kind, p, n, value) in enumerate(circuit.parts))
    (bench.folder / "circuit.cir").write_text(f"""{circuit.name}
Vmains 1 {circuit.back} sin(0 {VOLTS} {HERTZ})
Vidle idle 0 pwl({" ".join(f"{k * every} 0" for k in range(SAMPLES + 1))})
{parts}
.model law D(is={SATURATION} n=1)
.options reltol={rtol} temp={CELSIUS} tnom={CELSIUS} gmin=1e-15
.control
set num_threads=1
save v({circuit.probe})
tran {every} {circuit.end()} 0 {longest}
linearize
wrdata samples.txt v({circuit.probe})
quit
.endc
.end
""")
    samples = bench.folder / "samples.txt"
    samples.unlink(missing_ok=True)
    outcome = bench.execute("env", "OMP_NUM_THREADS=1", "ngspice", "-b", "-n", "circuit.cir")
    if "aborted" in outcome.output or not samples.exists():
        sys.exit(f"ngspice failed at a tolerance of {rtol:.0e}:\n{outcome.output[:2000]}")
    return outcome.processor_seconds, [float(line.split()[1]) for line in samples.read_text().splitlines()][1:]


def at_equal_error(name: str, simulate: Simulator, reference: list[float]) -> tuple[float, str]:
    """The seconds at ERROR, and words for the run that came nearest to it."""
    errors: dict[float, float] = {}
    peak = max(abs(sample) for sample in reference)

    def solve_at(rtol: float) -> Solution:
        seconds, samples = min(simulate(rtol) for _ in range(ROUNDS))
        errors[rtol] = max(abs(a - b) for a, b in zip(samples, reference, strict=True)) / peak
        return Solution(errors[rtol], seconds, 0)

    seconds = cost_at(ERROR, solve_at, digits=3)  # ngspice's default
    if (closest := min(errors.values())) > ERROR / 10:
        sys.exit(f"{name}: the results differ: no tolerance comes within {closest:.0e} of the reference")
    rtol = min(errors, key=lambda tried: abs(math.log(errors[tried] / ERROR)))
    return seconds, f"{seconds * 1e3:,.0f} ms ({errors[rtol]:.1e} at a tolerance of {rtol:.0e}, {closest:.0e} at best)"


def against_ngspice(bench: Bench, stages: int) -> Iterator[Figure]:
    if not find_program("ngspice", "Debian's ngspice"):
        return
    for circuit in (rectifier(), ladder(stages)):
        _, reference = in_sinew(bench, circuit, TIGHT)
        (ours, our_words), (theirs, their_words) = (
            at_equal_error(f"{circuit.name} in {name}", partial(side, bench, circuit), reference)
            for name, side in (("sinew", in_sinew), ("ngspice", in_ngspice)))
        yield Figure(f"{circuit.name} to an error of {ERROR:.0e}: speed over ngspice's", theirs / ours, "×",
                     f"{our_words} against {their_words}", least=1)
