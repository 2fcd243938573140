/* Creating a field that tets carry, and reading it. */
#include "field/tet_field.h"

#include <stdlib.h>

#include "geometry/topology.h"
#include "geometry/vector.h"
#include "palpa/mesh.h"
#include "runtime/float_mode.h"

static void turn_upright(palpa_mesh *mesh)
{
    for (uint32_t *v = mesh->tets; v < mesh->tets + 4 * mesh->tet_count; v += 4) {
        if (dvec_tet_volume(dvec_at(mesh->vertices, v[0]), dvec_at(mesh->vertices, v[1]),
                            dvec_at(mesh->vertices, v[2]), dvec_at(mesh->vertices, v[3])) >= 0)
            continue;
        const uint32_t third = v[2];
        v[2] = v[3];
        v[3] = third;
    }
}

static palpa_status read_mesh(palpa_context *context, palpa_array vertices, palpa_array tets,
                              palpa_mesh *mesh)
{
    *mesh = (palpa_mesh){.vertex_count = vertices.count, .tet_count = tets.count};
    PAL_TRY(pal_copy_reals(context, vertices, 3, "vertices", &mesh->vertices));
    PAL_TRY(pal_copy_indices(context, tets, 4, vertices.count, "tets", &mesh->tets));
    PAL_TRY(palpa_find_boundary(mesh, pal_error(context)));
    if (mesh->triangle_count == 0)
        return PAL_REFUSE(context, "tets: they have no boundary, since each uses a vertex twice or "
                                   "is listed twice");
    const fenv_t callers = pal_enter_default_mode();
    turn_upright(mesh);
    return pal_leave_default_mode(&callers, PALPA_OK);
}

static bool has_repeat(const uint32_t *v)
{
    return v[0] == v[1] || v[0] == v[2] || v[0] == v[3] || v[1] == v[2] || v[1] == v[3] ||
           v[2] == v[3];
}

/* Returns how many are inner. Until those are measured, any triangle will do for their nearest. */
static size_t sort_out_vertices(const palpa_mesh *mesh, uint32_t *nearest, uint32_t *owners)
{
    for (size_t v = 0; v < mesh->vertex_count; v++)
        nearest[v] = owners[v] = PAL_NOTHING;
    for (const uint32_t *v = mesh->tets; v < mesh->tets + 4 * mesh->tet_count; v += 4)
        if (!has_repeat(v))
            nearest[v[0]] = nearest[v[1]] = nearest[v[2]] = nearest[v[3]] = 0;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const uint32_t v = mesh->triangles[i];
        nearest[v] = PAL_NOTHING;
        owners[v] = v;
    }
    size_t inner = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        inner += nearest[v] != PAL_NOTHING;
    return inner;
}

static palpa_status upload_vertex_kinds(palpa_tet_field *field, const palpa_mesh *mesh)
{
    const size_t size = mesh->vertex_count * sizeof(uint32_t);
    uint32_t *nearest = malloc(2 * size);
    if (!nearest)
        return PAL_NO_MEMORY(pal_error(field->context));
    uint32_t *owners = nearest + mesh->vertex_count;
    field->info.inner_count = sort_out_vertices(mesh, nearest, owners);
    palpa_status status = pal_upload(field->context, &field->nearest, size, nearest);
    if (status == PALPA_OK)
        status = pal_upload(field->context, &field->owners, size, owners);
    free(nearest);
    return status;
}

/* By halving, since a vertex may have any number of neighbours. It has at least one. */
static bool has_neighbour(const pal_lists *neighbours, uint32_t v, uint32_t other)
{
    const uint32_t *item = neighbours->items + neighbours->first[v];
    for (uint32_t left = neighbours->first[v + 1] - neighbours->first[v]; left > 1;
         left -= left / 2)
        item += item[left / 2] <= other ? left / 2 : 0;
    return *item == other;
}

/* A chord is an edge through the body between two boundary vertices. Interpolation gives 0 all
 * along it, however deep it goes. `neighbours` are those on the boundary. */
static bool has_chord(const uint32_t *tet, const pal_lists *neighbours)
{
    uint32_t outer[4], count = 0;
    for (int k = 0; k < 4; k++) {
        if (neighbours->first[tet[k]] == neighbours->first[tet[k] + 1])
            continue;
        for (uint32_t j = 0; j < count; j++)
            if (!has_neighbour(neighbours, tet[k], outer[j]))
                return true;
        outer[count++] = tet[k];
    }
    return false;
}

