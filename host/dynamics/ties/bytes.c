/* A scene's bonds as bytes: each pile's count, and then its items. */
#include <stdlib.h>

#include "dynamics/ties/store.h"

enum {
    LEAST_ITEM = 24 /* bytes */
};

static void code_pile(pal_codec *codec, pal_pile *pile, size_t item_size)
{
    pal_code_count(codec, &pile->count, LEAST_ITEM);
    pile->items = pal_code_room(codec, pile->items, pile->count, item_size);
    pile->room = codec->reads ? pile->count : pile->room;
}

static void code_sides(pal_codec *codec, const pal_scene *scene, palpa_body **sides)
{
    const uint32_t count = pal_body_count(scene);
    uint32_t ranks[2] = {codec->reads ? 0 : sides[0]->rank, codec->reads ? 0 : sides[1]->rank};
    pal_code_words(codec, ranks, 2);
    if (!pal_code_check(codec, ranks[0] < count && ranks[1] < count && ranks[0] != ranks[1],
                        "a tie names no two bodies"))
        return;
    for (size_t k = 0; k < 2; k++)
        sides[k] = pal_body_at(scene, ranks[k]);
}

static void code_anchor(pal_codec *codec, pal_anchor *anchor)
{
    for (pal_spot *spot = anchor->side; spot < anchor->side + 2; spot++) {
        pal_code_words(codec, spot->vertex, 4);
        pal_code_doubles(codec, spot->weight, 4);
        pal_code_vector(codec, &spot->local);
        pal_code_doubles(codec, &spot->height, 1);
    }
    pal_code_vector(codec, &anchor->normal);
    pal_code_longs(codec, &anchor->key, 1);
}

static void code_overlap(pal_codec *codec, const pal_scene *scene, pal_overlap *overlap)
{
    code_sides(codec, scene, overlap->sides);
    pal_code_vector(codec, &overlap->way);
    pal_code_doubles(codec, &overlap->left, 1);
    pal_code_doubles(codec, &overlap->clear, 1);
    for (size_t k = 0; k < 2; k++) {
        pal_code_vector(codec, overlap->impulses + k);
        pal_code_vector(codec, overlap->moments + k);
    }
    pal_code_words(codec, &overlap->plans, 1);
    pal_code_words(codec, &overlap->phase, 1);
}

_Static_assert(sizeof(pal_overlap) == 2 * sizeof(palpa_body *) + 18 * sizeof(double),
               "code_overlap() has every field");

static void code_entry(pal_codec *codec, const pal_scene *scene, pal_entry *entry)
{
    code_sides(codec, scene, entry->sides);
    pal_code_longs(codec, &entry->number, 1);
    pal_code_vector(codec, &entry->impulse);
    pal_code_vector(codec, entry->moments);
    pal_code_vector(codec, entry->moments + 1);
    pal_code_vector(codec, &entry->fixed);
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
        if (link->kind >= PAL_RAILED || link->first != next ||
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

void pal_code_bonds(pal_codec *codec, const pal_scene *scene, pal_bonds *bonds)
{
    pal_code_words(codec, &bonds->last_number, 1);
    code_pile(codec, &bonds->links, sizeof(pal_link));
    FOR_EACH_ITEM (pal_link, link, bonds->links) {
        code_sides(codec, scene, link->sides);
        uint32_t *words[] = {&link->kind, &link->number, &link->first, &link->count};
        for (size_t k = 0; k < PAL_LENGTH(words); k++)
            pal_code_words(codec, words[k], 1);
    }
    code_pile(codec, &bonds->anchors, sizeof(pal_anchor));
    FOR_EACH_ITEM (pal_anchor, anchor, bonds->anchors)
        code_anchor(codec, anchor);
    code_pile(codec, &bonds->overlaps, sizeof(pal_overlap));
    FOR_EACH_ITEM (pal_overlap, overlap, bonds->overlaps)
        code_overlap(codec, scene, overlap);
    code_pile(codec, &bonds->entries, sizeof(pal_entry));
    FOR_EACH_ITEM (pal_entry, entry, bonds->entries)
        code_entry(codec, scene, entry);
    if (codec->reads && !pal_has_failed(codec))
        pal_code_check(codec, are_sound(bonds), "a tie does not fit its bodies");
}

palpa_status pal_copy_bonds(palpa_world *world, pal_scene *to, const pal_scene *from)
{
    pal_codec writer = {0};
    pal_bonds original = from->bonds, copy = {0};
    pal_code_bonds(&writer, from, &original);
    pal_codec reader = {writer.bytes, 0, writer.at, true, writer.lacks_memory, NULL};
    pal_code_bonds(&reader, to, &copy);
    free(writer.bytes);
    if (!pal_has_failed(&reader))
        pal_adopt_bonds(world, to, &copy);
    pal_free_bonds(&copy);
    return pal_has_failed(&reader) ? PAL_NO_MEMORY(pal_error(world->context)) : PALPA_OK;
}
