/* Which bricks a field stores. For a band, cubes are halved from the whole grid down to bricks. A
 * cube stops once it is known to be past the band and all on one side, so the work follows the area
 * of the surface and of its holes. */
#include <math.h>
#include <stdlib.h>

#include "field/bricks.h"

enum {
    MOST_LEVELS = 13,       /* from PALPA_MAX_GRID_SIDE down to a brick */
    FEWEST_SURVEYED = 64,   /* cubes of a level; fewer are halved without a look */
    CUBES_AT_ONCE = 65536,  /* that are surveyed */
    FEWEST_FORECAST = 32768 /* cubes, from whose growth that of the finer levels is foreseen */
};

typedef struct level {
    pal_cubes all;
    uint32_t *verdicts; /* PAL_UNDECIDED for those that are halved, or for bricks, stored */
    size_t undecided;
} level;

/* Room for one batch. */
typedef struct survey {
    pal_cube far[CUBES_AT_ONCE];
    uint32_t near[CUBES_AT_ONCE], verdicts[CUBES_AT_ONCE];
} survey;

static bool meets_box(pal_cube cube, const pal_grid_box *box)
{
    bool meets = true;
    for (int axis = 0; axis < 3; axis++)
        meets &= cube.first[axis] < box->end[axis] &&
                 (uint32_t)cube.first[axis] + cube.side > box->first[axis];
    return meets;
}

static palpa_status halve_cubes(pal_brick_job *job, const level *from, const pal_grid_box *box,
                                level *to)
{
    to->all.cubes = malloc((8 * from->undecided + 1) * sizeof *to->all.cubes);
    to->verdicts = malloc((8 * from->undecided + 1) * sizeof *to->verdicts);
    if (!to->all.cubes || !to->verdicts)
        return PAL_NO_MEMORY(pal_error(job->context));
    for (size_t i = 0; i < from->all.count; i++)
        for (unsigned k = 0; k < 8 && from->verdicts[i] == PAL_UNDECIDED; k++) {
            pal_cube half = from->all.cubes[i];
            half.side /= 2;
            for (int axis = 0; axis < 3; axis++)
                half.first[axis] += k >> (2 - axis) & 1 ? half.side : 0;
            to->all.cubes[to->all.count] = half;
            to->verdicts[to->all.count] = PAL_UNDECIDED;
            to->all.count += meets_box(half, box);
        }
    to->undecided = to->all.count;
    return PALPA_OK;
}

static palpa_status probe_cubes(pal_brick_job *job, const pal_cube *cubes, size_t count,
                                uint32_t *near)
{
    palpa_hierarchy *tree = job->field->tree;
    PAL_TRY(pal_queue_cubes(job, cubes, count));
    PAL_TRY(pal_orient_boxes(tree));
    PAL_TRY(pal_reserve(job->context, &job->answers, count * sizeof *near));
    PAL_TRY(PAL_LAUNCH(job->context, &pal_probe_cubes_kernel, count,
                       PAL_UINT(tree->shape.first_leaf), PAL_UINT(tree->shape.count),
                       PAL_BUFFER(tree->nodes), PAL_BUFFER(tree->corners), PAL_BUFFER(tree->names),
                       PAL_BUFFER(tree->vertices), PAL_BUFFER(tree->oriented),
                       PAL_STRUCT(job->grid), PAL_BUFFER(job->bricks), PAL_FLOAT(job->slack),
                       PAL_BUFFER(job->answers), PAL_BUFFER(job->notes)));
    return pal_read(job->context, job->answers, 0, count * sizeof *near, near);
}

