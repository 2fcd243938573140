/* What the steps of a pointwise depth share.
 *
 * Each pair of triangles that cross has a chord, which is its part of the curve where the surfaces
 * meet. Chords cut their triangles into cells. Cells that are inside the other body, and joined to
 * one another, bound a region.
 *
 * Every sign is taken as if the second mesh had been nudged by an endlessly small step. So no
 * corner lies on a face and no edge meets an edge, and on closed meshes the chords form closed
 * loops. */
#ifndef PAL_DEPTH_POINTWISE_H
#define PAL_DEPTH_POINTWISE_H

#include "depth/hausdorff_search.h"
#include "meshing/room.h"
#include "palpa/intersection.h"
#include "palpa/pointwise.h"

/* The way of the nudge, to which no common face is parallel. */
#define PAL_NUDGE                                                                                  \
    {                                                                                              \
        0.8125f, 0.4921875f, 0.30078125f                                                           \
    }

#define PAL_NONE 0xffffffffU
#define PAL_LEFT_OUT 0xfffffffeU

/* In a triangle: the point a + s (b - a) + t (c - a). Edge k runs from corner k to the next. */
typedef struct pal_end {
    double s, t;
    uint32_t edge; /* that it is on, or PAL_NONE */
} pal_end;

/* A chord, in one of its two triangles. The other mesh winds once more round what is on its left.
 */
typedef struct pal_chord {
    pal_end ends[2];
    uint32_t next; /* in that triangle */
} pal_chord;

/* A triangle that is inside the other body: one of a mesh's own, or part of one. */
typedef struct pal_inner_cell {
    uint32_t corners[3];
    uint32_t slot; /* of that triangle */
    uint32_t knot; /* one that it is joined to; later its region, and then its slot on the stage */
} pal_inner_cell;

/* A vertex, in a spanning forest of the edges. The forest is ranked depth first, so that all beyond
 * an edge is a range of ranks. */
typedef struct pal_twig {
    uint32_t stem;      /* the edge from its parent, as 3 * slot + edge; PAL_NONE for a root */
    uint32_t rank, end; /* its own, and that after its last descendant's */
} pal_twig;

/* Triangles of one block of slots that are joined. Unless chords cut the block, they are all inside
 * or all outside. */
typedef struct pal_clump {
    uint32_t slots; /* a bit for each */
    uint32_t head;  /* one of its vertices */
    uint32_t rank;  /* of that */
    uint32_t first_border;
} pal_clump;

enum {
    PAL_BLOCK_SLOTS = 32
};

enum {
    PAL_BLOCK_IS_CUT = 1,
    PAL_BLOCK_HAS_REPEATS = 2
};

/* One of the meshes, on the host. Its vertices have the numbers that they have on the stage. */
typedef struct pal_shell {
    palpa_hierarchy *mesh;
    uint64_t place_stamp, order_stamp, made_stamp; /* for which the arrays hold */
    uint32_t first_vertex;
    float *vertices;           /* not placed */
    pal_node *boxes;           /* a child for each group of slots; NULL if there is one */
    uint32_t *corners, *names; /* for each slot; twins are one vertex */
    uint32_t *ranks;           /* of each slot's first corner */
    uint32_t *slots;           /* for each name */
    uint32_t *first_chords;    /* for each slot; PAL_NONE, or PAL_LEFT_OUT for a repeat */
    uint32_t *ranked;          /* the vertex of each rank, from the rank `first_vertex` on */
    size_t rank_count;
    uint8_t *block_flags;
    uint32_t *first_clumps; /* for each block, and one more */
    pal_clump *clumps;      /* and one more */
    uint32_t *borders;      /* each clump's vertices that other blocks have too */
    size_t clump_room, border_room;
    palpa_pairs seams; /* of slots */
    size_t first_cell, end_cell;
} pal_shell;

/* Bounds a trapezoid of a sweep, and an end that the sweep passes: see pointwise_sweep.c. */
typedef struct pal_rail pal_rail;
typedef struct pal_stop pal_stop;

/* Against an open mesh, cells are walked twice: to list their middles, and to take the answers. */
typedef enum pal_judging {
    PAL_BY_WINDINGS,
    PAL_ASKING,
    PAL_BY_ANSWERS
} pal_judging;

struct palpa_pointwise {
    palpa_context *context;
    pal_shell surfaces[2];
    size_t vertex_count; /* of the two */
    pal_twig *twigs;     /* for each */
    int32_t *windings;   /* of the other mesh, if that is closed, round each rank */

    pal_setting setting;
    palpa_collider *collider;
    palpa_intersections pairs;
    pal_chord *chords; /* two for each pair that crosses: in the first mesh, and in the second */
    size_t chord_count, chord_room;
    /* A knot is a vertex, or after those a pair's chord. Each leads to a lower one of its region.
     */
    uint32_t *knots;
    size_t knot_room;
    pal_inner_cell *cells;
    size_t cell_count, cell_room;

    pal_rail *rails;
    pal_stop *stops;
    size_t rail_room, stop_room;
    pal_judging judging;
    double *middles;
    uint32_t *verdicts; /* and then scratch for seams and regions */
    size_t middle_count, middle_room, verdict_room;

