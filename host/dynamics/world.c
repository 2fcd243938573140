#include "dynamics/world.h"
#include "dynamics/contact/hashed.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/adaptive/adaptive.h"
#include "dynamics/chunks.h"
#include "dynamics/contact/pairs.h"
#include "dynamics/display.h"
#include "dynamics/elements/material.h"
#include "dynamics/elements/matrix.h"
#include "dynamics/implicit/implicit.h"
#include "dynamics/jointed/keeping.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/parts.h"
#include "dynamics/scenes.h"
#include "palpa/collider.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

palpa_world_def palpa_default_world_def(void)
{
    return (palpa_world_def){.size = sizeof(palpa_world_def),
                             .gravity = {0, 0, -9.81},
                             .min_substep = 1e-7,
                             .max_substep = 5e-3,
                             .tolerance = 0.01};
}

palpa_status palpa_create_world(palpa_context *context, const palpa_world_def *def,
                                palpa_world **world)
{
    if (!context || !world)
        return context ? PAL_REFUSE(context, "the place for the new world is NULL")
                       : PALPA_INVALID_ARGUMENT;
    *world = NULL;
    const palpa_world_def defaults = palpa_default_world_def();
    if (!def)
        def = &defaults;
    PAL_TRY(pal_check_size(pal_error(context), &def->size, sizeof *def,
                           "start from palpa_default_world_def()"));
    if (!(dvec_length(dvec_at(def->gravity, 0)) <= 1e9))
        return PAL_REFUSE(context,
                          "gravity is (%g, %g, %g) m/s^2, but must be finite and below 1e9",
                          def->gravity[0], def->gravity[1], def->gravity[2]);
    if (!(def->min_substep >= 1e-10 && def->min_substep <= 1e-4))
        return PAL_REFUSE(context, "min_substep is %g s, but must be from 1e-10 to 1e-4",
                          def->min_substep);
    PAL_TRY(pal_check_integrator(context, def));
    *world = calloc(1, sizeof **world);
    pal_scene *scene = malloc(sizeof *scene);
    if (!*world || !scene) {
        free(*world);
        free(scene);
        *world = NULL;
        return PAL_NO_MEMORY(pal_error(context));
    }
    *scene = pal_empty_scene();
    (*world)->scenes = scene;
    (*world)->scene_count = 1;
    (*world)->chunk_size = pal_chunk_size(context);
    (*world)->pairs.broad.context = context;
    (*world)->context = context;
    (*world)->def = *def;
    (*world)->stats.size = sizeof(palpa_world_stats);
    return PALPA_OK;
}

void pal_free_body(palpa_body *body)
{
    if (!body)
        return;
    pal_free_hash(body);
    pal_free_layered(body->layered);
    pal_free_adaptive(body);
    pal_free_elements(&body->soft.elements);
    free(body->rigid.points);
    free(body->soft.rest);
    free(body->soft.slots);
    free(body->soft.tets);
    free(body->soft.meshing);
    pal_free_display(body);
    free(body->soft.masses);
    free(body->soft.pins);
    free(body->soft.targets);
    free(body->soft.forces);
    free(body->triangles);
    free(body);
}

void palpa_destroy_world(palpa_world *world)
{
    if (!world)
        return;
    palpa_finish(world->context);
    FOR_EACH_SCENE (scene, world)
        pal_drop_troupe(scene);
    for (size_t i = 0; i < world->body_count; i++)
        pal_free_body(world->bodies[i]);
    free(world->bodies);

    for (size_t i = 0; i < PAL_SHARED_ARRAYS; i++)
        pal_release(world->context, &pal_shared_array(&world->shared, i)->buffer);
    pal_buffer *buffers[] = {&world->shares,    &world->body_spans,   &world->drives,
                             &world->summaries, &world->edits,        &world->tracks,
                             &world->facts,     &world->scene_states, &world->reports,
                             &world->copies,    &world->packed};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(world->context, buffers[i]);
    for (size_t i = 0; i < PAL_STATES; i++)
        pal_release(world->context, &world->states[i]);
    pal_free_pairs(world->context, &world->pairs);
    palpa_destroy_collider(world->collider);
    pal_free_matrix(world);
    pal_free_implicit(world);
    free(world->staged_spans.bytes);
    free(world->staged_scenes.bytes);
    free(world->staged_reports.bytes);
    free(world->staged_aims.bytes);
    free(world->staged_drives.bytes);
    free(world->ranked.items);
    FOR_EACH_SCENE (scene, world) {
        pal_free_all_jointed(scene);
        pal_free_scene(scene);
    }
    free(world->scenes);
    free(world->staged_summaries.bytes);
    free(world->staged_sums.bytes);
    free(world);
}

