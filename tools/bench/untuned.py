"""Models of every kind that the headline scenes leave out. Each is a function of its size."""

from collections.abc import Callable
from dataclasses import dataclass

STEPS = 200
STOPS = "each adds instants at which the whole model stops"


@dataclass(frozen=True)
class Case:
    size: int
    text: Callable[[int], str]
    steps: int = STEPS  # of 1 ms; the run costs this many units for each of `size`
    calls: str | None = None  # of breadth.c, in place of a run
    square: str = ""  # why it costs the square of its size, if it is known to


def model(modules: str, steps: int = STEPS, top: str = "", dimensions: int = 1, fixed: bool = True) -> str:
    return f"dimensions: {dimensions}\nrun: {{{'dt: 1e-3, ' * fixed}end: {steps}e-3}}\n{top}modules:\n{modules}"


def each(count: int, *lines: str) -> str:
    """The lines for each index @, with @+ for the next, and ~ for a number from 1 to 2 that differs with the index."""
    return "".join(f"  {line}\n".replace("@+", str(i + 1)).replace("@", str(i))
                   .replace("~", f"{1 + i * 0.618034 % 1:.6f}") for i in range(count) for line in lines)


def counted(count: int, *lines: str) -> str:
    """The same lines as arrays."""
    return "".join(f"  {line}\n".replace("@:", ":", 1).replace("{type:", f"{{count: {count}, type:", 1)
                   .replace("@", "[i]").replace("~", "(1 + i*0.618034 % 1)") for line in lines)


def both_ways(name: str, size: int, *lines: str, steps: int = STEPS, top: str = "", shared: str = "",
              dimensions: int = 1, fixed: bool = True, square: str = "") -> dict[str, Case]:
    def case(write: Callable[..., str]) -> Case:
        return Case(size, lambda n: model(shared + write(n, *lines), steps, top, dimensions, fixed), steps,
                    square=square)

    return {name: case(counted), f"{name}_singly": case(each)}


def rope(count: int, spring: str = "", more: str = "", body: str = "") -> str:
    return model(f"  rope: {{type: Chain, bodies: {count + 1}, from: 0, to: [{count}, 0, 0], pin: i == 0,"
                 f" body: {{m: 1, v: [0, 'sin(i)', 0]{body}}}, spring: {{{spring or 'k: 100'}}}}}\n{more}",
                 dimensions=3)


def on_rope(module: str) -> Case:
    return Case(2000, lambda n: rope(n, more=f"  {module}\n".replace("#", str(n)), body=", radius: 0.3"))


