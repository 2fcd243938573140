/* What a search for depth keeps of one mesh on the host. */
#ifndef PAL_DEPTH_PIECE_H
#define PAL_DEPTH_PIECE_H

#include "collision/internal.h"
#include "geometry/topology.h"

/* Zeroed but for `tree`, it is empty. */
typedef struct pal_piece {
    palpa_hierarchy *tree;
    uint64_t stamp; /* the tree's place_stamp for which the rest holds */
    double *vertices;
    /* Of vertices at one place, these have the first. Any that faced against their neighbours have
     * been turned over. */
    uint32_t *triangles;
    uint32_t *across; /* for each corner: the far corner of the triangle beyond the opposite edge */
    int8_t *signs;    /* for each: -1 if it was, and 0 if its part is no solid; else 1 */
    uint32_t *seeds;  /* a vertex of each connected part */
    size_t seed_count;
    bool has_solid, has_turned, has_repeats, is_convex;
    double outward; /* 1, or -1, if all parts are solids that face outward, or inward; else 0 */
    dvec centre;
    double inertia[6];    /* about the centre, for a mass of 1 */
    double radius;        /* from the centre */
    uint32_t farthest;    /* the vertex that is so far */
    pal_lists neighbours; /* of each vertex, if it is convex */
} pal_piece;

/* Brings it up to date with its tree, which has triangles, and prepares that. Says whether that
 * took anything. */
palpa_status pal_update_piece(pal_piece *piece, bool *has_changed);

void pal_free_piece(pal_piece *piece);

static inline dvec pal_corner_of(const pal_piece *piece, uint32_t number, size_t corner)
{
    return dvec_at(piece->vertices, piece->triangles[3 * (size_t)number + corner]);
}

/* The normal, times twice the area. */
static inline dvec pal_span_of(const pal_piece *piece, uint32_t number)
{
    const dvec a = pal_corner_of(piece, number, 0);
    return dvec_cross(dvec_sub(pal_corner_of(piece, number, 1), a),
                      dvec_sub(pal_corner_of(piece, number, 2), a));
}

/* Whether the surface bends by more than rounding at the edge opposite a corner, to the side `way`:
 * 1 for that of the normal, or -1. */
bool pal_bends(const pal_piece *piece, uint32_t number, size_t corner, double way);

#endif
