// Saying what is wrong in the model's own names.
#include "base/sets.h"
#include "model/cells.h"
#include "model/hooks/hook.h"
#include "model/table.h"
#include "unknowns/system.h"
#include "unknowns/unknowns.h"

enum { MOST_NAMED = 6 };

static const double least_share = 0.05; // of the heaviest row, for another to be named with it

const char *sinew_equation_name(const sinew_unknowns *system, uint32_t equation, uint32_t order,
                                const sinew_place **place) {
    const sinew_equation *own = &system->equations.items[equation];
    const char *name = sinew_cell_name(system->model, own->residual ? own->residual : own->unknown, place);
    return order > 0 ? sinew_print(&system->model->scratch, "the rate of %s", name) : name;
}

const char *sinew_list_cells(sinew_model *model, const uint32_t *cells, size_t count, const char **hints) {
    const char *text = "";
    for (size_t k = 0; k < count && k < MOST_NAMED; k++) {
        const char *hint = sinew_variable_at(model, cells[k])->field.if_undetermined;
        text = sinew_print(&model->scratch, "%s%s%s", text,
                           k == 0          ? ""
                           : k + 1 < count ? ", "
                                           : " and ",
                           sinew_cell_name(model, cells[k], NULL));
        if (hints && hint && !strstr(*hints, hint)) *hints = sinew_print(&model->scratch, "%s; %s", *hints, hint);
    }
    return count > MOST_NAMED ? sinew_print(&model->scratch, "%s and %zu more", text, count - MOST_NAMED) : text;
}

const char *sinew_list_heavy_rows(const sinew_unknowns *system, const sinew_equation_block *block,
                                  const double *weights, uint32_t heaviest) {
    sinew_model *model = system->model;
    uint32_t count = 0, previous = 0;
    const char *text = "", *last = NULL;
    for (uint32_t k = 0; k < block->row_count; k++) {
        const uint32_t cell = system->equations.items[block->rows[k].equation].residual;
        if (!cell || !(weights[k] > least_share * weights[heaviest])) continue;
        const sinew_variable *variable = sinew_variable_at(model, cell);
        const uint32_t row = sinew_row_of_cell(variable, cell);
        if (variable->cell + row == previous) continue; // another component of the same vector
        previous = variable->cell + row;
        if (++count > MOST_NAMED) continue;
        const sinew_ref ref = sinew_ref_at(variable->table, row);
        if (last) text = sinew_print(&model->scratch, "%s%s%s", text, *text ? ", " : "", last);
        last = sinew_variable_path(&model->scratch, model->graph->arrays.items[ref.array], ref.element,
                                   variable->field.name);
    }
    if (count < 2) return NULL;
    return count > MOST_NAMED ? sinew_print(&model->scratch, "%s, %s and %u more", text, last, count - MOST_NAMED)
                              : sinew_print(&model->scratch, "%s and %s", text, last);
}

static const char *list_unknowns(const sinew_unknowns *system, const sinew_equation_block *block, const char **hints) {
    uint32_t *cells = SINEW_NEW(&system->model->scratch, uint32_t, block->wanted_count);
    for (uint32_t k = 0; k < block->wanted_count; k++) cells[k] = sinew_quantity_at(system, block->members[k])->cell;
    return sinew_list_cells(system->model, cells, block->wanted_count, hints);
}

static const char *opaque_hint(const sinew_unknowns *system, const sinew_equation_block *block) {
    for (uint32_t k = 0; k < block->row_count; k++) {
        const sinew_variant *variant = sinew_quantity_at(system, block->rows[k].residual)->variant;
        if (variant && variant->opaque && block->rows[k].order == 0)
            return ". Its law is opaque, so if the residual reads no unknown, list in a FROM what it does read";
    }
    return "";
}

