/* A scene's plan, as it is searched for and written. */
#ifndef PAL_IO_SCENE_PLAN_H
#define PAL_IO_SCENE_PLAN_H

#include "geometry/quaternion.h"
#include "io/scene/question.h"
#include "io/scene/recording.h"

/* How a body goes with the one that is planned for. */
typedef struct pal_grip {
    uint32_t link;      /* that holds it; or PALPA_NO_LINK */
    palpa_pose to_link; /* from the world at the start */
} pal_grip;

struct palpa_scene_plan {
    palpa_scene *scene;
    palpa_context *context;
    const pal_question *question;
    palpa_scene_plan_info info;

    /* The scene as frames show it: with the catheter as its last body, and no display meshes. It
     * owns only its list of bodies, and the catheter's mesh. */
    palpa_scene stage;
    size_t mover;    /* among those bodies */
    pal_grip *grips; /* for each of them; a part holds itself */

    const palpa_robot *robot; /* the body's, or `part`; NULL for a soft body or a catheter */
    palpa_robot *part;
    palpa_pose frame; /* of the robot, for the waypoints */
    dvec origin;      /* of the frame in which a floating robot is planned for */
    double *start, *goal;
    palpa_planner *planner;
    palpa_mesh walls;

    palpa_catheter_plan answer; /* every mover's path is in here */
    palpa_soft_plan_report soft;
};

/* Makes the robot, the grips, the start and the goal. */
palpa_status pal_set_up_robot(palpa_scene_plan *plan, palpa_error *error);

/* For trees and roadmaps. */
palpa_status pal_make_scene_planner(palpa_scene_plan *plan, palpa_error *error);
palpa_status pal_search_trees(palpa_scene_plan *plan, palpa_search search, palpa_error *error);

/* For the planners that follow a guide. Each leaves its message in the context. */
palpa_status pal_gather_walls(palpa_scene_plan *plan, palpa_error *error);
palpa_status pal_search_snake(palpa_scene_plan *plan, palpa_search search);
palpa_status pal_search_soft(palpa_scene_plan *plan, palpa_search search);
palpa_status pal_search_catheter(palpa_scene_plan *plan, palpa_search search);

/* Gives the stage's catheter its triangles, for the path that was found. */
palpa_status pal_make_tube(palpa_scene_plan *plan, palpa_error *error);

static inline bool pal_moves_in_plan(const palpa_scene_plan *plan, size_t body)
{
    return body == plan->mover || plan->grips[body].link != PALPA_NO_LINK;
}

static inline const double *pal_waypoint(const palpa_scene_plan *plan, size_t index)
{
    return plan->answer.path.waypoints + index * plan->answer.path.width;
}

/* Fills in a waypoint for a place along the path, where waypoint i is at i. */
void pal_waypoint_at(const palpa_scene_plan *plan, double place, double *waypoint);

/* In the world, at a waypoint of a robot or a part. */
palpa_status pal_find_link_pose(const palpa_scene_plan *plan, const double *waypoint, uint32_t link,
                                palpa_pose *pose, palpa_error *error);

/* Fills in the vertices of a body of the stage that moves. */
palpa_status pal_find_shape(const palpa_scene_plan *plan, size_t body, const double *waypoint,
                            double *vertices, palpa_error *error);

/* The point that leaves the track: a centre, a tip, or the link that leads. */
palpa_status pal_find_lead(const palpa_scene_plan *plan, const double *waypoint, dvec *lead,
                           palpa_error *error);

/* Refuses a plan that is NULL, or has no path. */
palpa_status pal_require_path(const palpa_scene_plan *plan, palpa_error *error);

palpa_status pal_print_path_table(FILE *stream, const palpa_scene_plan *plan, palpa_error *error);

#define PAL_PLAYBACK_STEP 0.02 /* s */

/* Fills in the whole number of those steps at which each waypoint is reached. They start as 0. */
palpa_status pal_pace_path(const palpa_scene_plan *plan, bool has_motors, double *steps,
                           palpa_error *error);

/* A scene that plays the path, to be read from beside the recording's frames. */
palpa_status pal_print_playback(FILE *stream, const palpa_scene_plan *plan,
                                const palpa_recording *recording, palpa_error *error);

#endif
