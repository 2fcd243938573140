#include "meshing/draft.h"

#include "meshing/room.h"
#include "runtime/error.h"

/* Tets whose edges are shorter than this, in cells, are the worse for it. */
static const double least_edge = 0.8;

void pal_add_draft_tet(pal_draft *draft, const uint32_t corners[4])
{
    const uint32_t t = (uint32_t)draft->tet_count++;
    pal_draft_tet *tet = &draft->tets[t];
    size_t swap = 0; /* exchanging two pairs of corners keeps the handedness */
    for (size_t k = 0; k < 3; k++)
        swap = corners[k] == PAL_OUTSIDE ? k ^ 3 : swap;
    for (size_t k = 0; k < 4; k++) {
        tet->corners[k ^ swap] = corners[k];
        if (corners[k] != PAL_OUTSIDE) {
            pal_draft_vertex *vertex = &draft->vertices[corners[k]];
            vertex->star[vertex->count++] = t;
        }
    }
    tet->badness = 0;
    if (pal_is_face(tet)) {
        for (size_t k = 0; k < 3; k++)
            draft->vertices[tet->corners[k]].on_boundary = true;
    } else {
        const pal_tet_sums sums = pal_sum_corners(draft, corners);
        tet->badness = (float)pal_badness_of(&sums, draft->least_edges);
    }
}

void pal_remove_draft_tet(pal_draft *draft, uint32_t t)
{
    const uint32_t *corners = draft->tets[t].corners;
    for (size_t k = 0; k < 4 && corners[k] != PAL_OUTSIDE; k++) {
        pal_draft_vertex *vertex = &draft->vertices[corners[k]];
        size_t i = 0;
        while (vertex->star[i] != t)
            i++;
        vertex->star[i] = vertex->star[--vertex->count];
    }
    draft->tets[t] = (pal_draft_tet){{PAL_OUTSIDE, PAL_OUTSIDE, PAL_OUTSIDE, PAL_OUTSIDE}, 0};
}

static palpa_status add_first_tet(pal_draft *draft, const uint32_t corners[4], palpa_error *error)
{
    for (size_t k = 0; k < 4 && corners[k] != PAL_OUTSIDE; k++)
        if (draft->vertices[corners[k]].count == PAL_MAX_STAR)
            return PAL_FAIL(error, PALPA_TOO_MANY, "the cut lattice has over %d tets at a vertex",
                            PAL_MAX_STAR);
    pal_add_draft_tet(draft, corners);
    return PALPA_OK;
}

palpa_status pal_start_draft(const palpa_mesh *mesh, double size, pal_draft *draft,
                             palpa_error *error)
{
    *draft = (pal_draft){.size = size,
                         .least_edges = 6 * least_edge * least_edge * size * size,
                         .vertices = calloc(mesh->vertex_count, sizeof *draft->vertices),
                         .vertex_count = mesh->vertex_count};
    if (!draft->vertices ||
        !PAL_FIND_ROOM(draft->tets, draft->tet_room, mesh->tet_count + mesh->triangle_count))
        return PAL_NO_MEMORY(error);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        draft->vertices[v].place = dvec_at(mesh->vertices, v);
    for (size_t t = 0; t < mesh->tet_count; t++)
        PAL_TRY(add_first_tet(draft, mesh->tets + 4 * t, error));
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *face = mesh->triangles + 3 * t;
        PAL_TRY(add_first_tet(draft, (uint32_t[]){face[0], face[1], face[2], PAL_OUTSIDE}, error));
    }
    return PALPA_OK;
}

palpa_status pal_copy_draft(const pal_draft *from, pal_draft *to, palpa_error *error)
{
    if (!to->vertices)
        to->vertices = malloc(from->vertex_count * sizeof *to->vertices);
    if (!to->vertices || !PAL_FIND_ROOM(to->tets, to->tet_room, from->tet_count))
        return PAL_NO_MEMORY(error);
    memcpy(to->vertices, from->vertices, from->vertex_count * sizeof *to->vertices);
    memcpy(to->tets, from->tets, from->tet_count * sizeof *to->tets);
    *to = (pal_draft){from->size,         from->least_edges, to->vertices, to->tets,
                      from->vertex_count, from->tet_count,   to->tet_room};
    return PALPA_OK;
}

void pal_free_draft(pal_draft *draft)
{
    free(draft->vertices);
    free(draft->tets);
    *draft = (pal_draft){0};
}

double pal_draft_volume(const pal_draft *draft)
{
    double volume = 0;
    for (size_t t = 0; t < draft->tet_count; t++) {
        const uint32_t *face = draft->tets[t].corners;
        if (pal_is_face(&draft->tets[t]))
            volume +=
                dvec_tet_volume((dvec){0}, draft->vertices[face[0]].place,
                                draft->vertices[face[1]].place, draft->vertices[face[2]].place);
    }
    return volume;
}

static bool is_wanted(const pal_draft_tet *tet, bool tets)
{
    return tets ? tet->corners[3] != PAL_OUTSIDE : pal_is_face(tet);
}

palpa_status pal_extract_draft(const pal_draft *draft, bool tets, palpa_mesh *mesh, uint32_t *names,
                               palpa_error *error)
{
    const size_t corners = tets ? 4 : 3;
    size_t count = 0;
    for (size_t t = 0; t < draft->tet_count; t++)
        count += is_wanted(&draft->tets[t], tets);
    palpa_free_mesh(mesh);
    uint32_t *numbers = calloc(draft->vertex_count + 1, sizeof *numbers); /* one more, or 0 */
    uint32_t *cells = calloc(corners * count + 1, sizeof *cells);
    *(tets ? &mesh->tets : &mesh->triangles) = cells;
    *(tets ? &mesh->tet_count : &mesh->triangle_count) = count;
    mesh->vertices = calloc(3 * draft->vertex_count + 1, sizeof *mesh->vertices);
    const bool fits = numbers && cells && mesh->vertices;
    for (size_t t = 0; fits && t < draft->tet_count; t++)
        for (size_t k = 0; k < corners && is_wanted(&draft->tets[t], tets); k++) {
            const uint32_t v = draft->tets[t].corners[k];
            if (!numbers[v]) {
                dvec_put(mesh->vertices, mesh->vertex_count, draft->vertices[v].place);
                if (names)
                    names[mesh->vertex_count] = v;
                numbers[v] = (uint32_t)++mesh->vertex_count;
            }
            *cells++ = numbers[v] - 1;
        }
    free(numbers);
    return fits ? PALPA_OK : PAL_NO_MEMORY(error);
}
