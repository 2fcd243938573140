/* The regions in which two meshes are in touch once they have been parted, and the depth of each.
 */
#include <stdlib.h>

#include "depth/finder.h"
#include "geometry/sets.h"
#include "runtime/float_mode.h"

#define REAL_IS_DOUBLE
#include "collision/triangles.h"

/* A corner of each triangle of a pair. Pairs that have one of these in common are in one region. */
typedef struct link {
    uint64_t corners;
    uint32_t pair;
} link;

typedef struct touch {
    palpa_local_depth local;
    double gap;
} touch;

static int compare_links(const void *a, const void *b)
{
    const uint64_t x = ((const link *)a)->corners, y = ((const link *)b)->corners;
    return (x > y) - (x < y);
}

static int deepest_first(const void *a, const void *b)
{
    const palpa_local_depth *x = a, *y = b;
    for (size_t i = 0; i < 2 && x->depth == y->depth; i++)
        if (x->triangles[i] != y->triangles[i])
            return x->triangles[i] < y->triangles[i] ? -1 : 1;
    return (x->depth < y->depth) - (x->depth > y->depth);
}

/* The pairs have the second mesh's triangle first. */
static void join_regions(const pal_piece pieces[2], palpa_pairs near, link *links, uint32_t *leads)
{
    for (uint32_t i = 0; i < near.count; i++) {
        leads[i] = i;
        for (size_t k = 0; k < 9; k++)
            links[9 * (size_t)i + k] = (link){
                (uint64_t)pieces[0].triangles[3 * (size_t)near.pairs[i].second + k / 3] << 32 |
                    pieces[1].triangles[3 * (size_t)near.pairs[i].first + k % 3],
                i};
    }
    qsort(links, 9 * near.count, sizeof *links, compare_links);
    for (size_t i = 1; i < 9 * near.count; i++)
        if (links[i].corners == links[i - 1].corners)
            pal_join_sets(leads, links[i].pair, links[i - 1].pair);
}

static touch measure_touch(const palpa_depth_finder *finder, pal_attitude freed, palpa_pair pair)
{
    const pal_piece *pieces = finder->pair.pieces;
    const pal_attitude given = finder->pair.given;
    vec3 corners[2][3];
    for (size_t k = 0; k < 3; k++) {
        const dvec a = pal_corner_of(pieces, pair.second, k);
        const dvec b =
            dvec_add(freed.centre,
                     dquat_apply(freed.rotation, dvec_sub(pal_corner_of(pieces + 1, pair.first, k),
                                                          pieces[1].centre)));
        corners[0][k] = make3(a.x, a.y, a.z), corners[1][k] = make3(b.x, b.y, b.z);
    }
    const nearest_points p =
        between_features((triangle){corners[0][0], corners[0][1], corners[0][2]},
                         (triangle){corners[1][0], corners[1][1], corners[1][2]});
    const dvec on_first = {p.first.x, p.first.y, p.first.z},
               on_second = {p.second.x, p.second.y, p.second.z};
    const dvec between = dvec_sub(on_second, on_first),
               normal = dvec_scale(between, 1 / dvec_length(between));
    const dquat back = dquat_multiply(given.rotation, dquat_invert(freed.rotation));
    const dvec before =
        dvec_add(given.centre, dquat_apply(back, dvec_sub(on_second, freed.centre)));
    const pal_transform world = pal_pose_transform(finder->first_pose);
    touch t = {{.depth = fmax(dvec_dot(normal, dvec_sub(on_first, before)), 0),
                .triangles = {pair.second, pair.first}},
               dvec_length(between)};
    dvec_put(t.local.point, 0, pal_transform_point(&world, on_first));
    dvec_put(t.local.normal, 0, pal_transform_vector(&world, normal));
    return t;
}

/* Each region is its nearest pair, or of several as near, the deepest. Returns how many there are.
 */
