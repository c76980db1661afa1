#include "event/rest.h"

#include "plan/velocities.h"
#include "solve/tolerance.h"

#include <float.h>
#include <sinew/vec.h>

enum { MOST_SWEEPS = 10000 };

static inline sinew_series series_of(sinew_contacts *contacts, const sinew_contact *contact, int order) {
    if (contact->term_count == 0) return sinew_guard_series(contacts, contact->instance, contact->guard, order);
    const double *cells = contacts->flow.model->state.cells;
    sinew_series series = {.value = cells[contact->cell], .size = contact->size};
    for (const sinew_linear_term *term = contact->terms; term < contact->terms + contact->term_count; term++) {
        double rate = cells[term->rate] + contacts->flow.pushes[term->state];
        series.rate += term->of_rate * rate;
        series.curve += term->of_curve * rate;
    }
    return series;
}

// The derivative of the guard that the push acts on, and the one below it.
static double top_of(const sinew_contact *contact, sinew_series series) {
    return contact->order == 1 ? series.rate : series.curve;
}

static double lower_of(const sinew_contact *contact, sinew_series series) {
    return contact->order == 1 ? series.value : series.rate;
}

void sinew_clear_pushes(sinew_contacts *contacts) {
    for (size_t k = 0; k < contacts->list.count; k++)
        for (size_t j = 0; j < contacts->list.items[k].count; j++)
            contacts->flow.pushes[contacts->list.items[k].pushed[j].state] = 0;
    contacts->solved_for = UINT64_MAX;
}

// ---- The size of the pushes ----

// Whether no contact feels another's push. It borrows the pushes, which must be zero, to note whose each state is.
static bool are_apart(sinew_contacts *contacts) {
    const sinew_contact *list = contacts->list.items;
    double *owners = contacts->flow.pushes;
    bool apart = true;
    for (size_t k = 0; k < contacts->list.count; k++)
        for (const sinew_pushed *pushed = list[k].pushed; pushed < list[k].pushed + list[k].count; pushed++)
            if (pushed->direction != 0) owners[pushed->state] = owners[pushed->state] == 0 ? (double)k + 1 : -1;
    for (size_t k = 0; k < contacts->list.count; k++) {
        apart &= list[k].straight && list[k].term_count > 0;
        for (const sinew_linear_term *term = list[k].terms; term < list[k].terms + list[k].term_count; term++)
            apart &= owners[term->state] == 0 || owners[term->state] == (double)k + 1;
    }
    sinew_clear_pushes(contacts);
    return apart;
}

static inline double excess_of(sinew_contacts *contacts, const sinew_contact *contact) {
    return top_of(contact, series_of(contacts, contact, contact->order)) + contact->offset;
}

static inline void add_load(sinew_contacts *contacts, sinew_contact *contact, double load) {
    for (size_t k = 0; k < contact->count; k++)
        contacts->flow.pushes[contact->pushed[k].state] -= load / contact->gain * contact->pushed[k].direction;
    contact->load += load;
}

static void load_together(sinew_contacts *contacts) {
    sinew_skyline_row *rows = contacts->stack.matrix.rows.items;
    for (size_t k = 0; k < contacts->list.count; k++) {
        rows[k].value = excess_of(contacts, &contacts->list.items[contacts->stacked.items[k]]);
        if (!isfinite(rows[k].value)) return;
    }
    sinew_solve_skyline(&contacts->stack.matrix);
    for (size_t k = 0; k < contacts->list.count; k++)
        add_load(contacts, &contacts->list.items[contacts->stacked.items[k]], rows[k].value);
}

// Gauss-Seidel sweeps, since contacts rest on each other in a stack. Where there are factors, those go first, and
// again for what rounding left.
static void balance(sinew_contacts *contacts) {
    for (int pass = 0; pass < 2 && contacts->stacked.count > 0; pass++) load_together(contacts);
    sinew_contact *const list = contacts->list.items;
    double largest = 0;
    for (int sweep = 0, settled = 0; sweep < (contacts->apart ? 1 : MOST_SWEEPS) && !settled; sweep++) {
        settled = true;
        for (sinew_contact *contact = list; contact < list + contacts->list.count; contact++) {
            double excess = excess_of(contacts, contact);
            if (!(contact->gain < 0) || !isfinite(excess)) continue;
            add_load(contacts, contact, excess);
            largest = larger(largest, fabs(contact->load) + fabs(contact->offset));
            settled &= fabs(excess) <= (contact->straight ? 1e-15 : 1e-10) * largest;
        }
    }
}

