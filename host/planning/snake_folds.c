/* Capsules that overlap in line say nothing of the links in them, so those links' surfaces are
 * swept. Where they touch in a bend, the joints are held to less. */
#include "planning/path.h"
#include "planning/snake.h"
#include "runtime/error.h"

#define TIGHTENING 0.8  /* of the bend at which two links touched */
#define LEAST_BEND 0.01 /* rad */

palpa_status pal_check_start_for_folds(pal_snake *snake, palpa_path *path)
{
    const palpa_snake_def *def = snake->def;
    palpa_sweep_hit hit;
    PAL_TRY(palpa_sweep_robot(snake->sweeper, def->start, def->start, 1, &hit));
    if (hit.time <= 1)
        pal_give_up(path, PALPA_START_BLOCKED, "at the start, %s touches %s",
                    pal_link_label(def->robot, hit.link).text,
                    pal_link_label(def->robot, hit.other_link).text);
    return PALPA_OK;
}

/* About the greatest of the joints between the two links. */
static double bend_at_hit(const palpa_robot *robot, const palpa_sweep_hit *hit, const double *from,
                          const double *to)
{
    const uint32_t a = robot->seats[hit->link].segment, b = robot->seats[hit->other_link].segment;
    double most = 0;
    for (uint32_t s = (a < b ? a : b) + 1; s <= a || s <= b; s++)
        most = greater(most, fabs((1 - hit->time) * pal_bend_of(robot, s, from) +
                                  hit->time * pal_bend_of(robot, s, to)));
    return most;
}

palpa_status pal_check_path_for_folds(pal_snake *snake, palpa_path *path, bool *is_tightened)
{
    const palpa_robot *robot = snake->def->robot;
    for (size_t i = 1; i < path->count; i++) {
        PAL_TRY(pal_report_search(&snake->watch, 0, snake->error));
        if (pal_time_left(&snake->watch) < 0) {
            path->outcome = PALPA_OUT_OF_TIME;
            return PALPA_OK;
        }
        const double *to = path->waypoints + i * path->width, *from = to - path->width;
        palpa_sweep_hit hit;
        PAL_TRY(palpa_sweep_robot(snake->sweeper, from, to, 1, &hit));
        if (hit.time > 1)
            continue;
        snake->most_bend =
            TIGHTENING * lesser(snake->most_bend, bend_at_hit(robot, &hit, from, to));
        *is_tightened = snake->most_bend > LEAST_BEND;
        path->outcome = PALPA_NO_ROUTE;
        return *is_tightened ? pal_make_stand_in(snake) : PALPA_OK;
    }
    return PALPA_OK;
}
