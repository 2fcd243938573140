#include "dynamics/elements/multigrid.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"

/* Rigid groups are stiffer than what they stand for, so their moves are made this much longer. */
#define STRETCH 1.5

/* A pivot that is this small beside its diagonal is rounding. */
#define LEAST_PIVOT 1e-14

/* Added to a diagonal block, as a share of its trace, so that cofactors can invert it. */
#define BALLAST 1e-7

#define UNGROUPED UINT32_MAX

enum {
    MOST_DIRECT = 240 /* nodes */
};

/* One level, and through `coarser` those after it. */
struct pal_multigrid {
    size_t count;
    size_t loose;   /* its first nodes, of which each two are a whole piece of the mesh */
    bool is_coarse; /* its odd nodes are then turns */
    vec3 *places;
    pal_lists neighbours;
    uint32_t *later; /* for each node, where its list passes it */
    mat3 *blocks;    /* one for each of those */
    mat3 *diagonal, *inverse;
    uint32_t *groups; /* for each node, the first of its group's two */
    pal_multigrid *coarser;
    double *factor;        /* Cholesky's, on the last level: of each loose piece, and the rest */
    vec3 *forces, *shifts; /* of a coarse level */
};

#define FOR_EACH_BLOCK(b, level, row)                                                              \
    for (uint32_t b = (level)->neighbours.first[row]; (b) < (level)->neighbours.first[(row) + 1];  \
         (b)++)

void pal_free_multigrid(pal_multigrid *grid)
{
    while (grid) {
        pal_multigrid *coarser = grid->coarser;
        pal_free_lists(&grid->neighbours);
        free(grid->places);
        free(grid->blocks);
        free(grid->diagonal);
        free(grid->groups);
        free(grid->factor);
        free(grid);
        grid = coarser;
    }
}

/* Every two of a cell's four nodes get a block. */
static palpa_status add_level(const uint32_t *cells, size_t cell_count, size_t count,
                              pal_multigrid **made, palpa_error *error)
{
    pal_multigrid *level = *made = calloc(1, sizeof *level);
    if (!level)
        return PAL_NO_MEMORY(error);
    level->count = count;
    pal_lists at = {0};
    PAL_TRY(pal_list_corners(cells, cell_count, 4, count, &at, error));
    const palpa_status status =
        pal_list_neighbours(cells, 4, &at, count, &level->neighbours, error);
    pal_free_lists(&at);
    PAL_TRY(status);
    level->places = calloc(3 * count + 1, sizeof(vec3));
    level->blocks = calloc(level->neighbours.first[count] + 1, sizeof(mat3));
    level->diagonal = calloc(2 * count + 1, sizeof(mat3));
    level->groups = calloc(3 * count + 1, sizeof(uint32_t));
    if (!level->places || !level->blocks || !level->diagonal || !level->groups)
        return PAL_NO_MEMORY(error);
    level->forces = level->places + count;
    level->shifts = level->forces + count;
    level->inverse = level->diagonal + count;
    level->later = level->groups + 2 * count;
    for (size_t i = 0; i < count; i++) {
        level->later[i] = level->neighbours.first[i];
        FOR_EACH_BLOCK (b, level, i)
            level->later[i] += level->neighbours.items[b] < i;
    }
    return PALPA_OK;
}

static bool is_loose(const pal_multigrid *level, size_t i)
{
    return level->is_coarse && level->neighbours.first[i + 1] - level->neighbours.first[i] == 1;
}

/* A node whose neighbours are all free makes a group with them, and the rest join a neighbour's.
 * So a shift and its turn stay together. Returns the count of the coarser level's nodes. */
