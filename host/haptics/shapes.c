#include "haptics/shapes.h"

#include <stdlib.h>
#include <string.h>

#include "haptics/compliance.h"

enum {
    BUNDLES = 6,
    LEAST_PATCH = 128, /* nodes */
    MOST_PATCH = 512,
    SMALL_MATRIX = 256, /* is all one patch */
    MOST_AGE = 8,
    MOST_ITERATIONS = 6
};

/* A node's role. The lowest bits are 1 + its group, if it bears a load. */
enum {
    GROUP_BITS = 7,
    IN_RIM = 8,
    IN_PATCH = 16,
    IN_CORE = 32
};

/* Shares of a load's compliance. Shapes are improved when relaxing each node alone would add the
 * first, and until an iteration adds less than the second. */
#define STALE 0.004
#define SETTLED 0.04

/* Each shape is made stiffer by this share, so that rounding cannot part those that are alike. */
#define ROUNDING 1e-5

static const pal_entries no_entries = {0};

static size_t length_of(const pal_shapes *s)
{
    return 3 * (size_t)s->all.count;
}

bool pal_start_shapes(pal_shapes *shapes, const pal_sparse *matrix, pal_subset all)
{
    pal_shapes *s = shapes;
    s->matrix = matrix, s->all = all;
    s->has_whole = s->has_patch = false;
    const size_t length = length_of(s), size = BUNDLES * length * sizeof(pal_entries);
    pal_entries *next = pal_room_for(&s->room, size + all.count * (sizeof(uint32_t) + 1));
    if (!next)
        return false;
    memset(next, 0, size);
    pal_entries **bundles[BUNDLES] = {&s->shapes, &s->forces, &s->loads,
                                      &s->way,    &s->push,   &s->spare};
    for (size_t i = 0; i < BUNDLES; i++, next += length)
        *bundles[i] = next;
    s->patch.nodes = s->rim.nodes = (uint32_t *)next;
    s->roles = (uint8_t *)(s->patch.nodes + all.count);
    return true;
}

bool pal_prepare_shapes(pal_shapes *shapes)
{
    shapes->debt = 0, shapes->wholes++;
    shapes->has_whole = shapes->all.count <= SMALL_MATRIX ||
                        pal_factorise(shapes->matrix, shapes->all, &shapes->whole);
    return shapes->has_whole;
}

bool pal_shapes_cover(const pal_shapes *shapes, pal_subset nodes)
{
    bool covers = shapes->has_patch;
    for (size_t i = 0; i < nodes.count && covers; i++)
        covers = shapes->all.count <= SMALL_MATRIX || shapes->roles[nodes.nodes[i]] & IN_CORE;
    return covers;
}

static bool are_loaded(const pal_shapes *s, pal_subset nodes)
{
    size_t count = 0;
    for (size_t i = 0; i < nodes.count; i++)
        count += (s->roles[nodes.nodes[i]] & GROUP_BITS) != 0;
    return 8 * count >= 7 * (size_t)nodes.count;
}

/* Lists the neighbours of the first `end` of the rim after it, until it has `most`. */
static void grow_rim(pal_shapes *s, const uint32_t *end, uint32_t most)
{
    for (size_t i = 0; i < *end; i++) {
        const pal_sparse_row *row = s->matrix->rows + s->rim.nodes[i];
        for (uint32_t b = row->first; b < row->end && s->rim.count < most; b++) {
            const uint32_t node = s->matrix->blocks[b].node;
            if (!s->roles[node])
                s->roles[s->rim.nodes[s->rim.count++] = node] = IN_RIM;
        }
    }
}

/* Each group has the nodes nearest to its seed, which is the farthest from the earlier seeds. */
static void group_core(pal_shapes *s, uint32_t count)
{
    double nearest[MOST_PATCH];
    size_t seed = 0;
    for (uint8_t group = 0; group < PAL_GROUPS; group++) {
        const dvec centre = s->matrix->rows[s->patch.nodes[seed]].place;
        seed = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t node = s->patch.nodes[i];
            const double distance = dvec_length(dvec_sub(s->matrix->rows[node].place, centre));
            if (group == 0 || distance < nearest[i])
                nearest[i] = distance, s->roles[node] = IN_PATCH | IN_CORE | (group + 1);
            seed = nearest[i] > nearest[seed] ? i : seed;
        }
    }
}

