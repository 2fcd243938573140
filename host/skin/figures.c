/* The figures that are a sphere, a ring or a tube, pushed into shape. */
#include "skin/figures.h"

#include <string.h>

#include "geometry/angle.h"
#include "geometry/lattice.h"
#include "geometry/panels.h"
#include "palpa/shapes.h"
#include "runtime/error.h"

enum {
    BLOCK_STEPS = 10, /* round the tyre, for each block of its tread */
    SNAKE_SAMPLES = 4096
};

/* A cube of a, a and c cells has 2 a (a + 2 c) + 2 vertices. */
palpa_status pal_make_ball(size_t count, palpa_mesh *mesh, palpa_error *error)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_SPHERE);
    const double half = (count - 2) / 2.0, even = sqrt(half / 3);
    double best = INFINITY;
    for (uint32_t a = (uint32_t)fmax(0.96 * even, 2); a <= 1.04 * even + 1; a++) {
        const double c = fmax(round((half / a - a) / 2), 2);
        const double miss = fabs(a * (a + 2 * c) - half) + fabs(a - c) / 1000;
        if (miss < best)
            best = miss, def.cells[0] = def.cells[1] = a, def.cells[2] = (uint32_t)c;
    }
    return palpa_make_shape(&def, mesh, error);
}

/* Two triangles for each step between two rings of vertices. */
static uint32_t *join_rings(uint32_t *corners, uint32_t first, uint32_t second, uint32_t around)
{
    for (uint32_t i = 0; i < around; i++, corners += 6) {
        const uint32_t j = (i + 1) % around;
        const uint32_t cuts[2][6] = {
            {first + i, first + j, second + j, first + i, second + j, second + i},
            {first + i, first + j, second + i, first + j, second + j, second + i}};
        memcpy(corners, cuts[2 * i >= around], sizeof cuts[0]); /* the halves mirror each other */
    }
    return corners;
}

/* How deep the tread is cut, from 0 to 1, at a place across it from -1 to 1. The rib in the middle
 * is whole, so that the tyre rolls smoothly. */
static double groove(double across, double blocks)
{
    const double side = fabs(across), phase = blocks + 0.6 * side + (across < 0 ? 0.5 : 0);
    const double along = 1 - pal_ease((fabs(side - 0.27) - 0.03) / 0.1);
    const double slanted = 1 - pal_ease((fabs(phase - floor(phase) - 0.5) - 0.04) / 0.24);
    return fmax(along, slanted * pal_ease((side - 0.2) / 0.1));
}

palpa_status pal_make_tyre(size_t count, palpa_mesh *mesh, palpa_error *error)
{
    const double half_height = 0.11, half_width = 0.15, tread = 0.013;
    const uint32_t rings = BLOCK_STEPS * (uint32_t)round(sqrt(4.8 * count) / BLOCK_STEPS);
    const uint32_t around = (uint32_t)round((double)count / rings);
    *mesh = (palpa_mesh){.vertex_count = (size_t)rings * around,
                         .triangle_count = (size_t)2 * rings * around};
    PAL_TRY(pal_allocate_mesh(mesh, error));
    uint32_t *corners = mesh->triangles;
    for (uint32_t ring = 0; ring < rings; ring++) {
        const double turn = 2 * PAL_PI * ring / rings;
        for (uint32_t i = 0; i < around; i++) {
            /* The section is a rounded square, with most of its points on the tread. */
            const double even = 2 * PAL_PI * i / around, angle = even - 0.3 * pal_sin(even);
            const double c = pal_cos(angle), s = pal_sin(angle);
            const double out = 1 / sqrt(sqrt(c * c * c * c + s * s * s * s));
            const double cut = tread * pal_ease((c * out - 0.35) / 0.3) *
                               groove(s * out, (double)ring / BLOCK_STEPS);
            const double radius = 0.5 - half_height + c * (half_height * out - cut);
            dvec_put(mesh->vertices, (size_t)ring * around + i,
                     (dvec){radius * pal_cos(turn), s * (half_width * out - cut),
                            radius * pal_sin(turn)});
        }
        corners = join_rings(corners, ring * around, (ring + 1) % rings * around, around);
    }
    return PALPA_OK;
}

