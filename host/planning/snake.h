/* The parts of the planner for snakes. docs/snakes.md says how they work together. */
#ifndef PAL_PLANNING_SNAKE_H
#define PAL_PLANNING_SNAKE_H

#include "palpa/robot_sweep.h"
#include "palpa/snake.h"
#include "planning/crawl.h"
#include "planning/crawl_track.h"
#include "planning/watch.h"

/* Thins out the steps of a crawl. Zeroed is empty. */
typedef struct pal_trail {
    pal_chain chain;
    palpa_path *path;
    double *steps; /* the coordinates after each that has come since the last waypoint */
    size_t count;
    size_t stride; /* how many the next motion tries to span */
} pal_trail;

typedef struct pal_snake {
    const palpa_snake_def *def;
    palpa_error *error;
    pal_watch watch;
    pal_wall_tree walls;
    palpa_sweeper *sweeper; /* of the robot alone, if its chain is stubby; or NULL */
    palpa_robot *stand_in;
    double most_bend; /* rad, of the stand-in's joints, whatever their limits */
    pal_crawl crawl;
    pal_trail trail;
    pal_track track;    /* along the body at the start, and on to the goal */
    double head;        /* the tip's arc on it */
    double stride;      /* m: the mean length of a segment, or the radius if that is more */
    double bend_radius; /* m: about the tightest that the joints' limits allow */
    palpa_link_contact *ties;
} pal_snake;

/* snake_trail.c */

/* Free the trail whatever it returns. */
palpa_status pal_start_trail(const palpa_robot *robot, pal_wall_tree *walls, palpa_path *path,
                             pal_trail *trail, palpa_error *error);
void pal_free_trail(pal_trail *trail);

/* The motion to q from the coordinates before has been proved free. The first begins the path. */
palpa_status pal_extend_trail(pal_trail *trail, const double *q, palpa_error *error);

/* Puts all that is left in the path, and measures that. */
palpa_status pal_end_trail(pal_trail *trail, palpa_error *error);

/* snake_track.c */

/* Begins the track anew, as the crawl's axis. */
palpa_status pal_lay_track_on_body(pal_snake *snake);

/* Of a route of the guide that starts back along the body, the waypoint where it stops doing so,
 * and the arc of the track beside that; or 0. */
size_t pal_find_fork(const pal_snake *snake, const palpa_path *route, double *arc);

/* Goes on with the track from the tip, where the route starts. */
palpa_status pal_lay_track_on_route(pal_snake *snake, const palpa_path *route);

/* snake_stand_in.c */

/* The angle of segment s's joint, which for a hinge has a sign; or 0 if it does not turn. */
double pal_bend_of(const palpa_robot *robot, uint32_t s, const double *q);

/* Replaces the stand-in and its crawl. Free them whatever it returns. */
palpa_status pal_make_stand_in(pal_snake *snake);
void pal_free_stand_in(pal_snake *snake);

/* Leaves room for the crawl's skin in the route's narrowest place. */
void pal_fit_skin(pal_snake *snake, const palpa_path *route);

/* snake_folds.c, for a snake with a sweeper */

/* Gives up if two links touch. */
palpa_status pal_check_start_for_folds(pal_snake *snake, palpa_path *path);

/* If two links touch, the outcome is that of a jam, and it makes a stiffer stand-in if it can. */
palpa_status pal_check_path_for_folds(pal_snake *snake, palpa_path *path, bool *is_tightened);

/* snake_lead.c */

palpa_status pal_set_snake_active(pal_snake *snake, size_t active);

/* Leads the crawl backwards along the track, until its tip is at that arc, or it is stuck. */
palpa_status pal_back_snake(pal_snake *snake, double arc, bool *is_there);

/* Leads the crawl to the end of the track. The outcome is PALPA_NO_ROUTE if it jams at `jam`. */
palpa_status pal_lead_snake(pal_snake *snake, palpa_plan_outcome *outcome, vec3 *jam);

#endif
