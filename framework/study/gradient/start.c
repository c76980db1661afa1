// The tangents at the start. Building a model runs hooks and folds constants, which leaves no graph. So the build and
// the first instant are differenced, as one function from the inputs to the numbers that a run begins with.
#include "study/gradient/tangents.h"

#include "base/hash.h"
#include "derive/local.h"
#include "model/cells.h"
#include "model/table.h"
#include "study/gradient/ladder.h"
#include "unknowns/unknowns.h"

// Zero often switches a term off, as a PID's ki does its integral. This stands for just above it.
static const double JUST_ABOVE_ZERO = 1e-60;

typedef SINEW_LIST_OF(double) numbers;

typedef struct starter {
    sinew_tangents *run;
    double *inputs;
    numbers found; // the seeds, the times of the cues, the end, and the images of the memories
    uint64_t shape, base_shape;
    size_t count; // of the numbers at the base
} starter;

// ---- One build ----

static bool has_groups(const sinew_plan *plan) {
    for (size_t k = 0; k < plan->passes.count; k++)
        if (plan->passes.items[k].node->member) return true;
    return false;
}

static bool may_jump_with_states(sinew_sim *sim) {
    const sinew_arena mark = sim->model.scratch;
    sinew_switches *all = sinew_list_switches(&sim->plan, true);
    const bool jumps = all && sinew_keep_functions(all->plan, all, 0).has_jumps;
    sinew_rewind(&sim->model.scratch, mark);
    return jumps || has_groups(&sim->plan) || sim->model.hides_switches;
}

// Fixed steps neither find such a jump nor slide on it, so what they give has no derivative worth the name.
static void build(const starter *work) {
    static const sinew_value controlled = {.key = "integrator", .text = "auto"};
    sinew_sensitivity_request *request = work->run->request;
    sinew_sim *sim = work->run->sim;
    sinew_set_cases(request->replica, work->inputs, 1, 0);
    sinew_make_ready(sim);
    if (!sim->solver.integrator->controlled && may_jump_with_states(sim)) {
        if (request->keeps_method)
            sinew_raise(&sim->model.fault, SINEW_FAILED, NULL, "fixed steps have no derivative here");
        sim->spec.run_values[SINEW_RUN_INTEGRATOR] = &controlled;
        build(work);
        return;
    }
    request->left_fixed_steps = sim->spec.run_values[SINEW_RUN_INTEGRATOR] == &controlled;
    sinew_commit(sim);
    sinew_settle_instant(sim);
}

// ---- What it leaves ----

static bool is_given(const sinew_model *model, const sinew_variable *variable, uint32_t cell) {
    if (variable->field.role == SINEW_STATE) return true;
    return (!variable->hidden || variable->tuned) && variable->field.role != SINEW_PRIVATE &&
           sinew_holds_still(model, cell);
}

static sinew_cells list_given_cells(sinew_model *model) {
    sinew_cells cells = {0};
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            for (uint32_t component = 0; component < variable->width; component++)
                for (uint32_t row = 0; row < variable->table->rows; row++)
                    if (is_given(model, variable, sinew_cell_of(variable, component, row)))
                        SINEW_APPEND(&model->scratch, cells, sinew_cell_of(variable, component, row));
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        const sinew_node *node = model->graph->nodes.items[k];
        for (size_t j = 0; node->stops_time && j < node->count * node->width; j++)
            SINEW_APPEND(&model->scratch, cells,
                         node->targets[j / node->width] + (uint32_t)(j % node->width) * node->stride);
    }
    return cells;
}

static uint64_t mix_constants(uint64_t hash, const sinew_nodes *nodes, bool all) {
    for (size_t k = 0; k < nodes->count; k++) {
        const sinew_node *node = nodes->items[k];
        for (size_t j = 0; (all || !node->once) && j < node->terms.count; j++) {
            const sinew_term *term = node->terms.items[j];
            hash = term->data ? sinew_mix_bytes(hash, term->data, node->count * sizeof *term->data)
                              : sinew_mix_bytes(hash, &term->number, sizeof term->number);
        }
    }
    return hash;
}

