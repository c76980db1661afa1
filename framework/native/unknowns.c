#include "native/unknowns.h"

#include <dlfcn.h>

// In all. Each takes about a second to compile.
enum { MOST_INSTRUCTIONS = 5000, MOST_FRAGMENT_STEPS = 8000 };

typedef struct sinew_written_elimination {
    sinew_elimination *program;
    uint32_t lanes;
    sinew_cut_program cut[2];
} written_elimination;

// ---- Routines ----

static uint32_t apply(sinew_script *script, sinew_opcode opcode, uint32_t a, uint32_t b) {
    return sinew_add_operation(script, opcode, (uint32_t[3]){a, b});
}

static void run_multiply_add(sinew_script *script, const sinew_multiply_add *each, uint32_t *nodes) {
    uint32_t product = apply(script, SINEW_OP_MULTIPLY, nodes[each->a], nodes[each->b]);
    if (each->mask != UINT64_MAX) product = apply(script, SINEW_OP_ABS, product, 0);
    nodes[each->to] = apply(script, each->flip ? SINEW_OP_SUBTRACT : SINEW_OP_ADD, nodes[each->plus], product);
}

// It follows the instructions and not their graph, since they may differ from that in the sign of a zero.
static void write_routine(sinew_writing *writing, const sinew_routine *routine, size_t number) {
    sinew_script script = sinew_make_script(writing->model);
    uint32_t *nodes = SINEW_NEW(script.graph.arena, uint32_t, routine->register_count), next = 0;
    for (; next < routine->numbers.count; next++)
        nodes[next] = sinew_graph_number(&script.graph, routine->numbers.items[next]);
    for (; next < routine->numbers.count + routine->inputs.count; next++)
        nodes[next] =
            sinew_add_leaf(&script, (sinew_leaf){.kind = SINEW_IN_REGISTER, .index = next}, NULL, routine->shared);
    for (size_t k = 0, sum = 0; k <= routine->others.count; k++) {
        const sinew_plain_operation *other = k < routine->others.count ? &routine->others.items[k] : NULL;
        for (; sum < (other ? other->first : routine->sums.count); sum++)
            run_multiply_add(&script, &routine->sums.items[sum], nodes);
        if (!other) break;
        const uint32_t *of = other->operands;
        nodes[other->to] =
            sinew_add_operation(&script, other->opcode, (uint32_t[3]){nodes[of[0]], nodes[of[1]], nodes[of[2]]});
    }
    for (uint32_t k = 0; k < routine->output_count; k++) {
        const uint32_t from = routine->outputs[k].from;
        SINEW_APPEND(script.graph.arena, script.stores, (sinew_dock){.node = nodes[from], .first = from});
    }
    sinew_write_routine(writing, &script, number, routine->shared);
}

// ---- Eliminations ----

static void write_fragments(sinew_writing *writing, const written_elimination *each, uint32_t *count) {
    for (const sinew_cut_program *cut = each->cut; cut < each->cut + 2; cut++)
        for (size_t k = 0; k < cut->uses.count; k++) {
            sinew_fragment *fragment = cut->uses.items[k].fragment;
            if (fragment->number) continue;
            fragment->number = ++*count;
            sinew_write_fragment(writing, fragment);
        }
}

static const sinew_compiled_fragment *bind_fragments(const sinew_cut_program *cut, sinew_model *model, void *library) {
    const uint32_t *slots = sinew_duplicate(&model->build, cut->slots.items, cut->slots.count, sizeof *slots);
    sinew_compiled_fragment *calls = SINEW_NEW(&model->build, sinew_compiled_fragment, cut->uses.count + 1);
    for (size_t k = 0; k < cut->uses.count; k++) {
        const sinew_fragment_use *use = &cut->uses.items[k];
        calls[k].places = slots + use->first_slot;
        *(void **)&calls[k].run =
            dlsym(library, sinew_print(&model->scratch, "sinew_fragment_%u", use->fragment->number));
    }
    return calls;
}

// ---- Both ----

static void write_routines(sinew_writing *writing, sinew_routines routines, sinew_unknowns_code *code) {
    for (size_t k = 0, weight = 0; k < routines.count; k++) {
        sinew_routine *each = routines.items[k];
        const size_t size = each->sums.count + each->others.count;
        if (each->code || weight + size > MOST_INSTRUCTIONS) continue;
        weight += size;
        write_routine(writing, each, code->routines.count);
        SINEW_APPEND(&writing->model->scratch, code->routines, each);
    }
}

static void write_eliminations(sinew_writing *writing, sinew_eliminations eliminations, sinew_unknowns_code *code) {
    sinew_arena *scratch = &writing->model->scratch;
    sinew_fragments known = {0};
    uint32_t written = 0;
    for (size_t k = 0; k < eliminations.count; k++) {
        written_elimination each = {.program = eliminations.items[k].program, .lanes = eliminations.items[k].lanes};
        if (each.program->code.lanes ||
            !sinew_cut_elimination(each.program, each.lanes, &known, MOST_FRAGMENT_STEPS, each.cut, scratch))
            continue;
        write_fragments(writing, &each, &written);
        SINEW_APPEND(scratch, code->eliminations, each);
    }
}

sinew_unknowns_code sinew_write_unknowns(sinew_writing *writing, const sinew_plan *plan, bool at_once) {
    sinew_unknowns_code code = {0};
    if (!plan->projector) return code;
    if (!at_once) write_routines(writing, sinew_routines_of(plan, true), &code);
    if (!at_once && code.routines.count == 0) write_eliminations(writing, sinew_list_eliminations(plan, true), &code);
    if ((code.partial = code.routines.count + code.eliminations.count > 0)) return code;
    write_routines(writing, sinew_routines_of(plan, false), &code);
    write_eliminations(writing, sinew_list_eliminations(plan, false), &code);
    return code;
}

void sinew_install_unknowns(const sinew_unknowns_code *code, sinew_model *model, void *library) {
    for (size_t k = 0; k < code->routines.count; k++)
        *(void **)&code->routines.items[k]->code =
            library ? dlsym(library, sinew_print(&model->scratch, "sinew_routine_%zu", k)) : NULL;
    for (size_t k = 0; k < code->eliminations.count; k++) {
        const written_elimination *each = &code->eliminations.items[k];
        each->program->code = library
                                  ? (sinew_elimination_code){each->lanes, bind_fragments(&each->cut[0], model, library),
                                                             bind_fragments(&each->cut[1], model, library)}
                                  : (sinew_elimination_code){0};
    }
}
