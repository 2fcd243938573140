/* Choosing the size of the tets, and trying lattices until one serves. */
#include <stdlib.h>
#include <string.h>

#include "meshing/fit.h"
#include "meshing/stuffing.h"
#include "meshing/verdict.h"
#include "runtime/float_mode.h"

enum {
    FEWEST_TETS = 1500, /* that a chosen size aims for, so that a plain shape can still bend */
    CHEAP_TETS = 25000,
    DEFAULT_BUDGET = 100000,
    MOST_HOLES = 8, /* so few are likelier to be where parts that nearly touch were joined */
    SHIFTS = 4
};

static const double shrinkage = 0.88;  /* from one size to the next */
static const double least_size = 1e-4; /* of the mould, for float32 to resolve a cell */
static const double flattest = 3;      /* a chosen size, over the depth of the solid */
static const double shifts[SHIFTS] = {0, 0.27, 0.13, 0.38};

typedef struct meshing {
    const palpa_meshing_def *def;
    pal_mould mould;
    size_t budget;
    pal_spots samples;
    double progress;
    palpa_mesh tried, best;
    pal_verdict verdict; /* on the best */
    bool far_off;        /* whether the latest tets were fitted, and more than luck was wanting */
    size_t too_many;     /* the latest count that was past the budget */
} meshing;

palpa_meshing_def palpa_default_meshing_def(void)
{
    return (palpa_meshing_def){.size = sizeof(palpa_meshing_def)};
}

/* A cell is 12 tets. Those that the surface cuts take more, and the more so in thin walls. */
static double foresee_tets(const pal_mould *mould, double size)
{
    return (12 * mould->volume / size + 2.2 * mould->area) / (size * size);
}

/* How thick it would be as a plate. */
static double depth_of(const pal_mould *mould)
{
    return 2 * mould->volume / mould->area;
}

static double size_for(const pal_mould *mould, double tets)
{
    double size = 1;
    while (size > least_size && foresee_tets(mould, size * 0.99) < tets)
        size *= 0.99;
    return size;
}

/* A lone node in a thin part leaves a crumb that nothing would hold. So pieces beyond the count of
 * the surface's are dropped, smallest first, if they are small. */
static palpa_status drop_crumbs(const pal_mould *mould, palpa_mesh *mesh)
{
    const size_t count = mesh->vertex_count;
    uint32_t *labels = calloc(2 * count, sizeof *labels);
    if (!labels)
        return PAL_NO_MEMORY(pal_error(mould->context));
    uint32_t *sizes = labels + count;
    size_t pieces = pal_label_pieces(mesh->tets, mesh->tet_count, 4, count, labels), kept = 0;
    for (size_t v = 0; v < count; v++)
        sizes[labels[v]]++;
    for (size_t size = 4; pieces > mould->pieces && size < 64 && size < count / 8; size++)
        for (size_t v = 0; pieces > mould->pieces && v < count; v++)
            if (sizes[v] == size) {
                sizes[v] = 0;
                pieces--;
            }
    for (size_t t = 0; t < mesh->tet_count; t++)
        if (sizes[labels[mesh->tets[4 * t]]])
            memmove(mesh->tets + 4 * kept++, mesh->tets + 4 * t, 4 * sizeof *mesh->tets);
    free(labels);
    if (kept == mesh->tet_count)
        return PALPA_OK;
    mesh->tet_count = kept;
    return palpa_find_boundary(mesh, pal_error(mould->context));
}

static palpa_status take_samples(meshing *work, double size)
{
    work->samples.count = 0;
    PAL_TRY(pal_sample_faces(&work->mould.surface, size * size / PAL_SAMPLES_PER_CELL,
                             &work->samples, pal_error(work->mould.context)));
    return pal_sound_samples(&work->mould, PAL_SKIN_DEPTH, &work->samples);
}

