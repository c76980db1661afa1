// The likeliest valid name for a wrong one.
#ifndef SINEW_BASE_SUGGEST_H
#define SINEW_BASE_SUGGEST_H

#include "base/glossary.h"

// Start one as `(sinew_suggestion){.wanted = name}`, show it every valid name, and append its advice to the message.
typedef struct sinew_suggestion {
    const char *wanted;
    sinew_topic topic; // for the glossary; or 0
    const char *best;
    const sinew_glossary_entry *entry; // the first that means a name which it was shown; or NULL
    size_t distance, seen;
    char choices[200];
    char advice[320];
} sinew_suggestion;

void sinew_consider(sinew_suggestion *suggestion, const char *name);
// The wrong name may also be a word of the description, as "stiffness" is for k. That may be NULL.
void sinew_consider_described(sinew_suggestion *suggestion, const char *name, const char *description);
// What the glossary says, or "; did you mean 'body1'?" if a name is near; else "".
const char *sinew_likely_advice(sinew_suggestion *suggestion);
// That, or else "; choose from a, b, c" if they are few.
const char *sinew_advice(sinew_suggestion *suggestion);

#endif
