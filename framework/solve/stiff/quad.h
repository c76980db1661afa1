// Four doubles at once. Wider generic vectors would spill from the registers of AVX2.
#ifndef SINEW_SOLVE_STIFF_QUAD_H
#define SINEW_SOLVE_STIFF_QUAD_H

#include <sinew/machinery.h>

enum { SINEW_QUAD = 4 };

// Through a pointer, it may lie at any double's address.
typedef double sinew_quad __attribute__((vector_size(SINEW_QUAD * sizeof(double)), aligned(8), may_alias));

#define SINEW_QUAD_AT(address) (*(sinew_quad *)(address))
#endif
