// Products with the Jacobian of the outputs by the inputs.
#include "instance.h"

#include <stdlib.h>

typedef struct product {
    sinew_fmu *fmu;
    sinew_fmu_references outputs, inputs;
    bool adjoint;
    const double *seed;
    double *result;
} product;

// Inputs and outputs are never lists, so each has one number.
static void check_references(sinew_fmu *fmu, sinew_fmu_references references, sinew_causality causality) {
    if (references.size != references.count)
        fmu_refuse(&fmu->scope, "these variables do not have as many values as the call says");
    for (const uint32_t *each = references.items; each < references.items + references.count; each++) {
        if (*each >= fmu->recipe.starts.count) fmu_refuse(&fmu->scope, "no variable has the value reference %u", *each);
        if (fmu->variables[*each]->causality != causality)
            fmu_refuse(&fmu->scope, "derivatives are of outputs by inputs, and %s is no %s",
                       fmu->variables[*each]->name, causality == SINEW_FMU_INPUT ? "input" : "output");
    }
}

// Returns the length of its rows.
static size_t find_jacobian(sinew_fmu *fmu) {
    size_t width = 0;
    for (size_t k = 0; k < fmu->recipe.inputs.count; k++) width += fmu->recipe.inputs.items[k].width;
    if (fmu->known == SINEW_FMU_JACOBIAN) return width;
    sinew_fmu_start(fmu);
    if (!sinew_fmu_find_outputs(fmu)) fmu_raise_again(&fmu->scope);
    if (!fmu->jacobian) fmu->jacobian = calloc(fmu->recipe.output_count * width + 1, sizeof(double));
    if (!fmu->jacobian) fmu_raise(&fmu->scope, SINEW_FAILED, "out of memory");
    sinew_fmu_check(fmu, sinew_read_jacobian(fmu->sim, NULL, fmu->jacobian));
    fmu->known = SINEW_FMU_JACOBIAN;
    return width;
}

static void multiply(void *context) {
    const product *job = context;
    sinew_fmu *fmu = job->fmu;
    check_references(fmu, job->outputs, SINEW_FMU_OUTPUT);
    check_references(fmu, job->inputs, SINEW_FMU_INPUT);
    const size_t width = find_jacobian(fmu);
    for (size_t k = 0; k < (job->adjoint ? job->inputs : job->outputs).count; k++) job->result[k] = 0;
    for (size_t row = 0; row < job->outputs.count; row++)
        for (size_t column = 0; column < job->inputs.count; column++) {
            const sinew_fmu_variable *output = fmu->variables[job->outputs.items[row]];
            const uint32_t input = job->inputs.items[column];
            const double seed = job->seed[job->adjoint ? row : column];
            const double slope = fmu->jacobian[output->source * width + input - SINEW_FMU_FIRST_INPUT];
            if (seed == 0) continue;
            if (!isfinite(slope))
                fmu_refuse(&fmu->scope, "there is no derivative here: %s jumps, or is not finite, as %s moves",
                           output->name, fmu->variables[input]->name);
            job->result[job->adjoint ? column : row] += seed * slope;
        }
}

// NOLINTBEGIN(readability-non-const-parameter): multiply() writes the result
fmi_status sinew_fmu_differentiate(sinew_fmu *fmu, sinew_fmu_references outputs, sinew_fmu_references inputs,
                                   bool adjoint, const double *seed, double *result) {
    if (fmu && fmu->recipe.indirect_outputs > 0) return sinew_fmu_decline(fmu, "derivatives");
    return sinew_fmu_perform(fmu, "give derivatives",
                             SINEW_FMU_ANY_PHASE & ~(SINEW_FMU_INSTANTIATED | SINEW_FMU_FAILED), multiply,
                             &(product){fmu, outputs, inputs, adjoint, seed, result});
}
// NOLINTEND(readability-non-const-parameter)