// A hash of all that has no tangent, and so must not move.
static uint64_t shape_of(const sinew_tangents *run) {
    const sinew_model_graph *graph = run->model->graph;
    const sinew_declaration *measures = run->request->replica->measures;
    uint64_t hash = sinew_mix_bytes(graph->cell_count, &run->model->run.start, sizeof(double));
    hash = mix_constants(hash, &graph->nodes, false);
    for (size_t k = 0; graph->triggers && k < graph->triggers->formulas.count; k++)
        hash = mix_constants(hash, &graph->triggers->formulas.items[k]->nodes, true);
    for (size_t k = 0; k < measures->watches.count; k++)
        hash = mix_constants(hash, &measures->watches.items[k]->nodes, true);
    for (size_t k = 0; k < graph->breaks.count; k++)
        hash = sinew_mix_bytes(hash, graph->breaks.items[k]->values, graph->breaks.items[k]->count * sizeof(double));
    return hash;
}

static size_t count_cues(const sinew_model *model) {
    const sinew_triggers *triggers = model->graph->triggers;
    return triggers ? triggers->ticks.count + triggers->alarms.count : 0;
}

// A build of another shape may have more numbers than the base, but none of those is wanted.
static void note(starter *work, double number) {
    if (work->count == 0 || work->found.count < work->count)
        SINEW_APPEND(&work->run->arena, work->found, sinew_number_in(number));
    else
        work->found.count++;
}

// Whether what its hooks read may reach the run by some way that the graph does not show. A structure's settings go to
// its children.
static bool may_keep_settings(const sinew_array *array) {
    const sinew_table *table = array->table;
    if (!array->holdings || array->children) return false;
    if (table->law && table->law->opaque) return true;
    return array->data && (sinew_hook_of(table->type, SINEW_ON_TICK) || sinew_hook_of(table->type, SINEW_ON_STEP));
}

// Of each instance, its image and then the settings that it may keep.
static void note_memories(starter *work) {
    sinew_model *model = work->run->model;
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        for (uint32_t k = 0; (array->data || array->holdings) && k < array->count; k++) {
            sinew_module module = {model, array, k, 0, NULL};
            const sinew_image image = sinew_read_image(work->run, &module);
            const sinew_holdings own = sinew_holdings_of(&module);
            for (size_t j = 0; j < image.count; j++) note(work, image.words[j]);
            for (size_t j = 0; may_keep_settings(array) && j < own.settings.count; j++)
                note(work, own.settings.items[j]);
        }
    }
}

static void build_and_note(void *context) {
    starter *work = context;
    sinew_model *model = work->run->model;
    build(work);
    const sinew_triggers *triggers = model->graph->triggers;
    const sinew_cells cells = list_given_cells(model);
    work->found.count = 0;
    for (size_t k = 0; k < cells.count; k++) note(work, model->state.cells[cells.items[k]]);
    for (size_t k = 0; triggers && k < triggers->ticks.count; k++) note(work, triggers->ticks.items[k].time);
    for (size_t k = 0; triggers && k < triggers->alarms.count; k++) note(work, triggers->alarms.items[k].time);
    note(work, model->run.end);
    note_memories(work);
    work->shape = sinew_mix(shape_of(work->run), work->found.count);
}

// All are NaN if the model refuses the inputs, or takes another shape.
static void find_numbers(void *context, double *results) {
    starter *work = context;
    sinew_model *model = work->run->model;
    const sinew_arena mark = model->scratch;
    sinew_check_cancelled(work->run);
    const bool alike = sinew_try(&model->fault, build_and_note, work) == SINEW_OK && work->shape == work->base_shape;
    sinew_check_memory(&model->fault);
    sinew_rewind(&model->scratch, mark);
    for (size_t k = 0; k < work->count; k++) results[k] = alike ? work->found.items[k] : NAN;
}

// ---- Differences ----

// A hook may choose its own constants in steps, as a TransferFunction does the scale of its states.
static const bool *mark_scales(const starter *work) {
    sinew_model *model = work->run->model;
    const sinew_cells cells = list_given_cells(model);
    bool *is_scale = SINEW_NEW(&work->run->arena, bool, work->count);
    for (size_t k = 0; k < cells.count; k++)
        is_scale[k] = cells.items[k] < model->graph->variables_end && sinew_variable_at(model, cells.items[k])->hidden;
    return is_scale;
}