void sinew_blame_unsolved(const sinew_unknowns *system, sinew_unsolved unsolved, bool at_start) {
    static const char *const problems[] = {[SINEW_IS_SINGULAR] =
                                               "the equations of %s are singular: they have no single answer%s",
                                           [SINEW_HAS_NO_ROOT] = "no root could be found for %s%s",
                                           [SINEW_IS_NOT_FINITE] = "the equations of %s are not finite%s"};
    static const char *const advice[][2] = {
        [SINEW_HAS_NO_ROOT] = {"; the one that was followed until then has vanished",
                               "; if there is one, give a nearer first guess"},
        [SINEW_IS_NOT_FINITE] = {
            "; look for a division by zero or a root of a negative number, or try a smaller step",
            "; look for a division by zero or a root of a negative number, or give another first guess"}};
    sinew_model *model = system->model;
    const sinew_place *place = NULL;
    const uint32_t cell = sinew_quantity_at(system, unsolved.unknown)->cell;
    const char *hints = "", *names = list_unknowns(system, unsolved.block, NULL);
    sinew_list_cells(model, &cell, 1, &hints);
    sinew_cell_name(model, cell, &place);
    const char *problem =
        sinew_print(&model->scratch, problems[unsolved.failure], names,
                    unsolved.failure == SINEW_IS_SINGULAR ? hints : advice[unsolved.failure][at_start]);
    sinew_raise(&model->fault, at_start && unsolved.failure == SINEW_IS_SINGULAR ? SINEW_INVALID : SINEW_FAILED, place,
                "at t = %.15g, %s%s", unsolved.time, problem, opaque_hint(system, unsolved.block));
}

bool sinew_warn_of_undetermined(const sinew_plan *plan) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    if (!system->undetermined) return false;
    sinew_model *model = system->model;
    const char *hints = "", *names = list_unknowns(system, system->undetermined, &hints);
    sinew_write_log(model->spec,
                    sinew_print(&model->scratch,
                                "t = %.12g: the equations of %s are singular to rounding, so some of those values are "
                                "arbitrary%s",
                                model->state.cells[SINEW_TIME_CELL], names, hints));
    return true;
}

void sinew_explain_locking(const sinew_plan *plan, uint32_t state, double time) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    if (!system || !system->projection) return;
    sinew_model *model = system->model;
    uint32_t *sets = sinew_join_rows(system), set = 0;
    for (const sinew_state_rate *rate = system->rates.items; rate && rate < system->rates.items + system->rates.count;
         rate++)
        if (rate->state == state && sinew_quantity_at(system, rate->quantity)->active)
            set = sinew_set_of(sets, rate->quantity);
    const sinew_quantity *largest = NULL;
    for (const sinew_equation_row *row = system->rows.items; row < system->rows.items + system->rows.count; row++) {
        const sinew_quantity *unknown = sinew_quantity_at(system, row->unknown);
        if (row->order > 0 && sinew_set_of(sets, row->unknown) == set &&
            (!largest || fabs(*unknown->value) > fabs(*largest->value)))
            largest = unknown;
    }
    if (!largest) return;
    const sinew_place *place = NULL;
    const char *name = sinew_cell_name(model, largest->cell, &place);
    sinew_raise(&model->fault, SINEW_FAILED, place,
                "at t = %.15g, %s changes too fast to follow, and %s has reached %.3g: the constraints lock here, as a "
                "linkage does that is driven past its reach, or something grows without bound",
                time, sinew_cell_name(model, state, NULL), name, *largest->value);
}

void sinew_refuse_nonlinear_loop(const sinew_unknowns *system, const sinew_equation_block *block) {
    const sinew_place *place = NULL;
    sinew_cell_name(system->model, sinew_quantity_at(system, *block->members)->cell, &place);
    sinew_refuse(&system->model->fault, place,
                 "a cycle through %s is not linear, so it needs a first guess. Break it with a state, or with an "
                 "Equations module, as in unknowns: {y: 0}, zero: {y: cos(y) - y}",
                 list_unknowns(system, block, NULL));
}