/* Keeps the tets if they are usable. `share` is of the progress that is left. */
static palpa_status try_lattice(meshing *work, double size, double shift, bool may_give_up,
                                double share)
{
    const pal_mould *mould = &work->mould;
    const pal_fit_def fit = {size,           &work->samples,
                             may_give_up,    work->def->progress,
                             work->progress, work->progress + share * (1 - work->progress)};
    work->progress = fit.to;
    work->too_many = 0;
    work->far_off = false;
    palpa_free_mesh(&work->tried);
    PAL_TRY(pal_stuff_mould(mould, &work->samples, size, shift, &work->tried));
    /* Fitting takes away up to a fifth. */
    if (work->tried.tet_count && work->tried.tet_count <= work->budget + work->budget / 4) {
        PAL_TRY(drop_crumbs(mould, &work->tried));
        PAL_TRY(pal_fit_tets(mould, &fit, &work->tried));
    }
    if (work->tried.tet_count > work->budget)
        work->too_many = work->tried.tet_count;
    if (!work->tried.tet_count || work->too_many)
        return PALPA_OK;
    pal_verdict verdict;
    PAL_TRY(pal_judge_tets(mould, &work->samples, size, &work->tried, &verdict));
    work->far_off =
        !verdict.usable || fabs(verdict.report.volume / verdict.report.solid_volume - 1) > 0.02;
    if (verdict.usable) {
        palpa_free_mesh(&work->best);
        work->best = work->tried;
        work->tried = (palpa_mesh){0};
        work->verdict = verdict;
    }
    return PALPA_OK;
}

/* Moves the lattice until its tets are usable, however well they follow the surface. */
static palpa_status insist_on_size(meshing *work, double size)
{
    PAL_TRY(take_samples(work, size));
    for (size_t i = 0; i < SHIFTS; i++) {
        PAL_TRY(try_lattice(work, size, shifts[i], false, 0.9));
        if (work->too_many || (work->verdict.report.tet_size == size * work->mould.scale))
            break;
    }
    return PALPA_OK;
}

static palpa_status use_given_size(meshing *work)
{
    const pal_mould *mould = &work->mould;
    const double given = work->def->tet_size, size = given / mould->scale;
    double count = foresee_tets(mould, size);
    if (count <= 1.1 * (double)work->budget) {
        if (size < least_size)
            return PAL_REFUSE(mould->context,
                              "a tet size of %g is too small for a surface that is %g across; the "
                              "least is %g",
                              given, mould->scale, least_size * mould->scale);
        if (size <= 2)
            PAL_TRY(insist_on_size(work, size));
        if (work->best.tet_count)
            return PALPA_OK;
        count = (double)work->too_many;
    }
    if (count > 0)
        return PAL_REFUSE(mould->context,
                          "a tet size of %g would give about %.3g tets, but the limit is %zu; the "
                          "surface is %g across, so use at least %.2g",
                          given, count, work->budget, mould->scale,
                          1.15 * size_for(mould, (double)work->budget) * mould->scale);
    return PAL_REFUSE(mould->context,
                      "a tet size of %g is too large to fill a solid that is %g across and about "
                      "%.2g thick; use a smaller one, or leave it to be chosen",
                      given, mould->scale, depth_of(mould) * mould->scale);
}

static size_t count_solid_samples(const pal_spots *samples)
{
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++)
        count += samples->items[i].inner_sides > 0;
    return count;
}

/* Lowers *depth until the solid is that deep under all but a hundredth of its surface. */
static palpa_status sound_walls(meshing *work, double *depth)
{
    const size_t solid = count_solid_samples(&work->samples);
    while (*depth > least_size) {
        PAL_TRY(pal_sound_samples(&work->mould, *depth, &work->samples));
        if (count_solid_samples(&work->samples) >= solid - solid / 100)
            break;
        *depth *= 0.8;
    }
    return PALPA_OK;
}

/* A caller who gave no size does not expect a sieve, or loose pieces. */
static palpa_status refuse_if_torn(meshing *work)
{
    const pal_mould *mould = &work->mould;
    const palpa_meshing_report *report = &work->verdict.report;
    const size_t loose = report->pieces > mould->pieces ? report->pieces - mould->pieces : 0;
    if (report->holes <= MOST_HOLES && loose == 0)
        return PALPA_OK;
    double depth = 0.6 * report->tet_size / mould->scale;
    PAL_TRY(sound_walls(work, &depth));
    return PAL_REFUSE(mould->context,
                      "the solid has walls or necks too thin for %zu tets: at a size of %.3g they "
                      "tear, with %zu holes and %zu loose pieces; try a tet size near their "
                      "thickness, %.2g, for about %.2g tets, or use cloth for a thin shell",
                      work->budget, report->tet_size, report->holes, loose, depth * mould->scale,
                      foresee_tets(mould, depth));
}