/* The core is the nodes and their neighbours, so that a sliding tool keeps its patch a while. */
static void choose_patch(pal_shapes *s, pal_subset nodes)
{
    if (s->all.count <= SMALL_MATRIX)
        nodes = s->all;
    memset(s->roles, 0, s->all.count);
    for (s->rim.count = 0; s->rim.count < nodes.count; s->rim.count++)
        s->roles[s->rim.nodes[s->rim.count] = nodes.nodes[s->rim.count]] = IN_RIM;
    grow_rim(s, &nodes.count, MOST_PATCH / 2);
    const uint32_t core = s->rim.count;
    grow_rim(s, &s->rim.count, 2 * core > LEAST_PATCH ? 2 * core : LEAST_PATCH);
    s->patch.count = s->rim.count;
    for (size_t i = 0; i < s->patch.count; i++)
        s->roles[s->patch.nodes[i]] = IN_PATCH | (i < core ? IN_CORE : 0);
    group_core(s, nodes.count < PAL_GROUPS ? core : nodes.count);
    s->has_patch = true, s->is_aimed = false;
}

/* Contacts change it. */
static void find_rim(pal_shapes *s)
{
    for (; s->rim.count > s->patch.count; s->rim.count--)
        s->roles[s->rim.nodes[s->rim.count - 1]] = 0;
    grow_rim(s, &s->patch.count, UINT32_MAX);
}

static void clear_rows(pal_entries *bundle, pal_subset rows)
{
    for (size_t i = 0; i < rows.count; i++)
        memset(bundle + 3 * (size_t)rows.nodes[i], 0, 3 * sizeof *bundle);
}

/* Gives the patch the displacement at which it bears no force, and finds the forces elsewhere. */
static void relax_patch(pal_shapes *s, pal_entries *shapes, pal_entries *forces)
{
    /* As a correction, twice, since floats alone would leave a stiff body's patch strained. */
    for (int pass = 0; pass < 2; pass++) {
        pal_multiply_bundle(s->matrix, s->patch, shapes, forces);
        pal_solve_bundle(&s->near, forces);
        for (size_t i = 0; i < 3 * (size_t)s->patch.count; i++) {
            const size_t row = 3 * (size_t)s->patch.nodes[i / 3] + i % 3;
            shapes[row] -= forces[row];
        }
    }
    pal_multiply_bundle(s->matrix, s->all, shapes, forces);
}

/* What the groups' loads pass on to the rim while that is fixed, and the work that they do then. */
static void find_loads(pal_shapes *s, double work[PAL_BUNDLE])
{
    memset(work, 0, PAL_BUNDLE * sizeof *work);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < 3 * (size_t)s->patch.count; i++) {
            const size_t node = s->patch.nodes[i / 3], group = s->roles[node] & GROUP_BITS;
            const size_t lane = 3 * group - 3 + i % 3;
            if (group && pass == 0)
                s->spare[3 * node + i % 3][lane] = -1;
            else if (group)
                work[lane] -= s->spare[3 * node + i % 3][lane];
        }
        if (pass == 0)
            pal_solve_bundle(&s->near, s->spare);
    }
    pal_multiply_bundle(s->matrix, s->rim, s->spare, s->loads);
    clear_rows(s->spare, s->patch);
    clear_rows(s->loads, s->patch);
}

static void find_root(pal_shapes *s)
{
    double stiffness[PAL_BUNDLE][PAL_BUNDLE];
    pal_cross_bundles(s->shapes, s->forces, length_of(s), stiffness);
    for (size_t r = 0; r < PAL_BUNDLE; r++) {
        double doubt = ROUNDING * stiffness[r][r];
        for (size_t c = 0; c < PAL_BUNDLE; c++)
            if (stiffness[c][c] > 0)
                doubt += 2 * fabs(stiffness[r][c] - stiffness[c][r]) *
                         sqrt(fabs(stiffness[r][r]) / stiffness[c][c]);
        for (size_t c = 0; c <= r; c++) {
            double sum = (stiffness[r][c] + stiffness[c][r]) / 2 + (r == c ? doubt : 0);
            for (size_t k = 0; k < c; k++)
                sum -= s->root[r][k] * s->root[c][k];
            const bool is_firm = sum > 0 && sum > doubt / 2;
            s->is_unstable |= s->matrix->may_be_indefinite && r == c && sum < -fabs(doubt);
            s->root[r][c] = r > c ? sum * s->root[c][c] : is_firm ? 1 / sqrt(sum) : 0;
        }
    }
}

/* By the inverse of the root, in place. */
static void divide_by_root(const pal_shapes *s, double amounts[PAL_BUNDLE])
{
    for (size_t r = 0; r < PAL_BUNDLE; r++) {
        for (size_t k = 0; k < r; k++)
            amounts[r] -= s->root[r][k] * amounts[k];
        amounts[r] *= s->root[r][r];
    }
}

