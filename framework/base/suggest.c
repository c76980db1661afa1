#include "base/suggest.h"

#include <sinew/services.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 64, MOST_CHOICES = 16, EDIT = 4, SHORTEST_STEM = 3 };

// Likenesses that count for less than any misspelling, the stronger first.
enum { BY_STEM = 4 * LONGEST, BY_DESCRIPTION = 8 * LONGEST + 1 };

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

// In any case, and with any '_' left out.
static bool is_among(const char *words, const char *wanted) {
    for (; *words; words += strcspn(words, " "), words += *words == ' ') {
        const char *word = words, *rest = wanted;
        for (; *rest == '_' || (*rest && *word != ' ' && sinew_same_letters(word, rest, 1)); rest++)
            word += *rest != '_';
        if (!*rest && (!*word || *word == ' ')) return true;
    }
    return false;
}

// With no name, it looks among the entries that need none.
static void consult_glossary(sinew_suggestion *suggestion, const char *name) {
    const sinew_glossary_entry *end = suggestion->entry ? suggestion->entry : sinew_glossary + sinew_glossary_size;
    for (const sinew_glossary_entry *entry = sinew_glossary; entry < end; entry++) {
        if (!(entry->topics & suggestion->topic) || !name != !entry->meant || (name && strcmp(name, entry->meant) != 0))
            continue;
        if (!is_among(entry->words, suggestion->wanted)) continue;
        suggestion->entry = entry;
        return;
    }
}

static void offer(sinew_suggestion *suggestion, const char *name, size_t distance) {
    if (suggestion->best && distance >= suggestion->distance) return;
    suggestion->best = name;
    suggestion->distance = distance;
}

// "stiff" for "stiffness", "LookupTable" for "Table", and "vx" or "v10" for "v".
static bool share_a_stem(const char *wanted, size_t m, const char *name, size_t n) {
    if (m > n && strncmp(wanted, name, n) == 0 && (m == n + 1 || !wanted[n + strspn(wanted + n, "0123456789")]))
        return true;
    if (least(m, n) < SHORTEST_STEM) return false;
    return sinew_same_letters(wanted, name, least(m, n)) ||
           (m > n && n > SHORTEST_STEM && sinew_same_letters(wanted + m - n, name, n));
}

void sinew_consider(sinew_suggestion *suggestion, const char *name) {
    if (strncmp(name, "sinew_", strlen("sinew_")) == 0) return; // a module that a study has added
    size_t used = strlen(suggestion->choices), m = strlen(suggestion->wanted), n = strlen(name);
    if (suggestion->seen++ < MOST_CHOICES && used + n + 3 <= sizeof suggestion->choices)
        snprintf(suggestion->choices + used, sizeof suggestion->choices - used, "%s%s", used ? ", " : "", name);
    else
        suggestion->seen = MOST_CHOICES + 1;
    if (m > LONGEST || n > LONGEST) return;

    if (suggestion->topic) consult_glossary(suggestion, name);
    const size_t distance = distance_between(suggestion->wanted, m, name, n);
    if (distance <= (m > n ? m : n) * EDIT * 2 / 5)
        offer(suggestion, name, distance);
    else if (share_a_stem(suggestion->wanted, m, name, n))
        offer(suggestion, name, BY_STEM + distance);
}

// Only the first words say what the thing is.
void sinew_consider_described(sinew_suggestion *suggestion, const char *name, const char *description) {
    enum { WORDS = 3 };
    sinew_consider(suggestion, name);
    const size_t length = strlen(suggestion->wanted);
    for (size_t place = 0; description && length > SHORTEST_STEM && place < WORDS; place++) {
        if (strcspn(description, " ,;:") == length && sinew_same_letters(description, suggestion->wanted, length))
            offer(suggestion, name, BY_DESCRIPTION + place);
        description += strcspn(description, " ,;:");
        if (*description++ != ' ') return;
    }
}

// A name that differs only in case comes before the glossary.
const char *sinew_likely_advice(sinew_suggestion *suggestion) {
    consult_glossary(suggestion, NULL);
    const bool same = suggestion->best && sinew_same_letters(suggestion->best, suggestion->wanted, SIZE_MAX);
    const sinew_glossary_entry *entry = same ? NULL : suggestion->entry;
    if (entry) suggestion->best = entry->meant;
    if (entry && entry->hint)
        snprintf(suggestion->advice, sizeof suggestion->advice, "; %s", entry->hint);
    else if (suggestion->best)
        snprintf(suggestion->advice, sizeof suggestion->advice, "; did you mean '%s'?", suggestion->best);
    return suggestion->advice;
}

const char *sinew_advice(sinew_suggestion *suggestion) {
    if (!*sinew_likely_advice(suggestion) && suggestion->seen > 0 && suggestion->seen <= MOST_CHOICES)
        snprintf(suggestion->advice, sizeof suggestion->advice, "; choose from %s", suggestion->choices);
    return suggestion->advice;
}
