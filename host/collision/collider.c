/* Colliders, and what begins and ends every search. */
#include "collision/collider.h"

#include <math.h>
#include <stdlib.h>

#include "collision/levels.h"
#include "geometry/pose.h"
#include "runtime/float_mode.h"

palpa_status palpa_create_collider(palpa_context *context, palpa_collider **collider)
{
    if (collider)
        *collider = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!collider)
        return PAL_REFUSE(context, "the place for the new collider is NULL");
    *collider = calloc(1, sizeof **collider);
    if (!*collider)
        return PAL_NO_MEMORY(pal_error(context));
    (*collider)->context = (*collider)->broad.context = context;
    return PALPA_OK;
}

void palpa_destroy_collider(palpa_collider *collider)
{
    if (!collider)
        return;
    pal_release_pool(collider->context, &collider->pool);
    pal_release_broad_phase(&collider->broad);
    pal_release(collider->context, &collider->instances);
    pal_release(collider->context, &collider->counts);
    pal_release(collider->context, &collider->fans);
    pal_release(collider->context, &collider->tables);
    pal_release(collider->context, &collider->wanted);
    for (size_t i = 0; i < PAL_LISTS; i++)
        pal_release(collider->context, &collider->lists[i].buffer);
    pal_release_chromatic(collider->context, &collider->chromatic);
    free(collider->findings);
    free(collider);
}

palpa_query_def palpa_default_query_def(void)
{
    return (palpa_query_def){
        .size = sizeof(palpa_query_def), .max_count = PALPA_MAX_PAIRS, .resolution = 4};
}

palpa_status pal_check_distance(palpa_context *context, double distance, const char *what,
                                float *rounded_up)
{
    if (!(distance >= 0))
        return PAL_REFUSE(context, "the %s is %g, but must be 0 or more", what, distance);
    distance = fmin(distance, 8 * PALPA_MAX_COORDINATE); /* nothing is farther apart */
    *rounded_up = (float)distance;
    if (*rounded_up < distance)
        *rounded_up = nextafterf(*rounded_up, INFINITY);
    return PALPA_OK;
}

static palpa_status check_pose(const palpa_object *object, const palpa_pose *pose, const char *what)
{
    pal_placement placement;
    double largest = 0;
    return pose ? pal_place_hierarchy(object->mesh, pose, what, &placement, &largest) : PALPA_OK;
}

static palpa_status check_object(const pal_search *s, const palpa_object *object)
{
    if (!object->mesh || object->mesh->context != s->context)
        return PAL_REFUSE(s->context, "the hierarchy is NULL, or of another context");
    if (!object->self && (object->masks.count || object->excluded.count))
        return PAL_REFUSE(s->context, "masks and excluded pairs apply within an object, but `self` "
                                      "is not set; between objects, use `groups` and `ignores`");
    PAL_TRY(check_pose(object, object->pose, "the pose"));
    return s->kind->moves ? check_pose(object, object->end_pose, "the end pose") : PALPA_OK;
}

palpa_status pal_blame_object(palpa_context *context, size_t object, palpa_status status)
{
    if (status == PALPA_INVALID_ARGUMENT)
        pal_set_message(pal_error(context), "object %zu: %s", object, pal_error(context)->message);
    return status;
}

static palpa_status check_culling(pal_search *s)
{
    if (s->def.culling != PALPA_BOXES && s->def.culling != PALPA_CHROMATIC)
        return PAL_REFUSE(s->context, "`culling` is %d, but must be PALPA_BOXES or PALPA_CHROMATIC",
                          (int)s->def.culling);
    if (s->def.resolution < 1 || s->def.resolution > PALPA_MAX_RESOLUTION)
        return PAL_REFUSE(s->context, "the resolution is %u, but must be from 1 to %d",
                          s->def.resolution, PALPA_MAX_RESOLUTION);
    s->looks |= s->def.culling == PALPA_CHROMATIC;
    return PALPA_OK;
}

