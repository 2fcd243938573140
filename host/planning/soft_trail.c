#include "planning/soft_trail.h"

#include <stdlib.h>
#include <string.h>

#include "palpa/impact.h"
#include "palpa/inside.h"
#include "palpa/intersection.h"
#include "planning/path.h"
#include "planning/soft_measures.h"
#include "runtime/array.h"
#include "runtime/context.h"

/* What moves keep from the walls, as a share of half of the least width. */
static const double margin = 0.004;

/* Of its volume at rest. */
static const double least_tet = 0.1;

static palpa_status take_walls(pal_soft_trail *trail, palpa_walls given)
{
    palpa_mesh *walls = &trail->walls;
    PAL_TRY(
        pal_copy_reals(trail->context, given.vertices, 3, "the walls' vertices", &walls->vertices));
    PAL_TRY(pal_copy_indices(trail->context, given.triangles, 3, given.vertices.count,
                             "the walls' triangles", &walls->triangles));
    walls->vertex_count = given.vertices.count;
    walls->triangle_count = given.triangles.count;
    for (size_t v = 0; v < walls->vertex_count; v++)
        dvec_put(walls->vertices, v, pal_to_robot_units(trail->robot, dvec_at(walls->vertices, v)));
    return PALPA_OK;
}

static palpa_status grow_tree(palpa_context *context, const palpa_mesh *mesh,
                              palpa_hierarchy **tree)
{
    return palpa_create_hierarchy(context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                  palpa_indices(mesh->triangles, mesh->triangle_count), tree);
}

palpa_status pal_start_soft_trail(palpa_context *context, const palpa_soft_plan_def *def,
                                  const pal_soft_robot *robot, pal_soft_trail *trail)
{
    *trail = (pal_soft_trail){.context = context,
                              .robot = robot,
                              .volume_change = 0.98 * def->volume_change, /* for rounding */
                              .shapes = {.width = 3 * robot->mesh.vertex_count}};
    PAL_TRY(take_walls(trail, def->walls));
    PAL_TRY(grow_tree(context, &trail->walls, &trail->wall_tree));
    PAL_TRY(grow_tree(context, &robot->mesh, &trail->robot_tree));
    PAL_TRY(palpa_create_collider(context, &trail->collider));
    const palpa_object both[2] = {{.mesh = trail->robot_tree, .self = robot->self_contact},
                                  {.mesh = trail->wall_tree}};
    PAL_TRY(palpa_prepare_collider(trail->collider, both, 2, PALPA_INTERSECTIONS | PALPA_IMPACTS));
    /* A surface that meets itself at rest has no side to keep to. */
    bool meets_itself = false;
    PAL_TRY(palpa_any_intersection(trail->collider, both, 1, NULL, &meets_itself));
    trail->watches_self = robot->self_contact && !meets_itself;
    PAL_TRY(pal_add_waypoint(&trail->shapes, robot->mesh.vertices, pal_error(context)));
    return pal_start_watch(def->search, &trail->watch, pal_error(context));
}

void pal_free_soft_trail(pal_soft_trail *trail)
{
    palpa_free_path(&trail->shapes);
    palpa_destroy_collider(trail->collider);
    palpa_destroy_hierarchy(trail->robot_tree);
    palpa_destroy_hierarchy(trail->wall_tree);
    palpa_free_mesh(&trail->walls);
}

/* Of the shape that the robot's tree has. */
static palpa_status holds_a_wall(pal_soft_trail *trail, bool *holds)
{
    const palpa_mesh *walls = &trail->walls;
    uint32_t *inside = malloc((walls->vertex_count + 1) * sizeof *inside);
    if (!inside)
        return PAL_NO_MEMORY(pal_error(trail->context));
    const palpa_status status =
        palpa_find_inside(trail->robot_tree, palpa_doubles(walls->vertices, walls->vertex_count),
                          palpa_indices(inside, walls->vertex_count));
    for (size_t t = 0; status == PALPA_OK && t < walls->triangle_count; t++)
        *holds = *holds || inside[walls->triangles[3 * t]];
    free(inside);
    return status;
}

