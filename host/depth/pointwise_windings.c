/* How often one mesh winds round points of the other. An open one is asked on the device.
 *
 * For a closed one it is found for each vertex. The chords give the changes along the forest, so
 * one vertex of each tree is enough. That may lie on the surface, where only the nudge can tell: so
 * unless a vertex is clear of the other mesh, a ray is counted exactly. */
#include <float.h>

#include "depth/pointwise.h"
#include "palpa/inside.h"

#define ABOVE_ALL 0x1p28f

/* Just beside a flat sheet the winding number rounds to either side of a half, so inside takes a
 * little more. It is found roughly, and then finely where that leaves a doubt. */
#define LEAST_INSIDE 0.52
#define ROUGHLY 0.25
#define FINELY 0.01

enum {
    TRIED = 64 /* vertices of a tree, in the hope that one is clear */
};

typedef struct ray {
    float from[3];
    uint32_t root;
    int32_t winding;
} ray;

/* The rank of a vertex of the tree that is outside the other mesh's box, or PAL_NONE. */
static uint32_t find_clear(const palpa_pointwise *p, int side, pal_twig root)
{
    const pal_shell *own = &p->surfaces[side];
    const pal_setting *s = &p->setting;
    const double margin = s->blur + 0x1p-20 * s->largest;
    for (uint32_t i = root.rank; i < root.end; i += (root.end - root.rank) / TRIED + 1) {
        const dvec point = dvec_scale(
            pal_widen(pal_staged_vertex(p, own->ranked[i - own->first_vertex])), 1.0 / s->unit);
        const dvec within = dvec_min(dvec_max(point, s->low[!side]), s->high[!side]);
        if (dvec_largest(dvec_sub(point, within)) > margin)
            return i;
    }
    return PAL_NONE;
}

static int compare_rays(const void *a, const void *b)
{
    const float x = ((const ray *)a)->from[0], y = ((const ray *)b)->from[0];
    return (x > y) - (x < y);
}

static size_t first_ray_from(const ray *rays, size_t count, float x)
{
    size_t first = 0;
    while (count > 0) {
        const size_t half = count / 2;
        const bool before = rays[first + half].from[0] < x;
        first += before ? half + 1 : 0;
        count = before ? count - half - 1 : half;
    }
    return first;
}

/* Whether a group of a mesh's slots may reach from `least` to `most` in x, once it is placed. */
static bool may_reach(const palpa_pointwise *p, int side, size_t group, float least, float most)
{
    const pal_setting *s = &p->setting;
    if (!p->surfaces[side].boxes)
        return true;
    const pal_node *node = p->surfaces[side].boxes + group / PAL_WIDTH;
    const float *row = s->placements[side].rows;
    double low = row[3], high = low, size = fabs(low);
    for (int k = 0; k < 3; k++) {
        const double a = (double)row[k] * node->min[k][group % PAL_WIDTH];
        const double b = (double)row[k] * node->max[k][group % PAL_WIDTH];
        low += a < b ? a : b;
        high += a < b ? b : a;
        size += fabs(a) + fabs(b);
    }
    const double margin = 0x1p-20 * (size + s->largest) + FLT_MIN;
    return (low - margin) * s->unit <= most && (high + margin) * s->unit >= least;
}

/* Gives each ray the winding number of its start, from what it meets on its way up. */
static void count_rays(palpa_pointwise *p, int side, ray *rays, size_t count)
{
    const pal_shell *other = &p->surfaces[!side];
    qsort(rays, count, sizeof *rays, compare_rays);
    const float least = rays->from[0], most = rays[count - 1].from[0];
    for (size_t slot = 0; slot < other->mesh->shape.count; slot++) {
        if (slot % PAL_GROUP_SLOTS == 0 &&
            !may_reach(p, !side, slot / PAL_GROUP_SLOTS, least, most)) {
            slot += PAL_GROUP_SLOTS - 1;
            continue;
        }
        const uint32_t *v = other->corners + 3 * slot;
        const float *const f[3] = {pal_staged_vertex(p, v[0]), pal_staged_vertex(p, v[1]),
                                   pal_staged_vertex(p, v[2])};
        if (((f[0][0] < least) & (f[1][0] < least) & (f[2][0] < least)) |
            ((f[0][0] > most) & (f[1][0] > most) & (f[2][0] > most)))
            continue;
        const triangle t = {spread_point(f[0]), spread_point(f[1]), spread_point(f[2])};
        const vec3 low = lowest_corner(t), high = highest_corner(t);
        for (ray *r = rays + first_ray_from(rays, count, low.x);
             r < rays + count && r->from[0] <= high.x; r++)
            if (r->from[1] >= low.y && r->from[1] <= high.y && r->from[2] <= high.z &&
                other->first_chords[slot] != PAL_LEFT_OUT)
                r->winding -=
                    pal_cross_face(side, r->from, (float[]){r->from[0], r->from[1], ABOVE_ALL}, f);
    }
}

