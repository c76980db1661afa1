// Adding and removing modules in a run without a new build.
//
// Modules that were added together and use each other, as a particle and its drag do, are a *family*. One that acts on
// nothing else leaves its rows and wires behind as a *vacancy*, and a new family of the same kind moves in. When none
// is left, the next build makes spare ones in proportion to the families, so builds grow rare.
//
// The kernels and the islands still run the vacant rows. They are kept a copy of one live family, their *twin*, so that
// they can do nothing that the model does not do anyway, such as blow up. Only running, reading and writing put up with
// vacancies: any other call builds the model anew without them.
#ifndef SINEW_API_VACANCIES_VACANCIES_H
#define SINEW_API_VACANCIES_VACANCIES_H

#include "model/model.h"
#include <sinew/sinew.h>

// Per build.
typedef struct sinew_vacancies {
    struct sinew_family_index *index;        // made when first needed
    sinew_declarations arrivals, departures; // since the simulation was last made ready
    sinew_declarations admitted;             // that have rows, and have not run yet
    size_t count, turnover;                  // of vacant families; of arrivals so far
    bool outdated;                           // some vacancy is no copy of its twin
} sinew_vacancies;

static inline bool sinew_have_modules_moved(const sinew_vacancies *vacancies) {
    return vacancies->arrivals.count > 0 || vacancies->departures.count > 0;
}

// Whether the rows are no longer those that a build would give.
static inline bool sinew_are_rows_stale(const sinew_vacancies *vacancies) {
    return vacancies->count > 0 || vacancies->turnover > 0 || sinew_have_modules_moved(vacancies);
}

// These return false if the change needs a new build. The first is for a module that was added, or set before it ran.
bool sinew_note_arrival(sinew_sim *sim, sinew_declaration *declaration);
bool sinew_note_departure(sinew_sim *sim, sinew_declaration *declaration);
// Takes the rows from the departures, and gives rows to the arrivals.
bool sinew_move_modules(sinew_sim *sim);
// If that fails: declares modules for the new build, which are to depart as soon as it is done.
void sinew_declare_spares(sinew_sim *sim, sinew_declarations *spares);

// The program has written to the array.
void sinew_note_write_to(sinew_sim *sim, const sinew_array *array);
// Before a run goes on, if the vacancies are outdated. Returns false if some have no twin.
bool sinew_follow_twins(sinew_sim *sim);
// Whether an expression could reach a vacant row, through a link to all.
bool sinew_may_see_vacancies(sinew_sim *sim, const char *expression);

#endif
