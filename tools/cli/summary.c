// The parts of a verb's last line.
#include "request.h"

#include "api/host.h"
#include <inttypes.h>

enum { MOST_FILES_NAMED = 5 };

const char *files_written(sinew_sim *sim, const char *page) {
    words named = {0};
    if (page) append(&named, page);
    size_t count = named.count;
    const char *path = NULL;
    for (size_t k = 0; (path = sinew_output_at(sim, k)); k++)
        if (sinew_files_own_at(sinew_sim_files(sim), k) && count++ < MOST_FILES_NAMED) append(&named, path);
    if (count > named.count) return text_of("%s and %zu more", joined(named, ", "), count - named.count);
    return count ? joined(named, ", ") : "no files";
}

const char *counted(uint64_t count, const char *thing, const char *plural) {
    return text_of("%" PRIu64 " %s%s", count, thing, count == 1 ? "" : plural);
}

const char *solver_work(const sinew_sim *sim, sinew_statistics before) {
    const sinew_statistics after = sinew_get_statistics(sim);
    const struct {
        uint64_t count;
        const char *thing, *plural;
    } counts[] = {{after.rejected_steps - before.rejected_steps, "rejected", ""},
                  {after.stiff_steps - before.stiff_steps, "stiff", ""},
                  {after.evaluations - before.evaluations, "evaluation", "s"},
                  {after.jacobians - before.jacobians, "Jacobian", "s"},
                  {after.linear_iterations - before.linear_iterations, "linear iteration", "s"},
                  {after.events - before.events, "event", "s"},
                  {sinew_sim_island_count(sim), "island", "s"}};
    words parts = {0};
    for (size_t k = 0; k < LENGTH(counts); k++)
        if (counts[k].count > 0) append(&parts, counted(counts[k].count, counts[k].thing, counts[k].plural));
    return parts.count ? text_of(" (%s)", joined(parts, ", ")) : "";
}
