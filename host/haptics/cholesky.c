#include "haptics/cholesky.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE = 8,
    STRIPS_AT_ONCE = 8,  /* which stay in the cache while the others pass */
    KEPT_STACK = 1 << 24 /* bytes */
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares k. */
#define FOR_EACH_IN_TILE(k) _Pragma("GCC unroll 8") for (size_t k = 0; k < TILE; k++)

/* What a tile's elimination costs beside its part in a solve, in which memory is the limit. */
#define PRODUCTS_IN_A_SOLVE 3.0

/* A front is a lower triangle in strips of TILE rows, and each strip a run of these. Its own nodes
 * come first, and are padded to whole tiles. */
typedef double column __attribute__((vector_size(TILE * sizeof(double))));
typedef float short_column __attribute__((vector_size(TILE * sizeof(float))));

/* Of the factor, which keeps the inverses of its diagonal. */
typedef struct tile {
    short_column columns[TILE];
} tile;

typedef struct shape {
    size_t own, all; /* strips */
} shape;

static shape shape_of(const pal_front *front)
{
    const size_t own = (3 * (size_t)front->count + TILE - 1) / TILE;
    return (shape){own, own + (3 * (size_t)front->border_count + TILE - 1) / TILE};
}

/* In columns. */
static size_t strip_start(size_t strip)
{
    return strip * (strip + 1) / 2 * TILE;
}

static double *entry_of(column *front, size_t row, size_t col)
{
    return (double *)(front + strip_start(row / TILE) + col) + row % TILE;
}

/* Takes the product of two strips' first columns from a tile. */
static inline void update_tile(column sum[TILE], const column *rows, const column *cols,
                               size_t count)
{
    for (size_t k = 0; k < count; k++) {
        const column own = rows[k];
        FOR_EACH_IN_TILE (c)
            sum[c] -= own * cols[k][c];
    }
}

static inline void factor_tile(column *own)
{
    for (size_t c = 0; c < TILE; c++) {
        const double pivot = own[c][c], inverse = pivot > 0 ? 1 / sqrt(pivot) : 0;
        own[c] *= inverse;
        for (size_t later = c + 1; later < TILE; later++)
            own[later] -= own[c] * own[c][later];
        own[c][c] = inverse;
    }
}

static inline void finish_tile(column *front, size_t s, size_t t, size_t own)
{
    column *rows = front + strip_start(s), sum[TILE];
    const column *cols = front + strip_start(t), *diagonal = cols + TILE * t;
    FOR_EACH_IN_TILE (c)
        sum[c] = rows[TILE * t + c];
    update_tile(sum, rows, cols, TILE * (t < own ? t : own));
    if (t < own && t < s) {
        FOR_EACH_IN_TILE (c) {
            sum[c] *= diagonal[c][c];
            FOR_EACH_IN_TILE (later)
                if (later > c)
                    sum[later] -= sum[c] * diagonal[c][later];
        }
    }
    FOR_EACH_IN_TILE (c)
        rows[TILE * t + c] = sum[c];
    if (t < own && t == s)
        factor_tile(rows + TILE * t);
}

/* Leaves what the border is to add to its parent, and writes out the tiles of L by strips. */
PAL_WIDEST static void eliminate(column *front, shape size, tile *kept)
{
    for (size_t first = 0; first < size.all; first += STRIPS_AT_ONCE) {
        const size_t end = first + STRIPS_AT_ONCE < size.all ? first + STRIPS_AT_ONCE : size.all;
        for (size_t t = 0; t < end; t++)
            for (size_t s = t > first ? t : first; s < end; s++)
                finish_tile(front, s, t, size.own);
        for (size_t s = first; s < end; s++)
            for (size_t t = 0; t <= s && t < size.own; t++, kept++)
                FOR_EACH_IN_TILE (c)
                    kept->columns[c] =
                        __builtin_convertvector(front[strip_start(s) + TILE * t + c], short_column);
    }
}

/* Notes the first row that each rank has in the front. */
static uint32_t *place_ranks(const pal_cholesky *factor, const pal_front *front)
{
    uint32_t *places = factor->places.bytes;
    const uint32_t past_own = (uint32_t)(TILE * shape_of(front).own);
    for (uint32_t i = 0; i < front->count; i++)
        places[front->first + i] = 3 * i;
    for (uint32_t i = 0; i < front->border_count; i++)
        places[factor->plan.borders[front->first_border + i]] = past_own + 3 * i;
    return places;
}

