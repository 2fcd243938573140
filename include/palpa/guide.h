/* Guide paths: routes for a point, kept away from the walls. Soft robots, snakes and catheters are
 * led along them. */
#ifndef PALPA_GUIDE_H
#define PALPA_GUIDE_H

#include "palpa/array.h"
#include "palpa/context.h"
#include "palpa/path.h"

/* Triangles that never move, in the world: any soup, of which both sides are walls. */
typedef struct palpa_walls {
    palpa_array vertices, triangles;
} palpa_walls;

/* A roadmap of the free space. */
typedef struct palpa_guide palpa_guide;

typedef struct palpa_guide_def {
    size_t size;
    palpa_walls walls; /* copied */
    /* m: the box that routes keep to. If it is all 0, the default, it holds the walls, with room to
     * go round. */
    double min[3], max[3];
    bool stays_inside;   /* routes keep within the walls, as of a vessel, whose ends may be open */
    double clearance;    /* m, above 0: no route comes nearer to a wall */
    double comfort;      /* m: routes keep this far away where they can; default 4 clearances */
    palpa_search search; /* for each route; default 60 s. Routes do not depend on the seed */
} palpa_guide_def;

PALPA_API palpa_guide_def palpa_default_guide_def(void);

/* On failure *guide is NULL. */
PALPA_API palpa_status palpa_create_guide(palpa_context *context, const palpa_guide_def *def,
                                          palpa_guide **guide);

/* Accepts NULL. */
PALPA_API void palpa_destroy_guide(palpa_guide *guide);

/* A smooth route of close waypoints, each x, y, z and the distance to the nearest wall. Its length
 * is in m. Free it with palpa_free_path(). On failure it is empty.
 *
 * With `stays_inside`, an end may lie in an open end of the vessel, or up to its width outside. One
 * on the cap of a closed vessel is moved in until it has the clearance, and the reason says so. */
PALPA_API palpa_status palpa_find_route(palpa_guide *guide, const double from[3],
                                        const double to[3], palpa_path *route);

/* Drops the passage that this point is in, so that later routes go another way. */
PALPA_API palpa_status palpa_close_passage(palpa_guide *guide, const double point[3]);

#endif
