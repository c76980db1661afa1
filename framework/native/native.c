#include "native/native.h"

#include "base/machine.h"
#include "native/binding.h"
#include "native/transcribe.h"
#include "native/trial.h"
#include "native/unknowns.h"
#include "unknowns/unknowns.h"

#include <dlfcn.h>

enum {
    MOST_NODES = 4000,          // in all, which take about a second to compile
    MOST_NODES_IN_LANES = 1500, // beyond which a sweep's cases no longer fit the registers well enough to gain
    LEAST_WEIGHT = 4,           // of a piece
    MOST_FOLDED_SHAPES = 3,     // more come of a value that is being varied
    FEWEST_STEPS_IN_LANES = 8,  // to repay gathering the cases
};

typedef struct piece {
    sinew_phased_program *program;
    size_t first, end; // the calls that it replaces
    sinew_script script;
} piece;

typedef struct translation {
    sinew_plan *plan;
    sinew_writing writing;
    sinew_rates steps;
    SINEW_LIST_OF(piece) pieces;
    sinew_loops loops;
    sinew_unknowns_code unknowns;
    size_t weight;
    size_t replaced; // calls of the minimal program
} translation;

// ---- Choosing and writing ----

static void add_piece(translation *work, piece found) {
    work->weight += found.script.graph.nodes.count;
    if (found.program == &work->plan->minimal) work->replaced += found.end - found.first;
    sinew_write_piece(&work->writing, &found.script, work->pieces.count);
    SINEW_APPEND(&work->plan->model->scratch, work->pieces, found);
}

static void add_pieces(translation *work, sinew_phased_program *whole) {
    sinew_model *model = work->plan->model;
    const sinew_program *program = &whole->calls;
    for (size_t next = 0; next < program->count; next++) {
        piece found = {.program = whole, .first = next, .end = next};
        size_t weight = 0;
        for (size_t more; next < program->count; found.end = ++next, weight += more) {
            more = sinew_weight_of(model, program->items[next]);
            if (more == 0 || work->weight + weight + more > MOST_NODES) break;
        }
        if (weight < LEAST_WEIGHT) continue;
        found.script = sinew_make_script(model);
        for (size_t k = found.first; k < found.end; k++) sinew_transcribe_call(&found.script, program->items[k]);
        add_piece(work, found);
    }
}

// Without steps, the rates as one piece gain over the others only by their vectors, and would lose by calling
// kernels. The finishing is the last call.
static bool add_rates(translation *work, bool folding) {
    sinew_plan *plan = work->plan;
    const sinew_script like = {.stepping = plan->fused_stages > 0, .folding = plan->fused_stages > 0 && folding};
    if (plan->model->cases && !like.stepping) return false;
    const sinew_rates rates =
        sinew_transcribe_rates(plan, &like, plan->model->cases ? MOST_NODES_IN_LANES : MOST_NODES);
    const sinew_script *script = rates.scripts;
    if (script && like.stepping) {
        work->steps = rates;
        work->weight = script->graph.nodes.count;
        sinew_write_steps(&work->writing, script, plan->fused_stages);
    } else if (script && script->kernels.count == 0 && script->wide.count > 0 &&
               memchr(script->wide.items, true, script->wide.count)) {
        add_piece(work, (piece){&plan->minimal, 0, plan->minimal.calls.count - 1, *script});
    }
    return work->weight > 0;
}

static translation write_plan(sinew_plan *plan, bool folding, bool at_once) {
    translation work = {.plan = plan, .writing = sinew_begin_code(plan)};
    const bool whole = add_rates(&work, folding);
    if (!whole) work.loops = sinew_find_loops(plan, folding, MOST_NODES / 4);
    for (size_t k = 0; k < work.loops.count; k++)
        sinew_write_loop(&work.writing, &work.loops.items[k], k, plan->fused_stages);
    work.unknowns = sinew_write_unknowns(&work.writing, plan, at_once);
    if (plan->model->cases || plan->subdomain_count > 1 || plan->jobs) return work;
    if (!whole) add_pieces(&work, &plan->minimal);
    add_pieces(&work, &plan->full);
    return work;
}

// Whether the code takes the place of much of an evaluation.
static bool gains(const translation *work) {
    return work->steps.count > 0 || work->loops.count > 0 || work->unknowns.routines.count > 0 ||
           work->unknowns.eliminations.count > 0 ||
           (work->replaced > 0 && 2 * work->replaced >= work->plan->minimal.calls.count);
}

