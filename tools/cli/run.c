// `sinew run`.
#include "../viewer/viewer.h"
#include "api/host.h"
#include "drive.h"
#include "interrupt.h"
#include "lack.h"
#include "request.h"

#include <stdio.h>
#include <unistd.h>

// The counts are of this run, without those that a checkpoint brought.
static void print_summary(sinew_sim *sim, sinew_status status, sinew_statistics before, double seconds,
                          const char *saved, const char *page) {
    sinew_progress at = sinew_get_progress(sim);
    const char *outcome = at.finished ? "finished" : "stopped";
    if (was_interrupted() && !at.finished) outcome = "interrupted";
    if (status != SINEW_OK) outcome = "failed";
    printf("%s at t = %.10g: %s in %s%s, wrote %s%s%s\n", outcome, at.time,
           counted(at.steps - before.steps, "step", "s"), describe_duration(seconds).text, solver_work(sim, before),
           files_written(sim, page), saved ? ", saved " : "", saved ? saved : "");
}

static bool is_over(const sinew_sim *sim) {
    sinew_progress at = sinew_get_progress(sim);
    return at.finished || at.stopped;
}

// A last step that `run.end` cuts short comes after the checkpoint, since a longer run would not take it.
static sinew_status run_and_save(driver *run, const char *path) {
    sinew_sim *sim = run->sim;
    sinew_status status = drive(run, sinew_whole_steps_left(sim) > 0);
    if (status == SINEW_OK)
        status = sinew_check_save(sim, path); // a module may make its private data in its first step
    for (uint64_t left; status == SINEW_OK && !is_over(sim) && (left = sinew_whole_steps_left(sim)) > 0;)
        status = drive(run, left);
    return status == SINEW_OK ? sinew_save(sim, path) : status;
}

sinew_status run_model(sinew_sim *sim, const request *asked) {
    double started = seconds_now();
    const char *save = option_value(asked, OPTION_SAVE), *resume = option_value(asked, OPTION_RESUME);
    sinew_status status = open_model(sim, asked);
    if (status == SINEW_OK && save) status = reported(sim, sinew_check_save(sim, save));
    if (status == SINEW_OK) status = check_html(sim, asked);
    if (status == SINEW_OK) status = reported(sim, sinew_sim_reserve(sim, NULL));
    if (status == SINEW_OK) status = reserve_option(sim, asked, OPTION_SAVE);
    if (status == SINEW_OK) status = reserve_option(sim, asked, OPTION_HTML);
    if (option_value(asked, OPTION_NEW_CODE)) sinew_accept_new_code(sim);
    if (status == SINEW_OK && resume) status = reported(sim, sinew_resume(sim, resume));
    if (status == SINEW_OK) status = reported(sim, sinew_prepare(sim)); // which compiles it, if that was asked for
    const char *page = option_value(asked, OPTION_HTML);
    recording *record = NULL;
    if (status == SINEW_OK && page) status = begin_recording(sim, &record);
    if (status != SINEW_OK) return status;
    if (!sinew_output_at(sim, 0) && !save && !page)
        fputs("hint: this model has no Tracker, so it writes nothing. Add one under 'modules', such as\n"
              "    log: {type: Tracker, track: [body.s]}\n",
              stderr);

    sinew_statistics before = sinew_get_statistics(sim);
    catch_interrupts(sim);
    driver run;
    begin_driving(&run, sim, option_value(asked, OPTION_REALTIME) != NULL);
    status = save ? run_and_save(&run, save) : drive(&run, 1);
    if (status != SINEW_OK) save = NULL;
    while (status == SINEW_OK && !is_over(sim)) status = drive(&run, UINT64_MAX);
    end_driving(&run);
    status = reported(sim, status == SINEW_OK ? SINEW_OK : SINEW_FAILED);
    if (awaits_provider()) {
        release_interrupts();
        return status;
    }
    const char *failure = status == SINEW_OK ? NULL : sinew_error(sim);
    if (failure && page && !sinew_sim_under_way(sim) && access(page, F_OK) == 0) page = NULL; // it has more to show
    if (record && finish_recording(sim, record, page, asked->operands.items[0], failure) != SINEW_OK) {
        status = SINEW_FAILED;
        page = NULL;
    }
    print_summary(sim, status, before, seconds_now() - started, save, page);
    release_interrupts();
    return status;
}