static palpa_status upload_chords(palpa_tet_field *field, const palpa_mesh *mesh)
{
    palpa_error *error = pal_error(field->context);
    uint8_t *chords = malloc(mesh->tet_count);
    if (!chords)
        return PAL_NO_MEMORY(error);
    pal_lists at = {0}, neighbours = {0};
    palpa_status status =
        pal_list_corners(mesh->triangles, mesh->triangle_count, 3, mesh->vertex_count, &at, error);
    if (status == PALPA_OK)
        status =
            pal_list_neighbours(mesh->triangles, 3, &at, mesh->vertex_count, &neighbours, error);
    for (size_t t = 0; status == PALPA_OK && t < mesh->tet_count; t++)
        chords[t] = has_chord(mesh->tets + 4 * t, &neighbours);
    if (status == PALPA_OK)
        status = pal_upload(field->context, &field->chords, mesh->tet_count, chords);
    pal_free_lists(&at);
    pal_free_lists(&neighbours);
    free(chords);
    return status;
}

static palpa_status measure_rest_shape(palpa_tet_field *field)
{
    palpa_context *context = field->context;
    const size_t size = field->info.vertex_count * sizeof(float);
    const size_t listed = (field->info.inner_count + 1) * sizeof(float);
    PAL_TRY(pal_reserve(context, &field->word, sizeof(uint32_t)));
    PAL_TRY(pal_reserve(context, &field->moved, field->info.vertex_count));
    PAL_TRY(pal_reserve(context, &field->stirred,
                        field->boundary->nodes.size / sizeof(pal_node) * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(context, &field->stale.numbers, listed));
    PAL_TRY(pal_reserve(context, &field->stale.points, 3 * listed));
    PAL_TRY(pal_reserve(context, &field->stale.distances, listed));
    PAL_TRY(pal_reserve(context, &field->stale.triangles, listed));
    PAL_TRY(pal_reserve(context, &field->depths, size));
    PAL_TRY(pal_reserve(context, &field->rest_depths, size));
    PAL_TRY(pal_fill(context, field->depths, 0, size, 0));
    PAL_TRY(pal_measure_nodes(field, true));
    return pal_copy(context, field->rest_depths, 0, field->depths, 0, size);
}

static palpa_status fill_field(palpa_tet_field *field, palpa_array vertices, const palpa_mesh *mesh)
{
    const palpa_array triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    PAL_TRY(palpa_create_hierarchy(field->context, vertices, triangles, &field->boundary));
    PAL_TRY(palpa_create_hierarchy(field->context, vertices, triangles, &field->rest_boundary));
    PAL_TRY(upload_vertex_kinds(field, mesh));
    PAL_TRY(upload_chords(field, mesh));
    PAL_TRY(pal_bunch_tets(field, mesh->tets));
    return measure_rest_shape(field);
}

palpa_status palpa_create_tet_field(palpa_context *context, palpa_array vertices, palpa_array tets,
                                    palpa_tet_field **field)
{
    if (field)
        *field = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!field)
        return PAL_REFUSE(context, "the place for the new field is NULL");
    if (tets.count == 0 || tets.count > PALPA_MAX_TETS)
        return PAL_REFUSE(context, "tets: there are %zu, but must be from 1 to %u", tets.count,
                          PALPA_MAX_TETS);
    palpa_tet_field *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    made->context = context;
    made->info = (palpa_tet_field_info){.vertex_count = vertices.count, .tet_count = tets.count};

    palpa_mesh mesh;
    palpa_status status = read_mesh(context, vertices, tets, &mesh);
    if (status == PALPA_OK)
        status = pal_wait_after(context, fill_field(made, vertices, &mesh));
    palpa_free_mesh(&mesh);
    made->current = status == PALPA_OK;
    if (status == PALPA_OK)
        *field = made;
    else
        palpa_destroy_tet_field(made);
    return status;
}

void palpa_destroy_tet_field(palpa_tet_field *field)
{
    if (!field)
        return;
    palpa_destroy_hierarchy(field->boundary);
    palpa_destroy_hierarchy(field->rest_boundary);
    palpa_destroy_hierarchy(field->solid);
    pal_buffer *buffers[] = {&field->tets,
                             &field->names,
                             &field->chords,
                             &field->boxes,
                             &field->depths,
                             &field->rest_depths,
                             &field->nearest,
                             &field->owners,
                             &field->moved,
                             &field->word,
                             &field->stirred,
                             &field->stale.numbers,
                             &field->stale.points,
                             &field->stale.distances,
                             &field->stale.triangles,
                             &field->holders,
                             &field->held,
                             &field->input.staging};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(field->context, buffers[i]);
    pal_release_scratch(field->context, &field->scratch);
    free(field);
}

const palpa_tet_field_info *palpa_describe_tet_field(const palpa_tet_field *field)
{
    return &field->info;
}

palpa_status palpa_read_tet_field(palpa_tet_field *field, palpa_array depths)
{
    if (!field)
        return PALPA_INVALID_ARGUMENT;
    const size_t count = field->info.vertex_count;
    double *copy = NULL;
    PAL_TRY(pal_copy_reals(field->context, pal_view_of(field->depths, PALPA_FLOAT32, count), 1,
                           "depths", &copy));
    const palpa_status status =
        pal_deliver(field->context, palpa_doubles(copy, count), depths, 1, "depths");
    free(copy);
    return status;
}
