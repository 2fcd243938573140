#include "collision/bins.h"

#include <stdlib.h>
#include <string.h>

#include "collision/bin_steps.h"
#include "collision/internal.h"
#include "collision/strays.h"
#include "geometry/hash.h"

#define SLACK 0.03F

enum {
    TRIANGLES_PER_BIN = 48,
    LIMITED_ROWS = 16,   /* where a driver would cut short a loop over more cells */
    WEAR_OF_FILLING = 2, /* bins last until each triangle has been linked so often, on average */
    SPARE_LINKS = 1 << 16,
    LINKS_FOR_EACH = 10,   /* triangle and cell */
    VERTICES_AT_ONCE = 128 /* on the host, so that a compiler takes them in lanes */
};

#define LAST_ROUND 0x40000000U /* long before the count could wrap */

extern const pal_text pal_binning_program[], pal_strays_program[];

#define ROW(name, program, flags)                                                                  \
    {                                                                                              \
        name, pal_##program##_program, "sb", flags, sizeof(pal_bin_frame)                          \
    }

static const pal_kernel gather_particles = {"gather_particles", pal_binning_program, "bbb",
                                            PAL_SCALAR, 0};
static const pal_kernel empty_bins = ROW("empty_bins", binning, PAL_SCALAR);
static const pal_kernel home_vertices = ROW("home_vertices", binning, PAL_SCALAR);
static const pal_kernel file_triangles = ROW("file_triangles", binning, PAL_SCALAR);
static const pal_kernel bound_bins = ROW("bound_bins", binning, PAL_SCALAR);
static const pal_kernel calm_bins = ROW("calm_bins", binning, PAL_SCALAR);
static const pal_kernel find_strays = ROW("find_strays", strays, PAL_IN_LANES);
const pal_kernel pal_choose_bins_kernel = ROW("choose_bins", binning, PAL_SCALAR);
const pal_kernel pal_link_bins_kernel = ROW("link_bins", binning, PAL_SCALAR);

const pal_kernel *const pal_bin_kernels[] = {&gather_particles, &empty_bins, &home_vertices,
                                             &file_triangles,   &bound_bins, &calm_bins,
                                             &find_strays,      NULL};

/* Returns the offset of an array of that many bytes, aligned for the widest lanes. */
static uint32_t allot(pal_bins *hash, size_t size)
{
    const size_t offset = hash->size / sizeof(uint32_t);
    hash->size += pal_padded(size / sizeof(uint32_t)) * sizeof(uint32_t);
    return (uint32_t)offset;
}

static void lay_out(pal_bins *hash)
{
    pal_bin_frame *frame = &hash->frame;
    const size_t word = sizeof(uint32_t), stride = pal_padded(hash->vertex_count);
    const size_t cells = (size_t)PAL_CELLS * PAL_CELLS * pal_bin_count(hash);
    frame->stride = (uint32_t)stride;
    hash->link_room = (uint32_t)(SPARE_LINKS + LINKS_FOR_EACH * (hash->triangle_count + cells));
    frame->most_links = hash->link_room;
    allot(hash, (3 * stride + 1) * word);
    frame->at.triangles = allot(hash, 3 * hash->triangle_count * word);
    frame->at.headings = allot(hash, 3 * stride * word);
    frame->at.homes = allot(hash, stride * word);
    frame->at.next = allot(hash, hash->triangle_count * word);
    frame->at.bins = allot(hash, pal_bin_count(hash) * sizeof(pal_bin));
    frame->at.states = allot(hash, pal_bin_count(hash) * sizeof(pal_bin_state));
    frame->at.cells = allot(hash, cells * sizeof(pal_cell));
    frame->at.tally = allot(hash, sizeof(pal_bin_tally));
    frame->at.links = allot(hash, ((size_t)hash->link_room + 1) * sizeof(pal_cell_link));
}

palpa_status pal_make_bins(pal_bins *hash, const uint32_t *triangles, uint32_t rows)
{
    const uint32_t most_rows = pal_limits_loops(hash->context) ? LIMITED_ROWS : PALPA_MAX_BINS;
    if (rows == 0)
        while (2 * TRIANGLES_PER_BIN * (size_t)rows * rows <= hash->triangle_count)
            rows++;
    hash->frame.rows = least_of_two(rows, most_rows);
    hash->frame.slack = SLACK;
    lay_out(hash);
    if (hash->size / sizeof(uint32_t) > INT32_MAX)
        return PAL_REFUSE(hash->context,
                          "a spherical hash of %zu triangles is past the limit of 8 GB",
                          hash->triangle_count);
    hash->words = calloc(hash->size, 1);
    if (!hash->words)
        return PAL_NO_MEMORY(pal_error(hash->context));

    const size_t corner_count = 3 * hash->triangle_count;
    const bins b = open_bins(hash->frame, hash->words);
    for (size_t v = 0; v < hash->frame.stride; v++)
        b.headings[v] = 2;
    for (size_t i = 0; i < corner_count; i++) {
        hash->words[hash->frame.at.triangles + i] = triangles[i];
        b.headings[triangles[i]] = 0;
    }
    /* One from each stretch of the triangles, at no regular place: a grid's would be in a line. */
    for (size_t i = 0; i < PAL_PARTICLES && corner_count; i++)
        hash->particles[i] =
            triangles[(i * corner_count + pal_mix_bits(i + 1) % corner_count) / PAL_PARTICLES];
    return PALPA_OK;
}

