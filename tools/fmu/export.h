// The side of FMI export that runs in the command. recipe.h has the design.
#ifndef SINEW_FMU_EXPORT_H
#define SINEW_FMU_EXPORT_H

#include "recipe.h"

// All of these raise the simulation's faults, and take memory that lasts as long as it does.

// Gives the prepared model these inputs and outputs, and the recipe its variables. The lists end in NULL, or are NULL.
// With no outputs, they are what the model tracks.
void sinew_choose_ports(sinew_sim *sim, sinew_recipe *recipe, const char *const *inputs, const char *const *outputs);

// What other values of the parameters could connect to any input.
typedef struct sinew_choices {
    SINEW_LIST_OF(uint32_t) cells;
    const bool *outputs; // by source
    bool shape;          // they may change a count or a link, and so anything
} sinew_choices;

// In scratch memory. Where the parameters decide whether an input feeds through, it is withheld no longer.
sinew_choices sinew_find_choices(sinew_sim *sim, const sinew_recipe *recipe);
// Gives each output the inputs that it depends on. The simulation is not fit to run afterwards.
void sinew_find_dependencies(sinew_sim *sim, sinew_recipe *recipe);

// modelDescription.xml.
const char *sinew_describe_fmu(sinew_sim *sim, const sinew_recipe *recipe, const char *identifier);

// The attributes of the unit's BaseUnit element, or NULL if it is not understood.
const char *sinew_base_unit(sinew_arena *arena, const char *unit);

// Completes the recipe and writes the FMU. The model's files are the inputs of the simulation from `first_file` on.
void sinew_package_fmu(sinew_sim *sim, sinew_recipe *recipe, size_t first_file, const char *path);

#endif
