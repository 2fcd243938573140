/* Choosing which points of an adaptive field's patches get numbers. */
#include <stdlib.h>
#include <string.h>

#include "field/patches.h"

enum {
    NEIGHBOURS = 27 /* of a patch, itself included */
};

typedef struct fitting {
    pal_patch_job *job;
    uint32_t sharers[PAL_PATCH_POINTS]; /* a bit for each neighbour that has that point */
    size_t count;                       /* of the patches that have been taken in */
    pal_patch_misses *misses, *chosen;
    pal_patch *wanted;
    size_t wanted_count, wanted_room;
    pal_buffer patches, missing, missed_points;
} fitting;

/* -1, 0 or 1. */
static int side_of(unsigned neighbour, int axis)
{
    return (int)(neighbour / (axis == 0 ? 9 : axis == 1 ? 3 : 1) % 3) - 1;
}

static void find_sharers(uint32_t sharers[PAL_PATCH_POINTS])
{
    for (int point = 0; point < PAL_PATCH_POINTS; point++)
        for (unsigned neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
            bool shares = true;
            for (int axis = 2, rest = point; axis >= 0; axis--, rest /= PAL_PATCH_SIDE) {
                const int step = rest % PAL_PATCH_SIDE - PAL_BRICK * side_of(neighbour, axis);
                shares &= step >= 0 && step < PAL_PATCH_SIDE;
            }
            sharers[point] |= (uint32_t)shares << neighbour;
        }
}

/* False if it would be past the grid. */
static bool step_beyond(const pal_patch_job *job, pal_patch *patch, unsigned neighbour)
{
    bool within = true;
    for (int axis = 0; axis < 3; axis++) {
        const int place = patch->first[axis] / PAL_BRICK + side_of(neighbour, axis);
        within &= (unsigned)place < patches_along(job->grid.shape[axis], patch->level);
        patch->first[axis] = (ushort)(PAL_BRICK * place);
    }
    return within;
}

static palpa_status want_patch(fitting *f, pal_patch patch)
{
    if (f->wanted_count == f->wanted_room) {
        pal_patch *wanted = realloc(f->wanted, (2 * f->wanted_room + 64) * sizeof *wanted);
        if (!wanted)
            return PAL_NO_MEMORY(pal_error(f->job->context));
        f->wanted = wanted;
        f->wanted_room = 2 * f->wanted_room + 64;
    }
    f->wanted[f->wanted_count++] = patch;
    return PALPA_OK;
}

static uint32_t has_point(const pal_point_set *set, unsigned point)
{
    return set->words[point / 32] >> point % 32 & 1;
}

/* Those of one patch. */
typedef struct neighbours {
    uint32_t patches[NEIGHBOURS];
    uint32_t sought, found, lacking; /* a bit for each; one that is past the grid is neither */
} neighbours;

static void seek_neighbours(const pal_patch_job *job, size_t i, uint32_t wanted, neighbours *n)
{
    for (uint32_t left = wanted & ~n->sought; left; left &= left - 1) {
        const unsigned k = (unsigned)__builtin_ctz(left);
        pal_patch beyond = job->patches[i];
        if (!step_beyond(job, &beyond, k))
            continue;
        n->patches[k] = pal_find_patch(job, beyond, beyond.level);
        *(n->patches[k] == PAL_NO_PATCH ? &n->lacking : &n->found) |= 1U << k;
    }
    n->sought |= wanted;
}

/* In each patch that has the point. */
static void choose_point(fitting *f, size_t i, const neighbours *n, unsigned point)
{
    const uint32_t low = has_point(&f->misses[i].low, point);
    const uint32_t high = has_point(&f->misses[i].high, point);
    for (uint32_t left = f->sharers[point] & n->found; left; left &= left - 1) {
        const unsigned k = (unsigned)__builtin_ctz(left);
        const int step =
            side_of(k, 0) * PAL_PATCH_LAYER + side_of(k, 1) * PAL_PATCH_SIDE + side_of(k, 2);
        const unsigned there = (unsigned)((int)point - PAL_BRICK * step);
        f->chosen[n->patches[k]].low.words[there / 32] |= low << there % 32;
        f->chosen[n->patches[k]].high.words[there / 32] |= high << there % 32;
    }
}

/* Where some patch that shares a point has not been measured, a miss near the point is left to the
 * finer levels. For a miss at the point itself, that patch is wanted. */
static palpa_status choose_points(fitting *f, size_t i)
{
    const pal_patch_misses *misses = f->misses + i;
    neighbours n = {.sought = 0};
    uint32_t wanted = 0;
    for (unsigned word = 0; word < PAL_LENGTH(misses->low.words); word++)
        for (uint32_t left = misses->low.words[word] | misses->high.words[word]; left;
             left &= left - 1) {
            const unsigned point = 32 * word + (unsigned)__builtin_ctz(left);
            seek_neighbours(f->job, i, f->sharers[point], &n);
            if (!(f->sharers[point] & n.lacking))
                choose_point(f, i, &n, point);
            else if (has_point(&misses->own, point))
                wanted |= f->sharers[point] & n.lacking;
        }
    for (; wanted; wanted &= wanted - 1) {
        pal_patch beyond = f->job->patches[i];
        step_beyond(f->job, &beyond, (unsigned)__builtin_ctz(wanted));
        PAL_TRY(want_patch(f, beyond));
    }
    return PALPA_OK;
}