void pal_release_bins(pal_bins *hash)
{
    pal_release(hash->context, &hash->block);
    pal_release(hash->context, &hash->particles_on_device);
    pal_release(hash->context, &hash->places_on_device);
    free(hash->words);
}

palpa_status pal_move_bins(pal_bins *hash)
{
    if (pal_on_device(hash))
        return PALPA_OK;
    palpa_context *context = hash->context;
    PAL_TRY(
        pal_upload(context, &hash->particles_on_device, sizeof hash->particles, hash->particles));
    PAL_TRY(pal_reserve(context, &hash->places_on_device, sizeof hash->places));
    PAL_TRY(pal_reserve(context, &hash->block, hash->size));
    const size_t word = sizeof(uint32_t);
    const palpa_status status =
        pal_write(context, hash->block, 0, hash->frame.at.links * word, hash->words);
    if (status != PALPA_OK) {
        pal_release(context, &hash->block);
        return status;
    }
    uint32_t *vertices = realloc(hash->words, hash->frame.at.triangles * word);
    hash->words = vertices ? vertices : hash->words;
    return PALPA_OK;
}

static palpa_status launch(pal_bins *hash, const pal_kernel *kernel, size_t count)
{
    return PAL_LAUNCH(hash->context, kernel, count, PAL_STRUCT(hash->frame),
                      PAL_BUFFER(hash->block));
}

static inline palpa_status run(pal_bins *hash, const pal_kernel *kernel,
                               void (*step)(const bins *, uint), size_t count)
{
    if (pal_on_device(hash))
        return launch(hash, kernel, count);
    const bins b = open_bins(hash->frame, hash->words);
    for (uint i = 0; i < count; i++)
        step(&b, i);
    return PALPA_OK;
}

/* Writes the bits of so many vertices' turns, and raises *radius. Returns the greatest turn. Bits
 * are compared as signed numbers, for which SSE2 has lanes. */
PAL_WIDE static int32_t measure_vertices(const bins *b, size_t first, size_t count,
                                         int32_t *restrict turns, int32_t *restrict radius)
{
    const pal_bin_frame frame = b->frame;
    const float *vertices = b->vertices + 3 * first, *x = b->headings + first;
    const float *y = x + frame.stride, *z = y + frame.stride;
    int32_t turn = 0, farthest = *radius;
    for (size_t k = 0; k < count; k++) {
        const drift d = drift_of(&frame, spread_point(vertices + 3 * k), make3(x[k], y[k], z[k]));
        const int32_t squared = (int32_t)as_uint(d.squared);
        turns[k] = (int32_t)as_uint(d.turn);
        turn = turns[k] > turn ? turns[k] : turn;
        farthest = squared > farthest ? squared : farthest;
    }
    *radius = farthest;
    return turn;
}

static void find_strays_on_host(pal_bins *hash)
{
    const bins b = open_bins(hash->frame, hash->words);
    const int32_t most = (int32_t)as_uint(b.frame.slack * b.frame.slack);
    int32_t turns[VERTICES_AT_ONCE], radius = 0;
    uint strays[VERTICES_AT_ONCE];
    for (uint first = 0; first < b.frame.stride; first += VERTICES_AT_ONCE) {
        const uint count = least_of_two(b.frame.stride - first, VERTICES_AT_ONCE);
        if (measure_vertices(&b, first, count, turns, &radius) <= most)
            continue;
        uint found = 0;
        for (uint k = 0; k < count; k++) {
            strays[found] = k;
            found += turns[k] > most;
        }
        for (uint i = 0; i < found; i++)
            note_stray(&b.frame, hash->words, first + strays[i], as_float((uint)turns[strays[i]]));
        b.tally->strays += found;
    }
    b.tally->radius = (uint)radius;
}

static palpa_status measure(pal_bins *hash)
{
    PAL_TRY(run(hash, &calm_bins, calm_bin, pal_bin_count(hash)));
    hash->pending = true;
    if (pal_on_device(hash))
        return launch(hash, &find_strays, hash->frame.stride);
    find_strays_on_host(hash);
    return PALPA_OK;
}

PAL_WIDE static void link_on_host(pal_bins *hash)
{
    const bins b = open_bins(hash->frame, hash->words);
    for (uint i = 0; i < pal_bin_count(hash); i++)
        choose_bin(&b, i);
    for (uint i = 0; i < pal_bin_count(hash); i++)
        link_bin(&b, i);
}

palpa_status pal_link_cells(pal_bins *hash)
{
    hash->pending = true;
    if (!pal_on_device(hash)) {
        link_on_host(hash);
        return PALPA_OK;
    }
    PAL_TRY(launch(hash, &pal_choose_bins_kernel, pal_bin_count(hash)));
    return launch(hash, &pal_link_bins_kernel, pal_bin_count(hash));
}