static size_t form_groups(pal_multigrid *level, size_t *loose)
{
    const uint32_t *items = level->neighbours.items;
    uint32_t *cores = level->groups + level->count, count = 0;
    for (size_t i = 0; i < level->count; i++)
        cores[i] = is_loose(level, i) ? count++ & ~1U : UNGROUPED;
    *loose = count;
    for (size_t i = 0; i < level->count; i++) {
        bool is_free = cores[i] == UNGROUPED;
        FOR_EACH_BLOCK (b, level, i)
            is_free &= cores[items[b]] == UNGROUPED;
        if (!is_free)
            continue;
        cores[i] = count;
        FOR_EACH_BLOCK (b, level, i)
            cores[items[b]] = count;
        count += 2;
    }
    for (size_t i = 0; i < level->count; i++) {
        level->groups[i] = cores[i];
        FOR_EACH_BLOCK (b, level, i)
            if (level->groups[i] == UNGROUPED)
                level->groups[i] = cores[items[b]];
    }
    return count;
}

static void place_groups(const pal_multigrid *level)
{
    pal_multigrid *coarser = level->coarser;
    uint32_t *sizes = coarser->groups;
    for (size_t i = 0; i < level->count; i++) {
        const uint32_t g = level->groups[i];
        coarser->places[g] = coarser->places[g + 1] = along3(
            coarser->places[g], sub3(level->places[i], coarser->places[g]), 1.0 / ++sizes[g]);
    }
    coarser->is_coarse = true;
}

static palpa_status coarsen(pal_multigrid *level, palpa_error *error)
{
    size_t loose = 0;
    const size_t count = form_groups(level, &loose);
    uint32_t(*cells)[4] = malloc((level->neighbours.first[level->count] + count) * sizeof *cells);
    if (!cells)
        return PAL_NO_MEMORY(error);
    size_t used = 0;
    for (uint32_t g = 0; g < count; g += 2)
        memcpy(cells[used++], (uint32_t[]){g, g + 1, g, g + 1}, sizeof *cells);
    for (size_t i = 0; i < level->count; i++) {
        FOR_EACH_BLOCK (b, level, i) {
            const uint32_t g = level->groups[i], h = level->groups[level->neighbours.items[b]];
            if (g < h)
                memcpy(cells[used++], (uint32_t[]){g, g + 1, h, h + 1}, sizeof *cells);
        }
    }
    const palpa_status status = add_level(*cells, used, count, &level->coarser, error);
    free(cells);
    PAL_TRY(status);
    level->coarser->loose = loose;
    place_groups(level);
    return PALPA_OK;
}

palpa_status pal_plan_multigrid(const pal_ordered_mesh *mesh, pal_multigrid **grid)
{
    PAL_TRY(add_level(mesh->cells, mesh->body->tet_count, mesh->used, grid, mesh->error));
    pal_multigrid *level = *grid;
    for (size_t v = 0; v < mesh->used; v++)
        level->places[v] =
            make3(mesh->points[3 * v], mesh->points[3 * v + 1], mesh->points[3 * v + 2]);
    for (; level->count - level->loose > MOST_DIRECT; level = level->coarser)
        PAL_TRY(coarsen(level, mesh->error));
    const size_t rest = level->count - level->loose;
    level->factor = calloc(9 * (2 * level->loose + rest * rest) + 1, sizeof(double));
    return level->factor ? PALPA_OK : PAL_NO_MEMORY(mesh->error);
}

void pal_clear_multigrid(pal_multigrid *grid)
{
    for (pal_multigrid *level = grid; level; level = level->coarser) {
        memset(level->blocks, 0, level->neighbours.first[level->count] * sizeof(mat3));
        memset(level->diagonal, 0, level->count * sizeof(mat3));
    }
}

mat3 *pal_multigrid_block(pal_multigrid *grid, uint32_t row, uint32_t column)
{
    if (row == column)
        return grid->diagonal + row;
    size_t low = grid->neighbours.first[row];
    for (size_t left = grid->neighbours.first[row + 1] - low; left > 1; left -= left / 2)
        low += grid->neighbours.items[low + left / 2] <= column ? left / 2 : 0;
    return grid->blocks + low;
}

static bool is_turn(const pal_multigrid *level, size_t i)
{
    return level->is_coarse && i % 2;
}

