/* Keeping, copying and saving a scene's pal_bonds. */
#ifndef PAL_DYNAMICS_TIES_STORE_H
#define PAL_DYNAMICS_TIES_STORE_H

#include "dynamics/codec.h"
#include "dynamics/world.h"

/* Makes room for so many more items. */
palpa_status pal_widen_pile(palpa_world *world, pal_pile *pile, size_t more, size_t item_size);
palpa_status pal_pile_up(palpa_world *world, pal_pile *pile, const void *items, size_t count,
                         size_t item_size);

#define PAL_PILE_UP(world, pile, item) pal_pile_up(world, pile, &(item), 1, sizeof(item))

static inline bool pal_joins(palpa_body *const sides[2], const palpa_body *a, const palpa_body *b)
{
    return (sides[0] == a && sides[1] == b) || (sides[0] == b && sides[1] == a);
}

static inline pal_anchor *pal_anchors_of(const pal_link *link)
{
    return (pal_anchor *)pal_scene_of(link->sides[0])->bonds.anchors.items + link->first;
}

/* Adds a link with a pile of anchors, which may be empty, or else changes nothing. */
palpa_status pal_add_link(palpa_body *body, palpa_body *other, pal_link_kind kind, uint32_t number,
                          const pal_pile *anchors);

/* Removes the links that have this number; if `body` is not NULL, only those between it and
 * `other`. Returns how many there were. */
size_t pal_remove_links(pal_scene *scene, uint32_t number, const palpa_body *body,
                        const palpa_body *other);

/* Drops the links that have been given the kind PAL_LINK_KINDS, and returns their count. */
size_t pal_sweep_links(pal_bonds *bonds);

/* Before the body is removed from its scene. */
void pal_drop_bonds_of(const palpa_body *body);

void pal_free_bonds(pal_bonds *bonds);

/* As bytes, in which a body is its rank in the scene. A reader fills in a zeroed *bonds, to be
 * freed even after a failure, and checks them against the scene's bodies. */
void pal_code_bonds(pal_codec *codec, const pal_scene *scene, pal_bonds *bonds);

/* They replace the scene's own, and *bonds is left empty. */
void pal_adopt_bonds(palpa_world *world, pal_scene *scene, pal_bonds *bonds);

/* Between two scenes with like bodies, in the same order. */
palpa_status pal_copy_bonds(palpa_world *world, pal_scene *to, const pal_scene *from);

#endif
