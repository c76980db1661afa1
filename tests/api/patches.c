// One connected part with many events, which steps in patches.
#include "api/host.h"
#include "resuming.h"

#include <math.h>
#include <sinew/couple.h>

enum { CELLS = 1800 };

// Heat flows round a ring, and each cell is given one unit of it at a time of its own.
static const char *ring(int count, const char *more) {
    return format("params: {n: %d}\nrun: {end: 1}\nmodules:\n"
                  "  c: {type: Equations, count: n, states: {x: 1, age: 0}, vars: {k: 0.2},\n"
                  "    der: {x: 'k*(c[(i + 1) %% n].x + c[(i + n - 1) %% n].x - 2*x)', age: 1}}\n"
                  "  kick: {type: Event, count: n, when: 'c[i].age > (0.6180339887*(i + 1)) %% 1',\n"
                  "    set: {'c[i].x': 'c[i].x + 1'}}\n%s",
                  count, more);
}

// Of a unit that many cells away: exp(-2kt) times a modified Bessel function of 2kt.
static double spread(int distance, double time) {
    const double half = 0.2 * time;
    double sum = 0;
    for (int k = 0; time > 0 && k < 10; k++)
        sum += pow(half, 2 * k + distance) / tgamma(k + 1) / tgamma(k + distance + 1);
    return sum * exp(-2 * half);
}

static double heat_of(int count, int index, double time) {
    double heat = 1;
    for (int offset = -10; offset <= 10; offset++)
        heat += spread(abs(offset), time - fmod(0.6180339887 * ((index + offset + count) % count + 1), 1));
    return heat;
}

static sinew_handle find_all(sinew_sim *sim, const char *path) {
    sinew_handle handle;
    OK(sim, sinew_find_all(sim, path, &handle, &(sinew_value_shape){0}));
    return handle;
}

static void expect_heat(sinew_sim *sim, int count, double time) {
    static double heats[CELLS];
    OK(sim, sinew_read_all(sim, find_all(sim, "c[*].x"), heats, (size_t)count));
    for (int k = 0; k < count; k++) NEAR(heats[k], heat_of(count, k, time), 2e-8);
}

Test(patches, an_event_costs_only_its_patch_a_step) {
    for (int count = CELLS / 5; count <= CELLS; count *= 5) {
        sinew_sim *sim = run(ring(count, ""));
        expect_heat(sim, count, 1);
        cr_assert_eq(sinew_get_statistics(sim).events, (uint64_t)count);
        cr_assert_eq(sinew_sim_island_count(sim) > 1, count == CELLS);
        cr_assert_lt(sinew_get_statistics(sim).steps, 600);
    }
}

Test(patches, rows_threads_and_pauses_change_no_bit) {
    sinew_sim *plain = load(ring(CELLS, "")),
              *watched = load(ring(CELLS, "  out: {type: Tracker, every: 0.07, track: [x: 'c[700].x']}\n"));
    OK(plain, sinew_set_threads(plain, 1));
    OK(watched, sinew_set_threads(watched, 3));
    run_to_end(plain);
    while (!sinew_get_progress(watched).finished) OK(watched, sinew_step(watched, 37));
    cr_assert_eq(get(watched, "sum(c[*].x^3)"), get(plain, "sum(c[*].x^3)"));
    const table rows = read_table("out.csv");
    for (long row = 0; row < (long)rows.rows; row++)
        NEAR(cell(rows, row, "x"), heat_of(CELLS, 700, cell(rows, row, "t")), 2e-8);
}

Test(patches, a_host_sees_one_model) {
    sinew_sim *sim = load(ring(CELLS, ""));
    OK(sim, sinew_couple(sim, NULL, 0, (sinew_output_port[]){{"x", "c[700].x"}}, 1));
    for (int k = 1; k <= 10; k++) {
        bool stopped = false;
        double heat = 0;
        OK(sim, sinew_advance(sim, NULL, k / 10.0, 1e-9, &stopped));
        OK(sim, sinew_read_outputs(sim, NULL, &heat));
        NEAR(heat, heat_of(CELLS, 700, k / 10.0), 2e-8);
    }
    cr_assert_lt(sinew_get_statistics(sim).steps, 600);
}

