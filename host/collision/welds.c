/* How a mesh's triangles connect, worked out when a query first needs it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/internal.h"
#include "collision/pass.h"
#include "geometry/topology.h"

typedef struct work {

    uint32_t *triangles, *twins;
    uint32_t *order, *ordered; /* the triangles, with the skipped ones last */
    uint8_t *owned, *tags;
} work;

palpa_status pal_keep_rest_shape(palpa_hierarchy *tree, palpa_array next)
{
    /* A mesh that has only ever been a point, such as an array of zeros, has yet to get its shape.
     */
    const double *low = tree->info.min, *high = tree->info.max;
    tree->has_shape |= low[0] < high[0] || low[1] < high[1] || low[2] < high[2];
    if (!tree->has_shape && tree->info.triangle_count) {
        pal_release_welds(tree);
        tree->order_stamp = pal_new_stamp(tree->context);
        /* Vertices that only round to one place are not twins. */
        return pal_needs_rounding(next, 3)
                   ? pal_copy_reals(tree->context, next, 3, "vertices", &tree->welds.precise_rest)
                   : PALPA_OK;
    }
    if (!tree->has_shape || tree->welds.known || tree->welds.rest.size || tree->welds.precise_rest)
        return PALPA_OK;
    PAL_TRY(pal_reserve(tree->context, &tree->welds.rest, tree->vertices.size));
    return pal_copy(tree->context, tree->welds.rest, 0, tree->vertices, 0, tree->vertices.size);
}

palpa_status pal_read_triangles(palpa_hierarchy *tree, uint32_t **triangles)
{
    const palpa_array on_device = {
        .buffer = tree->triangles.memory, .count = tree->shape.count, .type = PALPA_UINT32};
    return pal_copy_indices(tree->context, on_device, 3, tree->info.vertex_count, "triangles",
                            triangles);
}

static bool has_repeat(const uint32_t *corners, const uint32_t *twins)
{
    const uint32_t a = twins[corners[0]], b = twins[corners[1]], c = twins[corners[2]];
    return a == b || b == c || c == a;
}

/* A skipped triangle gets only the features that no other has. An edge from a vertex to itself is
 * no edge. */
static palpa_status tag_triangles(const palpa_hierarchy *tree, work *w)
{
    const size_t count = tree->shape.count;
    size_t placed = 0;
    for (int skipped = 0; skipped < 2; skipped++)
        for (size_t t = 0; t < count && placed < count; t++)
            if (has_repeat(w->triangles + 3 * t, w->twins) == skipped) {
                w->tags[t] = skipped ? PAL_SKIPPED : 0;
                w->order[placed] = (uint32_t)t;
                memcpy(w->ordered + 3 * placed++, w->triangles + 3 * t, 3 * sizeof(uint32_t));
            }
    PAL_TRY(pal_assign_features(w->ordered, count, tree->info.vertex_count, w->owned,
                                pal_error(tree->context)));
    for (size_t i = 0; i < count; i++) {
        unsigned owned = w->owned[i];
        for (size_t k = 0; k < 3; k++)
            if (w->ordered[3 * i + k] == w->ordered[3 * i + (k + 1) % 3])
                owned &= ~(1U << (PAL_FIRST_EDGE + k));
        w->tags[w->order[i]] |= (uint8_t)owned;
    }
    return PALPA_OK;
}

/* A vertex that no triangle has is nobody's twin, and NaN equals nothing. */
static void hide_unused(const palpa_hierarchy *tree, const work *w)
{
    uint32_t *uses = w->twins;
    for (size_t i = 0; i < 3 * (size_t)tree->shape.count; i++)
        uses[w->triangles[i]] = 1;
    for (size_t v = 0; v < tree->info.vertex_count; v++)
        if (!uses[v])
            tree->welds.precise_rest[3 * v] = NAN;
}

static palpa_status weld(palpa_hierarchy *tree, work *w)
{
    palpa_context *context = tree->context;
    pal_welds *welds = &tree->welds;
    const size_t vertex_count = tree->info.vertex_count;
    const palpa_array rest = {.buffer = (welds->rest.size ? welds->rest : tree->vertices).memory,
                              .count = vertex_count,
                              .type = PALPA_FLOAT32};
    if (!welds->precise_rest)
        PAL_TRY(pal_copy_reals(context, rest, 3, "vertices", &welds->precise_rest));
    PAL_TRY(pal_read_triangles(tree, &w->triangles));
    hide_unused(tree, w);
    PAL_TRY(pal_find_twins(welds->precise_rest, vertex_count, w->twins, pal_error(context)));
    PAL_TRY(tag_triangles(tree, w));
    PAL_TRY(pal_upload(context, &welds->first_twins, vertex_count * sizeof *w->twins, w->twins));
    PAL_TRY(pal_upload(context, &welds->tags, tree->shape.count, w->tags));
    for (size_t v = 0; v < vertex_count && !welds->twins; v++)
        if (w->twins[v] != v)
            welds->twins = w->twins;
    w->twins = welds->twins ? NULL : w->twins;
    welds->known = true;
    pal_release(context, &welds->rest);
    free(welds->precise_rest);
    welds->precise_rest = NULL;
    return PALPA_OK;
}

palpa_status pal_find_welds(palpa_hierarchy *tree)
{
    if (tree->welds.known)
        return PALPA_OK;
    const size_t count = tree->shape.count + 1;
    work w = {.twins = calloc(tree->info.vertex_count + 1, sizeof *w.twins),
              .order = calloc(count, sizeof *w.order),
              .ordered = calloc(3 * count, sizeof *w.ordered),
              .owned = calloc(count, 1),
              .tags = calloc(count, 1)};
    const palpa_status status = w.twins && w.order && w.ordered && w.owned && w.tags
                                    ? weld(tree, &w)
                                    : PAL_NO_MEMORY(pal_error(tree->context));
    void *arrays[] = {w.triangles, w.twins, w.order, w.ordered, w.owned, w.tags};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    return status;
}

void pal_release_welds(palpa_hierarchy *tree)
{
    pal_release(tree->context, &tree->welds.rest);
    pal_release(tree->context, &tree->welds.first_twins);
    pal_release(tree->context, &tree->welds.tags);
    pal_release(tree->context, &tree->welds.rings);
    pal_release(tree->context, &tree->welds.ring_lengths);
    pal_release(tree->context, &tree->welds.colours);
    free(tree->welds.twins);
    free(tree->welds.precise_rest);
    tree->welds = (pal_welds){0};
}
