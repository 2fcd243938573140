#include "io/scene/levels.h"

#include <stdlib.h>

#include "palpa/shapes.h"

static palpa_status check_levels(const pal_value *owner, const pal_scene_body *body, size_t count)
{
    const pal_value levels = pal_member(owner, "levels");
    const pal_value others[] = {pal_member(owner, "adaptive"), pal_member(owner, "tolerance")};
    for (size_t i = 0; i < PAL_LENGTH(others) && !levels.json; i++)
        if (others[i].json)
            return PAL_REFUSE(others + i, "only a cloth with \"levels\" takes this key");
    if (count > PAL_MAX_FINEST)
        return PAL_REFUSE(&levels, "is %zu, but the limit is %d", count, PAL_MAX_FINEST);
    const size_t finest = body->mesh.triangle_count << 2 * count;
    if (count > 0 && finest > PALPA_MAX_SHAPE_ELEMENTS)
        return PAL_REFUSE(&levels,
                          "each level has four times the triangles, so these %zu would become "
                          "%zu, but the limit is 12 million",
                          body->mesh.triangle_count, finest);
    return PALPA_OK;
}

palpa_status pal_read_levels(const pal_value *value, pal_scene_body *body)
{
    pal_cloth_levels *levels = &body->levels;
    size_t count = 0;
    levels->is_adaptive = palpa_default_cloth_def().adaptive;
    PAL_TRY(pal_read_count(value, "levels", 0, &count));
    PAL_TRY(check_levels(value, body, count));
    PAL_TRY(pal_read_flag(value, "adaptive", &levels->is_adaptive));
    PAL_TRY(pal_read_number(value, "tolerance", PAL_NOT_NEGATIVE, &levels->tolerance));
    if (count == 0)
        return PALPA_OK;
    levels->count = (uint32_t)count;
    levels->coarsest = body->mesh;
    body->mesh = (palpa_mesh){0};
    for (uint32_t l = 0; l <= count; l++) {
        palpa_free_mesh(&body->mesh);
        PAL_TRY(pal_at_value(
            value, palpa_subdivide_mesh(&levels->coarsest, l, &body->mesh, value->error)));
        levels->vertex_counts[l] = body->mesh.vertex_count;
    }
    free(body->start);
    return pal_place_body(value, body);
}

/* A triangle of one level is split if an active vertex of the next lies on it. */
static void mark_levels(const pal_scene_body *body, const bool *is_active, double *levels)
{
    const size_t *counts = body->levels.vertex_counts;
    for (size_t t = 0; t < body->mesh.triangle_count; t++)
        levels[t] = 0;
    for (uint32_t l = 1; l <= body->levels.count; l++) {
        const size_t span = (size_t)4 << 2 * (body->levels.count - l);
        for (size_t first = 0; first < body->mesh.triangle_count; first += span) {
            bool is_split = false;
            for (size_t i = 3 * first; i < 3 * (first + span) && !is_split; i++) {
                const uint32_t v = body->mesh.triangles[i];
                is_split = is_active[v] && v >= counts[l - 1] && v < counts[l];
            }
            for (size_t t = first; is_split && t < first + span; t++)
                levels[t] = l;
        }
    }
}

palpa_status pal_find_levels(const palpa_scene *scene, size_t body, double *levels,
                             palpa_error *error)
{
    const pal_scene_body *source = &scene->bodies[body];
    palpa_body *cloth = scene->running[body].body;
    palpa_body_state state = {.size = sizeof state};
    PAL_TRY(pal_relay(scene->context, palpa_read_body_state(cloth, &state), error));
    const size_t count = state.active_triangle_count;
    uint32_t *corners = calloc(3 * count + 1, sizeof *corners);
    bool *is_active = calloc(source->mesh.vertex_count, sizeof *is_active);
    const palpa_status status =
        corners && is_active
            ? pal_relay(scene->context,
                        palpa_read_active_triangles(cloth, palpa_indices(corners, count)), error)
            : PAL_NO_MEMORY(error);
    if (status == PALPA_OK) {
        for (size_t i = 0; i < 3 * count; i++)
            is_active[corners[i]] = true;
        mark_levels(source, is_active, levels);
    }
    free(corners);
    free(is_active);
    return status;
}
