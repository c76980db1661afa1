#include "native/native.h"

#include "base/machine.h"
#include "native/binding.h"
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

// Whether the code takes the place of most of the calls of an evaluation.
static bool gains(const translation *work) {
    const sinew_program *lean = &work->scribe.plan->lean.calls;
    size_t replaced = 0;
    for (const piece *each = work->pieces.items; each < work->pieces.items + work->pieces.count; each++)
        if (each->program == lean) replaced += each->end - each->first;
    return work->rates || (replaced > 0 && 2 * replaced >= lean->count);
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
        plan->translation = (sinew_translation){0};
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

// Returns whether the matter is settled for this plan.
static bool translate(sinew_native *native, sinew_plan *plan, const sinew_plugins *plugins, sinew_urgency urgency) {
    sinew_workshop *shop = native->workshop;
    translation work = write_plan(plan, plugins, !native->varying && shop->shape_count < MOST_FOLDED_SHAPES);
    if (native->demanded ? work.weight == 0 : !gains(&work)) return true;
    const char *code = sinew_finish_writing(&work.writing);
    const sinew_delivery got = sinew_ask_workshop(shop, &plan->model->scratch, code, work.writing.plugin, urgency);
    if (got.library && work.rates) install_steps(native, &work, got.library);
    if (got.library) install_pieces(&work, got.library);
    return got.final && (got.library || !work.writing.plugin || translate(native, plan, NULL, urgency));
}

// ---- When it pays ----

// Roughly, in seconds: writing a plan out and binding its code; finding that in the cache; and compiling it.
static double binding_time(const sinew_plan *plan) {
    return 2e-4 + 1e-5 * plan->model->cases;
}

static const double finding_time = 1e-3;

static double compiling_time(size_t code_size) {
    return 0.1 + 1e-5 * (double)code_size;
}

// Whether to ask for the code now, and how urgently. The pace so far foretells the rest of a run, but an event or a
// failure may end it at any time. So each effort also waits until the work has lasted a while.
static bool is_due(sinew_native *native, sinew_plan *plan, double time, sinew_urgency *urgency) {
    const sinew_workshop *shop = native->workshop;
    sinew_translation *own = &plan->translation;
    const double now = sinew_seconds();
    if (!native->began) native->began = now;
    if (!own->began) own->began = now, own->first_time = time;
    if (time == own->first_time) return false;
    const double spent = now - own->began, lasted = now - native->began, binding = binding_time(plan);
    const double left = spent * (plan->model->run.end - time) / (time - own->first_time);
    if (left < 2 * binding || (spent < 4 * binding && (native->may_fail || !native->in_study))) return false;
    if (native->demanded) return true;

    const double ahead = left + (spent + left) * native->runs_to_come, compiling = compiling_time(shop->missing);
    const bool lasts = shop->missing && ahead > 2 * compiling && lasted > compiling / 8;
    *urgency = lasts ? SINEW_COMPILE_IN_BACKGROUND : SINEW_DO_WITHOUT;
    return !shop->busy && !shop->failed && (lasts || (!shop->missing && ahead > 4 * finding_time));
}

void sinew_consider_native(sinew_native *native, sinew_plan *plan, double time) {
    enum { EVALUATIONS_BETWEEN_LOOKS = 128 }; // at the clock
    sinew_urgency urgency = SINEW_COMPILE_NOW;
    plan->translation.next_look = plan->evaluations + EVALUATIONS_BETWEEN_LOOKS;
    if ((!native->demanded || native->in_study) && !is_due(native, plan, time, &urgency)) return;
    sinew_arena mark = plan->model->scratch;
    plan->translation.next_look = 0; // so that a fault comes again
    const bool settled = translate(native, plan, native->plugins, urgency);
    plan->translation.next_look = settled ? UINT64_MAX : plan->evaluations + EVALUATIONS_BETWEEN_LOOKS;
    sinew_rewind(&plan->model->scratch, mark);
}
