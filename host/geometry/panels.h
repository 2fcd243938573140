/* Triangles in a tree of boxes on the host, in float64. It serves what has no device, and what asks
 * one question at a time, where a launch for each would cost more than the work. */
#ifndef PAL_GEOMETRY_PANELS_H
#define PAL_GEOMETRY_PANELS_H

#include "geometry/list.h"
#include "geometry/vector.h"
#include "palpa/status.h"

typedef struct pal_panel {
    dvec corners[3];
    dvec normal;     /* of unit length, or zero */
    uint8_t creases; /* bit k: the surface bends or ends at the edge opposite corner k */
} pal_panel;

/* Zeroed is empty. */
typedef struct pal_panels {
    pal_panel *items;
    size_t count, room;
    struct pal_panel_node *nodes;
    dvec min, max;
} pal_panels;

/* The nearest place on some panels. */
typedef struct pal_foot {
    double distance; /* INFINITY if there are none */
    dvec place;
    const pal_panel *panel;
} pal_foot;

static inline dvec pal_step(dvec from, dvec way, double length)
{
    return dvec_add(from, dvec_scale(way, length));
}

static inline double pal_gap(dvec a, dvec b)
{
    return dvec_length(dvec_sub(a, b));
}

palpa_status pal_add_panel(pal_panels *panels, dvec a, dvec b, dvec c, palpa_error *error);

/* Reorders the panels, and builds the tree. Queries see only the panels that it had. */
palpa_status pal_sort_panels(pal_panels *panels, palpa_error *error);

void pal_free_panels(pal_panels *panels);

/* On one panel, which may be NULL. */
pal_foot pal_foot_on(const pal_panel *panel, dvec point);

/* Replaces *foot if a panel is nearer. */
void pal_find_foot(const pal_panels *panels, dvec point, pal_foot *foot);

bool pal_is_near_crease(const pal_panels *panels, dvec point, double reach);

/* How many panels a ray meets within *reach, which becomes the distance to the first. */
size_t pal_count_hits(const pal_panels *panels, dvec from, dvec way, double *reach);

/* The same, of the panels that it meets from behind. */
size_t pal_count_exits(const pal_panels *panels, dvec from, dvec way, double *reach);

#endif
