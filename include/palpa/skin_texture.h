/* Values at a skin's nodes, such as displacements, as a texture over its atlas. */
#ifndef PALPA_SKIN_TEXTURE_H
#define PALPA_SKIN_TEXTURE_H

#include "palpa/context.h"
#include "palpa/skin.h"

typedef struct palpa_baker palpa_baker;

/* Finds the nodes that each texel takes its value from. It does not borrow the skin. On failure
 * *baker is NULL. */
PALPA_API palpa_status palpa_create_baker(palpa_context *context, const palpa_skin *skin,
                                          palpa_baker **baker);

/* Comes before the end of its context. Accepts NULL. */
PALPA_API void palpa_destroy_baker(palpa_baker *baker);

/* `values` has an item for each node, and `texels` has resolution^2. An item is `channels` numbers,
 * from 1 to 4. The texels round each chart are filled too, so that bilinear sampling shows no
 * seam; the rest are 0. Waits, unless both arrays are device buffers. */
PALPA_API palpa_status palpa_bake_texture(palpa_baker *baker, palpa_array values, size_t channels,
                                          palpa_array texels);

#endif