/* 1 at a square distance of 0, and 0 from 1 on. */
static double mound(double square)
{
    return square < 1 ? (1 - square) * (1 - square) * (1 - square) : 0;
}

/* How far the face stands out in a direction. */
static double features_at(dvec way)
{
    static const struct {
        dvec at, size;
        double height;
    } features[] = {{{0.98, 0, -0.17}, {1, 0.2, 0.17}, 0.2},       /* the nose's tip */
                    {{1, 0, 0}, {1, 0.15, 0.34}, 0.11},            /* its bridge */
                    {{0.97, 0.12, -0.22}, {1, 0.13, 0.11}, 0.06},  /* nostrils */
                    {{0.93, 0.33, 0.13}, {1, 0.3, 0.22}, -0.12},   /* sockets */
                    {{0.93, 0.33, 0.12}, {1, 0.19, 0.11}, 0.08},   /* eyes */
                    {{0.9, 0.3, 0.3}, {1, 0.4, 0.14}, 0.05},       /* brows */
                    {{0.82, 0.52, -0.2}, {0.6, 0.36, 0.32}, 0.06}, /* cheeks */
                    {{0.9, 0, -0.41}, {1, 0.36, 0.08}, 0.07},      /* lips */
                    {{0.87, 0, -0.5}, {1, 0.3, 0.08}, 0.07},
                    {{0.68, 0, -0.73}, {0.6, 0.6, 0.45}, 0.2},    /* chin */
                    {{-0.05, 1, -0.03}, {0.22, 1, 0.33}, 0.2},    /* ears */
                    {{-0.01, 1, -0.04}, {0.13, 1, 0.2}, -0.13},   /* their hollows */
                    {{-0.72, 0, -0.69}, {0.8, 1.2, 0.7}, -0.16}}; /* the nape */
    double height = 0;
    for (size_t i = 0; i < PAL_LENGTH(features); i++) {
        const dvec d = dvec_sub((dvec){way.x, fabs(way.y), way.z}, features[i].at);
        const dvec scaled = {d.x / features[i].size.x, d.y / features[i].size.y,
                             d.z / features[i].size.z};
        height += features[i].height * mound(dvec_dot(scaled, scaled));
    }
    return height;
}

/* The bumps lie on a spiral of golden angles, whose height falls evenly. */
static double bumps_at(dvec way, int count)
{
    const double reach = 2.1 / sqrt(count), middle = (1 - way.z) / 2 * count;
    double height = 0;
    for (int i = (int)fmax(middle - reach * count / 2 - 1, 0);
         i < count && i < middle + reach * count / 2; i++) {
        const double z = 1 - (2 * i + 1.0) / count, turn = 0.3819660112501051 * i;
        const double angle = 2 * PAL_PI * (turn - floor(turn)), across = sqrt(1 - z * z);
        const dvec d = dvec_sub(way, (dvec){across * pal_cos(angle), across * pal_sin(angle), z});
        height += mound(dvec_dot(d, d) / (reach * reach));
    }
    return 0.45 * reach * height;
}

palpa_status pal_make_head(size_t count, palpa_mesh *mesh, palpa_error *error)
{
    PAL_TRY(pal_make_ball(count, mesh, error));
    const int bumps = (int)fmin(fmax(count / 60.0, 60), 600);
    double lowest = 0, highest = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const dvec way = dvec_direction(dvec_at(mesh->vertices, v));
        const double face = pal_ease((way.x - 0.35) / 0.3) * pal_ease((0.55 - way.z) / 0.2);
        const double ear = pal_ease((fabs(way.y) - 0.9) / 0.06);
        const dvec p = dvec_scale(way, 1 + features_at(way) +
                                           (1 - 0.85 * face) * (1 - ear) * bumps_at(way, bumps));
        dvec_put(mesh->vertices, v, (dvec){0.86 * p.x, (0.71 + 0.07 * way.z) * p.y, p.z});
        lowest = fmin(lowest, p.z), highest = fmax(highest, p.z);
    }
    const double scale = 1 / (highest - lowest);
    return palpa_place_mesh(mesh, scale, palpa_pose_at(0, 0, -scale * (highest + lowest) / 2),
                            error);
}

