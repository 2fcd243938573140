/* Ticking the tools for the caller: a servo thread, and whole runs in real or in virtual time.
 * Both use the callbacks of each tool's palpa_haptic_device, which must have `read`. */
#ifndef PALPA_SERVO_H
#define PALPA_SERVO_H

#include "palpa/haptics.h"

#define PALPA_MAX_TICK_RATE 10000

typedef struct palpa_servo palpa_servo;

typedef struct palpa_servo_def {
    size_t size;
    double rate;         /* Hz, from 1 to PALPA_MAX_TICK_RATE; default 1000 */
    bool wants_priority; /* real-time scheduling, if the system allows it; default true */
} palpa_servo_def;

PALPA_API palpa_servo_def palpa_default_servo_def(void);

/* Starts a thread that reads, ticks and writes each tool, those added later included. After a
 * delay it passes the true dt, and leaves out the ticks that it missed. `def` may be NULL for the
 * defaults. The message is left in the world's context. On failure *servo is NULL. */
PALPA_API palpa_status palpa_start_servo(palpa_haptics *haptics, const palpa_servo_def *def,
                                         palpa_servo **servo);

/* Writes zero force to each device, and waits for the thread's end. Comes before
 * palpa_destroy_haptics(). Accepts NULL. */
PALPA_API void palpa_stop_servo(palpa_servo *servo);

typedef struct palpa_servo_stats {
    uint64_t ticks;         /* each of all the tools */
    uint64_t late_ticks;    /* begun over half a period after their deadline */
    uint64_t skipped_ticks; /* left out after those */
    /* The time of a tick in palpa_tick(), for all tools together. The first two are up to 2% high.
     */
    double median_us, p999_us, max_us;
    uint32_t flags[PALPA_MAX_TOOLS]; /* all that each tool has raised, in the order of adding */
    bool has_priority;
} palpa_servo_stats;

/* So far. Any thread may ask, and the servo thread never waits for it. */
PALPA_API palpa_servo_stats palpa_read_servo_stats(const palpa_servo *servo);

typedef struct palpa_run_def {
    size_t size;
    double duration; /* s; ticks are from time 0 to this, both included; default 1 */
    double step;     /* s: of the simulation; default 0.02 */
    double rate;     /* Hz: of the ticks; default 1000 */
    /* True: a servo thread ticks, and the clock paces the steps. One that overruns leaves no
     * backlog, so simulated time falls behind. False, the default: the calling thread does both
     * as fast as it can, with the same bits on every run. */
    bool real_time;
    bool wants_priority; /* as for a servo; default true */
    /* In virtual time, the share of a step that passes while it is computed, from 0 to 1;
     * default 0.5. */
    double latency;
    /* Takes the world on by `dt`, between palpa_aim_tools() and palpa_publish_models(). NULL, the
     * default, is palpa_step_world(). It is called at most ceil(duration / step) times. */
    palpa_status (*advance)(void *user, double dt);
    void *user;
    palpa_progress progress; /* called after each step's models are published */
} palpa_run_def;

PALPA_API palpa_run_def palpa_default_run_def(void);

typedef struct palpa_run_stats {
    size_t size;
    palpa_servo_stats servo;
    uint64_t steps;
    uint64_t overruns; /* steps that took longer than they simulate */
    double step_ms;    /* all of them, with their models */
    double seconds;    /* of the run, by the ticks' clock */
    double speed;      /* simulated time over that; below 1 if the steps fell behind */
} palpa_run_stats;

/* Comes after palpa_prepare_haptics(). After a failed step the ticks go on for PALPA_FADE_SECONDS,
 * and then its status is returned. Every run ends by writing zero force. `stats` may be NULL; or
 * set its size first, and it is filled in after a failure or a cancellation too. */
PALPA_API palpa_status palpa_run_haptics(palpa_haptics *haptics, const palpa_run_def *def,
                                         palpa_run_stats *stats);

#define PALPA_FADE_SECONDS 0.5

#endif
