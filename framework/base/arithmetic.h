// The processor's floating-point mode within the library, whatever the host's is. Threads inherit it as they are made.
//
// On x86, a result below 2.2e-308 becomes zero: whatever decays gets there in the end, and Intel's processors then take
// some hundred cycles for each operation. Such numbers still count as operands, so one that is typed is kept.
#ifndef SINEW_BASE_ARITHMETIC_H
#define SINEW_BASE_ARITHMETIC_H

#ifdef __x86_64__
#include <xmmintrin.h>

// Returns the mode to go back to.
static inline unsigned sinew_begin_arithmetic(void) {
    const unsigned outer = _mm_getcsr();
    _mm_setcsr((outer & _MM_EXCEPT_MASK) | _MM_MASK_MASK | _MM_ROUND_NEAREST | _MM_FLUSH_ZERO_ON);
    return outer;
}

static inline void sinew_end_arithmetic(unsigned outer) {
    _mm_setcsr(outer);
}
#else
static inline unsigned sinew_begin_arithmetic(void) {
    return 0;
}

static inline void sinew_end_arithmetic(unsigned outer) {
    (void)outer;
}
#endif

#endif
