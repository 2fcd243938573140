/* Finding the edges of the boundary that cut across a crease, or lie in a groove. */
#ifndef PAL_MESHING_FLIPS_H
#define PAL_MESHING_FLIPS_H

#include "meshing/draft.h"
#include "meshing/mould.h"

/* Zeroed is empty. */
typedef struct pal_flips {
    pal_flip *items;
    size_t count, room;
} pal_flips;

/* Replaces the list. `names` are the draft's numbers for the boundary's vertices. */
palpa_status pal_find_flips(const pal_mould *mould, const palpa_mesh *boundary,
                            const uint32_t *names, double size, pal_flips *flips);

#endif
