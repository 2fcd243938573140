/* In each round, every sample of the surface finds the nearest place on the tets' boundary, and
 * tethers that triangle's corners to its own plane. That is a least-squares fit, so the boundary
 * straddles a curved surface and keeps its volume, and a vertex near a crease is drawn into it. */
#include "meshing/fit.h"

#include <stdlib.h>

#include "meshing/flips.h"

enum {
    ROUNDS = 7,
    RESCUES = 4, /* more rounds, while there are dire tets */
    REDOS = 12   /* of a round that brings the boundary near itself */
};

/* What a cell's face of surface costs at a cell's distance, beside 1 for a regular tet. */
static const double first_firmness = 6000;

/* In cells. */
static const double clearance = 0.1; /* between triangles that share no vertex */
static const double flush = 2e-4;    /* a sample this near is on the boundary */
static const double stray = 0.2;     /* one this far pulls straight, and harder */
static const double lost = 2.2;      /* one this far belongs to a part that has no tets */

/* What the samples have told a vertex of the boundary, beside its tether. */
typedef struct tally {
    double weight, squares; /* of the samples, and of their distances */
    dvec normal;            /* as long as its share of the area */
} tally;

typedef struct fitting {
    const pal_mould *mould;
    const pal_fit_def *def;
    palpa_error *error;
    pal_draft draft, saved;
    pal_tether *tethers;
    double firmness;
    double free_area; /* of the boundary, but for what is exact */
    double swell;     /* how far outside the surface to aim, to keep the volume */

    palpa_mesh boundary;
    uint32_t *names; /* of its vertices in the draft */
    tally *tallies;
    palpa_hierarchy *tree;
    palpa_pairs pairs;
    palpa_intersections crossings;
    pal_flips flips;

    pal_spots tips;
    uint32_t *triangles; /* the nearest to each sample */
    double *places;
    double farthest; /* of the samples on the solid's boundary, in cells */
} fitting;

static palpa_status take_boundary(fitting *work)
{
    PAL_TRY(pal_extract_draft(&work->draft, false, &work->boundary, work->names, work->error));
    return pal_plant_tree(work->mould, &work->boundary, &work->tree);
}

/* Asks the vertex to move by `way` along the direction. */
static void tether_to_plane(const fitting *work, pal_tether *tether, dvec direction, double way,
                            double weight)
{
    weight *= work->firmness / (PAL_SAMPLES_PER_CELL * work->def->size * work->def->size);
    pal_add_square(tether->stiffness, direction, weight);
    tether->slope = dvec_sub(tether->slope, dvec_scale(direction, weight * way));
}

static void take_sample(fitting *work, const pal_spot *sample, uint32_t triangle, dvec place)
{
    const palpa_mesh *boundary = &work->boundary;
    const dvec offset = dvec_sub(sample->place, place), area = pal_area_vector(boundary, triangle);
    const double cells = dvec_length(offset) / work->def->size;
    work->farthest = cells > work->farthest ? cells : work->farthest;
    if (cells > lost)
        return;
    const bool strays = cells > stray;
    const dvec direction = strays ? pal_unit(offset) : sample->normal;
    const double way = dvec_dot(offset, direction) + (strays || cells < flush ? 0 : work->swell);
    const double urgency = strays ? fmin(cells * cells / (stray * stray), 6) : 1;
    for (size_t k = 0; k < 3; k++) {
        const dvec part = dvec_cross(dvec_sub(pal_corner(boundary, triangle, k + 1), place),
                                     dvec_sub(pal_corner(boundary, triangle, k + 2), place));
        const double weight = fmax(dvec_dot(part, area) / (2 * dvec_dot(area, area)), 0);
        const uint32_t v = boundary->triangles[3 * (size_t)triangle + k];
        tether_to_plane(work, &work->tethers[work->names[v]], direction, way, weight * urgency);
        work->tallies[v].weight += weight;
        work->tallies[v].squares += weight * cells * cells;
    }
}

static palpa_status take_samples(fitting *work, const pal_spots *samples)
{
    PAL_TRY(palpa_find_closest(work->tree, pal_spot_places(samples), (palpa_array){0},
                               palpa_indices(work->triangles, samples->count),
                               palpa_doubles(work->places, samples->count)));
    for (size_t i = 0; i < samples->count; i++)
        if (samples->items[i].inner_sides == 1)
            take_sample(work, &samples->items[i], work->triangles[i], dvec_at(work->places, i));
    return PALPA_OK;
}

