/* Position-based dynamics in small steps. Vertices push each other away, which keeps the layers
 * from crossing. */
#include "drape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_VERTICES = (BENCH_MOST_DRAPE_CELLS + 1) * (BENCH_MOST_DRAPE_CELLS + 1),
    STEPS_A_FRAME = 40,
    FRAMES = 45,
    STEPS_A_SEARCH = 8,
    BINS = 80, /* along each axis, for the search */
    MOST_PAIRS = 32 * MOST_VERTICES
};

static const double cell = 0.02, ball = 0.3, step_time = 1.0 / (30 * STEPS_A_FRAME);
/* No vertex fits through a cell, whose middle is 0.71 of its side from the corners. */
static const double gap = 0.85 * 0.02, reach = 1.5 * 0.02;

typedef struct cloth {
    int side, count; /* of vertices */
    double at[MOST_VERTICES][3], was[MOST_VERTICES][3];
    int pairs[MOST_PAIRS][2], pair_count;
    int last_in_bin[BINS * BINS * BINS], earlier[MOST_VERTICES];
} cloth;

static double distance(const double a[3], const double b[3])
{
    const double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return sqrt(x * x + y * y + z * z);
}

/* Moves both by that share of the way to being `rest` apart. */
static void relax(double a[3], double b[3], double rest, double share)
{
    const double pull = 0.5 * share * (1 - rest / distance(a, b));
    for (int k = 0; k < 3; k++) {
        const double move = pull * (b[k] - a[k]);
        a[k] += move, b[k] -= move;
    }
}

static void find_pairs(cloth *c)
{
    c->pair_count = 0;
    memset(c->last_in_bin, -1, sizeof c->last_in_bin);
    for (int v = 0; v < c->count; v++) {
        int bin = 0;
        for (int k = 0; k < 3; k++)
            bin = BINS * bin + (int)fmin(fmax(c->at[v][k] / reach + 0.5 * BINS, 1), BINS - 2);
        for (int i = 0; i < 27; i++) {
            const int near = bin + ((i / 9 - 1) * BINS + i / 3 % 3 - 1) * BINS + i % 3 - 1;
            for (int w = c->last_in_bin[near]; w >= 0; w = c->earlier[w]) {
                const bool beside =
                    abs(v % c->side - w % c->side) < 2 && v / c->side - w / c->side < 2;
                if (!beside && c->pair_count < MOST_PAIRS && distance(c->at[v], c->at[w]) < reach)
                    c->pairs[c->pair_count][0] = v, c->pairs[c->pair_count++][1] = w;
            }
        }
        c->earlier[v] = c->last_in_bin[bin];
        c->last_in_bin[bin] = v;
    }
}

/* Between each vertex and the one that is (dx, dy) cells from it. Every third at a time, so that
 * none waits for the one before. */
static void relax_links(cloth *c, int dx, int dy, double share)
{
    const double rest = cell * sqrt(dx * dx + dy * dy);
    for (int y = 0; y + dy < c->side; y++)
        for (int first = 0; first < 3; first++)
            for (int x = first + (dx < 0); x < c->side && x + dx < c->side; x += 3)
                relax(c->at[c->side * y + x], c->at[c->side * (y + dy) + x + dx], rest, share);
}

static void take_step(cloth *c)
{
    for (int v = 0; v < c->count; v++)
        for (int k = 0; k < 3; k++) {
            const double move = (c->at[v][k] - c->was[v][k]) * (1 - 3 * step_time);
            c->was[v][k] = c->at[v][k];
            c->at[v][k] += move - (k == 2 ? 9.81 * step_time * step_time : 0);
        }
    /* Warp and weft hardly stretch. Shearing and bending are easy. */
    relax_links(c, 1, 0, 1), relax_links(c, 0, 1, 1);
    relax_links(c, 1, 1, 0.1), relax_links(c, -1, 1, 0.1);
    relax_links(c, 2, 0, 0.02), relax_links(c, 0, 2, 0.02);
    for (int i = 0; i < c->pair_count; i++) {
        double *a = c->at[c->pairs[i][0]], *b = c->at[c->pairs[i][1]];
        if (distance(a, b) < gap)
            relax(a, b, gap, 1);
    }
    /* The ball is rough enough to hold what lands on its top. */
    for (int v = 0; v < c->count; v++) {
        const double from_middle = distance(c->at[v], (double[3]){0});
        for (int k = 0; from_middle < ball && k < 3; k++)
            c->at[v][k] =
                c->at[v][2] > 0.9 * ball ? c->was[v][k] : c->at[v][k] * ball / from_middle;
    }
}

static void run_frames(cloth *c, int frames, double *vertices)
{
    for (int step = 0; step < frames * STEPS_A_FRAME; step++) {
        if (step % STEPS_A_SEARCH == 0)
            find_pairs(c);
        take_step(c);
    }
    for (size_t i = 0; i < 3 * (size_t)c->count; i++)
        vertices[i] = (float)c->at[i / 3][i % 3];
}

palpa_mesh bench_drape(uint32_t cells, double **end)
{
    const uint32_t side = cells + 1, count = side * side;
    palpa_mesh mesh = {.vertices = bench_allocate(count, 3 * sizeof(double)),
                       .triangles = bench_allocate(2 * cells * cells, 3 * sizeof(uint32_t)),
                       .vertex_count = count};
    cloth *c = bench_allocate(1, sizeof *c);
    c->side = (int)side, c->count = (int)count;
    uint64_t counter = 0;
    for (uint32_t v = 0; v < count; v++) {
        const uint32_t x = v % side, y = v / side;
        /* Off the middle and not quite flat, so that no two folds are alike. */
        c->at[v][0] = cell * (x - 0.48 * cells);
        c->at[v][1] = cell * (y - 0.51 * cells);
        c->at[v][2] = ball + 0.1 * cell * bench_uniform(&counter);
        if (x == cells || y == cells)
            continue;
        const uint32_t two[] = {v, v + 1, v + side + 1, v, v + side + 1, v + side};
        memcpy(mesh.triangles + 3 * mesh.triangle_count, two, sizeof two);
        mesh.triangle_count += 2;
    }
    memcpy(c->was, c->at, sizeof c->at);
    *end = bench_allocate(count, 3 * sizeof(double));
    run_frames(c, FRAMES, mesh.vertices);
    run_frames(c, 1, *end);
    free(c);
    return mesh;
}
