/* The inside of a skin: its corners, creases and faces, each kind in a tree of its own.
 *
 * The cone of a feature holds the directions in which it is the surface's foremost point. Vertices
 * and edges inside flat parts, and saddles, are never the first to touch, so they are left out. */
#ifndef PAL_HAPTICS_SKIN_H
#define PAL_HAPTICS_SKIN_H

#include "geometry/topology.h"
#include "haptics/approach.h"
#include "palpa/contact.h"

/* rad: a smaller bend is taken for the rounding of a flat part's coordinates. */
#define PAL_FLAT 2e-4

enum {
    PAL_CORNERS,
    PAL_CREASES,
    PAL_FACES,
    PAL_SKIN_DEPTH = 72 /* no tree is deeper */
};

/* Has kind + 1 vertices. An edge's are followed by the far vertices of the faces on each side. */
typedef struct pal_feature {
    uint32_t vertex[4]; /* then PALPA_NO_VERTEX */
} pal_feature;

/* The directions near the axis or near its opposite, so that winding does not matter. A cosine of
 * 0 takes in all. */
typedef struct pal_cone {
    dvec axis;
    double cosine, sine;
} pal_cone;

/* A box and a cone round some features. The first child follows its parent. */
typedef struct pal_skin_node {
    float center[3], half[3], radius;
    float axis[3], cosine, sine;
    uint32_t second; /* 0 in a leaf */
    uint32_t feature;
} pal_skin_node;

typedef struct pal_skin_tree {
    int kind;
    size_t count; /* of features */
    pal_feature *features;
    pal_skin_node *nodes;
} pal_skin_tree;

struct pal_skin {
    size_t point_count;
    double *points;
    uint32_t *twin;       /* the first point at each one's place */
    pal_lists neighbours; /* of the first twins */
    uint32_t *across;     /* for the edge from each corner to the next: the vertex beyond it */
    uint8_t *owned;       /* as from pal_assign_features() */
    pal_skin_tree trees[3];
    bool is_deformed; /* then only the boxes of the faces' tree hold */
    struct pal_approach_space *space;
};

static inline dvec pal_widen(const float a[3])
{
    return (dvec){a[0], a[1], a[2]};
}

static inline dvec pal_along(dvec a, dvec b, double s)
{
    return dvec_add(a, dvec_scale(b, s));
}

/* The cone of an edge or a face, or a wider one. */
pal_cone pal_feature_cone(const pal_skin *skin, int kind, const pal_feature *feature);

/* The cone of a first twin, or a wider one. Returns false if it is empty. */
bool pal_corner_cone(const pal_skin *skin, uint32_t vertex, pal_cone *cone);

/* The direction, square to the edge from a to b, in which its face with c leaves it; or zero. */
dvec pal_wing(const pal_skin *skin, uint32_t a, uint32_t b, uint32_t c);

/* How steeply the surface rises from a feature towards `way`, as a sine: not above 0 in its cone.
 * *is_hollow tells whether it does so on average. */
double pal_rise(const pal_skin *skin, int kind, const pal_feature *feature, dvec way,
                bool *is_hollow);

/* Makes the nodes for the tree's features. */
palpa_status pal_grow_skin_tree(const pal_skin *skin, pal_skin_tree *tree, palpa_error *error);

/* Fits the boxes, but not the cones, to the skin's points. */
void pal_fit_skin_tree(const pal_skin *skin, pal_skin_tree *tree);

/* For one feature, with its present box and cone. */
pal_skin_node pal_skin_leaf(const pal_skin *skin, int kind, const pal_feature *feature);

#endif
