#include "support/routes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

palpa_guide_def guide_def_for(const palpa_mesh *walls, double clearance)
{
    palpa_guide_def def = palpa_default_guide_def();
    def.walls = (palpa_walls){palpa_doubles(walls->vertices, walls->vertex_count),
                              palpa_indices(walls->triangles, walls->triangle_count)};
    def.clearance = clearance;
    def.search.time_limit = INFINITY;
    return def;
}

palpa_guide_def guide_def_for_course(const palpa_course *course, double clearance)
{
    palpa_guide_def def = guide_def_for(&course->mesh, clearance);
    memcpy(def.min, course->min, sizeof def.min);
    memcpy(def.max, course->max, sizeof def.max);
    return def;
}

palpa_path route_between(const palpa_guide_def *def, const double from[3], const double to[3])
{
    palpa_context *context = test_context();
    palpa_guide *guide = NULL;
    palpa_path route;
    ASSERT_OK(context, palpa_create_guide(context, def, &guide));
    ASSERT_OK(context, palpa_find_route(guide, from, to, &route));
    palpa_destroy_guide(guide);
    return route;
}

static double span(const double *a, const double *b)
{
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

/* In clearances, and from `origin`, so that float32 does. */
static palpa_hierarchy *plant_walls(const palpa_mesh *walls, const double *origin, double clearance)
{
    double *vertices = malloc(3 * walls->vertex_count * sizeof *vertices);
    for (size_t i = 0; i < 3 * walls->vertex_count; i++)
        vertices[i] = (walls->vertices[i] - origin[i % 3]) / clearance;
    palpa_hierarchy *tree = NULL;
    ASSERT_OK(test_context(), palpa_create_hierarchy(
                                  test_context(), palpa_doubles(vertices, walls->vertex_count),
                                  palpa_indices(walls->triangles, walls->triangle_count), &tree));
    free(vertices);
    return tree;
}

/* Each waypoint, then samples of the leg that follows. `firsts` gets the waypoints' numbers. */
static size_t sample_route(const palpa_path *route, double clearance, double *points,
                           size_t *firsts)
{
    size_t count = 0;
    for (size_t i = 0; i < route->count; i++) {
        const double *a = route->waypoints + 4 * i, *b = i + 1 < route->count ? a + 4 : a;
        const size_t parts = 1 + (size_t)(10 * span(a, b) / clearance);
        firsts[i] = count;
        for (size_t k = 0; k < 3 * parts; k++) {
            const size_t part = k / 3, axis = k % 3;
            const double shift = (b[axis] - a[axis]) * (double)part / (double)parts;
            points[3 * count + k] = (a[axis] - route->waypoints[axis] + shift) / clearance;
        }
        count += parts;
    }
    return count;
}

double check_route(const palpa_mesh *walls, double clearance, const palpa_path *route,
                   const double from[3], const double to[3], double slack)
{
    ck_assert_msg(route->outcome == PALPA_PATH_FOUND, "no route: %s", route->reason);
    ck_assert_uint_eq(route->width, 4);
    const double *w = route->waypoints;
    ck_assert_double_le(span(w, from), slack);
    ck_assert_double_le(span(w + 4 * (route->count - 1), to), slack);
    double length = 0, least = INFINITY, worst = 0;
    for (size_t i = 1; i < route->count; i++)
        length += span(w + 4 * i - 4, w + 4 * i);
    ck_assert_double_le(fabs(route->length - length), 1e-9 * length);

    const size_t room = route->count + 1 + (size_t)(10 * length / clearance);
    double *points = calloc(4 * room, sizeof *points), *distances = points + 3 * room;
    size_t *firsts = calloc(room, sizeof *firsts);
    const size_t count = sample_route(route, clearance, points, firsts);
    palpa_hierarchy *tree = plant_walls(walls, w, clearance);
    ASSERT_OK(test_context(), palpa_find_closest(tree, palpa_doubles(points, count),
                                                 palpa_doubles(distances, count), (palpa_array){0},
                                                 (palpa_array){0}));
    for (size_t i = 0; i < count; i++)
        least = fmin(least, distances[i]);
    for (size_t i = 0; i < route->count; i++)
        worst = fmax(worst, fabs(distances[firsts[i]] * clearance / w[4 * i + 3] - 1));
    ck_assert_double_ge(least, 0.999); /* float32, a thousand clearances away */
    ck_assert_double_le(worst, 0.001);
    palpa_destroy_hierarchy(tree);
    free(points);
    free(firsts);
    return least * clearance;
}

double sharpest_turn(const palpa_path *route)
{
    double cosine = 1;
    for (size_t i = 2; i < route->count; i++) {
        const double *c = route->waypoints + 4 * i, *b = c - 4, *a = b - 4;
        const double x = span(a, b), y = span(b, c), z = span(a, c);
        cosine = fmin(cosine, (z * z - x * x - y * y) / (2 * x * y));
    }
    return acos(fmax(cosine, -1));
}

void check_no_route(const palpa_guide_def *def, const double from[3], const double to[3],
                    palpa_plan_outcome outcome, const char *reason)
{
    const palpa_path route = route_between(def, from, to);
    ck_assert_msg(route.outcome == outcome, "outcome %d: %s", route.outcome, route.reason);
    ASSERT_CONTAINS(route.reason, reason);
    ck_assert(route.count == 0 && !route.waypoints);
}
