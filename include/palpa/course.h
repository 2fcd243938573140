/* Generated obstacle courses for the planners, the same to the bit on every machine. */
#ifndef PALPA_COURSE_H
#define PALPA_COURSE_H

#include "palpa/mesh.h"

typedef enum palpa_course_kind {
    PALPA_SERIAL_WALLS, /* `count` walls in a row, each with a round hole, no two in line */
    PALPA_TUNNEL,       /* a tube with `count` sharp bends */
    PALPA_BRIDGE,       /* a truss of `count` bays, to thread a cable through */
    PALPA_PIPES,        /* a network of pipes with `count` elbows, and blind branches */
    PALPA_DEBRIS,       /* a heap of `count` slabs and beams */
    PALPA_ARTERY        /* a trunk that branches `count` times over, and narrows */
} palpa_course_kind;

typedef struct palpa_course_def {
    size_t size;
    palpa_course_kind kind;
    /* m: the width of the narrowest place on the way; debris may leave more. All else scales
     * with it. The default is 0.1, and for the artery 0.004, which makes its way 0.9 long. */
    double opening;
    size_t count;          /* from 1 to 200; to 5,000 for debris, and to 5 for the artery */
    size_t triangle_count; /* roughly, but no fewer than the shape needs */
    uint64_t seed;
} palpa_course_def;

PALPA_API palpa_course_def palpa_default_course_def(palpa_course_kind kind);

typedef struct palpa_course {
    palpa_mesh mesh;
    /* The way in is along +x, to `start`. Behind that, the line is free for any length. The pipes
     * and the artery start in the middle of an open end. The artery's goal is that of an outlet. */
    double start[3], goal[3];
    double min[3], max[3]; /* bounds that leave no way round, but for the artery's outlets */
} palpa_course;

/* Free its mesh with palpa_free_mesh(). On failure it is empty. */
PALPA_API palpa_status palpa_make_course(const palpa_course_def *def, palpa_course *course,
                                         palpa_error *error);

#endif
