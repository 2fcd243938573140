/* Winding numbers, and what follows from them. kernels/collision/crossings.cl takes a time that
 * grows with the mesh's rim, and moments.cl one that grows as the tolerance shrinks. */
#include "palpa/inside.h"

#include <math.h>
#include <stdlib.h>

#include "collision/queries.h"
#include "collision/rim.h"
#include "geometry/topology.h"

/* The two ways take about as long where the steps round the rim times the tolerance are this. */
#define BREAK_EVEN 1500.0

/* The tolerance that a flag or a sign needs where the winding number is whole. */
#define COARSEST 0.5

enum {
    SHARED_EXTRAS = 4 /* arguments that the two ways' kernels have in common */
};

bool pal_have_twins_parted(const palpa_hierarchy *tree, const float *vertices)
{
    bool parted = false;
    for (size_t v = 0; v < tree->info.vertex_count; v++)
        for (size_t k = 0; k < 3 && tree->solid.twins[v] != v; k++)
            parted |= vertices[3 * v + k] != vertices[3 * (size_t)tree->solid.twins[v] + k];
    return parted;
}

static palpa_status check_twins(palpa_hierarchy *tree, bool *parted)
{
    const size_t count = tree->info.vertex_count;
    float *vertices = calloc(count, 3 * sizeof *vertices);
    if (!vertices)
        return PAL_NO_MEMORY(pal_error(tree->context));
    const palpa_status status =
        pal_read(tree->context, tree->vertices, 0, count * 3 * sizeof *vertices, vertices);
    *parted = pal_have_twins_parted(tree, vertices);
    free(vertices);
    return status;
}

static palpa_status find_twins(palpa_hierarchy *tree, uint32_t *twins)
{
    const palpa_array on_device = {
        .buffer = tree->vertices.memory, .count = tree->info.vertex_count, .type = PALPA_FLOAT32};
    double *vertices = NULL;
    PAL_TRY(pal_copy_reals(tree->context, on_device, 3, "vertices", &vertices));
    const palpa_status status =
        pal_find_twins(vertices, on_device.count, twins, pal_error(tree->context));
    free(vertices);
    return status;
}

static palpa_status find_rim(palpa_hierarchy *tree, uint32_t *triangles, pal_rim *rim)
{
    palpa_context *context = tree->context;
    pal_solid *solid = &tree->solid;
    const size_t count = tree->info.triangle_count;
    PAL_TRY(find_twins(tree, solid->twins));
    PAL_TRY(pal_read(context, tree->triangles, 0, 3 * count * sizeof *triangles, triangles));
    bool welded = false;
    for (uint32_t *corner = triangles; corner < triangles + 3 * count; corner++) {
        welded |= solid->twins[*corner] != *corner;
        *corner = solid->twins[*corner];
    }
    if (!welded) {
        free(solid->twins);
        solid->twins = NULL;
    }
    PAL_TRY(pal_find_rim(triangles, count, tree->info.vertex_count, rim, pal_error(context)));
    PAL_TRY(pal_upload(context, &solid->loops, rim->length * sizeof *rim->loops, rim->loops));
    PAL_TRY(pal_upload(context, &solid->stretches, rim->stretch_count * sizeof *rim->stretches,
                       rim->stretches));
    solid->stretch_count = rim->stretch_count;
    solid->rim_length = rim->length;
    solid->has_repeats = rim->repeats != NULL;
    return pal_upload(context, &solid->repeats,
                      rim->repeats ? pal_blocks(count, 32) * sizeof *rim->repeats : 0,
                      rim->repeats);
}

void pal_release_solid(palpa_hierarchy *tree)
{
    pal_release(tree->context, &tree->solid.loops);
    pal_release(tree->context, &tree->solid.stretches);
    pal_release(tree->context, &tree->solid.repeats);
    pal_release(tree->context, &tree->solid.moments);
    free(tree->solid.twins);
    tree->solid = (pal_solid){0};
}

