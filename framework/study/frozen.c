#include "study/frozen.h"

#include "api/islands/islands.h"
#include "model/cells.h"
#include "model/declare/type.h"
#include "model/hooks/following.h"
#include "model/table.h"
#include "plan/constrain.h"
#include "plan/velocities.h"
#include "step/crossings.h"
#include "unknowns/unknowns.h"

#include <math.h>

const sinew_variable *sinew_variable_of_state(const sinew_model *model, size_t state) {
    return sinew_variable_at(model, (uint32_t)state + SINEW_FIRST_STATE);
}

static void list_own_states(sinew_model *model, const sinew_array *array, uint32_t element, sinew_state_list *list) {
    const sinew_table *table = array->table;
    for (size_t k = 0; table && !array->members && k < table->variables.count; k++) {
        const sinew_variable *variable = table->variables.items[k];
        for (uint32_t part = 0; variable->field.role == SINEW_STATE && part < variable->width; part++)
            SINEW_APPEND(&model->scratch, *list,
                         sinew_cell_of(variable, part, sinew_row_of(array, element)) - SINEW_FIRST_STATE);
    }
}

static void list_states_below(sinew_model *model, const sinew_array *array, uint32_t parent, sinew_state_list *list) {
    const uint32_t end = sinew_first_child(array, parent + 1);
    for (uint32_t element = sinew_first_child(array, parent); element < end; element++) {
        list_own_states(model, array, element, list);
        if (array->members) list_states_below(model, array->members, element, list);
        SINEW_EACH_NAMED(sinew_array, child, array->children) list_states_below(model, child, element, list);
    }
}

sinew_state_list sinew_list_states(sinew_model *model) {
    sinew_state_list list = {0};
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        if (declaration->written) list_states_below(model, &declaration->array, 0, &list);
    return list;
}

bool sinew_is_position(const sinew_frozen *frozen, size_t state) {
    const sinew_variable *variable = sinew_variable_of_state(frozen->model, state);
    return frozen->kinds[state] == SINEW_POSITION || variable->field.shape == SINEW_QUAT ||
           (frozen->kinds[state] == SINEW_FIXED && variable->derivative->field.role == SINEW_STATE);
}

void sinew_refuse_without_sundials(sinew_fault *fault, const char *what) {
    sinew_refuse(fault, NULL,
                 "%s needs SUNDIALS and SuiteSparse, and this sinew was built without them. Install them "
                 "(libsundials-dev and libsuitesparse-dev on Debian) and build with -Dsundials=enabled",
                 what);
}

// ---- Memory outside the states ----

static bool has_variable(const sinew_table *table, sinew_role role, bool wired) {
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.role == role && (variable->wired || !wired)) return true;
    return false;
}

// Whether a derivative hangs on one of its outputs.
static bool acts_on_model(const sinew_plan *plan, const sinew_table *table) {
    for (const sinew_pass *pass = plan->passes.items; pass < plan->passes.items + plan->passes.count; pass++)
        if (pass->needed && pass->node->table == table && pass->node->early) return true;
    return false;
}

// Whether an output depends on the time itself, as one does that looks back over the run.
static bool looks_back(const sinew_table *table) {
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.role == SINEW_OUTPUT && variable->field.from &&
            sinew_from_lists(variable->field.from, NULL, "t"))
            return true;
    return false;
}

static bool only_watches(const sinew_plan *plan, const sinew_table *table) {
    return looks_back(table) && table->links.count == 0 && has_variable(table, SINEW_STATE, false) &&
           !acts_on_model(plan, table);
}

static _Noreturn void refuse_module(sinew_model *model, const sinew_array *array, uint32_t element, const char *study,
                                    const char *problem) {
    sinew_refuse(&model->fault, sinew_place_of(array), "%s needs a model that its states describe in full, but %s %s",
                 study, sinew_instance_path(&model->scratch, array, element), problem);
}

static void mark_tallies(sinew_frozen *frozen, const sinew_array *array, uint32_t element) {
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
        for (uint32_t k = 0; variable->field.role == SINEW_STATE && k < variable->width; k++)
            frozen->kinds[sinew_cell_of(variable, k, sinew_row_of(array, element)) - SINEW_FIRST_STATE] = SINEW_TALLY;
}

// A clocked module that reads nothing, such as a source of noise, is only a function of the time.
static void check_clocks(sinew_frozen *frozen, const char *study) {
    const sinew_triggers *triggers = frozen->model->graph->triggers;
    for (size_t k = 0; triggers && k < triggers->ticks.count; k++) {
        const sinew_act *act = triggers->ticks.items[k].act;
        const sinew_table *table = act->array->table;
        if (act->target_count == 0 && table->links.count == 0 && !has_variable(table, SINEW_INPUT, true)) continue;
        if (act->target_count > 0 || !only_watches(&frozen->sim->plan, table))
            refuse_module(frozen->model, act->array, act->element, study,
                          "samples and holds. Leave out its 'every', or put a continuous block in its place");
        mark_tallies(frozen, act->array, act->element);
    }
}

