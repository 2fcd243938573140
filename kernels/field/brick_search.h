/* The triangles nearest to the points of a brick, which walk the tree as one. For LANES above 1.
 * The answers are those of nearest.h.
 *
 * The brick is several packets of packet.h, all measured from its middle. A leaf's triangles are
 * loaded once for all of them, and each gets a few planes that bound its distance from below. Each
 * point then tries its own triangles, from the lowest bound up. */
#ifndef PAL_FIELD_BRICK_SEARCH_H
#define PAL_FIELD_BRICK_SEARCH_H

#include "collision/packet.h"
#include "field/brick_layout.h"

enum {
    PACKETS = PAL_BRICK_POINTS / LANES
};

/* Over the set bits of `chosen`. */
#define FOR_EACH_PACKET(k, chosen)                                                                 \
    for (uint left = (chosen), k; left && (k = 31 - clz(left), true); left ^= 1U << k)

INLINED whole bit_where(mask m, uint k)
{
    return m ? (whole)(1U << k) : (whole)0;
}

/* A bit for each packet that may find an answer in the box. */
INLINED uint packets_near(const packet *packets, const oriented_box *box)
{
    whole near = 0;
#pragma unroll
    for (uint k = 0; k < PACKETS; k++)
        near |= bit_where(squared_to_box(box, packets[k].points) <=
                              greater(packets[k].found.squared, (real)LEAST_SQUARED),
                          k);
    return FOLD_ALL(EITHER, near);
}

/* Of all the points: the farthest from the middle along any axis, and the longest reach. */
typedef struct limits {
    float offset, reach;
} limits;

INLINED limits limits_of(const packet *packets)
{
    real offset = 0.0f, reach = 0.0f;
#pragma unroll
    for (uint k = 0; k < PACKETS; k++) {
        offset = greater(offset, largest3(magnitude3(packets[k].offsets)));
        reach = greater(reach, packets[k].reach);
    }
    return (limits){FOLD_ALL(GREATER, offset), FOLD_ALL(GREATER, reach)};
}

/* As rank_children(), for the chosen packets. Near the mesh it is quicker to go by their limits,
 * and let a few more children through. */
INLINED float8 rank_for_packets(const packet *packets, uint chosen,
                                __global const pal_oriented_node *node, bool far, limits most)
{
    child_row ranks;
    for (uint first = 0; first < PAL_WIDTH; first += LANES) {
        const plane wall = plane_before_children(node, first, packets->middle);
        mask wanted = 0;
        if (!far)
            wanted = wall.depth <=
                     fused(sum_of_sizes(wall.normal), (real)most.offset, wall.length * most.reach);
        FOR_EACH_PACKET (k, far ? chosen : 0)
            wanted |= is_wanted(packets + k, wall);
        ranks.parts[first / LANES] = pick(wanted, wall.depth, (real)INFINITY);
    }
    return ranks.all;
}

/* For the triangle in each lane, x, y, z and a base that give a height from an offset. */
typedef struct face {
    lane_array x, y, z, base;
} face;

/* Each triangle lies within `pad` of its own plane, and behind the three square to that through its
 * edges. It also lies behind the plane that faces the brick's middle, which rules out more for
 * points that are far away, and is used only for them. */
typedef struct prisms {
    face own, sides[3], front;
    float pad;
    bool far;
} prisms;

INLINED face make_face(vec3 normal, real height)
{
    const face made = {{normal.x}, {normal.y}, {normal.z}, {-height}};
    return made;
}

INLINED face face_beyond(triangle f, vec3 normal)
{
    const vec3 heights = heights_of(f, normal);
    return make_face(normal, greater(greater(heights.x, heights.y), heights.z));
}

/* Any normal gives true bounds, however poor it is on a sliver: heights come from the corners. */
INLINED void make_prisms(prisms *to, triangle f, vec3 middle, bool far)
{
    const vec3 ab = sub3(f.b, f.a), bc = sub3(f.c, f.b), ca = sub3(f.a, f.c);
    const vec3 normal = direction_of(cross3(ab, bc));
    const triangle near = shift_triangle(f, middle);
    const vec3 heights = heights_of(near, normal);
    to->own = make_face(normal, heights.x);
    to->sides[0] = face_beyond(near, cross3(direction_of(ab), normal));
    to->sides[1] = face_beyond(near, cross3(direction_of(bc), normal));
    to->sides[2] = face_beyond(near, cross3(direction_of(ca), normal));
    to->far = far;
    if (far)
        to->front =
            face_beyond(near, direction_of(point_to_triangle(middle, f.a, f.b, f.c).offset));
    const real pad = greater(magnitude(heights.y - heights.x), magnitude(heights.z - heights.x)) +
                     ROOM_FOR_ROUNDING * (sum_of_sizes(ab) + sum_of_sizes(ca));
    to->pad = FOLD_LANES(GREATER, pad);
}

