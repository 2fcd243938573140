/* How often a closed mesh winds round each vertex of the other. The chords give the changes along
 * the forest, so one vertex of each tree is enough. That may lie on the surface, where only the
 * nudge can tell: so unless a vertex is clear of the other mesh, a ray is counted exactly. */
#include "depth/pointwise.h"

#define ABOVE_ALL 0x1p28f

enum {
    TRIED = 64 /* vertices of a tree, in the hope that one is clear */
};

typedef struct ray {
    float from[3];
    uint32_t vertex;
} ray;

/* The place of a twig that is outside the other mesh's box, or `end`. */
static size_t find_clear(const palpa_pointwise *p, int side, size_t first, size_t end)
{
    const pal_setting *s = &p->setting;
    const double margin = s->blur + 0x1p-20 * s->largest;
    for (size_t i = first; i < end; i += (end - first) / TRIED + 1) {
        const dvec point = dvec_scale(
            pal_widen(pal_staged_vertex(p, p->surfaces[side].twigs[i].vertex)), 1.0 / s->unit);
        const dvec within = dvec_min(dvec_max(point, s->low[!side]), s->high[!side]);
        if (dvec_largest(dvec_sub(point, within)) > margin)
            return i;
    }
    return end;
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

/* Adds to each ray's vertex what it meets on its way up. */
static void count_rays(palpa_pointwise *p, int side, ray *rays, size_t count)
{
    const pal_shell *other = &p->surfaces[!side];
    qsort(rays, count, sizeof *rays, compare_rays);
    for (size_t slot = 0; slot < other->mesh->shape.count; slot++) {
        const uint32_t *v = other->corners + 3 * slot;
        const float *const f[3] = {pal_staged_vertex(p, v[0]), pal_staged_vertex(p, v[1]),
                                   pal_staged_vertex(p, v[2])};
        const triangle t = {spread_point(f[0]), spread_point(f[1]), spread_point(f[2])};
        const vec3 low = lowest_corner(t), high = highest_corner(t);
        for (const ray *r = rays + first_ray_from(rays, count, low.x);
             r < rays + count && r->from[0] <= high.x; r++)
            if (r->from[1] >= low.y && r->from[1] <= high.y && r->from[2] <= high.z &&
                other->first_chords[slot] != PAL_LEFT_OUT)
                p->windings[r->vertex] -=
                    pal_cross_face(side, r->from, (float[]){r->from[0], r->from[1], ABOVE_ALL}, f);
    }
}

static void sum_tree(palpa_pointwise *p, const pal_twig *twigs, size_t first, size_t end)
{
    for (size_t i = first + 1; i < end; i++)
        p->windings[twigs[i].vertex] += p->windings[twigs[i].parent];
}

palpa_status pal_sum_windings(palpa_pointwise *p, int side)
{
    const pal_shell *s = &p->surfaces[side];
    ray *rays = malloc((s->root_count + 1) * sizeof *rays);
    if (!rays)
        return PAL_NO_MEMORY(pal_error(p->context));
    size_t count = 0;
    for (const uint32_t *root = s->roots; root < s->roots + s->root_count; root++)
        if (find_clear(p, side, root[0], root[1]) == root[1]) {
            rays[count].vertex = s->twigs[*root].vertex;
            memcpy(rays[count].from, pal_staged_vertex(p, rays[count].vertex), sizeof rays->from);
            count++;
        }
    if (count)
        count_rays(p, side, rays, count);
    free(rays);

    for (const uint32_t *root = s->roots; root < s->roots + s->root_count; root++) {
        sum_tree(p, s->twigs, root[0], root[1]);
        const size_t clear = find_clear(p, side, root[0], root[1]);
        const int32_t excess = clear < root[1] ? p->windings[s->twigs[clear].vertex] : 0;
        for (size_t i = root[0]; i < root[1] && excess; i++)
            p->windings[s->twigs[i].vertex] -= excess;
    }
    return PALPA_OK;
}
