// A 64-bit hash, for random draws and for noticing changes. Stored checkpoints depend on every bit of it.
#ifndef SINEW_BASE_HASH_H
#define SINEW_BASE_HASH_H

#include <stdint.h>
#include <string.h>

// The finaliser of SplitMix64.
static inline uint64_t sinew_mix(uint64_t hash, uint64_t more) {
    hash += more + 0x9E3779B97F4A7C15U;
    hash = (hash ^ (hash >> 30)) * 0xBF58476D1CE4E5B9U;
    hash = (hash ^ (hash >> 27)) * 0x94D049BB133111EBU;
    return hash ^ (hash >> 31);
}

static inline uint64_t sinew_mix_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = sinew_mix(hash, (unsigned char)*text);
    return sinew_mix(hash, 0);
}

// Eight bytes at a time, the last of them padded with zeros, and then the size.
static inline uint64_t sinew_mix_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - done >= sizeof word)
            memcpy(&word, (const char *)bytes + done, sizeof word);
        else
            memcpy(&word, (const char *)bytes + done, size - done);
        hash = sinew_mix(hash, word);
    }
    return sinew_mix(hash, size);
}

// Strictly between 0 and 1.
static inline double sinew_uniform_from(uint64_t hash) {
    return ((double)(hash >> 12) + 0.5) * 0x1p-52;
}

#endif
