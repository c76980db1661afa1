// Stands in for the viewer in a build without it.
#include "../cli/lack.h"
#include "viewer.h"

static sinew_status refuse(void) {
    return refuse_for_lack(VIEWER_LACKING);
}

sinew_status check_page(sinew_sim *sim, const char *path) {
    (void)sim, (void)path;
    return refuse();
}

sinew_status begin_recording(sinew_sim *sim, recording **made) {
    (void)sim, (void)made;
    return refuse();
}

sinew_status finish_recording(sinew_sim *sim, recording *record, const char *path, const char *title,
                              const char *failure) {
    (void)sim, (void)record, (void)path, (void)title, (void)failure;
    return refuse();
}

sinew_status write_sweep_page(sinew_sim *sim, const char *path, const char *title, const sinew_sweep_result *result,
                              failed_cases failed) {
    (void)sim, (void)path, (void)title, (void)result, (void)failed;
    return refuse();
}

sinew_status write_linear_page(sinew_sim *sim, const char *path, const char *title, const sinew_linear_model *linear,
                               const char *loop, words notes) {
    (void)sim, (void)path, (void)title, (void)linear, (void)loop, (void)notes;
    return refuse();
}

sinew_status write_fit_page(sinew_sim *sim, const char *path, const char *title, const sinew_fit_request *request,
                            const sinew_fit_result *found) {
    (void)sim, (void)path, (void)title, (void)request, (void)found;
    return refuse();
}

sinew_status serve_live_view(live_source source, uint16_t port) {
    (void)source, (void)port;
    return refuse();
}
