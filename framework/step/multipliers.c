#include "step/multipliers.h"

typedef struct sinew_incidence {
    uint32_t row, cell;
    uint32_t next; // effect on the same cell, from 1
    double weight;
} incidence;

void sinew_begin_multipliers(sinew_multipliers *system, sinew_model *model, size_t count) {
    if (!system->first_effect) system->first_effect = SINEW_NEW(&model->build, uint32_t, model->graph->cell_count);
    for (size_t k = 0; k < system->effects.count; k++) system->first_effect[system->effects.items[k].cell] = 0;
    system->effects.count = system->terms.count = 0;
    system->matrix.arena = &model->build;
    sinew_begin_skyline(&system->matrix, count);
}

size_t sinew_add_multiplier(sinew_multipliers *system) {
    const size_t row = system->matrix.rows.count;
    SINEW_APPEND(system->matrix.arena, system->matrix.rows, (sinew_skyline_row){.first = row});
    return row;
}

void sinew_add_effect(sinew_multipliers *system, size_t row, uint32_t cell, double weight) {
    if (weight == 0) return;
    SINEW_APPEND(system->matrix.arena, system->effects,
                 (incidence){(uint32_t)row, cell, system->first_effect[cell], weight});
    system->first_effect[cell] = (uint32_t)system->effects.count;
}

void sinew_add_term(sinew_multipliers *system, size_t row, uint32_t cell, double weight) {
    if (weight != 0) SINEW_APPEND(system->matrix.arena, system->terms, (incidence){(uint32_t)row, cell, 0, weight});
}

void sinew_couple_multipliers(sinew_multipliers *system) {
    const incidence *effects = system->effects.items;
    for (size_t k = 0; k < system->terms.count; k++) {
        const incidence term = system->terms.items[k];
        for (uint32_t next = system->first_effect[term.cell]; next; next = effects[next - 1].next)
            sinew_add_to_skyline(&system->matrix, term.row, effects[next - 1].row,
                                 term.weight * effects[next - 1].weight);
    }
}

double sinew_effect_on(const sinew_multipliers *system, uint32_t cell, size_t first) {
    const incidence *effects = system->effects.items;
    double sum = 0;
    for (uint32_t next = system->first_effect[cell]; next; next = effects[next - 1].next)
        if (effects[next - 1].row >= first)
            sum += effects[next - 1].weight * system->matrix.rows.items[effects[next - 1].row].value;
    return sum;
}