palpa_status palpa_read_world_stats(const palpa_world *world, palpa_world_stats *stats)
{
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_size(pal_error(world->context), stats ? &stats->size : NULL, sizeof *stats,
                           "set stats.size to sizeof stats"));
    *stats = world->stats;
    stats->springs = world->shared.spring_count;
    stats->pairs = world->pairs.pair_count;
    return PALPA_OK;
}

palpa_status pal_reserve_staging(palpa_world *world, pal_staging *staging, size_t size)
{
    if (size <= staging->size)
        return PALPA_OK;
    PAL_TRY(palpa_finish(world->context));
    void *bytes = realloc(staging->bytes, 2 * size);
    if (!bytes)
        return PAL_NO_MEMORY(pal_error(world->context));
    *staging = (pal_staging){bytes, 2 * size};
    return PALPA_OK;
}

palpa_status pal_make_room(palpa_context *context, pal_shared *array, size_t count,
                           size_t item_size)
{
    return pal_grow(context, &array->buffer, (array->count + count) * item_size,
                    array->count * item_size);
}

palpa_status pal_append(palpa_context *context, pal_shared *array, const void *items, size_t count,
                        size_t item_size)
{
    PAL_TRY(pal_make_room(context, array, count, item_size));
    PAL_TRY(pal_write(context, array->buffer, array->count * item_size, count * item_size, items));
    array->count += count;
    return PALPA_OK;
}

static double power_of_two_below(double number)
{
    int exponent = 0;
    frexp(number, &exponent);
    return ldexp(1, exponent - 1);
}

palpa_status pal_choose_units(palpa_body *body, double size, double mass)
{
    palpa_world *world = body->world;
    if (world->unit == 0) {
        world->unit = power_of_two_below(size);
        world->mass_unit = power_of_two_below(mass);
    }
    if (!(size >= 0x1p-10 * world->unit && size <= 0x1p11 * world->unit))
        return PAL_REFUSE_BODY(body,
                               "it is %g m across, but the first body with mass set this world's "
                               "range, which is from %.3g to %.3g m; check scale",
                               size, 0x1p-10 * world->unit, 0x1p11 * world->unit);
    if (!(mass >= 0x1p-36 * world->mass_unit && mass <= 0x1p37 * world->mass_unit))
        return PAL_REFUSE_BODY(body,
                               "its mass is %g kg, but the first body with mass set this world's "
                               "range, which is from %.3g to %.3g kg; check scale and density",
                               mass, 0x1p-36 * world->mass_unit, 0x1p37 * world->mass_unit);
    body->soft.unit = world->unit;
    body->soft.mass_unit = world->mass_unit;
    return PALPA_OK;
}

palpa_status pal_check_setting(const palpa_body *body, const char *setting, double value,
                               double least)
{
    if (isfinite(value) && value >= least)
        return PALPA_OK;
    return PAL_REFUSE_BODY(body, "%s is %g, but must be finite and %s", setting, value,
                           least > 0 ? "above 0" : "not negative");
}

palpa_status pal_check_position(const palpa_body *body, size_t v, dvec position)
{
    if (dvec_length(position) <= PALPA_MAX_COORDINATE)
        return PALPA_OK;
    return PAL_REFUSE_BODY(body, "vertex %zu is %g m from the origin, past the limit of %g", v,
                           dvec_length(position), PALPA_MAX_COORDINATE);
}

palpa_status pal_require_type(const palpa_body *body, palpa_body_type type)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    if (body->type == type || (type == PALPA_SOFT && pal_has_elements(body)))
        return PALPA_OK;
    return PAL_REFUSE_BODY(body, "this call needs %s body%s",
                           type == PALPA_SOFT       ? "a soft"
                           : type == PALPA_RIGID    ? "a free rigid"
                           : type == PALPA_LAYERED  ? "a layered"
                           : type == PALPA_ANIMATED ? "an animated"
                                                    : "a kinematic",
                           body->layered ? ", and it is a layered one" : "");
}

