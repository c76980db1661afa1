#include "native/native.h"

#include "base/hash.h"
#include "native/binding.h"
#include "native/build.h"
#include "native/write.h"

#include <dlfcn.h>

enum {
    MOST_WEIGHT = 2200,        // in all, which takes about a second to compile
    LEAST_ACTIONS = 2,         // in a piece
    MOST_FOLDED_SHAPES = 3,    // more come of a value that is being varied
    FEWEST_STEPS_IN_LANES = 8, // to repay gathering the cases
};

typedef struct piece {
    sinew_program *program;
    size_t first, end; // the calls that it replaces
    sinew_script script;
} piece;

typedef struct translation {
    sinew_scribe scribe;
    sinew_writing writing;
    const sinew_script *rates; // by case, or NULL
    SINEW_LIST_OF(piece) pieces;
    size_t weight;
} translation;

// ---- Choosing and writing ----

static void add_pieces(translation *work, sinew_program *program) {
    for (size_t next = 0; next < program->count; next++) {
        piece found = {.program = program, .first = next, .end = next};
        for (; next < program->count; found.end = ++next) {
            const size_t weight = sinew_weight_of(&work->scribe, program->items[next]);
            if (weight == 0 || work->weight + found.script.weight + weight > MOST_WEIGHT) break;
            sinew_add_to_script(&work->scribe, &found.script, program->items[next]);
        }
        if (found.script.actions.count < LEAST_ACTIONS) continue;
        work->weight += found.script.weight;
        sinew_write_piece(&work->writing, &found.script, work->pieces.count);
        SINEW_APPEND(&work->scribe.plan->model->scratch, work->pieces, found);
    }
}

// The compiler would work out a plugin's calls of libm on constants, and might round them otherwise.
static bool has_plugin(const sinew_script *script) {
    for (size_t k = 0; k < script->actions.count; k++)
        if (script->actions.items[k].source && script->actions.items[k].source->plugin) return true;
    return false;
}

static bool is_small(const sinew_plan *plan) {
    return plan->slab_count == 1 && !plan->jobs;
}

static translation write_plan(sinew_plan *plan, const sinew_plugins *plugins, bool folding) {
    translation work = {.scribe = sinew_make_scribe(plan, plugins), .writing.plan = plan};
    const bool in_lanes = plan->model->cases > 0;
    if (plan->fused_stages > 0)
        work.rates = sinew_script_rates(&work.scribe, in_lanes ? SINEW_LIGHT_SCRIPT : MOST_WEIGHT);
    if (work.rates) {
        work.weight = work.rates->weight;
        sinew_write_steps(&work.writing, work.rates, folding && !has_plugin(work.rates));
    }
    if (in_lanes || !is_small(plan)) return work;
    if (!work.rates) add_pieces(&work, &plan->lean.calls);
    add_pieces(&work, &plan->full.calls);
    return work;
}

bool sinew_would_gain(const sinew_native *native, sinew_plan *plan) {
    const sinew_scribe scribe = sinew_make_scribe(plan, native->plugins);
    const sinew_program *lean = &plan->lean.calls;
    size_t weight = 0, inlined = 0;
    for (size_t k = 0; is_small(plan) && k < lean->count; k++) {
        const size_t more = sinew_weight_of(&scribe, lean->items[k]);
        weight += more;
        inlined += more > 0;
    }
    return weight <= MOST_WEIGHT && 2 * inlined >= lean->count && inlined > 0;
}

// ---- Loading ----

static void *library_for(sinew_native *native, translation *work) {
    const char *code = sinew_finish_writing(&work->writing);
    const sinew_loaded_plugin *plugin = work->writing.plugin;
    const uint64_t hash = sinew_mix_bytes(plugin ? plugin->digest : 0, code, strlen(code));
    for (size_t k = 0; k < native->shape_count; k++)
        if (native->shapes[k].hash == hash) return native->shapes[k].library;
    if (native->shape_count == SINEW_MOST_SHAPES) return NULL;
    void *library = sinew_build_plan(&work->scribe.plan->model->scratch, code, plugin);
    native->shapes[native->shape_count].hash = hash;
    return native->shapes[native->shape_count++].library = library;
}

