"""`sinew steady` against running the same model until it is at rest."""

from collections.abc import Iterator

from timing import ROUNDS, Bench, Figure

STEP = 1e-3  # as in models/cloth.yaml
TUNED_STEP = 4e-3  # nine tenths of the longest at which rk4 is stable on this cloth
TOLERANCE = 1e-6  # of the sag; steady itself is good to rounding
AIR = 0.01  # N s/m on 10 g, as in models/cloth.yaml
TUNED_AIR = 0.06  # about critical for the slowest mode, which a user would have to find first


def cloth(width: int, air: float, step: float, end: float, more: str = "") -> str:
    return f"""dimensions: 3
params: {{middle: {width * (width // 2) + width // 2}}}
run: {{dt: {step}, end: {end}}}
modules:
  gravity: {{type: Gravity}}
  air: {{type: Drag, linear: {air}}}
  net:
    type: Grid
    rows: {width}
    cols: {width}
    spacing: 0.1
    diagonals: true
    pin: (row == 0 or row == rows - 1) and (col == 0 or col == cols - 1)
    body: {{m: 0.01}}
    spring: {{k: 500, c: 0.05}}
  out: {{type: Tracker, every: 1000, track: [{{height: "net.body[middle].s.z"}}]}}
{more}"""


def seconds_to_rest(bench: Bench, width: int, air: float, step: float, height: float) -> float:
    """A first run finds when the middle is first still and in place, so that the timed one pays nothing for it."""
    near = TOLERANCE * abs(height)
    rest = f"abs(net.body[middle].s.z - ({height!r})) < {near} and abs(net.body[middle].v.z) < {near}"
    bench.run(cloth(width, air, step, 1000, f'  rest: {{type: Event, when: "{rest}", stop: true}}\n'))
    end = bench.last_row()["t"]
    if end == 1000:
        raise SystemExit("steady: the run does not come to rest at the equilibrium")
    return bench.run(cloth(width, air, step, end)).seconds


def steady(bench: Bench, width: int) -> Iterator[Figure]:
    direct = min(bench.run(cloth(width, AIR, STEP, 1), verb="steady").seconds for _ in range(ROUNDS))
    height = bench.last_row()["height"]
    modal = bench.run(cloth(width, AIR, STEP, 1), "--steady", "--modes", "10", verb="linearize").seconds
    yield Figure(f"The lowest 10 modes of a {width} × {width} cloth: speed over `steady`", direct / modal, "×",
                 f"{modal:.2f} against {direct:.2f} s", least=0.2)
    for name, air, step, least in (("running it to rest", AIR, STEP, 6),
                                   ("a run with the longest step", AIR, TUNED_STEP, None),
                                   ("a run with that and the best drag", TUNED_AIR, TUNED_STEP, None)):
        running = seconds_to_rest(bench, width, air, step, height)
        yield Figure(f"`steady` on a {width} × {width} cloth: speed over {name}", running / direct, "×",
                     f"{direct:.2f} against {running:.2f} s", least=least)