static void add_own_blocks(const pal_sparse *matrix, const pal_cholesky *factor,
                           const pal_front *front, column *to)
{
    const uint32_t *places = place_ranks(factor, front);
    for (uint32_t rank = front->first; rank < front->first + front->count; rank++) {
        const uint32_t node = factor->plan.order.nodes[rank];
        double diagonal[3][3];
        pal_diagonal_of(matrix, node, diagonal);
        for (size_t c = 0; c < 3; c++)
            for (size_t r = c; r < 3; r++)
                *entry_of(to, places[rank] + r, places[rank] + c) += diagonal[c][r];
        for (uint32_t b = matrix->rows[node].first; b < matrix->rows[node].end; b++) {
            const pal_block *block = matrix->blocks + b;
            const uint32_t other = factor->plan.ranks[block->node];
            for (size_t r = 0; r < 3 && other > rank && other != PAL_NO_NODE; r++)
                for (size_t c = 0; c < 3; c++)
                    *entry_of(to, places[other] + r, places[rank] + c) += block->at[r][c];
        }
    }
}

static void add_child(const pal_cholesky *factor, const pal_front *front, column *to,
                      const pal_front *child, column *from)
{
    uint32_t *places = place_ranks(factor, front), *moved = places + factor->plan.order.count;
    const size_t skipped = TILE * shape_of(child).own, count = 3 * (size_t)child->border_count;
    for (size_t i = 0; i < count; i++)
        moved[i] = places[factor->plan.borders[child->first_border + i / 3]] + (uint32_t)(i % 3);
    for (size_t r = 0; r < count; r++) {
        double *row = entry_of(to, moved[r], 0);
        const double *given = entry_of(from, skipped + r, skipped);
        for (size_t c = 0; c <= r; c++)
            row[TILE * (size_t)moved[c]] += given[TILE * c];
    }
}

/* Its children lie just after it on the stack, one at a time. */
static void factor_front(const pal_sparse *matrix, pal_cholesky *factor, uint32_t f, column *stack)
{
    const pal_front *front = factor->plan.fronts + f;
    const shape size = shape_of(front);
    column *above = stack + strip_start(size.all);
    memset(stack, 0, (size_t)(above - stack) * sizeof *stack);
    add_own_blocks(matrix, factor, front, stack);
    for (size_t k = 0; k < 2 && front->children[k] != PAL_NO_NODE; k++) {
        factor_front(matrix, factor, front->children[k], above);
        add_child(factor, front, stack, factor->plan.fronts + front->children[k], above);
    }
    eliminate(stack, size, (tile *)factor->tiles.bytes + front->first_tile);
    for (size_t i = 0; i < 3 * (size_t)front->count; i++)
        factor->failures += *entry_of(stack, i, i) == 0;
}

/* In columns. */
static size_t stack_for(const pal_front *fronts, uint32_t f)
{
    if (f == PAL_NO_NODE)
        return 0;
    const size_t a = stack_for(fronts, fronts[f].children[0]),
                 b = stack_for(fronts, fronts[f].children[1]);
    return strip_start(shape_of(fronts + f).all) + (a > b ? a : b);
}

/* Before this strip, among a front's tiles. */
static size_t tiles_before(shape size, size_t strip)
{
    const size_t own = strip < size.own ? strip : size.own;
    return own * (own + 1) / 2 + (strip - own) * own;
}

bool pal_factorise(const pal_sparse *matrix, pal_subset nodes, pal_cholesky *factor)
{
    pal_dissection *plan = &factor->plan;
    if (!pal_dissect(matrix, nodes, plan))
        return false;
    size_t tiles = 0, widest = 0;
    double products = 0;
    for (pal_front *front = plan->fronts; front < plan->fronts + plan->front_count; front++) {
        const shape size = shape_of(front);
        front->first_tile = tiles;
        tiles += tiles_before(size, size.all);
        widest = size.all > widest ? size.all : widest;
        for (size_t t = 0; t <= size.own; t++)
            products += (double)(size.all - t) * (double)(size.all - t + 1) / 2;
    }
    factor->solves = products / (PRODUCTS_IN_A_SOLVE * (double)tiles);
    const uint32_t root = plan->front_count - 1;
    if (!pal_room_for(&factor->tiles, tiles * sizeof(tile)) ||
        !pal_room_for(&factor->work, widest * TILE * sizeof(pal_entries)) ||
        !pal_room_for(&factor->places, 4 * (size_t)nodes.count * sizeof(uint32_t)) ||
        !pal_room_for(&factor->stack, stack_for(plan->fronts, root) * sizeof(column)))
        return false;
    factor->failures = 0;
    factor_front(matrix, factor, root, factor->stack.bytes);
    if (factor->stack.size > KEPT_STACK) {
        free(factor->stack.bytes);
        factor->stack = (pal_room){NULL, 0};
    }
    return true;
}

/* Between a bundle and the rows of a front: its own, and with `all` those of its border too. */
static inline void move_rows(const pal_cholesky *factor, const pal_front *front,
                             pal_entries *bundle, bool takes, bool all)
{
    const pal_dissection *plan = &factor->plan;
    pal_entries *own = factor->work.bytes, *border = own + TILE * shape_of(front).own;
    for (size_t i = 0; i < front->count + (all ? front->border_count : 0); i++) {
        const size_t past = i - front->count;
        const size_t rank =
            i < front->count ? front->first + i : plan->borders[front->first_border + past];
        pal_entries *row = i < front->count ? own + 3 * i : border + 3 * past;
        pal_entries *entry = bundle + 3 * (size_t)plan->order.nodes[rank];
        for (size_t k = 0; k < 3; k++)
            *(takes ? row + k : entry + k) = takes ? entry[k] : row[k];
    }
}

