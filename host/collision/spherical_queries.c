/* The queries of a spherical hash. */
#include <stdlib.h>

#include "collision/cells.h"
#include "collision/spherical.h"
#include "runtime/float_mode.h"

enum {
    /* Points that the host answers sooner than the device could be asked. */
    MOST_ON_HOST = 20000,
    /* Bounds the memory, and on a GPU with a display the time of a launch. */
    MOST_AT_ONCE = 1 << 20,
    LINKED_FOR_LAUNCHES = 2500, /* triangles that take as long as the hierarchy's launches */
    REFITTED_FOR_ONE = 10,      /* triangles that take as long as linking one */
    LINKS_FOR_ONE = 5,          /* links that take as long as a small triangle */
    MOST_STRETCHES_SEEN = 40000,
    /* Tests of a ray against a triangle that take as long as the hierarchy's launches, and as its
     * query for one point. Its refit takes about half a test for each triangle. */
    TESTS_FOR_LAUNCHES = 8000,
    TESTS_FOR_A_POINT = 8,
    POINTS_SAMPLED = 16
};

extern const pal_text pal_spherical_program[];

/* A kernel, and the loop that does its work on the host. */
#define STEP(name, step)                                                                           \
    static const pal_kernel name = {#name, pal_spherical_program, "sbbbbbbb", PAL_SCALAR,          \
                                    sizeof(pal_bin_frame)};                                        \
    PAL_WIDE static void name##_on_host(const point_query *given, size_t count)                    \
    {                                                                                              \
        const point_query q = *given;                                                              \
        for (uint i = 0; i < count; i++)                                                           \
            step(&q, i);                                                                           \
    }

STEP(bound_rim, bound_whole_rim)
STEP(mark_points, mark_point)
STEP(cross_cells, cross_cell)
STEP(bound_depths, bound_depth)
STEP(mark_balls, mark_ball)
STEP(search_balls, search_ball)

const pal_kernel *const pal_spherical_kernels[] = {
    &bound_rim,    &mark_points, &pal_choose_bins_kernel, &pal_link_bins_kernel,   &cross_cells,
    &bound_depths, &mark_balls,  &search_balls,           &pal_find_depths_kernel, NULL};

/* Each array has an item for each point. */
typedef struct query {
    palpa_array points;
    uint32_t *answers;
    pal_depth *depths; /* NULL if they are not wanted */
    float *packed;     /* the points, for a query on the host */
} query;

static palpa_status run(palpa_spherical_hash *hash, query q, const pal_kernel *kernel,
                        void (*loop)(const point_query *, size_t), size_t count)
{
    const pal_bin_frame *frame = &hash->bins.frame;
    const pal_solid *solid = &hash->tree->solid;
    if (pal_on_device(&hash->bins))
        return PAL_LAUNCH(
            hash->tree->context, kernel, count, PAL_STRUCT(*frame), PAL_BUFFER(hash->bins.block),
            PAL_BUFFER(hash->points.buffer), PAL_BUFFER(hash->answers), PAL_BUFFER(hash->depths),
            PAL_BUFFER(solid->repeats), PAL_BUFFER(solid->loops), PAL_BUFFER(hash->stretches));
    const bins b = open_bins(*frame, hash->bins.words);
    const rim r = {b.vertices, hash->rim.loops, hash->rim.stretches, frame->stretch_count};
    const point_query on_host = {b, q.packed, q.answers, q.depths, hash->rim.repeats, r};
    loop(&on_host, count);
    return PALPA_OK;
}

/* Whether the hierarchy would answer sooner than the host could test the linked triangles. Goes by
 * a sample of the points. */
static bool are_cells_crowded(const palpa_spherical_hash *hash, query q)
{
    const bins b = open_bins(hash->bins.frame, hash->bins.words);
    const size_t count = q.points.count, step = count / POINTS_SAMPLED + 1;
    size_t tests = 0;
    for (size_t i = step / 2; i < count; i += step) {
        const vec3 u = to_local(&b.frame, spread_point(q.packed + 3 * i));
        const cursor c = links_ahead(&b, q.answers[i], u);
        for (uint link = c.link; link; link = b.links[link].next)
            tests += windows_meet(b.links[link].window, c.window);
    }
    return tests * step >
           TESTS_FOR_LAUNCHES + hash->bins.triangle_count / 2 + TESTS_FOR_A_POINT * count;
}

