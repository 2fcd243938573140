#include "depth/robot_descent.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_TURN 0.3 /* radians, in a step */

/* Steps that are this share of the motion no longer shorten it. */
#define SETTLED 4e-3

/* The more that links are pulled aside, the more their paths curve, which the metric leaves out. So
 * each joint gets these shares of a link's radius times the motion, and times itself, as inertia.
 */
#define DAMPING 0.05
#define LEAST_DAMPING 1e-5

enum {
    MOST_STEPS = 8,
    MOST_CORRECTIONS = 5,
    SPARE_TOUCHES = 16, /* beyond one for each limb */
    SHARED_PAIRS = 24,  /* that a list keeps, and */
    OWN_PAIRS = 4       /* more for each touch */
};

static size_t most_rows(const pal_robot_solver *solver)
{
    return PAL_OBSTACLE_ROWS * (SHARED_PAIRS + OWN_PAIRS * solver->touch_room) +
           2 * solver->jointed->size;
}

bool pal_start_solver(pal_robot_solver *solver, pal_jointed *jointed)
{
    const size_t size = jointed->size;
    solver->jointed = jointed;
    solver->touch_room = (jointed->limb_count < size ? jointed->limb_count : size) + SPARE_TOUCHES;
    solver->places = calloc(jointed->limb_count, sizeof *solver->places);
    solver->rows = calloc(most_rows(solver), (size + 1) * sizeof *solver->rows);
    solver->room = calloc(PAL_NEAREST_ROOM(size) + 1, sizeof *solver->room);
    return solver->places && solver->rows && solver->room;
}

void pal_end_solver(pal_robot_solver *solver)
{
    free(solver->places);
    free(solver->rows);
    free(solver->room);
}

double pal_gap_of(const pal_touch *touch)
{
    double gap = INFINITY;
    for (size_t i = 0; i < touch->obstacles.count; i++)
        gap = fmin(gap, touch->obstacles.items[i].gap);
    return gap;
}

bool pal_add_touch(const pal_robot_solver *solver, pal_touches *list, const uint32_t limbs[2],
                   const uint32_t triangles[2])
{
    pal_touch *t = list->items, *end = t + list->count;
    while (t < end && (t->limbs[0] != limbs[0] || t->limbs[1] != limbs[1]))
        t++;
    if (t < end)
        return pal_add_obstacle(&t->obstacles, triangles);
    if (list->count < solver->touch_room)
        list->count++;
    else
        for (pal_touch *other = t = list->items; other < end; other++)
            t = pal_gap_of(other) > pal_gap_of(t) ? other : t;
    t->limbs[0] = limbs[0], t->limbs[1] = limbs[1], t->obstacles.count = 0;
    return pal_add_obstacle(&t->obstacles, triangles);
}

/* All touches share the places, which are found once. */
static void stay(void *self, const double *configuration)
{
    (void)self, (void)configuration;
}

static void place(const void *self, const pal_obstacle *obstacle, dvec corners[2][3])
{
    const pal_robot_solver *solver = self;
    for (size_t side = 0; side < 2; side++) {
        const uint32_t limb = solver->touch->limbs[side];
        for (size_t k = 0; k < 3; k++)
            corners[side][k] = pal_transform_point(
                solver->places + limb,
                pal_corner_of(&solver->jointed->limbs[limb].piece, obstacle->triangles[side], k));
    }
}

static void pull(const void *self, const pal_obstacle *obstacle, dvec point, dvec normal,
                 double *row)
{
    const pal_robot_solver *solver = self;
    const uint32_t *limbs = solver->touch->limbs;
    const dvec torque = dvec_cross(point, normal);
    (void)obstacle;
    memset(row, 0, solver->jointed->size * sizeof *row);
    pal_add_efforts(solver->jointed, limbs[1], normal, torque, row);
    pal_add_efforts(solver->jointed, limbs[0], dvec_scale(normal, -1), dvec_scale(torque, -1), row);
}

static pal_mechanism mechanism_of(pal_robot_solver *solver, double clearance)
{
    return (pal_mechanism){.limit_count = 1, /* it turns */
                           .clearance = clearance,
                           .self = solver,
                           .pose = stay,
                           .place = place,
                           .pull = pull};
}

void pal_choose_touch_axes(pal_robot_solver *solver, pal_touches *list, const double *q)
{
    const pal_mechanism m = mechanism_of(solver, 2 * solver->jointed->pad);
    pal_place_limbs(solver->jointed, q, solver->places);
    for (pal_touch *t = list->items; t < list->items + list->count; t++) {
        solver->touch = t;
        pal_choose_widest_axes(&m, &t->obstacles, q);
    }
}

static double move_to(pal_robot_solver *solver, const double *q)
{
    pal_jointed *j = solver->jointed;
    solver->q = q;
    pal_place_limbs(j, q, solver->places);
    pal_find_twists(j);
    return pal_motion_length(j, j->given_places, solver->places);
}

double pal_stand_at(pal_robot_solver *solver, const double *q, double *slope)
{
    pal_jointed *j = solver->jointed;
    const double length = move_to(solver, q);
    pal_factor_metric(j, solver->places, j->radius * (DAMPING * length + LEAST_DAMPING * j->radius),
                      slope);
    return length;
}

/* Says that these speeds of the step, times `factors`, come to at least `bound`. */
typedef struct limit {
    size_t speed, count;
    double factors[3], bound;
} limit;

/* Adds its row, if the step breaks it. */
static void enforce(const pal_jointed *j, limit l, const double *step, pal_inequalities *system)
{
    if (!(j->radius * (l.bound - pal_dot(l.factors, step + l.speed, l.count)) > j->pad / 16))
        return;
    double *row = system->rows + system->count++ * (j->size + 1);
    memset(row, 0, j->size * sizeof *row);
    for (size_t k = 0; k < l.count; k++)
        row[l.speed + k] = j->radius * l.factors[k];
    row[j->size] = j->radius * l.bound;
    pal_efforts_to_z(j, row);
}

