"""Load a model, run it, and get NumPy arrays.

    import sinew

    sim = sinew.load(sinew.examples / "spring_damper.yaml", set={"spring.k": 240})
    rows = sim.run()    # {tracker: {column: array}}
"""

from pathlib import Path

from ._core import ModelError, RunError
from ._core import version as __version__
from ._results import Fit, Linear, Rows, Table
from ._simulation import Simulation, load, loads

__all__ = ["Fit", "Linear", "ModelError", "Rows", "RunError", "Simulation", "Table", "__version__", "examples",
           "get_include", "load", "loads"]

examples = Path(__file__).parent / "models"
"""The folder of the example models."""


def get_include() -> str:
    """The folder to give a compiler with -I, for a plugin that you build yourself."""
    return str(Path(__file__).parent / "include")
