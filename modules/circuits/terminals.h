// The two ends of an electrical part. Its voltage is that of p less that of n, and its current runs from p to n.
#ifndef SINEW_CIRCUITS_TERMINALS_H
#define SINEW_CIRCUITS_TERMINALS_H

#include <sinew/module.h>

#define SINEW_TERMINALS                                                                                                \
    LINK(p, NEEDS("a Node"), READ(real, v), REACT(real, i, n)), LINK(n, NEEDS("a Node"), READ(real, v), ADD(real, i))

#endif
