// `--debug`: the command starts itself again with AddressSanitizer's library, which must be loaded before any other.
#ifndef SINEW_CLI_DEBUG_H
#define SINEW_CLI_DEBUG_H

// `arguments` are the command's own. It returns in the process that is to go on, and warns if that has no sanitizer.
void begin_debugging(char *const *arguments);

#endif
