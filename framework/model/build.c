#include "model/build.h"

#include "model/bind/bind.h"
#include "model/bind/snap.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/declare/declare.h"
#include "model/declare/registry.h"
#include "model/expand/expand.h"
#include "model/expand/link.h"
#include "model/expand/merge.h"
#include "model/expand/settle.h"
#include "model/expand/size.h"
#include "model/hooks/hook.h"
#include "model/keep/carry.h"
#include "model/keep/pair_memory.h"
#include "model/nodes/batch.h"
#include "model/nodes/feed.h"
#include "model/nodes/give.h"
#include "model/nodes/rate.h"
#include "model/nodes/specialize.h"
#include "model/nodes/trigger.h"
#include "model/nodes/unknown.h"
#include "model/nodes/update.h"
#include "model/nodes/watch.h"
#include "model/prototype.h"

#include <math.h>

extern const sinew_type *const sinew_builtin_types[];

void sinew_init_model(sinew_model *model) {
    model->arena = model->build = model->carried = model->linking = model->scratch =
        (sinew_arena){.fault = &model->fault};
    model->spec->files = sinew_files_create(&model->arena);
    for (const sinew_type *const *type = sinew_builtin_types; *type; type++) sinew_register_type(model, *type);
    model->spec->log.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    model->spec->has_built_ins = true;
}

static void drop_build(sinew_model *model) {
    while (model->spec->removed) {
        sinew_declaration *declaration = model->spec->removed;
        model->spec->removed = declaration->next_removed;
        sinew_free_declaration(declaration);
    }
    SINEW_EACH_NAMED(sinew_named_type, type, model->spec->types) type->table = NULL;
    sinew_free_cells(model);
    model->state.unbroken.known = false;
    sinew_clear(&model->build);
    sinew_clear(&model->linking);
    *model->graph = (sinew_model_graph){0};
    memset(&model->dimensions, 0, sizeof *model - offsetof(sinew_model, dimensions));
}

void sinew_free_modules(sinew_model *model) {
    for (sinew_declaration *declaration = (sinew_declaration *)model->spec->declarations, *next; declaration;
         declaration = next) {
        next = declaration->entry.hh.next;
        sinew_collapse(model, declaration);
        sinew_free_declaration(declaration);
    }
    drop_build(model);
    sinew_free_overrides(model->spec->loose);
    if (model->spec->files) sinew_files_destroy(model->spec->files);
    sinew_clear(&model->carried);
    sinew_clear(&model->scratch);
}

void sinew_check_period(sinew_model *model, double period, const sinew_value *value) {
    if (!(period > 0) || isinf(period))
        sinew_refuse(&model->fault, &value->place, "'%s' must be a positive, finite time, not %g", value->key, period);
    double span = fmax(fabs(model->run.start), isinf(model->run.end) ? 0 : fabs(model->run.end));
    if (period < 16 * SINEW_ROUNDING * span)
        sinew_refuse(&model->fault, &value->place, "'%s' is too short: %g is lost in the rounding of times near %g",
                     value->key, period, span);
}

static double run_number(sinew_model *model, sinew_run_key key, double fallback) {
    const char *unit = key <= SINEW_RUN_DT ? "s" : key == SINEW_RUN_ATOL ? NULL : "1";
    return model->spec->run_values[key] ? sinew_model_number(model, model->spec->run_values[key], unit) : fallback;
}

// The seed comes first, since any other value may draw from it.
static void read_seed(sinew_model *model) {
    double seed = run_number(model, SINEW_RUN_SEED, 0);
    if (!(seed >= 0 && seed <= 0x1p53 && seed == floor(seed)))
        sinew_refuse(&model->fault, &model->spec->run_values[SINEW_RUN_SEED]->place,
                     "'seed' must be a whole number from 0 to 2^53");
    model->run.seed = (uint64_t)seed;
}

static void read_run(sinew_model *model) {
    const sinew_value *const *values = model->spec->run_values;
    double dimensions =
        model->spec->dimensions_value ? sinew_model_number(model, model->spec->dimensions_value, "1") : 1;
    if (dimensions != 1 && dimensions != 2 && dimensions != 3)
        sinew_refuse(&model->fault, &model->spec->dimensions_value->place, "'dimensions' must be 1, 2 or 3");
    model->dimensions = (int)dimensions;

    sinew_run_settings *run = &model->run;
    if (!values[SINEW_RUN_END])
        sinew_refuse(&model->fault, &model->spec->origin,
                     "the model needs run.end, the time to stop at, as in run: {end: 10}");
    run->start = run_number(model, SINEW_RUN_START, 0);
    run->end = run_number(model, SINEW_RUN_END, 0);
    if (isinf(run->start)) sinew_refuse(&model->fault, &values[SINEW_RUN_START]->place, "'start' must be finite");
    if (run->end < run->start)
        sinew_refuse(&model->fault, &values[SINEW_RUN_END]->place, "the run would end at %g, before its start at %g",
                     run->end, run->start);
    run->dt = run_number(model, SINEW_RUN_DT, 0);
    if (values[SINEW_RUN_DT]) sinew_check_period(model, run->dt, values[SINEW_RUN_DT]);
    run->rtol = run_number(model, SINEW_RUN_RTOL, 1e-8);
    run->atol = run_number(model, SINEW_RUN_ATOL, 1e-10);
    run->integrator = values[SINEW_RUN_INTEGRATOR];
}

static void unsettle_params(sinew_model *model) {
    SINEW_EACH_NAMED(sinew_variable, param, model->graph->root.table->variable_names) param->settling = SINEW_UNSETTLED;
    model->graph->seed_shapes = false;
}

void sinew_build_root(sinew_model *model) {
    drop_build(model);
    model->dimensions = 1;
    sinew_check_components(model);
    sinew_expand_root(model);
    read_seed(model);
    unsettle_params(model); // they may have drawn from no seed
    read_run(model);
    unsettle_params(model); // the run's settings do not shape the model
}

// Returns false if the prototype's rows turn out not to fit.
static bool build_tables(sinew_model *model, bool may_share) {
    sinew_build_root(model);
    if (may_share) sinew_compare_with_prototype(model, &model->graph->root);
    sinew_expand_modules(model);
    model->fault.working_on = *sinew_place_of(sinew_largest_array(model));
    sinew_link_all(model);
    sinew_mark_shaping_params(model);
    sinew_settle_tables(model, 0);
    sinew_size_types(model);
    sinew_check_link_widths(model);
    sinew_merge_tables(model);
    sinew_size_pair_slots(model);
    if (model->sharing) return sinew_share_arrangement(model);
    sinew_arrange(model);
    return true;
}

void sinew_build_model(sinew_model *model) {
    if (!build_tables(model, true)) build_tables(model, false);
    sinew_lay_out(model);
    sinew_restore_values(model);
    sinew_give_values(model);
    sinew_mark_unknowns(model);
    sinew_derive_rates(model);
    sinew_snap_wires(model);
    sinew_add_orderings(model);
    sinew_add_triggers(model);
    sinew_connect_all(model);
    sinew_point_to_data(model);
    sinew_match_pair_memories(model);
    sinew_find_laws(model);
    sinew_check_units_in_laws(model);
    sinew_specialize_laws(model);
    sinew_judge_feed_through(model);
    sinew_batch_wires(model);
    sinew_add_table_nodes(model);
    sinew_files_check(model->spec->files);
}