static bool comes_before(const sinew_contact *a, const sinew_contact *b) {
    return sinew_guard_index(a->instance, 0) < sinew_guard_index(b->instance, 0);
}

static bool abridge(const sinew_contacts *contacts, const sinew_contact *contact, sinew_plain_contact *plain) {
    size_t pushes = 0, terms = 0;
    for (const sinew_pushed *pushed = contact->pushed; pushed < contact->pushed + contact->count; pushed++) {
        if (pushed->direction == 0) continue;
        *plain = (sinew_plain_contact){.state = pushed->state, .rate = contacts->flow.rates[pushed->state]};
        pushes++;
    }
    for (const sinew_linear_term *term = contact->terms; term < contact->terms + contact->term_count; term++) {
        const double weight = contact->order == 1 ? term->of_rate : term->of_curve;
        terms += weight != 0;
        if (term->state == plain->state) plain->weight = weight;
    }
    return pushes == 1 && terms == 1 && plain->weight != 0 && contact->gain < 0;
}

static void classify(sinew_contacts *contacts) {
    contacts->apart = are_apart(contacts);
    contacts->plain.count = 0;
    for (size_t k = 0; contacts->apart && k < contacts->list.count; k++) {
        SINEW_APPEND(&contacts->flow.model->build, contacts->plain, (sinew_plain_contact){0});
        if (abridge(contacts, &contacts->list.items[k], &contacts->plain.items[k])) continue;
        contacts->plain.count = 0;
        break;
    }
}

static void balance_plainly(sinew_contacts *contacts) {
    const double *cells = contacts->flow.model->state.cells;
    const sinew_plain_contact *plain = contacts->plain.items;
    sinew_contact *contact = contacts->list.items;
    double *pushes = contacts->flow.pushes;
    for (size_t left = contacts->plain.count; left > 0; left--, plain++, contact++) {
        const double rate = isfinite(cells[plain->rate]) ? cells[plain->rate] : 0;
        pushes[plain->state] = -rate; // exactly, or error control would chase what is left
        contact->load = plain->weight * rate;
    }
}

static void aim_all(sinew_contacts *contacts) {
    const bool stale = !contacts->aimed || !contacts->classified;
    bool turned = false;
    sinew_clear_pushes(contacts);
    for (size_t k = 0; k < contacts->list.count; k++) {
        sinew_contact *contact = &contacts->list.items[k];
        turned |= !contact->straight;
        if (!contacts->aimed || !contact->straight) sinew_aim(contacts, contact);
        contact->offset = contact->load = 0;
    }
    if (stale) classify(contacts);
    if (contacts->apart)
        contacts->stacked.count = 0;
    else if (stale || turned)
        sinew_factor_stack(contacts);
    contacts->aimed = contacts->classified = true;
}

void sinew_find_pushes(sinew_contacts *contacts) {
    sinew_plan *plan = contacts->solver->plan;
    sinew_evaluate(plan);
    if (contacts->list.count == 0 || contacts->solved_for == plan->evaluations) return;
    if (!contacts->aimed || !contacts->classified || contacts->plain.count == 0) aim_all(contacts);
    (contacts->plain.count > 0 ? balance_plainly : balance)(contacts);
    contacts->solved_for = plan->evaluations;
}

static void join_system(sinew_restraint *restraint, sinew_multipliers *system) {
    sinew_contacts *contacts = (sinew_contacts *)restraint;
    aim_all(contacts);
    for (size_t k = 0; k < contacts->list.count; k++) {
        const size_t row = sinew_add_contact_row(contacts, &contacts->list.items[k], system);
        const double excess = excess_of(contacts, &contacts->list.items[k]);
        system->matrix.rows.items[row].value = isfinite(excess) ? -excess : 0;
    }
}

