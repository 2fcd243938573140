/* A better order for the triangles of a tree that will be searched many times. The curve's leaves
 * straggle. Halving the mesh again and again, along whichever axis gives the smallest boxes, leaves
 * a third to two thirds of the pairs of leaves, at thirty times the cost of a build. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/internal.h"
#include "collision/records.h"

/* The low sides, and the high ones negated, so that joining two is one minimum. */
typedef struct bounds {
    float sides[8];
} bounds;

typedef struct work {
    double *vertices;
    uint32_t *triangles;
    bounds *boxes;
    uint32_t *along[3]; /* each part's triangles, in order along that axis */
    uint32_t *spare;    /* three for each slot */
    bool *is_late;
    size_t run; /* triangles that stay together, and count here as one */
} work;

static void box_triangles(const work *w, size_t count)
{
    for (size_t t = 0; t < count; t++)
        for (size_t axis = 0; axis < 3; axis++) {
            double low = INFINITY, high = -INFINITY;
            for (size_t i = 3 * w->run * t; i < 3 * w->run * (t + 1); i++) {
                const double x = w->vertices[3 * (size_t)w->triangles[i] + axis];
                low = x < low ? x : low, high = x > high ? x : high;
            }
            w->boxes[t].sides[axis] = (float)low;
            w->boxes[t].sides[4 + axis] = (float)-high;
        }
}

static void sort_along(const work *w, size_t count, size_t axis)
{
    for (size_t t = 0; t < count; t++) {
        const uint32_t bits = as_uint(w->boxes[t].sides[axis] - w->boxes[t].sides[4 + axis]);
        w->spare[2 * t] = bits >> 31 ? ~bits : bits | 0x80000000U; /* in the order of the floats */
        w->spare[2 * t + 1] = (uint32_t)t;
    }
    pal_sort_records(&(pal_records){2 * sizeof(uint32_t), 2, .items = w->spare, count});
    for (size_t t = 0; t < count; t++)
        w->along[axis][t] = w->spare[2 * t + 1];
}

/* The sum of the sides of the box around some triangles. */
static float girth_of(const bounds *boxes, const uint32_t *triangles, size_t count)
{
    bounds all = boxes[triangles[0]];
    for (size_t i = 1; i < count; i++)
        for (int k = 0; k < 8; k++) {
            const float side = boxes[triangles[i]].sides[k];
            all.sides[k] = side < all.sides[k] ? side : all.sides[k];
        }
    const float *s = all.sides;
    return -((s[0] + s[4]) + (s[1] + s[5]) + (s[2] + s[6]));
}

/* Parts `count` triangles from `first` on into `early` ones and the rest. */
static void halve(const work *w, size_t first, size_t count, size_t early)
{
    size_t best = 0;
    float least = INFINITY;
    for (size_t axis = 0; axis < 3; axis++) {
        const uint32_t *part = w->along[axis] + first;
        const float girth =
            girth_of(w->boxes, part, early) + girth_of(w->boxes, part + early, count - early);
        if (girth < least)
            least = girth, best = axis;
    }
    for (size_t i = 0; i < count; i++)
        w->is_late[w->along[best][first + i]] = i >= early;
    for (size_t axis = (best + 1) % 3; axis != best; axis = (axis + 1) % 3) {
        uint32_t *part = w->along[axis] + first;
        size_t earlies = 0, lates = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t t = part[i];
            part[earlies] = w->spare[lates] = t;
            lates += w->is_late[t];
            earlies += !w->is_late[t];
        }
        memcpy(part + early, w->spare, lates * sizeof *part);
    }
}

/* The first part is a power of two, as the nodes are. */
// NOLINTNEXTLINE(misc-no-recursion): once for each bit of the count
static void split(const work *w, size_t first, size_t count)
{
    if (count <= 1 || count * w->run <= PAL_WIDTH)
        return;
    const size_t early = (size_t)1 << (pal_bits_for(count) - 1);
    halve(w, first, count, early);
    split(w, first, early);
    split(w, first + early, count - early);
}

static palpa_status refine(palpa_hierarchy *tree, work *w, size_t slots)
{
    palpa_context *context = tree->context;
    const size_t count = tree->shape.count;
    const palpa_array vertices = {
        .buffer = tree->vertices.memory, .count = tree->info.vertex_count, .type = PALPA_FLOAT32};
    PAL_TRY(pal_copy_reals(context, vertices, 3, "vertices", &w->vertices));
    PAL_TRY(pal_read_triangles(tree, &w->triangles));
    w->run = (size_t)1 << 2 * tree->finest;
    box_triangles(w, count / w->run);
    for (size_t axis = 0; axis < 3; axis++)
        sort_along(w, count / w->run, axis);
    split(w, 0, count / w->run);

    uint32_t *names = w->along[0];
    for (size_t slot = count; slot-- > 0;)
        names[slot] = (uint32_t)(names[slot >> 2 * tree->finest] * w->run + (slot & (w->run - 1)));
    for (size_t slot = 0; slot < slots; slot++) {
        names[slot] = names[slot < count ? slot : count - 1];
        memcpy(w->spare + 3 * slot, w->triangles + 3 * (size_t)names[slot], 3 * sizeof *names);
    }
    tree->refined_stamp = tree->order_stamp = pal_new_stamp(context);
    PAL_TRY(pal_write(context, tree->names, 0, slots * sizeof *names, names));
    PAL_TRY(pal_write(context, tree->corners, 0, 3 * slots * sizeof *names, w->spare));
    /* A rebuild goes back to the curve, and so is no gain until this order is looser than that. */
    double looseness = 0;
    PAL_TRY(pal_fit_tree(tree, &looseness));
    tree->built_looseness = tree->finest ? looseness : fmin(tree->built_looseness, 1.5 * looseness);
    return PALPA_OK;
}

static palpa_status reorder(palpa_hierarchy *tree)
{
    const size_t slots = PAL_WIDTH * pal_blocks(tree->shape.count, PAL_WIDTH);
    uint32_t *orders = calloc(6 * slots, sizeof *orders);
    work w = {.boxes = calloc(slots, sizeof *w.boxes), .is_late = calloc(slots, sizeof *w.is_late)};
    palpa_status status = PALPA_OK;
    if (orders && w.boxes && w.is_late) {
        for (size_t axis = 0; axis < 3; axis++)
            w.along[axis] = orders + axis * slots;
        w.spare = orders + 3 * slots;
        status = refine(tree, &w, slots);
    } else
        status = PAL_NO_MEMORY(pal_error(tree->context));
    void *arrays[] = {orders, w.boxes, w.is_late, w.vertices, w.triangles};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    return status;
}

palpa_status pal_refine_tree(palpa_hierarchy *tree)
{
    const bool is_done = tree->refined_stamp == tree->order_stamp || tree->shape.count <= PAL_WIDTH;
    return is_done ? PALPA_OK : reorder(tree);
}

palpa_status pal_order_levels(palpa_hierarchy *tree)
{
    return tree->shape.count ? reorder(tree) : PALPA_OK;
}