/* Few limits ever bind, so only those that a step has broken get rows. */
static void enforce_limits(const pal_robot_solver *solver, const double *step,
                           pal_inequalities *system)
{
    const pal_jointed *j = solver->jointed;
    for (uint32_t i = 0; i < j->robot->segment_count && system->count < most_rows(solver); i++) {
        const pal_segment *s = j->robot->segments + i;
        if (s->type == PALPA_FIXED_JOINT || s->leader != i)
            continue;
        const size_t k = s->first_v;
        const double *at = solver->q + s->first_q;
        if (pal_speed_count(s->type) == 1) {
            enforce(j,
                    step[k] < 0 ? (limit){k, 1, {1}, j->lower[k] - *at}
                                : (limit){k, 1, {-1}, *at - j->upper[k]},
                    step, system);
        } else if (isfinite(j->upper[k])) {
            /* A plane that touches the ball of allowed turns, where the step would leave it. */
            const dvec turn = pal_ball_turn(at), next = dvec_add(turn, dvec_at(step + k, 0));
            const dvec in = dvec_scale(next, -1 / fmax(dvec_length(next), 1e-300));
            if (dvec_length(next) > 1.0001 * j->upper[k])
                enforce(j, (limit){k, 3, {in.x, in.y, in.z}, -j->upper[k] - dvec_dot(in, turn)},
                        step, system);
        }
    }
}

/* Returns the most by which a pair lacks the clearance. */
static double list_rows(pal_robot_solver *solver, pal_touches *list, double clearance,
                        pal_inequalities *system)
{
    static const double here[PAL_MOST_FREEDOMS];
    const pal_mechanism m = mechanism_of(solver, clearance);
    *system = (pal_inequalities){solver->jointed->size, 0, solver->rows};
    for (pal_touch *t = list->items; t < list->items + list->count; t++) {
        solver->touch = t;
        pal_keep_nearest(&t->obstacles, OWN_PAIRS + SHARED_PAIRS / list->count);
        pal_add_obstacle_rows(&m, &t->obstacles, here, system);
    }
    double lack = 0;
    for (size_t i = 1; i <= system->count; i++)
        lack = fmax(lack, system->rows[i * (system->size + 1) - 1]);
    return lack;
}

static bool solve(pal_robot_solver *solver, pal_inequalities *system, double *z)
{
    const pal_jointed *j = solver->jointed;
    double wanted[PAL_MOST_FREEDOMS];
    pal_binding binding;
    memcpy(wanted, z, j->size * sizeof *z);
    for (size_t i = 0; i < system->count; i++)
        pal_efforts_to_z(j, system->rows + i * (j->size + 1));
    for (size_t count = SIZE_MAX; count != system->count;) {
        memcpy(z, wanted, j->size * sizeof *z);
        if (!pal_move_to_nearest(system, j->pad / 64, z, &binding, solver->room))
            return false;
        pal_z_to_step(j, z);
        count = system->count;
        enforce_limits(solver, z, system);
    }
    return isfinite(pal_dot(z, z, j->size));
}

bool pal_find_nearest_step(pal_robot_solver *solver, pal_touches *list, double clearance, double *z)
{
    pal_inequalities system;
    list_rows(solver, list, clearance, &system);
    return solve(solver, &system, z);
}

/* Steps that only part the pairs again, where they have curved away from their planes. */
static double correct(pal_robot_solver *solver, pal_touches *list, double *q)
{
    pal_jointed *j = solver->jointed;
    for (size_t turn = 0;; turn++) {
        pal_inequalities system;
        double step[PAL_MOST_FREEDOMS];
        const double length = move_to(solver, q);
        if (list_rows(solver, list, 2 * j->pad, &system) < j->pad / 2 || turn == MOST_CORRECTIONS)
            return length;
        memset(step, 0, j->size * sizeof *step);
        if (!solve(solver, &system, step))
            return INFINITY;
        pal_take_step(j, q, step, fmin(1, LONGEST_TURN / pal_turn_of_step(j, step)), q);
    }
}

double pal_descend_robot(pal_robot_solver *solver, pal_touches *list, double *q, double reach)
{
    pal_jointed *j = solver->jointed;
    double step[PAL_MOST_FREEDOMS], z[PAL_MOST_FREEDOMS], last[PAL_MOST_FREEDOMS];
    double boldness = 1; /* how much of the way to the least motion a step aims for */
    for (size_t turn = 0; turn < MOST_STEPS && reach > 0; turn++) {
        const double length = pal_stand_at(solver, q, step);
        pal_efforts_to_z(j, step);
        for (size_t k = 0; k < j->size; k++)
            step[k] *= -boldness;
        if (!pal_find_nearest_step(solver, list, 2 * j->pad, step)) {
            if (turn == 0)
                return INFINITY;
            break;
        }
        for (size_t k = 0; k < j->size; k++)
            z[k] = pal_dot(j->factor + k * j->size, step, k + 1);
        const double size = sqrt(pal_dot(z, z, j->size));
        const double share = fmin(1, fmin(LONGEST_TURN / pal_turn_of_step(j, step), reach / size));
        pal_take_step(j, q, step, share, q);
        if (size < SETTLED * length + j->pad)
            break;
        reach -= share == reach / size ? reach : share * size;
        if (turn > 0 && pal_dot(z, last, j->size) < 0)
            boldness /= 2;
        memcpy(last, z, j->size * sizeof *z);
    }
    return correct(solver, list, q);
}
