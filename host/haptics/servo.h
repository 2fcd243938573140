/* What a run in real time needs of the servo thread, beyond palpa/servo.h. */
#ifndef PAL_HAPTICS_SERVO_H
#define PAL_HAPTICS_SERVO_H

#include <pthread.h>

#include "haptics/metronome.h"

struct palpa_servo {
    pal_metronome metronome;
    pthread_t thread;
    double rate;
    int64_t began_ns;
    _Atomic int64_t last_tick; /* the number of the last deadline; the thread ends after it */
    bool has_priority;
};

palpa_status pal_start_servo(palpa_haptics *haptics, const palpa_servo_def *def, int64_t last_tick,
                             palpa_servo **servo);

/* Waits for the last tick and the zero after it, and frees the servo. */
palpa_servo_stats pal_finish_servo(palpa_servo *servo);

#endif
