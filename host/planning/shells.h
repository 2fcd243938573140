/* The closed surfaces among the obstacles. A sweep does not see a part that is wholly within one,
 * and no free motion takes it in or out. */
#ifndef PAL_PLANNING_SHELLS_H
#define PAL_PLANNING_SHELLS_H

#include "planning/space.h"

/* Those of one of the sweeper's meshes. */
typedef struct pal_shells {
    palpa_hierarchy *tree; /* NULL if there are none */
    dvec (*boxes)[2];
    size_t count;
    bool is_known;
} pal_shells;

/* Zeroed, it is empty. */
typedef struct pal_enclosures {
    const palpa_sweeper *sweeper;
    pal_shells *shells;   /* for each mesh */
    pal_transform *backs; /* into each obstacle's coordinates */
    uint32_t *allowed;
    size_t allowed_count;
    /* Working memory. These have an item for each moving part at each end, in turn. */
    dvec *corners;
    double *points;
    float *windings;
    palpa_pose *poses;
} pal_enclosures;

typedef struct pal_enclosed {
    uint32_t object; /* PALPA_NO_OBJECT if nothing is enclosed */
    uint32_t part;   /* the sweeper's */
    bool at_goal;
    bool faces_in; /* the surface does, as a room's may */
} pal_enclosed;

/* On failure too it must be freed. */
palpa_status pal_find_enclosures(const palpa_sweeper *sweeper, const palpa_sweeper_def *def,
                                 pal_enclosures *enclosures);
void pal_free_enclosures(pal_enclosures *enclosures);

/* Whether two parts, as the caller numbers them, may touch. */
bool pal_is_allowed(const pal_enclosures *enclosures, uint32_t a, uint32_t b);

/* Finds a part that a surface holds at one of two free ends, unless it is a room, which holds all
 * parts at both. With `is_quick`, it may miss what would keep a search from finding a path. */
palpa_status pal_find_enclosed(pal_enclosures *enclosures, const double *start, const double *goal,
                               bool is_quick, pal_enclosed *found);

#endif
