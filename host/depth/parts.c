#include "depth/parts.h"

#include <stdlib.h>
#include <string.h>

#include "collision/rim.h"
#include "geometry/integrals.h"
#include "geometry/sets.h"

/* A part whose holes come to more of its area than this is a shell. */
#define MOST_OPEN 0.05

typedef struct part {
    pal_mesh_integrals sums;
    double holes;
    dvec low, high;
} part;

typedef struct survey {
    pal_piece *piece;
    size_t count, vertex_count; /* of triangles, and of vertices */
    palpa_error *error;
    dvec origin;
    double diagonal;
    uint32_t *part_of; /* for each vertex */
    uint32_t *patch;   /* room for every triangle */
    part *parts;
    pal_rim rim;
    uint32_t *hidden; /* the triangles, if any are repeats */
} survey;

/* The lowest vertex of a part is its seed. */
static palpa_status find_parts(survey *s)
{
    pal_piece *piece = s->piece;
    uint32_t *t = piece->triangles, *leads = s->part_of;
    PAL_TRY(pal_find_twins(piece->vertices, s->vertex_count, leads, s->error));
    for (size_t i = 0; i < 3 * s->count; i++)
        t[i] = leads[t[i]];
    for (size_t v = 0; v < s->vertex_count; v++)
        leads[v] = UINT32_MAX;
    for (size_t i = 0; i < 3 * s->count; i++)
        leads[t[i]] = t[i];
    for (size_t i = 0; i < 3 * s->count; i++)
        pal_join_sets(leads, t[i], t[i - i % 3]);
    /* A vertex leads to a lower one, which has its part's number by then. */
    for (uint32_t v = 0; v < s->vertex_count; v++) {
        if (leads[v] == v) {
            leads[v] = (uint32_t)piece->seed_count;
            piece->seeds[piece->seed_count++] = v;
        } else if (leads[v] != UINT32_MAX) {
            leads[v] = leads[leads[v]];
        }
    }
    return PALPA_OK;
}

/* Gives a sign to each triangle that joins `start` by edges of two triangles: -1 for those that
 * face against the greater area. */
static void sign_patch(const survey *s, uint32_t start)
{
    const uint32_t *t = s->piece->triangles;
    int8_t *signs = s->piece->signs;
    size_t count = 1;
    double vote = 0;
    s->patch[0] = start, signs[start] = 1;
    for (size_t i = 0; i < count; i++) {
        const uint32_t own = s->patch[i];
        vote += signs[own] * dvec_length(pal_span_of(s->piece, own));
        for (uint32_t k = 0; k < 3; k++) {
            const uint32_t edge = s->piece->across[3 * own + k], other = edge / 3;
            if (signs[other] != 0 || s->piece->across[edge] != 3 * own + k)
                continue;
            const bool agree = t[3 * own + (k + 1) % 3] != t[3 * other + (edge + 1) % 3];
            signs[other] = (int8_t)(agree ? signs[own] : -signs[own]);
            s->patch[count++] = other;
        }
    }
    for (size_t i = 0; i < count && vote < 0; i++)
        signs[s->patch[i]] = (int8_t)-signs[s->patch[i]];
}

/* Returns whether any triangle was turned over. */
static bool orient(const survey *s)
{
    uint32_t *t = s->piece->triangles;
    bool has_turned = false;
    for (uint32_t i = 0; i < s->count; i++)
        if (s->piece->signs[i] == 0)
            sign_patch(s, i);
    for (size_t i = 0; i < s->count; i++) {
        const uint32_t first = t[3 * i];
        if (s->piece->signs[i] < 0)
            t[3 * i] = t[3 * i + 1], t[3 * i + 1] = first, has_turned = true;
    }
    return has_turned;
}

