/* A graph of free motions, which lasts from one query to the next. */
#ifndef PAL_PLANNING_ROADMAP_H
#define PAL_PLANNING_ROADMAP_H

#include "palpa/path.h"
#include "planning/nodes.h"

/* With only its nodes' space set, it is empty. */
typedef struct pal_roadmap {
    pal_node_set nodes;
    uint32_t *leads;      /* of the sets of nodes that roads join, as in geometry/sets.h */
    uint32_t *last_roads; /* for each node, or PAL_NO_NODE */
    struct pal_road *roads;
    size_t road_count, lead_room, last_room, road_room;
    size_t linked;  /* the nodes before this one have tried their neighbours */
    size_t samples; /* that were drawn for it */
} pal_roadmap;

/* The node that is at `q` but for rounding and whole turns, which is new if there was none.
 * `spare` has room for coordinates. */
palpa_status pal_enter_node(pal_roadmap *map, const double *q, double *spare, uint32_t *node,
                            palpa_error *error);

/* The motion between them must be free. It is taken both ways. */
palpa_status pal_add_road(pal_roadmap *map, uint32_t a, uint32_t b, double length,
                          palpa_error *error);
bool pal_has_road(const pal_roadmap *map, uint32_t a, uint32_t b);

/* Fills in the next node for each on a shortest way from the start to a goal, where it is
 * PAL_NO_NODE. Roads must join the two. */
palpa_status pal_find_way(const pal_roadmap *map, uint32_t start, const uint32_t *goals,
                          size_t goal_count, uint32_t *nexts, palpa_error *error);

/* Frees it, and leaves it empty. */
void pal_clear_roadmap(pal_roadmap *map);

#endif
