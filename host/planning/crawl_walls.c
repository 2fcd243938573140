#include "planning/crawl_walls.h"

#include <stdlib.h>

#include "collision/hierarchy.h"
#include "runtime/array.h"

/* The boxes hold vertices that were rounded to float32. */
#define ROUNDING 0x1p-22

static palpa_status copy_facets(palpa_context *context, palpa_walls walls, pal_wall_tree *tree)
{
    double *vertices = NULL;
    uint32_t *corners = NULL;
    palpa_status status = pal_copy_reals(context, walls.vertices, 3, "vertices", &vertices);
    if (status == PALPA_OK)
        status = pal_copy_indices(context, walls.triangles, 3, walls.vertices.count, "triangles",
                                  &corners);
    for (uint32_t slot = 0; status == PALPA_OK && slot < tree->shape.count; slot++) {
        const uint32_t *of = corners + 3 * (size_t)tree->found[slot];
        const dvec a = dvec_at(vertices, of[0]), b = dvec_at(vertices, of[1]),
                   c = dvec_at(vertices, of[2]);
        const dvec ab = dvec_sub(b, a), ac = dvec_sub(c, a), across = dvec_cross(ab, ac);
        const bool is_sliver = dvec_length(across) < 1e-7 * dvec_length(ab) * dvec_length(ac);
        tree->facets[slot] = (pal_facet){vec3_of(a), vec3_of(b), vec3_of(c),
                                         is_sliver ? zero3() : vec3_of(dvec_direction(across))};
    }
    free(vertices);
    free(corners);
    return status;
}

static palpa_status copy_tree(const palpa_hierarchy *from, palpa_walls walls, pal_wall_tree *tree)
{
    const size_t count = from->shape.count;
    if (!count)
        return PALPA_OK;
    tree->shape = from->shape;
    tree->nodes = malloc(from->nodes.size);
    tree->facets = malloc(count * sizeof *tree->facets);
    tree->found = malloc(count * sizeof *tree->found);
    if (!tree->nodes || !tree->facets || !tree->found)
        return PAL_NO_MEMORY(pal_error(from->context));
    PAL_TRY(pal_read(from->context, from->nodes, 0, from->nodes.size, tree->nodes));
    PAL_TRY(pal_read(from->context, from->names, 0, count * sizeof *tree->found, tree->found));
    return copy_facets(from->context, walls, tree);
}

palpa_status pal_plant_wall_tree(palpa_context *context, palpa_walls walls, pal_wall_tree *tree)
{
    *tree = (pal_wall_tree){0};
    palpa_hierarchy *hierarchy = NULL;
    PAL_TRY(palpa_create_hierarchy(context, walls.vertices, walls.triangles, &hierarchy));
    const palpa_status status = copy_tree(hierarchy, walls, tree);
    palpa_destroy_hierarchy(hierarchy);
    return status;
}

void pal_free_wall_tree(pal_wall_tree *tree)
{
    free(tree->nodes);
    free(tree->facets);
    free(tree->found);
    *tree = (pal_wall_tree){0};
}

/* A hull, with the reach around it. */
typedef struct query {
    const vec3 *points;
    int count;
    double reach;
    vec3 low, high;
} query;

static bool may_reach(const query *q, const pal_facet *facet)
{
    double least = INFINITY, most = -INFINITY;
    for (int i = 0; i < q->count; i++) {
        const double height = dot3(facet->normal, sub3(q->points[i], facet->a));
        least = lesser(least, height);
        most = greater(most, height);
    }
    if (least > q->reach || most < -q->reach)
        return false;
    const vec3 under = sub3(lesser3(facet->a, lesser3(facet->b, facet->c)), q->high);
    const vec3 over = sub3(q->low, greater3(facet->a, greater3(facet->b, facet->c)));
    const vec3 apart = greater3(under, over);
    return greater(apart.x, greater(apart.y, apart.z)) <= 0;
}

static query make_query(const vec3 *points, int count, double reach)
{
    query q = {points, count, reach, points[0], points[0]};
    for (int i = 1; i < count; i++) {
        q.low = lesser3(q.low, points[i]);
        q.high = greater3(q.high, points[i]);
    }
    const double pad = reach + ROUNDING * (reach + greater(largest3(q.low), largest3(q.high)));
    q.low = sub3(q.low, make3(pad, pad, pad));
    q.high = add3(q.high, make3(pad, pad, pad));
    return q;
}

size_t pal_find_facets(pal_wall_tree *tree, const vec3 *points, int count, double reach)
{
    const query q = make_query(points, count, reach);
    const float low[3] = {(float)q.low.x, (float)q.low.y, (float)q.low.z};
    const float high[3] = {(float)q.high.x, (float)q.high.y, (float)q.high.z};
    uint32_t stack[PAL_WIDTH * (PAL_MAX_LEVELS + 1)] = {0};
    size_t found = 0;
    for (size_t depth = tree->shape.count > 0; depth;) {
        const uint32_t n = stack[--depth];
        if (n >= tree->shape.first_leaf) {
            const uint32_t first = PAL_WIDTH * (n - tree->shape.first_leaf);
            for (uint32_t slot = first; slot < first + PAL_WIDTH && slot < tree->shape.count;
                 slot++)
                if (may_reach(&q, &tree->facets[slot]))
                    tree->found[found++] = slot;
            continue;
        }
        const pal_node *node = &tree->nodes[n];
        int meets[PAL_WIDTH];
        for (int k = 0; k < PAL_WIDTH; k++)
            meets[k] = (node->min[0][k] <= high[0]) & (node->max[0][k] >= low[0]) &
                       (node->min[1][k] <= high[1]) & (node->max[1][k] >= low[1]) &
                       (node->min[2][k] <= high[2]) & (node->max[2][k] >= low[2]);
        for (uint32_t k = 0; k < PAL_WIDTH; k++) {
            stack[depth] = PAL_WIDTH * n + 1 + k;
            depth += (size_t)meets[k];
        }
    }
    return found;
}

closest pal_segment_to_facet(vec3 p, vec3 q, const pal_facet *facet)
{
    const vec3 a = facet->a, b = facet->b, c = facet->c;
    if (segment_pierces_triangle(p, q, a, b, c))
        return make_closest(zero3(), 0, 0);
    closest from_p = point_to_triangle(p, a, b, c), from_q = point_to_triangle(q, a, b, c);
    from_p.s = 0;
    from_q.s = 1;
    /* An end is the nearest if the rest leads away from the facet. */
    const vec3 along = sub3(q, p);
    if (dot3(from_q.offset, along) <= 0)
        return from_q;
    if (dot3(from_p.offset, along) >= 0)
        return from_p;
    const closest rim = nearer(segment_to_segment(p, q, a, b), segment_to_segment(p, q, b, c));
    return nearer(nearer(from_q, from_p), nearer(rim, segment_to_segment(p, q, c, a)));
}

double pal_wall_distance(pal_wall_tree *tree, vec3 p, vec3 q, double reach)
{
    double squared = reach * reach;
    for (size_t i = pal_find_facets(tree, (const vec3[]){p, q}, 2, reach); i--;)
        squared =
            lesser(squared, pal_segment_to_facet(p, q, &tree->facets[tree->found[i]]).squared);
    return squared < reach * reach ? sqrt(squared) : reach;
}