void sinew_close_native(sinew_native *native) {
    for (size_t k = 0; k < native->shape_count; k++)
        if (native->shapes[k].library) dlclose(native->shapes[k].library);
}

// ---- Binding ----

// Cases that are left over in the last group repeat the last one.
static sinew_binding bind(const translation *work, const sinew_script *scripts, uint32_t cases) {
    sinew_arena *arena = &work->scribe.plan->arena;
    const size_t width = cases ? SINEW_CASES_AT_ONCE : 1, groups = cases ? (cases + width - 1) / width : 1;
    double **homes = SINEW_NEW(arena, double *, groups * scripts->slots.count * width), **next = homes;
    for (size_t group = 0; group < groups; group++)
        for (size_t slot = 0; slot < scripts->slots.count; slot++)
            for (size_t own = group * width; own < (group + 1) * width; own++)
                *next++ = scripts[own < cases || cases == 0 ? own : cases - 1].slots.items[slot].home;
    const sinew_writing *writing = &work->writing;
    return (sinew_binding){
        homes, groups, sinew_duplicate(arena, writing->kernels.items, writing->kernels.count, sizeof(sinew_kernel *)),
        sinew_operations};
}

typedef struct compiled_stepper {
    sinew_stepper stepper;
    sinew_compiled_steps *steps;
    sinew_binding binding;
    sinew_native *native;
    sinew_plan *plan;
} compiled_stepper;

// After a blow-up the ordinary steps find its time and its cause. In lanes they do so with some groups of cases ahead,
// which does no harm, since all of them then start afresh.
static bool take_burst(sinew_stepper *stepper, const sinew_burst *burst) {
    const compiled_stepper *own = (const compiled_stepper *)stepper;
    sinew_plan *plan = own->plan;
    const sinew_burst_outcome outcome = own->steps(&own->binding, burst);
    if (outcome == SINEW_STEPPED) return true;
    plan->stepper = NULL;
    if (outcome == SINEW_OUTDATED) {
        own->native->varying = true;
        plan->translated = false;
    }
    return false;
}

static void install_steps(sinew_native *native, const translation *work, void *library) {
    sinew_plan *plan = work->scribe.plan;
    compiled_stepper *own = SINEW_NEW(&plan->arena, compiled_stepper, 1);
    const uint32_t cases = plan->model->cases;
    *own = (compiled_stepper){.stepper = {take_burst, cases ? FEWEST_STEPS_IN_LANES : 1},
                              .binding = bind(work, work->rates, cases),
                              .native = native,
                              .plan = plan};
    *(void **)&own->steps = dlsym(library, "sinew_steps");
    plan->stepper = &own->stepper;
}

// From the last, so that the places of the others hold.
static void install_pieces(const translation *work, void *library) {
    sinew_plan *plan = work->scribe.plan;
    for (size_t number = work->pieces.count; number-- > 0;) {
        const piece *each = &work->pieces.items[number];
        const sinew_binding binding = bind(work, &each->script, 0);
        sinew_call call = {.data = sinew_duplicate(&plan->arena, &binding, 1, sizeof binding)},
                   *calls = each->program->items;
        *(void **)&call.run = dlsym(library, sinew_print(&plan->model->scratch, "sinew_piece_%zu", number));
        calls[each->first] = call;
        memmove(calls + each->first + 1, calls + each->end, (each->program->count - each->end) * sizeof *calls);
        each->program->count -= each->end - each->first - 1;
    }
}

static bool translate(sinew_native *native, sinew_plan *plan, const sinew_plugins *plugins) {
    translation work = write_plan(plan, plugins, !native->varying && native->shape_count < MOST_FOLDED_SHAPES);
    void *library = work.weight > 0 ? library_for(native, &work) : NULL;
    if (library && work.rates) install_steps(native, &work, library);
    if (library) install_pieces(&work, library);
    return library || !work.writing.plugin;
}

void sinew_translate(sinew_native *native, sinew_plan *plan) {
    sinew_arena mark = plan->model->scratch;
    if (!translate(native, plan, native->plugins)) translate(native, plan, NULL);
    sinew_rewind(&plan->model->scratch, mark);
    plan->translated = true;
}
