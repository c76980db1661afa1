"""Times the default solver against SciPy's fastest method, each at the tolerance that gives the same final error.

Both sides count processor time in the solver alone, and neither is given a Jacobian.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from problems import PROBLEMS, STARS, Problem, Solution, solve
from timing import ROUNDS, Bench, Figure

LEAST_RATIO = 20
HOPELESS = 3  # times the best so far, at which a method is dropped

Rates = Callable[[float, Any], Any]


def rates_in_floats(problem: Problem) -> Rates:
    """For a few states, plain floats are quicker than NumPy."""
    lines = [f"{', '.join(problem.rates)} = states.tolist()", *map(" = ".join, problem.helpers.items()),
             f"return [{', '.join(problem.rates.values())}]"]
    scope: dict[str, Rates] = {}
    exec("\n    ".join(["def rates(t, states):", *lines]).replace("^", "**"), scope)
    return scope["rates"]


def pleiades_in_arrays(numpy: Any) -> Rates:
    masses, diagonal = numpy.array(STARS, dtype=float), numpy.eye(len(STARS))

    def rates(_: float, states: Any) -> Any:
        places = states[:14].reshape(2, 7)
        gaps = places[:, None, :] - places[:, :, None]
        squares = gaps * gaps
        return numpy.concatenate((states[14:], (gaps / (squares[0] + squares[1] + diagonal)**1.5 @ masses).ravel()))

    return rates


def solve_in_scipy(problem: Problem, rates: Rates, method: str, rtol: float) -> Solution:
    solve_ivp, times = import_module("scipy.integrate").solve_ivp, []
    for _ in range(ROUNDS):
        start = time.process_time()
        result = solve_ivp(rates, (0, problem.end), problem.start, method, rtol=rtol, atol=rtol * problem.scale)
        times.append(time.process_time() - start)
        if times[0] > 0.2:
            break
    return Solution(problem.error(result.y[:, -1].tolist()) if result.success else math.inf, min(times), result.nfev)


def cost_at(error: float, solve_at: Callable[[float], Solution], limit: float = math.inf, digits: int = 2) -> float:
    """Errors scatter, so this reads the seconds from a line through the solutions that come nearest to the error.

    The loosest tolerance that it tries asks for `digits`.
    """
    solutions: list[Solution] = []
    for halves in range(2 * digits, 27):
        solutions.append(solve_at(10 ** (-halves / 2)))
        if solutions[-1].error < error / 30:
            break
        if solutions[-1].seconds > limit and solutions[-1].error > error:
            return math.inf
    nearest = sorted(solutions, key=lambda solution: abs(math.log(solution.error / error)))[:5]
    if len(nearest) < 2:
        return nearest[0].seconds
    _, offset = statistics.linear_regression([math.log(solution.error / error) for solution in nearest],
                                             [math.log(solution.seconds) for solution in nearest])
    return math.exp(offset)


def against_scipy(bench: Bench, digits: int) -> Iterator[Figure]:
    try:
        numpy, _ = import_module("numpy"), import_module("scipy")
    except ImportError:
        sys.exit(f"scipy: {sys.executable} has no SciPy; on Debian, install python3-scipy and use /usr/bin/python3")
    program, error = bench.build_against_library("solving"), 10.0**-digits
    for name, problem in PROBLEMS.items():
        rates = pleiades_in_arrays(numpy) if name == "pleiades" else rates_in_floats(problem)
        theirs, best = math.inf, ""
        for method in ("LSODA", "Radau", "BDF") if problem.stiff else ("DOP853", "LSODA", "RK45"):
            seconds = cost_at(error, partial(solve_in_scipy, problem, rates, method), HOPELESS * theirs)
            theirs, best = min((theirs, best), (seconds, method))
        ours = cost_at(error, lambda rtol: solve(bench, program, problem, "auto", problem.tolerances(rtol), 10))
        yield Figure(f"`{name}` to an error of 1e-{digits}: speed over SciPy's", theirs / ours, "×",
                     f"{ours * 1e3:.3g} against {theirs * 1e3:.3g} ms by {best}", least=LEAST_RATIO)
