/* What a search for depth keeps of one mesh on the host. */
#ifndef PAL_DEPTH_PIECE_H
#define PAL_DEPTH_PIECE_H

#include "collision/internal.h"

/* Zeroed but for `tree`, it is empty. */
typedef struct pal_piece {
    palpa_hierarchy *tree;
    uint64_t stamp; /* the tree's place_stamp for which the rest holds */
    double *vertices;
    uint32_t *triangles; /* of vertices at one place, these have the first */
    uint32_t *seeds;     /* a vertex of each connected part */
    size_t seed_count;
    uint32_t filling; /* as in kernels/depth/probe_layout.h */
    double outward;   /* 1, or -1 if it is inside out; 0 if it has no known inside */
    dvec centre;
    double inertia[6]; /* about the centre, for a mass of 1 */
    double radius;     /* from the centre */
} pal_piece;

/* Brings it up to date with its tree, which it also prepares. Says whether that took anything. */
palpa_status pal_update_piece(pal_piece *piece, bool *has_changed);

void pal_free_piece(pal_piece *piece);

static inline dvec pal_corner_of(const pal_piece *piece, uint32_t number, size_t corner)
{
    return dvec_at(piece->vertices, piece->triangles[3 * (size_t)number + corner]);
}

#endif