static palpa_status place_particles(pal_bins *hash, bool on_host)
{
    if (on_host || hash->triangle_count == 0) {
        for (size_t i = 0; i < PAL_PARTICLES; i++)
            memcpy(hash->places + 3 * i, hash->words + 3 * (size_t)hash->particles[i],
                   3 * sizeof(float));
        return PALPA_OK;
    }
    PAL_TRY(PAL_LAUNCH(hash->context, &gather_particles, PAL_PARTICLES,
                       PAL_BUFFER(hash->particles_on_device), PAL_BUFFER(hash->block),
                       PAL_BUFFER(hash->places_on_device)));
    return pal_read(hash->context, hash->places_on_device, 0, sizeof hash->places, hash->places);
}

/* For axes that have just been chosen. */
static palpa_status fill(pal_bins *hash)
{
    hash->filled = false;
    hash->age = hash->wear = hash->frame.round = 0;
    PAL_TRY(run(hash, &empty_bins, empty_bin, pal_bin_count(hash)));
    PAL_TRY(run(hash, &home_vertices, home_vertex, hash->vertex_count));
    PAL_TRY(run(hash, &file_triangles, file_triangle, hash->triangle_count));
    PAL_TRY(run(hash, &bound_bins, bound_bin, pal_bin_count(hash)));
    hash->filled = true;
    return PALPA_OK;
}

void pal_fall_back(pal_bins *hash, palpa_spherical_cause cause)
{
    hash->report.fallbacks += !pal_fell_back(hash) && hash->report.frames > 0;
    hash->report.action = PALPA_FELL_BACK;
    hash->report.cause = cause;
}

/* Why the bins cannot serve the new frame as they are, if they cannot. */
static palpa_spherical_cause follow(pal_bins *hash)
{
    if (!hash->filled)
        return PALPA_CRUSHED_AXES;
    const palpa_spherical_cause cause = pal_follow_axes(&hash->axes, hash->places, &hash->frame);
    const bool worn =
        hash->wear > WEAR_OF_FILLING * hash->triangle_count && hash->age > hash->patience;
    return !cause && (worn || hash->frame.round > LAST_ROUND) ? PALPA_DENT : cause;
}

static palpa_status update(pal_bins *hash, bool on_host)
{
    palpa_spherical_report *report = &hash->report;
    PAL_TRY(place_particles(hash, on_host));
    const palpa_spherical_cause cause = follow(hash);
    if (!cause)
        return measure(hash);
    /* Crushed axes leave the old bins as they were, for when the mesh recovers. */
    const palpa_spherical_cause obstacle =
        cause == PALPA_FLIPPED_AXES && hash->age <= hash->patience
            ? cause
            : pal_choose_axes(&hash->axes, hash->places, &hash->frame);
    if (obstacle) {
        pal_fall_back(hash, obstacle);
        return PALPA_OK;
    }
    PAL_TRY(fill(hash));
    if (report->frames > 0) {
        report->rebins++;
        report->action = PALPA_REBINNED;
        report->cause = cause;
    }
    return measure(hash);
}

palpa_status pal_update_bins(pal_bins *hash, bool afresh, bool on_host)
{
    const palpa_spherical_report before = afresh ? (palpa_spherical_report){0} : hash->report;
    hash->report = (palpa_spherical_report){.bins = hash->frame.rows,
                                            .frames = afresh ? 0 : before.frames + 1,
                                            .rebins = before.rebins,
                                            .fallbacks = before.fallbacks};
    hash->filled &= !afresh;
    hash->age++;
    hash->wear += hash->tally.widened;
    hash->tally = (pal_bin_tally){0};
    hash->pending = false;
    const palpa_status status = update(hash, on_host);
    if (status != PALPA_OK)
        pal_fall_back(hash, PALPA_NO_CAUSE);
    return status;
}

palpa_status pal_settle_bins(pal_bins *hash)
{
    if (!hash->pending)
        return PALPA_OK;
    pal_bin_tally *tally = &hash->tally;
    const size_t size = offsetof(pal_bin_tally, rim);
    if (pal_on_device(hash))
        PAL_TRY(pal_read(hash->context, hash->block, hash->frame.at.tally * sizeof(uint32_t), size,
                         tally));
    else
        memcpy(tally, hash->words + hash->frame.at.tally, size);
    hash->pending = false;
    hash->report.strays = tally->strays;
    const bool dented = tally->radius > as_uint(PAL_FARTHEST_VERTEX) ||
                        (tally->overflowed && tally->widened > hash->frame.most_widened);
    /* Such a dent calls for a filling, as soon as the patience is over. */
    hash->wear += dented ? WEAR_OF_FILLING * hash->triangle_count : 0;
    if (dented)
        pal_fall_back(hash, PALPA_DENT);
    else if (tally->overflowed && tally->at_home > hash->frame.most_at_home)
        pal_fall_back(hash, PALPA_SPREAD_POINTS);
    else if (tally->overflowed || tally->cut_short)
        pal_fall_back(hash, PALPA_CROWDED_BINS);
    return PALPA_OK;
}