/* Shifts the numbers of a tree so that one rank has that number. */
static void anchor_tree(int32_t *windings, pal_twig root, uint32_t rank, int32_t winding)
{
    const int32_t excess = windings[rank] - winding;
    for (size_t i = excess ? root.rank : root.end; i < root.end; i++)
        windings[i] -= excess;
}

static palpa_status anchor_forest(palpa_pointwise *p, int side, ray **rays)
{
    const pal_shell *s = &p->surfaces[side];
    size_t count = 0, room = 0;
    for (size_t i = 0; i < s->rank_count; i = p->twigs[s->ranked[i]].end - s->first_vertex) {
        const uint32_t root = s->ranked[i], clear = find_clear(p, side, p->twigs[root]);
        if (clear != PAL_NONE) {
            anchor_tree(p->windings, p->twigs[root], clear, 0);
            continue;
        }
        if (!PAL_FIND_ROOM(*rays, room, count + 1))
            return PAL_NO_MEMORY(pal_error(p->context));
        const float *from = pal_staged_vertex(p, root);
        (*rays)[count++] = (ray){{from[0], from[1], from[2]}, root, 0};
    }
    if (count)
        count_rays(p, side, *rays, count);
    for (size_t i = 0; i < count; i++) {
        const pal_twig root = p->twigs[(*rays)[i].root];
        anchor_tree(p->windings, root, root.rank, (*rays)[i].winding);
    }
    return PALPA_OK;
}

palpa_status pal_sum_windings(palpa_pointwise *p)
{
    int32_t *windings = p->windings, sum = 0;
    for (size_t rank = 0, count = p->vertex_count; rank < count; rank++)
        windings[rank] = sum += windings[rank];
    ray *rays[2] = {NULL, NULL};
    palpa_status status = PALPA_OK;
    for (int side = 0; side < 2 && status == PALPA_OK; side++)
        status = pal_is_closed(&p->surfaces[!side]) ? anchor_forest(p, side, &rays[side]) : status;
    free(rays[0]);
    free(rays[1]);
    return status;
}

/* `places` has the place in `verdicts` of each middle that is still in doubt. */
static palpa_status judge_in_turns(palpa_pointwise *p, palpa_hierarchy *mesh, float *numbers,
                                   uint32_t *places)
{
    size_t count = p->middle_count;
    for (uint32_t i = 0; i < count; i++)
        places[i] = i;
    for (int turn = 0; turn < 2 && count; turn++) {
        PAL_TRY(palpa_find_winding_numbers(mesh, palpa_doubles(p->middles, count),
                                           turn ? FINELY : ROUGHLY, palpa_floats(numbers, count)));
        const size_t asked = count;
        count = 0;
        for (size_t i = 0; i < asked; i++) {
            p->verdicts[places[i]] = fabsf(numbers[i]) > LEAST_INSIDE;
            if (fabs(fabsf(numbers[i]) - LEAST_INSIDE) > ROUGHLY)
                continue;
            dvec_put(p->middles, count, dvec_at(p->middles, i));
            places[count++] = places[i];
        }
    }
    return PALPA_OK;
}

palpa_status pal_judge_middles(palpa_pointwise *p, palpa_hierarchy *mesh)
{
    float *numbers = calloc(p->middle_count + 1, sizeof *numbers);
    uint32_t *places = calloc(p->middle_count + 1, sizeof *places);
    const palpa_status status =
        numbers && places && PAL_FIND_ROOM(p->verdicts, p->verdict_room, p->middle_count)
            ? judge_in_turns(p, mesh, numbers, places)
            : PAL_NO_MEMORY(pal_error(p->context));
    free(numbers);
    free(places);
    return status;
}
