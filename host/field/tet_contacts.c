/* Points against a field that tets carry. */
#include <stdlib.h>

#include "collision/depths.h"
#include "collision/queries.h"
#include "field/tet_field.h"

extern const pal_text pal_tet_contacts_program[];

const pal_kernel pal_find_tets_kernel = {"find_tets", pal_tet_contacts_program,
                                         "sbbbbbsbsbsubbbbbu", PAL_IN_LANES, sizeof(pal_spacing)};
const pal_kernel pal_find_ways_out_kernel = {"find_ways_out", pal_tet_contacts_program,
                                             "sbbbbbsbsbbsbbbbbbu", PAL_IN_LANES,
                                             sizeof(pal_spacing)};

/* The arguments are those of the kernel. */
static palpa_status find_tets(palpa_tet_field *field, palpa_array points, palpa_array owners,
                              palpa_array holders, bool numbered)
{
    pal_query q = {.kernel = &pal_find_tets_kernel,
                   3,
                   {{.name = "points", points, 3, PAL_INPUT},
                    {.name = "owners", owners, 1, PAL_INPUT},
                    {.name = "tets", holders, 1, PAL_INDICES}},
                   .takes_order = true,
                   .takes_guard = true,
                   .extras = {PAL_BUFFER(field->tets), PAL_BUFFER(field->names),
                              PAL_BUFFER(field->boundary->vertices), PAL_UINT(numbered)}};
    return pal_run_query(field->solid, &q);
}

palpa_status palpa_find_tets(palpa_tet_field *field, palpa_array points, palpa_array tets)
{
    if (!field)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_answers(field->boundary, points, tets, true, "tets"));
    return pal_wait_after(field->context, find_tets(field, points, (palpa_array){0}, tets, true));
}

/* Leaves the points in field->input, and the numbers of those that are held in field->held. */
static palpa_status list_held(palpa_tet_field *field, palpa_array points, bool own, uint32_t *count)
{
    palpa_context *context = field->context;
    const size_t size = points.count * sizeof(uint32_t);
    PAL_TRY(pal_reserve(context, &field->holders, size + sizeof *count));
    PAL_TRY(pal_reserve(context, &field->held, size));
    PAL_TRY(pal_view_input(context, &field->input, points, 3));
    if (!points.buffer)
        points = pal_view_of(field->input.buffer, PALPA_FLOAT32, points.count);
    const palpa_array owners =
        own ? pal_view_of(field->owners, PALPA_UINT32, points.count) : (palpa_array){0};
    PAL_TRY(find_tets(field, points, owners,
                      pal_view_of(field->holders, PALPA_UINT32, points.count), false));
    PAL_TRY(pal_compact(context, &field->scratch, field->holders, points.count, field->held));
    return pal_read(context, field->holders, size, sizeof *count, count);
}

static palpa_status find_ways_out(palpa_tet_field *field, bool own, size_t count, pal_held *records)
{
    const pal_buffer depths = own ? field->rest_depths : field->depths;
    const palpa_array words = palpa_host_array(records, PALPA_UINT32, count, 0);
    pal_query q = {.kernel = &pal_find_ways_out_kernel,
                   2,
                   {{.name = "points", pal_view_of(field->held, PALPA_UINT32, count), 1, PAL_INPUT},
                    {.name = "contacts", words, sizeof *records / sizeof(uint32_t), PAL_INDICES}},
                   .takes_guard = true,
                   .extras = {PAL_VIEW(field->input), PAL_BUFFER(field->holders),
                              PAL_BUFFER(field->tets), PAL_BUFFER(field->names),
                              PAL_BUFFER(field->chords), PAL_BUFFER(field->boundary->vertices),
                              PAL_BUFFER(depths), PAL_UINT(own)}};
    return pal_run_query(own ? field->rest_boundary : field->boundary, &q);
}

static palpa_contact contact_of(const pal_held *held, bool own)
{
    palpa_contact contact = pal_contact_of_depth(held->point, &held->depth);
    if (held->last_vertex != PAL_NOTHING)
        contact.kind = PALPA_VERTEX_TET;
    contact.objects[1] = !own;
    contact.vertices[1][3] = held->last_vertex;
    contact.weights[1][3] = held->last_weight;
    contact.key = pal_contact_key(&contact);
    return contact;
}

/* No force between a vertex and a triangle of its own would part them. */
static bool is_on_own_triangle(const pal_held *held)
{
    const uint32_t *v = held->depth.vertices;
    return v[0] == held->point || v[1] == held->point || v[2] == held->point;
}

static palpa_status list_contacts(palpa_tet_field *field, palpa_array points, bool own,
                                  palpa_contacts *found)
{
    if (!found)
        return PAL_REFUSE(field->context, "the place for the contacts is NULL");
    uint32_t count = 0;
    if (points.count)
        PAL_TRY(pal_wait_after(field->context, list_held(field, points, own, &count)));
    pal_held *records = calloc((size_t)count + 1, sizeof *records);
    palpa_contact *contacts = malloc(((size_t)count + 1) * sizeof *contacts);
    palpa_status status = records && contacts ? PALPA_OK : PAL_NO_MEMORY(pal_error(field->context));
    if (status == PALPA_OK && count)
        status = find_ways_out(field, own, count, records);
    size_t kept = 0;
    for (size_t i = 0; status == PALPA_OK && i < count; i++)
        if (!own || !is_on_own_triangle(records + i))
            contacts[kept++] = contact_of(records + i, own);
    free(records);
    free(status == PALPA_OK ? found->contacts : contacts);
    if (status == PALPA_OK)
        *found = (palpa_contacts){contacts, kept, 0};
    return status;
}

palpa_status palpa_find_tet_contacts(palpa_tet_field *field, palpa_array points,
                                     palpa_contacts *found)
{
    if (!field)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_points(field->boundary, points, "points"));
    return list_contacts(field, points, false, found);
}

palpa_status palpa_find_tet_self_contacts(palpa_tet_field *field, palpa_contacts *found)
{
    if (!field)
        return PALPA_INVALID_ARGUMENT;
    const palpa_array vertices =
        pal_view_of(field->boundary->vertices, PALPA_FLOAT32, field->info.vertex_count);
    return list_contacts(field, vertices, true, found);
}
