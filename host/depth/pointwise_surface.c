/* The host's copy of a hierarchy, a spanning forest of its edges, and its clumps. */
#include "collision/solid_angle.h"
#include "depth/pointwise.h"
#include "geometry/topology.h"
#include "palpa/inside.h"

void pal_release_surface(pal_shell *surface)
{
    void *arrays[] = {surface->vertices,    surface->corners,      surface->names,
                      surface->slots,       surface->first_chords, surface->ranked,
                      surface->block_flags, surface->first_clumps, surface->clumps,
                      surface->borders,     surface->boxes,        surface->ranks};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    palpa_free_pairs(&surface->seams);
    *surface = (pal_shell){.mesh = surface->mesh, .first_vertex = surface->first_vertex};
}

static size_t box_count(const pal_shell *s)
{
    const size_t slots = s->mesh->shape.count;
    return slots > PAL_GROUP_SLOTS ? pal_blocks(slots, (size_t)PAL_GROUP_SLOTS * PAL_WIDTH) : 0;
}

static palpa_status allocate(pal_shell *s)
{
    const size_t slots = (size_t)s->mesh->shape.count + 1,
                 vertices = s->mesh->info.vertex_count + 1;
    s->vertices = calloc(vertices, 3 * sizeof *s->vertices);
    s->corners = calloc(slots, 3 * sizeof *s->corners);
    s->names = calloc(slots, sizeof *s->names);
    s->ranks = calloc(slots, sizeof *s->ranks);
    s->slots = calloc(slots, sizeof *s->slots);
    s->first_chords = calloc(slots, sizeof *s->first_chords);
    s->ranked = calloc(vertices, sizeof *s->ranked);
    s->block_flags = calloc(slots / PAL_BLOCK_SLOTS + 1, sizeof *s->block_flags);
    s->first_clumps = calloc(slots / PAL_BLOCK_SLOTS + 2, sizeof *s->first_clumps);
    s->boxes = box_count(s) ? calloc(box_count(s), sizeof *s->boxes) : NULL;
    if ((s->boxes || !box_count(s)) && s->vertices && s->corners && s->names && s->ranks &&
        s->slots && s->first_chords && s->ranked && s->block_flags && s->first_clumps)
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

/* While it lasts, corners are numbered as in the mesh. */
typedef struct linking {
    pal_shell *s;
    pal_twig *twigs;
    pal_lists at;
    uint32_t *first, *second; /* room for each vertex */
} linking;

/* Breadth first, along the edges that leave each vertex and those that come to it. Lists the
 * vertices and their parents, and returns how many there are. */
static size_t grow_tree(const linking *l, uint32_t root, uint32_t *vertices, uint32_t *parents)
{
    size_t count = 1;
    vertices[0] = root;
    for (size_t i = 0; i < count; i++)
        for (uint32_t k = 2 * l->at.first[vertices[i]]; k < 2 * l->at.first[vertices[i] + 1]; k++) {
            const uint32_t corner = l->at.items[k / 2], start = corner - corner % 3;
            const uint32_t other = start + (corner + 1 + k % 2) % 3, next = l->s->corners[other];
            if (l->s->first_chords[corner / 3] == PAL_LEFT_OUT || next == root ||
                l->twigs[next].stem != PAL_NONE)
                continue;
            l->twigs[next].stem = k % 2 ? other : corner;
            parents[count] = vertices[i];
            vertices[count++] = next;
        }
    return count;
}

/* Each `end` first counts the vertex's descendants, and then the ranks that it has handed out. */
static void rank_tree(const linking *l, uint32_t root)
{
    pal_shell *s = l->s;
    const uint32_t *vertices = l->first, *parents = l->second;
    const size_t count = grow_tree(l, root, l->first, l->second);
    for (size_t i = count - 1; i > 0; i--)
        l->twigs[parents[i]].end += l->twigs[vertices[i]].end + 1;
    for (size_t i = 0; i < count; i++) {
        pal_twig *twig = &l->twigs[vertices[i]];
        twig->rank = i ? l->twigs[parents[i]].end : s->first_vertex + (uint32_t)s->rank_count;
        if (i)
            l->twigs[parents[i]].end += twig->end + 1;
        twig->end = twig->rank + 1;
        s->ranked[twig->rank - s->first_vertex] = s->first_vertex + vertices[i];
    }
    s->rank_count += count;
}

static void grow_forest(const linking *l)
{
    const size_t count = l->s->mesh->info.vertex_count;
    for (size_t v = 0; v < count; v++)
        l->twigs[v] = (pal_twig){PAL_NONE, 0, 0};
    l->s->rank_count = 0;
    for (uint32_t v = 0; v < count; v++)
        if (l->twigs[v].stem == PAL_NONE && l->at.first[v] < l->at.first[v + 1])
            rank_tree(l, v);
}

/* Returns how many borders it adds. The block's vertices are tied in `first`, and `second` has the
 * last block to have listed each. */
static uint32_t gather_clump(const linking *l, uint32_t block, uint32_t waiting, pal_clump *clump)
{
    const uint32_t each = 3 * PAL_BLOCK_SLOTS, *corners = l->s->corners + (size_t)block * each;
    uint32_t count = 0, head = PAL_NONE;
    for (uint32_t k = 0; k < each; k++) {
        if (!(waiting >> k / 3 & 1))
            continue;
        const uint32_t v = corners[k], lowest = pal_lowest_knot(l->first, v);
        head = head == PAL_NONE ? lowest : head;
        if (lowest != head)
            continue;
        clump->slots |= 1U << k / 3;
        if (l->second[v] != block && (l->at.items[l->at.first[v]] / each != block ||
                                      l->at.items[l->at.first[v + 1] - 1] / each != block))
            l->s->borders[clump->first_border + count++] = l->s->first_vertex + v;
        l->second[v] = block;
    }
    clump->head = l->s->first_vertex + head;
    clump->rank = l->twigs[head].rank;
    return count;
}

static palpa_status find_clumps(const linking *l)
{
    pal_shell *s = l->s;
    const uint32_t slots = s->mesh->shape.count;
    uint32_t clumps = 0, borders = 0;
    memset(l->second, 0xff, s->mesh->info.vertex_count * sizeof *l->second);
    for (uint32_t block = 0, first = 0; first < slots; block++, first += PAL_BLOCK_SLOTS) {
        if (!PAL_FIND_ROOM(s->clumps, s->clump_room, (size_t)clumps + PAL_BLOCK_SLOTS + 1) ||
            !PAL_FIND_ROOM(s->borders, s->border_room, (size_t)borders + 3 * PAL_BLOCK_SLOTS))
            return PAL_NO_MEMORY(pal_error(s->mesh->context));
        const uint32_t count = slots - first < PAL_BLOCK_SLOTS ? slots - first : PAL_BLOCK_SLOTS;
        const uint32_t *corners = s->corners + 3 * (size_t)first;
        for (uint32_t k = 0; k < 3 * count; k++)
            l->first[corners[k]] = corners[k];
        s->block_flags[block] = 0;
        for (uint32_t k = 0; k < 3 * count; k += 3) {
            pal_tie_corners(l->first, corners + k);
            if (s->first_chords[first + k / 3] == PAL_LEFT_OUT)
                s->block_flags[block] = PAL_BLOCK_HAS_REPEATS;
        }
        for (uint32_t waiting = ~0U >> (PAL_BLOCK_SLOTS - count); waiting; clumps++) {
            s->clumps[clumps] = (pal_clump){.first_border = borders};
            borders += gather_clump(l, block, waiting, &s->clumps[clumps]);
            waiting ^= s->clumps[clumps].slots;
        }
        s->clumps[clumps].first_border = borders;
        s->first_clumps[block + 1] = clumps;
    }
    return PALPA_OK;
}

static palpa_status link_surface(palpa_pointwise *p, pal_shell *s)
{
    const size_t count = s->mesh->info.vertex_count, slots = s->mesh->shape.count;
    linking l = {.s = s, .twigs = p->twigs + s->first_vertex};
    PAL_TRY(pal_list_corners(s->corners, slots, 3, count, &l.at, pal_error(p->context)));
    l.first = calloc(count + 1, 2 * sizeof *l.first);
    palpa_status status = l.first ? PALPA_OK : PAL_NO_MEMORY(pal_error(p->context));
    if (status == PALPA_OK) {
        l.second = l.first + count;
        grow_forest(&l);
        status = find_clumps(&l);
    }
    free(l.first);
    pal_free_lists(&l.at);
    for (size_t i = 0; i < 3 * slots; i++)
        s->corners[i] += s->first_vertex;
    for (size_t slot = 0; slot < slots; slot++)
        s->ranks[slot] = p->twigs[s->corners[3 * slot]].rank;
    return status;
}

static palpa_status read_places(pal_shell *s)
{
    const palpa_hierarchy *mesh = s->mesh;
    const size_t first = mesh->shape.first_leaf / PAL_GROUP_SLOTS;
    PAL_TRY(pal_queue_read(mesh->context, mesh->nodes, first * sizeof *s->boxes,
                           box_count(s) * sizeof *s->boxes, s->boxes));
    return pal_read(mesh->context, mesh->vertices, 0,
                    3 * mesh->info.vertex_count * sizeof *s->vertices, s->vertices);
}

palpa_status pal_update_surface(palpa_pointwise *p, pal_shell *s)
{
    palpa_hierarchy *mesh = s->mesh;
    PAL_TRY(palpa_prepare_inside(mesh));
    if (!s->vertices)
        PAL_TRY(allocate(s));
    if (s->place_stamp != mesh->place_stamp)
        PAL_TRY(read_places(s));
    s->place_stamp = mesh->place_stamp;
    if (s->order_stamp == mesh->order_stamp && s->made_stamp == mesh->solid.made_stamp)
        return PALPA_OK;
    s->order_stamp = 0;
    PAL_TRY(read_slots(s));
    PAL_TRY(pal_find_seams(s));
    PAL_TRY(link_surface(p, s));
    s->order_stamp = mesh->order_stamp;
    s->made_stamp = mesh->solid.made_stamp;
    return PALPA_OK;
}
