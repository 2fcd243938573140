#include "support/catheters.h"

#include <stdlib.h>
#include <string.h>

#include "support/gaps.h"
#include "support/winding.h"

palpa_catheter_def catheter_def_for(const palpa_mesh *vessel, dvec entry, dvec direction,
                                    dvec target)
{
    palpa_catheter_def def = palpa_default_catheter_def();
    def.search.time_limit = INFINITY;
    def.vessel = (palpa_walls){palpa_doubles(vessel->vertices, vessel->vertex_count),
                               palpa_indices(vessel->triangles, vessel->triangle_count)};
    dvec_put(def.entry, 0, entry);
    dvec_put(def.direction, 0, direction);
    dvec_put(def.target, 0, target);
    return def;
}

palpa_catheter_plan plan_of_catheter(const palpa_catheter_def *def)
{
    palpa_catheter_plan plan;
    ASSERT_OK(test_context(), palpa_plan_catheter(test_context(), def, &plan));
    return plan;
}

static double span(dvec a, dvec b)
{
    return dvec_length(dvec_sub(a, b));
}

static dvec between(dvec a, dvec b)
{
    return dvec_scale(dvec_add(a, b), 0.5);
}

/* A link's two ends before a move, and then after it. What it sweeps is within `warp` of the
 * triangles 012 and 123. */
static bool is_clear_of_triangle(const dvec ends[4], const dvec *corners, double radius, int splits)
{
    const double warp = 0.25 * span(dvec_sub(ends[0], ends[1]), dvec_sub(ends[2], ends[3]));
    const double gap =
        fmin(gap_between_triangles(ends, corners), gap_between_triangles(ends + 1, corners));
    if (gap - warp >= radius)
        return true;
    const dvec p = between(ends[0], ends[2]), q = between(ends[1], ends[3]);
    return splits && gap + warp >= radius &&
           is_clear_of_triangle((dvec[]){ends[0], ends[1], p, q}, corners, radius, splits - 1) &&
           is_clear_of_triangle((dvec[]){p, q, ends[2], ends[3]}, corners, radius, splits - 1);
}

static bool is_beyond_plane(const dvec ends[4], dvec origin, dvec way, double height)
{
    for (int k = 0; k < 4; k++)
        if (!(dvec_dot(way, dvec_sub(ends[k], origin)) > height * dvec_length(way)))
            return false;
    return true;
}

static bool is_sweep_clear(const dvec ends[4], const gap_ball *ball, double radius)
{
    const dvec out = dvec_sub(between(ends[0], ends[3]), ball->center), *c = ball->corners;
    if (is_beyond_plane(ends, ball->center, out, ball->radius + radius))
        return true;
    if (!c)
        return is_sweep_clear(ends, ball->children, radius) &&
               is_sweep_clear(ends, ball->children + 1, radius);
    const dvec normal = dvec_cross(dvec_sub(c[1], c[0]), dvec_sub(c[2], c[0]));
    return is_beyond_plane(ends, c[0], dvec_scale(normal, dvec_dot(normal, out) < 0 ? -1 : 1),
                           radius) ||
           is_clear_of_triangle(ends, c, radius, 16);
}

static void check_moves(const palpa_mesh *vessel, const palpa_path *path, double radius)
{
    dvec *corners = malloc(3 * vessel->triangle_count * sizeof *corners);
    for (size_t i = 0; i < 3 * vessel->triangle_count; i++)
        corners[i] = dvec_at(vessel->vertices, vessel->triangles[i]);
    gap_ball *tree = gap_tree(corners, vessel->triangle_count);
    for (size_t i = 1; i < path->count; i++) {
        const double *to = path->waypoints + i * path->width, *from = to - path->width;
        for (size_t j = 1; j < path->width / 3; j++) {
            const dvec ends[4] = {dvec_at(from, j - 1), dvec_at(from, j), dvec_at(to, j - 1),
                                  dvec_at(to, j)};
            const bool is_outside = span(ends[0], ends[1]) + span(ends[2], ends[3]) == 0;
            if (!is_outside && !is_sweep_clear(ends, tree, radius))
                ck_abort_msg("link %zu meets the wall on the way to waypoint %zu", j, i);
        }
    }
    free(tree);
    free(corners);
}