// Returns a row for each number.
static const double *difference_start(starter *work) {
    sinew_tangents *run = work->run;
    const size_t count = work->count = work->found.count;
    work->base_shape = work->shape;
    sinew_ladder_request ladder = {.build = find_numbers,
                                   .context = work,
                                   .count = count,
                                   .base = sinew_duplicate(&run->arena, work->found.items, count, sizeof(double)),
                                   .is_scale = mark_scales(work)};
    double *rows = sinew_new_rows(run, count, &run->arena), *slopes = SINEW_NEW(&run->arena, double, count);
    for (size_t lane = 0; lane < run->lanes; lane++) {
        const double input = work->inputs[lane];
        if (isnan(input)) work->inputs[lane] = run->request->inputs[lane];
        ladder.input = &work->inputs[lane], ladder.size = run->scales[lane];
        ladder.is_zero = run->request->inputs[lane] == 0;
        run->scales[lane] = sinew_climb_ladder(&ladder, slopes, &run->arena);
        for (size_t k = 0; k < count; k++) rows[k * run->width + lane] = slopes[k];
        work->inputs[lane] = input;
    }
    return rows;
}

// ---- Handing them out ----

static bool is_zero(const double *numbers, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (numbers[k] != 0) return false;
    return true;
}

static void check_rows(const sinew_tangents *run, const sinew_cells *cells, const double *rows, size_t count) {
    for (size_t k = 0; k < count * run->width; k++) {
        const size_t number = k / run->width, lane = k % run->width;
        if (isfinite(rows[k])) continue;
        if (!isfinite(rows[(count - 1) * run->width + lane]))
            sinew_deny_derivative(run, lane, NULL,
                                  "a small change in it changes the model's shape, the start of the run, a place where "
                                  "a module's law breaks, or a number that a structure works into a wire");
        const sinew_place *place = NULL;
        const bool named = number < cells->count && cells->items[number] < run->model->graph->variables_end;
        const char *name = named ? sinew_cell_name(run->model, cells->items[number], &place) : "a start value";
        sinew_deny_derivative(run, lane, place, "%s jumps as it moves, or changes too little to be told from rounding",
                              name);
    }
}

static void seed_cell(sinew_tangents *run, uint32_t cell, const double *row) {
    sinew_model *model = run->model;
    sinew_variable *variable = cell < model->graph->variables_end ? sinew_variable_at(model, cell) : NULL;
    const bool moves = !is_zero(row, run->lanes);
    memcpy(sinew_row_at(run, cell), row, run->lanes * sizeof *row);
    if (sinew_is_state(model, cell)) {
        SINEW_APPEND(&run->arena, run->states, cell);
        run->is_seed[cell] = true;
    } else if (moves) {
        sinew_add_seed(run, cell);
    }
    if (!moves || !variable) return;
    run->sim->replan |= variable->uniform || variable->dormant;
    variable->tuned = true;
}

static bool moves_in(const sinew_tangents *run, const double *rows, size_t count, size_t lane) {
    for (size_t k = 0; k < count; k++)
        if (rows[k * run->width + lane] != 0) return true;
    return false;
}

static bool moves_fixed_variable(const sinew_tangents *run, const sinew_module *module, size_t lane) {
    const uint32_t row = sinew_row_of(module->array, module->element);
    SINEW_EACH_NAMED(sinew_variable, variable, module->array->table->variable_names)
        for (uint32_t k = 0; variable->field.fixed && k < variable->width; k++)
            if (sinew_row_at(run, sinew_cell_of(variable, k, row))[lane] != 0) return true;
    return false;
}

