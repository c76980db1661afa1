"""The studies, and the manual's page."""

import copy
import os
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sinew


def test_a_sweep_is_laid_out_as_its_file(oscillator):
    request = {"vary": {"k": np.array([1, 9]), "run.integrator": ["rk4", "dopri5"]}, "measure": {"x": "mass.s"}}
    cases = oscillator.sweep(**request)
    assert_allclose(cases["x"], np.cos(2 * np.sqrt(cases["k"])), atol=1e-5)
    assert os.listdir() == []
    oscillator.step()
    oscillator.sweep(**request, out="cases")
    written = np.genfromtxt("cases/sweep.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert list(cases) == ["case", "k", "run.integrator", "x", "status"]
    for ours, theirs in zip(cases.values(), written.dtype.names, strict=True):
        assert_array_equal(ours, written[theirs])
    oscillator.run()
    assert os.listdir("cases") == ["sweep.csv"]


def test_draws_are_the_cases_own(oscillator):
    cases = oscillator.sweep(draw={"k": "uniform(1, 2)"}, samples=20, measure=["mass.s"])
    assert len(set(cases["k"])) == 20
    assert_allclose(cases["mass.s"], np.cos(2 * np.sqrt(cases["k"])), atol=1e-7)


def test_failed_cases_warn_until_all_fail():
    sim = sinew.loads("run: {end: 2}\nmodules: {e: {type: Equations, states: {x: 1}, der: {x: x^2}}}")
    with pytest.warns(RuntimeWarning, match="1 of 2 cases failed"):
        cases = sim.sweep({"e.x": [-1, 1]}, measure={"end": "e.x"})
    assert list(cases["status"]) == ["ok", "failed"]
    assert_allclose(cases["end"], [-1 / 3, np.nan], rtol=1e-6)
    with pytest.raises(sinew.RunError):
        sim.sweep({"e.x": [1, 2]}, measure={"end": "e.x"})
    sim["e.x"] = -1
    with pytest.warns(RuntimeWarning, match="assigned"):
        sim.sweep({"e.x": [-1]})


def test_a_gradient_is_the_closed_forms(oscillator):
    found = oscillator.gradient({"x": "mass.s", "v": "mass.v"}, by=["k", "mass.s"])
    assert list(found) == ["name", "x", "v"] and list(found["name"]) == ["k", "mass.s"]
    assert_allclose(found["x"], [-np.sin(4) / 2, np.cos(4)], atol=1e-6)
    assert_allclose(found["v"], [-np.sin(4) / 4 - np.cos(4), -2 * np.sin(4)], atol=1e-6)
    assert os.listdir() == []


def test_a_fit_takes_files_and_columns_and_is_laid_out_as_its_files(oscillator, optional):
    t = np.linspace(0.1, 2, 9)
    x = np.cos(2.2 * t) + 1e-4 * np.sin(50 * t)
    np.savetxt("record.csv", np.column_stack([t, x]), delimiter=",", header="t,x", comments="")
    doubled = {"t": t, "x": np.where(t < 1, np.nan, 2 * x)}
    with optional():
        found = oscillator.fit(["record.csv", (doubled, {"mass.s": 2})], {"x": "mass.s"}, {"k": (1, None)},
                               sigma={"x": 1e-4}, out="fitted")
    assert found.best == pytest.approx({"k": 4.84}, rel=1e-3) and found.correlations == [[1]]
    assert list(found.residuals["record"]) == [0] * 9 + [1] * 5
    for name, table in {"fit": found, "residuals": found.residuals}.items():
        written = np.genfromtxt(f"fitted/{name}.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
        assert list(table) == list(written.dtype.names)
        for column in table:
            assert_array_equal(table[column], written[column])
    with pytest.raises(sinew.RunError, match="mass.m"):
        oscillator.fit("record.csv", {"x": "mass.s"}, ["k", "mass.m"])


def test_a_record_may_have_text_beside_its_numbers_but_no_short_column(oscillator, optional):
    t = np.linspace(0.1, 2, 9)
    with optional():
        found = oscillator.fit({"t": t, "note": ["a, b"] * 9, "x": np.cos(2.2 * t)}, {"x": "mass.s"}, ["k"])
    assert found.best == pytest.approx({"k": 4.84}, rel=1e-3)
    with pytest.raises(sinew.ModelError, match="t has 9, x has 8"):
        oscillator.fit({"t": t, "x": t[1:]}, {"x": "mass.s"}, ["k"])


def test_optimize_finds_the_half_period(oscillator, optional):
    with optional():
        best = oscillator.optimize({"k": (1, 6)}, minimize="mass.s", samples=16)
    assert best == pytest.approx({"k": (np.pi / 2)**2, "objective": -1}, rel=1e-4)
    assert os.listdir() == []


def test_steady_moves_the_simulation(oscillator, optional):
    oscillator.set({"spring.l0": 12})
    oscillator.step(30)
    with optional():
        assert oscillator.steady()["log"]["mass.s"] == pytest.approx([2])
    assert oscillator.run()["log"]["mass.s"][-1] == pytest.approx(2)


@pytest.mark.filterwarnings("ignore:no modes")
def test_nearest_and_trim_reach_an_unstable_equilibrium(optional):
    sim = sinew.loads("params: {load: 4}\nrun: {end: 1}\nmodules:\n"
                      "  e: {type: Equations, states: {x: 1.5}, der: {x: x^2 - load}}\n"
                      "  log: {type: Tracker, track: [e.x]}")
    with optional():
        assert sim.linearize(nearest=True).A[0, 0] == pytest.approx(4)
    sim.reset()
    assert sim.steady(trim="load", target={"e.x": 3})["log"]["e.x"] == pytest.approx([3])
    assert sim["load"] == copy.copy(sim)["load"] == pytest.approx(9)


@pytest.mark.filterwarnings("ignore:no modes")
def test_linearize_gives_the_matrices(oscillator):
    oscillator.step()
    for folder in ("one", "two", None):
        linear = oscillator.linearize("mass.f", {"twice": "2*mass.s"}, out=folder)
    assert (linear.states, linear.inputs, linear.outputs) == (["mass.s", "mass.v"], ["mass.f"], ["twice"])
    assert_allclose(np.block([[linear.A, linear.B], [linear.C, linear.D]]), [[0, 1, 0], [-4, 0, 1], [2, 0, 0]])
    assert_allclose(linear.modes["frequency"], 1 / np.pi)
    assert sorted(os.listdir()) == ["one", "two"] and Path("one/A.csv").read_text() == Path("two/A.csv").read_text()


def test_linearize_gives_shapes_responses_and_margins(oscillator, optional):
    frequencies = np.array([0.1, 1])
    with optional():
        linear = oscillator.linearize("mass.f", ["mass.s", "mass.v"], modes=1, frequencies=frequencies)
    assert list(linear.response["output"]) == ["mass.s", "mass.v"] * 2 and linear.unsteady == "mass.v"
    rates = 2 * np.pi * linear.response["frequency"]
    assert_allclose(linear.response["magnitude"], np.tile([1, 0], 2).choose([rates, 1]) / abs(4 - rates**2))
    assert_allclose(abs(linear.shapes["mass.v"] / linear.shapes["mass.s"]), [2])

    # An integrator behind a delay: the loop's gain is exp(-s/2)/s.
    sim = sinew.loads("run: {end: 1}\nmodules:\n  lag: {type: Delay, u: e.x, delay: 0.5}\n"
                      "  e: {type: Equations, states: {x: 0}, der: {x: -lag.y}}")
    delayed = sim.linearize(loop="lag.y")
    assert delayed.A is None
    assert delayed.margins == pytest.approx({"gain_margin": np.pi, "phase_margin": 90 - np.degrees(0.5),
                                             "gain_margin_frequency": 0.5, "phase_margin_frequency": 0.5 / np.pi})


def test_a_large_linear_model_is_sparse():
    sim = sinew.loads("run: {end: 1}\nmodules: {e: {type: Equations, count: 3000, states: {x: 1}, der: {x: -i*x}}}")
    with pytest.warns(RuntimeWarning, match="no modes"):
        linear = sim.linearize()
    assert linear.A.nnz == 2999
    assert_array_equal(linear.A.diagonal(), -np.arange(3000))


@pytest.mark.parametrize("page, picture", [("python", "ringing"), ("tutorial", "b0vsb1"), ("recipes", "steps")])
def test_the_manual_runs(page, picture, monkeypatch, optional):
    monkeypatch.setenv("MPLBACKEND", "agg")
    text = (Path(__file__).parents[2] / f"docs/{page}.md").read_text()
    for name, model in re.findall(r"^# file: (\S+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        Path(name).write_text(model)
    sinew.load(sinew.examples / "spring_damper.yaml").run(out=".")  # the tutorial plots its file
    scope = {}
    with optional():
        for block in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            exec(block, scope)
    assert Path(f"{picture}.png").is_file()
