/* The tree of patches of an adaptive field that is being built. */
#include "field/patches.h"

#include <math.h>
#include <stdlib.h>

#define MOST_PATCHES 0x1p24 /* that a table's entry can count */

extern const pal_text pal_patch_survey_program[], pal_patch_fit_program[];

const pal_kernel pal_survey_patches_kernel = {"survey_patches", pal_patch_survey_program,
                                              "sfbbbbbbbubbb", PAL_IN_LANES, sizeof(pal_grid)};
const pal_kernel pal_check_patches_kernel = {"check_patches", pal_patch_fit_program, "suuubbbbbb",
                                             PAL_IN_LANES, sizeof(pal_patch_limits)};
const pal_kernel pal_number_patches_kernel = {"number_patches", pal_patch_fit_program, "subbbbb",
                                              PAL_IN_LANES, sizeof(pal_patch_limits)};
const pal_kernel pal_pack_patches_kernel = {"pack_patches", pal_patch_fit_program, "bbb",
                                            PAL_SCALAR, 0};

const pal_kernel *const pal_patch_kernels[] = {
    &pal_survey_patches_kernel, &pal_check_patches_kernel, &pal_number_patches_kernel,
    &pal_pack_patches_kernel, NULL};

palpa_status pal_launch_on_patches(palpa_context *context, const pal_kernel *kernel, size_t count,
                                   const pal_argument *arguments)
{
    pal_parameters tuning;
    PAL_TRY(pal_get_parameters(context, kernel, &tuning));
    return pal_launch(context, kernel, count * tuning.lanes, arguments);
}

palpa_status pal_check_patch_room(const pal_patch_job *job, double count)
{
    const double row = PAL_PATCH_ROOM * sizeof(float), each = 3 * row;
    const double memory = (double)palpa_context_device(job->context)->memory;
    const double most =
        fmin(fmin(memory / 2 / each, (double)pal_largest_buffer(job->context) / row), MOST_PATCHES);
    if (count <= most)
        return PALPA_OK;
    const uint *shape = job->grid.shape;
    return PAL_FAIL(
        pal_error(job->context), PALPA_OUT_OF_MEMORY,
        "a tolerance of %g in a grid of %u x %u x %u needs about %.0f bytes "
        "while it is built, but may take only %.0f of the device; raise the tolerance, or "
        "use a coarser grid",
        job->field->def.tolerance, shape[0], shape[1], shape[2], count * each, floor(most) * each);
}

static palpa_status append(pal_patch_job *job, pal_patch patch)
{
    if (job->count == job->room) {
        const size_t room = 2 * job->room + 64;
        pal_patch *patches = realloc(job->patches, room * sizeof *patches);
        job->patches = patches ? patches : job->patches;
        pal_patch_links *links = realloc(job->links, room * sizeof *links);
        job->links = links ? links : job->links;
        if (!patches || !links)
            return PAL_NO_MEMORY(pal_error(job->context));
        job->room = room;
    }
    job->patches[job->count] = patch;
    job->links[job->count++] = (pal_patch_links){{0}};
    return PALPA_OK;
}

palpa_status pal_add_top_patches(pal_patch_job *job)
{
    const uint *shape = job->grid.shape, top = job->levels.top;
    for (uint i = 0; i < patches_along(shape[0], top); i++)
        for (uint j = 0; j < patches_along(shape[1], top); j++)
            for (uint k = 0; k < patches_along(shape[2], top); k++)
                PAL_TRY(append(job, (pal_patch){{(ushort)(PAL_BRICK * i), (ushort)(PAL_BRICK * j),
                                                 (ushort)(PAL_BRICK * k)},
                                                (ushort)top,
                                                PAL_NO_PATCH}));
    job->top_count = job->count;
    return PALPA_OK;
}

palpa_status pal_add_child_patch(pal_patch_job *job, size_t parent, unsigned eighth)
{
    if (job->links[parent].children[eighth])
        return PALPA_OK;
    pal_patch child = job->patches[parent];
    for (int axis = 0; axis < 3; axis++)
        child.first[axis] =
            (ushort)(2 * child.first[axis] + (eighth >> (2 - axis) & 1 ? PAL_BRICK : 0));
    child.level--;
    child.parent = (uint)parent;
    job->links[parent].children[eighth] = (uint32_t)job->count;
    return append(job, child);
}

/* Along an axis, which patch of that level holds it. */
static unsigned place_at(pal_patch patch, unsigned level, int axis)
{
    return (unsigned)patch.first[axis] / PAL_BRICK >> (level - patch.level);
}

static unsigned eighth_at(pal_patch patch, unsigned level)
{
    return place_at(patch, level, 0) % 2 * 4 + place_at(patch, level, 1) % 2 * 2 +
           place_at(patch, level, 2) % 2;
}

uint32_t pal_find_patch(const pal_patch_job *job, pal_patch wanted, unsigned level)
{
    const unsigned top = job->levels.top;
    uint32_t found = 0;
    for (int axis = 0; axis < 3; axis++)
        found = found * patches_along(job->grid.shape[axis], top) + place_at(wanted, top, axis);
    for (unsigned above = top; above > level; above--) {
        found = job->links[found].children[eighth_at(wanted, above - 1)];
        if (found == 0)
            return PAL_NO_PATCH;
    }
    return found;
}

/* Level by level, since a survey takes a run of one level at a time. */
palpa_status pal_add_patches(pal_patch_job *job, const pal_patch *wanted, size_t count)
{
    for (unsigned above = job->levels.top; above > 0; above--)
        for (size_t i = 0; i < count; i++)
            if (wanted[i].level < above)
                PAL_TRY(pal_add_child_patch(job, pal_find_patch(job, wanted[i], above),
                                            eighth_at(wanted[i], above - 1)));
    return PALPA_OK;
}
