#include "haptics/servo.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "dynamics/world.h"
#include "haptics/tool.h"
#include "runtime/float_mode.h"

/* Above the least, and below the threads of interrupts, which a device's driver may wait for. */
enum {
    PRIORITY = 40
};

palpa_servo_def palpa_default_servo_def(void)
{
    return (palpa_servo_def){.size = sizeof(palpa_servo_def), .rate = 1000, .wants_priority = true};
}

static void *serve(void *user)
{
    palpa_servo *servo = user;
    pal_enter_default_mode();
#ifdef __linux__
    prctl(PR_SET_TIMERSLACK, 1UL); /* an ordinary thread is otherwise woken up to 50 us late */
#endif
    double last_time = -1 / servo->rate;
    for (int64_t tick = 0; tick <= servo->last_tick; tick++) {
        pal_sleep_until(servo->began_ns + (int64_t)ceil(1e9 * (double)tick / servo->rate));
        const double time = 1e-9 * (double)(pal_now_ns() - servo->began_ns);
        /* A late tick stands for the nearest deadline, so the next is half a period away or more.
         */
        const int64_t nearest = llround(time * servo->rate);
        if (nearest > tick) {
            servo->metronome.late++;
            servo->metronome.skipped += (uint64_t)(nearest - tick);
            tick = nearest;
        }
        pal_tick_tools(&servo->metronome, time, time - last_time);
        last_time = time;
    }
    pal_fall_silent(&servo->metronome, 1e-9 * (double)(pal_now_ns() - servo->began_ns));
    return NULL;
}

/* Returns an error number. Signals stay with the caller's threads. */
static int spawn(palpa_servo *servo, bool with_priority)
{
    pthread_attr_t attributes;
    int failure = pthread_attr_init(&attributes);
    if (failure)
        return failure;
    if (with_priority) {
        pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
        pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
        pthread_attr_setschedparam(&attributes, &(struct sched_param){.sched_priority = PRIORITY});
    }
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    servo->has_priority = with_priority;
    servo->began_ns = pal_now_ns();
    failure = pthread_create(&servo->thread, &attributes, serve, servo);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
    return failure;
}

palpa_status pal_start_servo(palpa_haptics *haptics, const palpa_servo_def *def, int64_t last_tick,
                             palpa_servo **servo)
{
    palpa_error *error = pal_error(haptics->world->context);
    PAL_TRY(pal_check_size(error, &def->size, sizeof *def, "start from palpa_default_servo_def()"));
    PAL_TRY(pal_check_ticking(haptics, def->rate));
    palpa_servo *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(error);
    made->metronome.haptics = haptics;
    made->rate = def->rate;
    made->last_tick = last_tick;
    const int failure = def->wants_priority && spawn(made, true) == 0 ? 0 : spawn(made, false);
    if (failure) {
        free(made);
        return PAL_FAIL(error, PALPA_OUT_OF_MEMORY, "cannot start the servo thread: %s",
                        strerror(failure));
    }
    *servo = made;
    return PALPA_OK;
}

palpa_status palpa_start_servo(palpa_haptics *haptics, const palpa_servo_def *def,
                               palpa_servo **servo)
{
    if (servo)
        *servo = NULL;
    if (!haptics)
        return PALPA_INVALID_ARGUMENT;
    if (!servo)
        return PAL_FAIL(pal_error(haptics->world->context), PALPA_INVALID_ARGUMENT,
                        "the servo to fill in is NULL");
    const palpa_servo_def defaults = palpa_default_servo_def();
    return pal_start_servo(haptics, def ? def : &defaults, INT64_MAX, servo);
}

palpa_servo_stats palpa_read_servo_stats(const palpa_servo *servo)
{
    if (!servo)
        return (palpa_servo_stats){0};
    palpa_servo_stats stats = pal_metronome_stats(&servo->metronome);
    stats.has_priority = servo->has_priority;
    return stats;
}

palpa_servo_stats pal_finish_servo(palpa_servo *servo)
{
    pthread_join(servo->thread, NULL);
    const palpa_servo_stats stats = palpa_read_servo_stats(servo);
    free(servo);
    return stats;
}

void palpa_stop_servo(palpa_servo *servo)
{
    if (!servo)
        return;
    servo->last_tick = -1;
    pal_finish_servo(servo);
}