/* Each counts with its area as seen from the side where that is greatest. */
static palpa_status measure_holes(survey *s)
{
    const double *vertices = s->piece->vertices;
    if (s->piece->has_turned) {
        pal_free_rim(&s->rim);
        PAL_TRY(pal_find_rim(s->piece->triangles, s->count, s->vertex_count, &s->rim, s->error));
    }
    const pal_rim rim = s->rim;
    for (size_t first = 0, i = 0; first < rim.length; first = i + 1) {
        const dvec start = dvec_at(vertices, rim.loops[first]);
        dvec sum = {0};
        for (i = first + 1; rim.loops[i] != rim.loops[first]; i++)
            sum = dvec_add(sum, dvec_cross(dvec_sub(dvec_at(vertices, rim.loops[i]), start),
                                           dvec_sub(dvec_at(vertices, rim.loops[i + 1]), start)));
        s->parts[s->part_of[rim.loops[first]]].holes += dvec_length(sum) / 2;
    }
    return PALPA_OK;
}

static void measure_parts(const survey *s)
{
    const pal_piece *piece = s->piece;
    for (size_t p = 0; p < piece->seed_count; p++)
        s->parts[p].low = s->parts[p].high = dvec_at(piece->vertices, piece->seeds[p]);
    for (const uint32_t *t = piece->triangles; t < piece->triangles + 3 * s->count; t += 3) {
        part *p = s->parts + s->part_of[*t];
        pal_integrate_triangles(&p->sums, piece->vertices, t, 1, s->origin);
        for (size_t k = 0; k < 3; k++) {
            p->low = dvec_min(p->low, dvec_at(piece->vertices, t[k]));
            p->high = dvec_max(p->high, dvec_at(piece->vertices, t[k]));
        }
    }
}

static bool is_solid(const survey *s, const part *p)
{
    const double area = p->sums.shell.total;
    return p->holes <= MOST_OPEN * area && fabs(p->sums.solid.total) > 1e-7 * area * s->diagonal;
}

static bool is_within(const part *inner, const part *outer)
{
    return dvec_largest(dvec_min(dvec_sub(inner->low, outer->low), (dvec){0})) == 0 &&
           dvec_largest(dvec_min(dvec_sub(outer->high, inner->high), (dvec){0})) == 0;
}

/* Of the volume if every part is closed, and else of the area. A part that faces the other way from
 * the largest is a cavity if it lies within that, and is otherwise just inside out. */
static void weigh(const survey *s)
{
    pal_piece *piece = s->piece;
    const part *largest = s->parts, *end = s->parts + piece->seed_count;
    for (const part *p = s->parts; p < end; p++)
        largest = fabs(p->sums.solid.total) > fabs(largest->sums.solid.total) ? p : largest;
    pal_integrals solid = {0}, shell = {0};
    bool is_closed = true, agree = true;
    for (const part *p = s->parts; p < end; p++) {
        const bool differs = p->sums.solid.total * largest->sums.solid.total < 0;
        const double volume = (differs && is_within(p, largest) ? largest : p)->sums.solid.total;
        pal_add_integrals(&solid, &p->sums.solid, copysign(1, volume));
        pal_add_integrals(&shell, &p->sums.shell, 1);
        is_closed &= p->sums.shell.total == 0 || (p->holes == 0 && is_solid(s, p));
        agree &= !differs && is_solid(s, p);
    }
    piece->outward = agree ? copysign(1, largest->sums.solid.total) : 0;
    if (shell.total == 0) {
        /* With no area, it counts as the diagonal of its box. */
        const dvec h = dvec_sub(dvec_at(piece->tree->info.max, 0), s->origin);
        shell = (pal_integrals){.total = 3, .second = {h.x * h.x, h.y * h.y, h.z * h.z}};
    }
    dvec centre = pal_inertia_of(solid, 1, piece->inertia);
    if (!(is_closed && solid.total > 0 && pal_turns_every_way(piece->inertia)))
        centre = pal_inertia_of(shell, 1, piece->inertia);
    piece->centre = dvec_add(s->origin, centre);
    for (size_t i = 0; i < 3 * s->count; i++) {
        const double distance = dvec_length(dvec_sub(pal_corner_of(piece, 0, i), piece->centre));
        if (distance >= piece->radius)
            piece->radius = distance, piece->farthest = piece->triangles[i];
    }
}

