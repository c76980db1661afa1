// `sinew view`, and the checks on `--html`.
#include "../viewer/viewer.h"
#include "api/host.h"
#include "base/replace.h"
#include "interrupt.h"
#include "request.h"

#include <stdlib.h>
#include <string.h>

sinew_status check_html(sinew_sim *sim, const request *asked) {
    static const option_id others[] = {OPTION_PLUGIN, OPTION_SAVE, OPTION_RESUME, OPTION_DATA};
    const char *path = option_value(asked, OPTION_HTML);
    if (!path) return SINEW_OK;
    sinew_status status = check_page(sim, path);
    if (status != SINEW_OK) return status;
    sinew_arena *arena = sinew_sim_arena(sim);
    for (size_t k = 0; k < LENGTH(others); k++) {
        words files = asked->options[others[k]];
        for (size_t index = 0; index < files.count; index++)
            if (strcmp(sinew_resolve_path(arena, path), sinew_resolve_path(arena, files.items[index])) == 0)
                return complain(SINEW_INVALID, "cannot save to '%s': another option names that file", path);
    }
    return SINEW_OK;
}

sinew_status check_study_page(sinew_sim *sim, const request *asked) {
    const char *page = option_value(asked, OPTION_HTML);
    if (page && (ends_with(page, ".csv") || ends_with(page, ".mtx")))
        return complain(SINEW_INVALID, "--html cannot be '%s', which is named like the study's own files", page);
    const sinew_status status = check_html(sim, asked);
    return status == SINEW_OK ? reserve_option(sim, asked, OPTION_HTML) : status;
}

static sinew_status load_again(sinew_sim *sim, const void *asked) {
    return load_plugins(sim, asked);
}

static sinew_status open_again(sinew_sim *sim, const void *asked) {
    return open_model(sim, asked);
}

sinew_status view_model(sinew_sim *sim, const request *asked) {
    const char *text = option_value(asked, OPTION_PORT);
    char *end = "";
    long port = text ? strtol(text, &end, 10) : 0;
    if (*end || port < 0 || port > UINT16_MAX)
        return complain(SINEW_INVALID, "--port takes a whole number from 0 to 65535, not '%s'", text);
    catch_interrupts(sim);
    sinew_status status =
        serve_live_view((live_source){asked->operands.items[0], load_again, open_again, asked}, (uint16_t)port);
    release_interrupts();
    return status;
}