Test(patches, a_write_reaches_the_ghosts_and_a_checkpoint_has_all) {
    sinew_sim *sim = load(ring(CELLS, ""));
    OK(sim, sinew_run_until(sim, 0.5));
    cr_assert_gt(sinew_sim_island_count(sim), 1);
    save(sim);
    expect_heat(run_to_end(resume(load(ring(CELLS, "")))), CELLS, 1);
    OK(sim, sinew_write_all(sim, find_all(sim, "c[*].k"), (double[CELLS]){0}, CELLS));
    const double heat = get(sim, "c[0].x + c[1].x");
    OK(sim, sinew_run_until(sim, 0.7));
    NEAR(get(sim, "c[0].x + c[1].x"), heat + 1, 1e-12); // the first is kicked at 0.618
}

Test(patches, they_go_on_while_a_program_keeps_writing) {
    sinew_sim *sim = load(ring(2 * CELLS, ""));
    for (int k = 1; k <= 5; k++) {
        OK(sim, sinew_run_until(sim, k / 5.0));
        write_number(sim, "c[3].age", get(sim, "c[3].age") * (1 + 1e-15));
    }
    NEAR(get(sim, "c[700].x"), heat_of(2 * CELLS, 700, 1), 2e-8);
    cr_assert_lt(sinew_get_statistics(sim).steps, 700);
}

Test(patches, they_step_beside_other_islands_and_under_modules_that_cannot_be_copied) {
    sinew_sim *sim = run(ring(CELLS, "  decay: {type: Equations, states: {x: 1}, der: {x: -lag.y}}\n"
                                     "  lag: {type: Delay, u: decay.x, delay: 0.5, initial: 1}\n"
                                     "  age: {type: Stats, u: 'c[700].age'}\n"
                                     "  halt: {type: Event, when: 'c[3].age > 0.9', stop: true}\n"));
    NEAR(sinew_get_progress(sim).time, 0.9, 1e-12);
    expect_heat(sim, CELLS, 0.9);
    NEAR(get(sim, "decay.x"), 1 - 0.9 + 0.4 * 0.4 / 2, 1e-8);
    NEAR(get(sim, "age.mean"), 0.45, 1e-9);
    cr_assert_lt(sinew_get_statistics(sim).steps, 600);
}

// Far more of them fall at one instant than any patch has ghosts.
Test(patches, a_ball_beside_them_bounces_as_often_as_alone) {
    const char *const ball = "  gravity: {type: Gravity}\n  ball: {type: Body, m: 1, s: 0.1}\n"
                             "  bounce: {type: Event, when: ball.s < 0, set: {ball.v: -0.7*ball.v}}\n";
    cr_assert_eq(get(run(ring(CELLS, ball)), "bounce.fired"), get(run(ring(3, ball)), "bounce.fired"));
}

Test(patches, events_that_run_through_the_ghosts_are_not_lost) {
    sinew_sim *sim =
        run(ring(CELLS, "  tile: {type: Equations, count: n, vars: {down: 0}}\n"
                        "  topple: {type: Event, count: n, set: {'tile[i].down': 1},\n"
                        "    when: 'if(i % 300 == 0, c[i].age > 0.4, tile[max(i - 1, 0)].down + 0*c[i].x > 0)'}\n"));
    NEAR(get(sim, "min(topple[*].time)"), 0.4, 1e-12);
    NEAR(get(sim, "max(topple[*].time)"), 0.4, 1e-12);
    expect_heat(sim, CELLS, 1);
}

static const char *coupled_loops(int count) {
    return format("params: {n: %d}\nrun: {end: 0.15}\nmodules:\n"
                  "  b: {type: Body, count: n, m: 1, s: i, v: sin(i)}\n"
                  "  tie: {type: Spring, count: n - 1, b0: 'b[i]', b1: 'b[i + 1]', k: 3}\n"
                  "  pid: {type: PID, count: n, error: '-b[i].v', kp: 2, ki: 5, kd: 0.01,\n"
                  "    every: 0.06 + 0.05*((0.6180339887*i) %% 1)}\n"
                  "  push: {type: Force, count: n, body: 'b[i]', f: 'pid[i].y'}\n",
                  count);
}

// The near end of a chain does not feel how long it is.
Test(patches, ghosts_of_bodies_and_of_private_data_give_what_a_short_chain_does) {
    sinew_sim *few = run(coupled_loops(400)), *many = run(coupled_loops(CELLS));
    cr_assert_eq(sinew_sim_island_count(few), 0);
    cr_assert_gt(sinew_sim_island_count(many), 4);
    for (int k = 100; k < 390; k++) NEAR(get(many, format("b[%d].v", k)), get(few, format("b[%d].v", k)), 1e-9);
}