// A setting that moves must show somewhere. Even then, a type that frees memory which it does not archive may have
// kept it there too. The rows are those of the image's words, and then of the settings.
static void check_settings_shown(const sinew_tangents *run, const sinew_module *module, const double *rows,
                                 size_t words, size_t settings) {
    const sinew_type *type = module->array->table->type;
    const bool hides = sinew_hook_of(type, SINEW_ON_RELEASE) && !sinew_hook_of(type, SINEW_ON_ARCHIVE);
    for (size_t lane = 0; lane < run->lanes; lane++)
        if (moves_in(run, rows + words * run->width, settings, lane) &&
            (hides || !(moves_in(run, rows, words, lane) || moves_fixed_variable(run, module, lane))))
            sinew_deny_derivative(run, lane, sinew_place_of(module->array),
                                  "it moves a setting of %s, which keeps that where a gradient cannot see it; its type "
                                  "should take it as an INPUT, or keep it as a double in memory from sinew_allocate()",
                                  sinew_instance_path(&run->model->scratch, module->array, module->element));
}

static void seed_memories(sinew_tangents *run, const double *rows) {
    sinew_model *model = run->model;
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        for (uint32_t k = 0; (array->data || array->holdings) && k < array->count; k++) {
            sinew_module module = {model, array, k, 0, NULL};
            const size_t words = sinew_read_image(run, &module).count,
                         settings = may_keep_settings(array) ? sinew_holdings_of(&module).settings.count : 0;
            check_settings_shown(run, &module, rows, words, settings);
            if (!is_zero(rows, words * run->width))
                sinew_keep_memory_rows(run, sinew_memory_at(run, array->table, sinew_row_of(array, k)), rows, words);
            rows += (words + settings) * run->width;
        }
    }
}

// The edges through the unknowns know only of cells.
static bool solves_with_memory(const sinew_tangents *run) {
    for (size_t k = 0; k < run->model->graph->tables.count; k++) {
        const sinew_table *table = run->model->graph->tables.items[k];
        if (sinew_remembers(run, table) && sinew_solves_through(&run->sim->plan, table->law)) return true;
    }
    return false;
}

static void hand_out(sinew_tangents *run, const double *rows, size_t count) {
    sinew_model *model = run->model;
    const sinew_cells cells = list_given_cells(model);
    const size_t cues = count_cues(model) + 1;
    check_rows(run, &cells, rows, count);
    run->cell_count = model->graph->cell_count + sinew_count_implicit_cells(&run->sim->plan);
    run->rows = sinew_take_aligned(&run->arena, run->cell_count * run->width, sizeof(double));
    run->is_seed = SINEW_NEW(&run->arena, bool, run->cell_count);
    run->memories = SINEW_NEW(&run->arena, sinew_memory *, model->graph->tables.count);
    run->rates = sinew_find_rate_cells(model, &run->arena);
    for (size_t k = 0; k < cells.count; k++) seed_cell(run, cells.items[k], rows + k * run->width);
    sinew_row_at(run, SINEW_TIME_CELL)[run->lanes] = 1;
    run->cue_rows = sinew_duplicate(&run->arena, rows + cells.count * run->width, cues * run->width, sizeof *rows);
    seed_memories(run, rows + (cells.count + cues) * run->width);
    sinew_make_ready(run->sim);
    run->solves_with_memory = solves_with_memory(run);
    run->model_solver = sinew_pose_problem(&run->sim->plan, &run->sim->statistics);
    run->slopes = SINEW_NEW(&run->arena, double, run->model_solver.count);
}

void sinew_start_tangents(sinew_tangents *run) {
    const sinew_sensitivity_request *request = run->request;
    starter work = {.run = run,
                    .inputs =
                        sinew_duplicate(&run->arena, request->inputs, request->replica->input_count, sizeof(double))};
    double *scales = SINEW_NEW(&run->arena, double, request->lanes);
    for (size_t lane = 0; lane < request->lanes; lane++) {
        const double input = request->inputs[lane];
        scales[lane] = input != 0 ? fabs(input) : 1;
        work.inputs[lane] = input == 0 ? JUST_ABOVE_ZERO : request->apart ? NAN : input;
    }
    run->scales = scales;
    run->sim->native.automatic = run->sim->native.demanded = false; // compiled code counts on the constants
    if (run->lanes == 0) {
        build(&work);
        return;
    }
    build_and_note(&work);
    const double *rows = difference_start(&work);
    build(&work);
    hand_out(run, rows, work.count);
}
