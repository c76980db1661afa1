// An input that breaks cycles, as a Delay's does, need not break one where there is none. If it is computed first all
// the same, the module can take part in an implicit step.
#include "plan/order.h"

enum { MOST_IN_SERIES = 8 }; // each one makes its elements of the node wait for a pass of their own

static bool is_undecided(const sinew_variable *input, uint32_t row) {
    return input->current && input->withheld[row] && !input->current[row];
}

static bool list_candidates(sinew_model *model, sinew_passes passes, sinew_variables *inputs) {
    for (const sinew_pass *pass = passes.items; pass && pass < passes.items + passes.count; pass++) {
        const sinew_table *table = pass->node->early && pass->needed ? pass->node->table : NULL;
        if (!table || !table->withholds || sinew_is_traced(table->law)) continue;
        SINEW_EACH_NAMED(sinew_variable, input, table->variable_names) {
            if (!input->field.feeds_through || !input->wired || input->current) continue;
            input->current = SINEW_NEW(&model->build, bool, table->rows);
            SINEW_APPEND(&model->scratch, *inputs, input);
        }
    }
    return inputs->count > 0;
}

// Marks the cells that hang on the output of an instance with an undecided input.
static void mark_doubtful(sinew_model *model, sinew_passes passes, bool *doubtful) {
    sinew_accesses accesses = {0};
    for (const sinew_pass *pass = passes.items; pass && pass < passes.items + passes.count; pass++)
        for (size_t k = 0; k < pass->count; k++) {
            const uint32_t element = sinew_pass_element(pass, k);
            bool doubt = false;
            if (pass->node->early)
                SINEW_EACH_NAMED(sinew_variable, input, pass->node->table->variable_names)
                    doubt |= is_undecided(input, element);
            accesses.count = 0;
            sinew_list_accesses(model, pass->node, element, false, &model->scratch, &accesses);
            for (size_t j = 0; j < accesses.count; j++)
                doubt |= accesses.items[j].kind == SINEW_READS && doubtful[accesses.items[j].cell];
            for (size_t j = 0; doubt && j < accesses.count; j++)
                doubtful[accesses.items[j].cell] |= accesses.items[j].kind != SINEW_READS;
        }
}

// An input that is free of doubt can be part of no cycle. Returns whether there was one.
static bool decide(sinew_variable *input, const bool *doubtful) {
    bool any = false;
    for (uint32_t row = 0; row < input->table->rows; row++) {
        bool safe = is_undecided(input, row);
        for (uint32_t k = 0; k < input->width; k++) safe &= !doubtful[sinew_cell_of(input, k, row)];
        input->current[row] |= safe;
        any |= safe;
    }
    return any;
}

bool sinew_keep_inputs_current(sinew_model *model, sinew_passes passes) {
    if (model->spec->tuned) return false; // a gradient needs the true past, which such a step does not read
    const sinew_arena mark = model->scratch;
    sinew_variables inputs = {0};
    int rounds = 0;
    for (bool more = list_candidates(model, passes, &inputs); more && rounds < MOST_IN_SERIES; rounds += more) {
        bool *doubtful = SINEW_NEW(&model->scratch, bool, model->graph->cell_count);
        mark_doubtful(model, passes, doubtful);
        more = false;
        for (size_t k = 0; k < inputs.count; k++) more |= decide(inputs.items[k], doubtful);
    }
    sinew_rewind(&model->scratch, mark);
    return rounds > 0;
}