static void push_rates(sinew_restraint *restraint) {
    sinew_contacts *contacts = (sinew_contacts *)restraint;
    const sinew_flow *flow = &contacts->flow;
    double *cells = flow->model->state.cells;
    sinew_find_pushes(contacts);
    if (restraint->read_back) sinew_spread_pushes(contacts);
    for (size_t k = 0; k < contacts->plain.count; k++) {
        sinew_plain_contact *plain = &contacts->plain.items[k];
        plain->unpushed = cells[plain->rate];
        cells[plain->rate] += flow->pushes[plain->state];
    }
    if (contacts->plain.count > 0) return;
    sinew_contact *const list = contacts->list.items, *const end = list + contacts->list.count;
    for (sinew_contact *contact = list; contact < end; contact++)
        for (size_t k = 0; k < contact->count; k++)
            contact->pushed[k].unpushed = cells[flow->rates[contact->pushed[k].state]];
    for (const sinew_contact *contact = list; contact < end; contact++)
        for (size_t k = 0; k < contact->count; k++)
            cells[flow->rates[contact->pushed[k].state]] =
                contact->pushed[k].unpushed + flow->pushes[contact->pushed[k].state];
}

// A derivative may be a constant, which nothing else would put back. A sum has been zeroed, and must stay so.
static void restore_rates(sinew_restraint *restraint) {
    const sinew_contacts *contacts = (sinew_contacts *)restraint;
    const sinew_flow *flow = &contacts->flow;
    for (size_t k = 0; k < contacts->plain.count; k++)
        if (contacts->plain.items[k].rate >= flow->model->graph->sums_end)
            flow->model->state.cells[contacts->plain.items[k].rate] = contacts->plain.items[k].unpushed;
    for (size_t k = 0; contacts->plain.count == 0 && k < contacts->list.count; k++) {
        const sinew_contact *contact = &contacts->list.items[k];
        for (size_t j = 0; j < contact->count; j++)
            if (flow->rates[contact->pushed[j].state] >= flow->model->graph->sums_end)
                flow->model->state.cells[flow->rates[contact->pushed[j].state]] = contact->pushed[j].unpushed;
    }
}

// Jumps along the directions of the pushes, so that the guards' rates become zero; or with `placing`, moves the
// positions that belong to the pushed velocities, so that the guards themselves do.
static void project(sinew_contacts *contacts, bool placing) {
    sinew_plan *plan = contacts->solver->plan;
    sinew_evaluate(plan);
    aim_all(contacts);
    sinew_contact *const list = contacts->list.items, *const end = list + contacts->list.count;
    for (sinew_contact *contact = list; contact < end; contact++) {
        sinew_series free = series_of(contacts, contact, contact->order);
        contact->offset = (placing ? free.value : lower_of(contact, free)) - top_of(contact, free);
    }
    balance(contacts);
    for (const sinew_contact *contact = list; contact < end; contact++)
        for (size_t k = 0; k < contact->count; k++) {
            uint32_t moved = placing ? contacts->positions[contact->pushed[k].state] : contact->pushed[k].state;
            if (moved) plan->model->state.cells[moved] += contacts->flow.pushes[contact->pushed[k].state];
            contacts->flow.pushes[contact->pushed[k].state] = 0;
        }
    plan->evaluated = false;
}

// ---- Beginning and ending ----

void sinew_add_contact(sinew_contacts *contacts, const sinew_contact *contact) {
    SINEW_APPEND(&contacts->flow.model->build, contacts->list, *contact);
    // In the order of the conditions, so that a resumed run sweeps them as this one does.
    sinew_contact *place = &contacts->list.items[contacts->list.count - 1];
    for (; place > contacts->list.items && comes_before(contact, place - 1); place--) *place = place[-1];
    *place = *contact;
    contacts->solver->plan->restraint = &contacts->restraint;
    contacts->classified = false;
    contacts->solved_for = UINT64_MAX;
}

// The memory may come from a file, and its boundary is an index.
static void check_memory(sinew_model *model, sinew_instance instance) {
    double boundary = *sinew_memory_of(model, instance, SINEW_BOUNDARY);
    if (boundary != 0 && !(boundary > 0 && boundary < (double)instance.condition->guards.count))
        sinew_refuse(&model->fault, NULL, "the checkpoint remembers a comparison that its condition does not have");
}

