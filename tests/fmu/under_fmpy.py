"""FMPy, an independent importer, validates the FMUs and runs them."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import fmpy
import numpy
from fmpy.validation import validate_fmu

MODELS = Path(os.environ["SINEW_SOURCE"]) / "models"


def sinew(*arguments: object) -> None:
    subprocess.run(["sinew", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


class Version3(unittest.TestCase):
    version = "3.0"

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="sinew é ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def export(self, model: Path, *options: str) -> str:
        fmu = str(self.folder / "model.fmu")
        sinew("export", model, "--fmu", fmu, "--fmi", self.version, *options)
        self.assertEqual(validate_fmu(fmu), [])
        return fmu

    def compare(self, result: numpy.ndarray, tolerance: float, model: Path, *options: str) -> None:
        sinew("run", model, "--out", self.folder, *options)
        [file] = self.folder.glob("*.csv")
        rows = numpy.genfromtxt(file, delimiter=",", names=True, deletechars="")
        for name in rows.dtype.names:
            got = result["time" if name == "t" else name]
            numpy.testing.assert_allclose(got, rows[name], rtol=0, atol=tolerance, err_msg=name)

    def test_spring_damper(self) -> None:
        model = MODELS / "spring_damper.yaml"
        self.compare(fmpy.simulate_fmu(self.export(model), output_interval=0.01), 1e-14, model)

    def test_bouncing_ball(self) -> None:
        model = MODELS / "bouncing_ball.yaml"
        result = fmpy.simulate_fmu(self.export(model), output_interval=0.01, start_values={"restitution": 0.7})
        self.compare(result, 1e-12, model, "--set", "restitution=0.7")

    def test_motor_with_a_driven_load(self) -> None:
        model = MODELS / "dc_motor.yaml"
        samples = [(t, 0.05 * numpy.sin(9 * t)) for t in numpy.arange(1001) * 0.002]
        load = numpy.array(samples, dtype=[("time", float), ("motor.load", float)])
        result = fmpy.simulate_fmu(self.export(model, "--input", "motor.load"), output_interval=0.002, input=load)
        self.compare(result, 1e-6, model, "--set", "motor.load=0.05*sin(9*0.002*floor(t/0.002))")

    def test_directional_derivative(self) -> None:
        model = self.folder / "gain.yaml"
        model.write_text("params: {u: 2, w: 3}\nrun: {end: 1}\nmodules: {e: {type: Equations, vars: {y: u*u*w}}}\n")
        path = self.export(model, "--input", "u", "--input", "w", "--output", "e.y")
        description = fmpy.read_model_description(path)
        number = {variable.name: variable.valueReference for variable in description.modelVariables}
        unit = fmpy.instantiate_fmu(fmpy.extract(path, self.folder / "unpacked"), description)
        self.addCleanup(unit.freeInstance)
        unit.enterInitializationMode()
        unit.exitInitializationMode()
        self.assertEqual(unit.getDirectionalDerivative([number["e.y"]], [number["u"], number["w"]], [1, 10]), [52])

    def test_lists_units_and_a_stop(self) -> None:
        model = self.folder / "fall.yaml"
        model.write_text("""
            dimensions: 2
            params: {start: [0, 5], θ: 1, pull: 10*θ, most: inf}
            run: {end: 3}
            modules:
              gravity: {type: Gravity, g: pull}
              ball: {type: Body, m: 1, s: start}
              land: {type: Event, when: ball.s.y < 0, stop: true}
            """, encoding="utf-8")
        fmu = self.export(model, "--input", "ball.f", "--output", "ball.s", "--output", "a<&\"b=ball.kinetic")
        joule = next(unit.baseUnit for unit in fmpy.read_model_description(fmu).unitDefinitions if unit.name == "J")
        self.assertEqual((joule.kg, joule.m, joule.s), (1, 2, -2))
        start = {"start": [0, 20]} if self.version == "3.0" else {"start[1]": 20}
        result = fmpy.simulate_fmu(fmu, output_interval=0.3, start_values=start, early_return_allowed=True)
        numpy.testing.assert_allclose(list(result[-1]), [2, 0, 0, 200], atol=1e-9)

    def test_every_known_is_listed_and_every_start_is_finite(self) -> None:
        model = self.folder / "limit.yaml"
        model.write_text("params: {u: 1, most: inf}\nrun: {dt: 0.1, end: 1}\nmodules: {ball: {type: Body}}\n")
        fmu = self.export(model, "--input", "u", "--output", "y=min(u*t, most)")
        description = fmpy.read_model_description(fmu)
        starts = {each.name: float(each.start) for each in description.modelVariables if each.start}
        self.assertTrue(numpy.isfinite(list(starts.values())).all())
        [output], [initial] = description.outputs, description.initialUnknowns
        self.assertEqual([each.name for each in initial.dependencies], ["time", "u", "most"])
        self.assertEqual([each.name for each in output.dependencies], ["time", "u", "most"][:int(self.version[0])])
        result = fmpy.simulate_fmu(fmu, start_values=starts)
        numpy.testing.assert_allclose(result["y"], result["time"], atol=1e-12)

    def test_two_instances_side_by_side(self) -> None:
        fmu = self.export(MODELS / "dc_motor.yaml")
        description, folder = fmpy.read_model_description(fmu), fmpy.extract(fmu, str(self.folder / "inside"))
        references = {variable.name: variable.valueReference for variable in description.modelVariables}
        goals = [100.0, 200.0]
        motors = [fmpy.instantiate_fmu(folder, description) for _ in goals]
        for motor, goal in zip(motors, goals):
            (motor.setFloat64 if self.version == "3.0" else motor.setReal)([references["goal"]], [goal])
            motor.enterInitializationMode()
            motor.exitInitializationMode()
        for step in range(90):
            for motor in motors:
                motor.doStep(step * 0.01, 0.01)
        for motor, goal in zip(motors, goals):
            [speed] = (motor.getFloat64 if self.version == "3.0" else motor.getReal)([references["motor.speed"]])
            self.assertAlmostEqual(speed, goal, delta=0.01)
            motor.terminate()
            motor.freeInstance()


class Version2(Version3):
    version = "2.0"


unittest.main()