/* Scales each shape to suit its load, and adds the work that this then does. */
static void scale_shapes(pal_shapes *s, double work[PAL_BUNDLE])
{
    double drawn[PAL_BUNDLE], stiffness[PAL_BUNDLE];
    pal_entries scale;
    pal_dot_bundles(s->shapes, s->loads, length_of(s), drawn);
    pal_dot_bundles(s->shapes, s->forces, length_of(s), stiffness);
    for (size_t k = 0; k < PAL_BUNDLE; k++) {
        const double share = stiffness[k] > 0 ? drawn[k] / stiffness[k] : 0;
        scale[k] = fabs(share) > 1e-3 ? (float)share : 0;
        work[k] += scale[k] * drawn[k];
    }
    pal_mix_bundles(s->shapes, &scale, s->shapes, &no_entries, length_of(s));
    pal_mix_bundles(s->forces, &scale, s->forces, &no_entries, length_of(s));
}

/* The greatest share that a load's work would gain if each node were relaxed alone. */
PAL_WIDEST static double staleness_of(const pal_shapes *s, const double work[PAL_BUNDLE])
{
    pal_entries gains = {0}, drawn = {0};
    for (size_t node = 0; node < s->all.count; node++) {
        for (size_t i = 3 * node; i < 3 * node + 3; i++) {
            const pal_entries left = s->loads[i] - s->forces[i];
            gains += left * left * s->matrix->rows[node].give;
            drawn += s->loads[i] * s->shapes[i];
        }
    }
    double most = 0;
    for (size_t k = 0; k < PAL_BUNDLE; k++)
        if (work[k] > 0)
            most = fmax(most, gains[k] / (work[k] + fabsf(drawn[k])));
    return most;
}

/* One of conjugate gradients, for each shape. Returns the greatest share of work that it gained. */
static double iterate(pal_shapes *s, bool is_first, double work[PAL_BUNDLE])
{
    const size_t length = length_of(s);
    const pal_entries one = no_entries + 1, less = no_entries - 1;
    double along[PAL_BUNDLE], stiffness[PAL_BUNDLE], most = 0;
    pal_entries share = {0};
    memcpy(s->spare, s->loads, length * sizeof *s->spare);
    pal_mix_bundles(s->spare, &one, s->forces, &less, length);
    clear_rows(s->spare, s->patch);
    pal_solve_bundle(&s->whole, s->spare);
    if (!is_first) {
        pal_dot_bundles(s->spare, s->push, length, along);
        pal_dot_bundles(s->way, s->push, length, stiffness);
        for (size_t k = 0; k < PAL_BUNDLE; k++)
            share[k] = stiffness[k] > 0 ? (float)(-along[k] / stiffness[k]) : 0;
    }
    pal_mix_bundles(s->way, &share, s->spare, &one, length);
    relax_patch(s, s->way, s->push);

    double resisted[PAL_BUNDLE];
    pal_dot_bundles(s->way, s->loads, length, along);
    pal_dot_bundles(s->way, s->forces, length, resisted);
    pal_dot_bundles(s->way, s->push, length, stiffness);
    for (size_t k = 0; k < PAL_BUNDLE; k++) {
        const double slope = along[k] - resisted[k];
        share[k] = stiffness[k] > 0 ? (float)(slope / stiffness[k]) : 0;
        work[k] += share[k] * slope;
        /* A factor that is too soft gains little, but promises much. */
        most = work[k] > 0 ? fmax(most, fmax(share[k], is_first) * fabs(slope) / work[k]) : most;
        s->is_unstable |= s->matrix->may_be_indefinite && stiffness[k] < -ROUNDING * work[k];
    }
    pal_mix_bundles(s->shapes, &one, s->way, &share, length);
    pal_mix_bundles(s->forces, &one, s->push, &share, length);
    return most;
}

/* An old factor serves until it has cost as many iterations as a new one would. */
static bool improve(pal_shapes *s, double work[PAL_BUNDLE])
{
    const size_t size = length_of(s) * sizeof(pal_entries);
    bool is_settled = false;
    scale_shapes(s, work);
    for (int i = 0; s->has_whole && !is_settled && !s->is_unstable; i++) {
        const double gain = iterate(s, i == 0, work);
        is_settled = gain < SETTLED;
        s->debt += i > 0 || (s->is_aimed && s->age < MOST_AGE);
        s->has_whole = s->debt < s->whole.solves && (is_settled || i + 1 < MOST_ITERATIONS);
    }
    if (!s->has_whole) {
        if (!pal_prepare_shapes(s))
            return false;
        memset(s->shapes, 0, size);
        memset(s->forces, 0, size);
        iterate(s, true, work);
    }
    memset(s->spare, 0, size);
    s->age = 0, s->is_aimed = true;
    return true;
}