/* The bytes from `kept` on are filled with a word. */
static palpa_status extend(palpa_context *context, pal_buffer *buffer, size_t size, size_t kept,
                           uint32_t word)
{
    PAL_TRY(pal_grow(context, buffer, size, kept));
    return pal_fill(context, *buffer, kept, size - kept, word);
}

static bool extend_misses(pal_patch_misses **misses, size_t count, size_t kept)
{
    pal_patch_misses *longer = realloc(*misses, count * sizeof *longer);
    if (longer) {
        memset(longer + kept, 0, (count - kept) * sizeof *longer);
        *misses = longer;
    }
    return longer;
}

/* Measures the patches that are new, and makes room for them. */
static palpa_status take_in_patches(fitting *f)
{
    pal_patch_job *job = f->job;
    palpa_context *context = job->context;
    PAL_TRY(pal_survey_patches(job));
    const size_t kept = f->count, count = job->count;
    if (!extend_misses(&f->misses, count, kept) || !extend_misses(&f->chosen, count, kept))
        return PAL_NO_MEMORY(pal_error(context));
    f->count = count;
    PAL_TRY(pal_upload(context, &f->patches, count * sizeof *job->patches, job->patches));
    PAL_TRY(
        extend(context, &f->missed_points, count * sizeof *f->misses, kept * sizeof *f->misses, 0));
    PAL_TRY(extend(context, &f->missing, count * sizeof(uint32_t), kept * sizeof(uint32_t), 1));
    return extend(context, &job->fits, count * sizeof(pal_patch_fit), kept * sizeof(pal_patch_fit),
                  0);
}

/* For the patches from `start` on. */
static palpa_status check_level(const fitting *f, unsigned level, size_t start)
{
    const pal_patch_job *job = f->job;
    return PAL_LAUNCH_ON_PATCHES(
        job->context, &pal_check_patches_kernel, f->count - start, PAL_STRUCT(job->limits),
        PAL_UINT(start), PAL_UINT(level), PAL_UINT(job->levels.top), PAL_BUFFER(f->patches),
        PAL_BUFFER(job->fits), PAL_BUFFER(job->doubts), PAL_BUFFER(job->rests),
        PAL_BUFFER(f->missing), PAL_BUFFER(f->missed_points));
}

/* Brings the wanted patches up to that level. Those that are added above it get no numbers, so what
 * held for the cells that they lie in still does. */
static palpa_status add_wanted(fitting *f, unsigned level)
{
    const size_t start = f->count;
    PAL_TRY(pal_add_patches(f->job, f->wanted, f->wanted_count));
    f->wanted_count = 0;
    PAL_TRY(take_in_patches(f));
    for (unsigned above = f->job->levels.top + 1; above > level; above--)
        PAL_TRY(check_level(f, above - 1, start));
    return PALPA_OK;
}

/* Gives the end of that level's patches. */
static palpa_status choose_level(fitting *f, unsigned level, size_t *end)
{
    const pal_patch *patches = f->job->patches;
    for (*end = f->count; *end > 0 && patches[*end - 1].level != level;)
        --*end;
    PAL_TRY(pal_read(f->job->context, f->missed_points, 0, *end * sizeof *f->misses, f->misses));
    for (size_t i = 0; i < *end; i++)
        if (patches[i].level == level)
            PAL_TRY(choose_points(f, i));
    return PALPA_OK;
}

static palpa_status fit_level(fitting *f, unsigned level)
{
    pal_patch_job *job = f->job;
    PAL_TRY(pal_report_field_progress(job->field, job->progress));
    PAL_TRY(check_level(f, level, 0));
    size_t end;
    PAL_TRY(choose_level(f, level, &end));
    while (f->wanted_count > 0) {
        PAL_TRY(add_wanted(f, level));
        PAL_TRY(choose_level(f, level, &end));
    }
    /* Those of the finer levels are still empty. */
    PAL_TRY(pal_write(job->context, f->missed_points, 0, end * sizeof *f->chosen, f->chosen));
    return PAL_LAUNCH_ON_PATCHES(job->context, &pal_number_patches_kernel, end,
                                 PAL_STRUCT(job->limits), PAL_UINT(level), PAL_BUFFER(f->patches),
                                 PAL_BUFFER(f->missed_points), PAL_BUFFER(job->doubts),
                                 PAL_BUFFER(job->rests), PAL_BUFFER(job->fits));
}

static palpa_status fit(fitting *f)
{
    find_sharers(f->sharers);
    PAL_TRY(take_in_patches(f));
    for (unsigned above = f->job->levels.top + 1; above > 0; above--)
        PAL_TRY(fit_level(f, above - 1));
    return PALPA_OK;
}

palpa_status pal_fit_patches(pal_patch_job *job)
{
    fitting f = {.job = job};
    const palpa_status status = fit(&f);
    pal_release(job->context, &f.patches);
    pal_release(job->context, &f.missing);
    pal_release(job->context, &f.missed_points);
    free(f.misses);
    free(f.chosen);
    free(f.wanted);
    return status;
}
