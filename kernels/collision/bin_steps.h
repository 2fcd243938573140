/* The steps that fill a spherical hash and link its cells, each for one element. bins_layout.h
 * describes them. For LANES of 1, and compiles as C too. */
#ifndef PAL_COLLISION_BIN_STEPS_H
#define PAL_COLLISION_BIN_STEPS_H

#include "collision/spans.h"

#ifdef __OPENCL_VERSION__
#define BATCH 1
#else
#define BATCH 8
#endif

enum {
    LINKS_AT_ONCE = 32,  /* that a bin claims */
    WIDE_SPAN = 64,      /* cells */
    HUGE_SPAN = 768,     /* cells */
    CELLS_FOR_A_LINK = 8 /* looking through so many takes as long as making one */
};

typedef struct bins {
    pal_bin_frame frame;
    GLOBAL const float *vertices;
    GLOBAL const uint *triangles;
    GLOBAL float *headings;
    GLOBAL uint *homes, *next;
    GLOBAL pal_bin *bins;
    GLOBAL pal_bin_state *states;
    GLOBAL pal_cell *cells;
    GLOBAL pal_cell_link *links;
    GLOBAL pal_bin_tally *tally;
} bins;

static inline bins open_bins(pal_bin_frame frame, GLOBAL uint *words)
{
    const bins b = {frame,
                    (GLOBAL const float *)words,
                    words + frame.at.triangles,
                    (GLOBAL float *)(words + frame.at.headings),
                    words + frame.at.homes,
                    words + frame.at.next,
                    (GLOBAL pal_bin *)(words + frame.at.bins),
                    (GLOBAL pal_bin_state *)(words + frame.at.states),
                    (GLOBAL pal_cell *)(words + frame.at.cells),
                    (GLOBAL pal_cell_link *)(words + frame.at.links),
                    (GLOBAL pal_bin_tally *)(words + frame.at.tally)};
    return b;
}

static inline vec3 vertex_at(const bins *b, uint v)
{
    return spread_point(b->vertices + 3 * (size_t)v);
}

INLINED triangle triangle_at(const bins *b, uint t)
{
    GLOBAL const uint *corner = b->triangles + 3 * (size_t)t;
    const triangle f = {vertex_at(b, corner[0]), vertex_at(b, corner[1]), vertex_at(b, corner[2])};
    return f;
}

/* Whether the filling was whole, and no vertex is too far away to compute with. */
static inline bool are_sound(const bins *b)
{
    return !b->tally->cut_short && b->tally->radius <= as_uint(PAL_FARTHEST_VERTEX);
}

/* Of the bounding sphere, in local coordinates, with room for rounding. */
static inline float bounding_radius(const bins *b)
{
    return root(as_float(b->tally->radius)) * (1.0f + PAL_BIN_PADDING);
}

/* Half the local box round a ball of that radius. */
static inline vec3 local_pad(const bins *b, float radius)
{
    return scale3(spread_private(b->frame.spread), radius);
}

static inline void empty_bin(const bins *b, uint i)
{
    b->bins[i].first = b->states[i].round = 0;
    for (uint k = 0; k < PAL_CELLS * PAL_CELLS; k++)
        b->cells[PAL_CELLS * PAL_CELLS * i + k].round = 0;
    if (i == 0)
        b->tally->cut_short = 0;
}

/* A vertex at the centre gets a heading of zero, and so always strays. */
static inline void home_vertex(const bins *b, uint v)
{
    if (b->headings[v] == 2.0f)
        return;
    const vec3 u = to_local(&b->frame, vertex_at(b, v));
    const vec3 heading =
        largest3(u) > 0x1p-20f ? flush3(scale3(u, divide(1.0f, length3(u))), 0x1p-40f) : zero3();
    const pal_bin_span home = span_of_place(heading, b->frame.rows);
    store_rows(b->headings + v, b->frame.stride, heading);
    b->homes[v] = number_at(home.row, home.column, b->frame.rows);
}

/* The order of a bin's triangles changes no answer. */
static inline void file_triangle(const bins *b, uint t)
{
    b->next[t] = swap_in(&b->bins[b->homes[b->triangles[3 * (size_t)t]]].first, t + 1);
}