static palpa_status choose_size(meshing *work)
{
    const pal_mould *mould = &work->mould;
    double finest = size_for(mould, 0.9 * (double)work->budget);
    const double coarsest = fmin(size_for(mould, FEWEST_TETS), flattest * depth_of(mould));
    for (double size = coarsest; size * shrinkage > finest;) {
        PAL_TRY(take_samples(work, size));
        /* Whether nodes fall in a thin part is luck, and small lattices are cheap to try. */
        const size_t tries = foresee_tets(mould, size) < CHEAP_TETS ? 3 : 1;
        for (size_t i = 0; i < tries; i++) {
            PAL_TRY(try_lattice(work, size, shifts[i], true, 0.1 / (double)tries));
            if (work->verdict.settled)
                return PALPA_OK;
            if (work->far_off)
                break;
        }
        if (work->too_many) {
            finest = size / shrinkage;
            break;
        }
        size *= shrinkage;
    }
    for (int i = 0; i < 8; i++) {
        PAL_TRY(insist_on_size(work, finest));
        if (!work->too_many)
            break;
        finest *= sqrt(1.04 * (double)work->too_many / (double)work->budget);
    }
    if (work->best.tet_count)
        return refuse_if_torn(work);
    return PAL_REFUSE(mould->context,
                      "the solid is %g across and only about %.2g thick, which is too thin to fill "
                      "with %zu good tets; give a tet size near its thickness",
                      mould->scale, depth_of(mould) * mould->scale, work->budget);
}

static palpa_status tetrahedralize(palpa_context *context, palpa_array vertices,
                                   palpa_array triangles, meshing *work)
{
    const palpa_meshing_def *def = work->def;
    PAL_TRY(pal_check_size(pal_error(context), &def->size, sizeof *def,
                           "start from palpa_default_meshing_def()"));
    if (!(def->tet_size >= 0 && isfinite(def->tet_size)))
        return PAL_REFUSE(context, "tet_size is %g, but must be above 0, or 0 to have it chosen",
                          def->tet_size);
    if (def->max_tets > PALPA_MAX_MESHED_TETS)
        return PAL_REFUSE(context, "max_tets is %zu, but must be at most %d", def->max_tets,
                          PALPA_MAX_MESHED_TETS);
    const size_t usual = def->tet_size > 0 ? PALPA_MAX_MESHED_TETS : DEFAULT_BUDGET;
    work->budget = def->max_tets ? def->max_tets : usual;
    PAL_TRY(pal_make_mould(context, vertices, triangles, &work->mould));
    PAL_TRY(def->tet_size > 0 ? use_given_size(work) : choose_size(work));
    for (size_t v = 0; v < work->best.vertex_count; v++)
        dvec_put(work->best.vertices, v,
                 pal_leave_mould(&work->mould, dvec_at(work->best.vertices, v)));
    if (def->tet_size > 0)
        work->verdict.report.tet_size = def->tet_size;
    if (def->progress.report && !def->progress.report(def->progress.user, 1))
        return PAL_FAIL(pal_error(context), PALPA_CANCELLED, "meshing was cancelled");
    return PALPA_OK;
}

palpa_status palpa_tetrahedralize(palpa_context *context, palpa_array vertices,
                                  palpa_array triangles, const palpa_meshing_def *def,
                                  palpa_mesh *mesh, palpa_meshing_report *report)
{
    if (mesh)
        *mesh = (palpa_mesh){0};
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!mesh)
        return PAL_REFUSE(context, "the mesh to fill in is NULL");
    if (report)
        PAL_TRY(pal_check_size(pal_error(context), &report->size, sizeof *report,
                               "set report->size to sizeof *report"));
    const palpa_meshing_def defaults = palpa_default_meshing_def();
    meshing work = {.def = def ? def : &defaults};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = tetrahedralize(context, vertices, triangles, &work);
    pal_free_mould(&work.mould);
    free(work.samples.items);
    palpa_free_mesh(&work.tried);
    if (status == PALPA_OK)
        *mesh = work.best;
    else
        palpa_free_mesh(&work.best);
    if (status == PALPA_OK && report)
        *report = work.verdict.report;
    return pal_leave_default_mode(&callers, status);
}
