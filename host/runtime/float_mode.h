/* Host arithmetic that does not depend on the caller's rounding or flush-to-zero mode. */
#ifndef PAL_RUNTIME_FLOAT_MODE_H
#define PAL_RUNTIME_FLOAT_MODE_H

#include <fenv.h>

#include "palpa/status.h"

/* For calls so short that a change of mode would count. */
static inline bool pal_is_surely_default_mode(void)
{
#ifdef __x86_64__
    return (__builtin_ia32_stmxcsr() & 0xffc0U) == 0x1f80U;
#else
    return false;
#endif
}

/* Whether a call that is too short to pay for a change of mode can do without. False if unknown. */
static inline bool pal_is_default_mode(void)
{
#if defined(__x86_64__) && defined(__GNUC__)
    return (__builtin_ia32_stmxcsr() & ~0x3fU) ==
           0x1f80; /* all but the flags of what has happened */
#else
    return false;
#endif
}

/* Returns the caller's mode. */
static inline fenv_t pal_enter_default_mode(void)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

/* Restores it, and passes on the status of the work between. */
static inline palpa_status pal_leave_default_mode(const fenv_t *callers, palpa_status status)
{
    fesetenv(callers);
    return status;
}

#endif