static bool is_convex(const pal_piece *piece, size_t count)
{
    bool convex = piece->seed_count == 1 && piece->outward != 0;
    for (uint32_t edge = 0; edge < 3 * count && convex; edge++)
        convex = !pal_bends(piece, edge / 3, edge % 3, piece->outward);
    return convex;
}

/* A mesh with both sides has each triangle twice. Repeats shrink to a point until the survey ends.
 */
static palpa_status hide_repeats(survey *s)
{
    uint32_t *t = s->piece->triangles;
    PAL_TRY(pal_find_rim(t, s->count, s->vertex_count, &s->rim, s->error));
    if (!s->rim.repeats)
        return PALPA_OK;
    s->piece->has_repeats = true;
    s->hidden = malloc(3 * s->count * sizeof *t);
    if (!s->hidden)
        return PAL_NO_MEMORY(s->error);
    memcpy(s->hidden, t, 3 * s->count * sizeof *t);
    for (size_t i = 0; i < s->count; i++)
        if (s->rim.repeats[i / 32] >> i % 32 & 1U)
            t[3 * i + 1] = t[3 * i + 2] = t[3 * i];
    return PALPA_OK;
}

static palpa_status take_survey(survey *s)
{
    pal_piece *piece = s->piece;
    PAL_TRY(find_parts(s));
    PAL_TRY(hide_repeats(s));
    PAL_TRY(
        pal_match_faces(piece->triangles, s->count, 3, s->vertex_count, piece->across, s->error));
    piece->has_turned = orient(s);
    if (piece->has_turned)
        PAL_TRY(pal_match_faces(piece->triangles, s->count, 3, s->vertex_count, piece->across,
                                s->error));
    s->parts = calloc(piece->seed_count + 1, sizeof *s->parts);
    if (!s->parts)
        return PAL_NO_MEMORY(s->error);
    PAL_TRY(measure_holes(s));
    measure_parts(s);
    weigh(s);
    piece->is_convex = is_convex(piece, s->count);
    for (size_t i = 0; i < s->count; i++) {
        uint32_t *t = piece->triangles + 3 * i;
        const bool is_point = t[0] == t[1] && t[0] == t[2];
        if (is_point && s->hidden)
            memcpy(t, s->hidden + 3 * i, 3 * sizeof *t);
        if (!is_point && is_solid(s, s->parts + s->part_of[t[0]]))
            piece->has_solid = true;
        else
            piece->signs[i] = 0;
    }
    return PALPA_OK;
}

palpa_status pal_survey_parts(pal_piece *piece)
{
    const palpa_hierarchy_info *info = &piece->tree->info;
    const dvec low = dvec_at(info->min, 0), high = dvec_at(info->max, 0);
    survey s = {.piece = piece,
                .count = info->triangle_count,
                .vertex_count = info->vertex_count,
                .error = pal_error(piece->tree->context),
                .origin = dvec_scale(dvec_add(low, high), 0.5),
                .diagonal = dvec_length(dvec_sub(high, low))};
    piece->seeds = calloc(s.count, sizeof *piece->seeds);
    piece->signs = calloc(s.count, sizeof *piece->signs);
    piece->across = calloc(s.count, 3 * sizeof *piece->across);
    uint32_t *room = calloc(s.vertex_count + s.count, sizeof *room);
    palpa_status status =
        piece->seeds && piece->signs && piece->across && room ? PALPA_OK : PAL_NO_MEMORY(s.error);
    if (status == PALPA_OK) {
        s.part_of = room, s.patch = room + s.vertex_count;
        status = take_survey(&s);
    }
    free(room);
    free(s.parts);
    free(s.hidden);
    pal_free_rim(&s.rim);
    return status;
}
