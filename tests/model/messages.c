// What people bring from Simulink, Modelica and MuJoCo gets a message that leads to the fix.
#include "../support.h"

#define START "run: {end: 1}\nmodules:\n  b: {type: Body, m: 1}\n"

// Without the line of the model that it quotes.
static const char *cause_of(const char *model) {
    const char *message = refusal(model);
    return format("%.*s", (int)strcspn(message, "\n"), message);
}

Test(messages, for_types_and_keys) {
    const char *const cases[][2] = {
        {"Gain", "no such block"},
        {"Integrator", "an integral is a state"},
        {"Scope", "'Tracker'"},
        {"SineWave", "an expression of t"},
        {"Saturation", "clamp("},
        {"Mass", "'Body'"},
        {"Fixed", "no mass"},
        {"Relay", "'Hysteresis'"},
        {"LookupTable", "'Table'"},
        {"TransportDelay", "'Delay'"},
        {"UnitDelay", "sample and hold"},
        {"Rope", "'Cable'"},
        {"geom", "'radius'"},
        {"PIDController", "'PID'"},
        {"Body, mass: 1", "'m'?"},
        {"Body, pos: 1", "'s'?"},
        {"Body, size: 1", "'radius'?"},
        {"Body, speed: 1", "'v'?"},
        {"Body, v0: 1", "'v'?"},
        {"Body, fixed: true", "leave out 'm'"},
        {"Body, inertia: 1", "use a RigidBody"},
        {"Body, s: {start: 1}", "is its start"},
        {"Body, sail: 1", "choose from m,"},
        {"Spring, stiffness: 1", "'k'?"},
        {"Spring, d: 1", "'c'?"},
        {"Spring, flange_a: b", "'b0'?"},
        {"Spring, b2: b", "'b0' and 'b1'"},
        {"Spring, s_rel0: 1", "'l0'?"},
        {"Spring, length: 1", "'l0'?"},
        {"Spring, b0: world, b1: b, k: 1", "add world: {type: Body}"},
        {"Spring, b0: b.flange, b1: b, k: 1", "with no port"},
        {"Ground, mu: 1", "'friction'?"},
        {"Ground, angle: 1", "give a 'normal'"},
        {"Lookup2D", "'Map'?"},
        {"Collide, mu: 1", "'friction'?"},
        {"Gravity, gravity: -9.81", "positive for a pull"},
        {"PID, setpoint: 1", "goal - plant.y"},
        {"PID, Ti: 1", "kp/Ti"},
        {"PID, Ts: 1", "'every'?"},
        {"TransferFunction, numerator: [1], den: [1]", "'num'?"},
        {"TransferFunction, u: 1, num: [1], den: [1 2 1]", "[1, 2]"},
        {"Table, repeat: true", "'period'"},
        {"Tracker, signals: [b.s]", "'track'?"},
        {"Tracker, track: [b.x]", "'s'?"},
        {"Tracker, track: [b.speed]", "norm()"},
        {"Tracker, track: [b]", "as in .s"},
        {"Event, reinit: {b.v: 0}", "'set'?"},
        {"Equations, states: {x: 1}, der: {der(x): 1}", "bare name"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        CONTAINS(cause_of(format(START "  x: {type: %s}\n", cases[k][0])), cases[k][1]);
}

Test(messages, for_the_tension_of_a_cable) {
    CONTAINS(cause_of(START "  a: {type: Body, s: 5}\n  rope: {type: Cable, b0: a, b1: b, k: 1}\n"
                            "  x: {type: Tracker, track: [rope.tension]}\n"),
             "the tension is minus that");
}

Test(messages, for_expressions) {
    const char *const cases[][2] = {
        {"time", "'t'?"},
        {"der(b.s)", "'der'"},
        {"pre(b.s)", "leave this out"},
        {"if t > 1 then 1 else 0", "if(condition, a, b)"},
        {"t <> 1", "'!='"},
        {"b.s .* b.v", "item by item"},
        {"mod(t, 2)", "a % b"},
        {"rand()", "'uniform'?"},
        {"sgn(t)", "'sign'?"},
        {"Modelica.Constants.pi", "no prefix"},
        {"np.sin(t)", "no prefix"},
        {"b.s(1)", "s[0]"},
        {"e^t", "exp(x)"},
        {"sind(t)", "sin(30 deg)"},
        {"b(1).s", "b[0]"},
        {"[1, 2]'", "transpose(A)"},
        {"s", "as in b.s"},
        {"b.s.y", "'dimensions: 1'"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        CONTAINS(cause_of(format(START "  x: {type: Equations, vars: {y: \"%s\"}}\n", cases[k][0])), cases[k][1]);
}

Test(messages, for_sections) {
    const char *const cases[][2] = {
        {"run: {StopTime: 1}", "'end'?"},       {"run: {timestep: 1}", "'dt'?"},
        {"run: {RelTol: 1}", "'rtol'?"},        {"run: {end: 1, integrator: dassl}", "'bdf'?"},
        {"run: {gravity: 1}", "type: Gravity"}, {"connections: []", "names what it links to"},
        {"worldbody: {}", "'modules'?"},        {"experiment: {}", "'run'?"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        CONTAINS(cause_of(format("%s\nmodules: {}\n", cases[k][0])), cases[k][1]);
}
