/* Tets while they are being improved. Each face of the boundary makes a tet with one vertex that
 * stands for all the outside, so the same changes serve the boundary and the inside. */
#ifndef PAL_MESHING_DRAFT_H
#define PAL_MESHING_DRAFT_H

#include "meshing/shape.h"
#include "palpa/mesh.h"

#define PAL_OUTSIDE UINT32_MAX

enum {
    PAL_DIRE = 12,    /* the badness past which a tet's shape matters more than the surface */
    PAL_MAX_STAR = 72 /* tets at a vertex; a node has 24, and cuts at most double that */
};

typedef struct pal_draft_vertex {
    dvec place;
    uint32_t star[PAL_MAX_STAR], count; /* 0 once it is gone */
    bool on_boundary;
} pal_draft_vertex;

typedef struct pal_draft_tet {
    uint32_t corners[4]; /* PAL_OUTSIDE comes last; a tet that is gone has it first */
    float badness;       /* 0 for those two kinds */
} pal_draft_tet;

/* Zeroed is empty. */
typedef struct pal_draft {
    double size, least_edges; /* of a cell, and for pal_tet_badness() */
    pal_draft_vertex *vertices;
    pal_draft_tet *tets;
    size_t vertex_count, tet_count, tet_room;
} pal_draft;

/* How wary of a vertex to be, for having brought the boundary near itself. */
typedef enum pal_caution {
    PAL_FREE,
    PAL_WARY,  /* it backs away, and its triangles stay */
    PAL_FROZEN /* it does not move either */
} pal_caution;

/* What the surface asks of a vertex. At `from` + d it costs d.(stiffness d) + 2 slope.d. */
typedef struct pal_tether {
    dvec from, stiffness[3], slope;
    bool exact; /* its triangles lie in the surface, and are to stay there */
    uint8_t caution;
} pal_tether;

static inline bool pal_is_face(const pal_draft_tet *tet)
{
    return tet->corners[3] == PAL_OUTSIDE && tet->corners[0] != PAL_OUTSIDE;
}

static inline bool pal_has_corner(const uint32_t corners[4], uint32_t v)
{
    return (corners[0] == v) | (corners[1] == v) | (corners[2] == v) | (corners[3] == v);
}

static inline pal_tet_sums pal_sum_corners(const pal_draft *draft, const uint32_t corners[4])
{
    const pal_draft_vertex *all = draft->vertices;
    return pal_sum_tet((dvec[]){all[corners[0]].place, all[corners[1]].place, all[corners[2]].place,
                                all[corners[3]].place});
}

/* Adds weight * a a^T to a symmetric matrix. */
static inline void pal_add_square(dvec rows[3], dvec a, double weight)
{
    rows[0] = dvec_add(rows[0], dvec_scale(a, weight * a.x));
    rows[1] = dvec_add(rows[1], dvec_scale(a, weight * a.y));
    rows[2] = dvec_add(rows[2], dvec_scale(a, weight * a.z));
}

/* From positive tets and their boundary. Free the draft even if these fail. */
palpa_status pal_start_draft(const palpa_mesh *mesh, double size, pal_draft *draft,
                             palpa_error *error);
palpa_status pal_copy_draft(const pal_draft *from, pal_draft *to, palpa_error *error);
void pal_free_draft(pal_draft *draft);

/* There must be room for it, in the array and in its corners' stars. */
void pal_add_draft_tet(pal_draft *draft, const uint32_t corners[4]);
void pal_remove_draft_tet(pal_draft *draft, uint32_t t);

double pal_draft_volume(const pal_draft *draft);

/* Replaces `mesh` with the boundary, or with the tets, on the vertices that those use. If `names`
 * is not NULL, it gets the draft's number for each of those. */
palpa_status pal_extract_draft(const pal_draft *draft, bool tets, palpa_mesh *mesh, uint32_t *names,
                               palpa_error *error);

/* Moves each vertex that has a tether or a poor tet to where the two together cost less. */
void pal_smooth_draft(pal_draft *draft, const pal_tether *tethers);

/* Collapses or removes an edge of each poor tet, where that makes the worst one there better. */
palpa_status pal_reconnect_draft(pal_draft *draft, const pal_tether *tethers, palpa_error *error);

/* Two triangles of the boundary, a b c and b a d, that would lie nearer the surface as c a d and
 * d b c. */
typedef struct pal_flip {
    uint32_t a, b, c, d;
} pal_flip;

/* Makes those that are still possible, and leave no bad tet. */
palpa_status pal_flip_draft(pal_draft *draft, const pal_tether *tethers, const pal_flip *flips,
                            size_t count, palpa_error *error);

#endif
