"""Loading, running, reading and writing."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sinew

BALLS = {"dimensions": 2, "run": {"dt": 0.25, "end": 1},
         "modules": {"ball": {"type": "Body", "count": np.int64(3), "m": 1, "s": ["i", np.float32(0.5)]}}}


def command(*words: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["sinew", *map(str, words)], capture_output=True, text=True)


def test_a_run_gives_the_closed_form_and_writes_nothing(oscillator):
    log = oscillator.run()["log"]
    assert list(log) == ["t", "mass.s", "mass.v"] and log.units["mass.v"] == "m/s"
    assert_allclose(log["t"], np.linspace(0, 2, 21))
    assert_allclose(log["mass.s"], np.cos(2 * log["t"]), atol=1e-7)
    assert oscillator.done and oscillator.t == 2 and oscillator.statistics["steps"] == 200
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["spring_damper", "thermostat", "bouncing_ball", "dc_motor"])
def test_rows_and_files_are_the_commands(name):
    model = sinew.examples / f"{name}.yaml"
    assert command("run", model, "--out", "theirs").returncode == 0
    sinew.load(model).run(out="ours")
    (file,) = Path("theirs").iterdir()
    assert Path("ours", file.name).read_bytes() == file.read_bytes()
    (table,) = sinew.load(model).run().values()
    assert_array_equal(np.column_stack(list(table.values())), np.loadtxt(file, delimiter=",", skiprows=1))


def test_errors_are_the_commands():
    Path("wrong.yaml").write_text("run: {end: 2}\nmodules:\n  b: {type: Bdy}\n")
    with pytest.raises(sinew.ModelError) as wrong:
        sinew.load("wrong.yaml")
    assert f"{wrong.value}\n" == command("run", "wrong.yaml").stderr

    Path("wild.yaml").write_text("run: {end: 2}\nmodules:\n  e: {type: Equations, states: {x: 1}, der: {x: x^2}}\n"
                                 "  log: {type: Tracker, every: 0.5, track: [e.x]}\n")
    sim = sinew.load("wild.yaml")
    with pytest.raises(sinew.RunError) as failed:
        sim.run()
    assert str(failed.value) in command("run", "wild.yaml").stderr
    assert_allclose(sim.rows["log"]["e.x"][:2], [1, 2], rtol=1e-6)


def test_steps_keep_their_rows_until_a_reset(oscillator):
    whole = oscillator.run()["log"]
    oscillator.reset()
    oscillator.step(10)
    oscillator.step()
    assert oscillator.t == pytest.approx(0.11)
    oscillator.advance(to=0.5)
    with pytest.raises(ValueError, match="past it"):
        oscillator.advance(0.1)
    assert len(oscillator.rows["log"]["t"]) == 6 and not oscillator.done
    assert_array_equal(oscillator.run()["log"]["mass.s"], whole["mass.s"])
    oscillator.reset(set={"k": 9})
    assert oscillator.run()["log"]["mass.s"][-1] == pytest.approx(np.cos(6), abs=1e-6)


def test_a_wrong_setting_is_taken_back(oscillator):
    oscillator.set({"k": 9})
    for wrong in ({"k": 1, "sprng.k": 2}, {"mass.m": -1}, {"k": "1 +"}):
        with pytest.raises(sinew.ModelError):
            oscillator.set(wrong)
    oscillator.advance(1)
    with pytest.raises(sinew.ModelError):
        oscillator.set({"k": 1})
    oscillator.run()
    assert oscillator["mass.s"] == pytest.approx(np.cos(6), abs=1e-6)


def test_selections_are_arrays():
    sim = sinew.load(BALLS)
    assert_array_equal(sim["ball[*].s"], [[0, 0.5], [1, 0.5], [2, 0.5]])
    assert sim["ball[*].m"].shape == (3,) and sim["ball[1].s"].shape == (2,) and sim["ball[1:1].s"].shape == (0, 2)
    assert sim["ball[2].s.x"] == 2 and type(sim["ball[2].s.x"]) is float
    velocities = np.arange(6).reshape(2, 3).T  # neither doubles nor in order
    sim["ball[*].v"] = velocities
    sim["ball[*].s"] = 0
    sim["ball[0].m"] = 3
    sim.run()
    assert_allclose(sim["ball[*].s"], velocities)
    assert sim["sum(ball[*].m) + t"] == 6
    sim.reset(set={"ball.count": 5})
    assert sim["ball[*].s"].shape == (5, 2)


@pytest.mark.parametrize("error, path, value", [
    (ValueError, "ball[*].v", np.zeros((2, 3))),
    (ValueError, "ball[0].m", [1, 2]),
    (ValueError, "ball[0].m", "heavy"),
    (ValueError, "ball\0", 1),
    (sinew.ModelError, "ball[0].m", None),
    (sinew.ModelError, "ball[*].m", [2, 2, -1]),
    (sinew.ModelError, "ball[0].a", [1, 1]),
    (sinew.ModelError, "2*ball[0].m", 1),
    (sinew.ModelError, "bal[0].m", 1),
    (TypeError, 0, 1),
    (TypeError, [], 1),
])
def test_a_wrong_write_raises_and_changes_nothing(error, path, value):
    sim = sinew.load(BALLS)
    with pytest.raises(error):
        sim[path] = value
    assert_array_equal(sim["ball[*].m"], 1)


def test_a_closed_simulation_refuses_every_call(oscillator):
    with oscillator as sim:
        sim.step()
    sim.close()
    sim.stop()
    for call in (sim.run, sim.step, sim.reset, sim.save, sim.describe, sim.steady, sim.linearize, sim.sweep,
                 lambda: sim.t, lambda: sim["mass.s"], lambda: sim.rows, lambda: sim.advance(1)):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_a_value_cannot_close_the_simulation_that_it_is_written_to(oscillator):
    class Closing:
        def __float__(self) -> float:
            oscillator.close()
            return 1.0

    with pytest.raises((RuntimeError, ValueError)):
        oscillator["mass.s"] = Closing()
    assert oscillator["mass.s"] == 1


def test_a_folder_holds_from_the_first_step_to_the_next_reset(oscillator):
    oscillator["mass.v"] = 1
    oscillator.run(out="first")
    written = Path("first/log.csv").read_text()
    oscillator.reset()
    oscillator.step()
    with pytest.raises(sinew.ModelError, match="cannot change"):
        oscillator.run(out="second")
    oscillator.run()
    assert os.listdir() == ["first"] and Path("first/log.csv").read_text() == written


def test_checkpoints_pass_to_and_from_the_command():
    model = sinew.examples / "spring_damper.yaml"
    whole = sinew.load(model).run(out="whole")["b0vsb1"]
    command("run", model, "--set", "run.end=1", "--save", "theirs", "--out", "parts")
    sim = sinew.load(model)
    sim.resume("theirs", out="parts")
    sim.run()
    assert Path("parts/b0vsb1.csv").read_bytes() == Path("whole/b0vsb1.csv").read_bytes()

    sim = sinew.load(model)
    sim.advance(0.5)
    sim.save("ours")
    saved = sim.save()
    assert command("run", model, "--resume", "ours").returncode == 0
    assert np.loadtxt("b0vsb1.csv", delimiter=",", skiprows=1)[-1, -1] == whole["body1.s"][-1]
    sim.run()
    sim.resume(saved)
    assert sim.t == 0.5 and sim.run()["b0vsb1"]["body1.s"][-1] == whole["body1.s"][-1]
    with pytest.raises(sinew.ModelError):
        sim.resume(saved[:-9])


def test_a_plugin_in_c_finds_the_library():
    Path("decay.c").write_text("""#include <sinew/module.h>
