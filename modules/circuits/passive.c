// A node, and the linear parts.
#include "terminals.h"

SINEW_MODULE(
    Node, "A place in a circuit, where the currents add up to zero",
    UNKNOWN(real, v, i, "V", "voltage; if given, it is a source against earth", UNLESS_GIVEN,
            IF_UNDETERMINED("a circuit floats unless it reaches a Node with a given 'v', such as {type: Node, v: 0}")),
    SUM(real, i, "A", "the current that the parts bring in"))

SINEW_MODULE(Resistor, "Passes a current in proportion to its voltage",
             INPUT(real, R, "ohm", "resistance", REQUIRED, POSITIVE), OUTPUT(real, v, "V", "voltage"),
             OUTPUT(real, i, "A", "current"), SINEW_TERMINALS)

SINEW_UPDATE(Resistor) {
    self->v = self->p.v - self->n.v;
    self->i = self->n.i = self->v / self->R;
}

SINEW_MODULE(Capacitor, "Stores charge", INPUT(real, C, "F", "capacitance", REQUIRED, POSITIVE),
             STATE(real, v, v_rate, "V", "voltage"), UNKNOWN(real, i, gap, "A", "current"),
             OUTPUT(real, v_rate, "V/s", "rate of the voltage"),
             OUTPUT(real, gap, "V", "the voltage of the nodes less its own"), SINEW_TERMINALS)

SINEW_UPDATE(Capacitor) {
    self->gap = self->p.v - self->n.v - self->v;
    self->v_rate = self->i / self->C;
    self->n.i = self->i;
}

SINEW_MODULE(Inductor, "Stores flux", INPUT(real, L, "H", "inductance", REQUIRED, POSITIVE),
             STATE(real, i, i_rate, "A", "current"), OUTPUT(real, v, "V", "voltage"),
             OUTPUT(real, i_rate, "A/s", "rate of the current"), SINEW_TERMINALS)

SINEW_UPDATE(Inductor) {
    self->v = self->p.v - self->n.v;
    self->i_rate = self->v / self->L;
    self->n.i = self->i;
}
