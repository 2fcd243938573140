/* Creating a spherical hash, and giving it new vertices. */
#include "collision/spherical.h"

#include <stdlib.h>

#include "collision/stretch.h"
#include "runtime/float_mode.h"

enum {
    PATIENCE = 4, /* a filling costs about as much as so many refits */
    /* Vertices that the host passes over sooner than it could send them and wait. */
    MOST_ON_HOST = 200000
};

palpa_spherical_def palpa_default_spherical_def(void)
{
    return (palpa_spherical_def){
        .size = sizeof(palpa_spherical_def), .yields_to_dents = true, .yields_to_spread = true};
}

const char *palpa_spherical_cause_name(palpa_spherical_cause cause)
{
    static const char *const names[] = {[PALPA_NO_CAUSE] = "none",
                                        [PALPA_DENT] = "dent",
                                        [PALPA_CRUSHED_AXES] = "crushed axes",
                                        [PALPA_FLIPPED_AXES] = "flipped axes",
                                        [PALPA_CROWDED_BINS] = "crowded bins",
                                        [PALPA_MANY_HOLES] = "many holes",
                                        [PALPA_TORN] = "torn",
                                        [PALPA_SPREAD_POINTS] = "spread points"};
    return (size_t)cause < PAL_LENGTH(names) ? names[cause] : "unknown";
}

static size_t vertex_bytes(const palpa_spherical_hash *hash)
{
    return 3 * sizeof(float) * hash->bins.vertex_count;
}

static palpa_array on_device(pal_buffer vertices, size_t count)
{
    return (palpa_array){.buffer = vertices.memory, .count = count, .type = PALPA_FLOAT32};
}

static float *host_vertices(const palpa_spherical_hash *hash)
{
    return (float *)hash->bins.words;
}

static palpa_status settle(palpa_spherical_hash *hash)
{
    PAL_TRY(pal_settle_bins(&hash->bins));
    if (hash->queued)
        PAL_TRY(palpa_finish(hash->tree->context));
    hash->queued = false;
    return PALPA_OK;
}

palpa_status pal_move_hash(palpa_spherical_hash *hash)
{
    if (!pal_on_device(&hash->bins))
        hash->copied = hash->checked = 0;
    return pal_move_bins(&hash->bins);
}

/* Takes vertices that have been checked. */
static palpa_status start_frame(palpa_spherical_hash *hash, palpa_array vertices, bool afresh)
{
    palpa_context *context = hash->tree->context;
    PAL_TRY(settle(hash));
    if (vertices.buffer || vertices.count > MOST_ON_HOST)
        PAL_TRY(pal_move_hash(hash));
    hash->fitted = hash->checked = 0;
    hash->on_host = !vertices.buffer;
    hash->queued = hash->on_host && pal_on_device(&hash->bins);
    if (hash->on_host)
        pal_pack_floats(vertices, 3, host_vertices(hash));
    if (pal_on_device(&hash->bins))
        PAL_TRY(pal_queue_points(context, hash->bins.block,
                                 hash->on_host ? palpa_floats(host_vertices(hash), vertices.count)
                                               : vertices));
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, pal_update_bins(&hash->bins, afresh, hash->on_host));
}

palpa_status palpa_update_spherical_hash(palpa_spherical_hash *hash, palpa_array vertices)
{
    if (!hash)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_vertices(hash->tree, vertices, "vertices"));
    return start_frame(hash, vertices, false);
}

palpa_status palpa_rebuild_spherical_hash(palpa_spherical_hash *hash, palpa_array vertices)
{
    if (!hash)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_vertices(hash->tree, vertices, "vertices"));
    return pal_wait_after(hash->tree->context, start_frame(hash, vertices, true));
}

static palpa_status fill_hash(palpa_spherical_hash *hash, uint32_t rows)
{
    palpa_hierarchy *tree = hash->tree;
    PAL_TRY(palpa_prepare_inside(tree));
    uint32_t *triangles = NULL;
    PAL_TRY(pal_read_triangles(tree, &triangles));
    palpa_status status = pal_make_bins(&hash->bins, triangles, rows);
    free(triangles);
    double *vertices = NULL;
    const size_t count = tree->info.vertex_count;
    if (status == PALPA_OK)
        status = pal_copy_reals(tree->context, on_device(tree->vertices, count), 3, "vertices",
                                &vertices);
    if (status == PALPA_OK)
        status = start_frame(hash, palpa_doubles(vertices, count), true);
    free(vertices);
    hash->fitted = tree->place_stamp;
    return status;
}

palpa_status palpa_create_spherical_hash(palpa_hierarchy *hierarchy, const palpa_spherical_def *def,
                                         palpa_spherical_hash **hash)
{
    if (hash)
        *hash = NULL;
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = hierarchy->context;
    if (!hash)
        return PAL_REFUSE(context, "the place for the new spherical hash is NULL");
    const palpa_spherical_def defaults = palpa_default_spherical_def();
    def = def ? def : &defaults;
    PAL_TRY(pal_check_size(pal_error(context), &def->size, sizeof *def,
                           "start from palpa_default_spherical_def()"));
    if (def->bins > PALPA_MAX_BINS)
        return PAL_REFUSE(context, "bins is %u, but must be at most %u, or 0 to suit the mesh",
                          def->bins, PALPA_MAX_BINS);
    palpa_spherical_hash *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    made->tree = hierarchy;
    made->def = *def;
    made->bins = (pal_bins){.context = context,
                            .vertex_count = hierarchy->info.vertex_count,
                            .triangle_count = hierarchy->info.triangle_count,
                            .patience = PATIENCE};
    const palpa_status status = pal_wait_after(context, fill_hash(made, def->bins));
    if (status == PALPA_OK)
        *hash = made;
    else
        palpa_destroy_spherical_hash(made);
    return status;
}

