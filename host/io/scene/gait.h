/* Joint targets that repeat: waves, which are added to the targets of a body's path. */
#ifndef PAL_IO_SCENE_GAIT_H
#define PAL_IO_SCENE_GAIT_H

#include "io/scene/value.h"
#include "palpa/robot.h"

typedef struct pal_wave {
    uint32_t link;
    double amplitude, phase; /* by which it lags, in periods */
    const json_t *values;    /* evenly spaced over a period; NULL for a sine */
} pal_wave;

typedef struct pal_gait {
    double period, ease; /* s */
    pal_wave *waves;
    size_t count; /* 0 for a body that has no gait */
} pal_gait;

/* Reads the owner's `gait`, if it has one. The document must outlive the result. */
palpa_status pal_read_gait(const pal_value *owner, const palpa_robot *robot, pal_gait *gait);

/* Adds the waves at that time to `q`, as far as the joints' limits allow. */
void pal_add_gait(const pal_gait *gait, const palpa_robot *robot, double time, double *q);

/* The longest time for which its targets may be taken to go straight. */
double pal_gait_stride(const pal_gait *gait);

#endif
