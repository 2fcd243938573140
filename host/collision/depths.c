#include "collision/depths.h"

#include <stdlib.h>
#include <string.h>

#include "collision/queries.h"
#include "palpa/inside.h"

extern const pal_text pal_depths_program[];

const pal_kernel pal_find_depths_kernel = {"find_depths", pal_depths_program, "sbbbbbsbsb",
                                           PAL_IN_LANES, sizeof(pal_spacing)};

static palpa_status copy_chosen(palpa_context *context, palpa_array points, pal_subset *subset)
{
    double *fetched = NULL;
    if (points.buffer) {
        PAL_TRY(pal_copy_reals(context, points, 3, "points", &fetched));
        points = palpa_doubles(fetched, points.count);
    }
    for (size_t i = 0, end = 0; i < subset->count; i = end) {
        for (end = i + 1;
             end < subset->count && subset->indices[end] == subset->indices[end - 1] + 1;)
            end++;
        pal_pack_floats(pal_slice(points, 3, subset->indices[i], end - i), 3,
                        subset->points + 3 * i);
    }
    free(fetched);
    return PALPA_OK;
}

palpa_status pal_take_subset(palpa_context *context, palpa_array points, const uint32_t *marks,
                             uint32_t mark, pal_subset *subset)
{
    size_t count = 0;
    for (size_t i = 0; i < points.count; i++)
        count += marks[i] == mark;
    if (count == 0)
        return PALPA_OK;
    subset->indices = calloc(count, sizeof *subset->indices);
    subset->points = calloc(count, 3 * sizeof *subset->points);
    if (!subset->indices || !subset->points)
        return PAL_NO_MEMORY(pal_error(context));
    for (size_t i = 0; i < points.count; i++)
        if (marks[i] == mark)
            subset->indices[subset->count++] = (uint32_t)i;
    return copy_chosen(context, points, subset);
}

void pal_free_subset(pal_subset *subset)
{
    free(subset->indices);
    free(subset->points);
    *subset = (pal_subset){0};
}

palpa_status pal_find_depths(palpa_hierarchy *tree, const pal_subset *subset, pal_depth *depths)
{
    const palpa_array words = palpa_host_array(depths, PALPA_UINT32, subset->count, 0);
    pal_query q = {.kernel = &pal_find_depths_kernel,
                   2,
                   {{.name = "points", palpa_floats(subset->points, subset->count), 3, PAL_INPUT},
                    {.name = "depths", words, sizeof *depths / sizeof(uint32_t), PAL_INDICES}},
                   .takes_guard = true};
    return subset->count ? pal_run_query(tree, &q) : PALPA_OK;
}

palpa_contact pal_contact_of_depth(uint32_t point, const pal_depth *depth)
{
    const uint32_t none = PALPA_NO_VERTEX, *face = depth->vertices;
    palpa_contact contact = {
        .kind = PALPA_VERTEX_FACE,
        .objects = {0, 1},
        .vertices = {{point, none, none, none}, {face[0], face[1], face[2], none}},
        .triangle = depth->triangle,
        .weights = {{1}},
        .gap = depth->gap};
    memcpy(contact.weights[1], depth->weights, sizeof depth->weights);
    memcpy(contact.points, depth->points, sizeof contact.points);
    memcpy(contact.normal, depth->normal, sizeof contact.normal);
    contact.key = pal_contact_key(&contact);
    return contact;
}

static palpa_status list_contacts(palpa_hierarchy *tree, const pal_subset *inside,
                                  palpa_contacts *found)
{
    pal_depth *depths = malloc((inside->count + 1) * sizeof *depths);
    palpa_contact *contacts = malloc((inside->count + 1) * sizeof *contacts);
    const palpa_status status = depths && contacts ? pal_find_depths(tree, inside, depths)
                                                   : PAL_NO_MEMORY(pal_error(tree->context));
    for (size_t i = 0; status == PALPA_OK && i < inside->count; i++)
        contacts[i] = pal_contact_of_depth(inside->indices[i], depths + i);
    free(depths);
    free(status == PALPA_OK ? found->contacts : contacts);
    if (status == PALPA_OK)
        *found = (palpa_contacts){contacts, inside->count, 0};
    return status;
}

palpa_status palpa_find_inside_contacts(palpa_hierarchy *hierarchy, palpa_array points,
                                        palpa_contacts *found)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    if (!found)
        return PAL_REFUSE(hierarchy->context, "the place for the contacts is NULL");
    PAL_TRY(pal_check_array(hierarchy->context, points, 3, false, "points"));
    uint32_t *flags = calloc(points.count + 1, sizeof *flags);
    if (!flags)
        return PAL_NO_MEMORY(pal_error(hierarchy->context));
    pal_subset inside = {0};
    palpa_status status = palpa_find_inside(hierarchy, points, palpa_indices(flags, points.count));
    if (status == PALPA_OK)
        status = pal_take_subset(hierarchy->context, points, flags, 1, &inside);
    if (status == PALPA_OK)
        status = list_contacts(hierarchy, &inside, found);
    pal_free_subset(&inside);
    free(flags);
    return status;
}
