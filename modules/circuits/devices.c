#include "terminals.h"

SINEW_MODULE(Diode, "Shockley's diode, from p to n: i = Is (exp(v/Vt) - 1)",
             INPUT(real, Is, "A", "saturation current", REQUIRED, POSITIVE),
             INPUT(real, Vt, "V", "thermal voltage, times the ideality factor", REQUIRED, POSITIVE),
             INPUT(real, G_off, "S", "a conductance in parallel", NOT_NEGATIVE, DEFAULT(0)),
             OUTPUT(real, v, "V", "voltage"), OUTPUT(real, i, "A", "current"), SINEW_TERMINALS)

// While it blocks, the exponential is flat to rounding, and no current could tell the voltage. A trace of slope mends
// that. As a share of Is/Vt it suits any scale, and leaves the law true to a millionth out to 1000 Vt.
SINEW_UPDATE(Diode) {
    self->v = self->p.v - self->n.v;
    real x = self->v / self->Vt;
    self->i = self->n.i = self->Is * (expm1(x) + 1e-9 * x) + self->G_off * self->v;
}

SINEW_MODULE(Switch, "Joins two nodes while it is closed", INPUT(real, closed, "1", "true while it conducts", REQUIRED),
             INPUT(real, R_on, "ohm", "resistance while it is closed", NOT_NEGATIVE, DEFAULT(1e-6)),
             INPUT(real, G_off, "S", "conductance while it is open", NOT_NEGATIVE, DEFAULT(1e-9)),
             UNKNOWN(real, i, misfit, "A", "current",
                     IF_UNDETERMINED("a Switch that shorts a source or a Capacitor needs an 'R_on' above 0")),
             OUTPUT(real, v, "V", "voltage"), OUTPUT(real, misfit, "", "of the law that holds"), SINEW_TERMINALS)

SINEW_UPDATE(Switch) {
    self->v = self->p.v - self->n.v;
    self->misfit = self->closed != 0 ? self->v - self->R_on * self->i : self->G_off * self->v - self->i;
    self->n.i = self->i;
}

SINEW_MODULE(OpAmp, "An ideal amplifier, which drives its output until its inputs agree",
             INPUT(real, gain, "1", "of the output over the difference of the inputs", POSITIVE, DEFAULT(inf)),
             UNKNOWN(real, i, gap, "A", "current into the output node",
                     IF_UNDETERMINED("an OpAmp needs feedback from its output to an input")),
             OUTPUT(real, gap, "V", "between the inputs, less what the gain allows"),
             LINK(p, NEEDS("a Node"), READ(real, v)), LINK(n, NEEDS("a Node"), READ(real, v)),
             LINK(out, NEEDS("a Node"), READ(real, v), ADD(real, i)))

SINEW_UPDATE(OpAmp) {
    self->gap = self->p.v - self->n.v - self->out.v * inverse(self->gain);
    self->out.i = self->i;
}
