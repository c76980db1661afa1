// Getting a changed model ready to run.
#include "api/islands/islands.h"
#include "base/machine.h"
#include "model/build.h"
#include "model/declare/declare.h"
#include "model/expand/template.h"
#include "model/keep/carry.h"
#include "model/nodes/give.h"
#include "model/nodes/purity.h"
#include "plan/constrain.h"
#include "plan/group.h"
#include "unknowns/unknowns.h"

static void check_values(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        const sinew_node *node = model->graph->nodes.items[k];
        if (!node->variable || (!node->once && node->variable->field.bound == SINEW_ANY)) continue;
        if (!node->once) sinew_evaluate(&sim->plan);
        sinew_check_wire(model, node, SINEW_INVALID);
    }
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        sinew_table *table = model->graph->tables.items[k];
        if (!sinew_hook_of(table->type, SINEW_ON_CHECK)) continue;
        sinew_evaluate(&sim->plan);
        sinew_frame frame = sinew_new_frame(model, sinew_table_node(model, table, SINEW_HOOK_NODE, NULL));
        for (uint32_t row = 0; row < table->rows; row++) sinew_run_frame_hook(&frame, row, SINEW_ON_CHECK);
        if (sinew_law_reads_data(table)) sim->plan.evaluated = false;
    }
    for (size_t k = 0; k < model->graph->tables.count && !model->running && !model->spec->muted; k++) {
        sinew_table *table = model->graph->tables.items[k];
        if (!table->law || table->law->has_paths) continue;
        sinew_evaluate(&sim->plan);
        sinew_check_purity(model, table);
    }
    sinew_check_groups(&sim->plan);
}

static void compile_watches(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    sinew_emitter emitter = {.model = model, .arena = &model->build, .isa = sim->plan.isa};
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        for (size_t k = 0; k < declaration->watches.count; k++) {
            sinew_watch *watch = declaration->watches.items[k];
            watch->program = sinew_emit_nodes(&emitter, &watch->nodes);
        }
}

static void rebuild(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    sinew_gather_memory(sim);
    sinew_drop_islands(sim);
    if (sim->built && model->running) sinew_save_values(model);
    sim->built = false;
    sim->builds++;
    sim->mentioned = NULL;
    sim->mentions_lost = 0;
    sim->timeline = (sinew_timeline){0};
    sim->vacancies = (sinew_vacancies){0};
    sim->plan.restraint = NULL;
    sim->plan.amendment = NULL;
    sim->plan.projector = NULL;
    sinew_release_solver(&sim->solver);
    sinew_clear_plan(&sim->plan);
    model->controlled = sinew_asks_for_error_control(model);
    sinew_build_model(model);
    const sinew_integrator *integrator = sinew_choose_integrator(model);
    if (!model->running) sim->time = model->run.start;
    if (sinew_earlier(model->run.end, sim->time, model->run.start))
        sinew_refuse(&model->fault, &model->spec->run_values[SINEW_RUN_END]->place,
                     "the run is already at t = %.15g, past that end", sim->time);

    sinew_orders orders = sinew_order(model);
    if (sinew_keep_inputs_current(model, orders.running)) orders = sinew_order(model);
    sim->plan.passes = orders.running;
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    sinew_find_initial_values(model, orders.starting);
    sinew_plan_unknowns(&sim->plan, &orders);
    sinew_compile_plan(&sim->plan);
    if (orders.starts_from_unknowns) sinew_iterate_initial_values(&sim->plan, orders.starting);
    sinew_constrain(&sim->plan, model->running ? SINEW_AFTER_CHANGE : SINEW_AT_START);
    check_values(sim);
    compile_watches(sim);
    sinew_create_solver(&sim->solver, integrator, &sim->plan, &sim->statistics);
    sinew_make_timeline(sim);

    sinew_drop_saved_values(model);
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        for (sinew_override *override = declaration->overrides; override; override = override->next)
            override->fresh = false;
    sim->built = true;
    sim->changed = sim->grown = false;
}

// A model of one subdomain has nothing to share out, and so never pays for threads.
static void choose_threads(sinew_sim *sim) {
    const int subdomains = (int)sim->plan.subdomain_count;
    int threads = sinew_threads_wanted(sim);
    if (threads == 0 && subdomains > 1) threads = sinew_machine_cpus();
    if (threads == 0 || threads > subdomains) threads = subdomains;
    if (threads == sim->pool_threads) return;
    sinew_pool_destroy(sim->plan.pool);
    sim->plan.pool = threads > 1 ? sinew_pool_create(threads) : NULL;
    sim->pool_threads = threads;
}

