/* Measuring the patches of an adaptive field, and splitting them until their corners bound the
 * distance closely enough. A patch is a brick of its level's grid, and the near sides of seven
 * more. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "field/patches.h"

enum {
    SLOTS = 4 * PAL_BRICKS_AT_ONCE,
    FEWEST_FORECAST = 512 /* patches on a sheet, from which the finer levels are foreseen */
};

/* A build measures at least about so many patches for each of the finest on the surface, and for
 * each of those in which the sign jumps. */
#define PATCHES_PER_CROSSED 2
#define PATCHES_PER_JUMPED (4.0 / 3)

/* The patches on the surface, or on a jump: of this level so far, and of the one above. */
typedef struct sheet {
    size_t patches, above;
} sheet;

/* The bricks within a cube of twice their side. Listed together, they share the work on signs. */
typedef struct family {
    pal_cube cube;
    uint32_t members; /* a bit for each eighth */
    uint32_t start;   /* in the list */
} family;

/* Room for a run of patches of one level. */
typedef struct batch {
    size_t count;
    uint32_t bricks[PAL_BRICKS_AT_ONCE][8]; /* of each patch */
    pal_patch_survey surveys[PAL_BRICKS_AT_ONCE];
    family families[PAL_BRICKS_AT_ONCE];
    uint32_t family_count, brick_count;
    uint32_t slots[SLOTS]; /* a hash table of 1 + a family's number */
    sheet crossed, jumped;
    pal_buffer on_device[4];
} batch;

enum {
    LIMITS,
    BRICKS,
    PATCHES,
    SURVEYS
};

static uint32_t find_family(batch *b, pal_cube cube)
{
    const uint32_t hash =
        (cube.first[0] * 73856093U + cube.first[1] * 19349663U + cube.first[2]) * 2654435761U;
    uint32_t slot = (hash >> 16) % SLOTS;
    while (b->slots[slot] && memcmp(&b->families[b->slots[slot] - 1].cube, &cube, sizeof cube) != 0)
        slot = (slot + 1) % SLOTS;
    if (!b->slots[slot]) {
        b->families[b->family_count++] = (family){.cube = cube};
        b->slots[slot] = b->family_count;
    }
    return b->slots[slot] - 1;
}

/* Returns 8 * its family + its eighth. */
static uint32_t add_brick(batch *b, pal_cube brick)
{
    uint32_t eighth = 0;
    for (int axis = 0; axis < 3; axis++) {
        eighth = 2 * eighth + brick.first[axis] / PAL_BRICK % 2;
        brick.first[axis] &= (ushort)~PAL_BRICK;
    }
    const uint32_t found = find_family(b, brick);
    b->brick_count += !(b->families[found].members >> eighth & 1);
    b->families[found].members |= 1U << eighth;
    return 8 * found + eighth;
}

static pal_cube brick_beyond(const ushort first[3], unsigned eighth)
{
    pal_cube brick = {.side = PAL_BRICK};
    for (int axis = 0; axis < 3; axis++)
        brick.first[axis] = (ushort)(first[axis] + (eighth >> (2 - axis) & 1 ? PAL_BRICK : 0));
    return brick;
}

static void list_families(batch *b, pal_cubes *list)
{
    list->count = 0;
    for (family *f = b->families; f < b->families + b->family_count; f++) {
        f->start = (uint32_t)list->count;
        for (unsigned eighth = 0; eighth < 8; eighth++)
            if (f->members >> eighth & 1)
                list->cubes[list->count++] = brick_beyond(f->cube.first, eighth);
    }
    for (size_t i = 0; i < b->count; i++)
        for (unsigned k = 0; k < 8; k++) {
            const family *f = b->families + b->bricks[i][k] / 8;
            const uint32_t before = f->members & ((1U << b->bricks[i][k] % 8) - 1);
            b->bricks[i][k] = f->start + (uint32_t)__builtin_popcount(before);
        }
}