INLINED real height_over(const face *f, uint k, vec3 offsets)
{
    return fused((real)f->x.lane[k], offsets.x,
                 fused((real)f->y.lane[k], offsets.y,
                       fused((real)f->z.lane[k], offsets.z, (real)f->base.lane[k])));
}

/* A bound on the squared distance to triangle k, with k as its last 3 bits. */
INLINED whole key_of(const prisms *s, uint k, vec3 offsets)
{
    const real up = height_over(&s->own, k, offsets);
    const real out =
        greater(greater(height_over(s->sides, k, offsets), height_over(s->sides + 1, k, offsets)),
                greater(height_over(s->sides + 2, k, offsets), (real)0.0f));
    real squared = fused(up, up, out * out);
    if (s->far) {
        const real ahead = height_over(&s->front, k, offsets);
        squared = greater(ahead * magnitude(ahead), squared);
    }
    return (real_bits(squared) & ~7U) | k;
}

/* The triangles that a packet's points have yet to try. */
typedef struct queue {
    whole keys[SIBLING_LANES], least;
} queue;

/* Where the next triangle is worth trying. */
INLINED mask take_least(queue *q, const packet *p, float pad)
{
    whole least = q->keys[0];
#pragma unroll
    for (uint k = 1; k < SIBLING_LANES; k++)
        least = min(least, q->keys[k]);
    q->least = least;
    const real reach = p->reach + pad;
    return least <= (real_bits(reach * reach) | 7U);
}

/* Each lane gets the lane of `a` that it names. */
INLINED real chosen_lanes(real a, whole choice)
{
#ifdef __x86_64__ /* one instruction, which PoCL's own shuffle() is not */
    real chosen;
#pragma unroll
    for (uint k = 0; k < LANES; k++)
        chosen[k] = a[choice[k]];
    return chosen;
#else
    return shuffle(a, choice);
#endif
}

INLINED vec3 chosen_points(vec3 a, whole choice)
{
    return make3(chosen_lanes(a.x, choice), chosen_lanes(a.y, choice), chosen_lanes(a.z, choice));
}

INLINED void try_least(packet *p, queue *q, triangle f, whole names, uint slot)
{
    const whole choice = q->least % SIBLING_LANES;
    const triangle own = {chosen_points(f.a, choice), chosen_points(f.b, choice),
                          chosen_points(f.c, choice)};
    keep_bests(p, (bests){squared_to_triangle(p->points, own),
                          real_bits(chosen_lanes(bits_real(names), choice)), slot + choice});
    note_reach(p);
#pragma unroll
    for (uint k = 0; k < SIBLING_LANES; k++)
        q->keys[k] = q->keys[k] == q->least ? (whole)UINT_MAX : q->keys[k];
}

/* The packets take turns, so that a CPU has other work while it waits for one's distances. */
INLINED void try_slots(packet *packets, uint chosen, tree t, uint slot, bool far)
{
    const triangle f = load_slots(t, slot);
    const whole names = LOAD_LANES(t.names + slot);
    prisms s;
    make_prisms(&s, f, packets->middle, far);
    queue queues[PACKETS];
    whole wanting = 0;
    FOR_EACH_PACKET (k, chosen) {
        /* Left as a loop, it spreads each number by a load, and keeps no copies. */
#pragma unroll 1
        for (uint n = 0; n < SIBLING_LANES; n++)
            queues[k].keys[n] = key_of(&s, n, packets[k].offsets);
        wanting |= bit_where(take_least(queues + k, packets + k, s.pad), k);
    }
    while ((chosen = FOLD_ALL(EITHER, wanting))) {
        wanting = 0;
        FOR_EACH_PACKET (k, chosen) {
            try_least(packets + k, queues + k, f, names, slot);
            wanting |= bit_where(take_least(queues + k, packets + k, s.pad), k);
        }
    }
}

/* Improves on what the packets have found so far. They all have the same middle. `far` says that
 * they may be many cells from the mesh. */
INLINED void search_as_one(packet *packets, tree t, __global const pal_oriented_node *boxes,
                           bool far)
{
    uint8 above[PAL_MAX_LEVELS];
    const limits most = limits_of(packets);
    search s = start_search(rank_for_packets(packets, (1U << PACKETS) - 1, boxes, far, most));
    for (uint child; (child = next_child(&s, above, as_uint(FLT_MAX)));) {
        const oriented_box box = spread_box(boxes, child);
        const uint near = packets_near(packets, &box);
        if (near && child < t.shape.first_leaf)
            enter_node(&s, above, child, rank_for_packets(packets, near, boxes + child, far, most));
        else if (near)
            for (uint k = 0; k < PAL_WIDTH; k += LANES)
                try_slots(packets, near, t, first_slot(t, child) + k, far);
    }
}

#endif
