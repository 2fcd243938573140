/* Marched fields of a mesh. An exact band gives the fixed times and every sign.
 *
 * The band and the times are kept. An update changes the band, and lets the times rise or fall to
 * suit it, within a box. The box only grows until the next build. So the values on its seam are
 * still those of that build, and small changes cannot add up there unseen. */
#include <math.h>
#include <stddef.h>
#include <string.h>

#include "field/field.h"

#define BAND_CELLS 2
#define BAND_SHARE 0.6 /* of the progress */

/* Cells by which the slack of an update can add up, along the longest path. */
#define MOST_DRIFT 0.0625

/* For each tile of the grid. Past this, an update gives way to a build. */
#define MOST_SWEEPS 8

extern const pal_text pal_marched_program[];

static const pal_kernel faces_kernel = {"place_face_points", pal_marched_program, "suub",
                                        PAL_SCALAR, sizeof(pal_grid)};
static const pal_kernel seed_kernel = {"seed_from_band", pal_marched_program, "sbbububbbbb",
                                       PAL_SCALAR, sizeof(pal_tiling)};
static const pal_kernel seam_kernel = {"check_seam", pal_marched_program, "sfbbbb", PAL_SCALAR,
                                       sizeof(pal_tiling)};
static const pal_kernel write_kernel = {"write_marched", pal_marched_program, "sfbbbbbb",
                                        PAL_SCALAR, sizeof(pal_tiling)};

const pal_kernel *const pal_marched_kernels[] = {&faces_kernel, &seed_kernel, &seam_kernel,
                                                 &write_kernel, NULL};

void pal_release_marched(palpa_context *context, pal_marched *marched)
{
    pal_release_samples(context, &marched->band);
    pal_release_march(context, &marched->march);
    pal_release(context, &marched->seedings);
    pal_release(context, &marched->face_places);
    pal_release(context, &marched->face_distances);
}

/* Passes on the progress of a stage, as a part of the whole that never goes back. */
typedef struct stage {
    palpa_progress whole;
    double from, to, reached;
} stage;

static bool report_stage(void *user, double fraction)
{
    stage *s = user;
    s->reached = fmax(s->reached, s->from + fraction * (s->to - s->from));
    return !s->whole.report || s->whole.report(s->whole.user, s->reached);
}

/* Builds the band, or with `change`, updates it; PALPA_REBUILT then means that it must be.
 * Meanwhile the field stands for the band. */
static palpa_status follow_with_band(palpa_field *field, palpa_field_change *change)
{
    const pal_samples dense = field->samples;
    const palpa_field_info info = field->info;
    stage s = {.whole = field->def.progress, .to = BAND_SHARE};
    field->def.progress = (palpa_progress){.report = report_stage, .user = &s};
    field->samples = field->marched.band;
    bool too_much = false;
    const palpa_status status =
        change ? pal_update_exact(field, &too_much) : pal_build_exact(field, &field->samples);
    if (change)
        *change = too_much ? PALPA_REBUILT : field->info.change;
    field->marched.band = field->samples;
    field->samples = dense;
    field->info = info;
    field->def.progress = s.whole;
    return status;
}

/* The way from a part of the mesh that is outside the grid leads through one of the grid's faces.
 */
static palpa_status measure_faces(palpa_field *field)
{
    palpa_context *context = field->context;
    pal_marched *m = &field->marched;
    const pal_grid grid = field->samples.grid;
    size_t starts[4] = {0};
    for (int axis = 0; axis < 3; axis++)
        starts[axis + 1] = starts[axis] + points_on_faces(grid, axis);
    const size_t count = starts[3];
    PAL_TRY(pal_reserve(context, &m->face_places, 3 * count * sizeof(float)));
    PAL_TRY(pal_reserve(context, &m->face_distances, count * sizeof(float)));
    for (int axis = 0; axis < 3; axis++)
        PAL_TRY(PAL_LAUNCH(context, &faces_kernel, points_on_faces(grid, axis), PAL_STRUCT(grid),
                           PAL_UINT(axis), PAL_UINT(starts[axis]), PAL_BUFFER(m->face_places)));
    const palpa_array places = {
        .buffer = m->face_places.memory, .count = count, .type = PALPA_FLOAT32};
    palpa_array distances = places;
    distances.buffer = m->face_distances.memory;
    return palpa_find_closest(field->tree, places, distances, (palpa_array){0}, (palpa_array){0});
}