void pal_name_body(const palpa_world *world, const char *name, char shown[128])
{
    if (!name) {
        snprintf(shown, 128, "body %llu", (unsigned long long)world->added_count);
        return;
    }
    /* A long name is cut between characters, not inside one. */
    size_t length = strnlen(name, 120);
    while (length > 0 && (name[length] & 0xc0) == 0x80)
        length--;
    snprintf(shown, 128, "body \"%.*s\"", (int)length, name);
}

palpa_status pal_new_body(palpa_world *world, palpa_body_type type, const char *name,
                          double friction, double thickness, palpa_body **body)
{
    palpa_body *made = calloc(1, sizeof *made);
    *body = made;
    if (!made)
        return PAL_NO_MEMORY(pal_error(world->context));
    *made =
        (palpa_body){.world = world, .type = type, .friction = friction, .thickness = thickness};
    made->soft.index = (uint32_t)world->body_count;
    made->scene = world->open_scene;
    made->lineage = world->added_count;
    pal_name_body(world, name, made->name);
    PAL_TRY(pal_check_setting(made, "friction", friction, 0));
    return pal_check_setting(made, "contact_thickness", thickness, 0);
}

palpa_status pal_make_room_for_bodies(palpa_world *world, size_t count)
{
    const size_t room = 2 * world->body_count + count;
    if (world->body_count + count <= world->body_room)
        return PALPA_OK;
    palpa_body **bodies = realloc(world->bodies, room * sizeof(palpa_body *));
    if (!bodies)
        return PAL_NO_MEMORY(pal_error(world->context));
    world->bodies = bodies;
    world->body_room = room;
    return PALPA_OK;
}

void pal_enrol(palpa_body *body)
{
    palpa_world *world = body->world;
    world->bodies[world->body_count++] = body;
    world->shared.spring_count += body->soft.spring_count;
    world->soft_count += pal_is_soft(body);
    world->drive_count += body->rigid.drive != NULL;
    world->compiled = world->laid_out = world->summarised = false;
    world->matrix.is_built = false;
}

static palpa_status adopt(palpa_body *body, pal_shared_arrays *before)
{
    palpa_world *world = body->world;
    PAL_TRY(pal_make_room_for_bodies(world, 1));
    pal_note_parts(body, before);
    world->added_count++;
    pal_join_scene(body);
    pal_enrol(body);
    return PALPA_OK;
}

palpa_status pal_add_body(palpa_world *world, pal_body_maker make, const void *def,
                          palpa_body **body)
{
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    pal_shared_arrays restored = world->shared;
    const double unit = world->unit, mass_unit = world->mass_unit;
    palpa_body *made = NULL;
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = pal_leave_default_mode(&callers, make(world, def, &made));
    if (status == PALPA_OK)
        status = adopt(made, &restored);
    if (body)
        *body = status == PALPA_OK ? made : NULL;
    if (status == PALPA_OK)
        return PALPA_OK;
    pal_free_body(made);

    for (size_t i = 0; i < PAL_SHARED_ARRAYS; i++)
        pal_shared_array(&restored, i)->buffer = pal_shared_array(&world->shared, i)->buffer;
    world->shared = restored;
    world->unit = unit;
    world->mass_unit = mass_unit;
    return status;
}

palpa_status pal_take_vertices(palpa_body *body, palpa_array vertices, double scale,
                               palpa_pose pose, double **points)
{
    palpa_context *context = body->world->context;
    PAL_TRY(pal_check_pose(pose, body->name, pal_error(context)));
    PAL_TRY(pal_check_setting(body, "scale", scale, 0x1p-1022));
    palpa_error what;
    pal_set_message(&what, "%s: vertices", body->name);
    PAL_TRY(pal_copy_reals(context, vertices, 3, what.message, points));
    for (size_t v = 0; v < vertices.count; v++) {
        dvec_put(*points, v, dvec_scale(dvec_at(*points, v), scale));
        PAL_TRY(pal_check_position(body, v, dvec_at(*points, v)));
    }
    body->vertex_count = vertices.count;
    body->pose = pose;
    return PALPA_OK;
}
