/* The tree over a field's tets. Neighbours stay neighbours as a body deforms, so they are bunched
 * once, and updates refit a tree of an eighth of the size. */
#include <stdlib.h>
#include <string.h>

#include "field/tet_field.h"

/* Makes field->solid a tree of `count` boxes, each of `size` tets in a row. */
static palpa_status create_solid(palpa_tet_field *field, size_t count, size_t size)
{
    palpa_context *context = field->context;
    PAL_TRY(pal_box_tets(field, count, size));
    uint32_t(*diagonals)[3] = malloc(count * sizeof *diagonals);
    if (!diagonals)
        return PAL_NO_MEMORY(pal_error(context));
    for (uint32_t i = 0; i < count; i++) {
        diagonals[i][0] = 2 * i;
        diagonals[i][1] = diagonals[i][2] = 2 * i + 1;
    }
    const palpa_status status =
        palpa_create_hierarchy(context, pal_view_of(field->boxes, PALPA_FLOAT32, 2 * count),
                               palpa_indices(*diagonals, count), &field->solid);
    free(diagonals);
    return status == PALPA_OK ? pal_refine_tree(field->solid) : status;
}

/* The leaves of a tree of single tets become the bunches. `words` has room for five a place. */
static palpa_status gather_bunches(palpa_tet_field *field, const uint32_t *tets, size_t places,
                                   uint32_t *words)
{
    palpa_context *context = field->context;
    const size_t count = field->info.tet_count, each = 4 * sizeof *tets;
    uint32_t *names = words, *ordered = words + places;
    PAL_TRY(pal_reserve(context, &field->tets, places * each));
    PAL_TRY(pal_write(context, field->tets, 0, count * each, tets));
    PAL_TRY(create_solid(field, count, 1));
    PAL_TRY(pal_read(context, field->solid->names, 0, places * sizeof *names, names));
    palpa_destroy_hierarchy(field->solid);
    field->solid = NULL;
    pal_release(context, &field->boxes);
    for (size_t place = 0; place < places; place++)
        memcpy(ordered + 4 * place, tets + 4 * (size_t)names[place], each);
    PAL_TRY(pal_write(context, field->tets, 0, places * each, ordered));
    return pal_upload(context, &field->names, places * sizeof *names, names);
}

palpa_status pal_bunch_tets(palpa_tet_field *field, const uint32_t *tets)
{
    const size_t bunches = pal_blocks(field->info.tet_count, PAL_WIDTH);
    uint32_t *words = calloc(bunches * PAL_WIDTH, 5 * sizeof *words);
    if (!words)
        return PAL_NO_MEMORY(pal_error(field->context));
    const palpa_status status = gather_bunches(field, tets, bunches * PAL_WIDTH, words);
    free(words);
    return status == PALPA_OK ? create_solid(field, bunches, PAL_WIDTH) : status;
}
