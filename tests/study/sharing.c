// A case shares the study's compiled model unless it changes the shape, and gives the bits of a lone run either way.
#include "oscillator.h"

#include "study/replica.h"

// Of several tiles, so that there is a schedule to share.
static const char net[] =
    "dimensions: 2\n"
    "params: {k: 300, n: 12, size: 2*n, gap: 0.1, far: 5, wind: 1}\n"
    "run: {dt: 0.02/sqrt(k), end: 0.004}\n"
    "components:\n"
    "  Tail: {params: {beads: 3, m: 1}, modules: {rope: {type: Chain, bodies: beads, from: 0, to: [1, 0],\n"
    "         body: {m: m, v: [0, i]}, spring: {k: 50}}}}\n"
    "  Lag: {params: {rate: 1}, states: {x: 1}, der: {x: -rate*x}}\n"
    "modules:\n"
    "  net: {type: Grid, rows: n, cols: size, spacing: gap, diagonals: true, pin: row == 0,\n"
    "        body: {m: \"uniform(1, 2)\", v: [sin(i), 0]}, spring: {k: k, c: 0.1}}\n"
    "  gust: {type: Force, count: 288, body: \"net.body[i]\", f: [\"wind*net.body[i].v.x^2\", 0]}\n"
    "  tie: {type: Spring, b0: \"net.body[far]\", b1: \"net.body[280]\", k: 10, l0: 0}\n"
    "  tail: {type: Tail, count: 2}\n"
    "  disc: {type: RigidBody, density: 2, circles: [[0, 0, 0.1]], v: [1, 0]}\n"
    "  gravity: {type: Gravity}\n"
    "  kick: {type: Event, at: 0.002, set: {\"net.body[40].v.y\": 3}}\n"
    "  log: {type: Tracker, track: [{energy: \"sum(net.body[*].kinetic)\"}]}\n";
static const char energy[] =
    "sum(net.body[*].kinetic) + sum(tail[*].rope.body[*].kinetic) + disc.kinetic + sum(net.body[*].s.x)";

typedef struct staging {
    sinew_sim *sim;
    const char *path, *measure;
    double number;
    sinew_experiment experiment;
    sinew_replica replica;
} staging;

static void stage(void *context) {
    staging *job = context;
    sinew_begin_experiment(&job->experiment, job->sim, (const char *[]){NULL});
    sinew_add_input(&job->experiment, "--vary", (sinew_named_text){job->path, ""});
    sinew_add_measure(&job->experiment, "--measure", (sinew_named_text){"x", job->measure});
    sinew_open_replica(&job->replica, &job->experiment, 1, 0);
    OK(job->replica.sim, sinew_stage_cases(&job->replica, &job->number, 1, 0));
}

static const sinew_table *table_named(const sinew_sim *sim, const char *name) {
    sinew_table *const *table = sim->graph.tables.items;
    while (strcmp((*table)->name, name) != 0) table++;
    return *table;
}

static void check_case(sinew_sim *sim, const char *yaml, const char *measure, const char *path, double number,
                       bool shares) {
    staging job = {.sim = sim, .path = path, .measure = measure, .number = number};
    OK(sim, sinew_guard(sim, stage, &job));
    sinew_sim *own = job.replica.sim, *alone = load(yaml);
    cr_assert_eq(table_named(own, "Spring")->links.items[0].targets ==
                     table_named(sim, "Spring")->links.items[0].targets,
                 shares, "%s", path);
    cr_assert(!shares || !own->graph.placement, "%s has a schedule of its own", path);
    OK(alone, sinew_set_number(alone, path, number));
    cr_assert_eq(get(run_to_end(own), measure), get(run_to_end(alone), measure), "%s", path);
    sinew_close_replica(&job.replica);
}

Test(sharing, a_case_that_changes_only_numbers_shares) {
    const char *const paths[] = {"k", "wind", "net.spring.c", "net.body[30].m", "tail[1].m", "run.seed"};
    sinew_sim *sim = load(net);
    for (size_t k = 0; k < 6; k++) check_case(sim, net, energy, paths[k], 200, true);
    check_case(sim, net, energy, "kick.at", 0.001, true);
    check_case(run_to_end(sim), net, energy, "k", 100, true);
}

Test(sharing, a_case_that_changes_the_shape_builds_anew) {
    const char *const paths[] = {"n", "size", "gap", "far", "net.rows", "tail.count", "tail[1].beads", "disc.density"};
    sinew_sim *sim = load(net);
    for (size_t k = 0; k < 8; k++) check_case(sim, net, energy, paths[k], k == 1 ? 25 : 13, false);
}

Test(sharing, a_seed_shapes_only_what_draws_from_it) {
    const char *yaml = format("%sset: {far: \"floor(uniform(20, 200))\"}\n", net);
    check_case(load(yaml), yaml, energy, "run.seed", 3, false);
    check_case(load(yaml), yaml, energy, "k", 3, true);
}

Test(sharing, the_cells_of_wires_are_shared) {
    staging job = {.sim = load(net), .path = "wind", .measure = energy, .number = 2};
    OK(job.sim, sinew_guard(job.sim, stage, &job));
    size_t wires = 0;
    for (size_t k = 0; k < job.sim->graph.nodes.count; k++) {
        const sinew_node *theirs = job.sim->graph.nodes.items[k], *own = job.replica.sim->graph.nodes.items[k];
        if (theirs->kind != SINEW_WIRE_NODE || theirs->count != 288) continue;
        cr_assert(own->targets == theirs->targets && own->elements == theirs->elements);
        wires++;
    }
    cr_assert_eq(wires, 1);
    sinew_close_replica(&job.replica);
}

// Eight alike share a table, but not once one of them has a constant in place of a wire.
Test(sharing, tables_that_merge_otherwise_are_arranged_anew) {
    const char *yaml = net;
    for (int k = 0; k < 8; k++) yaml = format("%s  lag%d: {type: Lag, rate: 1 + t}\n", yaml, k);
    check_case(load(yaml), yaml, "lag3.x + lag4.x", "lag3.rate", 2, false);
    check_case(load(yaml), yaml, "lag3.x + lag4.x", "lag3.x", 2, true);
}

Test(sharing, a_model_that_was_built_in_its_run_is_no_prototype) {
    sinew_sim *sim = run(net);
    OK(sim, sinew_set(sim, "run.end", "0.004"));
    check_case(sim, net, energy, "gap", 0.2, false);
}
