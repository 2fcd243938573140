#include "meshing/verdict.h"

#include <stdlib.h>

#include "geometry/angle.h"
#include "meshing/nodes.h"
#include "meshing/shape.h"

/* Distances are known only at samples, so those must do a little better than is promised. */
static const double allowed_cells = 0.47, allowed_volume = 0.018;

typedef struct extreme {
    double distance;
    dvec place;
} extreme;

typedef struct judging {
    const pal_mould *mould;
    const palpa_mesh *mesh;
    double size;
    palpa_hierarchy *tree; /* of the boundary */
    palpa_intersections crossings;
    pal_spots probes;
    extreme solid, sheet; /* the farthest from the boundary of each kind of surface */
    extreme boundary;     /* and the farthest of the boundary from the surface */
} judging;

static double degrees_of(double cosine)
{
    const double acute = pal_acute_angle(fabs(cosine), sqrt(fmax(1 - cosine * cosine, 0)));
    return (cosine < 0 ? PAL_PI - acute : acute) * (180 / PAL_PI);
}

static void measure_tets(const palpa_mesh *mesh, palpa_meshing_report *report)
{
    double least = 1, most = -1, shortest = INFINITY; /* cosines, and a square */
    for (size_t t = 0; t < mesh->tet_count; t++) {
        dvec p[4];
        for (size_t k = 0; k < 4; k++)
            p[k] = dvec_at(mesh->vertices, mesh->tets[4 * t + k]);
        pal_tet_sums sums = pal_sum_tet(p);
        report->volume += sums.volume / 6;
        most = sums.volume > 0 ? most : 1;
        for (size_t k = 0; k < 4; k++) {
            sums.normals[k] = pal_unit(sums.normals[k]);
            for (size_t j = 0; j < k; j++) {
                const double cosine = -dvec_dot(sums.normals[j], sums.normals[k]);
                const double square = dvec_dot(dvec_sub(p[j], p[k]), dvec_sub(p[j], p[k]));
                least = cosine < least ? cosine : least;
                most = cosine > most ? cosine : most;
                shortest = square < shortest ? square : shortest;
            }
        }
    }
    report->min_dihedral_degrees = degrees_of(most);
    report->max_dihedral_degrees = degrees_of(least);
    report->shortest_edge = sqrt(shortest);
}

static void note(extreme *most, double distance, dvec place)
{
    if (distance > most->distance)
        *most = (extreme){distance, place};
}

static void note_surface(judging *work, const pal_spots *samples)
{
    for (size_t i = 0; i < samples->count; i++)
        if (samples->items[i].inner_sides < 2)
            note(samples->items[i].inner_sides ? &work->solid : &work->sheet,
                 samples->items[i].distance, samples->items[i].place);
}

static palpa_status measure_surface(judging *work, pal_spots *samples)
{
    PAL_TRY(pal_measure_samples(work->tree, samples));
    note_surface(work, samples);
    PAL_TRY(
        pal_find_tips(work->mould, work->tree, work->size, work->solid.distance, &work->probes));
    note_surface(work, &work->probes);
    return PALPA_OK;
}

/* Across a hole the solid ends where there is no triangle. A probe there is near enough if the
 * solid ends within that distance along its normal, or else along one of the lattice's edges. */
static palpa_status drop_probes_near_caps(judging *work, double distance)
{
    pal_spots *probes = &work->probes;
    for (size_t e = 0; probes->count > 0 && e <= PAL_NODE_EDGES; e += 2) {
        PAL_TRY(pal_sound_samples(work->mould, distance, probes));
        const int8_t *edge = pal_node_edges[e % PAL_NODE_EDGES];
        for (pal_spot *probe = probes->items; probe < probes->items + probes->count; probe++) {
            probe->normal = pal_unit((dvec){edge[0], edge[1], edge[2]});
            probe->distance = probe->inner_sides == 1 ? 0 : probe->distance;
        }
        pal_keep_samples_beyond(probes, 0);
    }
    return PALPA_OK;
}

static palpa_status measure_boundary(judging *work)
{
    palpa_error *error = pal_error(work->mould->context);
    const double allowed = allowed_cells * work->size;
    work->probes.count = 0;
    PAL_TRY(pal_sample_faces(work->mesh, work->size * work->size / 12, &work->probes, error));
    PAL_TRY(pal_sample_edges(work->mesh, work->size / 3, &work->probes, error));
    PAL_TRY(pal_measure_samples(work->mould->tree, &work->probes));
    for (size_t i = 0; i < work->probes.count; i++)
        if (work->probes.items[i].distance <= allowed)
            note(&work->boundary, work->probes.items[i].distance, work->probes.items[i].place);
    pal_keep_samples_beyond(&work->probes, allowed);
    PAL_TRY(drop_probes_near_caps(work, allowed));
    for (size_t i = 0; i < work->probes.count; i++)
        note(&work->boundary, work->probes.items[i].distance, work->probes.items[i].place);
    return PALPA_OK;
}