SINEW_MODULE(Decay, "x' = -x", STATE(real, x, rate, "1", "amount"), OUTPUT(real, rate, "1/s", "slope"));
SINEW_UPDATE(Decay) { self->rate = -self->x; }
SINEW_CHECK(Decay) { if (self->x < 0) sinew_fail(module, NULL, "no debts"); }
""")
    model = {"run": {"end": 1}, "modules": {"d": {"type": "Decay", "x": 2}}}
    sim = sinew.load(model, plugins=["decay.c"])
    sim.run()
    assert sim["d.x"] == pytest.approx(2 / np.e)
    with pytest.raises(sinew.ModelError, match="no debts"):
        sinew.load(model, {"d.x": -1}, Path("decay.c"))
    assert Path(sinew.get_include(), "sinew/module.h").is_file()


def test_an_update_that_writes_a_static_fails_every_simulation_that_shares_it():
    Path("fuse.c").write_text("""#include <sinew/module.h>
SINEW_MODULE(Fuse, "", INPUT(real, u, "1", "", DEFAULT(t)), OUTPUT(real, y, "1", ""));
SINEW_UPDATE(Fuse) { static int blown; if (self->u > 1) blown = 1; self->y = !blown; }
""")
    modules = {"fuse": {"type": "Fuse"}, "e": {"type": "Equations", "states": {"q": 0}, "der": {"q": "fuse.y"}}}
    model = {"run": {"dt": 0.1, "end": 2}, "modules": modules}
    sinew.load(model, plugins=["fuse.c"])  # so that both below load it from the cache
    first, second = (sinew.load(model, plugins=["fuse.c"]) for _ in range(2))
    for sim in first, second:
        with pytest.raises(sinew.RunError, match="Fuse in fuse.c is not pure"):
            sim.run()
