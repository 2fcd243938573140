/* For loops that gain from wide vectors, where the processor has them. Lanes never mix, so the bits
 * are the same on any. ThreadSanitizer starts too late for the choice among the versions. */
#ifndef PAL_RUNTIME_WIDE_H
#define PAL_RUNTIME_WIDE_H

#include <stdint.h> /* which defines __GLIBC__ */

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define PAL_WIDE __attribute__((target_clones("avx2", "default"), flatten))
#define PAL_WIDEST __attribute__((target_clones("avx512f", "avx2", "default"), flatten))
#else
#define PAL_WIDE
#define PAL_WIDEST
#endif

#endif
