/* Ticking every tool once, and counting what that took. One thread ticks, and any may read. */
#ifndef PAL_HAPTICS_METRONOME_H
#define PAL_HAPTICS_METRONOME_H

#include <stdatomic.h>

#include "palpa/servo.h"

enum {
    PAL_BINS_AN_OCTAVE = 64,
    PAL_TIME_BINS = 32 * PAL_BINS_AN_OCTAVE /* of nanoseconds, up to two minutes */
};

/* Starts as zeros, but for `haptics`. */
typedef struct pal_metronome {
    palpa_haptics *haptics;
    _Atomic uint64_t bins[PAL_TIME_BINS];
    _Atomic uint64_t longest_ns, late, skipped;
    _Atomic uint32_t flags[PALPA_MAX_TOOLS];
} pal_metronome;

/* Refuses a rate out of range, or a tool whose device cannot be read. */
palpa_status pal_check_ticking(const palpa_haptics *haptics, double rate);

void pal_tick_tools(pal_metronome *metronome, double time, double dt);

void pal_count_tick(pal_metronome *metronome, uint64_t ns);

/* Writes zero force to every device. */
void pal_fall_silent(const pal_metronome *metronome, double time);

palpa_servo_stats pal_metronome_stats(const pal_metronome *metronome);

/* On the monotonic clock. */
int64_t pal_now_ns(void);
void pal_sleep_until(int64_t ns);

#endif