static palpa_status seed(palpa_field *field, bool afresh)
{
    pal_marched *m = &field->marched;
    const bool has_faces = pal_leaves_grid(field);
    if (has_faces)
        PAL_TRY(measure_faces(field));
    /* Faces may change anywhere, and so may those that an earlier update had. */
    const bool whole = afresh || m->face_places.memory;
    pal_tiling part = m->march.tiling;
    for (int axis = 0; axis < 3; axis++) {
        part.low[axis] = whole ? 0 : m->band.patched.first[axis] / PAL_BRICK;
        part.high[axis] =
            whole ? part.tiles[axis] : (uint)pal_blocks(m->band.patched.end[axis], PAL_BRICK);
    }
    return PAL_LAUNCH(field->context, &seed_kernel, pal_tiles_in_box(&part), PAL_STRUCT(part),
                      PAL_BUFFER(m->band.table), PAL_BUFFER(m->band.values), PAL_UINT(has_faces),
                      PAL_BUFFER(m->face_distances), PAL_UINT(afresh), PAL_BUFFER(m->seedings),
                      PAL_MARCH(&m->march));
}

static palpa_status write_values(palpa_field *field, pal_samples *samples)
{
    const pal_marched *m = &field->marched;
    const pal_march *march = &m->march;
    samples->bytes = samples->values.size + m->band.bytes + m->seedings.size + march->times.size +
                     march->due.size + march->marks.size + m->face_places.size +
                     m->face_distances.size;
    return PAL_LAUNCH(field->context, &write_kernel, pal_tiles_in_box(&march->tiling),
                      PAL_STRUCT(march->tiling), PAL_FLOAT(field->def.blend),
                      PAL_BUFFER(m->band.table), PAL_BUFFER(m->band.values),
                      PAL_BUFFER(samples->values), PAL_BUFFER(march->times),
                      PAL_BUFFER(march->marks), PAL_BUFFER(march->reported));
}

palpa_status pal_build_marched(palpa_field *field, pal_samples *fresh)
{
    palpa_context *context = field->context;
    pal_marched *m = &field->marched;
    pal_tiling *tiling = &m->march.tiling;
    PAL_TRY(pal_check_dense(context, &fresh->grid, 2 * sizeof(float)));
    m->in_step = false;
    pal_release_samples(context, &m->band);
    m->band = (pal_samples){.grid = fresh->grid};
    m->band.grid.band = BAND_CELLS * fresh->grid.spacing;
    PAL_TRY(follow_with_band(field, NULL));

    PAL_TRY(pal_start_march(context, &m->march, &m->band.grid));
    PAL_TRY(pal_reserve(context, &m->seedings, count_tiles(*tiling) * sizeof(pal_seeding)));
    PAL_TRY(seed(field, true));
    stage s = {.whole = field->def.progress, .from = BAND_SHARE, .to = 1};
    const pal_march_run run = {.progress = {.report = report_stage, .user = &s}};
    PAL_TRY(pal_run_march(context, &m->march, &run));

    fresh->points = pal_grid_points(&fresh->grid);
    PAL_TRY(pal_reserve(context, &fresh->values, fresh->points * sizeof(float)));
    PAL_TRY(write_values(field, fresh));
    PAL_TRY(palpa_finish(context));
    memcpy(tiling->low, tiling->tiles, sizeof tiling->low);
    memset(tiling->high, 0, sizeof tiling->high);
    m->in_step = true;
    return PALPA_OK;
}