/* A triangle covers the same directions as that of its corners' headings. */
static inline void bound_bin(const bins *b, uint i)
{
    GLOBAL pal_bin *bin = b->bins + i;
    if (!bin->first)
        return;
    vec3 low = spread3(1.0f, 1.0f, 1.0f), high = spread3(-1.0f, -1.0f, -1.0f);
    uint count = 0;
    for (uint t = bin->first; t; t = b->next[t - 1], count++)
        for (size_t k = 3 * (size_t)(t - 1); k < 3 * (size_t)t; k++) {
            const vec3 heading = load_rows(b->headings + b->triangles[k], b->frame.stride);
            low = lesser3(low, heading);
            high = greater3(high, heading);
        }
    bin->count = count;
    store_rows(bin->low, 1, low);
    store_rows(bin->high, 1, high);
    bin->span = span_of_padded(low, high, b->frame.slack + 2.0f * PAL_BIN_PADDING, b->frame.rows);
    if (!has_turns_left(b->frame.rows + 2))
        raise_to(&b->tally->cut_short, 1U);
}

/* Before an update. */
static inline void calm_bin(const bins *b, uint i)
{
    b->states[i].turn = 0;
    if (i == 0)
        b->tally->strays = b->tally->radius = b->tally->at_home = b->tally->widened =
            b->tally->overflowed = 0;
}

/* The greatest turn and the latest round in a span. */
static inline pal_bin_state survey(const bins *b, pal_bin_span s)
{
    pal_bin_state most = {0, 0};
    for (uint i = s.row; i < s.row + s.rows; i++)
        for (uint j = s.column; j < s.column + s.columns; j++) {
            const pal_bin_state state = b->states[number_at(i, j, b->frame.rows)];
            most.turn = state.turn > most.turn ? state.turn : most.turn;
            most.round = state.round > most.round ? state.round : most.round;
        }
    return most;
}

/* Of bins or cells, for a bin whose vertices have turned by so much, or not past the slack. */
INLINED pal_bin_span widened(const bins *b, GLOBAL const pal_bin *bin, uint turn, uint rows)
{
    const float angle = !turn                    ? b->frame.slack
                        : as_float(turn) < 0.99f ? root(as_float(turn))
                                                 : 2.0f;
    return span_of_padded(spread_point(bin->low), spread_point(bin->high),
                          angle + 2.0f * PAL_BIN_PADDING, rows);
}

/* Whether a bin's triangles may now cover a marked bin. Their corners' homes are all in its span,
 * and *turn gets the greatest among those. */
INLINED bool reaches_mark(const bins *b, uint i, uint *turn)
{
    GLOBAL const pal_bin *bin = b->bins + i;
    if (!bin->first)
        return false;
    const pal_bin_state near = survey(b, bin->span);
    *turn = near.turn;
    if (near.round == b->frame.round)
        return true;
    return near.turn &&
           survey(b, widened(b, bin, near.turn, b->frame.rows)).round == b->frame.round;
}

/* A span that would take longer to look through than a bin's triangles is taken to have one. */
static inline bool has_marked_cell(const bins *b, pal_bin_span s)
{
    bool marked = s.rows * s.columns > HUGE_SPAN;
    for (uint i = s.row; i < s.row + s.rows && !marked; i++)
        for (uint j = s.column; j < s.column + s.columns; j++)
            marked |= b->cells[number_at(i, j, PAL_CELLS * b->frame.rows)].round == b->frame.round;
    return marked;
}

/* The links that a bin has claimed and not yet used. */
typedef struct claim {
    uint last, end;
    bool refused;
} claim;

static inline void claim_links(const bins *b, uint count, claim *c)
{
    c->last = add_to(&b->tally->links, count);
    c->end = c->last + count;
    c->refused |= c->last > b->frame.most_links || c->end > b->frame.most_links;
}

/* Triangles, in rows that a C compiler takes in lanes. A kernel takes one at a time. */
typedef struct batch {
    uint count, names[BATCH];
    float corners[9][BATCH];
} batch;

/* For the names. Spare places keep what they held, so a batch starts zeroed. */
INLINED void load_batch(const bins *b, batch *f)
{
    for (uint k = 0; k < f->count; k++) {
        const triangle t = triangle_at(b, f->names[k]);
        const float numbers[9] = {t.a.x, t.a.y, t.a.z, t.b.x, t.b.y, t.b.z, t.c.x, t.c.y, t.c.z};
        for (uint i = 0; i < 9; i++)
            f->corners[i][k] = numbers[i];
    }
}

