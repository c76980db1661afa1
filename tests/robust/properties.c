// What must leave the result of any model alone.
#include "properties.h"

#include "../api/resuming.h"
#include "api/sim.h"

#include <math.h>

sinew_sim *prepare(const random_model *model, uint64_t order, const char *tracker, int threads, const char *folder) {
    const char *text = random_model_text(model, order, tracker);
    sinew_sim *sim = load(text);
    OK(sim, sinew_set_output_folder(sim, scratch_path(folder)));
    OK(sim, sinew_set_threads(sim, threads));
    cr_assert_eq(sinew_prepare(sim), SINEW_OK, "seed %d: %s in\n%s", (int)model->seed, sinew_error(sim), text);
    return sim;
}

sinew_sim *finish(const random_model *model, sinew_sim *sim) {
    cr_assert_eq(sinew_run(sim), SINEW_OK, "seed %d: %s in\n%s", (int)model->seed, sinew_error(sim),
                 random_model_text(model, 0, NULL));
    return sim;
}

// Saving is invisible to the run that saves. One that resumes under error control starts its solver again.
static void check_resuming(const random_model *model, sinew_sim *plain, const char *tracker) {
    sinew_sim *saver = prepare(model, 0, tracker, 1, "parts");
    OK(saver, sinew_step(saver, sinew_get_statistics(plain).steps * (model->seed % 7) / 7));
    expect_same_results("saving", model, plain, finish(model, save(saver)), 0);
    sinew_sim *resumed = finish(model, resume(prepare(model, 0, tracker, 2, "parts")));
    expect_same_results("resuming", model, plain, resumed, model->fixed_step ? 0 : 1e-4);
    if (model->fixed_step)
        cr_assert(strcmp(read_file(scratch_path("whole/out.csv")), read_file(scratch_path("parts/out.csv"))) == 0,
                  "seed %d: the resumed file differs", (int)model->seed);
}

void check_what_must_not_matter(const random_model *model) {
    const uint64_t seed = model->seed;
    const char *tracker = seed % 2 ? "every: 0.0437" : "every: 0.06";
    sinew_sim *plain = finish(model, prepare(model, 0, NULL, 1, ""));
    expect_same_results("threads", model, plain, finish(model, prepare(model, 0, NULL, 2 + (int)(seed % 3), "")), 0);
    expect_same_results("tracking", model, plain, finish(model, prepare(model, 0, tracker, 1, "whole")), 0);
    check_resuming(model, plain, tracker);
    expect_same_results("order", model, plain, finish(model, prepare(model, seed + 1, NULL, 1, "")),
                        model->fixed_step ? 1e-9 : 1e-4);
}

ParameterizedTestParameters(properties, order_threads_tracking_and_resuming_leave_the_result_alone) {
    return random_seeds("16:40");
}

ParameterizedTest(const uint64_t *seed, properties, order_threads_tracking_and_resuming_leave_the_result_alone) {
    const random_model model = make_random_model(*seed);
    check_what_must_not_matter(&model);
}

// ---- Units ----

const char *unit_of(const units *base, int first, int second, int third) {
    const int powers[] = {first, second, third};
    const char *text = "";
    for (int k = 0; base && k < 3; k++)
        if (powers[k]) text = format("%s%s%s^%d", text, *text ? "*" : " ", base->names[k], powers[k]);
    return text;
}

const char *shown_in(const char *value, const char *unit) {
    return *unit ? format("%s in%s", value, unit) : value;
}

void check_other_units(const random_model *plain, sinew_sim *ran, const random_model *restated) {
    sinew_sim *other = finish(restated, prepare(restated, 0, NULL, 1, ""));
    for (size_t k = 0; k < plain->results.count; k++) {
        const double expected = get(ran, plain->results.items[k]), got = get(other, restated->results.items[k]);
        cr_assert(fabs(got - expected) <= 1e-5 * fmax(1, fabs(expected)), "seed %d: %s is %.17g, not %.17g, in\n%s",
                  (int)plain->seed, restated->results.items[k], got, expected, random_model_text(restated, 0, NULL));
    }
}

void check_beside(const random_model *model, sinew_sim *ran, const random_model *neighbour) {
    random_model both = *model;
    for (size_t k = 0; k < neighbour->modules.count; k++) add_line(&both.modules, neighbour->modules.items[k]);
    expect_same_results("a neighbour", &both, ran, finish(&both, prepare(&both, 0, NULL, 1, "")), 1e-5);
}

void expect_kept(const random_model *model, const char *what, double error, double tolerance) {
    cr_assert(fabs(error) <= tolerance, "seed %d: %s is off by %g in\n%s", (int)model->seed, what, error,
              random_model_text(model, 0, NULL));
}

// ---- Islands ----

static random_model controlled_model(uint64_t seed) {
    random_model model = make_random_model(seed);
    for (uint64_t other = 1; model.fixed_step; other++) model = make_random_model(seed + (other << 20));
    return model;
}

ParameterizedTestParameters(properties, unrelated_models_in_one_file_give_what_each_gave_alone) {
    return random_seeds("1:17");
}

ParameterizedTest(const uint64_t *seed, properties, unrelated_models_in_one_file_give_what_each_gave_alone) {
    random_model both;
    const random_model first = controlled_model(*seed), second = make_random_neighbour(&first, &both);
    sinew_sim *together = finish(&both, prepare(&both, 0, NULL, 1, ""));
    sinew_sim *alone[] = {finish(&first, prepare(&first, 0, NULL, 1, "")),
                          finish(&second, prepare(&second, 0, NULL, 1, ""))};
    expect_same_results("a neighbour", &first, alone[0], together, 1e-5);
    expect_same_results("a neighbour", &second, alone[1], together, 1e-5);
    cr_assert_eq(sinew_get_statistics(together).events,
                 sinew_get_statistics(alone[0]).events + sinew_get_statistics(alone[1]).events, "seed %d", (int)*seed);
    expect_same_results("threads", &both, together,
                        finish(&both, prepare(&both, 0, "every: 0.01", 2 + (int)(*seed % 3), "")), 0);
}

ParameterizedTestParameters(properties, islands_give_what_the_whole_does) {
    return random_seeds("17:33");
}

ParameterizedTest(const uint64_t *seed, properties, islands_give_what_the_whole_does) {
    const random_model model = controlled_model(*seed);
    sinew_sim *whole = prepare(&model, 0, NULL, 1, "");
    whole->timeline.divided = true; // as if no islands had been found
    expect_same_results("islands", &model, finish(&model, whole), finish(&model, prepare(&model, 0, NULL, 1, "")),
                        1e-5);
}