// As a delay of zero: it has no states, and says of an input that it feeds through.
static bool acts_at_once(const sinew_module *module) {
    const sinew_table *table = module->array->table;
    bool passes = false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        passes |= variable->field.feeds_through &&
                  !(variable->withheld && variable->withheld[sinew_row_of(module->array, module->element)]);
    return passes && !has_variable(table, SINEW_STATE, false);
}

void sinew_bypass_delays(sinew_sim *sim, bool bypassed) {
    sim->spec.bypasses_delays = bypassed;
    SINEW_EACH_NAMED(sinew_declaration, declaration, sim->spec.declarations)
        for (size_t k = 0; k < declaration->followings.count; k++) {
            const sinew_following *following = declaration->followings.items[k];
            if (!following->delayed || *following->bypassed == bypassed) continue;
            *following->bypassed = bypassed;
            if (!bypassed || !acts_at_once(&following->module)) sim->changed = sim->grown = true;
        }
}

static void check_followers(sinew_frozen *frozen, const char *study) {
    for (size_t k = 0; k < frozen->model->graph->followings.count; k++) {
        const sinew_module *module = &frozen->model->graph->followings.items[k]->module;
        if (!looks_back(module->array->table) || acts_at_once(module)) continue;
        if (frozen->model->graph->followings.items[k]->delayed)
            refuse_module(frozen->model, module->array, module->element, study,
                          "remembers the past. linearize takes a delay exactly with --frequencies or --loop; or put "
                          "in place of a delay T the Padé approximation (1 - sT/2)/(1 + sT/2)");
        if (!only_watches(&frozen->sim->plan, module->array->table))
            refuse_module(frozen->model, module->array, module->element, study,
                          "remembers the past. Put a continuous block in its place");
        mark_tallies(frozen, module->array, module->element);
    }
}

// ---- Kinds of states ----

// The input whose zero has a name, as a body with no mass is "fixed"; or NULL.
static const sinew_variable *mass_of(const sinew_table *table) {
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.zero_means && !variable->wired) return variable;
    return NULL;
}

static void classify_variable(sinew_frozen *frozen, const sinew_variable *variable) {
    const sinew_variable *mass = variable->field.shape == SINEW_VEC ? mass_of(variable->table) : NULL;
    const sinew_state_kind kind = sinew_is_pair_slot(variable)           ? SINEW_TALLY
                                  : variable->field.shape == SINEW_AXIAL ? SINEW_VELOCITY
                                                                         : SINEW_FIRST_ORDER;
    for (uint32_t component = 0; component < variable->width; component++)
        for (uint32_t row = 0; row < variable->table->rows; row++) {
            const bool fixed = mass && frozen->model->state.cells[sinew_cell_of(mass, 0, row)] == 0;
            frozen->kinds[sinew_cell_of(variable, component, row) - SINEW_FIRST_STATE] = fixed ? SINEW_FIXED : kind;
        }
}

static void classify(sinew_frozen *frozen) {
    sinew_model *model = frozen->model;
    for (size_t k = 0; k < model->graph->regions.count; k++) {
        const sinew_variable *variable = model->graph->regions.items[k].variable;
        if (variable && variable->field.role == SINEW_STATE) classify_variable(frozen, variable);
    }
    const sinew_velocity *velocities = sinew_find_velocities(model);
    for (uint32_t k = 0; k < frozen->count; k++) frozen->partners[k] = k;
    for (uint32_t k = 0; k < frozen->count; k++) {
        const uint32_t velocity = velocities[k].cell - SINEW_FIRST_STATE;
        if (!velocities[k].direct) continue;
        frozen->partners[k] = velocity;
        frozen->partners[velocity] = k;
        if (frozen->kinds[k] == SINEW_FIXED || frozen->kinds[velocity] == SINEW_FIXED) continue;
        frozen->kinds[k] = SINEW_POSITION;
        frozen->kinds[velocity] = SINEW_VELOCITY;
    }
}

