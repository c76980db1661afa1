// Adding and removing instances in a run without a new build.
//
// An instance that can act on nothing else leaves its row behind as a *vacancy*, and a new one of its type moves in.
// When none is left, the next build makes spare rows in proportion to the instances, so builds grow rare.
//
// The kernels still run the vacant rows. Each is kept a copy of one live instance, its *twin*, so that it can do
// nothing that the model does not do anyway, such as blow up. Only running, reading and writing put up with vacancies:
// any other call builds the model anew without them.
#ifndef SINEW_API_VACANCIES_H
#define SINEW_API_VACANCIES_H

#include "model/model.h"
#include <sinew/sinew.h>

typedef SINEW_LIST_OF(sinew_declaration *) sinew_declarations;

// Per build.
typedef struct sinew_vacancies {
    struct sinew_vacant_rows **by_table; // made when first needed
    sinew_declarations arrivals;         // that await a row
    sinew_declarations admitted;         // that have one, and have not run yet
    size_t count, turnover;              // of vacant rows; of arrivals so far
    bool moved;                          // something has come or gone since the simulation was last made ready
} sinew_vacancies;

// Whether the rows are no longer those that a build would give.
static inline bool sinew_are_rows_stale(const sinew_vacancies *vacancies) {
    return vacancies->count > 0 || vacancies->turnover > 0 || vacancies->moved;
}

// These return false if the change needs a new build. The first is for a module that was added, or set before it ran.
bool sinew_await_row(sinew_sim *sim, sinew_declaration *declaration);
bool sinew_vacate_row(sinew_sim *sim, sinew_declaration *declaration);
// Gives the arrivals their rows. If it returns false, it may have declared `spares` for the new build.
bool sinew_admit_arrivals(sinew_sim *sim, sinew_declarations *spares);
// In that build, once the model has its initial values. It returns false if some spare has no twin.
bool sinew_vacate_spares(sinew_sim *sim, sinew_declarations spares);
// Before a run goes on.
void sinew_follow_twins(sinew_sim *sim);
// Whether an expression could reach a vacant row, through a link to many.
bool sinew_may_see_vacancies(sinew_sim *sim, const char *expression);

#endif
