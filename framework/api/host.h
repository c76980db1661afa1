// What a front end inside the library, such as the YAML loader, needs of a simulation beyond sinew.h.
#ifndef SINEW_API_HOST_H
#define SINEW_API_HOST_H

#include "base/files.h"
#include "native/plugin.h"
#include <sinew/sinew.h>

// Memory that lives as long as the simulation, for sources that places point into. Its fault is the simulation's.
sinew_arena *sinew_sim_arena(sinew_sim *sim);
sinew_files *sinew_sim_files(sinew_sim *sim);
const sinew_plugins *sinew_sim_plugins(const sinew_sim *sim);
// The definitions of the components, then NULL.
const sinew_value *sinew_sim_component_at(const sinew_sim *sim, size_t index);
// Locks a file against other runs until the simulation is destroyed; or with NULL, the outputs until the run ends.
sinew_status sinew_sim_reserve(sinew_sim *sim, const char *path);
// Whether it has completed a step of its own.
bool sinew_sim_under_way(const sinew_sim *sim);
// Those that step in its place, or 0. Each call that runs it ends by visiting them all.
size_t sinew_sim_island_count(const sinew_sim *sim);
// These say how the simulation is slow for want of an optional feature, or return NULL: from the prepared model, and
// from what its runs have met so far.
const char *sinew_sim_foresee_lack(const sinew_sim *sim);
const char *sinew_sim_lack(const sinew_sim *sim);
// As sinew_set(), but errors blame "--set".
sinew_status sinew_sim_set_option(sinew_sim *sim, const char *path, const char *expression);
// The place to blame for what the model as a whole lacks, such as `run.end`.
void sinew_sim_set_origin(sinew_sim *sim, sinew_place place);

#endif