static palpa_status survey_cubes(pal_brick_job *job, survey *s, level *l, size_t start,
                                 size_t count)
{
    const pal_cube *cubes = l->all.cubes + start;
    PAL_TRY(probe_cubes(job, cubes, count, s->near));
    pal_cubes far = {s->far, 0};
    for (size_t i = 0; i < count; i++) {
        far.cubes[far.count] = cubes[i];
        far.count += !s->near[i];
    }
    PAL_TRY(pal_sign_far_cubes(job, far, s->verdicts));
    const uint32_t *verdict = s->verdicts;
    for (size_t i = 0; i < count; i++) {
        l->verdicts[start + i] = s->near[i] ? PAL_UNDECIDED : *verdict++;
        l->undecided -= l->verdicts[start + i] != PAL_UNDECIDED;
    }
    return pal_report_field_progress(job->field, 0);
}

static palpa_status survey_level(pal_brick_job *job, level *l)
{
    survey *s = malloc(sizeof *s);
    palpa_status status = s ? PALPA_OK : PAL_NO_MEMORY(pal_error(job->context));
    for (size_t start = 0; start < l->all.count && status == PALPA_OK; start += CUBES_AT_ONCE) {
        const size_t left = l->all.count - start;
        status = survey_cubes(job, s, l, start, left < CUBES_AT_ONCE ? left : CUBES_AT_ONCE);
    }
    status = pal_wait_after(job->context, status);
    free(s);
    return status;
}

static size_t count_blocks(const pal_grid *grid)
{
    return (size_t)grid->blocks[0] * grid->blocks[1] * grid->blocks[2];
}

static size_t bytes_of_brick(const pal_brick_job *job)
{
    return PAL_BRICK_POINTS * sizeof(float) * (1 + job->field->def.triangles);
}

/* Refuses more bricks than the device holds. */
static palpa_status check_room(const pal_brick_job *job, double bricks)
{
    const double memory = (double)palpa_context_device(job->context)->memory;
    const double largest = fmin((double)pal_largest_buffer(job->context),
                                (double)PAL_MOST_FIELD_POINTS * sizeof(float));
    const double table = (double)(count_blocks(&job->grid) * sizeof(uint32_t));
    const double bytes = bricks * (double)bytes_of_brick(job) + table;
    if (bricks * PAL_BRICK_POINTS * sizeof(float) <= largest && table <= largest && bytes <= memory)
        return PALPA_OK;
    return PAL_FAIL(pal_error(job->context), PALPA_OUT_OF_MEMORY,
                    "this band in a grid of %u x %u x %u needs about %.0f bytes, but the device "
                    "has %.0f, and at most %.0f in one buffer; narrow the band, or lower the "
                    "resolution",
                    job->grid.shape[0], job->grid.shape[1], job->grid.shape[2], bytes, memory,
                    largest);
}

/* In cubes of that side, of the layer whose balls reach the band round a plane. */
static double thickness_in(const pal_grid *grid, unsigned side)
{
    return (2.0 * grid->band / grid->spacing + sqrt(3) * (side - 1)) / side;
}

/* Refuses early a band that will be too large. Its cubes are taken to go on spreading as they did
 * from the level before, but no faster than over a surface. */
static palpa_status foresee_room(const pal_brick_job *job, const level *l, unsigned side)
{
    double bricks = (double)l->undecided;
    if (l->undecided >= FEWEST_FORECAST) {
        const double thickness = thickness_in(&job->grid, side);
        const double before = (double)l[-1].undecided / thickness_in(&job->grid, 2 * side);
        const double spread = fmin(bricks / thickness / before, 4);
        bricks *= pow(spread, pal_bits_for(side / PAL_BRICK)) *
                  thickness_in(&job->grid, PAL_BRICK) / thickness;
    }
    return check_room(job, bricks);
}