/* Thinned, so that a fine surface's do not outweigh the samples of its faces. */
static palpa_status find_tips(fitting *work)
{
    pal_spots *tips = &work->tips;
    PAL_TRY(pal_find_tips(work->mould, work->tree, work->def->size, 1.5 * stray * work->def->size,
                          tips));
    const size_t most = work->def->samples->count / 16;
    const size_t step = most ? tips->count / most + 1 : 1;
    tips->count = most ? tips->count / step : 0;
    for (size_t i = 0; i < tips->count; i++)
        tips->items[i] = tips->items[i * step];
    return PALPA_OK;
}

/* No sample is nearest to a vertex that juts out, so it looks for the surface itself. One that lies
 * across a hole finds it to the side, and stays. */
static palpa_status call_back_strays(fitting *work)
{
    const palpa_mesh *boundary = &work->boundary;
    const size_t count = boundary->vertex_count;
    PAL_TRY(palpa_find_closest(work->mould->tree, palpa_doubles(boundary->vertices, count),
                               (palpa_array){0}, (palpa_array){0},
                               palpa_doubles(work->places, count)));
    for (size_t v = 0; v < count; v++) {
        const dvec offset = dvec_sub(dvec_at(work->places, v), dvec_at(boundary->vertices, v));
        const double way = dvec_length(offset) - stray * work->def->size;
        const bool juts = dvec_dot(pal_unit(offset), pal_unit(work->tallies[v].normal)) < -0.6;
        if (way <= 0 || !(work->mould->closed || (juts && way < work->def->size)))
            continue;
        tether_to_plane(work, &work->tethers[work->names[v]], pal_unit(offset), way,
                        PAL_SAMPLES_PER_CELL);
        work->tallies[v].weight += PAL_SAMPLES_PER_CELL;
        work->tallies[v].squares += 1;
    }
    return PALPA_OK;
}

/* Replaces the tether with one along the vertex's normal. */
static void back_away(const fitting *work, pal_tether *tether, dvec normal, double cells)
{
    *tether = (pal_tether){.from = tether->from, .caution = tether->caution};
    tether_to_plane(work, tether, pal_unit(normal), -cells * work->def->size,
                    2 * PAL_SAMPLES_PER_CELL);
}

static void finish_tether(const fitting *work, pal_tether *tether, const tally *told)
{
    const double size = work->def->size;
    const double due = PAL_SAMPLES_PER_CELL * dvec_length(told->normal) / (size * size);
    tether->exact = told->weight > 0.05 * due && told->squares < flush * flush * told->weight;
    if (tether->caution != PAL_FREE) {
        back_away(work, tether, told->normal, 0);
    } else if (tether->exact) {
        *tether = (pal_tether){.from = tether->from, .exact = true};
    } else if (told->weight < 0.3 * due) { /* as across a hole */
        tether_to_plane(work, tether, pal_unit(told->normal), 0, 4 * (due - told->weight / 0.3));
    }
}

static palpa_status tether_vertices(fitting *work)
{
    const palpa_mesh *boundary = &work->boundary;
    for (size_t v = 0; v < boundary->vertex_count; v++) {
        pal_tether *tether = &work->tethers[work->names[v]];
        *tether = (pal_tether){.from = dvec_at(boundary->vertices, v), .caution = tether->caution};
        work->tallies[v] = (tally){0};
    }
    for (size_t i = 0; i < 3 * boundary->triangle_count; i++) {
        dvec *normal = &work->tallies[boundary->triangles[i]].normal;
        *normal = dvec_add(*normal, dvec_scale(pal_area_vector(boundary, i / 3), 1.0 / 3));
    }
    PAL_TRY(take_samples(work, &work->tips));
    work->farthest = 0; /* tips come late, and are no reason to give up */
    PAL_TRY(take_samples(work, work->def->samples));
    PAL_TRY(call_back_strays(work));
    for (size_t v = 0; v < boundary->vertex_count; v++)
        finish_tether(work, &work->tethers[work->names[v]], &work->tallies[v]);
    work->free_area = 0;
    for (size_t i = 0; i < 3 * boundary->triangle_count; i++) {
        pal_tether *tether = &work->tethers[work->names[boundary->triangles[i]]];
        const dvec area = pal_area_vector(boundary, i / 3);
        if (tether->exact)
            tether_to_plane(work, tether, pal_unit(area), 0, 1e7);
        else
            work->free_area += dvec_length(area) / 3;
    }
    return PALPA_OK;
}

