/* Cuts a surface into compact patches and groups, bone by bone. */
#include <stdlib.h>

#include "dynamics/layered/touch_pool.h"
#include "geometry/vector.h"

enum {
    WIDTH = PAL_TOUCH_WIDTH
};

typedef struct item {
    double key;
    uint32_t triangle;
    dvec centre;
} item;

static int by_key(const void *first, const void *second)
{
    const item *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->triangle > b->triangle) - (a->triangle < b->triangle);
}

/* Halves the items across their longest side, down to patches, and parts no group that it need
 * not. Puts each patch's middle triangle first. */
// NOLINTNEXTLINE(misc-no-recursion): each level halves the count
static void split(item *items, size_t count)
{
    dvec low = items[0].centre, high = low;
    for (size_t i = 1; i < count; i++)
        low = dvec_min(low, items[i].centre), high = dvec_max(high, items[i].centre);
    const dvec size = dvec_sub(high, low), middle = dvec_scale(dvec_add(low, high), 0.5);
    const double longest = dvec_largest(size);
    for (size_t i = 0; i < count; i++) {
        const dvec c = dvec_sub(items[i].centre, middle);
        items[i].key = count <= WIDTH      ? dvec_dot(c, c)
                       : size.x == longest ? c.x
                       : size.y == longest ? c.y
                                           : c.z;
    }
    qsort(items, count, sizeof *items, by_key);
    if (count <= WIDTH)
        return;
    const size_t unit = count > (size_t)WIDTH * WIDTH ? WIDTH * WIDTH : WIDTH;
    const size_t half = (count + unit - 1) / unit / 2 * unit;
    split(items, half);
    split(items + half, count - half);
}

/* How many items, from the first on, have its bone. */
static size_t count_alike(const item *items, size_t count)
{
    size_t alike = 1;
    while (alike < count && items[alike].key == items[0].key)
        alike++;
    return alike;
}

static size_t whole_patches(size_t count)
{
    return (count + WIDTH - 1) / WIDTH * WIDTH;
}

palpa_status pal_order_patches(pal_touch_mesh *mesh, const uint32_t *bones, palpa_error *error)
{
    const size_t count = mesh->triangle_count;
    item *items = malloc((count + 1) * sizeof *items);
    if (!items)
        return PAL_NO_MEMORY(error);
    for (size_t t = 0; t < count; t++) {
        const uint32_t *v = mesh->triangles + 3 * t;
        const dvec two = dvec_add(dvec_at(mesh->points, v[0]), dvec_at(mesh->points, v[1]));
        const uint32_t bone = !bones ? 0 : bones[v[1]] == bones[v[2]] ? bones[v[1]] : bones[v[0]];
        items[t] = (item){bone, (uint32_t)t, dvec_add(two, dvec_at(mesh->points, v[2]))};
    }
    qsort(items, count, sizeof *items, by_key);
    for (size_t first = 0, alike = 0; first < count; first += alike) {
        alike = count_alike(items + first, count - first);
        mesh->slot_count += whole_patches(alike);
    }

    mesh->order = calloc(mesh->slot_count + 1, sizeof *mesh->order);
    for (size_t first = 0, alike = 0, slot = 0; mesh->order && first < count; first += alike) {
        alike = count_alike(items + first, count - first);
        split(items + first, alike);
        for (size_t i = 0; i < whole_patches(alike); i++)
            mesh->order[slot++] = i < alike ? items[first + i].triangle : PALPA_NO_TRIANGLE;
    }
    free(items);
    mesh->slots = calloc(count + 1, sizeof *mesh->slots);
    if (!mesh->order || !mesh->slots)
        return PAL_NO_MEMORY(error);
    for (size_t slot = 0; slot < mesh->slot_count; slot++)
        if (mesh->order[slot] != PALPA_NO_TRIANGLE)
            mesh->slots[mesh->order[slot]] = (uint32_t)slot;
    return PALPA_OK;
}
