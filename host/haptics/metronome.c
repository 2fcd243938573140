#include "haptics/metronome.h"

#include <errno.h>
#include <time.h>

#include "dynamics/world.h"
#include "haptics/tool.h"

enum {
    NS_A_SECOND = 1000000000
};

int64_t pal_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_A_SECOND + now.tv_nsec;
}

void pal_sleep_until(int64_t ns)
{
    const struct timespec deadline = {ns / NS_A_SECOND, ns % NS_A_SECOND};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
        continue;
}

palpa_status pal_check_ticking(const palpa_haptics *haptics, double rate)
{
    palpa_error *error = pal_error(haptics->world->context);
    if (!(rate >= 1 && rate <= PALPA_MAX_TICK_RATE))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the rate of ticks is %g Hz, but must be from 1 to %d", rate,
                        PALPA_MAX_TICK_RATE);
    for (size_t i = 0; i < haptics->tool_count; i++)
        if (!haptics->tools[i]->def.device.read)
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "the device of tool %zu has no `read`; give it one, or call "
                            "palpa_tick() yourself",
                            i);
    return PALPA_OK;
}

/* The first two octaves' worth of bins hold a nanosecond each, and each later one doubles that. */
static size_t bin_of(uint64_t ns)
{
    size_t shift = 0;
    while (ns >> shift >= (uint64_t)2 * PAL_BINS_AN_OCTAVE)
        shift++;
    const size_t bin = shift * PAL_BINS_AN_OCTAVE + (size_t)(ns >> shift);
    return bin < PAL_TIME_BINS ? bin : PAL_TIME_BINS - 1;
}

static uint64_t top_of(size_t bin)
{
    const size_t shift = bin < PAL_BINS_AN_OCTAVE ? 0 : bin / PAL_BINS_AN_OCTAVE - 1;
    return ((uint64_t)(bin - shift * PAL_BINS_AN_OCTAVE + 1) << shift) - 1;
}

void pal_count_tick(pal_metronome *metronome, uint64_t ns)
{
    if (ns > metronome->longest_ns)
        metronome->longest_ns = ns;
    metronome->bins[bin_of(ns)]++;
}

void pal_tick_tools(pal_metronome *metronome, double time, double dt)
{
    const size_t count = metronome->haptics->tool_count;
    int64_t ns = 0;
    for (size_t i = 0; i < count; i++) {
        palpa_tool *tool = metronome->haptics->tools[i];
        const palpa_haptic_device *device = &tool->def.device;
        palpa_handle handle = {.pose.rotation = {1}};
        if (!device->read || !device->read(device->user, time, &handle))
            handle.pose.position[0] = NAN;
        ns -= pal_now_ns();
        const palpa_feedback feedback = palpa_tick(tool, handle, dt);
        ns += pal_now_ns();
        if (device->write)
            device->write(device->user, time, &feedback);
        metronome->flags[i] |= feedback.flags;
    }
    pal_count_tick(metronome, (uint64_t)ns);
}

void pal_fall_silent(const pal_metronome *metronome, double time)
{
    for (size_t i = 0; i < metronome->haptics->tool_count; i++) {
        const palpa_haptic_device *device = &metronome->haptics->tools[i]->def.device;
        if (device->write)
            device->write(device->user, time, &(palpa_feedback){.flags = 0});
    }
}

static double quantile_us(const pal_metronome *metronome, uint64_t ticks, double share)
{
    size_t bin = 0;
    for (uint64_t seen = 0; bin + 1 < PAL_TIME_BINS; bin++) {
        seen += metronome->bins[bin];
        if ((double)seen >= share * (double)ticks)
            break;
    }
    return 1e-3 * fmin((double)top_of(bin), (double)metronome->longest_ns);
}

palpa_servo_stats pal_metronome_stats(const pal_metronome *metronome)
{
    palpa_servo_stats stats = {.late_ticks = metronome->late, .skipped_ticks = metronome->skipped};
    for (size_t bin = 0; bin < PAL_TIME_BINS; bin++)
        stats.ticks += metronome->bins[bin];
    stats.median_us = quantile_us(metronome, stats.ticks, 0.5);
    stats.p999_us = quantile_us(metronome, stats.ticks, 0.999);
    stats.max_us = 1e-3 * (double)metronome->longest_ns;
    for (size_t i = 0; i < PALPA_MAX_TOOLS; i++)
        stats.flags[i] = metronome->flags[i];
    return stats;
}
