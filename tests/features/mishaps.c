#include "mishaps.h"

#include <math.h>
#include <string.h>

static double *frame_of(const body *b, int frame, size_t v)
{
    return (frame ? b->end : b->start) + 3 * v;
}

/* Which also rounds it. */
static body copied(body b)
{
    return shifted(b, XYZ(0, 0, 0));
}

body placed(body b, palpa_pose pose)
{
    b = copied(b);
    for (int frame = 0; frame < (b.end ? 2 : 1); frame++)
        for (size_t v = 0; v < b.vertex_count; v++)
            palpa_place_point(pose, frame_of(&b, frame, v), frame_of(&b, frame, v));
    return copied(b);
}

body make_ball(uint32_t cells)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_SPHERE);
    def.cells[0] = def.cells[1] = def.cells[2] = cells;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    const double *p = mesh.vertices;
    body b = {.vertex_count = mesh.vertex_count,
              .triangle_count = mesh.triangle_count,
              .start = mesh.vertices,
              .end = mesh.vertices,
              .triangles = test_memory(mesh.triangle_count, 3 * sizeof(uint32_t))};
    b = scaled(b, 0.5 / sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2]));
    memcpy(b.triangles, mesh.triangles, 3 * mesh.triangle_count * sizeof(uint32_t));
    palpa_free_mesh(&mesh);
    return b;
}

/* A smooth field over x and y, between -1 and 1. */
typedef struct ripple {
    double x, y, phase;
} ripple;

static ripple random_ripple(uint64_t *seed)
{
    ripple r;
    r.x = random_between(seed, 4, 14);
    r.y = random_between(seed, 4, 14);
    r.phase = random_between(seed, 0, 6);
    return r;
}

static double ripple_at(ripple r, const double p[3])
{
    return sin(r.x * p[0] + r.phase) * cos(r.y * p[1] - r.phase);
}

/* Turns what lies beyond a line through the middle over, round a bend of that radius. */
static void fold_over(double p[3], double angle, double radius)
{
    const double c = cos(angle), s = sin(angle), beyond = c * p[0] + s * p[1];
    if (beyond <= 0)
        return;
    const double turn = fmin(beyond / radius, M_PI), arm = radius - p[2];
    const double along = arm * sin(turn) - (beyond - turn * radius);
    p[0] += c * (along - beyond), p[1] += s * (along - beyond);
    p[2] = radius - arm * cos(turn);
}

static body make_fold(uint32_t cells, uint64_t *seed)
{
    const body b = moving(make_sheet(cells + cells / 2), XYZ(0, 0, 0));
    const double angle = random_between(seed, 0, 6),
                 radius = random_between(seed, 0.05, 0.3) / cells;
    for (int frame = 0; frame < 2; frame++) {
        const ripple r = random_ripple(seed);
        for (size_t v = 0; v < b.vertex_count; v++) {
            double *p = frame_of(&b, frame, v);
            const double lift = 2 * radius * ripple_at(r, p);
            fold_over(p, angle + 0.03 * frame, radius);
            fold_over(p, angle + 1.3, 3 * radius);
            p[2] += lift;
        }
    }
    return b;
}

static body make_spoiled_ball(mishap kind, uint32_t cells, uint64_t *seed)
{
    const body b = make_ball(cells / 2 + 1);
    const double width = random_between(seed, 0.15, 0.3), aside = random_between(seed, -0.2, 0.2);
    for (int frame = 0; frame < 2; frame++) {
        const ripple r = random_ripple(seed);
        for (size_t v = 0; v < b.vertex_count; v++) {
            double *p = frame_of(&b, frame, v);
            const double off = hypot(p[0] - aside, p[1]) / width, wave = ripple_at(r, p);
            if (kind == DENT)
                p[2] -= fmax(p[2], 0) * (2.4 + 0.5 * frame) * exp(-off * off);
            else if (kind == CRUSH)
                p[2] = 0.1 * wave * wave + p[2] * 0.04 * (0.6 + wave), p[0] += 0.1 * p[2];
            else
                p[2] *= frame ? -0.7 : 0.5 + wave, p[0] += 0.1 * p[2];
        }
    }
    return b;
}

static body make_prick(uint32_t cells, uint64_t *seed)
{
    const double gap = 0.3 / cells;
    const body upper = shifted(make_cloth(cells, 0, 0, 0), XYZ(0.37 / cells, 0.11 / cells, gap));
    for (int frame = 0; frame < 2; frame++)
        for (size_t v = 0; v < upper.vertex_count; v++)
            if (random_bits(seed) % 8 == 0)
                frame_of(&upper, frame, v)[2] = -ldexp(gap, -(int)(random_bits(seed) % 20));
    return joined(make_sheet(cells), upper);
}

static body make_collapse(uint32_t cells, uint64_t *seed)
{
    const body b = make_cloth(cells, 0.6 / cells, 0.5 / cells, random_bits(seed));
    for (size_t i = 0; i < 3 * b.vertex_count; i++) {
        b.start[i] = round(b.start[i] * cells) / cells;
        b.end[i] = round(b.end[i] * cells) / cells;
    }
    return b;
}

static body make_shards(uint32_t cells, uint64_t *seed)
{
    const body shards = make_confetti(8, 0.5, 0.02, random_bits(seed));
    for (int frame = 0; frame < 2; frame++)
        for (size_t t = 0; t < shards.triangle_count; t++) {
            double *p = frame_of(&shards, frame, 3 * t);
            for (size_t k = 0; k < 3; k++)
                if (t % 2)
                    p[6 + k] = p[k] + 1e-5 * (double)k;
                else
                    p[3 + k] *= 6, p[6 + k] *= -6;
        }
    return joined(make_cloth(cells, 0.2 / cells, 0.2 / cells, random_bits(seed)), shards);
}

body make_mishap(mishap kind, uint32_t cells, uint64_t seed)
{
    random_bits(&seed);
    body b;
    if (kind == FOLD)
        b = make_fold(cells, &seed);
    else if (kind == FLIGHT)
        b = moving(make_fold(cells, &seed), XYZ(7, -3, 5));
    else if (kind == PRICK)
        b = make_prick(cells, &seed);
    else if (kind == CRUMPLE)
        b = make_cloth(cells, 0.8 / cells, 0.6 / cells, seed);
    else if (kind == CONFETTI)
        b = make_confetti(2 * cells * cells, 1.0 / cells, 0.5 / cells, seed);
    else if (kind == COLLAPSE)
        b = make_collapse(cells, &seed);
    else if (kind == SHARDS)
        b = make_shards(cells, &seed);
    else
        b = make_spoiled_ball(kind, cells, &seed);
    b.self = true;
    return copied(b);
}
