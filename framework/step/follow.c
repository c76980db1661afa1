// The inputs of all followers are sampled together on the solver's dense output, so a step costs a few evaluations
// however many there are. It is halved, and halved again, until every curve fits.
#include "step/follow.h"

#include "model/cells.h"
#include "model/declare/type.h"
#include "model/hooks/following.h"
#include "model/hooks/hook.h"
#include "model/table.h"
#include "step/bands.h"
#include "step/clock.h"
#include "step/curve.h"

#include <float.h>
#include <sinew/services.h>

enum {
    FIXED_DEGREE = 4,
    FIXED_SPLITS = 8, // in one step
    CONTROLLED_SPLITS = 400,
    DOUBTFUL_DEPTH = 4,
    ROUGH_DEPTH = 10,
    MOST_DEPTH = 48,
};

typedef sinew_following following;

struct sinew_followers {
    sinew_solver *solver;
    SINEW_LIST_OF(following *) list;
    SINEW_LIST_OF(uint32_t) cells; // of their inputs; these three are in the same order
    sinew_curve *curves;
    double (*samples)[SINEW_HIGHEST_DEGREE + 1];
    sinew_program *wires; // that give all the inputs from the states alone; or NULL
    sinew_fitter fitter;
    sinew_passage common;
    sinew_shaker shaker;
    double *bands, *noise, *peaks; // by input
};

void sinew_follow(sinew_module *module, const char *const *inputs, size_t count, sinew_follower *follower, void *data) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    const sinew_type *type = module->array->type->type;
    if (count == 0) sinew_fail(module, NULL, "sinew_follow() needs an input to follow");
    for (size_t k = 0; k < count; k++) {
        const sinew_field *field = sinew_field_named(type, inputs[k]);
        if (!field || field->role != SINEW_INPUT || field->shape != SINEW_REAL)
            sinew_fail(module, NULL, "%s has no real INPUT '%s'", type->name, inputs[k]);
    }
    sinew_declaration *declaration = module->array->declaration;
    sinew_arena *arena = &declaration->expansion;
    following added = {.module = *module,
                       .inputs = sinew_duplicate(arena, inputs, count, sizeof *inputs),
                       .count = count,
                       .follower = follower,
                       .data = data};
    added.module.moment = SINEW_ON_STEP;
    SINEW_APPEND(arena, declaration->followings, sinew_duplicate(arena, &added, 1, sizeof added));
}

static following *latest_following(sinew_module *module, const char *service) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, service);
    const sinew_declaration *declaration = module->array->declaration;
    const size_t count = declaration->followings.count;
    following *latest = count > 0 ? declaration->followings.items[count - 1] : NULL;
    if (!latest || latest->module.array != module->array || latest->module.element != module->element)
        sinew_fail(module, NULL, "%s() comes after sinew_follow()", service);
    return latest;
}

void sinew_add_echo(sinew_module *module, sinew_echo echo) {
    following *latest = latest_following(module, __func__);
    SINEW_APPEND(&module->array->declaration->expansion, latest->echoes, echo);
}

void sinew_declare_delay(sinew_module *module, const char *output, bool *bypassed) {
    following *latest = latest_following(module, __func__);
    if (latest->count < 2)
        sinew_fail(module, NULL, "sinew_declare_delay() comes after sinew_follow() of the input and the delay");
    const sinew_field *field = sinew_field_named(module->array->type->type, output);
    if (!field || field->role != SINEW_OUTPUT || field->shape != SINEW_REAL)
        sinew_fail(module, NULL, "%s has no real OUTPUT '%s'", module->array->type->name, output);
    latest->delayed = field->name;
    latest->bypassed = bypassed;
    *bypassed = module->model->spec->bypasses_delays;
}

static void enlist(sinew_model *model, sinew_followers *all, following *one) {
    SINEW_APPEND(&model->build, all->list, one);
    for (size_t k = 0; k < one->count; k++) SINEW_APPEND(&model->build, all->cells, sinew_cell_followed_by(one, k));
}

static bool reads_only_states(const sinew_model *model, const sinew_node *wire) {
    for (size_t k = 0; k < wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k];
        for (size_t j = 0; j < sinew_load_count(wire, term); j++) {
            const uint32_t cell = term->cells[j];
            if (cell >= model->graph->states_end &&
                (cell >= model->graph->variables_end || !sinew_holds_still(model, cell)))
                return false;
        }
    }
    return true;
}

// Following one body of a large model need not cost an evaluation of it all for each sample.
static sinew_program *emit_wires(const sinew_followers *all) {
    sinew_model *model = all->solver->plan->model;
    bool *followed = SINEW_NEW(&model->scratch, bool, model->graph->variables_end);
    for (size_t k = 0; k < all->cells.count; k++) followed[all->cells.items[k]] = true;
    sinew_nodes wires = {0};
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        sinew_node *node = model->graph->nodes.items[k];
        if (!node->variable || node->once) continue;
        bool wanted = node->variable->field.bound != SINEW_ANY; // it is checked after the step
        for (size_t j = 0; j < node->count && !wanted; j++) wanted = followed[node->targets[j]];
        if (!wanted) continue;
        if (!reads_only_states(model, node)) return NULL;
        SINEW_APPEND(&model->scratch, wires, node);
    }
    return sinew_emit_nodes(&(sinew_emitter){.model = model, .arena = &model->build, .isa = all->solver->plan->isa},
                            &wires);
}

