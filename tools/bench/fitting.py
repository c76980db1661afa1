"""Times a gradient against plain runs, and a whole `sinew fit` against SciPy's and CasADi's fits within Python."""

import csv
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from timing import ROUNDS, Bench, Figure

TRUTH, START, STATES = (1.5, 1.0, 3.0, 1.0), (1.3, 0.9, 2.7, 1.1), (1.0, 1.0)
END, RTOL, NOISE = 10, 1e-8, 0.05
PREDATORS = f"""params: {{{", ".join(f"{name}: {value}" for name, value in zip("abcd", START))}}}
run: {{end: {END}, rtol: {RTOL}}}
modules:
  e: {{type: Equations, states: {{x: 1, y: 1}}, der: {{x: a*x - b*x*y, y: d*x*y - c*y}}}}
"""

# ---- Gradients ----


def pendulums(count: int, end: float) -> str:
    """A row of eight driven pendulums, whose constants are the first `count` of 32 params."""
    names = [f"p{k}" if k < count else "1" for k in range(32)]
    rates = [f"x{k}: v{k}, v{k}: -4*{names[k]}*sin(x{k}) - 0.5*{names[8 + k]}*v{k} + {names[16 + k]}*"
             f"(x{(k + 1) % 8} - x{k}) + 0.{k + 1}*{names[24 + k]}*cos(t)" for k in range(8)]
    return (f"params: {{{', '.join(f'p{k}: 1' for k in range(count))}}}\nrun: {{end: {end}}}\nmodules:\n"
            f"  e: {{type: Equations, states: {{{', '.join(f'x{k}: 0, v{k}: 0' for k in range(8))}}},"
            f" der: {{{', '.join(rates)}}}}}\n")


def gradients(bench: Bench, end: int) -> Iterator[Figure]:
    def seconds(count: int, verb: str, *options: str) -> float:
        return min(bench.run(pendulums(count, end), *options, verb=verb).processor_seconds for _ in range(ROUNDS))

    for count in (4, 8, 16, 32):
        plain = seconds(count, "run")
        ours = seconds(count, "gradient", "--measure", "e.x0", *(f"--by=p{k}" for k in range(count)))
        yield Figure(f"A gradient by {count} values, in plain runs", ours / plain, "×",
                     f"{ours * 1e3:.0f} against {plain * 1e3:.0f} ms", most=1 + count / 2)


# ---- Fits ----


def solve(values: Any, times: Any, method: str = "DOP853", rtol: float = RTOL) -> Any:
    a, b, c, d = values

    def rates(_: float, states: Any) -> list[float]:
        x, y = states.tolist()
        return [a * x - b * x * y, d * x * y - c * y]

    return import_module("scipy.integrate").solve_ivp(rates, (0, END), STATES, method, times, rtol=rtol, atol=rtol).y


def fit_in_scipy(times: Any, data: Any, method: str) -> Any:
    least_squares = import_module("scipy.optimize").least_squares
    return least_squares(lambda values: (solve(values.tolist(), times, method) - data).ravel(), START).x


def fit_in_casadi(times: Any, data: Any) -> Any:
    casadi, least_squares = import_module("casadi"), import_module("scipy.optimize").least_squares
    s, p, values = casadi.SX.sym("s", 2), casadi.SX.sym("p", 4), casadi.MX.sym("values", 4)
    rates = casadi.vertcat(p[0] * s[0] - p[1] * s[0] * s[1], p[3] * s[0] * s[1] - p[2] * s[1])
    run = casadi.integrator("run", "cvodes", {"x": s, "p": p, "ode": rates}, 0, times, {"reltol": RTOL, "abstol": RTOL})
    misfit = casadi.vec(run(x0=STATES, p=values)["xf"] - data)
    residuals, jacobian = (casadi.Function("f", [values], [each]) for each in (misfit, casadi.jacobian(misfit, values)))
    return least_squares(lambda at: residuals(at).full().ravel(), START, lambda at: jacobian(at).full()).x


def timed(fit: Callable[[], Any], expected: list[float]) -> float:
    best = float("inf")
    for _ in range(ROUNDS):
        start = time.process_time()
        found = fit()
        best = min(best, time.process_time() - start)
    if max(abs(found - expected)) > 1e-4:
        raise SystemExit(f"fit: sinew finds {expected}, and its peer {found}")
    return best


def fits(bench: Bench, points: int) -> Iterator[Figure]:
    """The peers' times leave out starting Python and its imports."""
    if not find_spec("scipy"):
        raise SystemExit("fit: this Python has no SciPy; on Debian, install python3-scipy and use /usr/bin/python3")
    numpy = import_module("numpy")
    times = numpy.linspace(0, END, points // 2 + 1)[1:]
    data = solve(TRUTH, times, rtol=1e-12) + numpy.random.default_rng(1).normal(0, NOISE, (2, len(times)))
    numpy.savetxt(bench.folder / "counts.txt", numpy.c_[times, data.T], header="t x y", comments="")
    options = ["--data=counts.txt", "--match=x=e.x", "--match=y=e.y", *(f"--fit={name}" for name in "abcd")]
    ours = min(bench.run(PREDATORS, *options, verb="fit").processor_seconds for _ in range(3 * ROUNDS))
    with (bench.folder / "fit.csv").open() as file:
        found = [float(row["value"]) for row in csv.DictReader(file)]
    peers = {f"SciPy's {method}": (timed(lambda: fit_in_scipy(times, data, method), found), least)
             for method, least in (("RK45", 30), ("DOP853", None), ("LSODA", None))}
    if find_spec("casadi"):
        peers["CasADi's CVODES"] = (timed(lambda: fit_in_casadi(times, data), found), 2)
    for name, (theirs, least) in peers.items():
        yield Figure(f"Lotka-Volterra fitted to {points} points: speed over {name}", theirs / ours, "×",
                     f"{ours * 1e3:.3g} against {theirs * 1e3:.3g} ms", least=least)