static const uint32_t *find_positions(sinew_model *model) {
    sinew_arena mark = model->scratch;
    uint32_t *positions = SINEW_NEW(&model->build, uint32_t, model->graph->states_end);
    const sinew_velocity *velocity = sinew_find_velocities(model);
    for (uint32_t state = SINEW_FIRST_STATE; state < model->graph->states_end; state++, velocity++)
        if (velocity->cell && velocity->direct) positions[velocity->cell] = state;
    sinew_rewind(&model->scratch, mark);
    return positions;
}

void sinew_make_contacts(sinew_contacts *contacts, sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    *contacts = (sinew_contacts){
        .restraint = {push_rates, restore_rates, sinew_show_pushes, join_system, sinew_reads_pushes(model)},
        .solver = solver};
    if (model->graph->triggers->conditions.count == 0) return;
    contacts->flow = sinew_make_flow(model, false);
    contacts->positions = find_positions(model);
    contacts->impacts = SINEW_NEW(&model->build, double, model->graph->variables_end);
    contacts->no_pushes = SINEW_NEW(&model->build, double, model->graph->states_end);
    for (size_t k = 0; k < model->graph->triggers->conditions.count; k++)
        for (sinew_instance instance = {&model->graph->triggers->conditions.items[k], 0};
             instance.element < instance.condition->count; instance.element++) {
            check_memory(model, instance);
            sinew_contact contact;
            if (*sinew_memory_of(model, instance, SINEW_PHASE) == SINEW_RESTING &&
                sinew_find_pushed(contacts, instance, sinew_boundary_of(model, instance), &contact))
                sinew_add_contact(contacts, &contact);
        }
}

double sinew_speed_scale(const sinew_contacts *contacts, const sinew_contact *contact) {
    double scale = 0;
    for (size_t k = 0; k < contact->count; k++)
        scale += fabs(contact->pushed[k].gradient * contacts->flow.model->state.cells[contact->pushed[k].state]);
    return scale;
}

// A time that counts as none.
static double negligible_time(const sinew_contacts *contacts) {
    const sinew_model *model = contacts->flow.model;
    const sinew_solver *solver = contacts->solver;
    return 64 * SINEW_ROUNDING * (fabs(model->state.cells[SINEW_TIME_CELL]) + fabs(model->run.start)) +
           solver->rtol * (solver->integrator->controlled
                               ? SINEW_NEGLIGIBLE_SHARE * fmin(model->run.end - model->run.start, 1)
                               : solver->longest_step);
}

double sinew_negligible_gap(const sinew_contacts *contacts, sinew_instance instance, sinew_series series) {
    const sinew_solver *solver = contacts->solver;
    const double impact = solver->integrator->controlled ? *sinew_impact_of(contacts, instance)
                                                         : fabs(series.curve) * solver->longest_step;
    const double speed = fmax(impact, fabs(series.rate));
    if (solver->atol > 0) return solver->atol;
    return SINEW_NEGLIGIBLE_SHARE * solver->rtol * series.size + speed * negligible_time(contacts);
}

double sinew_negligible_rate(const sinew_contacts *contacts, sinew_instance instance, sinew_series series) {
    const sinew_solver *solver = contacts->solver;
    const double curve = fmax(fabs(series.curve), 0), speed = *sinew_impact_of(contacts, instance);
    if (solver->atol > 0) return solver->atol;
    // The guard's terms give a speed too, by a time that grows with the run, lest the slowest motions pass for none.
    const double elapsed = contacts->flow.model->state.cells[SINEW_TIME_CELL] - contacts->flow.model->run.start;
    return SINEW_NEGLIGIBLE_SHARE * solver->rtol * (speed + series.size / fmax(0.1, elapsed / 1000)) +
           curve * negligible_time(contacts);
}

// With the contact's load, as it would move if it were let go.
static sinew_series unloaded(const sinew_contact *contact, sinew_series series) {
    *(contact->order == 1 ? &series.rate : &series.curve) = contact->load;
    return series;
}

static double gap_of(const sinew_contacts *contacts, const sinew_contact *contact, sinew_series series) {
    return sinew_negligible_gap(contacts, contact->instance, unloaded(contact, series));
}

