/* The state of one search for a route. */
#ifndef PAL_PLANNING_GUIDE_HUNT_H
#define PAL_PLANNING_GUIDE_HUNT_H

#include "geometry/queue.h"
#include "planning/guide_cells.h"

typedef struct pal_hunt {
    const palpa_guide *guide;
    const pal_route_end *ends;
    pal_watch *watch;
    palpa_path *route; /* has an outcome once the search is given up */
    pal_cells cells;
    pal_queue queues[2];
    uint32_t end_cells[2];
    size_t steps;
} pal_hunt;

static inline bool pal_is_hunting(const pal_hunt *hunt)
{
    return hunt->route->outcome == PALPA_NOT_PLANNED;
}

/* Reports progress, and gives up if the time or the room for cells is used up. */
palpa_status pal_check_hunt(pal_hunt *hunt);

/* Splits cells until open ones join the ends, or gives up. */
palpa_status pal_flood_cells(pal_hunt *hunt);

#endif
