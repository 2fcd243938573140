#include "planning/soft_robot.h"

#include <stdlib.h>

#include "geometry/quaternion.h"
#include "planning/soft_measures.h"
#include "runtime/array.h"
#include "runtime/context.h"

/* Its length over its middle width. */
static const double long_from = 1.5;

static palpa_status take_material(palpa_context *context, palpa_array given, double usual,
                                  size_t count, double **numbers)
{
    if (given.count)
        return pal_copy_reals(context, given, 1, "the robot's material", numbers);
    if (!(*numbers = malloc(count * sizeof **numbers)))
        return PAL_NO_MEMORY(pal_error(context));
    for (size_t t = 0; t < count; t++)
        (*numbers)[t] = usual;
    return PALPA_OK;
}

/* A world rounds positions, so those that the caller gave are taken from the definition. */
static palpa_status take_start(palpa_context *context, const palpa_soft_body_def *def,
                               palpa_body *body, pal_soft_robot *robot)
{
    const size_t count = robot->mesh.vertex_count;
    if (def->tets.count) {
        PAL_TRY(pal_copy_reals(context, def->vertices, 3, "the robot's vertices", &robot->start));
        palpa_mesh placed = {.vertices = robot->start, .vertex_count = count};
        return palpa_place_mesh(&placed, def->scale, def->pose, pal_error(context));
    }
    if (!(robot->start = malloc(3 * count * sizeof *robot->start)))
        return PAL_NO_MEMORY(pal_error(context));
    return palpa_read_positions(body, palpa_doubles(robot->start, count));
}

static palpa_status take_body(palpa_context *context, const palpa_soft_body_def *def,
                              palpa_world *world, pal_soft_robot *robot)
{
    palpa_body *body = NULL;
    palpa_body_state state = {.size = sizeof state};
    PAL_TRY(palpa_add_soft_body(world, def, &body));
    PAL_TRY(palpa_read_body_state(body, &state));
    const size_t vertices = state.vertex_count, tets = state.tet_count;
    robot->mesh = (palpa_mesh){.vertices = calloc(3 * vertices, sizeof(double)),
                               .tets = malloc(4 * tets * sizeof(uint32_t)),
                               .vertex_count = vertices,
                               .tet_count = tets};
    robot->shares = calloc(vertices, sizeof *robot->shares);
    robot->volumes = malloc(tets * sizeof *robot->volumes);
    if (!robot->mesh.vertices || !robot->mesh.tets || !robot->shares || !robot->volumes)
        return PAL_NO_MEMORY(pal_error(context));
    PAL_TRY(palpa_read_tets(body, palpa_indices(robot->mesh.tets, tets)));
    PAL_TRY(take_material(context, def->youngs, def->young, tets, &robot->youngs));
    PAL_TRY(take_material(context, def->poissons, def->poisson, tets, &robot->poissons));
    return take_start(context, def, body, robot);
}

/* Turns the tets the right way out, and finds the masses and their centre. */
static void weigh(pal_soft_robot *robot, const double *densities)
{
    double mass = 0;
    for (size_t t = 0; t < robot->mesh.tet_count; t++) {
        uint32_t *tet = robot->mesh.tets + 4 * t;
        const double volume = pal_tet_volume_in(robot->start, tet);
        if (volume < 0) {
            const uint32_t first = tet[0];
            tet[0] = tet[1], tet[1] = first;
        }
        for (int k = 0; k < 4; k++)
            robot->shares[tet[k]] += densities[t] * fabs(volume) / 4;
        mass += densities[t] * fabs(volume);
    }
    for (size_t v = 0; v < robot->mesh.vertex_count; v++)
        robot->shares[v] /= mass;
    robot->origin = pal_mean_of_shape(robot, robot->shares, robot->start);
}

static double moment(const pal_soft_robot *robot, dvec a, dvec b)
{
    double sum = 0;
    for (size_t v = 0; v < robot->mesh.vertex_count; v++) {
        const dvec p = dvec_sub(dvec_at(robot->start, v), robot->origin);
        sum += robot->shares[v] * dvec_dot(p, a) * dvec_dot(p, b);
    }
    return sum;
}

/* One of Jacobi's rotations. Axes that the moments hardly tell apart stay, as those of a cube. */
static void turn_axes(const pal_soft_robot *robot, dvec *a, dvec *b)
{
    const double aa = moment(robot, *a, *a), bb = moment(robot, *b, *b), ab = moment(robot, *a, *b);
    if (fabs(ab) <= 0.02 * fmin(aa, bb))
        return;
    const double cotangent = (aa - bb) / (2 * ab);
    const double tangent =
        copysign(1, cotangent) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
    const dvec turned = dvec_direction(dvec_add(*a, dvec_scale(*b, tangent)));
    *b = dvec_direction(dvec_sub(*b, dvec_scale(*a, tangent)));
    *a = turned;
}

