/* A scene's bonds as bytes: a head of counts, and then each pile's items. */
#include <stdlib.h>
#include <string.h>

#include "dynamics/ties/store.h"

enum {
    PILES = 4,
    SIDES = 2 * sizeof(palpa_body *),
    PLACES = 2 * sizeof(uint32_t)
};

typedef struct head {
    uint32_t counts[PILES], last_number;
} head;

static const struct {
    size_t offset, item_size;
    bool has_sides;
} piles[PILES] = {{offsetof(pal_bonds, links), sizeof(pal_link), true},
                  {offsetof(pal_bonds, anchors), sizeof(pal_anchor), false},
                  {offsetof(pal_bonds, overlaps), sizeof(pal_overlap), true},
                  {offsetof(pal_bonds, entries), sizeof(pal_entry), true}};

static head head_of(const pal_bonds *bonds)
{
    head h = {.last_number = bonds->last_number};
    for (size_t p = 0; p < PILES; p++)
        h.counts[p] = (uint32_t)((const pal_pile *)((const char *)bonds + piles[p].offset))->count;
    return h;
}

/* The bytes of an item that are saved as they are. */
static size_t plain_size(size_t p)
{
    return piles[p].item_size - (piles[p].has_sides ? SIDES : 0);
}

static uint64_t size_of(head h)
{
    uint64_t size = sizeof h;
    for (size_t p = 0; p < PILES; p++)
        size += (uint64_t)h.counts[p] * (plain_size(p) + (piles[p].has_sides ? PLACES : 0));
    return size;
}

size_t pal_bonds_size(const pal_scene *scene)
{
    return (size_t)size_of(head_of(&scene->bonds));
}

void pal_write_bonds(const pal_scene *scene, void *bytes)
{
    const head h = head_of(&scene->bonds);
    char *to = (char *)memcpy(bytes, &h, sizeof h) + sizeof h;
    for (size_t p = 0; p < PILES; p++) {
        const pal_pile *pile = (const pal_pile *)((const char *)&scene->bonds + piles[p].offset);
        for (size_t i = 0; i < pile->count; i++, to += plain_size(p)) {
            const char *item = (const char *)pile->items + i * piles[p].item_size;
            if (piles[p].has_sides) {
                palpa_body *const *sides = (palpa_body *const *)item;
                const uint32_t places[2] = {sides[0]->rank, sides[1]->rank};
                to = (char *)memcpy(to, places, PLACES) + PLACES;
                item += SIDES;
            }
            memcpy(to, item, plain_size(p));
        }
    }
}

static palpa_status refuse(palpa_world *world)
{
    return PAL_REFUSE(world->context, "the saved ties are damaged, or are those of other bodies");
}

static bool find_sides(const pal_scene *scene, const char *from, palpa_body **sides)
{
    uint32_t places[2];
    memcpy(places, from, PLACES);
    for (size_t k = 0; k < 2; k++)
        sides[k] = places[k] < pal_body_count(scene) ? pal_body_at(scene, places[k]) : NULL;
    return sides[0] && sides[1] && sides[0] != sides[1];
}

static bool fits(const pal_spot *spot, const palpa_body *body)
{
    bool is_sound = dvec_is_finite(spot->local) && isfinite(spot->height) &&
                    (spot->height == 0 || spot->vertex[2] != PALPA_NO_VERTEX);
    for (size_t k = 0; k < 4; k++) {
        const uint32_t v = spot->vertex[k];
        is_sound &=
            isfinite(spot->weight[k]) &&
            (v == PALPA_NO_VERTEX
                 ? k > 0 || pal_is_posed(body)
                 : v < body->vertex_count && (k == 0 || spot->vertex[k - 1] != PALPA_NO_VERTEX) &&
                       (pal_is_posed(body) || body->soft.slots[v] != PAL_NO_SLOT));
    }
    return is_sound;
}

static bool are_sound(const pal_bonds *bonds)
{
    const pal_anchor *anchors = bonds->anchors.items;
    size_t next = 0;
    FOR_EACH_ITEM (pal_link, link, bonds->links) {
        if (link->kind >= PAL_LINK_KINDS || link->first != next ||
            link->count > bonds->anchors.count - next || (link->number == 0 && link->count > 0))
            return false;
        for (; next < (size_t)link->first + link->count; next++) {
            const pal_anchor *a = anchors + next;
            size_t nodes = 0;
            for (size_t k = 0; k < 8; k++)
                nodes += a->side[k / 4].vertex[k % 4] != PALPA_NO_VERTEX;
            if (!fits(a->side, link->sides[0]) || !fits(a->side + 1, link->sides[1]) ||
                nodes > CONTACT_NODES || !dvec_is_finite(a->normal))
                return false;
        }
    }
    return next == bonds->anchors.count;
}

static palpa_status read_piles(palpa_world *world, const pal_scene *scene, const char *from,
                               size_t size, pal_bonds *bonds)
{
    head h;
    if (size < sizeof h)
        return refuse(world);
    memcpy(&h, from, sizeof h);
    if (size != size_of(h))
        return refuse(world);
    from += sizeof h;
    bonds->last_number = h.last_number;
    for (size_t p = 0; p < PILES; p++) {
        pal_pile *pile = (pal_pile *)((char *)bonds + piles[p].offset);
        if (h.counts[p] > 0)
            PAL_TRY(pal_widen_pile(world, pile, h.counts[p], piles[p].item_size));
        for (; pile->count < h.counts[p]; pile->count++, from += plain_size(p)) {
            char *item = (char *)pile->items + pile->count * piles[p].item_size;
            if (piles[p].has_sides && !find_sides(scene, from, (palpa_body **)item))
                return refuse(world);
            if (piles[p].has_sides)
                from += PLACES, item += SIDES;
            memcpy(item, from, plain_size(p));
        }
    }
    return are_sound(bonds) ? PALPA_OK : refuse(world);
}

palpa_status pal_read_bonds(palpa_world *world, const pal_scene *scene, const void *bytes,
                            size_t size, pal_bonds *bonds)
{
    *bonds = (pal_bonds){0};
    const palpa_status status = read_piles(world, scene, bytes, size, bonds);
    if (status != PALPA_OK)
        pal_free_bonds(bonds);
    return status;
}

palpa_status pal_copy_bonds(palpa_world *world, pal_scene *to, const pal_scene *from)
{
    const size_t size = pal_bonds_size(from);
    void *bytes = malloc(size);
    if (!bytes)
        return PAL_NO_MEMORY(pal_error(world->context));
    pal_write_bonds(from, bytes);
    pal_bonds bonds;
    const palpa_status status = pal_read_bonds(world, to, bytes, size, &bonds);
    if (status == PALPA_OK)
        pal_adopt_bonds(world, to, &bonds);
    free(bytes);
    return status;
}