/* Half of the snake's height, from 0 at its nose to 1 at its tail. */
static double snake_radius(double along)
{
    const double nose = fmin(along / 0.03, 1), tip = fmin((1 - along) / 0.008, 1);
    const double body =
        0.0165 + 0.0055 * pal_ease((along - 0.07) / 0.2) - 0.0145 * pal_ease((along - 0.62) / 0.42);
    const double head = 0.003 * mound((along - 0.035) * (along - 0.035) / (0.04 * 0.04));
    return (body + head) * sqrt(nose * (2 - nose) * tip * (2 - tip));
}

/* Its belly is on the ground, but for its rounded ends. */
static dvec snake_middle(double along)
{
    return (dvec){-along, 0, snake_radius(fmin(fmax(along, 0.03), 0.992))};
}

/* Spaces the rings evenly along the outline, which is steep at the ends. */
static void measure_snake(double lengths[SNAKE_SAMPLES + 1])
{
    lengths[0] = 0;
    for (int i = 0; i < SNAKE_SAMPLES; i++) {
        const double a = (double)i / SNAKE_SAMPLES, b = (i + 1.0) / SNAKE_SAMPLES;
        lengths[i + 1] =
            lengths[i] + pal_gap((dvec){a, snake_radius(a), 0}, (dvec){b, snake_radius(b), 0});
    }
}

palpa_status pal_make_snake(size_t count, palpa_mesh *mesh, palpa_error *error)
{
    const uint32_t around = 2 * (uint32_t)fmax(round(sqrt(count / 31.0)), 3);
    const uint32_t rings = (uint32_t)round((count - 2.0) / around), tail = rings * around + 1;
    *mesh = (palpa_mesh){.vertex_count = tail + 1, .triangle_count = (size_t)2 * rings * around};
    PAL_TRY(pal_allocate_mesh(mesh, error));
    double lengths[SNAKE_SAMPLES + 1];
    measure_snake(lengths);
    uint32_t *corners = mesh->triangles;
    for (uint32_t ring = 0, s = 0; ring < rings; ring++) {
        const double length = lengths[SNAKE_SAMPLES] * (ring + 1) / (rings + 1);
        while (lengths[s + 1] < length)
            s++;
        const double along =
            (s + (length - lengths[s]) / (lengths[s + 1] - lengths[s])) / SNAKE_SAMPLES;
        const double radius = snake_radius(along);
        const double wide = 1.05 + 0.35 * mound((along - 0.04) * (along - 0.04) / (0.045 * 0.045));
        for (uint32_t i = 0; i < around; i++) {
            const double angle = 2 * PAL_PI * i / around;
            dvec_put(mesh->vertices, 1 + (size_t)ring * around + i,
                     pal_step(snake_middle(along),
                              (dvec){0, -wide * pal_sin(angle), -pal_cos(angle)}, radius));
        }
        if (ring > 0)
            corners = join_rings(corners, 1 + (ring - 1) * around, 1 + ring * around, around);
    }
    dvec_put(mesh->vertices, 0, snake_middle(0));
    dvec_put(mesh->vertices, tail, snake_middle(1));
    for (uint32_t i = 0; i < around; i++, corners += 6) {
        const uint32_t j = (i + 1) % around;
        const uint32_t ends[6] = {0, 1 + j, 1 + i, tail, tail - around + i, tail - around + j};
        memcpy(corners, ends, sizeof ends);
    }
    return PALPA_OK;
}

void pal_list_snake_bones(size_t count, pal_figure_bone *bones)
{
    const double limit = fmin(12.0 / count, 0.9); /* a bend of about four times its radius */
    for (uint32_t i = 0; i < count; i++) {
        bones[i] = (pal_figure_bone){"head",
                                     i ? i - 1 : PALPA_NO_LINK,
                                     snake_middle((double)i / count),
                                     snake_middle((i + 1.0) / count),
                                     {0, 0, 1},
                                     -limit,
                                     limit};
        if (i > 0)
            snprintf(bones[i].name, sizeof bones[i].name, "body%u", i);
    }
}
