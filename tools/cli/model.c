// Opening the model of a command line, and `sinew check`.
#include "lack.h"
#include "request.h"

#include "api/host.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sinew_status load_plugin(sinew_sim *sim, const char *path) {
    static const char *const cpp_endings[] = {".cpp", ".cc", ".cxx", ".c++", ".C"};
    for (size_t k = 0; k < LENGTH(cpp_endings); k++)
        if (ends_with(path, cpp_endings[k]))
            return complain(SINEW_INVALID,
                            "--plugin does not compile C++; build it, and give the .so instead:\n"
                            "  c++ -O3 -shared -fPIC $(pkg-config --cflags sinew) %s -o %.*s.so",
                            path, (int)(strlen(path) - strlen(cpp_endings[k])), path);
    if (!ends_with(path, ".c") && !ends_with(path, ".so") && !strstr(path, ".so."))
        return complain(SINEW_INVALID, "--plugin takes a .c or .so file, not '%s'", path);
    const sinew_status status = reported(sim, sinew_load_plugin(sim, path));
    const sinew_plugins *plugins = sinew_sim_plugins(sim);
    if (status == SINEW_OK) fputs(plugins->items[plugins->count - 1].remarks, stderr);
    return status;
}

sinew_status load_plugins(sinew_sim *sim, const request *asked) {
    words plugins = asked->options[OPTION_PLUGIN];
    sinew_status status = SINEW_OK;
    for (size_t k = 0; status == SINEW_OK && k < plugins.count; k++) status = load_plugin(sim, plugins.items[k]);
    return status;
}

static sinew_status apply_threads(sinew_sim *sim, const char *text) {
    char *end = NULL;
    long threads = strtol(text, &end, 10);
    if (*end || threads < 1 || threads > INT_MAX)
        return complain(SINEW_INVALID, "--threads takes a whole number from 1 up, not '%s'", text);
    return reported(sim, sinew_set_threads(sim, (int)threads));
}

static sinew_status apply_set(sinew_sim *sim, const char *assignment) {
    char *value = text_of("%s", assignment);
    const char *path = strsep(&value, "=");
    if (!value || !*value || !*path)
        return complain(SINEW_INVALID, "--set takes PATH=VALUE, such as spring.k=300, not '%s'", assignment);
    return reported(sim, sinew_sim_set_option(sim, path, value));
}

sinew_status open_model(sinew_sim *sim, const request *asked) {
    const char *threads = option_value(asked, OPTION_THREADS), *folder = option_value(asked, OPTION_OUT);
    words sets = asked->options[OPTION_SET];
    const option_id plainly = option_value(asked, OPTION_DEBUG) ? OPTION_DEBUG : OPTION_NO_NATIVE;
    if (option_value(asked, OPTION_NATIVE) && option_value(asked, plainly))
        return complain(SINEW_INVALID, "give --native or %s, not both", options[plainly].name);
    sinew_status status = threads ? apply_threads(sim, threads) : SINEW_OK;
    if (status == SINEW_OK && folder) status = reported(sim, sinew_set_output_folder(sim, folder));
    if (status == SINEW_OK) status = reported(sim, sinew_load_file(sim, asked->operands.items[0]));
    for (size_t k = 0; status == SINEW_OK && k < sets.count; k++) status = apply_set(sim, sets.items[k]);
    if (status == SINEW_OK) status = reported(sim, sinew_prepare(sim));
    if (status == SINEW_OK) status = heed_lack(sinew_sim_foresee_lack(sim), NULL);
    sinew_set_auto_native(sim, !option_value(asked, plainly));
    // Last, since a study compiles its own copies of the model.
    return status == SINEW_OK && option_value(asked, OPTION_NATIVE) ? reported(sim, sinew_set_native(sim, true))
                                                                    : status;
}

sinew_status reserve_option(sinew_sim *sim, const request *asked, option_id option) {
    const char *path = option_value(asked, option);
    return path ? reported(sim, sinew_sim_reserve(sim, path)) : SINEW_OK;
}

sinew_status check_model(sinew_sim *sim, const request *asked) {
    const char *description = "";
    sinew_status status = open_model(sim, asked);
    if (status == SINEW_OK) status = reported(sim, sinew_describe(sim, &description));
    if (status == SINEW_OK) printf("%s%s", description, ends_with(description, "\n") ? "" : "\n");
    return status;
}