palpa_status pal_is_shape_blocked(pal_soft_trail *trail, const double *shape, bool *blocked)
{
    PAL_TRY(palpa_refit_hierarchy(trail->robot_tree,
                                  palpa_doubles(shape, trail->robot->mesh.vertex_count)));
    const palpa_object both[2] = {{.mesh = trail->robot_tree}, {.mesh = trail->wall_tree}};
    PAL_TRY(palpa_any_intersection(trail->collider, both, 2, NULL, blocked));
    return *blocked ? PALPA_OK : holds_a_wall(trail, blocked);
}

/* Against the walls, or against itself. */
static palpa_status time_move(pal_soft_trail *trail, const double *from, const double *to,
                              bool self, double *time)
{
    PAL_TRY(pal_report_search(&trail->watch, 0, pal_error(trail->context)));
    if (pal_time_left(&trail->watch) < 0)
        return PAL_TIME_IS_UP;
    const size_t count = trail->robot->mesh.vertex_count;
    const palpa_object both[2] = {{.mesh = trail->robot_tree,
                                   .self = self,
                                   .start = palpa_doubles(from, count),
                                   .end = palpa_doubles(to, count)},
                                  {.mesh = trail->wall_tree}};
    palpa_query_def query = palpa_default_query_def();
    query.thickness = self ? 0 : margin * trail->robot->thinnest;
    query.rounded = true;
    palpa_impact first;
    PAL_TRY(palpa_find_first_impact(trail->collider, both, self ? 1 : 2, &query, &first));
    *time = first.time;
    return PALPA_OK;
}

palpa_status pal_time_to_walls(pal_soft_trail *trail, const double *from, const double *to,
                               double *time)
{
    return time_move(trail, from, to, false, time);
}

static palpa_status prove_move(pal_soft_trail *trail, const double *from, const double *to,
                               bool *proven)
{
    const pal_volume_range range = pal_range_of_volumes(trail->robot, from, to);
    double time =
        range.change <= trail->volume_change && range.least_tet >= least_tet ? INFINITY : 0;
    if (time > 1)
        PAL_TRY(time_move(trail, from, to, false, &time));
    if (time > 1 && trail->watches_self)
        PAL_TRY(time_move(trail, from, to, true, &time));
    *proven = time > 1;
    return PALPA_OK;
}

palpa_status pal_try_shape(pal_soft_trail *trail, const double *shape, bool *added)
{
    PAL_TRY(prove_move(trail, pal_last_shape(trail), shape, added));
    return *added ? pal_add_waypoint(&trail->shapes, shape, pal_error(trail->context)) : PALPA_OK;
}

/* Looks ahead in doubling strides, and goes on past one that fails, since a detour can end. */
static palpa_status find_farthest(pal_soft_trail *trail, size_t from, size_t *farthest)
{
    const palpa_path *shapes = &trail->shapes;
    const double *here = shapes->waypoints + from * shapes->width;
    size_t beyond = shapes->count;
    bool proven = false;
    *farthest = from + 1;
    for (size_t stride = 2, misses = 0; misses < 2 && from + stride / 2 + 1 < shapes->count;
         stride *= 2) {
        const size_t to = from + stride < shapes->count ? from + stride : shapes->count - 1;
        PAL_TRY(prove_move(trail, here, shapes->waypoints + to * shapes->width, &proven));
        if (proven)
            *farthest = to, beyond = shapes->count, misses = 0;
        else if (misses++ == 0)
            beyond = to;
    }
    while (*farthest + 1 < beyond) {
        const size_t to = (*farthest + beyond) / 2;
        PAL_TRY(prove_move(trail, here, shapes->waypoints + to * shapes->width, &proven));
        *(proven ? farthest : &beyond) = to;
    }
    return PALPA_OK;
}

palpa_status pal_shorten_soft_trail(pal_soft_trail *trail)
{
    palpa_path *shapes = &trail->shapes;
    size_t kept = 1;
    palpa_status status = PALPA_OK;
    for (size_t at = 0; at + 1 < shapes->count; kept++) {
        if (status == PALPA_OK)
            status = find_farthest(trail, at, &at);
        else
            at++;
        memmove(shapes->waypoints + kept * shapes->width, shapes->waypoints + at * shapes->width,
                shapes->width * sizeof *shapes->waypoints);
    }
    shapes->count = kept;
    return status;
}
