/* Paths for a soft robot, which may have to bend or squeeze. */
#ifndef PALPA_SOFT_PLAN_H
#define PALPA_SOFT_PLAN_H

#include "palpa/body.h"
#include "palpa/guide.h"

typedef struct palpa_soft_plan_def {
    size_t size;
    palpa_search search;       /* default: seed 0, and 60 s */
    palpa_soft_body_def robot; /* of tets, or a surface to fill; it starts at its pose */
    palpa_walls walls;
    double min[3], max[3]; /* as for a guide */
    bool stays_inside;
    /* Where its pose's position is to be, taken as moving with its centre of mass. */
    double goal[3];
    bool goal_is_for_tip; /* then it is where the end that leads is to be, as of a catheter */
    double volume_change; /* the most, as a share of its volume at rest; default 0.05 */
    /* Passages that are narrower than its least width by more than this share are not tried. From 0
     * to 0.6; default 0.3. */
    double squeeze;
} palpa_soft_plan_def;

PALPA_API palpa_soft_plan_def palpa_default_soft_plan_def(void);

/* Over the whole path. */
typedef struct palpa_soft_plan_report {
    double volume_change; /* the most, as a share */
    double peak_energy;   /* J: elastic, at the waypoints */
    size_t jams;          /* routes that were given up */
    size_t steps;         /* that were simulated, on those routes too */
    size_t tip_vertex;    /* with goal_is_for_tip, the one nearest the middle of the leading end */
} palpa_soft_plan_report;

/* Each waypoint holds every vertex that palpa_add_soft_body() gives the robot. They go straight
 * from each to the next, with no contact and no inverted tet. The length is that of the centre's
 * track, or of the tip's if the goal is for that, in m. `report` may be NULL. Free the path with
 * palpa_free_path(). On failure it is empty. */
PALPA_API palpa_status palpa_plan_soft_path(palpa_context *context, const palpa_soft_plan_def *def,
                                            palpa_path *path, palpa_soft_plan_report *report);

#endif