// ---- Binding ----

static sinew_binding bind(sinew_plan *plan, const sinew_script *scripts, size_t groups) {
    const size_t each = scripts->homes.count;
    double **homes = SINEW_NEW(&plan->arena, double *, groups *each);
    for (size_t k = 0; k < groups * each; k++) homes[k] = scripts[k / each].homes.items[k % each];
    return (sinew_binding){
        homes, groups,
        sinew_duplicate(&plan->arena, scripts->kernels.items, scripts->kernels.count, sizeof(sinew_called_kernel)),
        sinew_operations};
}

typedef struct compiled_stepper {
    sinew_stepper stepper;
    sinew_compiled_steps *steps;
    sinew_binding binding;
    sinew_premises premises;
    sinew_native *native;
    sinew_plan *plan;
} compiled_stepper;

// After a blow-up the ordinary steps find its time and its cause. In lanes they do so with some groups of cases ahead,
// which does no harm, since all of them then start afresh.
static bool take_burst(sinew_stepper *stepper, const sinew_burst *burst) {
    const compiled_stepper *own = (const compiled_stepper *)stepper;
    sinew_plan *plan = own->plan;
    const bool outdated = !sinew_premises_hold(&own->premises);
    if (!outdated && own->steps(&own->binding, burst)) return true;
    plan->stepper = NULL;
    if (outdated) {
        own->native->varying = true;
        plan->translation = (sinew_translation){0};
    }
    return false;
}

static void install_steps(sinew_native *native, const translation *work, void *library) {
    sinew_plan *plan = work->plan;
    compiled_stepper *own = SINEW_NEW(&plan->arena, compiled_stepper, 1);
    const uint32_t cases = plan->model->cases;
    *own = (compiled_stepper){.stepper = {take_burst, cases ? FEWEST_STEPS_IN_LANES : 1},
                              .binding = bind(plan, work->steps.scripts, work->steps.count),
                              .premises = sinew_keep_premises(&plan->arena, work->steps.scripts, work->steps.count),
                              .native = native,
                              .plan = plan};
    *(void **)&own->steps = dlsym(library, "sinew_steps");
    plan->stepper = &own->stepper;
}

// From the last, so that the places of the others hold. With one subdomain, it does no harm that a piece may join two
// tasks.
static void install_pieces(const translation *work, void *library) {
    sinew_plan *plan = work->plan;
    for (size_t number = work->pieces.count; number-- > 0;) {
        const piece *each = &work->pieces.items[number];
        const sinew_binding binding = bind(plan, &each->script, 1);
        sinew_program *program = &each->program->calls;
        sinew_call *call = &program->items[each->first];
        const size_t gone = each->end - each->first - 1;
        call->data = sinew_duplicate(&plan->arena, &binding, 1, sizeof binding);
        *(void **)&call->run = dlsym(library, sinew_print(&plan->model->scratch, "sinew_piece_%zu", number));
        memmove(call + 1, call + 1 + gone, (program->count - each->end) * sizeof *call);
        program->count -= gone;
        for (size_t k = 0; k < each->program->task_ends.count; k++) {
            size_t *end = &each->program->task_ends.items[k];
            if (*end > each->first) *end = *end < each->end ? each->first + 1 : *end - gone;
        }
    }
}

static void install(sinew_native *native, translation *work, void *library) {
    if (work->steps.count > 0) install_steps(native, work, library);
    install_pieces(work, library);
    for (size_t k = 0; k < work->loops.count; k++)
        work->loops.items[k].code = dlsym(library, sinew_print(&work->plan->model->scratch, "sinew_loop_%zu", k));
    sinew_install_loops(work->plan, work->loops);
    sinew_install_unknowns(&work->unknowns, work->plan->model, library);
}

static sinew_phased_program copy_of(sinew_arena *arena, sinew_phased_program program) {
    program.calls.items = sinew_duplicate(arena, program.calls.items, program.calls.count, sizeof(sinew_call));
    program.task_ends.items = sinew_duplicate(arena, program.task_ends.items, program.task_ends.count, sizeof(size_t));
    program.calls.capacity = program.calls.count, program.task_ends.capacity = program.task_ends.count;
    return program;
}

