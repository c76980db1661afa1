"""Threads, processes, signals and notebooks."""

import copy
import html
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sinew


def test_a_run_lets_other_threads_work_and_keeps_them_out(endless):
    under_way = threading.Event()
    thread = threading.Thread(target=lambda: endless.run(progress=lambda _: under_way.set()))
    thread.start()
    try:
        assert under_way.wait(60)
        for call in (endless.step, endless.close, endless.reset, lambda: endless["b.s"]):
            with pytest.raises(RuntimeError, match="busy"):
                call()
    finally:
        endless.stop()
        thread.join()
    assert endless.done and endless.t > 0 and endless["b.s"] == pytest.approx(endless.t, rel=1e-12)


@pytest.mark.parametrize("work", [
    lambda sim: sim.run(),
    lambda sim: sim.step(2**62),
    lambda sim: sim.advance(1e8),
    lambda sim: sim.sweep({"b.v": [1, 2]}, measure="b.s"),
])
def test_ctrl_c_interrupts_and_leaves_the_run_usable(endless, work):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        work(endless)
    signal.signal(signal.SIGINT, before)
    time = endless.t
    endless.step(1024)
    assert endless.t == time + 1 and endless["b.s"] == pytest.approx(endless.t, rel=1e-12)


def finish(sim: sinew.Simulation) -> np.ndarray:
    return sim.run()["log"]["mass.s"]


def test_a_copy_goes_on_with_the_same_bits(oscillator):
    oscillator.set({"k": 9})
    fresh = copy.deepcopy(oscillator)
    oscillator.step(25)
    oscillator["mass.m"] = 2
    for damping in (1, 3):
        oscillator.set({"spring.c": damping})
        oscillator.step(10)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply(finish, (oscillator,)), finish(oscillator))
    assert finish(copy.copy(fresh))[-1] == pytest.approx(np.cos(6), abs=1e-6)
    fresh.set({"k": 1})
    assert finish(fresh)[-1] == pytest.approx(np.cos(2), abs=1e-6)


def test_a_copy_finds_its_model_from_anywhere_and_refuses_another():
    model = Path("model.yaml").absolute()
    model.write_text("run: {end: 1}\nmodules: {b: {type: Body, m: 1}}")
    pickled = pickle.dumps(sinew.load("model.yaml"))
    os.chdir("..")
    assert pickle.loads(pickled)["b.m"] == 1
    model.write_text("run: {end: 1}\nmodules: {b: {type: Body, m: 2}}")
    with pytest.raises(sinew.ModelError):
        pickle.loads(pickled)


def test_a_forked_child_can_use_a_simulation_that_has_threads():
    sim = sinew.loads("run: {end: 1}\nmodules:\n  e: {type: Equations, count: 64, states: {x: 1}, der: {x: -i*x}}\n"
                      "  f: {type: Equations, states: {x: 1}, der: {x: -x}}", threads=2)
    sim.advance(0.5)

    def child() -> None:
        sim.reset()
        sim.run()
        assert sim["e[2].x"] == pytest.approx(np.exp(-2), rel=1e-5)
        sim.close()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_rows_reach_their_file_when_python_exits():
    script = ("import ctypes, sinew; sim = sinew.load(sinew.examples / 'spring_damper.yaml', out='.'); sim.step(20);"
              "ctypes.pythonapi.Py_IncRef(ctypes.py_object(sim))")
    subprocess.run([sys.executable, "-B", "-c", script], check=True)
    assert len(Path("b0vsb1.csv").read_text().splitlines()) == 22


@pytest.fixture
def cell(monkeypatch):
    """Stands in for a notebook, and returns the HTML that the cell has shown."""
    shown = []

    def display(bundle, raw, display_id=False):
        shown.append(bundle["text/html"])
        return SimpleNamespace(update=display)

    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1)))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    monkeypatch.setattr(sinew._notebook, "QUIET_SECONDS", 0)
    return shown


def test_a_notebook_shows_the_commands_page_and_progress(cell, optional):
    model = str(sinew.examples / "spring_damper.yaml")
    with optional():
        rows = sinew.load(model).run(html="ours.html")
    subprocess.run(["sinew", "run", model, "--html", "theirs.html"], check=True)
    page = Path("theirs.html").read_text()
    assert Path("ours.html").read_text() == page
    assert html.unescape(rows._repr_html_().split('srcdoc="')[1].split('"')[0]) == page
    assert cell[0].startswith("<progress value=") and cell[-1] == ""
    assert sinew.load(model).run(replay=False)._repr_html_() is None


def test_a_page_never_replaces_the_model():
    Path("model.yaml").write_text("run: {end: 1}\nmodules: {b: {type: Body}}")
    with pytest.raises(sinew.ModelError, match="cannot save"):
        sinew.load("model.yaml").run(html="model.yaml")