/* Whether two near triangles are so across a gap, and not across the solid,
 * where the tets keep them apart. */
static bool face_each_other(const palpa_mesh *boundary, palpa_pair pair)
{
    const dvec between = dvec_sub(pal_point_on(boundary, pair.second, 1.0 / 3, 1.0 / 3),
                                  pal_point_on(boundary, pair.first, 1.0 / 3, 1.0 / 3));
    return dvec_dot(between, pal_unit(pal_area_vector(boundary, pair.first))) >
           dvec_dot(between, pal_unit(pal_area_vector(boundary, pair.second)));
}

static void blame(fitting *work, size_t triangle)
{
    for (size_t k = 0; k < 3; k++) {
        tally *told = &work->tallies[work->boundary.triangles[3 * triangle + k]];
        told->normal = dvec_add(told->normal, pal_area_vector(&work->boundary, triangle));
        told->weight = 1;
    }
}

/* Raises the caution of the vertices of triangles that are too near each other. */
static palpa_status find_clashes(fitting *work, bool firmly, bool *any)
{
    const palpa_mesh *boundary = &work->boundary;
    const double half_depth = work->mould->volume / work->mould->area;
    PAL_TRY(palpa_find_self_pairs(work->tree, fmin(clearance * work->def->size, half_depth / 2),
                                  &work->pairs));
    for (size_t v = 0; v < boundary->vertex_count; v++)
        work->tallies[v] = (tally){0};
    for (size_t i = 0; i < work->pairs.count; i++)
        if (face_each_other(boundary, work->pairs.pairs[i])) {
            blame(work, work->pairs.pairs[i].first);
            blame(work, work->pairs.pairs[i].second);
        }
    /* Triangles that share a vertex are not among those pairs. */
    PAL_TRY(pal_find_crossings(work->mould, work->tree, &work->crossings));
    for (size_t i = 0; i < 2 * work->crossings.count; i++)
        blame(work, work->crossings.pairs[i / 2].triangles[i % 2]);
    *any = false;
    for (size_t v = 0; v < boundary->vertex_count; v++) {
        pal_tether *tether = &work->tethers[work->names[v]];
        if (work->tallies[v].weight > 0 && tether->caution != PAL_FROZEN) {
            tether->caution = firmly ? PAL_FROZEN : tether->caution + 1;
            back_away(work, tether, work->tallies[v].normal, clearance / 2);
            *any = true;
        }
    }
    return PALPA_OK;
}

/* Lets the corners of dire tets leave the surface. Returns whether there are any. */
static bool loosen_tethers(fitting *work)
{
    bool any = false;
    for (size_t t = 0; t < work->draft.tet_count; t++) {
        const pal_draft_tet *tet = &work->draft.tets[t];
        for (size_t k = 0; k < 4 && tet->badness > PAL_DIRE; k++) {
            pal_tether *tether = &work->tethers[tet->corners[k]];
            const double share = tether->exact ? 1e-6 : 0.3;
            for (size_t row = 0; row < 3; row++)
                tether->stiffness[row] = dvec_scale(tether->stiffness[row], share);
            tether->slope = dvec_scale(tether->slope, share);
            tether->exact = false;
            tether->caution = PAL_FREE;
            any = true;
        }
    }
    return any;
}

/* The last round only moves vertices, so that none is left where a change put it. */
static palpa_status improve(fitting *work, bool reconnects)
{
    PAL_TRY(pal_copy_draft(&work->draft, &work->saved, work->error));
    for (int redo = 0; redo < REDOS; redo++) {
        PAL_TRY(pal_flip_draft(&work->draft, work->tethers, work->flips.items, work->flips.count,
                               work->error));
        pal_smooth_draft(&work->draft, work->tethers);
        if (reconnects)
            PAL_TRY(pal_reconnect_draft(&work->draft, work->tethers, work->error));
        pal_smooth_draft(&work->draft, work->tethers);
        PAL_TRY(take_boundary(work));
        bool clashes = false;
        PAL_TRY(find_clashes(work, redo > 1, &clashes));
        if (!clashes)
            return PALPA_OK;
        PAL_TRY(pal_copy_draft(&work->saved, &work->draft, work->error));
    }
    return take_boundary(work);
}