static palpa_status check_search(pal_search *s, const palpa_query_def *def)
{
    if (def)
        PAL_TRY(pal_check_size(pal_error(s->context), &def->size, sizeof *def,
                               "start from palpa_default_query_def()"));
    s->def = def ? *def : palpa_default_query_def();
    if (s->def.max_count > PALPA_MAX_PAIRS)
        s->def.max_count = PALPA_MAX_PAIRS;
    PAL_TRY(check_culling(s));
    if (s->object_count && !s->objects)
        return PAL_REFUSE(s->context, "the objects are NULL");
    if (s->object_count > PALPA_MAX_OBJECTS)
        return PAL_REFUSE(s->context, "%zu objects are more than the limit of %u", s->object_count,
                          PALPA_MAX_OBJECTS);
    if (s->kind->moves)
        PAL_TRY(pal_check_distance(s->context, s->def.thickness, "thickness", &s->pass.distance));
    for (size_t i = 0; i < s->object_count; i++)
        PAL_TRY(pal_blame_object(s->context, i, check_object(s, s->objects + i)));
    return PALPA_OK;
}

static palpa_status search(pal_search *s, const palpa_query_def *def,
                           palpa_status (*run)(pal_search *search))
{
    PAL_TRY(check_search(s, def));
    s->mesh_of = calloc(s->object_count + 1, sizeof *s->mesh_of);
    s->instances = calloc(2 * s->object_count + 1, sizeof *s->instances);
    s->object_of = calloc(2 * s->object_count + 1, sizeof *s->object_of);
    if (!s->mesh_of || !s->instances || !s->object_of)
        return PAL_NO_MEMORY(pal_error(s->context));
    PAL_TRY(pal_read_omissions(s));
    s->collider->chromatic.report = (palpa_chromatic_report){0};
    PAL_TRY(pal_fill_pool(s));
    PAL_TRY(pal_bound_pool(s));
    s->pass.to = s->pass.until = 1;
    s->latest = INFINITY;
    return run(s);
}

palpa_status pal_run_search(pal_search *s, const palpa_query_def *def,
                            palpa_status (*run)(pal_search *search))
{
    s->context = s->collider->context;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_wait_after(s->context, search(s, def, run));
    pal_free_omissions(s);
    free(s->mesh_of);
    free(s->instances);
    free(s->object_of);
    free(s->motions);
    return pal_leave_default_mode(&callers, status);
}

static palpa_status compile(pal_search *s)
{
    const pal_kernel *const table[] = {
        &pal_pair_nodes_kernel,
        s->kind->moves ? &pal_pair_moving_leaves_kernel : &pal_pair_still_leaves_kernel,
        s->kind->last, s->kind->of_features ? &pal_pair_features_kernel : NULL, NULL};
    const pal_kernel *const for_self[] = {&pal_check_fans_kernel, &pal_table_leaves_kernel, NULL};
    for (size_t i = 0; i < s->object_count; i++)
        if (s->objects[i].self) {
            PAL_TRY(pal_find_rings(s->objects[i].mesh));
            PAL_TRY(pal_prepare_kernels(s->context, for_self));
        }
    if (s->object_count > PAL_MOST_PAIRED_BLINDLY)
        PAL_TRY(palpa_prepare_broad_phase(&s->collider->broad));
    if (s->first_strike < PAL_LISTS)
        PAL_TRY(
            pal_prepare_kernels(s->context, (const pal_kernel *[]){&pal_strike_patches_kernel,
                                                                   &pal_want_fans_kernel, NULL}));
    if (s->looks)
        PAL_TRY(pal_prepare_kernels(s->context, pal_chromatic_kernels));
    return pal_prepare_kernels(s->context, table);
}

palpa_status palpa_prepare_collider(palpa_collider *collider, const palpa_object *objects,
                                    size_t object_count, unsigned queries)
{
    if (!collider)
        return PALPA_INVALID_ARGUMENT;
    const pal_query_kind *const kinds[] = {&pal_intersection_query, &pal_contact_query,
                                           &pal_impact_query};
    if (queries >= 2 * PALPA_COLORS)
        return PAL_REFUSE(collider->context,
                          "`queries` is %u, but must be a sum of PALPA_INTERSECTIONS, "
                          "PALPA_CONTACTS, PALPA_IMPACTS and PALPA_COLORS",
                          queries);
    palpa_query_def def = palpa_default_query_def();
    def.culling = queries & PALPA_COLORS ? PALPA_CHROMATIC : PALPA_BOXES;
    for (size_t k = 0; k < PAL_LENGTH(kinds); k++) {
        pal_search s = {kinds[k], collider, objects, object_count, .prepares = true};
        if (queries >> k & 1)
            PAL_TRY(pal_run_search(&s, &def, compile));
    }
    return PALPA_OK;
}
