/* What sampling a field needs to know, for the host and the device. */
#ifndef PAL_FIELD_SAMPLING_LAYOUT_H
#define PAL_FIELD_SAMPLING_LAYOUT_H

#include "field/adaptive_layout.h"

typedef struct pal_sampling {
    pal_grid grid;
    float min[3], max[3]; /* of the mesh */
    uint exact;           /* no value is farther from 0 than the true one */
    uint leaves_grid;
    pal_levels levels;
} pal_sampling;

/* As in palpa/field.h. */
enum {
    PAL_PAST_BAND = 1,
    PAL_PAST_GRID = 2
};

#endif