static palpa_status make_solid(palpa_hierarchy *tree)
{
    pal_release_solid(tree);
    pal_rim rim = {0};
    uint32_t *triangles = calloc(3 * tree->info.triangle_count + 1, sizeof *triangles);
    tree->solid.twins = calloc(tree->info.vertex_count + 1, sizeof *tree->solid.twins);
    const palpa_status status = triangles && tree->solid.twins
                                    ? find_rim(tree, triangles, &rim)
                                    : PAL_NO_MEMORY(pal_error(tree->context));
    free(triangles);
    pal_free_rim(&rim);
    tree->solid.made_stamp = pal_new_stamp(tree->context);
    if (status != PALPA_OK)
        pal_release_solid(tree);
    return status;
}

palpa_status palpa_prepare_inside(palpa_hierarchy *hierarchy)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    pal_solid *solid = &hierarchy->solid;
    bool stale = solid->rim_stamp == 0;
    if (solid->twins && solid->rim_stamp != hierarchy->place_stamp)
        PAL_TRY(check_twins(hierarchy, &stale));
    if (stale)
        PAL_TRY(make_solid(hierarchy));
    solid->rim_stamp = hierarchy->place_stamp;
    return PALPA_OK;
}

static double extent_of(const palpa_hierarchy_info *info, unsigned axis)
{
    return info->max[axis] - info->min[axis];
}

/* A power of two, so that the mesh's own scale changes no bit. */
double pal_unit_for(double size)
{
    return ldexp(1, PAL_SIZE_EXPONENT - ilogb(fmax(size, 0x1p-40)));
}

double pal_unit_of(const palpa_hierarchy *tree)
{
    const palpa_hierarchy_info *info = &tree->info;
    return pal_unit_for(fmax(fmax(extent_of(info, 0), extent_of(info, 1)), extent_of(info, 2)));
}

/* Along which rays leave the mesh's box soonest. */
static unsigned thinnest_axis(const palpa_hierarchy_info *info)
{
    const unsigned axis = extent_of(info, 0) < extent_of(info, 1) ? 0 : 1;
    return extent_of(info, axis) < extent_of(info, 2) ? axis : 2;
}

palpa_status pal_fit_moments(palpa_hierarchy *tree)
{
    pal_solid *solid = &tree->solid;
    const pal_winding_job job = {.has_repeats = solid->has_repeats};
    if (solid->moments_stamp == tree->place_stamp)
        return PALPA_OK;
    PAL_TRY(pal_reserve(tree->context, &solid->moments,
                        tree->nodes.size / sizeof(pal_node) * sizeof(pal_moments)));
    size_t count = pal_blocks(tree->shape.count, PAL_WIDTH);
    for (size_t first = tree->shape.first_leaf; first > 0; first = (first - 1) / PAL_WIDTH) {
        const size_t parents = pal_blocks(count, PAL_WIDTH);
        PAL_TRY(PAL_LAUNCH(tree->context, &pal_fit_moments_kernel, parents * PAL_WIDTH,
                           PAL_TREE(tree), PAL_STRUCT(job), PAL_BUFFER(solid->repeats),
                           PAL_FLOAT(pal_unit_of(tree)), PAL_UINT(first), PAL_UINT(count),
                           PAL_BUFFER(solid->moments)));
        count = parents;
    }
    solid->moments_stamp = tree->place_stamp;
    return PALPA_OK;
}

static palpa_status fit_stretches(palpa_hierarchy *tree)
{
    pal_solid *solid = &tree->solid;
    if (solid->stretches_stamp != tree->place_stamp)
        PAL_TRY(PAL_LAUNCH(tree->context, &pal_fit_stretches_kernel, solid->stretch_count,
                           PAL_FLOAT(pal_unit_of(tree)), PAL_BUFFER(tree->vertices),
                           PAL_BUFFER(solid->loops), PAL_BUFFER(solid->stretches)));
    solid->stretches_stamp = tree->place_stamp;
    return PALPA_OK;
}

typedef struct request {
    palpa_array points;
    pal_column output;
    pal_winding_answer answer;
    double tolerance;
    bool in_order;
} request;

/* Chords are of no use where holes are a large part of the mesh. */
static bool is_rim_too_long(const palpa_hierarchy *tree, double tolerance)
{
    const size_t length = tree->solid.rim_length;
    const double steps = 2 * length > tree->shape.count
                             ? 6 * (double)length
                             : (double)tree->solid.stretch_count + (double)length / 8;
    return steps * tolerance > BREAK_EVEN;
}

bool pal_suits_rays(const palpa_hierarchy *tree)
{
    return !is_rim_too_long(tree, COARSEST);
}