static vec3 arm_of(const pal_multigrid *level, size_t i)
{
    return sub3(level->places[i], level->coarser->places[level->groups[i]]);
}

/* What a load on node i is to its group: a force, and a torque. */
INLINED void pass_on(const pal_multigrid *level, size_t i, vec3 load, vec3 *force, vec3 *torque)
{
    *force = is_turn(level, i) ? zero3() : load;
    *torque = is_turn(level, i) ? load : cross3(arm_of(level, i), load);
}

/* The same for each column. The results are transposed. */
INLINED void pass_block_on(const pal_multigrid *level, size_t i, mat3 block, mat3 passed[2])
{
    pass_on(level, i, block.x, &passed[0].x, &passed[1].x);
    pass_on(level, i, block.y, &passed[0].y, &passed[1].y);
    pass_on(level, i, block.z, &passed[0].z, &passed[1].z);
    passed[0] = transpose33(passed[0]);
    passed[1] = transpose33(passed[1]);
}

static void add_to_groups(const pal_multigrid *level, size_t row, size_t column, mat3 block)
{
    mat3 rows[2], parts[2];
    pass_block_on(level, row, block, rows);
    for (uint32_t r = 0; r < 2; r++) {
        pass_block_on(level, column, rows[r], parts);
        for (uint32_t c = 0; c < 2; c++) {
            mat3 *sum = pal_multigrid_block(level->coarser, level->groups[row] + r,
                                            level->groups[column] + c);
            *sum = add33(*sum, parts[c]);
        }
    }
}

/* Nodes of the last level that have no neighbour but each other. */
typedef struct island {
    size_t first, count;
    double *factor; /* a square, with its diagonal inverted */
} island;

static island island_at(const pal_multigrid *level, size_t first)
{
    return (island){first, first < level->loose ? 2 : level->count - first,
                    level->factor + 18 * first};
}

#define FOR_EACH_ISLAND(first, level)                                                              \
    for (size_t first = 0; (first) < (level)->count; (first) += island_at(level, first).count)

static void put_block(island own, size_t row, size_t column, mat3 block)
{
    const mat3 m = transpose33(block);
    const vec3 rows[3] = {m.x, m.y, m.z};
    for (size_t k = 0; k < 3; k++) {
        double *to =
            own.factor + (3 * (row - own.first) + k) * 3 * own.count + 3 * (column - own.first);
        to[0] = rows[k].x, to[1] = rows[k].y, to[2] = rows[k].z;
    }
}

