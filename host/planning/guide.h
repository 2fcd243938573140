/* The parts of a guide. docs/guides.md says how they work together. */
#ifndef PAL_PLANNING_GUIDE_H
#define PAL_PLANNING_GUIDE_H

#include "geometry/panels.h"
#include "palpa/guide.h"
#include "palpa/mesh.h"
#include "planning/watch.h"

/* What a distance is measured to. Each takes in those before it. */
typedef enum pal_layer {
    PAL_WALLS,
    PAL_PLUGS, /* across the passages that were closed */
    PAL_LIDS,  /* across a vessel's open ends */
    PAL_LAYERS
} pal_layer;

struct palpa_guide {
    palpa_error *error; /* the context's */
    pal_panels layers[PAL_LAYERS];
    double clearance, comfort;
    bool stays_inside, has_bounds;
    dvec min, max; /* the caller's bounds, or those chosen for the latest route */
    palpa_search search;
};

/* A point of a line. */
typedef struct pal_bead {
    dvec at;
    pal_foot foot;
    double least; /* the distance that smoothing leaves it */
} pal_bead;

/* Zeroed is empty. */
typedef struct pal_beads {
    pal_bead *items;
    size_t count, room;
} pal_beads;

/* An end of a route. */
typedef struct pal_route_end {
    dvec asked;
    dvec tip;    /* where the route ends: elsewhere only if that was on a vessel's cap */
    dvec anchor; /* where the search starts: clear of lids and plugs, and in sight of the tip */
} pal_route_end;

/* guide_space.c */

/* Makes the panels of the walls and the lids. Changes the mesh. */
palpa_status pal_raise_walls(palpa_guide *guide, palpa_mesh *mesh);

/* `hint` is a panel that may be near, or NULL. */
pal_foot pal_look_round(const palpa_guide *guide, pal_layer layer, dvec point,
                        const pal_panel *hint);

/* Whether every point between two beads, whose feet are on that layer, is proven to be at least
 * `distance` from it. */
bool pal_keeps_away(const palpa_guide *guide, pal_layer layer, const pal_bead *a, const pal_bead *b,
                    double distance);

/* Whether the walls and lids enclose the point, whichever way they face. */
bool pal_is_enclosed(const palpa_guide *guide, dvec point);

/* Direction i of `count` that are spread evenly over the sphere. */
dvec pal_spread_direction(int i, int count);

static inline dvec pal_into_bounds(const palpa_guide *guide, dvec point)
{
    return dvec_min(dvec_max(point, guide->min), guide->max);
}

static inline pal_bead pal_bead_at(const palpa_guide *guide, pal_layer layer, dvec point,
                                   const pal_panel *hint)
{
    return (pal_bead){.at = point, .foot = pal_look_round(guide, layer, point, hint)};
}

/* guide_ends.c */

/* Fills in the rest from `asked`. If the end is blocked, gives up the route, and returns false. */
bool pal_settle_end(const palpa_guide *guide, bool is_goal, pal_route_end *end, palpa_path *route);

/* guide_band.c */

palpa_status pal_add_bead(pal_beads *line, pal_bead bead, palpa_error *error);

/* Moves a bead, whose foot is on walls or plugs, away from them and square to `tangent`, until it
 * is in the middle, has the distance `wanted`, or has gone as far as `reach`. */
void pal_centre_bead(const palpa_guide *guide, pal_bead *bead, dvec tangent, double wanted,
                     double reach);

/* Makes `route` from a rough line, with close beads whose feet are on the walls: smooth and
 * centred, or with `is_rough` along the same line. It is left empty if it does not keep the
 * clearance, or if the time is over. */
palpa_status pal_relax_line(const palpa_guide *guide, const pal_beads *line, bool is_rough,
                            pal_watch *watch, pal_beads *route);

/* guide_search.c */

/* Fills `line` as pal_relax_line() does, or gives up the route. */
palpa_status pal_search_cells(const palpa_guide *guide, const pal_route_end ends[2],
                              pal_watch *watch, pal_beads *line, palpa_path *route);

/* guide_plugs.c */

palpa_status pal_plug_passage(palpa_guide *guide, dvec point);

#endif
