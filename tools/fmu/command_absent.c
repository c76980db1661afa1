#include "../cli/request.h"

sinew_status export_model(sinew_sim *sim, const request *asked) {
    (void)sim, (void)asked;
    return complain(SINEW_INVALID, "export needs libzip, and this sinew was built without it; install libzip and "
                                   "build again with -Dfmu=enabled");
}
