#include "../cli/lack.h"
#include "../cli/request.h"

sinew_status export_model(sinew_sim *sim, const request *asked) {
    (void)sim, (void)asked;
    return refuse_for_lack("export needs libzip, and this sinew was built without it; install libzip and build again "
                           "with -Dfmu=enabled");
}