INLINED triangle triangle_in(const batch *f, uint k)
{
    const triangle t = {make3(f->corners[0][k], f->corners[1][k], f->corners[2][k]),
                        make3(f->corners[3][k], f->corners[4][k], f->corners[5][k]),
                        make3(f->corners[6][k], f->corners[7][k], f->corners[8][k])};
    return t;
}

/* Each triangle's dots, and the greatest squared radius of its corners. */
typedef struct batch_spans {
    uint row[BATCH], column[BATCH], rows[BATCH], columns[BATCH];
    float reach[BATCH];
} batch_spans;

INLINED void span_batch(const pal_bin_frame *frame, const batch *from, batch_spans *f)
{
    for (uint k = 0; k < BATCH; k++) {
        const triangle t = triangle_in(from, k);
        const triangle u = {to_local(frame, t.a), to_local(frame, t.b), to_local(frame, t.c)};
        const float reach = greater(greater(dot3(u.a, u.a), dot3(u.b, u.b)), dot3(u.c, u.c));
        const pal_bin_span s =
            span_of_padded(lowest_corner(u), highest_corner(u), PAL_BIN_PADDING * root(reach),
                           PAL_DOTS * PAL_CELLS * frame->rows);
        f->row[k] = s.row;
        f->column[k] = s.column;
        f->rows[k] = s.rows;
        f->columns[k] = s.columns;
        f->reach[k] = reach;
    }
}

INLINED void link_triangle(const bins *b, uint t, pal_bin_span dots, float reach, claim *c)
{
    const uint rows = PAL_CELLS * b->frame.rows;
    const pal_bin_span s = cells_of(dots, rows);
    /* This bounds the time that a soup of large triangles can take. */
    if (s.rows * s.columns > WIDE_SPAN) {
        claim_links(b, s.rows * s.columns / CELLS_FOR_A_LINK, c);
        if (c->refused)
            return;
    }
    for (uint i = 0; i < s.rows; i++)
        for (uint j = 0; j < s.columns; j++) {
            GLOBAL pal_cell *cell = b->cells + number_at(s.row + i, s.column + j, rows);
            if (cell->round != b->frame.round)
                continue;
            if (c->last == c->end)
                claim_links(b, LINKS_AT_ONCE, c);
            if (c->refused)
                return;
            const uint link = ++c->last;
            b->links[link].triangle = t << 2 | (i > 0 ? 1U : 0U) | (j > 0 ? 2U : 0U);
            b->links[link].window = window_of(dots, s, rows, i, j);
            b->links[link].next = swap_in(&cell->first, link);
            raise_to(&cell->reach, as_uint(reach));
        }
}

/* For one element of the step that marks. After an overflow, the counts stay to tell why. */
static inline void start_round(const bins *b)
{
    if (!b->tally->overflowed)
        b->tally->links = b->tally->at_home = b->tally->widened = 0;
}

INLINED void choose_bin(const bins *b, uint i)
{
    GLOBAL pal_bin *bin = b->bins + i;
    uint turn = 0;
    bin->chosen = are_sound(b) && !b->tally->overflowed && reaches_mark(b, i, &turn) &&
                  has_marked_cell(b, widened(b, bin, turn, PAL_CELLS * b->frame.rows));
    if (bin->chosen)
        add_to(turn ? &b->tally->widened : &b->tally->at_home, bin->count);
}

INLINED void link_bin(const bins *b, uint i)
{
    if (!b->bins[i].chosen)
        return;
    claim c = {0, 0,
               b->tally->at_home > b->frame.most_at_home ||
                   b->tally->widened > b->frame.most_widened};
    batch f = {0};
    for (uint list = b->bins[i].first; list && !c.refused;) {
        for (f.count = 0; list && f.count < BATCH; list = b->next[list - 1])
            f.names[f.count++] = list - 1;
        batch_spans s;
        load_batch(b, &f);
        span_batch(&b->frame, &f, &s);
        for (uint k = 0; k < f.count; k++)
            link_triangle(b, f.names[k],
                          (pal_bin_span){s.row[k], s.column[k], s.rows[k], s.columns[k]},
                          s.reach[k], &c);
    }
    if (c.refused || !has_turns_left(b->frame.rows + 2))
        raise_to(&b->tally->overflowed, 1U);
}

#endif
