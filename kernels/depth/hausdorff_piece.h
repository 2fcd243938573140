/* Cutting a convex piece of a triangle in two. */
#ifndef PAL_DEPTH_HAUSDORFF_PIECE_H
#define PAL_DEPTH_HAUSDORFF_PIECE_H

#include "collision/tree.h"
#include "common/closest.h"
#include "depth/hausdorff_layout.h"

static inline pal_weights middle_spot(const pal_face_piece *piece)
{
    ulong s = 0, t = 0;
    for (uint i = 0; i < piece->count; i++)
        s += piece->corners[i].s, t += piece->corners[i].t;
    const pal_weights middle = {(uint)(s / piece->count), (uint)(t / piece->count)};
    return middle;
}

/* Where the height is 0, between corners whose heights have opposite signs. */
static inline pal_weights spot_between(pal_weights from, pal_weights to, float from_height,
                                       float to_height)
{
    const real rise = (real)(fabs(from_height) + fabs(to_height));
    const ulong share = (ulong)(first_lane(unit_ratio((real)fabs(from_height), rise)) * 0x1p24f);
    const ulong rest = 0x1000000 - share;
    const pal_weights between = {(uint)((from.s * rest + to.s * share + 0x800000) >> 24),
                                 (uint)((from.t * rest + to.t * share + 0x800000) >> 24)};
    return between;
}

static inline void add_corner(pal_face_piece *piece, pal_weights corner)
{
    if (piece->count < PAL_PIECE_CORNERS)
        piece->corners[piece->count] = corner;
    piece->count++;
}

/* Along the line where the heights, one for each corner, are 0. Fails if a part would have nothing,
 * or too many corners, or if rounding has made the line cross the outline more than twice. */
static inline bool cut_piece(const pal_face_piece *piece, const float *heights,
                             pal_face_piece *below, pal_face_piece *above)
{
    uint crossings = 0;
    below->count = above->count = 0;
    for (uint i = 0; i < piece->count; i++) {
        const uint next = i + 1 < piece->count ? i + 1 : 0;
        add_corner(heights[i] > 0.0f ? above : below, piece->corners[i]);
        if ((heights[i] > 0.0f) != (heights[next] > 0.0f)) {
            const pal_weights spot =
                spot_between(piece->corners[i], piece->corners[next], heights[i], heights[next]);
            add_corner(below, spot);
            add_corner(above, spot);
            crossings++;
        }
    }
    return crossings == 2 && max(below->count, above->count) <= PAL_PIECE_CORNERS;
}

/* From the first corner to the opposite one. A triangle is cut at the middle of its far side, and
 * the parts start at another corner, so that each side has its turn. */
static inline void halve_piece(const pal_face_piece *piece, pal_face_piece *first,
                               pal_face_piece *second)
{
    const uint half_way = piece->count / 2;
    first->count = second->count = 0;
    if (piece->count == 3) {
        const pal_weights middle = spot_between(piece->corners[1], piece->corners[2], 1.0f, 1.0f);
        add_corner(first, middle);
        add_corner(first, piece->corners[0]);
        add_corner(first, piece->corners[1]);
        add_corner(second, middle);
        add_corner(second, piece->corners[2]);
        add_corner(second, piece->corners[0]);
        return;
    }
    for (uint i = 0; i <= half_way; i++)
        add_corner(first, piece->corners[i]);
    for (uint i = half_way; i <= piece->count; i++)
        add_corner(second, piece->corners[i < piece->count ? i : 0]);
}

#endif