/* Returns whether there is more to do, for the shapes of the whole. */
static bool factor_patch(pal_shapes *s, bool *has_memory)
{
    find_rim(s);
    memset(s->root, 0, sizeof s->root);
    *has_memory = pal_factorise(s->matrix, s->patch, &s->near);
    s->is_unstable = s->matrix->may_be_indefinite && s->near.failures > 0;
    return *has_memory && !s->is_unstable && s->rim.count > s->patch.count;
}

bool pal_try_shapes(pal_shapes *shapes)
{
    bool has_memory;
    if (factor_patch(shapes, &has_memory)) {
        relax_patch(shapes, shapes->shapes, shapes->forces);
        find_root(shapes);
    }
    return has_memory;
}

bool pal_fit_shapes(pal_shapes *shapes, pal_subset nodes)
{
    pal_shapes *s = shapes;
    bool has_memory;
    if (!pal_shapes_cover(s, nodes) || (++s->age >= MOST_AGE && !are_loaded(s, nodes)))
        choose_patch(s, nodes);
    if (!factor_patch(s, &has_memory))
        return has_memory;
    double work[PAL_BUNDLE];
    find_loads(s, work);
    relax_patch(s, s->shapes, s->forces);
    const bool is_stale =
        !s->is_aimed || !s->has_whole || s->age >= MOST_AGE || staleness_of(s, work) > STALE;
    if (is_stale && !improve(s, work))
        return false;
    clear_rows(s->loads, s->rim);
    find_root(s);
    return true;
}

/* L^-1 of unit forces on PAL_GROUPS of the nodes from `first`, packed. */
static void find_columns(pal_shapes *s, pal_subset nodes, size_t first, pal_entries *columns)
{
    for (size_t i = 3 * first; i < 3 * (first + PAL_GROUPS) && i / 3 < nodes.count; i++)
        s->spare[3 * (size_t)nodes.nodes[i / 3] + i % 3][i - 3 * first] = 1;
    pal_solve_half(&s->near, s->spare);
    for (size_t i = 0; i < s->patch.count; i++)
        memcpy(columns + 3 * i, s->spare + 3 * (size_t)s->patch.nodes[i], 3 * sizeof *columns);
    clear_rows(s->spare, s->patch);
}

bool pal_shapes_compliance(pal_shapes *shapes, pal_subset nodes, double *compliance)
{
    pal_shapes *s = shapes;
    const size_t size = 3 * (size_t)nodes.count, length = 3 * (size_t)s->patch.count;
    const size_t used = 3 * (size_t)PAL_GROUPS, count = (size + used - 1) / used;
    pal_entries *columns = pal_room_for(&s->columns, count * length * sizeof *columns);
    if (!columns)
        return false;
    double amounts[3 * PAL_MAX_NODES][PAL_BUNDLE], dots[PAL_BUNDLE][PAL_BUNDLE];
    for (size_t i = 0; i < size; i++) {
        for (size_t k = 0; k < PAL_BUNDLE; k++)
            amounts[i][k] = s->shapes[3 * (size_t)nodes.nodes[i / 3] + i % 3][k];
        divide_by_root(s, amounts[i]);
    }
    for (size_t a = 0; a < count; a++) {
        find_columns(s, nodes, a * PAL_GROUPS, columns + a * length);
        for (size_t b = 0; b <= a; b++) {
            pal_cross_bundles(columns + a * length, columns + b * length, length, dots);
            for (size_t r = a * used; r < (a + 1) * used && r < size; r++) {
                for (size_t c = b * used; c < (b + 1) * used && c <= r; c++) {
                    double sum = dots[r - a * used][c - b * used];
                    for (size_t k = 0; k < PAL_BUNDLE; k++)
                        sum += amounts[r][k] * amounts[c][k];
                    compliance[r * size + c] = compliance[c * size + r] = sum;
                }
            }
        }
    }
    return true;
}

void pal_free_shapes(pal_shapes *shapes)
{
    pal_free_cholesky(&shapes->near);
    pal_free_cholesky(&shapes->whole);
    free(shapes->room.bytes);
    free(shapes->columns.bytes);
}