/* A tip could leave by an open end without crossing a wall. In such an end the winding is 1/2. */
static void check_tip_is_inside(const palpa_mesh *vessel, const palpa_path *path)
{
    float *vertices = malloc(3 * vessel->vertex_count * sizeof *vertices);
    for (size_t i = 0; i < 3 * vessel->vertex_count; i++)
        vertices[i] = (float)vessel->vertices[i];
    for (size_t i = 1; i <= path->count; i += 4) {
        const double *tip = path->waypoints + i * path->width - 3;
        const float point[3] = {(float)tip[0], (float)tip[1], (float)tip[2]};
        ck_assert_double_gt(
            fabs(true_winding(vertices, vessel->triangles, vessel->triangle_count, point)), 0.3);
    }
    free(vertices);
}

/* The least radius of a circle through three points in a row. */
static double tightest_bend(const double *shape, size_t points)
{
    double least = INFINITY;
    for (size_t j = 2; j < points; j++) {
        const dvec a = dvec_at(shape, j - 2), b = dvec_at(shape, j - 1), c = dvec_at(shape, j);
        const double area = 0.5 * dvec_length(dvec_cross(dvec_sub(b, a), dvec_sub(c, a)));
        if (area > 0)
            least = fmin(least, span(a, b) * span(b, c) * span(a, c) / (4 * area));
    }
    return least;
}

/* The peaks are those of the pushed waypoints, if these go all the way. */
static void check_peaks(const palpa_catheter_def *def, const palpa_catheter_plan *plan)
{
    if (!plan->arrives) {
        ck_assert(isnan(plan->peak_wall_force) && isnan(plan->peak_base_force));
        ck_assert(isnan(plan->peak_base_torque) && isnan(plan->min_bend_radius));
        ASSERT_CONTAINS(plan->path.reason, "no peak forces");
        return;
    }
    double wall = 0, push = 0, torque = 0, radius = INFINITY, drawn = INFINITY;
    for (size_t i = 0; i < plan->pushed_count; i++) {
        const palpa_catheter_state *state = &plan->states[i];
        wall = fmax(wall, state->wall_force);
        push = fmax(push, state->base_force);
        torque = fmax(torque, fabs(state->base_torque));
        if (state->bend_radius < radius)
            drawn =
                tightest_bend(plan->path.waypoints + i * plan->path.width, plan->path.width / 3);
        radius = fmin(radius, state->bend_radius);
    }
    ck_assert(wall == plan->peak_wall_force && push == plan->peak_base_force);
    ck_assert(torque == plan->peak_base_torque && radius == plan->min_bend_radius);
    /* The tightest may be at the introducer, which no shape shows. */
    if (!def->active)
        ck_assert_double_ge(drawn, 0.98 * radius);
}

void check_catheter_plan(const palpa_mesh *vessel, const palpa_catheter_def *def,
                         palpa_catheter_plan *plan, double slack)
{
    const palpa_path *path = &plan->path;
    ck_assert_msg(path->outcome == PALPA_PATH_FOUND, "no path: %s", path->reason);
    const size_t points = path->width / 3;
    const dvec entry = dvec_at(path->waypoints, 0);
    slack += 1e-9 * def->diameter;
    ck_assert_double_le(span(entry, dvec_at(def->entry, 0)), slack);
    ck_assert_double_eq(span(entry, dvec_at(path->waypoints, points - 1)), 0);
    ck_assert_double_le(
        span(dvec_at(path->waypoints, path->count * points - 1), dvec_at(def->target, 0)), slack);
    for (size_t i = 0; i < path->count; i++) {
        const double *shape = path->waypoints + i * path->width;
        double length = 0;
        for (size_t j = 1; j < points; j++)
            length += span(dvec_at(shape, j - 1), dvec_at(shape, j));
        ck_assert_double_eq(span(entry, dvec_at(shape, 0)), 0);
        ck_assert_double_eq_tol(length, plan->states[i].insertion,
                                0.005 * length + 0.05 * def->diameter);
    }
    ck_assert_double_eq(plan->insertion_length, plan->states[path->count - 1].insertion);
    check_peaks(def, plan);
    check_moves(vessel, path, 0.5 * def->diameter);
    check_tip_is_inside(vessel, path);
    palpa_free_catheter_plan(plan);
}

void check_no_catheter_plan(const palpa_catheter_def *def, palpa_plan_outcome outcome,
                            const char *reason)
{
    const palpa_catheter_plan plan = plan_of_catheter(def);
    ck_assert_msg(plan.path.outcome == outcome, "outcome %d: %s", plan.path.outcome,
                  plan.path.reason);
    ASSERT_CONTAINS(plan.path.reason, reason);
    ck_assert(plan.path.count == 0 && !plan.path.waypoints && !plan.states);
}
