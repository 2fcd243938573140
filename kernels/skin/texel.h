/* Where a texel takes its value from. */
#ifndef PAL_SKIN_TEXEL_H
#define PAL_SKIN_TEXEL_H

#include "common/portable.h"

#define NO_TEXEL_NODE 0xffffffffU /* the first node of a texel that is far from every chart */

typedef struct pal_texel {
    uint nodes[3];
    ushort weights[2]; /* of the last two, in 32768ths */
} pal_texel;

#endif
