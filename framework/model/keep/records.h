// What a running model remembers, into a checkpoint and out of it. Elements are stored in an order that depends on
// neither the rows nor the order of the modules.
#ifndef SINEW_MODEL_KEEP_RECORDS_H
#define SINEW_MODEL_KEEP_RECORDS_H

#include "model/keep/fingerprint.h"

// States, held values, constant inputs and initial() values. Restored ones take effect by being carried to a new build.
void sinew_archive_values(const sinew_inventory *inventory, sinew_archive *archive);
// A vector that is laid out like the states, from SINEW_FIRST_STATE on, as the record "<kind> <state>" for each.
void sinew_archive_like_states(const sinew_inventory *inventory, sinew_archive *archive, const char *kind,
                               double *vector);
// Private data, through the SINEW_ARCHIVE hooks, and where the observers stand.
void sinew_archive_modules(const sinew_inventory *inventory, sinew_archive *archive);
// Whether private data of the type may change as it runs, with no way to save them.
bool sinew_would_lose_data(const sinew_type *type);
// A module that has such data by now, or NULL.
const sinew_array *sinew_find_unarchivable(const sinew_model *model);
// Refuses it.
void sinew_check_archivable(sinew_model *model);

#endif
