/* The host's copy of a hierarchy, and a spanning forest of its edges. */
#include "collision/solid_angle.h"
#include "depth/pointwise.h"
#include "geometry/topology.h"
#include "palpa/inside.h"

void pal_release_surface(pal_shell *surface)
{
    void *arrays[] = {surface->vertices,     surface->corners, surface->names, surface->slots,
                      surface->first_chords, surface->twigs,   surface->roots};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    *surface = (pal_shell){.mesh = surface->mesh, .first_vertex = surface->first_vertex};
}

static palpa_status allocate(pal_shell *s)
{
    const size_t slots = (size_t)s->mesh->shape.count + 1,
                 vertices = s->mesh->info.vertex_count + 1;
    s->vertices = calloc(vertices, 3 * sizeof *s->vertices);
    s->corners = calloc(slots, 3 * sizeof *s->corners);
    s->names = calloc(slots, sizeof *s->names);
    s->slots = calloc(slots, sizeof *s->slots);
    s->first_chords = calloc(slots, sizeof *s->first_chords);
    s->twigs = calloc(vertices, sizeof *s->twigs);
    s->roots = calloc(vertices, sizeof *s->roots);
    if (s->vertices && s->corners && s->names && s->slots && s->first_chords && s->twigs &&
        s->roots)
        return PALPA_OK;
    pal_release_surface(s);
    return PAL_NO_MEMORY(pal_error(s->mesh->context));
}

static palpa_status read_slots(pal_shell *s)
{
    const palpa_hierarchy *mesh = s->mesh;
    const size_t count = mesh->shape.count, size = count * sizeof(uint32_t);
    uint32_t *repeats = s->slots; /* until those are known */
    PAL_TRY(pal_read(mesh->context, mesh->corners, 0, 3 * size, s->corners));
    PAL_TRY(pal_read(mesh->context, mesh->names, 0, size, s->names));
    if (mesh->solid.has_repeats)
        PAL_TRY(pal_read(mesh->context, mesh->solid.repeats, 0,
                         pal_blocks(count, 32) * sizeof *repeats, repeats));
    for (size_t slot = 0; slot < count; slot++)
        s->first_chords[slot] =
            mesh->solid.has_repeats && is_repeat(repeats, s->names[slot]) ? PAL_LEFT_OUT : PAL_NONE;
    for (uint32_t slot = 0; slot < count; slot++)
        s->slots[s->names[slot]] = slot;
    for (size_t i = 0; i < 3 * count && mesh->solid.twins; i++)
        s->corners[i] = mesh->solid.twins[s->corners[i]];
    return PALPA_OK;
}

/* Breadth first, from each vertex along the edges that leave it and those that come to it. */
static size_t grow_tree(pal_shell *s, const pal_lists *at, uint32_t *stems, uint32_t root,
                        size_t count)
{
    const uint32_t first = s->first_vertex;
    s->twigs[count++] = (pal_twig){first + root, first + root};
    for (size_t i = count - 1; i < count; i++) {
        const uint32_t vertex = s->twigs[i].vertex - first;
        for (uint32_t k = 2 * at->first[vertex]; k < 2 * at->first[vertex + 1]; k++) {
            const uint32_t corner = at->items[k / 2], start = corner - corner % 3;
            const uint32_t other = start + (corner + 1 + k % 2) % 3, next = s->corners[other];
            if (s->first_chords[corner / 3] == PAL_LEFT_OUT || next == root ||
                stems[next] != PAL_NONE)
                continue;
            stems[next] = k % 2 ? other : corner;
            s->twigs[count++] = (pal_twig){first + next, first + vertex};
        }
    }
    return count;
}

static palpa_status grow_forest(palpa_pointwise *p, pal_shell *s)
{
    const size_t vertex_count = s->mesh->info.vertex_count, slots = s->mesh->shape.count;
    uint32_t *stems = p->stems + s->first_vertex;
    pal_lists at;
    PAL_TRY(pal_list_corners(s->corners, slots, 3, vertex_count, &at, pal_error(p->context)));
    memset(stems, 0xff, vertex_count * sizeof *stems);
    s->root_count = 0;
    for (uint32_t v = 0; v < vertex_count; v++) {
        if (stems[v] != PAL_NONE || at.first[v] == at.first[v + 1])
            continue;
        s->roots[s->root_count + 1] =
            (uint32_t)grow_tree(s, &at, stems, v, s->roots[s->root_count]);
        s->root_count++;
    }
    pal_free_lists(&at);
    for (size_t i = 0; i < 3 * slots; i++)
        s->corners[i] += s->first_vertex;
    return PALPA_OK;
}

palpa_status pal_update_surface(palpa_pointwise *p, pal_shell *s)
{
    palpa_hierarchy *mesh = s->mesh;
    PAL_TRY(palpa_prepare_inside(mesh));
    if (!s->vertices)
        PAL_TRY(allocate(s));
    if (s->place_stamp != mesh->place_stamp)
        PAL_TRY(pal_read(p->context, mesh->vertices, 0,
                         3 * mesh->info.vertex_count * sizeof *s->vertices, s->vertices));
    s->place_stamp = mesh->place_stamp;
    if (s->order_stamp == mesh->order_stamp && s->made_stamp == mesh->solid.made_stamp)
        return PALPA_OK;
    s->order_stamp = 0;
    PAL_TRY(read_slots(s));
    PAL_TRY(grow_forest(p, s));
    s->order_stamp = mesh->order_stamp;
    s->made_stamp = mesh->solid.made_stamp;
    return PALPA_OK;
}
