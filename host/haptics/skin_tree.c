/* Trees of boxes and cones over a skin's features. */
#include <stdlib.h>

#include "haptics/skin.h"
#include "runtime/error.h"

typedef struct seed {
    float place[3];
    uint32_t feature;
} seed;

typedef struct stretch {
    size_t node, first, count, depth;
} stretch;

static void narrow(float to[3], dvec a)
{
    to[0] = (float)a.x, to[1] = (float)a.y, to[2] = (float)a.z;
}

/* With a margin for the rounding to floats. */
static inline void set_box(pal_skin_node *node, dvec low, dvec high)
{
    const double margin = 1.5e-7 * (dvec_largest(low) + dvec_largest(high));
    const dvec half = pal_along((dvec){margin, margin, margin}, dvec_sub(high, low), 0.5);
    narrow(node->center, dvec_scale(dvec_add(low, high), 0.5));
    narrow(node->half, half);
    node->radius = (float)dvec_length(half);
}

static void set_cone(pal_skin_node *node, pal_cone cone)
{
    narrow(node->axis, cone.axis);
    node->cosine = (float)cone.cosine, node->sine = (float)cone.sine;
}

static inline void fit_leaf(const pal_skin *skin, int kind, const pal_feature *feature,
                            pal_skin_node *node)
{
    dvec low = dvec_at(skin->points, feature->vertex[0]), high = low;
    for (int k = 1; k <= kind; k++) {
        const dvec point = dvec_at(skin->points, feature->vertex[k]);
        low = dvec_min(low, point), high = dvec_max(high, point);
    }
    set_box(node, low, high);
}

static void fit_parent(pal_skin_node *node, const pal_skin_node *a, const pal_skin_node *b)
{
    const dvec centers[2] = {pal_widen(a->center), pal_widen(b->center)};
    const dvec halves[2] = {pal_widen(a->half), pal_widen(b->half)};
    set_box(node, dvec_min(dvec_sub(centers[0], halves[0]), dvec_sub(centers[1], halves[1])),
            dvec_max(dvec_add(centers[0], halves[0]), dvec_add(centers[1], halves[1])));
}

static pal_cone cone_of(const pal_skin_node *node)
{
    return (pal_cone){dvec_direction(pal_widen(node->axis)), node->cosine, node->sine};
}

/* Angles are added as complex numbers, in the plane of the two axes. */
static pal_cone join_cones(pal_cone a, pal_cone b)
{
    if (a.cosine == 0 || b.cosine == 0)
        return a.cosine == 0 ? a : b;
    if (dvec_dot(a.axis, b.axis) < 0)
        b.axis = dvec_scale(b.axis, -1);
    const double cosine = dvec_dot(a.axis, b.axis);
    const dvec aside = pal_along(b.axis, a.axis, -cosine);
    const double sine = dvec_length(aside);
    const double far_x = cosine * b.cosine - sine * b.sine;
    const double far_y = sine * b.cosine + cosine * b.sine;
    if (far_x > 0 && far_y <= a.sine)
        return a;
    if (cosine * a.cosine > sine * a.sine && sine * a.cosine + cosine * a.sine <= b.sine)
        return b;
    /* From a's rim on the side away from b, to b's far rim. */
    const dvec sum = {far_x + a.cosine, far_y - a.sine, 0}, middle = dvec_direction(sum);
    const double half_cosine = dvec_length(sum) / 2;
    if (far_y * a.cosine + far_x * a.sine < 0 || half_cosine < 0.05)
        return (pal_cone){a.axis, 0, 1};
    return (pal_cone){pal_along(dvec_scale(a.axis, middle.x), dvec_direction(aside), middle.y),
                      half_cosine, middle.y * a.cosine + middle.x * a.sine};
}

pal_skin_node pal_skin_leaf(const pal_skin *skin, int kind, const pal_feature *feature)
{
    pal_skin_node node = {0};
    pal_cone cone;
    if (kind == PAL_CORNERS)
        pal_corner_cone(skin, skin->twin[feature->vertex[0]], &cone);
    else
        cone = pal_feature_cone(skin, kind, feature);
    fit_leaf(skin, kind, feature, &node);
    set_cone(&node, cone);
    return node;
}

/* At the middle of the widest side. Returns how many come first. */
static size_t split(seed *seeds, size_t count)
{
    dvec low = pal_widen(seeds[0].place), high = low;
    for (size_t i = 1; i < count; i++) {
        const dvec place = pal_widen(seeds[i].place);
        low = dvec_min(low, place), high = dvec_max(high, place);
    }
    const dvec size = dvec_sub(high, low);
    const int axis = size.x == dvec_largest(size) ? 0 : size.y >= size.z ? 1 : 2;
    float middle[3];
    narrow(middle, pal_along(low, size, 0.5));
    size_t before = 0;
    for (size_t i = 0; i < count; i++) {
        const seed moved = seeds[i];
        seeds[i] = seeds[before], seeds[before] = moved;
        before += moved.place[axis] < middle[axis];
    }
    return before > 0 && before < count ? before : count / 2;
}

static void branch(const pal_skin *skin, pal_skin_tree *tree, seed *seeds)
{
    stretch stack[PAL_SKIN_DEPTH + 1] = {{0, 0, tree->count, 0}};
    for (size_t top = 1; top > 0;) {
        const stretch s = stack[--top];
        pal_skin_node *node = &tree->nodes[s.node];
        if (s.count == 1) {
            *node = pal_skin_leaf(skin, tree->kind, &tree->features[seeds[s.first].feature]);
            node->feature = seeds[s.first].feature;
            continue;
        }
        const size_t left =
            s.depth + 33 < PAL_SKIN_DEPTH ? split(seeds + s.first, s.count) : s.count / 2;
        node->second = (uint32_t)(s.node + 2 * left);
        stack[top++] = (stretch){node->second, s.first + left, s.count - left, s.depth + 1};
        stack[top++] = (stretch){s.node + 1, s.first, left, s.depth + 1};
    }
}

palpa_status pal_grow_skin_tree(const pal_skin *skin, pal_skin_tree *tree, palpa_error *error)
{
    if (tree->count == 0)
        return PALPA_OK;
    tree->nodes = calloc(2 * tree->count, sizeof *tree->nodes);
    seed *seeds = tree->nodes ? calloc(tree->count, sizeof *seeds) : NULL;
    if (!seeds)
        return PAL_NO_MEMORY(error);
    for (size_t i = 0; i < tree->count; i++) {
        pal_skin_node leaf;
        fit_leaf(skin, tree->kind, &tree->features[i], &leaf);
        seeds[i] = (seed){{leaf.center[0], leaf.center[1], leaf.center[2]}, (uint32_t)i};
    }
    branch(skin, tree, seeds);
    free(seeds);
    for (size_t i = 2 * tree->count - 1; i-- > 0;) {
        pal_skin_node *node = &tree->nodes[i];
        if (!node->second)
            continue;
        fit_parent(node, node + 1, &tree->nodes[node->second]);
        set_cone(node, join_cones(cone_of(node + 1), cone_of(&tree->nodes[node->second])));
    }
    return PALPA_OK;
}

void pal_fit_skin_tree(const pal_skin *skin, pal_skin_tree *tree)
{
    for (size_t i = tree->count ? 2 * tree->count - 1 : 0; i-- > 0;) {
        pal_skin_node *node = &tree->nodes[i];
        if (node->second)
            fit_parent(node, node + 1, &tree->nodes[node->second]);
        else
            fit_leaf(skin, tree->kind, &tree->features[node->feature], node);
    }
}
