// Runs the model that it is given.
#include <sinew/sinew.h>

int main(int count, char **arguments) {
    sinew_sim *sim = sinew_create();
    int failed = count != 2 || sinew_load_file(sim, arguments[1]) || sinew_run(sim);
    sinew_destroy(sim);
    return failed;
}