def plain(modules: int) -> str:
    return model(each(modules // 2 + 1, "body@: {type: Body, m: 1, s: @, v: ~}")
                 + each(modules // 2, "spring@: {type: Spring, b0: body@, b1: body@+, k: 100}"))


def mixed(count: int) -> str:
    kinds = ["Spring, k: 100", "Damper, c: 1", "Muscle, k: 50, amplitude: 0.1, frequency: ~", "Fin, c_normal: 1"]
    ends = ["Body, m: 1, s: [@, 0]", "Point, body: frame, offset: [@, 1]", "RigidBody, m: 1, inertia: 1, s: [@, 2]"]
    lines = ["frame: {type: RigidBody, m: 1e6, inertia: 1e15}"]
    lines += [f"end{i}: {{type: {ends[i % 3]}}}".replace("@", str(i)) for i in range(count + 1)]
    lines += [f"tie{i}: {{b0: end{i}, b1: end{i + 1}, type: {kinds[i % 4]}}}".replace("~", "2") for i in range(count)]
    return model("".join(f"  {line}\n" for line in lines), dimensions=2)


def unlike(count: int) -> str:
    forms = ["-~*x + sin(t)", "~*y - x^3", "tanh(~*y) - x", "if(y > ~, 1, -1) - x", "~/(1 + x*x) - y*x"]
    return model("".join(f"  e{i}: {{type: Equations, states: {{x: 1, y: 0}}, vars: {{p{i % 50}: x*y}},"
                         f" der: {{x: '{forms[i % 5]}', y: '{forms[i // 5 % 5]} - y'}}}}\n".replace("~", f"1.{i}")
                         for i in range(count)))


def tracker(file: str, columns: Callable[[int], str], size: int = 10_000) -> Case:
    return Case(size, lambda n: model(f"  body: {{type: Body, count: {n}, m: 1, v: sin(i)}}\n"
                                      f"  out: {{type: Tracker, file: {file}, track: [{columns(n)}]}}\n", 20), 20)


def long_tracker(file: str) -> Case:
    return Case(50_000, lambda n: model("  body: {type: Body, m: 1, v: pi}\n"
                                        f"  out: {{type: Tracker, file: {file}, track: [body.s, body.v]}}\n", n), 1)


HANGERS = """components:
  Hanger:
    params: {k: 100}
    links: [top]
    vars: {drop: top.s - bob.s}
    modules:
      bob: {type: Body, m: 1, s: top.s - 1, v: 1}
      spring: {type: Spring, b0: top, b1: bob, k: k}
  Mobile:
    params: {k: 100}
    links: [top]
    modules:
      upper: {type: Hanger, top: top, k: k}
      lower: {type: Hanger, top: upper.bob, k: k/2 + upper.drop}
"""
ROOF = "  roof: {type: Body}\n"
GRAVITY = "  gravity: {type: Gravity}\n"
LAG = "lag@: {type: Equations, states: {x: '~'}, der: {x: -x}}"
BALL = ["ball@: {type: Body, m: 1, s: '0.01*~'}",
        "bounce@: {type: Event, when: 'ball@.s < 0', set: {'ball@.v': '-0.5*ball@.v'}}"]

CASES: dict[str, Case] = {
    "plain": Case(20_000, plain),
    "mixed": Case(2000, mixed),
    "wires": Case(2000, lambda n: rope(n, "k: 100 + 10*sin(t + i), l0: '1 + 0.01*rope.body[i].v.y'")),
    "star": Case(10_000, lambda n: model(
        f"  hub: {{type: Body, m: {n}}}\n"
        f"  tip: {{type: Body, count: {n}, m: 1, s: ['cos(i)', 'sin(i)', 1], v: [0, 0, 1]}}\n"
        f"  spoke: {{type: Spring, count: {n}, b0: hub, b1: 'tip[i]', k: 100}}\n", dimensions=3)),
    "rope": Case(2000, rope),
    "muscles": Case(2000, lambda n: rope(n, "type: Muscle, k: 100, amplitude: 0.1, frequency: 1 + i/last")),
    "drag": on_rope("air: {type: Drag, quadratic: 0.1, wind: [1, 'sin(t)', 0]}"),
    "force": on_rope("push: {type: Force, body: 'rope.body[*]', f: -body.v}"),
    "fins": on_rope("fin: {type: Fin, count: #, b0: 'rope.body[i]', b1: 'rope.body[i + 1]', c_normal: 1}"),
    "ground": on_rope("floor: {type: Ground, k: 1e3, friction: 0.5}"),
    "one_stats": on_rope("sway: {type: Stats, u: 'rope.body[5].s.y'}"),
    "one_when": on_rope("alarm: {type: Event, when: 'rope.body[5].s.y > 9'}"),
    "one_pid": on_rope("pid: {type: PID, error: 'rope.body[5].s.y', ki: 1, max: 1}"),
    "one_clock": on_rope("hold: {type: Equations, vars: {y: 'rope.body[5].s.y'}, every: 1e-3}"),
    "one_tracker": on_rope("out: {type: Tracker, track: ['rope.spring[5].f']}"),
    "collide": on_rope("touch: {type: Collide, k: 1e3}"),
    **both_ways("forces", 1000, "body@: {type: Body, m: 1}", "push@: {type: Force, body: 'body@', f: '~*sin(t)'}",
                "air@: {type: Drag, body: 'body@', linear: '~'}"),
    **both_ways("rigid", 1000, "top@: {type: RigidBody, m: 1, inertia: [1, 2, 3], omega: ['~', 1, 0]}",
                "tip@: {type: Point, body: 'top@', offset: [0, 0, 1]}",
                "tie@: {type: Spring, b0: roof, b1: 'tip@', k: 9}",
                "twist@: {type: Torque, body: 'top@', torque: [0, 0, 1]}", shared=ROOF, dimensions=3),
    **both_ways("components", 1000, "mobile@: {type: Mobile, top: roof, k: '100*~'}", top=HANGERS, shared=ROOF),
    **both_ways("ropes", 500, "rope@: {type: Chain, bodies: 5, from: 0, to: '~', body: {m: 1, v: i}, spring: {k: 9}}"),
    **both_ways("equations", 1000, LAG),
    "unlike": Case(1000, unlike),
    "one_equations": Case(1000, lambda n: model(
        "  all:\n    type: Equations\n    states:\n" + each(n + 1, "    x@: ~") + "    der:\n"
        + each(n, "    x@: x@+ - x@") + f"      x{n}: 0\n")),
    **both_ways("when_quiet", 500, LAG, "alarm@: {type: Event, when: 'lag@.x > 5'}"),
    **both_ways("when", 100, *BALL, shared=GRAVITY, steps=300, square=STOPS),
    **both_ways("when_auto", 100, *BALL, shared=GRAVITY, steps=300, fixed=False),
    **both_ways("at", 300, LAG, "kick@: {type: Event, at: '0.09*~', set: {'lag@.x': 1}}", square=STOPS),
    **both_ways("every", 1000, LAG, "kick@: {type: Event, every: 0.01, set: {'lag@.x': 'lag@.x + 1'}}"),
    **both_ways("switches", 300, "lag@: {type: Equations, states: {x: 0}, der: {x: '(t > 0.09*~) - x'}}",
                square=STOPS),
    **both_ways("sampled", 1000, LAG,
                "pid@: {type: PID, error: 'lag@.x', kp: 1, ki: 1, every: '1e-3*floor(40*~ - 39)'}"),
    **both_ways("off_grid", 100, LAG, "hold@: {type: Equations, vars: {y: 'lag@.x'}, every: '0.03*~'}", square=STOPS),
    **both_ways("noise", 1000, "hiss@: {type: Noise, sigma: '~', every: 1e-3}"),
    **both_ways("pid", 1000, LAG,
                "pid@: {type: PID, error: 'lag@.x', kp: '~', ki: 1, kd: 1, filter_time: 0.1, max: 2}"),
    **both_ways("filters", 1000, "filter@: {type: TransferFunction, u: 'sin(t)', num: [1], den: [1, '~', 1]}"),
    **both_ways("delays", 200, LAG, "late@: {type: Delay, u: 'lag@.x', delay: '1e-3*floor(20*~)'}"),
    **both_ways("delays_off_grid", 30, LAG, "late@: {type: Delay, u: 'lag@.x', delay: '0.02*~'}", square=STOPS),
    **both_ways("stats", 500, LAG, "stats@: {type: Stats, u: 'lag@.x'}"),
    **both_ways("tables", 500, "curve@: {type: Table, file: curve.txt, u: 't*~'}",
                "sum@: {type: Equations, states: {x: 0}, der: {x: 'curve@.y'}}"),
    **both_ways("air", 1000, "air@: {type: Atmosphere, altitude: '3e4*~*t'}",
                "sum@: {type: Equations, states: {x: 0}, der: {x: 'air@.density'}}", square=STOPS),
    **both_ways("require", 1000, LAG, "check@: {type: Require, that: 'lag@.x < 5', message: too high}"),
    "trackers": Case(80, lambda n: model(each(n, LAG, "out@: {type: Tracker, track: [lag@.x], every: 2e-3*~}")),
                     square=STOPS),
    "columns_csv": tracker("out.csv", lambda n: "'body[*].s'"),
    "columns_hdf5": tracker("out.h5", lambda n: "'body[*].s'"),
    "named_csv": tracker("out.csv", lambda n: ", ".join(f"'body[{i}].s'" for i in range(n))),
    "named_hdf5": tracker("out.h5", lambda n: ", ".join(f"{{c{i}: '2*body[{i}].s'}}" for i in range(n)), 1000),
    "rows_csv": long_tracker("out.csv"),
    "rows_hdf5": long_tracker("out.h5"),
    "cascade": Case(2000, lambda n: model(
        f"  link: {{type: Equations, count: {n}, vars: {{y: 'if(i == 0, t, 0.5*link[i - 1].y + 1)'}}}}\n"
        "  end: {type: Equations, states: {x: 0}, der: {x: 'link[-1].y'}}\n")),
    "cascade_singly": Case(2000, lambda n: model(
        each(n, "link@: {type: TransferFunction, u: link@+.y, num: [1, 1], den: [1, ~]}")
        + f"  link{n}: {{type: Equations, vars: {{y: t}}}}\n")),
    "cascade_sampled": Case(500, lambda n: model(
        each(n, "link@: {type: Equations, vars: {y: link@+.y/2 + 1}, every: 1e-3}")
        + f"  link{n}: {{type: Equations, vars: {{y: t}}}}\n")),
    "run_before": Case(1000, lambda n: model(each(n, "body@: {type: Body, m: 1, run_before: [body@+]}")
                                             + f"  body{n}: {{type: Body}}\n")),
    "params": Case(5000, lambda n: model("  body: {type: Body, m: p0}\n", top="params:\n" + each(n, "p@: p@+ + 1")
                                         + f"  p{n}: 1\n")),
    "set": Case(2000, lambda n: rope(n) + "set:\n" + each(n, "rope.spring[@].k: 100*~")),
    "set_wires": Case(2000, lambda n: rope(n) + "set:\n" + each(n, "rope.spring[@].k: 100 + ~*t")),
    "set_links": Case(2000, lambda n: rope(n, more=f"  tie: {{type: Damper, count: {n}, c: 1}}\n") + "set:\n"
                      + each(n, "tie[@].b0: rope.body[@]", "tie[@].b1: rope.body[@+]")),
    "set_settings": Case(2000, lambda n: model(counted(n, LAG, "pid@: {type: PID, error: 'lag@.x', max: 1}"))
                         + "set:\n" + each(n, "pid[@].ki: ~", "pid[@].every: 0.05")),
    "set_states": Case(1000, lambda n: model("  all: {type: Equations}\n") + "set:\n"
                       + each(n, "all.states.x@: ~", "all.der.x@: -x@")),
    "set_components": Case(1000, lambda n: model(ROOF + counted(n, "mobile@: {type: Mobile, top: roof}"), top=HANGERS)
                           + "set:\n" + each(n, "mobile[@].k: 100*~", "mobile[@].upper.bob.m: ~")),
    "component_types": Case(1000, lambda n: model(each(n, "part@: {type: Part@}"), top="components:\n" + each(
        n, "Part@: {modules: {bob: {type: Body, m: ~}, pull: {type: Gravity}}}"))),
    "wide_component": Case(1000, lambda n: model(
        "  whole: {type: Whole, " + ", ".join(f"p{i}: 2" for i in range(n)) + "}\n",
        top="components:\n Whole:\n  params:\n" + each(n, "  p@: 1") + "  modules:\n"
        + each(n, "  bob@: {type: Body, m: p@}"))),
    "initials": Case(1000, lambda n: model(
        "  all:\n    type: Equations\n    vars:\n" + each(n, "    y@: initial(t + ~)"))),
    "groups": Case(200, lambda n: model(each(n, "ball@: {type: Body, count: 9, m: 1, radius: 0.6, s: i}",
                                             "touch@: {type: Collide, body: 'ball@[*]', k: 100}",
                                             "floor@: {type: Ground, body: 'ball@[*]', k: 100}"))),
    "wide_event": Case(2000, lambda n: model(each(n, LAG) + "  reset:\n    type: Event\n    every: 0.01\n    set:\n"
                                             + each(n, "    lag@.x: ~"))),
    "listed": Case(2000, lambda n: model(each(n, "body@: {type: Body, m: 1}") + "  push: {type: Force, f: 1, body: ["
                                         + ", ".join(f"body{i}" for i in range(n)) + "]}\n")),
    "quoted_lists": Case(2000, lambda n: model(
        each(n, "body@: {type: Body, m: 1}", "push@: {type: Force, f: 1, body: '[body@]'}"))),
    "long_list": Case(2000, lambda n: model(counted(n, "body@: {type: Body, m: 'mass@'}"),
                                            top=f"params: {{mass: {list(range(1, n + 1))}}}\n")),
    "list_items": Case(2000, lambda n: model(each(n, "body@: {type: Body, m: 'mass[@]'}"),
                                             top=f"params: {{mass: {list(range(1, n + 1))}}}\n")),
    "shared_sum": Case(500, lambda n: model(counted(n, LAG) + each(
        n, "other@: {type: Equations, states: {x: 0}, der: {x: 'mean(lag[*].x) - x'}}")),
        square="each looks up the whole selection in loading"),
    "dominoes": Case(300, lambda n: model(each(n, "fall@+: {type: Event, when: fall@.fired > 0}")
                                          + "  fall0: {type: Event, at: 0.1}\n"), square="each round judges all"),
    "switches_auto": Case(100, lambda n: model(
        each(n, "lag@: {type: Equations, states: {x: 0}, der: {x: '(t > 0.09*~) - x'}}"), fixed=False)),
    "sums": Case(1000, lambda n: rope(n, more=each(
        n - 5, "sum@: {type: Equations, states: {x: 0}, der: {x: 'sum(rope.body[@:@ + 5].kinetic)'}}"))),
    "mean_field": Case(1000, lambda n: model(
        f"  cell: {{type: Equations, count: {n}, states: {{x: i}}, der: {{x: 'mean(sin(cell[*].x)) - x'}}}}\n")),
    "denormals": Case(10_000, lambda n: model(counted(n, LAG).replace("-x", "-1e3*x").replace("'(1", "'1e-300*(1"))),
    **{f"api_{calls}": Case(1000, plain, steps, calls) for calls, steps in
       {"build": 1, "dismantle": 1, "replace": 1, "grow": 10, "set": 1, "get": 1,
        "control": 20, "legs": 100, "save": 1}.items()},
}
