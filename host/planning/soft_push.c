#include "planning/soft_push.h"

#include <stdlib.h>
#include <string.h>

#include "planning/soft_measures.h"
#include "runtime/clock.h"
#include "runtime/context.h"

/* The robot's density and shear modulus are 1, in its own unit of length and this one of time. */
#define TICK 1e-3 /* s */
#define SHEAR (1 / (TICK * TICK))

static const double usual_step = 0.25, least_step = 0.03; /* ticks */
static const double spring = 2, drag = 2;
static const double poisson = 0.42;
static const double contact_thickness = 0.016; /* of half of the least width */

/* The pressure that each step adds for a unit of volume lost; so in the end none is. */
static const double pressure_gain = 1;

/* What a run may cost, in substeps times tets. A substep costs so many tets besides its own. */
static const double most_work = 1.5e8, launch_work = 10000;

void pal_free_pusher(pal_pusher *pusher)
{
    palpa_destroy_world(pusher->world);
    free(pusher->forces);
    free(pusher->shape);
    free(pusher->everyone);
}

/* Only the ratios of the caller's moduli count. */
static palpa_status add_robot(pal_pusher *pusher)
{
    const pal_soft_robot *robot = pusher->trail->robot;
    const palpa_mesh *mesh = &robot->mesh;
    double *youngs = malloc(mesh->tet_count * sizeof *youngs), mean = 0;
    if (!youngs)
        return PAL_NO_MEMORY(pal_error(pusher->trail->context));
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.young = 2 * (1 + poisson) * SHEAR;
    for (size_t t = 0; t < mesh->tet_count; t++)
        mean += robot->youngs[t] * robot->volumes[t] / robot->volume;
    for (size_t t = 0; t < mesh->tet_count; t++)
        youngs[t] = (float)(def.young * fmin(fmax(robot->youngs[t] / mean, 0.25), 4));
    def.name = "the robot";
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.tets = palpa_indices(mesh->tets, mesh->tet_count);
    def.youngs = palpa_doubles(youngs, mesh->tet_count);
    def.poisson = poisson;
    def.density = 1;
    def.damping = drag / TICK;
    def.friction = 0;
    def.contact_thickness = contact_thickness * robot->thinnest;
    def.self_contact = pusher->trail->watches_self;
    const palpa_status status = palpa_add_soft_body(pusher->world, &def, &pusher->body);
    free(youngs);
    return status;
}

static palpa_status make_world(pal_pusher *pusher)
{
    pal_soft_trail *trail = pusher->trail;
    const size_t count = trail->robot->mesh.vertex_count;
    pusher->forces = malloc(3 * count * sizeof *pusher->forces);
    pusher->shape = malloc(3 * count * sizeof *pusher->shape);
    pusher->everyone = malloc(count * sizeof *pusher->everyone);
    if (!pusher->forces || !pusher->shape || !pusher->everyone)
        return PAL_NO_MEMORY(pal_error(trail->context));
    for (uint32_t v = 0; v < count; v++)
        pusher->everyone[v] = v;

    palpa_world_def def = palpa_default_world_def();
    def.gravity[2] = 0;
    def.max_substep = usual_step * TICK;
    def.min_substep = 1e-4 * def.max_substep;
    PAL_TRY(palpa_create_world(trail->context, &def, &pusher->world));
    PAL_TRY(add_robot(pusher));
    palpa_rigid_body_def walls = palpa_default_rigid_body_def();
    walls.name = "the walls";
    walls.vertices = palpa_doubles(trail->walls.vertices, trail->walls.vertex_count);
    walls.triangles = palpa_indices(trail->walls.triangles, trail->walls.triangle_count);
    walls.friction = 0;
    palpa_body *body = NULL;
    PAL_TRY(palpa_add_rigid_body(pusher->world, &walls, &body));
    const double before = pal_now_ms();
    PAL_TRY(palpa_prepare_world(pusher->world));
    trail->watch.start_ms += pal_now_ms() - before; /* which is compiling */
    return PALPA_OK;
}

static palpa_status count_substeps(const pal_pusher *pusher, double *substeps)
{
    palpa_world_stats stats = {.size = sizeof stats};
    PAL_TRY(palpa_read_world_stats(pusher->world, &stats));
    *substeps = (double)(stats.substeps + stats.linear_iterations);
    return PALPA_OK;
}

