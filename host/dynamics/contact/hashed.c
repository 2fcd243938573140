#include "dynamics/contact/hashed.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/contact/balls.h"
#include "dynamics/hashed_layout.h"

extern const pal_text pal_hashed_search_program[];

static const pal_kernel pack_anchors = {"pack_anchors", pal_hashed_search_program, "ubb",
                                        PAL_SCALAR, 0};
static const pal_kernel mark_rigid_faces = {"mark_rigid_faces", pal_hashed_search_program, "sbbbbb",
                                            PAL_SCALAR, sizeof(hashed_search)};
static const pal_kernel drop_far_faces = {"drop_far_faces", pal_hashed_search_program, "sbb",
                                          PAL_SCALAR, sizeof(hashed_search)};

const pal_kernel *const pal_hashed_kernels[] = {&pack_anchors, &mark_rigid_faces, &drop_far_faces,
                                                NULL};

static palpa_status make_bins(palpa_body *body, uint32_t rows, face *faces, uint32_t *triangles)
{
    palpa_world *world = body->world;
    const pal_soft *soft = &body->soft;
    /* A filling is cheap beside the substeps between two searches, so there is no patience. */
    *soft->bins = (pal_bins){.context = world->context,
                             .vertex_count = soft->slot_count,
                             .triangle_count = body->triangle_count};
    PAL_TRY(pal_read(world->context, world->shared.faces.buffer, soft->first_face * sizeof(face),
                     body->triangle_count * sizeof(face), faces));
    for (size_t i = 0; i < 3 * body->triangle_count; i++)
        triangles[i] = faces[i / 3].corner[i % 3] - soft->first_slot;
    PAL_TRY(pal_make_bins(soft->bins, triangles, rows));
    return pal_move_bins(soft->bins);
}

palpa_status pal_make_hash(palpa_body *body, uint32_t rows)
{
    face *faces = calloc(body->triangle_count, sizeof *faces);
    uint32_t *triangles = calloc(body->triangle_count, 3 * sizeof *triangles);
    body->soft.bins = faces && triangles ? malloc(sizeof *body->soft.bins) : NULL;
    const palpa_status status = body->soft.bins ? make_bins(body, rows, faces, triangles)
                                                : PAL_NO_MEMORY(pal_error(body->world->context));
    free(faces);
    free(triangles);
    return status;
}

void pal_free_hash(palpa_body *body)
{
    if (body->soft.bins)
        pal_release_bins(body->soft.bins);
    free(body->soft.bins);
}

/* Brings the bins to the centres of the balls. */
static palpa_status update(palpa_world *world, pal_soft *soft)
{
    pal_bins *bins = soft->bins;
    PAL_TRY(pal_settle_bins(bins));
    PAL_TRY(PAL_LAUNCH(world->context, &pack_anchors, soft->slot_count, PAL_UINT(soft->first_slot),
                       PAL_BUFFER(world->tracks), PAL_BUFFER(bins->block)));
    PAL_TRY(pal_update_bins(bins, !soft->is_binned, false));
    PAL_TRY(pal_settle_bins(bins));
    soft->is_binned = true;
    world->stats.hash_updates++;
    world->stats.hash_rebins += bins->report.action == PALPA_REBINNED;
    return PALPA_OK;
}

static palpa_status shun(palpa_body *body, const body_search *searches)
{
    palpa_world *world = body->world;
    pal_bins *bins = body->soft.bins;
    PAL_TRY(update(world, &body->soft));
    if (pal_fell_back(bins)) {
        world->pairs.fell_back = true;
        return PALPA_OK;
    }
    bins->frame.round++;
    bins->pending = true;
    const body_search *own = searches + body->soft.index;
    hashed_search hashed = {.bins = bins->frame};
    FOR_EACH_BODY (other, pal_scene_of(body)) {
        if (!(searches[other->soft.index].groups & GROUP_HASHED))
            continue;
        const double rounding = 0x1p-18 * (body->soft.size + other->soft.size);
        hashed.reach.within =
            (float)(1.01 * (pal_widest_ball(body, own) + rounding) / world->unit + own->reach);
        hashed.reach.first_face = other->soft.first_face;
        pal_put_floats(
            hashed.reach.apart, 1,
            dvec_scale(dvec_sub(pal_frame_origin(&other->soft), pal_frame_origin(&body->soft)),
                       1 / world->unit));
        PAL_TRY(PAL_LAUNCH(world->context, &mark_rigid_faces, other->soft.face_count,
                           PAL_STRUCT(hashed), PAL_BUFFER(bins->block),
                           PAL_BUFFER(world->shared.rigid_points.buffer),
                           PAL_BUFFER(world->shared.faces.buffer),
                           PAL_BUFFER(world->pairs.searches), PAL_BUFFER(world->tracks)));
    }
    hashed.reach.first_face = body->soft.first_face;
    return PAL_LAUNCH(world->context, &drop_far_faces, pal_bin_count(bins), PAL_STRUCT(hashed),
                      PAL_BUFFER(bins->block), PAL_BUFFER(world->pairs.shuns));
}

palpa_status pal_shun_far_faces(palpa_world *world, const body_search *searches, bool *has_shuns)
{
    const size_t size = world->shared.faces.count * sizeof(uint32_t);
    for (size_t i = 0; i < world->body_count; i++) {
        if (!world->bodies[i]->soft.bins || !searches[i].is_searched)
            continue;
        if (!*has_shuns) {
            PAL_TRY(pal_reserve(world->context, &world->pairs.shuns, size));
            PAL_TRY(pal_fill(world->context, world->pairs.shuns, 0, size, 0));
            *has_shuns = true;
        }
        PAL_TRY(shun(world->bodies[i], searches));
    }
    return PALPA_OK;
}