// A guard that moves faster than this has been knocked; one that is slower has drifted with the solver's error.
static double drift_limit(const sinew_contacts *contacts, const sinew_contact *contact, sinew_series series) {
    const double least = contact->order == 1
                             ? gap_of(contacts, contact, series)
                             : sinew_negligible_rate(contacts, contact->instance, unloaded(contact, series));
    return 1000 * least + 100 * contacts->solver->rtol * sinew_speed_scale(contacts, contact);
}

static double gap_limit(const sinew_contacts *contacts, const sinew_contact *contact, sinew_series series) {
    return 1000 * gap_of(contacts, contact, series) + 10 * contacts->solver->rtol * series.size;
}

// An alternative of the same event may have the same boundary, where its guard's sign is only noise.
static void share_margin(sinew_contacts *contacts, const sinew_contact *contact, sinew_instance other, double margin) {
    const sinew_model *model = contacts->flow.model;
    for (uint32_t guard = 0; guard < other.condition->guards.count; guard++) {
        if (other.condition->guards.items[guard] > SINEW_NOT_BELOW ||
            !(fabs(model->state.cells[sinew_guard_cell(other, guard)]) <= margin))
            continue;
        sinew_series series = sinew_guard_series(contacts, other, guard, 1);
        if (!series.moves || (contact->order == 2 && !(fabs(series.rate) <= drift_limit(contacts, contact, series))))
            continue;
        *sinew_memory_of(model, other, SINEW_BOUNDARY) = guard;
        *sinew_memory_of(model, other, SINEW_MARGIN) = margin;
        *sinew_memory_of(model, other, SINEW_RATE_MARGIN) = drift_limit(contacts, contact, series) / 2;
    }
}

static void share_margins(sinew_contacts *contacts, const sinew_contact *contact, sinew_series series) {
    const sinew_model *model = contacts->flow.model;
    const double margin = model->state.cells[contact->margin] + gap_limit(contacts, contact, series);
    const sinew_condition *own = contact->instance.condition, *first = own - own->alternative;
    for (sinew_instance other = {first, contact->instance.element}; other.condition < first + own->alternative_count;
         other.condition++)
        if (other.condition != own && *sinew_memory_of(model, other, SINEW_PHASE) == SINEW_FALSE)
            share_margin(contacts, contact, other, margin);
}

static void set_margin(sinew_contacts *contacts, const sinew_contact *contact, sinew_series series) {
    double *margin = &contacts->flow.model->state.cells[contact->margin]; // it must not fade with the load
    *margin = fmax(*margin, 2 * fabs(series.value) + sinew_noise_of(series) + gap_of(contacts, contact, series));
    if (contact->instance.condition->alternative_count > 1) share_margins(contacts, contact, series);
}

void sinew_stop_contacts(sinew_contacts *contacts) {
    project(contacts, false);
    for (size_t k = 0; k < contacts->list.count; k++) {
        const sinew_contact *contact = &contacts->list.items[k];
        if (contact->instance.condition->alternative_count == 1) continue;
        sinew_evaluate(contacts->solver->plan);
        share_margins(contacts, contact, series_of(contacts, contact, 1));
    }
}

static double allowed_speed(const sinew_contacts *contacts, const sinew_contact *contact, sinew_series series,
                            double span) {
    return drift_limit(contacts, contact, series) + contacts->tolerated_speed +
           (contacts->solver->integrator->controlled ? 0 : fabs(contact->load) * span);
}

static inline bool is_in_place(const sinew_contacts *contacts, const sinew_contact *contact, sinew_series series,
                               double span) {
    double margin = contacts->flow.model->state.cells[contact->margin];
    if (fabs(series.value) <= margin) return true;
    if (span > 0) margin += gap_limit(contacts, contact, series);
    return fabs(series.value) <=
           margin + allowed_speed(contacts, contact, series, span) * (contact->order == 1 ? 1 : span);
}

