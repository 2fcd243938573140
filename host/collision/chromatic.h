/* The stages that PALPA_CHROMATIC puts between the boxes and the exact tests. */
#ifndef PAL_COLLISION_CHROMATIC_H
#define PAL_COLLISION_CHROMATIC_H

#include "collision/hierarchy.h"
#include "palpa/chromatic.h"

/* A collider's part. kernels/collision/chromatic_layout.h says what the lists hold. */
typedef struct pal_chromatic {
    pal_buffer strangers, marks, links, table, neighbours, tallies;
    size_t waiting; /* strangers */
    bool singly;    /* each stranger is a set of its own */
    palpa_chromatic_report report;
} pal_chromatic;

void pal_release_chromatic(palpa_context *context, pal_chromatic *chromatic);

extern const pal_kernel *const pal_chromatic_kernels[];

#endif
