#include "dynamics/ties/store.h"

#include <stdlib.h>
#include <string.h>

palpa_status pal_widen_pile(palpa_world *world, pal_pile *pile, size_t more, size_t item_size)
{
    if (pile->items && pile->count + more <= pile->room)
        return PALPA_OK;
    const size_t room = pile->count + pile->count / 2 + more + 1;
    void *items = realloc(pile->items, room * item_size);
    if (!items)
        return PAL_NO_MEMORY(pal_error(world->context));
    pile->items = items;
    pile->room = room;
    return PALPA_OK;
}

palpa_status pal_pile_up(palpa_world *world, pal_pile *pile, const void *items, size_t count,
                         size_t item_size)
{
    if (count == 0)
        return PALPA_OK;
    PAL_TRY(pal_widen_pile(world, pile, count, item_size));
    memcpy((char *)pile->items + pile->count * item_size, items, count * item_size);
    pile->count += count;
    return PALPA_OK;
}

static void outdate(palpa_world *world, pal_scene *scene)
{
    pal_outdate_pairs(world, scene);
    world->pairs.has_bonds = world->pairs.has_exemptions = false;
}

palpa_status pal_add_link(palpa_body *body, palpa_body *other, pal_link_kind kind, uint32_t number,
                          const pal_pile *anchors)
{
    palpa_world *world = body->world;
    pal_bonds *bonds = &pal_scene_of(body)->bonds;
    const pal_link link = {
        {body, other}, kind, number, (uint32_t)bonds->anchors.count, (uint32_t)anchors->count};
    PAL_TRY(pal_widen_pile(world, &bonds->links, 1, sizeof link));
    PAL_TRY(
        pal_pile_up(world, &bonds->anchors, anchors->items, anchors->count, sizeof(pal_anchor)));
    outdate(world, pal_scene_of(body));
    return PAL_PILE_UP(world, &bonds->links, link);
}

size_t pal_sweep_links(pal_bonds *bonds)
{
    pal_link *links = bonds->links.items;
    pal_anchor *anchors = bonds->anchors.items;
    const size_t count = bonds->links.count;
    bonds->links.count = bonds->anchors.count = 0;
    for (size_t i = 0; i < count; i++) {
        pal_link link = links[i];
        if (link.kind == PAL_LINK_KINDS) {
            outdate(link.sides[0]->world, pal_scene_of(link.sides[0]));
            continue;
        }
        if (link.count > 0 && link.first != bonds->anchors.count)
            memmove(anchors + bonds->anchors.count, anchors + link.first,
                    link.count * sizeof *anchors);
        link.first = (uint32_t)bonds->anchors.count;
        bonds->anchors.count += link.count;
        links[bonds->links.count++] = link;
    }
    return count - bonds->links.count;
}

size_t pal_remove_links(pal_scene *scene, uint32_t number, const palpa_body *body,
                        const palpa_body *other)
{
    FOR_EACH_ITEM (pal_link, link, scene->bonds.links)
        if (link->number == number && (!body || pal_joins(link->sides, body, other)))
            link->kind = PAL_LINK_KINDS;
    return pal_sweep_links(&scene->bonds);
}

static void drop_items_of(const palpa_body *body, pal_pile *pile, size_t item_size)
{
    size_t kept = 0;
    for (size_t i = 0; i < pile->count; i++) {
        palpa_body **sides = (palpa_body **)((char *)pile->items + i * item_size);
        if (sides[0] != body && sides[1] != body)
            memmove((char *)pile->items + kept++ * item_size, (void *)sides, item_size);
    }
    pile->count = kept;
}

void pal_drop_bonds_of(const palpa_body *body)
{
    pal_bonds *bonds = &pal_scene_of(body)->bonds;
    FOR_EACH_ITEM (pal_link, link, bonds->links)
        if (link->sides[0] == body || link->sides[1] == body)
            link->kind = PAL_LINK_KINDS;
    pal_sweep_links(bonds);
    drop_items_of(body, &bonds->overlaps, sizeof(pal_overlap));
    drop_items_of(body, &bonds->entries, sizeof(pal_entry));
}

void pal_free_bonds(pal_bonds *bonds)
{
    free(bonds->links.items);
    free(bonds->anchors.items);
    free(bonds->overlaps.items);
    free(bonds->entries.items);
    free(bonds->next_entries.items);
    free(bonds->overlaps_at_start.items);
    *bonds = (pal_bonds){0};
}

void pal_adopt_bonds(palpa_world *world, pal_scene *scene, pal_bonds *bonds)
{
    pal_free_bonds(&scene->bonds);
    scene->bonds = *bonds;
    *bonds = (pal_bonds){0};
    outdate(world, scene);
}
