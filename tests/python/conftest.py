from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

import sinew


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def oscillator() -> sinew.Simulation:
    """x = cos(2t), since k/m is 4."""
    return sinew.loads("""
params: {k: 4}
run: {dt: 0.01, end: 2}
modules:
  wall: {type: Body, s: -10}
  mass: {type: Body, m: 1, s: 1}
  spring: {type: Spring, b0: wall, b1: mass, k: k, l0: 10}
  log: {type: Tracker, every: 0.1, track: [mass.s, mass.v]}
""")


@pytest.fixture
def endless() -> sinew.Simulation:
    """x = t."""
    return sinew.loads("run: {dt: 0.0009765625, end: 1e9}\nmodules: {b: {type: Body, m: 1, v: 1}}", native=False)


@pytest.fixture
def optional() -> Callable[[], object]:
    """Skips the test if it needs a feature that this build lacks."""
    @contextmanager
    def guard() -> Iterator[None]:
        try:
            yield
        except (sinew.ModelError, sinew.RunError) as error:
            if "=enabled" not in str(error):
                raise
            pytest.skip(str(error))

    return guard
