#include "base/suggest.h"

#include <sinew/services.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 64, MOST_CHOICES = 16, EDIT = 4 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// Edit distance with swaps. A change of case costs a quarter of an edit.
static size_t distance_between(const char *a, size_t m, const char *b, size_t n) {
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= m; i++) cost[i][0] = i * EDIT;
    for (size_t j = 0; j <= n; j++) cost[0][j] = j * EDIT;
    for (size_t i = 1; i <= m; i++)
        for (size_t j = 1; j <= n; j++) {
            size_t change = sinew_same_letters(&a[i - 1], &b[j - 1], 1) ? a[i - 1] != b[j - 1] : EDIT;
            cost[i][j] = least(cost[i - 1][j - 1] + change, least(cost[i - 1][j], cost[i][j - 1]) + EDIT);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + EDIT);
        }
    return cost[m][n];
}

void sinew_consider(sinew_suggestion *suggestion, const char *name) {
    size_t used = strlen(suggestion->choices), m = strlen(suggestion->wanted), n = strlen(name);
    if (suggestion->seen++ < MOST_CHOICES && used + n + 3 <= sizeof suggestion->choices)
        snprintf(suggestion->choices + used, sizeof suggestion->choices - used, "%s%s", used ? ", " : "", name);
    else
        suggestion->seen = MOST_CHOICES + 1;
    if (m > LONGEST || n > LONGEST) return;

    size_t distance = distance_between(suggestion->wanted, m, name, n);
    size_t allowed = (m > n ? m : n) * EDIT * 2 / 5;
    // "mass" for "m", "stiff" for "stiffness": near, but less so than any misspelling.
    if (distance > allowed && strncmp(suggestion->wanted, name, least(m, n)) == 0) allowed = distance += LONGEST;
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *sinew_advice(sinew_suggestion *suggestion) {
    if (suggestion->best)
        snprintf(suggestion->advice, sizeof suggestion->advice, "; did you mean '%s'?", suggestion->best);
    else if (suggestion->seen > 0 && suggestion->seen <= MOST_CHOICES)
        snprintf(suggestion->advice, sizeof suggestion->advice, "; choose from %s", suggestion->choices);
    return suggestion->advice;
}