void palpa_destroy_spherical_hash(palpa_spherical_hash *hash)
{
    if (!hash)
        return;
    palpa_context *context = hash->bins.context;
    if (hash->queued)
        palpa_finish(context);
    pal_release_bins(&hash->bins);
    pal_release(context, &hash->stretches);
    pal_release(context, &hash->points.staging);
    pal_release(context, &hash->answers);
    pal_release(context, &hash->depths);
    pal_free_rim(&hash->rim);
    free(hash);
}

palpa_status palpa_read_spherical_report(palpa_spherical_hash *hash, palpa_spherical_report *report)
{
    if (!hash)
        return PALPA_INVALID_ARGUMENT;
    if (!report)
        return PAL_REFUSE(hash->tree->context, "the place for the report is NULL");
    PAL_TRY(settle(hash));
    *report = hash->bins.report;
    return PALPA_OK;
}

palpa_status pal_catch_up(palpa_spherical_hash *hash)
{
    palpa_hierarchy *tree = hash->tree;
    if (hash->fitted == tree->place_stamp)
        return PALPA_OK;
    const size_t count = hash->bins.vertex_count;
    const palpa_array vertices = hash->on_host ? palpa_floats(host_vertices(hash), count)
                                               : on_device(hash->bins.block, count);
    PAL_TRY(pal_refit(tree, vertices));
    hash->fitted = tree->place_stamp;
    return PALPA_OK;
}

static palpa_status is_torn(palpa_spherical_hash *hash, bool *torn)
{
    if (!hash->tree->solid.twins)
        return PALPA_OK;
    if (!hash->on_host)
        PAL_TRY(pal_read(hash->tree->context, hash->bins.block, 0, vertex_bytes(hash),
                         host_vertices(hash)));
    hash->on_host = true;
    *torn = pal_have_twins_parted(hash->tree, host_vertices(hash));
    return PALPA_OK;
}

static palpa_status copy_rim(palpa_spherical_hash *hash)
{
    palpa_context *context = hash->tree->context;
    const pal_solid *solid = &hash->tree->solid;
    const size_t stretches = solid->stretch_count * sizeof(pal_stretch);
    pal_rim *rim = &hash->rim;
    pal_free_rim(rim);
    if (pal_on_device(&hash->bins)) {
        PAL_TRY(pal_reserve(context, &hash->stretches, stretches));
        return pal_copy(context, hash->stretches, 0, solid->stretches, 0, stretches);
    }
    *rim = (pal_rim){.loops = malloc(solid->loops.size + 1),
                     .stretches = malloc(stretches + 1),
                     .repeats = malloc(solid->repeats.size + 1)};
    if (!rim->loops || !rim->stretches || !rim->repeats)
        return PAL_NO_MEMORY(pal_error(context));
    PAL_TRY(pal_read(context, solid->loops, 0, solid->loops.size, rim->loops));
    PAL_TRY(pal_read(context, solid->repeats, 0, solid->repeats.size, rim->repeats));
    return pal_read(context, solid->stretches, 0, stretches, rim->stretches);
}

static palpa_status fit_rim(palpa_spherical_hash *hash)
{
    const pal_solid *solid = &hash->tree->solid;
    pal_bin_frame *frame = &hash->bins.frame;
    frame->has_repeats = solid->has_repeats;
    frame->stretch_count = (uint32_t)solid->stretch_count;
    frame->unit = (float)pal_unit_for(4 * (double)frame->size);
    /* Both ways' sums round the rim are off by a few roundings for each edge. */
    frame->margin = 0x1p-8F + 0x1p-22F * (float)solid->rim_length;
    if (pal_on_device(&hash->bins))
        return PAL_LAUNCH(hash->tree->context, &pal_fit_stretches_kernel, solid->stretch_count,
                          PAL_FLOAT(frame->unit), PAL_BUFFER(hash->bins.block),
                          PAL_BUFFER(solid->loops), PAL_BUFFER(hash->stretches));
    for (size_t i = 0; i < solid->stretch_count; i++)
        fit_stretch(hash->rim.stretches + i, frame->unit, host_vertices(hash), hash->rim.loops);
    return PALPA_OK;
}

palpa_status pal_adopt_rim(palpa_spherical_hash *hash, bool *changed)
{
    const pal_solid *solid = &hash->tree->solid;
    if (solid->made_stamp == 0)
        PAL_TRY(palpa_prepare_inside(hash->tree));
    if (pal_fell_back(&hash->bins) || hash->checked == solid->made_stamp)
        return PALPA_OK;
    bool torn = false;
    PAL_TRY(is_torn(hash, &torn));
    if (torn || !pal_suits_rays(hash->tree)) {
        pal_fall_back(&hash->bins, torn ? PALPA_TORN : PALPA_MANY_HOLES);
        return PALPA_OK;
    }
    if (hash->copied != solid->made_stamp)
        PAL_TRY(copy_rim(hash));
    hash->copied = solid->made_stamp;
    PAL_TRY(fit_rim(hash));
    hash->checked = solid->made_stamp;
    *changed = solid->stretch_count > 0;
    return PALPA_OK;
}
