#include "haptics/dissection.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAF_NODES = 16,
    WAYS = 16, /* the planes' normals */
    BINS = 32  /* between the planes along each */
};

static const dvec ways[WAYS] = {
    {1, 0, 0},  {0, 1, 0}, {0, 0, 1},  {1, 1, 0},  {1, -1, 0}, {1, 0, 1},  {1, 0, -1}, {0, 1, 1},
    {0, 1, -1}, {1, 1, 1}, {1, 1, -1}, {1, -1, 1}, {-1, 1, 1}, {3, 1, -1}, {-1, 3, 1}, {1, -1, 3}};

/* A node's bin along each way, and the least and the greatest of its own and its neighbours'. */
typedef struct reach {
    uint8_t own[WAYS], least[WAYS], most[WAYS];
} reach;

typedef struct cutting {
    const pal_sparse *matrix;
    pal_dissection *made;
    reach *reaches;  /* by rank */
    uint32_t *spare; /* as long as the order */
} cutting;

/* The plane lies below `bin`. The separator is taken from the nodes below it, or those above. */
typedef struct cut {
    size_t way, bin;
    bool is_from_above;
    double price;
} cut;

static void fill_bins(cutting *c, uint32_t first, uint32_t end)
{
    const uint32_t *nodes = c->made->order.nodes;
    for (size_t w = 0; w < WAYS; w++) {
        double low = INFINITY, high = -INFINITY;
        for (uint32_t i = first; i < end; i++) {
            const double along = dvec_dot(c->matrix->rows[nodes[i]].place, ways[w]);
            low = along < low ? along : low, high = along > high ? along : high;
        }
        const double scale = (BINS - 0.01) / (high - low);
        for (uint32_t i = first; i < end; i++) {
            const double bin = (dvec_dot(c->matrix->rows[nodes[i]].place, ways[w]) - low) * scale;
            /* Nodes that all lie in one place are cut by their ranks. */
            c->reaches[i].own[w] =
                (uint8_t)(bin < BINS ? bin : (double)(i - first) * BINS / (end - first));
        }
    }
}

static void find_reach(cutting *c, uint32_t rank, uint32_t first, uint32_t end)
{
    const pal_sparse_row *row = c->matrix->rows + c->made->order.nodes[rank];
    reach r = c->reaches[rank];
    memcpy(r.least, r.own, WAYS);
    memcpy(r.most, r.own, WAYS);
    for (uint32_t b = row->first; b < row->end; b++) {
        const uint32_t other = c->made->ranks[c->matrix->blocks[b].node];
        const uint8_t *bins = c->reaches[other >= first && other < end ? other : rank].own;
#pragma GCC unroll 1
        for (size_t w = 0; w < WAYS; w++) {
            r.least[w] = bins[w] < r.least[w] ? bins[w] : r.least[w];
            r.most[w] = bins[w] > r.most[w] ? bins[w] : r.most[w];
        }
    }
    c->reaches[rank] = r;
}

/* Few in the separator, and many on both sides. The price is infinite if no plane leaves two. */
static cut choose_cut(cutting *c, uint32_t first, uint32_t end)
{
    uint32_t tallies[WAYS][3][BINS] = {{{0}}};
    fill_bins(c, first, end);
    for (uint32_t i = first; i < end; i++) {
        find_reach(c, i, first, end);
        for (size_t w = 0; w < WAYS; w++) {
            tallies[w][0][c->reaches[i].most[w]]++;
            tallies[w][1][c->reaches[i].own[w]]++;
            tallies[w][2][c->reaches[i].least[w]]++;
        }
    }
    cut best = {.price = INFINITY};
    for (size_t w = 0; w < WAYS; w++) {
        double below[3] = {0, 0, 0};
        for (size_t bin = 1; bin < BINS; bin++) {
            for (size_t k = 0; k < 3; k++)
                below[k] += tallies[w][k][bin - 1];
            for (size_t k = 0; k < 2; k++) {
                const double sides = below[k] * (end - first - below[k + 1]);
                if (sides > 0 && below[k + 1] - below[k] + 1 < best.price * sides)
                    best = (cut){w, bin, k == 1, (below[k + 1] - below[k] + 1) / sides};
            }
        }
    }
    return best;
}

/* 0 or 1, or 2 for the separator. */
static size_t side_of(const reach *r, cut by)
{
    if ((by.is_from_above ? r->own : r->most)[by.way] < by.bin)
        return 0;
    return (by.is_from_above ? r->least : r->own)[by.way] < by.bin ? 2 : 1;
}