static palpa_status count_pieces(const judging *work, size_t *pieces)
{
    const palpa_mesh *mesh = work->mesh;
    uint32_t *labels = calloc(mesh->vertex_count, sizeof *labels);
    if (!labels)
        return PAL_NO_MEMORY(pal_error(work->mould->context));
    *pieces = pal_label_pieces(mesh->tets, mesh->tet_count, 4, mesh->vertex_count, labels);
    free(labels);
    return PALPA_OK;
}

static palpa_status count_holes(const judging *work, size_t *holes)
{
    size_t tunnels = 0, parts = 0;
    PAL_TRY(pal_count_tunnels(work->mesh, &tunnels, &parts, pal_error(work->mould->context)));
    *holes = tunnels > work->mould->tunnels ? tunnels - work->mould->tunnels : 0;
    return PALPA_OK;
}

/* Converts the report to the caller's coordinates, and says what is amiss. */
static void conclude(const judging *work, pal_verdict *verdict)
{
    const pal_mould *mould = work->mould;
    palpa_meshing_report *report = &verdict->report;
    const double scale = mould->scale, allowed = allowed_cells * work->size;
    const double excess = report->volume / mould->volume - 1;
    extreme most = work->solid;
    note(&most, work->boundary.distance, work->boundary.place);
    const bool is_near = most.distance <= allowed;
    note(&most, work->sheet.distance, work->sheet.place);

    report->tet_size = work->size * scale;
    report->volume *= scale * scale * scale;
    report->solid_volume = mould->volume * scale * scale * scale;
    report->shortest_edge *= scale;
    report->distance = most.distance * scale;
    dvec_put(report->farthest, 0, pal_leave_mould(mould, most.place));
    verdict->settled = is_near && fabs(excess) <= allowed_volume &&
                       report->pieces <= mould->pieces && report->holes == 0;
    report->follows = verdict->settled && most.distance <= allowed;

    char *text = report->shortfall;
    const size_t room = sizeof report->shortfall;
    if (report->holes > 0)
        snprintf(text, room,
                 "the tets have %zu hole%s that the solid lacks, where a wall or a gap is too thin "
                 "for them; they miss the surface most at (%.6g, %.6g, %.6g), by %.2f cells",
                 report->holes, report->holes > 1 ? "s" : "", report->farthest[0],
                 report->farthest[1], report->farthest[2], most.distance / work->size);
    else if (most.distance > allowed)
        snprintf(text, room,
                 "the tets miss the surface by %.3g, or %.2f cells, at (%.6g, %.6g, %.6g), where "
                 "%s; their volume is off by %+.1f%%",
                 report->distance, most.distance / work->size, report->farthest[0],
                 report->farthest[1], report->farthest[2],
                 is_near ? "it is a sheet that encloses nothing"
                         : "a part or a gap is too thin for them",
                 100 * excess);
    else if (report->pieces > mould->pieces)
        snprintf(text, room, "the tets are in %zu pieces and the solid in %zu: a neck is too thin",
                 report->pieces, mould->pieces);
    else if (!report->follows)
        snprintf(text, room, "the tets' volume is off by %+.1f%%", 100 * excess);
}

static palpa_status judge(judging *work, pal_spots *samples, pal_verdict *verdict)
{
    const palpa_mesh *mesh = work->mesh;
    measure_tets(mesh, &verdict->report);
    if (!(verdict->report.min_dihedral_degrees >= PALPA_MIN_DIHEDRAL_DEGREES + 0.01))
        return PALPA_OK;
    PAL_TRY(pal_plant_tree(work->mould, mesh, &work->tree));
    PAL_TRY(pal_find_crossings(work->mould, work->tree, &work->crossings));
    if (work->crossings.count)
        return PALPA_OK;
    verdict->usable = true;
    PAL_TRY(count_pieces(work, &verdict->report.pieces));
    PAL_TRY(count_holes(work, &verdict->report.holes));
    PAL_TRY(measure_surface(work, samples));
    PAL_TRY(measure_boundary(work));
    conclude(work, verdict);
    return PALPA_OK;
}

palpa_status pal_judge_tets(const pal_mould *mould, pal_spots *samples, double size,
                            const palpa_mesh *mesh, pal_verdict *verdict)
{
    *verdict = (pal_verdict){.report.size = sizeof verdict->report};
    judging work = {.mould = mould, .mesh = mesh, .size = size};
    const palpa_status status = judge(&work, samples, verdict);
    palpa_free_intersections(&work.crossings);
    palpa_destroy_hierarchy(work.tree);
    free(work.probes.items);
    return status;
}
