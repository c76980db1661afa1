// A prepared model in words: its counts, its run order, and what was inferred.
#include "api/sim.h"
#include "law/units.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/table.h"

enum { MOST_LINES = 40, MOST_NAMES = 6 };

typedef struct report {
    sinew_sim *sim;
    SINEW_LIST_OF(char) text;
} report;

__attribute__((format(printf, 2, 3))) static void say(report *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = sinew_print_list(&out->sim->model.scratch, format, arguments);
    va_end(arguments);
    for (; *text; text++) SINEW_APPEND(&out->sim->description, out->text, *text);
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static size_t instances_in(const sinew_array *array) {
    return array->is_members || !array->parent ? 0 : array->count;
}

static void say_counts(report *out) {
    sinew_model *model = &out->sim->model;
    size_t modules = 0, states = 0, wires = 0;
    for (size_t id = 1; id < model->graph->arrays.count; id++) modules += instances_in(model->graph->arrays.items[id]);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            if (variable->field.role == SINEW_STATE && !sinew_is_pair_slot(variable))
                states += (size_t)variable->width * variable->table->rows;
    for (size_t k = 0; k < model->graph->nodes.count; k++)
        if (model->graph->nodes.items[k]->variable && !model->graph->nodes.items[k]->once)
            wires += model->graph->nodes.items[k]->count;
    say(out, "%zu module%s, %zu state%s and %zu wire%s in %d dimension%s\n", modules, plural(modules), states,
        plural(states), wires, plural(wires), model->dimensions, plural((size_t)model->dimensions));
    SINEW_EACH_NAMED(sinew_named_type, type, model->spec->types) {
        size_t count = 0; // of all its forms, listed with the last
        for (size_t id = 1; id < model->graph->arrays.count && !type->next_form; id++) {
            const sinew_array *array = model->graph->arrays.items[id];
            const sinew_named_type *last = array->type;
            while (last && last->next_form) last = last->next_form;
            if (last == type) count += instances_in(array);
        }
        if (count > 0) say(out, "  %zu %s\n", count, type->name);
    }
    const sinew_solver *solver = &out->sim->solver;
    say(out, "%s from t = %.15g to %.15g ", solver->integrator->name, model->run.start, model->run.end);
    if (solver->integrator->controlled) say(out, "with rtol %g", solver->rtol);
    if (solver->atol > 0) say(out, " and atol %g", solver->atol);
    if (model->run.dt > 0)
        say(out, "%s %.15g", solver->integrator->controlled ? ", in steps of at most" : "in steps of", model->run.dt);
    say(out, "\n");
}

// Names the first few of `count` things, given one at a time by their position.
static void say_name(report *out, size_t position, const char *name) {
    say(out, "%s%s", position > 0 ? ", " : " ", name);
}

static void end_names(report *out, size_t count) {
    if (count > MOST_NAMES) say(out, " and %zu more", count - MOST_NAMES);
    say(out, "\n");
}

static void say_elements(report *out, const sinew_pass *pass) {
    sinew_model *model = &out->sim->model;
    const sinew_table *table = pass->node->table;
    const sinew_place *place = NULL;
    for (size_t k = 0; k < pass->count && k < MOST_NAMES; k++) {
        const bool renumbered = table && !pass->elements && table->row_of;
        const uint32_t element = renumbered ? table->row_of[k] : sinew_pass_element(pass, k);
        say_name(out, k, sinew_node_name(model, pass->node, element, &place));
        if (table && sinew_member_link(table)) say(out, " on %s", sinew_member_path(model, table, element));
    }
    end_names(out, pass->count);
}

static void say_unknowns(report *out, const sinew_node *node) {
    const sinew_place *place = NULL;
    size_t count = 0;
    for (uint32_t k = 0; k < node->solving->starts[node->count]; k++) {
        const sinew_access access = node->solving->accesses[k];
        if (access.kind == SINEW_WRITES && count++ < MOST_NAMES)
            say_name(out, count - 1, sinew_cell_name(&out->sim->model, access.cell, &place));
    }
    end_names(out, count);
}

static void say_order(report *out) {
    const sinew_passes *passes = &out->sim->plan.passes;
    size_t lines = 0;
    say(out, "run order:\n");
    for (size_t k = 0; k < passes->count; k++) {
        const sinew_pass *pass = &passes->items[k];
        const sinew_table *table = (pass->node->member ? pass->node->member : pass->node)->table;
        if ((!table && !pass->node->variable && !pass->node->solving) || ++lines > MOST_LINES) continue;
        say(out, "  %zu. %s%s:", lines,
            table                 ? table->name
            : pass->node->solving ? "unknowns"
                                  : "wire",
            pass->needed ? "" : " (only when read)");
        if (pass->node->solving)
            say_unknowns(out, pass->node);
        else
            say_elements(out, pass);
    }
    if (lines > MOST_LINES) say(out, "  and %zu more\n", lines - MOST_LINES);
}

static void say_opaque_laws(report *out) {
    sinew_model *model = &out->sim->model;
    SINEW_EACH_NAMED(sinew_named_type, type, model->spec->types) {
        size_t id = 1;
        while (id < model->graph->arrays.count && model->graph->arrays.items[id]->type != type) id++;
        const char *reason =
            id < model->graph->arrays.count ? sinew_reason_for_opacity(model, type, model->dimensions) : NULL;
        if (reason)
            say(out, "the law of %s is opaque: it %s%s. Error control sees only the switches that it announces\n",
                type->name, reason, sinew_tangent_of(type->type) ? ", but gives its derivatives" : "");
    }
}

static void say_unit_faults(report *out, const sinew_table *table) {
    sinew_model *model = &out->sim->model;
    const char **units = sinew_units_of_ports(model, table);
    const sinew_unit_faults faults = sinew_check_law_units(table->law, units, &model->scratch);
    for (size_t k = 0; k < faults.count; k++)
        say(out, "the law of %s does not fit its units: %s\n", table->name, faults.items[k]);
}

typedef bool row_test(const sinew_model *model, const sinew_variable *variable, uint32_t row);

static bool was_inferred(const sinew_model *model, const sinew_variable *variable, uint32_t row) {
    return model->graph->origins[sinew_cell_of(variable, 0, row)] == SINEW_UNGIVEN;
}

static bool is_zero(const sinew_model *model, const sinew_variable *variable, uint32_t row) {
    uint32_t cell = sinew_cell_of(variable, 0, row);
    return model->graph->origins[cell] != SINEW_WIRED && model->state.cells[cell] == 0;
}

static void say_rows(report *out, const sinew_variable *variable, row_test *test, const char *heading) {
    sinew_model *model = &out->sim->model;
    size_t count = 0;
    for (size_t k = 0; k < variable->table->arrays.count; k++) {
        const sinew_array *array = variable->table->arrays.items[k];
        for (uint32_t element = 0; element < array->count; element++) {
            uint32_t row = sinew_row_of(array, element);
            if (!test(model, variable, row) || count++ >= MOST_NAMES) continue;
            if (count == 1) say(out, "%s:", heading);
            say_name(out, count - 1,
                     test == is_zero ? sinew_instance_path(&model->scratch, array, element)
                                     : sinew_variable_path(&model->scratch, array, element, variable->field.name));
            for (uint32_t component = 0; test == was_inferred && component < variable->width; component++)
                say(out, "%s%.9g", component == 0 ? " = " : " ",
                    model->state.cells[sinew_cell_of(variable, component, row)]);
        }
    }
    if (count > 0) end_names(out, count);
}

static void describe(void *context) {
    report *out = context;
    sinew_model *model = &out->sim->model;
    sinew_make_ready(out->sim);
    sinew_clear(&out->sim->description);
    say_counts(out);
    say_order(out);
    say_opaque_laws(out);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        if (model->graph->tables.items[k]->law && model->graph->tables.items[k]->rows > 0)
            say_unit_faults(out, model->graph->tables.items[k]);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names) {
            if (variable->field.inferred) say_rows(out, variable, was_inferred, "inferred");
            if (variable->field.zero_means)
                say_rows(
                    out, variable, is_zero,
                    sinew_print(&model->scratch, "%s (%s is 0)", variable->field.zero_means, variable->field.name));
        }
    for (size_t k = 0; sinew_output_at(out->sim, k) && k < MOST_LINES; k++)
        say(out, "writes %s\n", sinew_output_at(out->sim, k));
    SINEW_APPEND(&out->sim->description, out->text, '\0');
}

sinew_status sinew_describe(sinew_sim *sim, const char **text) {
    report out = {.sim = sim};
    sinew_status status = sinew_guard(sim, describe, &out);
    *text = status == SINEW_OK ? out.text.items : "";
    return status;
}
