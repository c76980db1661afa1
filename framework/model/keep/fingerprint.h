// Telling whether a checkpoint is of this model, by a hash of each thing that the model says. Neither the order of
// anything nor the spelling of an expression counts, and a param counts only where it is read.
#ifndef SINEW_MODEL_KEEP_FINGERPRINT_H
#define SINEW_MODEL_KEEP_FINGERPRINT_H

#include "base/archive.h"
#include "model/model.h"

typedef struct sinew_named_array {
    const char *path;
    sinew_array *array;
} sinew_named_array;

// The arrays of modules in the order of their paths. A module with a link to many stands for its members.
typedef struct sinew_inventory {
    sinew_model *model;
    sinew_named_array *items;
    size_t count;
    uint32_t *firsts; // by array id: how many instances come before it
} sinew_inventory;

// In scratch memory.
sinew_inventory sinew_take_inventory(sinew_model *model);
uint64_t sinew_fingerprint_of(sinew_model *model, const sinew_value *value);
// Saves the fingerprints, or refuses the archive and names one that differs.
void sinew_archive_fingerprints(const sinew_inventory *inventory, sinew_archive *archive, const char *integrator);

#endif