    pal_depth_stage stage;
    pal_slot_run *runs; /* two for each region */
    pal_task *tasks;
    pal_lead *leads;
    size_t run_room, task_room, lead_room;
    pal_surveyor surveyor;
    palpa_deviation *regions, *fresh; /* of the last query, and of this one */
    size_t region_count, region_room, fresh_room;
};

static inline const float *pal_staged_vertex(const palpa_pointwise *p, uint32_t vertex)
{
    return p->stage.vertices + 3 * (size_t)vertex;
}

static inline dvec pal_widen(const float *point)
{
    return (dvec){point[0], point[1], point[2]};
}

static inline bool pal_is_closed(const pal_shell *surface)
{
    return surface->mesh->solid.rim_length == 0;
}

static inline double pal_diagonal_of(const pal_shell *surface)
{
    const palpa_hierarchy_info *info = &surface->mesh->info;
    return dvec_length(dvec_sub(dvec_at(info->max, 0), dvec_at(info->min, 0)));
}

static inline int32_t pal_winding_round(const palpa_pointwise *p, uint32_t vertex)
{
    return p->windings[p->twigs[vertex].rank];
}

static inline uint32_t pal_knot_of_chord(const palpa_pointwise *p, uint32_t chord)
{
    return (uint32_t)p->vertex_count + chord / 2;
}

/* Two steps are nearly always enough, and taking them unasked spares a branch that is often
 * mispredicted. */
static inline uint32_t pal_lowest_knot(uint32_t *knots, uint32_t knot)
{
    knot = knots[knots[knot]];
    while (knots[knot] != knot)
        knot = knots[knot] = knots[knots[knot]];
    return knot;
}

static inline void pal_tie_knots(uint32_t *knots, uint32_t a, uint32_t b)
{
    const uint32_t first = pal_lowest_knot(knots, a), second = pal_lowest_knot(knots, b);
    knots[first] = knots[second] = knots[a] = knots[b] = first < second ? first : second;
}

static inline void pal_tie_corners(uint32_t *knots, const uint32_t corners[3])
{
    const uint32_t a = corners[0], b = corners[1], c = corners[2];
    const uint32_t first = pal_lowest_knot(knots, a), second = pal_lowest_knot(knots, b);
    const uint32_t third = pal_lowest_knot(knots, c), of_two = first < second ? first : second;
    knots[first] = knots[second] = knots[third] = knots[a] = knots[b] = knots[c] =
        of_two < third ? of_two : third;
}

/* pointwise_surface.c. Brings a surface up to date with its hierarchy. */
palpa_status pal_update_surface(palpa_pointwise *p, pal_shell *surface);
void pal_release_surface(pal_shell *surface);

/* pointwise_seams.c. The first takes corners that are still numbered as in the mesh. */
palpa_status pal_find_seams(pal_shell *surface);
palpa_status pal_tie_seams(palpa_pointwise *p, const pal_shell *surface);

/* pointwise_chords.c. Lists the chords of the pairs, whose names become slots. Leaves in `windings`
 * by how much each rank's exceeds the one before. */
palpa_status pal_find_chords(palpa_pointwise *p);

/* Takes the chords out of `first_chords` again. */
void pal_forget_chords(pal_shell *surface);

/* 1 if the way from a point of one side to another goes into the back of the other side's face, -1
 * if it comes out, and otherwise 0. */
int pal_cross_face(int side, const float *from, const float *to, const float *const face[3]);

/* pointwise_windings.c. Turns those into winding numbers, for each side whose other is closed. */
palpa_status pal_sum_windings(palpa_pointwise *p);

/* Fills in `verdicts`: whether each of `middles` is inside an open mesh. Spoils the middles. */
palpa_status pal_judge_middles(palpa_pointwise *p, palpa_hierarchy *mesh);

/* pointwise_cells.c. Adds the side's cells, block after block, and ties their knots. */
palpa_status pal_find_cells(palpa_pointwise *p, int side);

/* The longest that a real nudge needs to be, in the stage's unit. */
double pal_nudge_length(const palpa_pointwise *p);

/* A triangle that chords cut. */
typedef struct pal_cut_face {
    palpa_pointwise *p;
    int side;
    uint32_t slot;
    const uint32_t *corners;
    dvec a, ab, ac;
} pal_cut_face;

/* Whether a convex part of it is inside the other body. `winding` counts only if that is closed. */
palpa_status pal_judge_part(const pal_cut_face *face, const pal_end *corners, size_t count,
                            int winding, bool *inside);

/* Adds that part's triangles. Fewer than 3 corners make one without area. */
palpa_status pal_add_part(const pal_cut_face *face, const pal_end *corners, size_t count,
                          uint32_t knot);

/* pointwise_sweep.c. Adds the cells of any such triangle. */
palpa_status pal_sweep_face(const pal_cut_face *face);

/* pointwise_regions.c. Puts the cells on the stage, and fills in the survey's tasks, and its leads
 * if it is to `track`. */
palpa_status pal_stage_regions(palpa_pointwise *p, bool track, pal_depth_survey *survey);

#endif