void sinew_drop_released(sinew_contacts *contacts) {
    const sinew_model *model = contacts->flow.model;
    const sinew_stride *stride = &contacts->solver->stride;
    size_t kept = 0;
    sinew_find_pushes(contacts); // or the loads would be those that an observer last saw
    sinew_clear_pushes(contacts);
    for (size_t k = 0; k < contacts->list.count; k++) {
        const sinew_contact *contact = &contacts->list.items[k];
        if (*sinew_memory_of(model, contact->instance, SINEW_PHASE) == SINEW_RESTING) {
            contacts->list.items[kept++] = *contact;
            continue;
        }
        sinew_series series = series_of(contacts, contact, 1);
        if (is_in_place(contacts, contact, series, stride->to - stride->from)) set_margin(contacts, contact, series);
        // The load is gone by now, but the margin remembers it.
        const double remembered = contacts->solver->integrator->controlled
                                      ? 0
                                      : model->state.cells[contact->margin] / contacts->solver->longest_step;
        *sinew_memory_of(model, contact->instance, SINEW_RATE_MARGIN) =
            drift_limit(contacts, contact, series) / 2 + remembered;
    }
    contacts->list.count = kept;
    contacts->classified = false;
    if (kept == 0) contacts->solver->plan->restraint = NULL;
    if (sinew_slides(contacts->solver->plan)) contacts->solver->plan->evaluated = false;
}

// What a push leaves of a state that it holds at zero is noise, the more so where the guard is differenced.
static void declare_noise(sinew_contacts *contacts, const sinew_contact *contact, sinew_series series) {
    for (const sinew_pushed *pushed = contact->pushed; pushed < contact->pushed + contact->count; pushed++) {
        const uint32_t position = contact->order == 2 ? contacts->positions[pushed->state] : 0;
        if (pushed->gradient == 0) continue;
        sinew_declare_noise(contacts->solver, pushed->state - SINEW_FIRST_STATE,
                            drift_limit(contacts, contact, series) / (1000 * fabs(pushed->gradient)));
        if (position)
            sinew_declare_noise(contacts->solver, position - SINEW_FIRST_STATE,
                                gap_of(contacts, contact, series) / fabs(pushed->gradient));
    }
}

bool sinew_correct_drift(sinew_contacts *contacts) {
    // Correcting at the level of its own errors would restart a controlled solver at every step.
    const double part = contacts->solver->integrator->controlled ? 0.1 : 0.001;
    bool drifted = false, misplaced = false;
    sinew_evaluate(contacts->solver->plan);
    for (size_t k = 0; k < contacts->list.count; k++) {
        const sinew_contact *contact = &contacts->list.items[k];
        sinew_series series = series_of(contacts, contact, 1);
        drifted |= fabs(lower_of(contact, series)) > drift_limit(contacts, contact, series) * part;
        // The projection adds a gap to the load, and so cannot close one that is lost in its rounding.
        const double least = fmax(gap_limit(contacts, contact, series) * part, SINEW_ROUNDING * fabs(contact->load));
        misplaced |= contact->order == 2 && fabs(series.value) > least && contacts->positions[contact->pushed[0].state];
        set_margin(contacts, contact, series);
        if (contacts->solver->tolerance && contact->term_count == 0) declare_noise(contacts, contact, series);
    }
    if (misplaced) project(contacts, true);
    if (drifted || misplaced) project(contacts, false);
    return drifted || misplaced;
}

static void put_guards(const sinew_contact *contact, double *guards, double value) {
    guards[contact->index] = value;
    for (uint64_t left = contact->own_guards; left; left &= left - 1)
        guards[sinew_guard_index(contact->instance, (size_t)__builtin_ctzll(left))] = 1;
}

void sinew_guard_contacts(sinew_contacts *contacts, double *guards, double span) {
    if (contacts->list.count == 0) return;
    sinew_find_pushes(contacts);
    for (size_t k = 0; k < contacts->list.count; k++) {
        const sinew_contact *contact = &contacts->list.items[k];
        sinew_series series = series_of(contacts, contact, 1);
        bool still = is_in_place(contacts, contact, series, span) &&
                     (contact->order == 1 || series.rate == 0 ||
                      fabs(series.rate) <= allowed_speed(contacts, contact, series, span));
        put_guards(contact, guards, !still ? -1 : contact->load == 0 ? DBL_MIN : contact->load);
    }
}

void sinew_copy_contact_guards(const sinew_contacts *contacts, double *guards, const double *from) {
    for (size_t k = 0; k < contacts->list.count; k++) {
        const sinew_contact *contact = &contacts->list.items[k];
        put_guards(contact, guards, from[contact->index]);
    }
}
