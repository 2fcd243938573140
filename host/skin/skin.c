#include "skin/skin.h"

#include "runtime/array.h"
#include "runtime/float_mode.h"

palpa_skin_def palpa_default_skin_def(void)
{
    return (palpa_skin_def){.size = sizeof(palpa_skin_def), .mends = true};
}

palpa_status pal_panel_mesh(const palpa_mesh *mesh, pal_panels *panels, palpa_error *error)
{
    panels->count = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        PAL_TRY(pal_add_panel(panels, pal_corner(mesh, t, 0), pal_corner(mesh, t, 1),
                              pal_corner(mesh, t, 2), error));
    return pal_sort_panels(panels, error);
}

/* In a regular mesh a ray would run through a vertex, and might slip between. */
static dvec tilted(dvec way)
{
    return dvec_add(way, (dvec){3.1e-7, 5.3e-7, 7.9e-7});
}

bool pal_cast_within(const pal_panels *panels, dvec from, dvec way, double *reach)
{
    return pal_count_hits(panels, from, tilted(way), reach) > 0;
}

bool pal_cast_out(const pal_panels *panels, dvec from, dvec way, double *reach)
{
    return pal_count_exits(panels, from, tilted(way), reach) > 0;
}

palpa_status pal_copy_for_vertices(const pal_skin_work *work, palpa_array array, size_t width,
                                   size_t limit, const char *what, const char *of, void **copy)
{
    if (array.count != work->def->vertices.count)
        return PAL_FAIL(work->error, PALPA_INVALID_ARGUMENT,
                        "%s: there are %zu items, but there must be one for each of %zu vertices",
                        what, array.count, work->def->vertices.count);
    return pal_copy_host_array(array, width, limit, what, of, copy, work->error);
}

static palpa_status make_skin(pal_skin_work *work)
{
    palpa_skin *skin = work->skin;
    PAL_TRY(pal_take_skin_surface(work));
    PAL_TRY(pal_find_skin_ways(work));
    PAL_TRY(pal_panel_mesh(work->surface, &work->panels, work->error));
    PAL_TRY(pal_lay_skin(work));
    PAL_TRY(pal_weigh_skin(work));
    PAL_TRY(pal_share_core(work));
    PAL_TRY(pal_map_skin(work));
    skin->info.nodes = skin->nodes;
    skin->info.sources = skin->sources;
    skin->info.bones = skin->bones;
    skin->info.weights = skin->weights;
    skin->info.rest_poses = skin->rest_poses;
    skin->info.shares = skin->shares;
    skin->info.uvs = skin->uvs;
    return PALPA_OK;
}

palpa_status palpa_create_skin(const palpa_skin_def *def, palpa_skin **skin, palpa_error *error)
{
    if (!skin)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the place for the skin is NULL");
    *skin = NULL;
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_skin_def()"));
    palpa_skin *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(error);
    pal_skin_work work = {def, made, &made->info.surface, .error = error};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, make_skin(&work));
    free(work.vertex_of);
    free(work.turned);
    free(work.ways);
    free(work.normals);
    pal_free_lists(&work.at);
    pal_free_lists(&work.neighbours);
    pal_free_panels(&work.panels);
    if (status == PALPA_OK)
        *skin = made;
    else
        palpa_destroy_skin(made);
    return status;
}

void palpa_destroy_skin(palpa_skin *skin)
{
    if (!skin)
        return;
    palpa_free_mesh(&skin->info.layer);
    free(skin->nodes);
    free(skin->sources);
    free(skin->bones);
    free(skin->across);
    free(skin->weights);
    free(skin->rest_poses);
    free(skin->shares);
    free(skin->uvs);
    free(skin);
}

const palpa_skin_info *palpa_describe_skin(const palpa_skin *skin)
{
    return skin ? &skin->info : NULL;
}
