// Water in a network of pipes. The junctions' heads and the pipes' flows are unknowns.
#include <sinew/module.h>

SINEW_MODULE(Junction, "Where pipes meet",
             UNKNOWN(real, head, inflow, "m", "height of the water; given, it is a reservoir", UNLESS_GIVEN,
                     IF_UNDETERMINED("a network needs a Junction with a given 'head'")),
             SUM(real, inflow, "m^3/s", "what the pipes bring"))

SINEW_MODULE(Pipe, "Loses head as the square of its flow",
             INPUT(real, loss, "s^2/m^5", "coefficient", REQUIRED, POSITIVE),
             UNKNOWN(real, flow, excess, "m^3/s", "from a to b"), OUTPUT(real, excess, "m", "head that is left over"),
             LINK(a, READ(real, head), REACT(real, inflow, b)), LINK(b, READ(real, head), ADD(real, inflow)))

SINEW_UPDATE(Pipe) {
    self->excess = self->a.head - self->b.head - self->loss * self->flow * fabs(self->flow);
    self->b.inflow = self->flow;
}
