/* Ticks and steps together, for a duration. */
#include <stdlib.h>

#include "dynamics/world.h"
#include "haptics/servo.h"
#include "haptics/tool.h"
#include "runtime/float_mode.h"

static const double longest_run = 1e8, shortest_step = 1e-6; /* s */
static const double slack = 1e-6; /* of a tick or a step: more than the rounding of a time */

typedef struct runner {
    palpa_haptics *haptics;
    const palpa_run_def *def;
    uint64_t step_count;
    palpa_run_stats stats;
    pal_metronome *metronome; /* in virtual time */
    int64_t next_tick;
} runner;

palpa_run_def palpa_default_run_def(void)
{
    const palpa_servo_def servo = palpa_default_servo_def();
    return (palpa_run_def){.size = sizeof(palpa_run_def),
                           .duration = 1,
                           .step = 0.02,
                           .rate = servo.rate,
                           .wants_priority = servo.wants_priority,
                           .latency = 0.5};
}

static int64_t last_tick_by(const runner *run, double time)
{
    return (int64_t)floor(time * run->def->rate + slack);
}

static void tick_until(runner *run, double time)
{
    for (; run->next_tick <= last_tick_by(run, time); run->next_tick++)
        pal_tick_tools(run->metronome, (double)run->next_tick / run->def->rate, 1 / run->def->rate);
}

/* In virtual time, the ticks up to `published` come while the step is thought to be computed. */
static palpa_status take_step(runner *run, double published)
{
    const palpa_run_def *def = run->def;
    int64_t ns = -pal_now_ns();
    palpa_status status = palpa_aim_tools(run->haptics, def->step);
    if (run->metronome) {
        ns += pal_now_ns();
        tick_until(run, published);
        ns -= pal_now_ns();
    }
    if (status == PALPA_OK)
        status = def->advance ? def->advance(def->user, def->step)
                              : palpa_step_world(run->haptics->world, def->step);
    status = palpa_publish_models(run->haptics, status);
    ns += pal_now_ns();
    run->stats.steps += status == PALPA_OK;
    run->stats.overruns += 1e-9 * (double)ns > def->step;
    run->stats.step_ms += 1e-6 * (double)ns;
    return status;
}

static palpa_status report_progress(const runner *run, double time)
{
    const palpa_progress progress = run->def->progress;
    if (!progress.report || progress.report(progress.user, fmin(time / run->def->duration, 1)))
        return PALPA_OK;
    return PAL_FAIL(pal_error(run->haptics->world->context), PALPA_CANCELLED,
                    "the run was cancelled at %g s", time);
}

static bool has_failed(palpa_status status)
{
    return status != PALPA_OK && status != PALPA_CANCELLED;
}

static palpa_status run_in_virtual_time(runner *run)
{
    const palpa_run_def *def = run->def;
    run->metronome = calloc(1, sizeof *run->metronome);
    if (!run->metronome)
        return PAL_NO_MEMORY(pal_error(run->haptics->world->context));
    run->metronome->haptics = run->haptics;
    palpa_status status = PALPA_OK;
    double now = 0;
    for (uint64_t step = 0; step < run->step_count && status == PALPA_OK; step++) {
        tick_until(run, (double)step * def->step);
        now = fmin(((double)step + def->latency) * def->step, def->duration);
        status = take_step(run, now);
        if (status == PALPA_OK)
            status = report_progress(run, (double)(step + 1) * def->step);
    }
    if (status != PALPA_CANCELLED)
        now = has_failed(status) ? now + PALPA_FADE_SECONDS : def->duration;
    tick_until(run, now);
    pal_fall_silent(run->metronome, now);
    run->stats.servo = pal_metronome_stats(run->metronome);
    run->stats.seconds = now;
    free(run->metronome);
    return status;
}

static double seconds_since(int64_t ns)
{
    return 1e-9 * (double)(pal_now_ns() - ns);
}

static palpa_status run_in_real_time(runner *run)
{
    const palpa_run_def *def = run->def;
    const palpa_servo_def servo_def = {sizeof servo_def, def->rate, def->wants_priority};
    palpa_servo *servo;
    PAL_TRY(pal_start_servo(run->haptics, &servo_def, last_tick_by(run, def->duration), &servo));
    const int64_t began = servo->began_ns;
    palpa_status status = PALPA_OK;
    for (double due = 0;
         status == PALPA_OK && run->stats.steps < run->step_count && due < def->duration;) {
        pal_sleep_until(began + (int64_t)(1e9 * due));
        status = take_step(run, 0);
        if (status == PALPA_OK)
            status = report_progress(run, seconds_since(began));
        due = fmax(due + def->step, seconds_since(began));
    }
    if (has_failed(status))
        servo->last_tick = last_tick_by(run, seconds_since(began) + PALPA_FADE_SECONDS);
    if (status == PALPA_CANCELLED)
        servo->last_tick = -1;
    run->stats.servo = pal_finish_servo(servo);
    run->stats.seconds = seconds_since(began);
    return status;
}

static palpa_status check_def(const palpa_haptics *haptics, const palpa_run_def *def,
                              const palpa_run_stats *stats)
{
    palpa_error *error = pal_error(haptics->world->context);
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_run_def()"));
    if (stats)
        PAL_TRY(pal_check_size(error, &stats->size, sizeof *stats, "set it to sizeof *stats"));
    if (!(def->duration >= 0 && def->duration <= longest_run))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the run's duration is %g s, but must be from 0 to %g", def->duration,
                        longest_run);
    if (!(def->step >= shortest_step && def->step <= longest_run))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the run's step is %g s, but must be from %g to %g", def->step,
                        shortest_step, longest_run);
    if (!(def->latency >= 0 && def->latency <= 1))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the run's latency is %g, but is a share of the step, from 0 to 1",
                        def->latency);
    return pal_check_ticking(haptics, def->rate);
}

palpa_status palpa_run_haptics(palpa_haptics *haptics, const palpa_run_def *def,
                               palpa_run_stats *stats)
{
    if (!haptics)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(check_def(haptics, def, stats));
    const fenv_t callers = pal_enter_default_mode();
    runner run = {.haptics = haptics,
                  .def = def,
                  .step_count = (uint64_t)ceil(def->duration / def->step - slack),
                  .stats.size = sizeof run.stats};
    const palpa_status status = def->real_time ? run_in_real_time(&run) : run_in_virtual_time(&run);
    const double simulated = fmin((double)run.stats.steps * def->step, def->duration);
    run.stats.speed = simulated < run.stats.seconds ? simulated / run.stats.seconds : 1;
    if (stats)
        *stats = run.stats;
    return pal_leave_default_mode(&callers, status);
}