sinew_frozen sinew_freeze(sinew_sim *sim, const char *study) {
    sinew_model *model = &sim->model;
    sinew_gather_memory(sim);
    sinew_drop_islands(sim);
    sinew_make_ready(sim);
    const size_t count = sim->solver.count;
    sinew_frozen frozen = {.sim = sim,
                           .model = model,
                           .solver = sinew_pose_problem(&sim->plan, &sim->statistics),
                           .count = count,
                           .kinds = SINEW_NEW(&model->scratch, uint8_t, count),
                           .partners = SINEW_NEW(&model->scratch, uint32_t, count),
                           .study = study,

                           .share = 1};
    frozen.solver.atol = model->run.atol;
    frozen.solver.stride = (sinew_stride){sim->time, sim->time, 0, sim->time};
    sinew_commit(sim);
    if (!sim->timeline.settled) sinew_settle_instant(sim);
    classify(&frozen);
    check_clocks(&frozen, study);
    check_followers(&frozen, study);
    if (!sinew_slides(&sim->plan)) sim->plan.amendment = NULL;
    model->state.unbroken.known = sim->timeline.horizon_known = sim->plan.evaluated = false;
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    return frozen;
}

void sinew_frozen_slopes(sinew_frozen *frozen, const double *states, double *slopes) {
    if (states != frozen->solver.states) sinew_set_states(&frozen->solver, states);
    frozen->solver.plan->evaluated = false;
    sinew_find_slopes(&frozen->solver, frozen->sim->time, slopes);
    for (uint8_t *tally = frozen->kinds, *end = tally + frozen->count;
         (tally = memchr(tally, SINEW_TALLY, (size_t)(end - tally))); tally++)
        slopes[tally - frozen->kinds] = 0;
}

// ---- Sliding ----

bool sinew_may_slide(const sinew_frozen *frozen) {
    return frozen->sim->timeline.locator && frozen->sim->timeline.locator->functions.has_jumps;
}

bool sinew_choose_sliding(sinew_frozen *frozen) {
    sinew_plan *plan = &frozen->sim->plan;
    plan->evaluated = false;
    sinew_settle_switches(frozen->sim->timeline.locator);
    if (!sinew_slides(plan)) plan->amendment = NULL;
    return sinew_slides(plan);
}

void sinew_keep_sliding(sinew_frozen *frozen, bool kept) {
    if (sinew_slides(&frozen->sim->plan)) frozen->sim->timeline.locator->holds.stepping = kept;
}

// ---- Constraints ----

bool sinew_is_constrained(const sinew_frozen *frozen) {
    return frozen->sim->plan.quaternions.count + frozen->sim->plan.constraints.count > 0 ||
           sinew_has_invariants(&frozen->sim->plan);
}

void sinew_restore_invariants(sinew_frozen *frozen) {
    sinew_plan *plan = &frozen->sim->plan;
    sinew_normalise_quaternions(plan);
    if (plan->projector) plan->projector->project(plan->projector, SINEW_IN_STUDY);
}

// A central difference of how far the states are moved, which is exactly zero for those that are free.
void sinew_project_change(sinew_frozen *frozen, double *change) {
    if (!sinew_is_constrained(frozen)) return;
    sinew_arena *scratch = &frozen->model->scratch, mark = *scratch;
    double *states = frozen->solver.states, size = DBL_MIN;
    const double *here = sinew_duplicate(scratch, states, frozen->count, sizeof *here);
    const double *given = sinew_duplicate(scratch, change, frozen->count, sizeof *given);
    for (size_t k = 0; k < frozen->count; k++) size = fmax(size, fabs(given[k]) / fmax(fabs(here[k]), 1));
    for (int side = -1; side <= 1; side += 2) {
        const double step = side * 1e-5 / size;
        sinew_move_states(&frozen->solver, here, step, given);
        const double *before = sinew_duplicate(scratch, states, frozen->count, sizeof *before);
        sinew_constrain(&frozen->sim->plan, SINEW_IN_STUDY);
        for (size_t k = 0; k < frozen->count; k++) change[k] += (states[k] - before[k]) / (2 * step);
    }
    sinew_set_states(&frozen->solver, here);
    sinew_rewind(scratch, mark);
}

// ---- Progress ----

void sinew_begin_stage(sinew_frozen *frozen, double share) {
    if (frozen->share < 1) frozen->done += frozen->share;
    frozen->share = share * (1 - frozen->done);
}

void sinew_note_progress(sinew_frozen *frozen, double fraction) {
    sinew_model *model = frozen->model;
    frozen->fraction = fmax(frozen->fraction, frozen->done + frozen->share * fmin(fraction, 1));
    sinew_report_progress(frozen->sim, frozen->fraction);
    if (!(frozen->sim->stopped = sinew_is_stopping(frozen->sim))) return;
    __atomic_store_n(&model->state.stop_requested, false, __ATOMIC_RELAXED);
    sinew_raise(&model->fault, SINEW_FAILED, NULL, "%s was stopped", frozen->study);
}
