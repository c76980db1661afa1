#include "terminals.h"

SINEW_MODULE(VoltageSource, "Holds a voltage, whatever current that takes", INPUT(real, v, "V", "voltage", REQUIRED),
             UNKNOWN(real, i, gap, "A", "current, which is negative while it delivers",
                     IF_UNDETERMINED("ideal sources cannot be in parallel or in a loop, nor join two Nodes that have a "
                                     "given 'v', so put a Resistor in series")),
             OUTPUT(real, gap, "V", "the voltage of the nodes less its own"), SINEW_TERMINALS)

SINEW_UPDATE(VoltageSource) {
    self->gap = self->p.v - self->n.v - self->v;
    self->n.i = self->i;
}

SINEW_MODULE(CurrentSource, "Drives a current, whatever voltage that takes",
             INPUT(real, i, "A", "current, through it from p to n", REQUIRED), OUTPUT(real, v, "V", "voltage"),
             SINEW_TERMINALS)

SINEW_UPDATE(CurrentSource) {
    self->v = self->p.v - self->n.v;
    self->n.i = self->i;
}