static palpa_status rest_at_last_shape(pal_pusher *pusher)
{
    const size_t count = pusher->trail->robot->mesh.vertex_count;
    PAL_TRY(palpa_set_positions(pusher->body, palpa_doubles(pal_last_shape(pusher->trail), count)));
    pal_clear_forces(pusher);
    return palpa_set_velocities(pusher->body, palpa_doubles(pusher->forces, count));
}

palpa_status pal_start_pushing(pal_pusher *pusher, double effort)
{
    if (!pusher->world)
        PAL_TRY(make_world(pusher));
    pusher->step = usual_step;
    pusher->pressure = 0;
    PAL_TRY(count_substeps(pusher, &pusher->last_substep));
    pusher->last_substep +=
        effort * most_work / (launch_work + (double)pusher->trail->robot->mesh.tet_count);
    return rest_at_last_shape(pusher);
}

void pal_clear_forces(pal_pusher *pusher)
{
    memset(pusher->forces, 0, pusher->trail->shapes.width * sizeof *pusher->forces);
}

static void add_force(pal_pusher *pusher, size_t vertex, dvec force)
{
    dvec_put(pusher->forces, vertex,
             dvec_add(dvec_at(pusher->forces, vertex), dvec_scale(force, SHEAR)));
}

void pal_pull_vertex(pal_pusher *pusher, size_t vertex, dvec stretch)
{
    const pal_soft_robot *robot = pusher->trail->robot;
    add_force(pusher, vertex, dvec_scale(stretch, spring * robot->shares[vertex] * robot->volume));
}

void pal_press_robot(pal_pusher *pusher, const double *axes)
{
    const pal_soft_robot *robot = pusher->trail->robot;
    const palpa_mesh *mesh = &robot->mesh;
    const double *shape = pal_last_shape(pusher->trail);
    /* Two thirds of a squeeze from the sides would only take volume, and are given back. */
    double pressure = pusher->pressure;
    for (size_t v = 0; axes && v < mesh->vertex_count; v++)
        pressure += 4 * robot->shares[v] * dvec_dot(dvec_at(axes, v), dvec_at(axes, v));
    for (const uint32_t *t = mesh->triangles; t < mesh->triangles + 3 * mesh->triangle_count;
         t += 3) {
        const dvec a = dvec_at(shape, t[0]);
        const dvec third = dvec_scale(
            dvec_cross(dvec_sub(dvec_at(shape, t[1]), a), dvec_sub(dvec_at(shape, t[2]), a)),
            1.0 / 6);
        for (int k = 0; k < 3; k++) {
            const dvec axis = axes ? dvec_at(axes, t[k]) : (dvec){0, 0, 0};
            const dvec inward = dvec_cross(axis, dvec_cross(axis, third));
            add_force(pusher, t[k], dvec_add(dvec_scale(third, pressure), dvec_scale(inward, 6)));
        }
    }
}

palpa_status pal_push_once(pal_pusher *pusher, bool *jammed)
{
    pal_soft_trail *trail = pusher->trail;
    const size_t count = trail->robot->mesh.vertex_count;
    PAL_TRY(palpa_set_forces(pusher->body, palpa_indices(pusher->everyone, count),
                             palpa_doubles(pusher->forces, count)));
    const palpa_status status = palpa_step_world(pusher->world, pusher->step * TICK);
    pusher->steps++;
    *jammed = status == PALPA_STEP_FAILED;
    if (*jammed)
        return PALPA_OK;
    PAL_TRY(status);
    PAL_TRY(palpa_read_positions(pusher->body, palpa_doubles(pusher->shape, count)));
    const double change = pal_range_of_volumes(trail->robot, pusher->shape, pusher->shape).last;
    pusher->pressure -= pressure_gain * change * pusher->step / usual_step;

    bool added = false;
    PAL_TRY(pal_try_shape(trail, pusher->shape, &added));
    if (!added)
        PAL_TRY(rest_at_last_shape(pusher));
    pusher->step = added ? fmin(1.25 * pusher->step, usual_step) : pusher->step / 2;
    double substeps = 0;
    PAL_TRY(count_substeps(pusher, &substeps));
    *jammed = pusher->step < least_step || substeps > pusher->last_substep;
    return PALPA_OK;
}
