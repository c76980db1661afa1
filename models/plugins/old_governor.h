// Stands for old code that cannot be changed: a PI controller that keeps its memory in a global, as Fortran's COMMON.
struct governor_memory {
    double integral;
    int saturated;
} governor;

double govern(double error, double period) {
    const double demand = 0.5 * error + governor.integral;
    governor.saturated = demand < 0 || demand > 1;
    if (!governor.saturated) governor.integral += 0.4 * error * period;
    return demand < 0 ? 0 : demand > 1 ? 1 : demand;
}