static void sort_sides(cutting *c, uint32_t first, uint32_t end, cut by, uint32_t ends[3])
{
    uint32_t *nodes = c->made->order.nodes, next = first;
    for (size_t side = 0; side < 3; side++) {
        for (uint32_t i = first; i < end; i++)
            if (side_of(c->reaches + i, by) == side)
                c->spare[next++] = nodes[i];
        ends[side] = next;
    }
    for (uint32_t i = first; i < end; i++)
        c->made->ranks[nodes[i] = c->spare[i]] = i;
}

/* Returns the last front of these ranks. */
static uint32_t split(cutting *c, uint32_t first, uint32_t end)
{
    pal_front front = {first, end - first, .children = {PAL_NO_NODE, PAL_NO_NODE}};
    const cut by = end - first > LEAF_NODES ? choose_cut(c, first, end) : (cut){.price = INFINITY};
    if (isfinite(by.price)) {
        uint32_t ends[3];
        sort_sides(c, first, end, by, ends);
        front.first = ends[1], front.count = end - ends[1];
        front.children[0] = split(c, first, ends[0]);
        front.children[1] = split(c, ends[0], ends[1]);
    }
    c->made->fronts[c->made->front_count] = front;
    return c->made->front_count++;
}

static int compare_ranks(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* The spare list says which front last had each rank. */
static void add_to_border(cutting *c, uint32_t f, uint32_t rank)
{
    pal_front *front = c->made->fronts + f;
    if (rank == PAL_NO_NODE || rank < front->first + front->count || c->spare[rank] == f)
        return;
    c->spare[rank] = f;
    c->made->borders[front->first_border + front->border_count++] = rank;
}

static bool find_border(cutting *c, uint32_t f)
{
    pal_dissection *made = c->made;
    pal_front *front = made->fronts + f;
    if (made->border_count + made->order.count > made->border_room) {
        const size_t room = 2 * (made->border_count + made->order.count);
        uint32_t *borders = realloc(made->borders, room * sizeof *borders);
        if (!borders)
            return false;
        made->borders = borders, made->border_room = room;
    }
    front->first_border = made->border_count;
    for (size_t k = 0; k < 2 && front->children[k] != PAL_NO_NODE; k++) {
        const pal_front *child = made->fronts + front->children[k];
        for (size_t i = 0; i < child->border_count; i++)
            add_to_border(c, f, made->borders[child->first_border + i]);
    }
    for (uint32_t i = front->first; i < front->first + front->count; i++) {
        const pal_sparse_row *row = c->matrix->rows + made->order.nodes[i];
        for (uint32_t b = row->first; b < row->end; b++)
            add_to_border(c, f, made->ranks[c->matrix->blocks[b].node]);
    }
    qsort(made->borders + front->first_border, front->border_count, sizeof(uint32_t),
          compare_ranks);
    made->border_count += front->border_count;
    return true;
}

bool pal_dissect(const pal_sparse *matrix, pal_subset nodes, pal_dissection *dissection)
{
    const size_t count = nodes.count;
    dissection->front_count = dissection->order.count = 0;
    dissection->border_count = 0;
    dissection->fronts =
        pal_room_for(&dissection->room, count * (2 * sizeof(pal_front) + sizeof(reach)) +
                                            (2 * count + matrix->count) * sizeof(uint32_t));
    if (!dissection->fronts)
        return false;
    dissection->ranks = (uint32_t *)(dissection->fronts + 2 * count);
    dissection->order = (pal_subset){dissection->ranks + matrix->count, nodes.count};
    cutting c = {matrix, dissection, .spare = dissection->order.nodes + count};
    c.reaches = (reach *)(c.spare + count);
    memset(dissection->ranks, 0xff, matrix->count * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        dissection->ranks[dissection->order.nodes[i] = nodes.nodes[i]] = i;
    split(&c, 0, nodes.count);
    memset(c.spare, 0xff, count * sizeof *c.spare);
    for (uint32_t f = 0; f < dissection->front_count; f++)
        if (!find_border(&c, f))
            return false;
    return true;
}

void pal_free_dissection(pal_dissection *dissection)
{
    free(dissection->borders);
    free(dissection->room.bytes);
    *dissection = (pal_dissection){.front_count = 0};
}
