// Placing work after the work that it depends on, in phases and tiles.
#ifndef SINEW_PLAN_STAMP_H
#define SINEW_PLAN_STAMP_H

#include <stdbool.h>
#include <stdint.h>

enum { SINEW_FIRST_PHASE = 2 }; // so that a stamp of zero means "never"

// When something happens, or last did.
typedef struct sinew_stamp {
    uint32_t phase;
    uint32_t tile : 31;
    uint32_t crowded : 1; // it happened in several subdomains in that phase
} sinew_stamp;

// Moves `when`, which lies in the subdomain of the tile `home`, to no earlier than `before`.
static inline void sinew_wait_for(const uint32_t *subdomain_of, sinew_stamp *when, uint32_t home, sinew_stamp before) {
    if (before.phase < when->phase) return;
    bool same_subdomain = !before.crowded && subdomain_of[before.tile] == subdomain_of[home];
    uint32_t phase = before.phase + !same_subdomain;
    if (phase > when->phase) *when = (sinew_stamp){phase, home, false};
    if (same_subdomain && before.tile > when->tile) when->tile = before.tile;
}

// Makes `latest` cover `when` too.
static inline void sinew_note_stamp(const uint32_t *subdomain_of, sinew_stamp *latest, sinew_stamp when) {
    if (when.phase > latest->phase) *latest = when;
    if (when.phase < latest->phase) return;
    latest->crowded |= when.crowded || subdomain_of[latest->tile] != subdomain_of[when.tile];
    if (when.tile > latest->tile) latest->tile = when.tile;
}

#endif