static inline void take_rows(const pal_cholesky *factor, const pal_front *front,
                             pal_entries *bundle)
{
    const shape size = shape_of(front);
    pal_entries *rows = factor->work.bytes;
    for (size_t i = 3 * (size_t)front->count; i < TILE * size.own; i++)
        rows[i] = (pal_entries){0};
    for (size_t i = TILE * size.own + 3 * (size_t)front->border_count; i < TILE * size.all; i++)
        rows[i] = (pal_entries){0};
    move_rows(factor, front, bundle, true, true);
}

static inline bool is_loaded(const pal_cholesky *factor, const pal_front *front,
                             const pal_entries *bundle)
{
    static const uint8_t none[3 * sizeof *bundle];
    for (size_t i = front->first; i < front->first + front->count; i++)
        if (memcmp((const uint8_t *)(bundle + 3 * (size_t)factor->plan.order.nodes[i]), none,
                   sizeof none) != 0)
            return true;
    return false;
}

/* What has died away so far would soon be a denormal, and slow. */
static inline void put_entries(pal_entries *to, const pal_entries *from)
{
    *to = (*from + 0x1p-40F) - 0x1p-40F;
}

static inline void go_down(const tile *tiles, shape size, pal_entries *rows)
{
    for (size_t s = 0; s < size.all; s++) {
        pal_entries sum[TILE];
        FOR_EACH_IN_TILE (r)
            sum[r] = rows[TILE * s + r];
        for (size_t t = 0; t < s && t < size.own; t++, tiles++)
            for (size_t c = 0; c < TILE; c++)
                FOR_EACH_IN_TILE (r)
                    sum[r] -= tiles->columns[c][r] * rows[TILE * t + c];
        if (s < size.own) {
            FOR_EACH_IN_TILE (c) {
                sum[c] *= tiles->columns[c][c];
                FOR_EACH_IN_TILE (r)
                    if (r > c)
                        sum[r] -= tiles->columns[c][r] * sum[c];
            }
            tiles++;
        }
        FOR_EACH_IN_TILE (r)
            put_entries(rows + TILE * s + r, sum + r);
    }
}

static inline void go_up(const tile *tiles, shape size, pal_entries *rows)
{
    for (size_t s = size.all; s-- > 0;) {
        const tile *strip = tiles + tiles_before(size, s);
        pal_entries own[TILE];
        FOR_EACH_IN_TILE (r)
            own[r] = rows[TILE * s + r];
        if (s < size.own) {
            FOR_EACH_IN_TILE (back) {
                const size_t c = TILE - 1 - back;
                FOR_EACH_IN_TILE (r)
                    if (r > c)
                        own[c] -= strip[s].columns[c][r] * own[r];
                own[c] *= strip[s].columns[c][c];
                put_entries(rows + TILE * s + c, own + c);
            }
        }
        for (size_t t = s < size.own ? s : size.own; t-- > 0;) {
            for (size_t c = 0; c < TILE; c++) {
                pal_entries sum = rows[TILE * t + c];
                FOR_EACH_IN_TILE (r)
                    sum -= strip[t].columns[c][r] * own[r];
                rows[TILE * t + c] = sum;
            }
        }
    }
}

PAL_WIDEST static void solve(const pal_cholesky *factor, pal_entries *bundle, bool goes_back)
{
    const pal_front *fronts = factor->plan.fronts, *end = fronts + factor->plan.front_count;
    const tile *tiles = factor->tiles.bytes;
    for (const pal_front *front = fronts; front < end; front++) {
        if (!is_loaded(factor, front, bundle))
            continue;
        take_rows(factor, front, bundle);
        go_down(tiles + front->first_tile, shape_of(front), factor->work.bytes);
        move_rows(factor, front, bundle, false, true);
    }
    for (size_t f = goes_back ? factor->plan.front_count : 0; f-- > 0;) {
        take_rows(factor, fronts + f, bundle);
        go_up(tiles + fronts[f].first_tile, shape_of(fronts + f), factor->work.bytes);
        move_rows(factor, fronts + f, bundle, false, false);
    }
}

void pal_solve_half(const pal_cholesky *factor, pal_entries *bundle)
{
    solve(factor, bundle, false);
}

void pal_solve_bundle(const pal_cholesky *factor, pal_entries *bundle)
{
    solve(factor, bundle, true);
}

void pal_free_cholesky(pal_cholesky *factor)
{
    pal_free_dissection(&factor->plan);
    free(factor->tiles.bytes);
    free(factor->work.bytes);
    free(factor->places.bytes);
    free(factor->stack.bytes);
    *factor = (pal_cholesky){.solves = 0};
}