static double sum_products(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    for (size_t k = 0; k + 4 <= count; k += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[k + lane] * b[k + lane];
    for (size_t k = count - count % 4; k < count; k++)
        sums[0] += a[k] * b[k];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void factor_directly(const pal_multigrid *level, island own)
{
    const size_t n = 3 * own.count;
    memset(own.factor, 0, n * n * sizeof(double));
    for (size_t i = own.first; i < own.first + own.count; i++) {
        put_block(own, i, i, level->diagonal[i]);
        FOR_EACH_BLOCK (b, level, i)
            put_block(own, i, level->neighbours.items[b], level->blocks[b]);
    }
    for (size_t i = 0; i < n; i++) {
        double *row = own.factor + i * n;
        for (size_t j = 0; j < i; j++) {
            const double *above = own.factor + j * n;
            row[j] = (row[j] - sum_products(row, above, j)) * above[j];
        }
        const double pivot = fmax(row[i] - sum_products(row, row, i), LEAST_PIVOT * row[i]);
        row[i] = pivot > 0 ? 1 / sqrt(pivot) : 0;
    }
}

void pal_factor_multigrid(pal_multigrid *grid)
{
    for (pal_multigrid *level = grid; level; level = level->coarser) {
        for (size_t i = 0; i < level->count; i++) {
            const mat3 own = level->diagonal[i], raised = raise33(own, BALLAST * trace33(own));
            const mat3 minors = cofactors33(raised);
            const double determinant = dot3(raised.x, minors.x);
            level->inverse[i] = scale33(minors, determinant > 0 ? 1 / determinant : 0);
            if (!level->coarser)
                continue;
            add_to_groups(level, i, i, own);
            FOR_EACH_BLOCK (b, level, i)
                add_to_groups(level, i, level->neighbours.items[b], level->blocks[b]);
        }
        if (level->factor)
            FOR_EACH_ISLAND (first, level)
                factor_directly(level, island_at(level, first));
    }
}

static void solve_directly(island own, const vec3 *forces, vec3 *shifts)
{
    const size_t n = 3 * own.count;
    double x[3 * MOST_DIRECT] = {0};
    for (size_t i = 0; i < own.count; i++)
        x[3 * i] = forces[i].x, x[3 * i + 1] = forces[i].y, x[3 * i + 2] = forces[i].z;
    for (size_t i = 0; i < n; i++) {
        const double *row = own.factor + i * n;
        x[i] = (x[i] - sum_products(row, x, i)) * row[i];
    }
    for (size_t i = n; i-- > 0;) {
        const double *row = own.factor + i * n;
        const double known = x[i] *= row[i];
        for (size_t j = 0; j < i; j++)
            x[j] -= row[j] * known;
    }
    for (size_t i = 0; i < own.count; i++)
        shifts[i] = make3(x[3 * i], x[3 * i + 1], x[3 * i + 2]);
}

/* Minus the forces that these blocks of a row give. */
INLINED vec3 resistance(const pal_multigrid *level, const vec3 *shifts, size_t first, size_t end)
{
    vec3 sum = zero3();
    for (size_t b = first; b < end; b++)
        sum = add3(sum, apply33(level->blocks[b], shifts[level->neighbours.items[b]]));
    return sum;
}

/* Balances node i, as far as its blocks before `end` go. */
INLINED void relax(const pal_multigrid *level, size_t i, size_t end, const vec3 *forces,
                   vec3 *shifts)
{
    const vec3 resisted = resistance(level, shifts, level->neighbours.first[i], end);
    shifts[i] = apply33(level->inverse[i], sub3(forces[i], resisted));
}

/* After a forward sweep from nothing, all that is left over comes from later neighbours. */
static void pass_leftovers_on(const pal_multigrid *level, const vec3 *shifts)
{
    vec3 *forces = level->coarser->forces;
    memset(forces, 0, level->coarser->count * sizeof *forces);
    for (size_t i = 0; i < level->count; i++) {
        const uint32_t g = level->groups[i];
        vec3 force, torque;
        const vec3 resisted =
            resistance(level, shifts, level->later[i], level->neighbours.first[i + 1]);
        pass_on(level, i, resisted, &force, &torque);
        forces[g] = sub3(forces[g], force);
        forces[g + 1] = sub3(forces[g + 1], torque);
    }
}

static void follow_groups(const pal_multigrid *level, vec3 *shifts)
{
    for (size_t i = 0; i < level->count; i++) {
        const vec3 *group = level->coarser->shifts + level->groups[i];
        const vec3 move =
            is_turn(level, i) ? group[1] : add3(group[0], cross3(group[1], arm_of(level, i)));
        shifts[i] = along3(shifts[i], move, STRETCH);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): levels are few. */
void pal_cycle_multigrid(pal_multigrid *grid, const vec3 *forces, vec3 *shifts)
{
    if (grid->factor) {
        FOR_EACH_ISLAND (first, grid)
            solve_directly(island_at(grid, first), forces + first, shifts + first);
        return;
    }
    for (size_t i = 0; i < grid->count; i++)
        relax(grid, i, grid->later[i], forces, shifts);
    if (grid->coarser) {
        pass_leftovers_on(grid, shifts);
        pal_cycle_multigrid(grid->coarser, grid->coarser->forces, grid->coarser->shifts);
        follow_groups(grid, shifts);
    }
    for (size_t i = grid->count; i-- > 0;)
        relax(grid, i, grid->neighbours.first[i + 1], forces, shifts);
}