static void fill_batch(const pal_patch_job *job, batch *b, pal_cubes *list)
{
    memset(b->slots, 0, sizeof b->slots);
    b->count = b->family_count = b->brick_count = 0;
    const pal_patch *patches = job->patches + job->surveyed;
    for (; job->surveyed + b->count < job->count && patches[b->count].level == patches->level &&
           b->brick_count + 8 <= PAL_BRICKS_AT_ONCE;
         b->count++)
        for (unsigned k = 0; k < 8; k++)
            b->bricks[b->count][k] = add_brick(b, brick_beyond(patches[b->count].first, k));
    list_families(b, list);
}

/* Its points have the very coordinates that they have at the levels below. */
static pal_grid grid_of_level(pal_grid grid, unsigned level)
{
    for (int axis = 0; axis < 3; axis++)
        grid.shape[axis] = PAL_BRICK * patches_along(grid.shape[axis], level) + 1;
    grid.spacing = ldexpf(grid.spacing, (int)level);
    return grid;
}

static palpa_status survey_batch(pal_patch_job *job, batch *b, pal_brick_job *bricks)
{
    palpa_context *context = job->context;
    const palpa_hierarchy *tree = job->field->tree;
    const pal_patch *patches = job->patches + job->surveyed;
    bricks->grid = grid_of_level(job->grid, patches->level);
    PAL_TRY(pal_send_bricks(bricks, 0, bricks->list.count));
    PAL_TRY(pal_measure_bricks(bricks, 0, bricks->list.count));
    PAL_TRY(pal_sign_bricks(bricks, 0, bricks->list.count));

    pal_buffer *own = b->on_device;
    PAL_TRY(pal_upload(context, own + BRICKS, b->count * sizeof *b->bricks, b->bricks));
    PAL_TRY(pal_upload(context, own + PATCHES, b->count * sizeof *patches, patches));
    PAL_TRY(pal_reserve(context, own + SURVEYS, b->count * sizeof *b->surveys));
    pal_grid cells = bricks->grid;
    for (int axis = 0; axis < 3; axis++)
        cells.shape[axis] = ((job->grid.shape[axis] - 2) >> patches->level) + 1;
    PAL_TRY(PAL_LAUNCH_ON_PATCHES(
        context, &pal_survey_patches_kernel, b->count, PAL_STRUCT(cells),
        PAL_FLOAT(1 / job->levels.quantum), PAL_BUFFER(own[LIMITS]), PAL_BUFFER(tree->vertices),
        PAL_BUFFER(tree->triangles), PAL_BUFFER(bricks->values), PAL_BUFFER(bricks->triangles),
        PAL_BUFFER(own[BRICKS]), PAL_BUFFER(own[PATCHES]), PAL_UINT(job->surveyed),
        PAL_BUFFER(job->rests), PAL_BUFFER(job->doubts), PAL_BUFFER(own[SURVEYS])));
    return pal_read(context, own[SURVEYS], 0, b->count * sizeof *b->surveys, b->surveys);
}

static palpa_status split_batch(pal_patch_job *job, batch *b)
{
    for (size_t i = 0; i < b->count; i++, job->surveyed++) {
        const pal_patch_survey survey = b->surveys[i];
        b->crossed.patches += survey.crossed;
        b->jumped.patches += survey.jumps > 0;
        job->jumps += job->patches[job->surveyed].level == 0 ? survey.jumps : 0;
        for (unsigned eighth = 0; eighth < 8; eighth++)
            if (survey.split >> eighth & 1)
                PAL_TRY(pal_add_child_patch(job, job->surveyed, eighth));
    }
    return PALPA_OK;
}

/* How many more times a cell of that level is halved, if the surface crosses it. */
static double halvings_left(const pal_patch_job *job, unsigned level)
{
    const double doubt = sqrt(0.75) * ldexp(job->grid.spacing, (int)level) / job->levels.quantum;
    return fmin(fmax(ceil(log2(doubt / job->limits.doubt)), 0), level);
}

