"""An FMU that is set, stepped and read at every step, against `sinew run`."""

import shutil
import zipfile
from collections.abc import Callable, Iterator
from xml.etree import ElementTree

from timing import HERE, Bench, Figure, Outcome, Stepper, step_costs, versus

STEP = 1e-3


def chain(bodies: int, steps: int, method: str) -> str:
    return f"""run: {{{method}, end: {steps * STEP}}}
modules:
  rope: {{type: Chain, bodies: {bodies}, from: 0, to: {bodies}, pin: i == 0, body: {{m: 1, v: 1}}, spring: {{k: 100}}}}
  push: {{type: Force, body: "rope.body[-1]", f: 0}}
"""


def export(bench: Bench, model: str, input: str, output: str) -> Callable[[int, float, str], Outcome]:
    """Returns a host, which takes a number of steps of some length, with the input `held` at 0 or `driven`."""
    if not (program := bench.folder / "cosimulating").exists():
        bench.execute("cc", "-O2", HERE / "cosimulating.c", "-ldl", "-o", program)
    bench.run(model, "--fmu", "model.fmu", "--input", input, "--output", f"y={output}", verb="export")
    inside = bench.folder / "inside"
    shutil.rmtree(inside, ignore_errors=True)
    zipfile.ZipFile(bench.folder / "model.fmu").extractall(inside)
    description = ElementTree.parse(inside / "modelDescription.xml").getroot()
    references = {variable.get("name"): variable.get("valueReference") for variable in description.iter("Float64")}
    return lambda steps, length, manner: bench.execute(
        program, next(inside.glob("binaries/*")), description.get("instantiationToken"), steps, length,
        references[input], references["y"], manner)


def sides(bench: Bench, bodies: int, method: str) -> tuple[Stepper, Stepper, Stepper]:
    # Past the model's own end, it would be rebuilt each time that the time doubles.
    cosimulate = export(bench, chain(bodies, 10**9, method), "push.f", "rope.body[-1].s")

    def host(manner: str) -> Stepper:
        return lambda steps: cosimulate(steps, STEP, manner).processor_seconds

    def command(steps: int) -> Outcome:  # on the kernels, as the FMU is
        return bench.run(chain(bodies, steps, method), "--no-native")

    return host("held"), host("driven"), lambda steps: command(steps).processor_seconds


def fmu(bench: Bench, bodies: int) -> Iterator[Figure]:
    for count in (2, bodies):
        for method, words in ((f"dt: {STEP}", "rk4"), (f"dt: {STEP}, integrator: dopri5", "dopri5")):
            held, driven, alone = step_costs(*sides(bench, count, method))
            for name, cost in (("held", held), ("changing", driven)):
                yield Figure(f"An FMU of {count:,} bodies, {words}, input {name}: time over `sinew run`", cost / alone,
                             "×", versus(cost, alone))
