/* A guide's route made ready for a soft robot, and the shapes that the robot would have on it if
 * nothing pushed. A long robot lies along the track. Any other only has its centre there. */
#ifndef PAL_PLANNING_SOFT_TRACK_H
#define PAL_PLANNING_SOFT_TRACK_H

#include "geometry/quaternion.h"
#include "palpa/hierarchy.h"
#include "palpa/path.h"
#include "planning/soft_robot.h"

typedef struct pal_station {
    dvec place, tangent;
    dvec normal; /* which does not turn about the tangent */
    double room; /* to the nearest wall */
} pal_station;

/* Distances along it are those of the robot's lead: its tip, or its centre. */
typedef struct pal_soft_track {
    const pal_soft_robot *robot;
    pal_station *stations;
    size_t count;
    double spacing;
    double lead; /* where that is on the robot's first axis */
    double start, end;
} pal_soft_track;

typedef struct pal_soft_posture {
    double along;
    double width; /* as a share of that at rest; it is longer by as much as keeps its volume */
    dquat turn;   /* from its start; a long robot only rolls */
} pal_soft_posture;

/* The route is in m, from the centre, or from a long robot's front, to where the lead is to be.
 * Free the stations even on failure. */
palpa_status pal_lay_soft_track(const pal_soft_robot *robot, const palpa_path *route, double lead,
                                palpa_hierarchy *walls, pal_soft_track *track, palpa_error *error);

/* It goes straight on past both ends. */
pal_station pal_station_at(const pal_soft_track *track, double along);

/* The station with the least room that the robot is in, or is about to enter. */
pal_station pal_tightest_station(const pal_soft_track *track, double along);

/* Where one vertex is in a posture, and the station that it is at. */
dvec pal_pose_vertex(const pal_soft_track *track, pal_soft_posture posture, size_t vertex,
                     pal_station *station);

void pal_pose_shape(const pal_soft_track *track, pal_soft_posture posture, double *shape);

/* The same, drawn in to the track's line, at its length at rest. */
void pal_pose_needle(const pal_soft_track *track, pal_soft_posture posture, double *shape);

#endif