/* Gives the number of the last level, whose cubes are bricks. */
static palpa_status descend(pal_brick_job *job, const pal_grid_box *box, level *levels,
                            size_t *last)
{
    pal_cube whole = {{0, 0, 0}, PALPA_MAX_GRID_SIDE};
    uint32_t verdict = PAL_UNDECIDED;
    const level top = {{&whole, 1}, &verdict, 1};
    for (unsigned side = whole.side / 2, n = 0; side >= PAL_BRICK; side /= 2, n++) {
        PAL_TRY(halve_cubes(job, n == 0 ? &top : &levels[n - 1], box, &levels[n]));
        *last = n;
        if (job->grid.band == 0)
            continue;
        if (levels[n].all.count >= FEWEST_SURVEYED || side == PAL_BRICK)
            PAL_TRY(survey_level(job, &levels[n]));
        PAL_TRY(foresee_room(job, &levels[n], side));
    }
    return pal_check_brick_loops(job);
}

static void fill_entries(uint32_t *entries, size_t count, uint32_t entry)
{
    for (size_t i = 0; i < count; i++)
        entries[i] = entry;
}

static uint32_t *entry_of_block(pal_brick_job *job, size_t i, size_t j, size_t k)
{
    return job->table.entries + (i * job->grid.blocks[1] + j) * job->grid.blocks[2] + k;
}

/* Of the first brick of a cube that is smaller than a block. Gives the block entries of its own for
 * its bricks, for which the table has room. */
static uint32_t *entry_of_brick(pal_brick_job *job, pal_cube cube)
{
    pal_brick_table *table = &job->table;
    uint32_t *block =
        entry_of_block(job, cube.first[0] / PAL_BLOCK_SIDE, cube.first[1] / PAL_BLOCK_SIDE,
                       cube.first[2] / PAL_BLOCK_SIDE);
    if (*block >= PAL_ALL_INSIDE) {
        fill_entries(table->entries + table->length, PAL_BLOCK_BRICKS, *block);
        *block = (uint32_t)table->length;
        table->length += PAL_BLOCK_BRICKS;
    }
    size_t place = 0;
    for (int axis = 0; axis < 3; axis++)
        place = place * PAL_BLOCK + cube.first[axis] / PAL_BRICK % PAL_BLOCK;
    return table->entries + *block + place;
}

static void enter_small_cube(pal_brick_job *job, pal_cube cube, uint32_t entry)
{
    uint32_t *first = entry_of_brick(job, cube);
    const size_t side = cube.side / PAL_BRICK;
    for (size_t i = 0; i < side; i++)
        for (size_t j = 0; j < side; j++)
            fill_entries(first + (i * PAL_BLOCK + j) * PAL_BLOCK, side, entry);
}

static void enter_large_cube(pal_brick_job *job, pal_cube cube, uint32_t entry)
{
    size_t first[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = cube.first[axis] / PAL_BLOCK_SIDE;
        end[axis] = first[axis] + cube.side / PAL_BLOCK_SIDE;
        end[axis] = end[axis] < job->grid.blocks[axis] ? end[axis] : job->grid.blocks[axis];
    }
    for (size_t i = first[0]; i < end[0]; i++)
        for (size_t j = first[1]; j < end[1]; j++)
            for (size_t k = first[2]; k < end[2]; k++) {
                uint32_t *block = entry_of_block(job, i, j, k);
                if (*block < PAL_ALL_INSIDE)
                    fill_entries(job->table.entries + *block, PAL_BLOCK_BRICKS, entry);
                else
                    *block = entry;
            }
}

static void enter_decided(pal_brick_job *job, const level *l)
{
    for (size_t i = 0; i < l->all.count; i++) {
        const pal_cube cube = l->all.cubes[i];
        const uint32_t entry = l->verdicts[i] == PAL_INSIDE ? PAL_ALL_INSIDE : PAL_ALL_OUTSIDE;
        if (l->verdicts[i] != PAL_UNDECIDED)
            (cube.side < PAL_BLOCK_SIDE ? enter_small_cube : enter_large_cube)(job, cube, entry);
    }
}