static void compute_inputs(const sinew_followers *all) {
    all->solver->plan->evaluated = false;
    if (all->wires && !all->solver->plan->amendment)
        sinew_run_program(all->wires);
    else
        sinew_evaluate_for_model(all->solver->plan);
}

static void read_inputs(void *context, double *values) {
    const sinew_followers *all = context;
    compute_inputs(all);
    for (size_t k = 0; k < all->cells.count; k++)
        values[k] = all->solver->plan->model->state.cells[all->cells.items[k]];
}

sinew_followers *sinew_make_followers(sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    sinew_followers all = {.solver = solver};
    for (size_t k = 0; k < model->graph->followings.count; k++) enlist(model, &all, model->graph->followings.items[k]);
    if (all.list.count == 0) return NULL;
    const bool controlled = solver->integrator->controlled;
    all.curves = SINEW_NEW(&model->build, sinew_curve, all.cells.count);
    all.samples = sinew_take(&model->build, all.cells.count, sizeof *all.samples);
    all.wires = emit_wires(&all);
    all.fitter = sinew_make_fitter(controlled ? SINEW_HIGHEST_DEGREE : FIXED_DEGREE);
    all.common = (sinew_passage){
        .controlled = controlled, .rtol = fmax(controlled ? solver->rtol : 0, 1e-13), .atol = solver->atol};
    all.noise = SINEW_NEW(&model->build, double, all.cells.count);
    all.peaks = SINEW_NEW(&model->build, double, all.cells.count);
    all.bands = SINEW_NEW(&model->build, double, all.cells.count);
    sinew_followers *made = sinew_duplicate(&model->build, &all, 1, sizeof all);
    made->shaker = (sinew_shaker){solver, read_inputs, made, all.cells.count, .generous = true};
    return made;
}

// Returns the earliest `until` that they ask for, and whether any asks for a jump.
static sinew_passage tell(sinew_followers *all, sinew_passage_stage stage, double time, double until, bool jump) {
    sinew_model *model = all->solver->plan->model;
    sinew_arena mark = model->scratch;
    sinew_passage told = all->common;
    told.stage = stage, told.time = time, told.until = until, told.jump = jump, told.curves = all->curves;
    told.fastest = all->solver->fastest;
    for (size_t k = 0; k < all->list.count; k++) {
        following *one = all->list.items[k];
        sinew_passage own = told;
        for (size_t j = 0; j < one->count; j++) own.atol = fmax(own.atol, all->noise[told.curves - all->curves + j]);
        one->follower(&one->module, &own, one->data);
        if (own.until < until) until = own.until;
        jump |= own.jump;
        one->done = own.done;
        told.curves += one->count;
    }
    sinew_rewind(&model->scratch, mark);
    all->solver->plan->evaluated = false;
    return (sinew_passage){.until = until, .jump = jump};
}

// ---- Instants ----

static void hold(sinew_curve *curve, double time, double value) {
    curve->from = curve->to = time;
    curve->first = curve->last = curve->terms[0] = value;
    curve->degree = 0;
}

static void read_instant(sinew_followers *all, double time) {
    sinew_plan *plan = all->solver->plan;
    compute_inputs(all);
    for (size_t k = 0; k < all->cells.count; k++)
        hold(&all->curves[k], time, plan->model->state.cells[all->cells.items[k]]);
}

bool sinew_settle_followers(sinew_followers *all, double time, bool jumped) {
    read_instant(all, time);
    tell(all, SINEW_SETTLING_IN, time, time, jumped);
    size_t kept = 0, kept_cells = 0;
    for (size_t k = 0, cell = 0; k < all->list.count; k++) {
        following *one = all->list.items[kept] = all->list.items[k];
        memmove(all->cells.items + kept_cells, all->cells.items + cell, one->count * sizeof *all->cells.items);
        cell += one->count;
        if (!one->done) kept++, kept_cells += one->count;
    }
    all->list.count = kept;
    all->cells.count = kept_cells;
    return kept > 0;
}

bool sinew_close_followed_step(sinew_followers *all, double time) {
    if (time == all->curves->to) {
        for (size_t k = 0; k < all->cells.count; k++) hold(&all->curves[k], time, all->curves[k].last);
    } else {
        sinew_set_plan_time(all->solver->plan, time, all->solver->stride.held_time);
        read_instant(all, time);
    }
    return tell(all, SINEW_ARRIVING, time, time, false).jump;
}

// ---- Steps ----

// Or the states that the followers drive would chase it.
static double unless_noise(const sinew_followers *all, size_t input, double value) {
    return fabs(value) < all->noise[input] ? 0 : value;
}

static void take_sample(sinew_followers *all, size_t index, double time) {
    const double *cells = all->solver->plan->model->state.cells;
    sinew_move_within(all->solver, time);
    compute_inputs(all);
    for (size_t k = 0; k < all->cells.count; k++)
        all->samples[k][index] = unless_noise(all, k, cells[all->cells.items[k]]);
}

