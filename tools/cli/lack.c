#include "lack.h"

#include "lacking.h"
#include "text.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char lacking_features[] = SINEW_LACKING;
static const char *wanted_feature;

static const char *provider(void) {
    const char *program = getenv("SINEW_PROVIDER");
    return program && *program ? program : NULL;
}

bool leave_to_provider(const char *message) {
    if (wanted_feature || !provider()) return awaits_provider();
    const char *cause = text_of("%.*s", (int)strcspn(message, "\n"), message); // the lines below quote the model
    words features = {0};
    append_split(&features, lacking_features, " ");
    for (size_t k = 0; k < features.count; k++)
        if (strstr(cause, text_of("-D%s=enabled", features.items[k]))) wanted_feature = features.items[k];
    return awaits_provider();
}

bool awaits_provider(void) {
    return wanted_feature != NULL;
}

sinew_status refuse_for_lack(const char *message) {
    return leave_to_provider(message) ? SINEW_INVALID : complain(SINEW_INVALID, "%s", message);
}

sinew_status heed_lack(const char *remark, progress_bar *bar) {
    static const char *shown;
    if (!remark || remark == shown) return SINEW_OK;
    if (leave_to_provider(remark)) return SINEW_FAILED;
    if (bar) end_progress(bar);
    fprintf(stderr, "hint: %s\n", remark);
    shown = remark;
    return SINEW_OK;
}

sinew_status call_provider(char *const *arguments) {
    words line = {0};
    append(&line, provider());
    append(&line, "provide");
    append(&line, wanted_feature);
    for (; *arguments; arguments++) append(&line, *arguments);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execvp(line.items[0], (char *const *)line.items);
    return complain(SINEW_FAILED, "this build lacks %s, and cannot run '%s' to get it: %s", wanted_feature,
                    line.items[0], strerror(errno));
}