static size_t choose_touches(const palpa_depth_finder *finder, pal_attitude freed, palpa_pairs near,
                             uint32_t *leads, touch *touches)
{
    const double tie = 1e-6 * finder->pair.pad;
    for (uint32_t i = 0; i < near.count; i++) {
        const touch t = measure_touch(finder, freed, near.pairs[i]);
        touch *own = touches + pal_set_of(leads, i);
        if (leads[i] == i || t.gap < own->gap - tie ||
            (t.gap < own->gap + tie && t.local.depth > own->local.depth))
            *own = t;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < near.count; i++)
        if (leads[i] == i)
            touches[count++] = touches[i];
    return count;
}

static palpa_status list_regions(const palpa_depth_finder *finder, pal_attitude freed,
                                 palpa_pairs near, palpa_local_depths *found)
{
    link *links = calloc(9 * near.count + 1, sizeof *links);
    uint32_t *leads = calloc(near.count + 1, sizeof *leads);
    touch *touches = calloc(near.count + 1, sizeof *touches);
    if (links && leads && touches) {
        join_regions(finder->pair.pieces, near, links, leads);
        found->count = choose_touches(finder, freed, near, leads, touches);
        found->regions = calloc(found->count + 1, sizeof *found->regions);
        for (size_t i = 0; found->regions && i < found->count; i++)
            found->regions[i] = touches[i].local;
    }
    free(links);
    free(leads);
    free(touches);
    if (!found->regions)
        return PAL_NO_MEMORY(pal_error(finder->context));
    qsort(found->regions, found->count, sizeof *found->regions, deepest_first);
    return PALPA_OK;
}

static palpa_status find(const palpa_depth_finder *finder, double reach, palpa_local_depths *found)
{
    const pal_rigid_pair *pair = &finder->pair;
    const pal_attitude freed = pal_attitude_of(pair, finder->freeing);
    const palpa_pose pose =
        dquat_pose(freed.rotation,
                   dvec_sub(freed.centre, dquat_apply(freed.rotation, pair->pieces[1].centre)));
    /* A turn may have settled just short of touching, at a point that moves more than most. */
    if (pal_offset_turns(finder->freeing))
        reach += 4 * PAL_CLOSE_ENOUGH * finder->depth;
    palpa_pairs near = {0};
    PAL_TRY(palpa_find_pairs(pair->pieces[1].tree, pair->pieces[0].tree, &pose,
                             reach + 8 * pair->pad, &near));
    const palpa_status status = list_regions(finder, freed, near, found);
    palpa_free_pairs(&near);
    return status;
}

palpa_status palpa_find_local_depths(palpa_depth_finder *finder, double reach,
                                     palpa_local_depths *found)
{
    if (!finder)
        return PALPA_INVALID_ARGUMENT;
    if (!found)
        return PAL_REFUSE(finder->context, "the list for the local depths is NULL");
    if (!(reach >= 0 && reach <= PALPA_MAX_COORDINATE))
        return PAL_REFUSE(finder->context, "the reach is %g, but must be from 0 to %g", reach,
                          PALPA_MAX_COORDINATE);
    const pal_piece *pieces = finder->pair.pieces;
    if (!finder->has_answer ||
        (finder->depth > 0 && (pieces[0].stamp != pieces[0].tree->place_stamp ||
                               pieces[1].stamp != pieces[1].tree->place_stamp)))
        return PAL_REFUSE(
            finder->context,
            "the finder has no answer for the meshes as they are; call palpa_find_depth() first");
    palpa_local_depths list = {0};
    if (finder->depth > 0) {
        const fenv_t callers = pal_enter_default_mode();
        PAL_TRY(pal_leave_default_mode(&callers, find(finder, reach, &list)));
    }
    palpa_free_local_depths(found);
    *found = list;
    return PALPA_OK;
}

void palpa_free_local_depths(palpa_local_depths *list)
{
    if (!list)
        return;
    free(list->regions);
    *list = (palpa_local_depths){0};
}
