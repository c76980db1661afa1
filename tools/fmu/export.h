// The side of FMI export that runs in the command. recipe.h has the design.
#ifndef SINEW_FMU_EXPORT_H
#define SINEW_FMU_EXPORT_H

#include "recipe.h"

// All of these raise their errors in the scope, and take memory from it.

// Gives the prepared model these inputs and outputs, and the recipe its variables. The lists end in NULL, or are NULL.
// With no outputs, they are what the model tracks.
void sinew_choose_ports(fmu_scope *scope, sinew_sim *sim, sinew_recipe *recipe, const char *const *inputs,
                        const char *const *outputs);

// modelDescription.xml.
const char *sinew_describe_fmu(fmu_scope *scope, const sinew_recipe *recipe, const char *identifier);

// The attributes of the unit's BaseUnit element, or NULL if it is not understood.
const char *sinew_base_unit(fmu_scope *scope, const char *unit);

// Completes the recipe and writes the FMU. The model's files are the inputs of the simulation from `first_file` on.
// Returns the version of glibc that it needs.
const char *sinew_package_fmu(fmu_scope *scope, sinew_sim *sim, sinew_recipe *recipe, size_t first_file,
                              const char *path);

#endif