/* Ends a level. Gives the sheet's patches after so many more halvings, if they go on spreading as
 * they did from the level before, but no faster than over a plane; or 0 if it is too soon. */
static double foresee_sheet(sheet *s, double halvings)
{
    const double patches = (double)s->patches, above = fmax((double)s->above, 1);
    *s = (sheet){.above = s->patches};
    return patches < FEWEST_FORECAST ? 0 : patches * pow(fmin(patches / above, 4), halvings);
}

/* Refuses early what will be too large, once a level is done. A jump is followed down to the grid's
 * own cells, whatever the tolerance. */
static palpa_status foresee_room(const pal_patch_job *job, batch *b, unsigned level)
{
    const double crossed = foresee_sheet(&b->crossed, halvings_left(job, level));
    const double jumped = foresee_sheet(&b->jumped, level);
    return pal_check_patch_room(job,
                                fmax(PATCHES_PER_CROSSED * crossed, PATCHES_PER_JUMPED * jumped));
}

static palpa_status make_room(pal_patch_job *job, const batch *b)
{
    PAL_TRY(pal_check_patch_room(job, (double)job->count));
    const size_t each = PAL_PATCH_ROOM * sizeof(float), kept = job->surveyed * each;
    const size_t needed = (job->surveyed + b->count) * each;
    if (needed <= job->rests.size && needed <= job->doubts.size)
        return PALPA_OK;
    /* With room for the few that a fit adds, which would otherwise copy all of it. */
    const size_t size = (job->count + job->count / 64) * each;
    PAL_TRY(pal_grow(job->context, &job->rests, size, kept));
    return pal_grow(job->context, &job->doubts, size, kept);
}

static palpa_status survey_all(pal_patch_job *job, batch *b, pal_brick_job *bricks)
{
    PAL_TRY(pal_upload(job->context, b->on_device + LIMITS, sizeof job->limits, &job->limits));
    const bool first_round = job->surveyed == 0;
    size_t level_start = 0, level_end = job->count;
    while (job->surveyed < job->count) {
        const unsigned level = job->patches[job->surveyed].level;
        if (first_round && job->surveyed == level_end) {
            PAL_TRY(foresee_room(job, b, level + 1));
            level_start = level_end;
            level_end = job->count;
        }
        /* Each level is taken to be twice the work of all before it. */
        if (first_round)
            job->progress =
                0.9 * pow(3, -1.0 - level) *
                (1 + 2 * (double)(job->surveyed - level_start) / (double)(level_end - level_start));
        PAL_TRY(pal_report_field_progress(job->field, job->progress));
        fill_batch(job, b, &bricks->list);
        PAL_TRY(make_room(job, b));
        PAL_TRY(survey_batch(job, b, bricks));
        PAL_TRY(split_batch(job, b));
    }
    uint32_t cut_short;
    return pal_read_brick_note(bricks, PAL_NOTE_CUT_SHORT, &cut_short);
}

palpa_status pal_survey_patches(pal_patch_job *job)
{
    /* The bounds need each point's nearest triangle, which the field itself does not keep. */
    palpa_field measured = *job->field;
    measured.def.triangles = true;
    const pal_grid coarsest = grid_of_level(job->grid, job->levels.top);
    pal_brick_job bricks;
    palpa_status status = pal_begin_bricks(&measured, &coarsest, &bricks);
    batch *b = calloc(1, sizeof *b);
    bricks.list.cubes = malloc(PAL_BRICKS_AT_ONCE * sizeof *bricks.list.cubes);
    if (status == PALPA_OK)
        status = b && bricks.list.cubes ? survey_all(job, b, &bricks)
                                        : PAL_NO_MEMORY(pal_error(job->context));
    status = pal_end_bricks(&bricks, status);
    for (size_t i = 0; b && i < PAL_LENGTH(b->on_device); i++)
        pal_release(job->context, b->on_device + i);
    free(b);
    return status;
}
