/* Branch and bound over triangles of directions. The overlap along any direction is at least that
 * of any two vertices, and over a triangle that is least at a corner. */
#include "depth/convex.h"

#define TOLERANCE 2e-4

enum {
    MOST_SPLITS = 40
};

typedef struct search {
    const pal_rigid_pair *pair;
    double least;
    dvec way; /* zero until it beats the given length */
} search;

/* A vertex of each mesh. */
typedef struct tips {
    uint32_t of[2];
} tips;

static uint32_t climb(const pal_piece *piece, uint32_t vertex, dvec way)
{
    const pal_lists *around = &piece->neighbours;
    double highest = dvec_dot(dvec_at(piece->vertices, vertex), way);
    for (uint32_t last = UINT32_MAX; last != vertex;) {
        last = vertex;
        for (uint32_t i = around->first[last]; i < around->first[last + 1]; i++) {
            const double height = dvec_dot(dvec_at(piece->vertices, around->items[i]), way);
            if (height > highest)
                highest = height, vertex = around->items[i];
        }
    }
    return vertex;
}

static dvec unit(dvec a)
{
    return dvec_scale(a, 1 / dvec_length(a));
}

static void search_triangle(search *s, dvec a, dvec b, dvec c, tips t, int splits)
{
    const pal_piece *pieces = s->pair->pieces;
    const pal_attitude given = s->pair->given;
    const dvec way = unit(dvec_add(dvec_add(a, b), c));
    t.of[0] = climb(pieces, t.of[0], way);
    t.of[1] =
        climb(pieces + 1, t.of[1], dquat_apply(dquat_invert(given.rotation), dvec_scale(way, -1)));
    const dvec arm = dquat_apply(given.rotation,
                                 dvec_sub(dvec_at(pieces[1].vertices, t.of[1]), pieces[1].centre));
    const dvec between = dvec_sub(dvec_at(pieces->vertices, t.of[0]), dvec_add(given.centre, arm));
    const double enough = (1 - TOLERANCE) * s->least - 4 * s->pair->pad;
    if (dvec_dot(between, way) < enough)
        s->least = dvec_dot(between, way), s->way = way;
    if (splits == MOST_SPLITS || enough <= 0 ||
        fmin(fmin(dvec_dot(between, a), dvec_dot(between, b)), dvec_dot(between, c)) >= enough)
        return;
    const dvec ab = unit(dvec_add(a, b)), bc = unit(dvec_add(b, c)), ca = unit(dvec_add(c, a));
    search_triangle(s, ab, bc, ca, t, splits + 1);
    search_triangle(s, a, ab, ca, t, splits + 1);
    search_triangle(s, ab, b, bc, t, splits + 1);
    search_triangle(s, ca, bc, c, t, splits + 1);
}

bool pal_find_shorter_shift(const pal_rigid_pair *pair, double length, dvec *found)
{
    search s = {.pair = pair, .least = length};
    /* These are true corners. A climb might not get out of the middle of a flat face. */
    const tips start = {{pair->pieces[0].farthest, pair->pieces[1].farthest}};
    for (int k = 0; k < 8; k++)
        search_triangle(&s, (dvec){k & 1 ? -1 : 1, 0, 0}, (dvec){0, k & 2 ? -1 : 1, 0},
                        (dvec){0, 0, k & 4 ? -1 : 1}, start, 0);
    *found = dvec_scale(s.way, s.least);
    return s.least < length && s.least > 0;
}