static palpa_status run_rounds(palpa_spherical_hash *hash, query q, bool rim_changed)
{
    const size_t count = q.points.count;
    PAL_TRY(run(hash, q, &bound_rim, bound_rim_on_host, rim_changed));
    hash->bins.frame.round++;
    PAL_TRY(run(hash, q, &mark_points, mark_points_on_host, count));
    PAL_TRY(pal_link_cells(&hash->bins));
    if (hash->def.yields_to_spread && !pal_on_device(&hash->bins) && are_cells_crowded(hash, q)) {
        pal_fall_back(&hash->bins, PALPA_CROWDED_BINS);
        return PALPA_OK;
    }
    PAL_TRY(run(hash, q, &cross_cells, cross_cells_on_host, count));
    if (!q.depths)
        return PALPA_OK;
    PAL_TRY(run(hash, q, &bound_depths, bound_depths_on_host, count));
    hash->bins.frame.round++;
    PAL_TRY(run(hash, q, &mark_balls, mark_balls_on_host, count));
    PAL_TRY(pal_link_cells(&hash->bins));
    return run(hash, q, &search_balls, search_balls_on_host, count);
}

static palpa_status run_on_host(palpa_spherical_hash *hash, query q, bool rim_changed)
{
    q.packed = malloc(3 * q.points.count * sizeof *q.packed);
    if (!q.packed)
        return PAL_NO_MEMORY(pal_error(hash->tree->context));
    pal_pack_floats(q.points, 3, q.packed);
    hash->bins.frame.first_point = 0;
    hash->bins.frame.point_stride = 3;
    const palpa_status status = run_rounds(hash, q, rim_changed);
    free(q.packed);
    return status;
}

static palpa_status queue_batch(palpa_spherical_hash *hash, query q, bool rim_changed)
{
    palpa_context *context = hash->tree->context;
    const size_t answers = q.points.count * sizeof *q.answers;
    const size_t depths = q.depths ? q.points.count * sizeof *q.depths : 0;
    PAL_TRY(pal_view_input(context, &hash->points, q.points, 3));
    PAL_TRY(pal_reserve(context, &hash->answers, answers));
    PAL_TRY(pal_reserve(context, &hash->depths, depths));
    hash->bins.frame.first_point = hash->points.spacing.offset;
    hash->bins.frame.point_stride = hash->points.spacing.stride;
    PAL_TRY(run_rounds(hash, q, rim_changed));
    PAL_TRY(pal_queue_read(context, hash->depths, 0, depths, q.depths));
    return pal_queue_read(context, hash->answers, 0, answers, q.answers);
}

/* To about what a refit and the hierarchy's query would cost. */
static void limit_effort(palpa_spherical_hash *hash, size_t count)
{
    pal_bin_frame *frame = &hash->bins.frame;
    const uint32_t most =
        (uint32_t)(LINKED_FOR_LAUNCHES + hash->bins.triangle_count / REFITTED_FOR_ONE + count / 2);
    frame->most_widened = hash->def.yields_to_dents ? most : UINT32_MAX;
    frame->most_at_home = hash->def.yields_to_spread ? most : UINT32_MAX;
    if (hash->def.yields_to_spread)
        frame->most_links = least_of_two(hash->bins.link_room, LINKS_FOR_ONE * most);
    /* The hierarchy's kernels go round the rim in lanes. */
    if (hash->def.yields_to_spread && count * hash->tree->solid.stretch_count > MOST_STRETCHES_SEEN)
        pal_fall_back(&hash->bins, PALPA_MANY_HOLES);
}

/* Fills in the query's arrays, unless the frame falls back. */
static palpa_status ask_bins(palpa_spherical_hash *hash, query q)
{
    const size_t count = q.points.count;
    if (count == 0 || pal_fell_back(&hash->bins))
        return PALPA_OK;
    if (q.points.buffer || count > MOST_ON_HOST)
        PAL_TRY(pal_move_hash(hash));
    limit_effort(hash, count);
    bool rim_changed = false;
    PAL_TRY(pal_adopt_rim(hash, &rim_changed));
    for (size_t first = 0; first < count && !pal_fell_back(&hash->bins); first += MOST_AT_ONCE) {
        const query part = {
            .points = pal_slice(q.points, 3, first,
                                count - first < MOST_AT_ONCE ? count - first : MOST_AT_ONCE),
            .answers = q.answers + first,
            .depths = q.depths ? q.depths + first : NULL};
        PAL_TRY(pal_on_device(&hash->bins) ? queue_batch(hash, part, rim_changed)
                                           : run_on_host(hash, part, rim_changed));
    }
    hash->queued &= !hash->bins.pending;
    return pal_settle_bins(&hash->bins);
}

static palpa_status resolve_answers(palpa_hierarchy *tree, query q, const pal_subset *doubtful)
{
    uint32_t *flags = calloc(doubtful->count, sizeof *flags);
    if (!flags)
        return PAL_NO_MEMORY(pal_error(tree->context));
    const palpa_status status =
        palpa_find_inside(tree, palpa_floats(doubtful->points, doubtful->count),
                          palpa_indices(flags, doubtful->count));
    for (size_t i = 0; i < doubtful->count; i++) {
        const uint32_t point = doubtful->indices[i];
        q.answers[point] = flags[i] ? PAL_WITHIN : PAL_OUTSIDE;
        if (q.depths)
            q.depths[point].triangle = PAL_NO_DEPTH;
    }
    free(flags);
    return status;
}