// With fixed steps a smooth curve is as good as the step, and only one with a kink or a jump is worth halving.
static bool fits(const sinew_followers *all, size_t input) {
    const sinew_curve *curve = &all->curves[input];
    const double sweep = sinew_curve_sweep(curve), size = fabs(curve->terms[0]) + sweep;
    const double rounding = 8 * DBL_EPSILON * fabs(curve->to) / (curve->to - curve->from); // of the times
    const double share = all->common.controlled ? fmin(rounding, 1e-4) : 0.01;
    return !(sinew_curve_tail(&all->fitter, curve) >
             all->common.atol + all->noise[input] + all->common.rtol * size + share * sweep);
}

// No halving makes a curve fit an input that is rounding noise, as a difference of two equal states is. That is
// measured at a few places, before the halving can have closed in on a jump.
static bool can_measure_noise(const sinew_followers *all, double from, double to) {
    return to - from > 1e7 * sinew_shortest_step(all->solver);
}

static void measure_noise(sinew_followers *all, double from, double to) {
    for (int place = 1; place <= 3 && can_measure_noise(all, from, to); place++) {
        sinew_move_within(all->solver, from + (to - from) * place * M_1_PI);
        sinew_find_bands(&all->shaker, sinew_rounding_share(all->solver), all->bands);
        for (size_t k = 0; k < all->cells.count; k++) all->noise[k] = fmax(all->noise[k], 16 * all->bands[k]);
    }
}

// A sum with a large constant rounds to stairs that so small a move does not show. They are slight beside the input's
// peak, and no halving smooths them. Nor is it a signal that has `used_up` the halvings of a step too short to measure.
static void note_roughness(sinew_followers *all, size_t input, bool used_up) {
    const double tail = sinew_curve_tail(&all->fitter, &all->curves[input]);
    if ((used_up || tail <= 1e-4 * all->common.rtol * all->peaks[input]) && !fits(all, input))
        all->noise[input] = fmax(all->noise[input], 16 * tail);
}

// It is measured in each step for as long as it matters. Short steps must not forget it, or it would keep them short.
static void renew_noise(sinew_followers *all, double from, double to) {
    bool matters = false;
    for (size_t k = 0; k < all->cells.count && can_measure_noise(all, from, to); k++) {
        all->noise[k] = all->noise[k] > all->common.rtol * fabs(all->curves[k].last) ? all->noise[k] / 2 : 0;
        matters |= all->noise[k] > 0;
    }
    if (matters) measure_noise(all, from, to);
}

// The first samples are there already. Returns whether all the curves fit; those that do not are made straight.
static bool fit_curves(sinew_followers *all, double from, double to, size_t depth, bool used_up) {
    const sinew_fitter *fitter = &all->fitter;
    for (size_t index = 1; index <= fitter->degree; index++)
        take_sample(all, index, index < fitter->degree ? from + (to - from) * fitter->places[index] : to);
    bool all_fit = true;
    for (size_t k = 0; k < all->cells.count; k++) {
        sinew_curve *curve = &all->curves[k];
        *curve = sinew_fit_curve(fitter, from, to, all->samples[k]);
        all->peaks[k] = fmax(all->peaks[k], fabs(curve->first));
        if (all->common.controlled && (depth > ROUGH_DEPTH || used_up)) note_roughness(all, k, used_up);
        bool good = fits(all, k);
        if (!good || sinew_curve_tail(fitter, curve) > 0.1 * sinew_curve_sweep(curve)) sinew_straighten_curve(curve);
        all_fit &= good;
    }
    return all_fit;
}

double sinew_pass_curves(sinew_followers *all, double end) {
    const sinew_stride *stride = &all->solver->stride;
    const double start = all->solver->plan->model->run.start;
    double ends[MOST_DEPTH] = {end}, from = stride->from, until = end;
    int splits = all->common.controlled ? CONTROLLED_SPLITS : FIXED_SPLITS;
    renew_noise(all, from, end);
    take_sample(all, 0, from);
    for (size_t depth = 1; depth > 0 && from < until;) {
        double to = ends[depth - 1], middle = from + (to - from) / 2;
        const bool used_up = splits <= 0 && !can_measure_noise(all, stride->from, stride->to);
        if (!fit_curves(all, from, to, depth, used_up) && depth < MOST_DEPTH && sinew_earlier(from, middle, start)) {
            if (all->common.controlled && depth == DOUBTFUL_DEPTH) measure_noise(all, from, to);
            if (splits-- > 0) {
                ends[depth++] = middle;
                continue;
            }
            if (all->common.controlled) return from;
        }
        until = tell(all, SINEW_PASSING, end, until, false).until;
        for (size_t k = 0; k < all->cells.count; k++) all->samples[k][0] = all->curves[k].last;
        from = to;
        depth--;
    }
    return until;
}

double sinew_open_followed_step(sinew_followers *all) {
    return tell(all, SINEW_DEPARTING, all->solver->stride.from, all->solver->stride.to, false).until;
}