/* Moves a side of the box out to so many tiles past `from`, unless it is there. */
static void move_side(pal_tiling *tiling, int side, uint from, size_t tiles)
{
    const int axis = side / 2;
    if (side % 2)
        tiling->high[axis] =
            (uint)fmax(tiling->high[axis], fmin((double)from + (double)tiles, tiling->tiles[axis]));
    else
        tiling->low[axis] = (uint)fmin(tiling->low[axis], fmax((double)from - (double)tiles, 0));
}

/* Marches within the box, and widens it, ever faster, on each side where the seam is not smooth. */
static palpa_status settle(palpa_field *field, palpa_field_change *change)
{
    palpa_context *context = field->context;
    pal_march *march = &field->marched.march;
    pal_tiling *tiling = &march->tiling;
    const uint *shape = tiling->grid.shape;
    stage s = {.whole = field->def.progress, .from = BAND_SHARE, .to = 1};
    const pal_march_run run = {.slack = (float)(MOST_DRIFT / (shape[0] + shape[1] + shape[2])),
                               .most_sweeps = MOST_SWEEPS * (count_tiles(*tiling) + 64),
                               .progress = {.report = report_stage, .user = &s}};
    for (size_t growth = 2;; growth *= 2) {
        PAL_TRY(pal_run_march(context, march, &run));
        if (march->report.next != as_uint(PAL_FAR)) {
            *change = PALPA_REBUILT;
            return PALPA_OK;
        }
        PAL_TRY(
            pal_fill(context, march->reported, offsetof(pal_march_report, jumps), sizeof(uint), 0));
        PAL_TRY(PAL_LAUNCH(context, &seam_kernel, pal_tiles_in_box(tiling), PAL_STRUCT(*tiling),
                           PAL_FLOAT(field->def.blend), PAL_BUFFER(field->samples.values),
                           PAL_BUFFER(march->times), PAL_BUFFER(march->marks),
                           PAL_BUFFER(march->reported)));
        PAL_TRY(pal_read_march_report(context, march));
        if (march->report.jumps == 0)
            return PALPA_OK;
        *change = PALPA_WIDENED;
        for (int side = 0; side < 6; side++)
            if (march->report.jumps >> side & 1)
                move_side(tiling, side, (side % 2 ? tiling->high : tiling->low)[side / 2], growth);
    }
}

static palpa_status patch(palpa_field *field, palpa_field_change *change)
{
    palpa_context *context = field->context;
    pal_march *march = &field->marched.march;
    const pal_march_report *report = &march->report;
    PAL_TRY(pal_clear_march_report(context, march));
    PAL_TRY(seed(field, false));
    PAL_TRY(pal_read_march_report(context, march));
    if (report->high[0] == 0)
        return PALPA_OK;
    const size_t margin = pal_blocks(PAL_SEAM + (size_t)ceil(field->def.blend), PAL_BRICK) + 1;
    for (int side = 0; side < 6; side++)
        move_side(&march->tiling, side, (side % 2 ? report->high : report->low)[side / 2], margin);
    PAL_TRY(settle(field, change));
    if (*change == PALPA_REBUILT)
        return PALPA_OK;
    PAL_TRY(write_values(field, &field->samples));
    return pal_read_march_report(context, march);
}

palpa_status pal_update_marched(palpa_field *field, bool *too_much)
{
    pal_marched *m = &field->marched;
    *too_much = !m->in_step;
    if (*too_much)
        return PALPA_OK;
    m->in_step = false;
    palpa_field_change change = PALPA_REBUILT;
    PAL_TRY(follow_with_band(field, &change));
    m->march.report.written = 0;
    if (change == PALPA_PATCHED)
        PAL_TRY(patch(field, &change));
    *too_much = change == PALPA_REBUILT;
    if (*too_much)
        return PALPA_OK;
    field->info.change = change;
    field->info.recomputed = m->march.report.written;
    m->in_step = true;
    return PALPA_OK;
}