static double width_along(const pal_soft_robot *robot, dvec axis, double *low, double *high)
{
    *low = *high = 0;
    for (size_t v = 0; v < robot->mesh.vertex_count; v++) {
        const double along = dvec_dot(dvec_at(robot->mesh.vertices, v), axis);
        *low = fmin(*low, along), *high = fmax(*high, along);
    }
    return *high - *low;
}

static void find_axes(pal_soft_robot *robot, palpa_pose pose)
{
    dvec *axes = robot->axes;
    for (int k = 0; k < 3; k++)
        axes[k] = dquat_apply(dquat_of(pose), (dvec){k == 0, k == 1, k == 2});
    for (int k = 0; k < 18; k++)
        turn_axes(robot, &axes[k % 3], &axes[(k + 1) % 3]);
    for (int pass = 0; pass < 3; pass++) {
        const int k = pass % 2;
        double low, high;
        if (width_along(robot, axes[k], &low, &high) <
            width_along(robot, axes[k + 1], &low, &high)) {
            const dvec shorter = axes[k];
            axes[k] = axes[k + 1], axes[k + 1] = shorter;
        }
    }
    axes[2] = dvec_cross(axes[0], axes[1]);
}

/* Vertices that no tet has go to the centre, where they change no measure. */
static void place_vertices(pal_soft_robot *robot, double unit)
{
    robot->unit = unit;
    for (size_t v = 0; v < robot->mesh.vertex_count; v++)
        if (robot->shares[v] > 0)
            dvec_put(robot->mesh.vertices, v, pal_to_robot_units(robot, dvec_at(robot->start, v)));
}

static void measure(pal_soft_robot *robot, palpa_pose pose)
{
    double widths[3];
    place_vertices(robot, 1);
    find_axes(robot, pose);
    place_vertices(robot, width_along(robot, robot->axes[1], robot->low, robot->high) / 2);
    for (int k = 0; k < 3; k++)
        widths[k] = width_along(robot, robot->axes[k], &robot->low[k], &robot->high[k]);
    robot->thinnest = widths[2] / 2;
    robot->is_long = widths[0] >= long_from * widths[1];
    for (size_t v = 0; v < robot->mesh.vertex_count; v++) {
        const dvec p = dvec_at(robot->mesh.vertices, v);
        robot->reach =
            fmax(robot->reach, dvec_length(robot->is_long ? dvec_cross(p, robot->axes[0]) : p));
    }
    for (size_t t = 0; t < robot->mesh.tet_count; t++) {
        robot->volumes[t] = pal_tet_volume_in(robot->mesh.vertices, robot->mesh.tets + 4 * t);
        robot->volume += robot->volumes[t];
    }
}

palpa_status pal_make_soft_robot(palpa_context *context, const palpa_soft_body_def *def,
                                 pal_soft_robot *robot)
{
    *robot = (pal_soft_robot){0};
    PAL_TRY(pal_check_size(pal_error(context), &def->size, sizeof *def,
                           "start the robot from palpa_default_soft_body_def()"));
    palpa_world_def any_stiffness = palpa_default_world_def();
    any_stiffness.min_substep = 1e-10;
    palpa_soft_body_def unloaded = *def;
    unloaded.preloaded = false;
    unloaded.name = def->name ? def->name : "the robot";
    palpa_world *world = NULL;
    PAL_TRY(palpa_create_world(context, &any_stiffness, &world));
    const palpa_status status = take_body(context, &unloaded, world, robot);
    palpa_destroy_world(world);
    PAL_TRY(status);

    double *densities = NULL;
    PAL_TRY(take_material(context, def->densities, 1, robot->mesh.tet_count, &densities));
    weigh(robot, densities);
    free(densities);
    measure(robot, def->pose);
    robot->self_contact = def->self_contact;
    return palpa_find_boundary(&robot->mesh, pal_error(context));
}

void pal_free_soft_robot(pal_soft_robot *robot)
{
    palpa_free_mesh(&robot->mesh);
    free(robot->start);
    free(robot->shares);
    free(robot->volumes);
    free(robot->youngs);
    free(robot->poissons);
}

void pal_reverse_soft_robot(pal_soft_robot *robot)
{
    for (int k = 0; k < 2; k++) {
        robot->axes[k] = dvec_scale(robot->axes[k], -1);
        width_along(robot, robot->axes[k], &robot->low[k], &robot->high[k]);
    }
}
