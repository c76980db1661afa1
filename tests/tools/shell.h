// Runs the command as a user would. Scripts are the tests' own text; paths reach them through the environment.
#ifndef SINEW_TESTS_TOOLS_SHELL_H
#define SINEW_TESTS_TOOLS_SHELL_H

#include "../support.h"
#include <sys/types.h>

// Starts a script in the test's temporary folder, which also holds the plugin cache. Its standard output goes to the
// file `stdout` there, and its standard error to the file `stderr`, or to `terminal` if that is not NULL.
pid_t start_shell(const char *script, const char *terminal);
// Runs a script, asserts its exit status, and returns its standard output followed by its standard error.
const char *shell(int expected_status, const char *script);
// Copies models/spring_damper.yaml to model.yaml.
void copy_example(void);
// The first command on the pages about studies that holds `mark`. It also links models/ into the folder.
const char *guide_command(const char *mark);
bool exists(const char *name);

#endif