static void plan_anew(sinew_sim *sim) {
    if (sim->built && !sim->changed)
        sinew_compile_plan(&sim->plan);
    else
        rebuild(sim);
    choose_threads(sim);
    sim->replan = false;
}

typedef struct growth {
    sinew_sim *sim;
    sinew_declarations spares;
} growth;

static void build_with_spares(void *context) {
    growth *job = context;
    sinew_declare_spares(job->sim, &job->spares);
    if (job->spares.count > 0) plan_anew(job->sim);
}

// If the spares are of no use, or the build fails, the model is left changed.
static void grow(sinew_sim *sim) {
    growth job = {.sim = sim};
    const sinew_fault latest = sim->model.fault;
    sim->changed = true;
    sinew_try(&sim->model.fault, build_with_spares, &job);
    for (size_t k = 0; k < job.spares.count; k++) sinew_undeclare(&sim->model, job.spares.items[k]);
    sinew_check_memory(&sim->model.fault);
    sim->model.fault = latest;
    for (size_t k = 0; k < job.spares.count; k++) sim->changed |= !sinew_note_departure(sim, job.spares.items[k]);
    sim->changed = sim->changed || !sinew_move_modules(sim);
}

void sinew_make_ready_for(sinew_sim *sim, const char *expression) {
    if (sim->built && !sim->changed && sinew_have_modules_moved(&sim->vacancies) && !sinew_move_modules(sim)) grow(sim);
    sim->changed |= sinew_may_see_vacancies(sim, expression);
    if (sim->built && !sim->changed && sim->vacancies.outdated) sim->changed = !sinew_follow_twins(sim);
    if (!sim->built || sim->changed || sim->replan) plan_anew(sim);
    if (sim->native.demanded && !sim->native.in_study) sinew_go_native(sim);
}

void sinew_make_ready(sinew_sim *sim) {
    sim->changed |= sinew_are_rows_stale(&sim->vacancies);
    sinew_make_ready_for(sim, NULL);
}

static void find_compiler(void *sim) {
    sinew_find_compiler(&((sinew_sim *)sim)->model.scratch, "the model");
}

sinew_status sinew_set_native(sinew_sim *sim, bool native) {
    const sinew_status status = native ? sinew_guard(sim, find_compiler, sim) : SINEW_OK;
    if (status != SINEW_OK) return status;
    if (native == sim->native.demanded) return SINEW_OK;
    sinew_dismiss_compiler(&sim->jit);
    sim->native.demanded = native;
    if (sim->plan.translation.next_look == UINT64_MAX)
        sim->replan = true;
    else
        sim->plan.translation.next_look = 0;
    return SINEW_OK;
}

void sinew_set_auto_native(sinew_sim *sim, bool automatic) {
    sim->native.automatic = automatic;
    if (!automatic) sinew_dismiss_compiler(&sim->jit);
}

static void prepare(void *sim) {
    sinew_make_ready_for(sim, NULL);
}

sinew_status sinew_prepare(sinew_sim *sim) {
    return sinew_guard_updates(sim, prepare, sim);
}

void sinew_commit(sinew_sim *sim) {
    for (sinew_declarations *admitted = &sim->vacancies.admitted; admitted->count > 0;)
        admitted->items[--admitted->count]->running = true;
    if (sim->timeline.committed) return;
    SINEW_EACH_NAMED(sinew_declaration, declaration, sim->spec.declarations)
        declaration->running = declaration->written != NULL;
    sim->timeline.committed = sim->model.running = true;
    sinew_drop_templates(&sim->model);
}

void sinew_start_afresh(sinew_sim *sim) {
    sinew_drop_islands(sim);
    sim->model.running = sim->built = sim->stopped = false;
    sim->statistics = (sinew_statistics){0};
    sim->vacancies = (sinew_vacancies){0};
    sim->plan.evaluations = 0;
    sim->time = sim->model.run.start;
    SINEW_EACH_NAMED(sinew_declaration, declaration, sim->spec.declarations) declaration->running = false;
}

static void reset(void *context) {
    sinew_sim *sim = context;
    if (sim->coupling) sinew_refuse(&sim->model.fault, NULL, "a coupled model goes back by a snapshot, not by a reset");
    if (!sim->flushing.failed && sinew_flush(sim) != SINEW_OK) sinew_raise_again(&sim->model.fault);
    sinew_start_afresh(sim);
    sinew_files_start_afresh(sim->spec.files);
    sim->flushing = (sinew_flushing){0};
    sim->next_frame = -INFINITY;
    sim->moves_fixtures = false;
    sinew_withdraw_stop(sim);
}

sinew_status sinew_reset(sinew_sim *sim) {
    return sinew_guard(sim, reset, sim);
}