/* Gives each listed brick that has no number the lowest that is free. */
static palpa_status number_bricks(pal_brick_job *job)
{
    pal_brick_table *table = &job->table;
    bool *taken = calloc(table->room + job->list.count + 1, sizeof *taken);
    if (!taken)
        return PAL_NO_MEMORY(pal_error(job->context));
    table->bricks = 0;
    for (size_t i = count_blocks(&job->grid); i < table->length && table->room > 0; i++)
        if (table->entries[i] < PAL_ALL_INSIDE) {
            taken[table->entries[i]] = true;
            table->bricks++;
        }
    uint32_t next = 0;
    for (size_t i = 0; i < job->list.count; i++) {
        uint32_t *entry = entry_of_brick(job, job->list.cubes[i]);
        if (*entry < PAL_ALL_INSIDE)
            continue;
        while (taken[next])
            next++;
        *entry = next++;
        table->bricks++;
    }
    table->room = next > table->room ? next : table->room;
    free(taken);
    return check_room(job, (double)table->room);
}

/* `split` blocks may need entries for their bricks. */
static palpa_status widen_table(pal_brick_job *job, size_t split)
{
    pal_brick_table *table = &job->table;
    const size_t length = table->entries ? table->length : count_blocks(&job->grid);
    PAL_TRY(check_room(job, (double)split * PAL_BLOCK_BRICKS / PAL_BRICK_POINTS));
    uint32_t *entries =
        realloc(table->entries, (length + split * PAL_BLOCK_BRICKS) * sizeof *entries);
    if (!entries)
        return PAL_NO_MEMORY(pal_error(job->context));
    fill_entries(entries + table->length, length - table->length, PAL_ALL_OUTSIDE);
    table->entries = entries;
    table->length = length;
    return PALPA_OK;
}

static palpa_status list_by_levels(pal_brick_job *job, const pal_grid_box *box, level *levels)
{
    size_t last = 0;
    PAL_TRY(descend(job, box, levels, &last));
    if (job->grid.band > 0) {
        PAL_TRY(widen_table(job, levels[last - pal_bits_for(PAL_BLOCK)].undecided));
        for (size_t n = 0; n <= last; n++)
            enter_decided(job, &levels[n]);
    }
    level *bricks = &levels[last];
    job->list.cubes = bricks->all.cubes;
    bricks->all.cubes = NULL;
    for (size_t i = 0; i < bricks->all.count; i++)
        if (bricks->verdicts[i] == PAL_UNDECIDED)
            job->list.cubes[job->list.count++] = job->list.cubes[i];
    return job->grid.band > 0 ? number_bricks(job) : PALPA_OK;
}

palpa_status pal_list_bricks(pal_brick_job *job, const pal_grid_box *box)
{
    level levels[MOST_LEVELS] = {0};
    const palpa_status status = list_by_levels(job, box, levels);
    for (size_t n = 0; n < MOST_LEVELS; n++) {
        free(levels[n].all.cubes);
        free(levels[n].verdicts);
    }
    return status;
}

palpa_status pal_make_room_for_bricks(pal_brick_job *job, pal_samples *samples)
{
    const pal_brick_table *table = &job->table;
    const bool dense = job->grid.band == 0, triangles = job->field->def.triangles;
    const size_t room = dense ? pal_grid_points(&job->grid) : table->room * PAL_BRICK_POINTS;
    PAL_TRY(pal_grow(job->context, &samples->values, room * sizeof(float), samples->values.size));
    if (triangles)
        PAL_TRY(pal_grow(job->context, &samples->triangles, room * sizeof(uint32_t),
                         samples->triangles.size));
    if (!dense) {
        pal_buffer entries = {0};
        const palpa_status status =
            pal_upload(job->context, &entries, table->length * sizeof(uint32_t), table->entries);
        pal_release(job->context, status == PALPA_OK ? &samples->table : &entries);
        PAL_TRY(status);
        samples->table = entries;
    }
    samples->table_length = table->length;
    samples->points = dense ? room : table->bricks * PAL_BRICK_POINTS;
    samples->bytes =
        samples->points * sizeof(float) * (1 + triangles) + table->length * sizeof(uint32_t);
    return PALPA_OK;
}
