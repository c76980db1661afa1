// Optional features that this build lacks. Every message that blames one names its option, as "-Dhdf5=enabled".
//
// $SINEW_PROVIDER may name a program that can add features, as tools/dev does. Such a message is then not shown: the
// command winds up, and becomes `PROVIDER provide FEATURE ARGUMENTS...`, which is to run it again.
#ifndef SINEW_CLI_LACK_H
#define SINEW_CLI_LACK_H

#include "progress.h"
#include <sinew/sinew.h>

// Their names, with spaces between.
extern const char lacking_features[];

// Returns whether the command now awaits the provider, for this message or an earlier one.
bool leave_to_provider(const char *message);
bool awaits_provider(void);
// For an error of the command's own. reported() does the same for the library's.
sinew_status refuse_for_lack(const char *message);
// For a remark that the run is slow without a feature: shows it once, or fails so as to leave it to the provider.
// Either argument may be NULL.
sinew_status heed_lack(const char *remark, progress_bar *bar);
// Returns only if it fails.
sinew_status call_provider(char *const *arguments);

#endif