static palpa_status resolve_depths(palpa_hierarchy *tree, query q, const pal_subset *doubtful)
{
    pal_depth *depths = calloc(doubtful->count, sizeof *depths);
    if (!depths)
        return PAL_NO_MEMORY(pal_error(tree->context));
    const palpa_status status = pal_find_depths(tree, doubtful, depths);
    for (size_t i = 0; i < doubtful->count; i++) {
        q.answers[doubtful->indices[i]] = PAL_WITHIN;
        q.depths[doubtful->indices[i]] = depths[i];
    }
    free(depths);
    return status;
}

/* Has the hierarchy resolve the points that are in doubt, if any are. */
static palpa_status hand_over(palpa_spherical_hash *hash, query q,
                              palpa_status (*resolve)(palpa_hierarchy *, query, const pal_subset *))
{
    pal_subset doubtful = {0};
    palpa_status status =
        pal_take_subset(hash->tree->context, q.points, q.answers, PAL_IN_DOUBT, &doubtful);
    if (status == PALPA_OK && doubtful.count)
        status = pal_catch_up(hash);
    if (status == PALPA_OK && doubtful.count)
        status = resolve(hash->tree, q, &doubtful);
    pal_free_subset(&doubtful);
    return status;
}

static bool lacks_depth(query q, size_t i)
{
    return q.answers[i] == PAL_WITHIN && q.depths && q.depths[i].triangle == PAL_NO_DEPTH;
}

/* Answers every point, or else leaves the hierarchy ready to. */
static palpa_status answer(palpa_spherical_hash *hash, query q)
{
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, ask_bins(hash, q));
    if (status != PALPA_OK)
        return pal_wait_after(hash->tree->context, status);
    if (pal_fell_back(&hash->bins))
        return pal_catch_up(hash);
    size_t handed = 0;
    for (size_t i = 0; i < q.points.count; i++)
        handed += q.answers[i] == PAL_IN_DOUBT || lacks_depth(q, i);
    hash->bins.report.handed_over += handed;
    if (handed == 0)
        return PALPA_OK;
    PAL_TRY(hand_over(hash, q, resolve_answers));
    for (size_t i = 0; i < q.points.count; i++)
        q.answers[i] = lacks_depth(q, i) ? PAL_IN_DOUBT : q.answers[i];
    return hand_over(hash, q, resolve_depths);
}

palpa_status palpa_find_spherical_inside(palpa_spherical_hash *hash, palpa_array points,
                                         palpa_array inside)
{
    if (!hash)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = hash->tree->context;
    PAL_TRY(pal_check_answers(hash->tree, points, inside, true, "inside"));
    const query q = {.points = points, .answers = calloc(points.count + 1, sizeof *q.answers)};
    palpa_status status = q.answers ? answer(hash, q) : PAL_NO_MEMORY(pal_error(context));
    if (status == PALPA_OK)
        status =
            pal_fell_back(&hash->bins)
                ? palpa_find_inside(hash->tree, points, inside)
                : pal_deliver(context, palpa_indices(q.answers, points.count), inside, 1, "inside");
    free(q.answers);
    return status;
}

static palpa_status list_contacts(palpa_context *context, query q, palpa_contacts *found)
{
    size_t count = 0;
    for (size_t i = 0; i < q.points.count; i++)
        count += q.answers[i] == PAL_WITHIN;
    palpa_contact *contacts = malloc((count + 1) * sizeof *contacts), *next = contacts;
    if (!contacts)
        return PAL_NO_MEMORY(pal_error(context));
    for (size_t i = 0; i < q.points.count; i++)
        if (q.answers[i] == PAL_WITHIN)
            *next++ = pal_contact_of_depth((uint32_t)i, q.depths + i);
    free(found->contacts);
    *found = (palpa_contacts){contacts, count, 0};
    return PALPA_OK;
}

palpa_status palpa_find_spherical_contacts(palpa_spherical_hash *hash, palpa_array points,
                                           palpa_contacts *found)
{
    if (!hash)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = hash->tree->context;
    if (!found)
        return PAL_REFUSE(context, "the place for the contacts is NULL");
    PAL_TRY(pal_check_points(hash->tree, points, "points"));
    const query q = {.points = points,
                     .answers = calloc(points.count + 1, sizeof *q.answers),
                     .depths = malloc((points.count + 1) * sizeof *q.depths)};
    palpa_status status =
        q.answers && q.depths ? answer(hash, q) : PAL_NO_MEMORY(pal_error(context));
    if (status == PALPA_OK)
        status = pal_fell_back(&hash->bins) ? palpa_find_inside_contacts(hash->tree, points, found)
                                            : list_contacts(context, q, found);
    free(q.answers);
    free(q.depths);
    return status;
}