static palpa_status run_request(palpa_hierarchy *tree, const request *r)
{
    PAL_TRY(palpa_prepare_inside(tree));
    const pal_solid *solid = &tree->solid;
    const pal_winding_job job = {r->answer, solid->has_repeats};
    const double tolerance = fmin(r->tolerance, COARSEST);
    const bool by_moments = is_rim_too_long(tree, tolerance);
    PAL_TRY(by_moments ? pal_fit_moments(tree) : fit_stretches(tree));

    const unsigned axis = thinnest_axis(&tree->info);
    pal_query q = {.kernel = &pal_count_windings_kernel,
                   2,
                   {{.name = "points", r->points, 3, PAL_INPUT}, r->output},
                   .takes_order = true,
                   .in_order = r->in_order,
                   .takes_guard = true,
                   .extras = {PAL_STRUCT(job), PAL_BUFFER(solid->repeats),
                              PAL_FLOAT(pal_unit_of(tree)), PAL_FLOAT(tolerance),
                              PAL_BUFFER(solid->stretches), PAL_UINT(solid->stretch_count),
                              PAL_BUFFER(solid->loops), PAL_UINT(axis),
                              PAL_FLOAT((tree->info.min[axis] + tree->info.max[axis]) / 2)}};
    if (by_moments) {
        q.kernel = &pal_sum_windings_kernel;
        q.extras[SHARED_EXTRAS] = PAL_BUFFER(solid->moments);
        q.extras[SHARED_EXTRAS + 1] = (pal_argument){0};
    }
    return pal_run_query(tree, &q);
}

palpa_status pal_queue_windings(palpa_hierarchy *tree, palpa_array points,
                                pal_winding_answer answer, double tolerance, pal_buffer answers)
{
    const palpa_array words = {
        .buffer = answers.memory, .count = points.count, .type = PALPA_UINT32};
    const pal_column output = {.name = "answers", words, 1, PAL_INDICES};
    return run_request(tree, &(request){points, output, answer, tolerance, true});
}

palpa_status pal_check_answers(palpa_hierarchy *tree, palpa_array points, palpa_array answers,
                               bool integers, const char *what)
{
    if (answers.count != points.count)
        return PAL_REFUSE(tree->context, "%s: the array has %zu items, but there are %zu points",
                          what, answers.count, points.count);
    PAL_TRY(pal_check_array(tree->context, answers, 1, integers, what));
    return pal_check_points(tree, points, "points");
}

static palpa_status check_and_run(palpa_hierarchy *tree, request r)
{
    if (!tree)
        return PALPA_INVALID_ARGUMENT;
    if (!(r.tolerance >= 0))
        return PAL_REFUSE(tree->context, "the tolerance is %g, but must be at least 0",
                          r.tolerance);
    PAL_TRY(pal_check_answers(tree, r.points, r.output.array, r.output.kind == PAL_INDICES,
                              r.output.name));
    return pal_wait_after(tree->context, run_request(tree, &r));
}

palpa_status palpa_find_inside(palpa_hierarchy *hierarchy, palpa_array points, palpa_array inside)
{
    const pal_column output = {.name = "inside", inside, 1, PAL_INDICES};
    return check_and_run(hierarchy, (request){points, output, PAL_INSIDE_FLAG, COARSEST, false});
}

palpa_status palpa_find_winding_numbers(palpa_hierarchy *hierarchy, palpa_array points,
                                        double tolerance, palpa_array numbers)
{
    const pal_column output = {.name = "numbers", numbers, 1, PAL_REALS};
    return check_and_run(hierarchy,
                         (request){points, output, PAL_WINDING_NUMBER, tolerance, false});
}

palpa_status palpa_find_signed_distances(palpa_hierarchy *hierarchy, palpa_array points,
                                         palpa_array distances, palpa_array triangles,
                                         palpa_array places)
{
    PAL_TRY(palpa_find_closest(hierarchy, points, distances, triangles, places));
    if (distances.count == 0)
        return PALPA_OK;
    const request r = {points,
                       {.name = "distances", distances, 1, PAL_UPDATED},
                       PAL_DISTANCE_SIGN,
                       COARSEST,
                       false};
    return pal_wait_after(hierarchy->context, run_request(hierarchy, &r));
}