static void aim_for_volume(fitting *work)
{
    const double missing = work->mould->volume - pal_draft_volume(&work->draft);
    const double limit = 0.05 * work->def->size;
    if (fabs(missing) > 0.002 * work->mould->volume && work->free_area > 0)
        work->swell = fmax(-limit, fmin(work->swell + 0.5 * missing / work->free_area, limit));
    /* Thin walls swell, to make their tets plumper. */
    if (missing < -0.03 * work->mould->volume)
        work->firmness *= 3;
}

/* Whether the rounds that are left are too few to bring the distance and the volume within bounds.
 */
static bool is_hopeless(const fitting *work, int round)
{
    static const double cells[ROUNDS] = {2.0, 1.5, 1.2, 0.9, 0.7, 0.6, 0.55};
    static const double shares[ROUNDS] = {0.8, 0.3, 0.2, 0.1, 0.06, 0.04, 0.03};
    return work->farthest > cells[round] ||
           fabs(pal_draft_volume(&work->draft) / work->mould->volume - 1) > shares[round];
}

static palpa_status fit(fitting *work, palpa_mesh *mesh)
{
    const pal_fit_def *def = work->def;
    work->tethers = calloc(mesh->vertex_count, sizeof *work->tethers);
    work->names = calloc(mesh->vertex_count, sizeof *work->names);
    work->tallies = calloc(mesh->vertex_count, sizeof *work->tallies);
    work->triangles = calloc(def->samples->count + 1, sizeof *work->triangles);
    work->places = calloc(3 * (def->samples->count + mesh->vertex_count), sizeof *work->places);
    if (!work->tethers || !work->names || !work->tallies || !work->triangles || !work->places)
        return PAL_NO_MEMORY(work->error);
    PAL_TRY(pal_start_draft(mesh, def->size, &work->draft, work->error));
    palpa_free_mesh(mesh);
    PAL_TRY(take_boundary(work));
    for (int round = 0; round < ROUNDS; round++) {
        const double fraction = def->from + (def->to - def->from) * round / ROUNDS;
        if (def->progress.report && !def->progress.report(def->progress.user, fraction))
            return PAL_FAIL(work->error, PALPA_CANCELLED, "meshing was cancelled");
        if (round > 1)
            aim_for_volume(work);
        if (round == 2)
            PAL_TRY(find_tips(work));
        PAL_TRY(tether_vertices(work));
        if (def->may_give_up && is_hopeless(work, round))
            return PALPA_OK;
        work->flips.count = 0;
        if (round > 1)
            loosen_tethers(work);
        if (round < ROUNDS - 2)
            PAL_TRY(
                pal_find_flips(work->mould, &work->boundary, work->names, def->size, &work->flips));
        PAL_TRY(improve(work, round < ROUNDS - 1));
    }
    work->flips.count = 0;
    for (int round = 0; round < RESCUES && loosen_tethers(work); round++)
        PAL_TRY(improve(work, true));
    PAL_TRY(pal_extract_draft(&work->draft, true, mesh, NULL, work->error));
    return palpa_find_boundary(mesh, work->error);
}

palpa_status pal_fit_tets(const pal_mould *mould, const pal_fit_def *def, palpa_mesh *mesh)
{
    fitting work = {
        .mould = mould, .def = def, .error = pal_error(mould->context), .firmness = first_firmness};
    const palpa_status status = fit(&work, mesh);
    pal_free_draft(&work.draft);
    pal_free_draft(&work.saved);
    palpa_free_mesh(&work.boundary);
    palpa_destroy_hierarchy(work.tree);
    palpa_free_pairs(&work.pairs);
    palpa_free_intersections(&work.crossings);
    free(work.tips.items);
    free(work.flips.items);
    free(work.tethers);
    free(work.names);
    free(work.tallies);
    free(work.triangles);
    free(work.places);
    return status;
}