static void install_on_trial(sinew_native *native, translation *work, void *library) {
    sinew_plan *plan = work->plan;
    const sinew_phased_program usual[] = {copy_of(&plan->arena, plan->minimal), copy_of(&plan->arena, plan->full),
                                          copy_of(&plan->arena, plan->fused)};
    const uint64_t expected = sinew_try_plan(plan, NULL);
    install(native, work, library);
    if (sinew_try_plan(plan, NULL) == expected && (!plan->stepper || sinew_try_plan(plan, plan->stepper) == expected)) {
        native->proven = library;
        return;
    }
    plan->minimal = usual[0], plan->full = usual[1], plan->fused = usual[2];
    plan->stepper = NULL, plan->evaluated = false;
    sinew_install_unknowns(&work->unknowns, plan->model, NULL);
    native->jit->failed = true;
    if (native->demanded)
        sinew_raise(&plan->model->fault, SINEW_FAILED, NULL,
                    "the C compiler made code for the model that gives other results than its kernels; set CC to "
                    "another compiler, or run without compiling");
}

// Returns whether the matter is settled for this plan.
static bool translate(sinew_native *native, sinew_plan *plan, sinew_urgency urgency) {
    sinew_jit *jit = native->jit;
    translation work = write_plan(plan, !native->varying && jit->shape_count < MOST_FOLDED_SHAPES, native->demanded);
    if (!gains(&work) && !(native->demanded && work.pieces.count > 0)) return true;
    const sinew_delivery got = sinew_ask_jit(jit, &plan->model->scratch, sinew_finish_code(&work.writing), urgency);
    if (!got.library) return got.final;
    (got.library == native->proven ? install : install_on_trial)(native, &work, got.library);
    return !work.unknowns.partial || jit->failed;
}

// ---- When it pays ----

// Roughly, in seconds: writing a plan out and binding its code; finding that in the cache; and compiling it.
static double binding_time(const sinew_plan *plan) {
    const double unknowns = plan->projector ? sinew_count_work_of_unknowns(plan) : 0; // their code grows only so far
    return 2e-4 + 5e-6 * plan->model->cases + 1e-6 * fmin(unknowns, 1e4) + 5e-8 * unknowns;
}

static const double finding_time = 1e-3;

static double compiling_time(const sinew_plan *plan, size_t code_size) {
    return 0.08 + (plan->projector ? 3e-6 : 1e-5) * (double)code_size; // that of unknowns is optimised less
}

// Whether to ask for the code now, and how urgently. The pace so far foretells the rest of a run, but an event or a
// failure may end it at any time. So each effort also waits until the work has lasted a while.
static bool is_due(sinew_native *native, sinew_plan *plan, double time, sinew_urgency *urgency) {
    const sinew_jit *jit = native->jit;
    sinew_translation *own = &plan->translation;
    const double now = sinew_seconds();
    if (!native->began) native->began = now;
    if (!own->began) own->began = now, own->first_time = time;
    if (time == own->first_time) return false;
    const double spent = now - own->began, lasted = now - native->began, binding = binding_time(plan);
    const double left = spent * (plan->model->run.end - time) / (time - own->first_time);
    if (left < 2 * binding || (spent < 4 * binding && (native->may_fail || !native->in_study))) return false;
    if (native->demanded) return true;

    const double ahead = left + (spent + left) * native->runs_to_come, compiling = compiling_time(plan, jit->missing);
    const bool lasts = jit->missing && ahead > 1.5 * compiling && lasted > compiling / 8;
    *urgency = lasts ? SINEW_COMPILE_IN_BACKGROUND : SINEW_DO_WITHOUT;
    return !jit->busy && !jit->failed && (lasts || (!jit->missing && ahead > 4 * finding_time));
}

void sinew_consider_native(sinew_native *native, sinew_plan *plan, double time) {
    const uint64_t next_look = plan->evaluations + (plan->jobs ? 1 : 128); // a small model would feel the clock
    sinew_urgency urgency = SINEW_COMPILE_NOW;
    plan->translation.next_look = next_look;
    if ((!native->demanded || native->in_study) && !is_due(native, plan, time, &urgency)) return;
    sinew_arena mark = plan->model->scratch;
    plan->translation.next_look = 0; // so that a fault comes again
    const bool settled = translate(native, plan, urgency);
    plan->translation.next_look = settled ? UINT64_MAX : next_look;
    plan->translation.may_return = settled;
    sinew_rewind(&plan->model->scratch, mark);
}
