// Ctrl-C, SIGTERM and SIGHUP, turned into a stop at a whole step.
#ifndef SINEW_CLI_INTERRUPT_H
#define SINEW_CLI_INTERRUPT_H

#include <sinew/sinew.h>

void catch_interrupts(sinew_sim *sim);
bool was_interrupted(void);
// Stops catching. If a signal came, the process now dies of it, so that a calling shell or script stops too.
void release_interrupts(void);

#endif
