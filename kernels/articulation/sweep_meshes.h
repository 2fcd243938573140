/* The descent of two parts' trees through a slice of time, the earliest branch first. */
#ifndef PAL_ARTICULATION_SWEEP_MESHES_H
#define PAL_ARTICULATION_SWEEP_MESHES_H

#include "articulation/sweep_windows.h"

/* A search may be early by this part of its slice, since a shorter one follows. */
#define LEEWAY 0x1p-4f

/* Nor does it split parts that are smaller than so many times the bend. */
#define BLUR 6.0f

/* Nodes that are so many times as large as a whole part are met by upright boxes alone. */
#define UPRIGHT 1.125f

/* A probe stops at so many suspects, since the first may only come near. */
#define WITNESSES 3

typedef struct mesh {
    tree t;
    __global const pal_oriented_node *boxes;
    __global const pal_sweep_part *part;
} mesh;

/* A node, a leaf or a slot of each mesh. A slot is numbered as its leaf's child. */
typedef struct branch {
    uint places[2];
    float sizes[2];
    float from, to;
} branch;

/* What a slice looks for, and what it has found for one part so far. */
typedef struct hunt {
    uint stage, march;
    float start, width;
    float first; /* in parts of the slice; above 1 if nothing may touch */
    __global uint *suspect_count;
    __global pal_suspect *suspects;
    uint suspect_room;
} hunt;

INLINED bool has_slots(const mesh *m, uint place)
{
    return place >= m->t.shape.first_leaf;
}

INLINED bool is_a_slot(const mesh *m, uint place)
{
    return place >= first_child(m->t.shape.first_leaf);
}

INLINED uint slot_of(const mesh *m, uint place)
{
    return place - first_child(m->t.shape.first_leaf);
}

INLINED oriented_box one_box(const mesh *m, uint place)
{
    if (is_a_slot(m, place))
        return box_of_triangle(spread_slot(m->t, slot_of(m, place)));
    if (place > 0)
        return spread_box(m->boxes, place);
    const oriented_box root = {
        spread_point(m->part->center),
        {spread3(1.0f, 0.0f, 0.0f), spread3(0.0f, 1.0f, 0.0f), spread3(0.0f, 0.0f, 1.0f)},
        spread_point(m->part->halves)};
    return root;
}

INLINED void add_suspect(hunt *h, const mesh *meshes, const uint *parts, const branch *b)
{
    const uint at = atomic_inc(h->suspect_count);
    const pal_suspect suspect = {h->march,
                                 h->start + b->from * h->width,
                                 h->start + b->to * h->width,
                                 {parts[0], parts[1]},
                                 {meshes[0].t.names[slot_of(meshes, b->places[0])],
                                  meshes[1].t.names[slot_of(meshes + 1, b->places[1])]},
                                 0.0f};
    if (at < h->suspect_room)
        h->suspects[at] = suspect;
}

/* The lowest numbers of the triangles on each side, as one key. */
INLINED ulong key_of(const mesh *meshes, const branch *b)
{
    ulong key = 0;
    for (uint i = 0; i < 2; i++) {
        const uint place = b->places[i];
        __global const uint *names =
            names_of_children(meshes[i].t, meshes[i].boxes, place ? parent_of(place) : 0);
        key = key << 32 | (place ? names[(place - 1) % PAL_WIDTH] : 0);
    }
    return key;
}

/* For two triangles, at the start of the slice. */
INLINED bool surely_touch(const passage *p, const mesh *meshes, const branch *b)
{
    const triangle f = spread_slot(meshes[0].t, slot_of(meshes, b->places[0]));
    const triangle g = spread_slot(meshes[1].t, slot_of(meshes + 1, b->places[1]));
    const vec3 gap = point_to_triangle(place(p->start, f.a), g.a, g.b, g.c).offset;
    return first_lane(length3(gap)) < p->sure;
}

/* The windows of the children of one side of a branch, from the k-th on. */
INLINED window meet_children(const passage *p, const mesh *meshes, const branch *b, uint split,
                             uint k, bool is_thorough, real *sizes)
{
    const mesh *own = meshes + split, *other = meshes + !split;
    const uint place = split ? b->places[1] : b->places[0];
    const uint other_place = split ? b->places[0] : b->places[1];
    oriented_box children;
    if (has_slots(own, place)) {
        const triangle f = load_slots(own->t, first_slot(own->t, place) + k);
        *sizes = -1.0f;
        if (is_a_slot(other, other_place)) {
            const triangle g = spread_slot(other->t, slot_of(other, other_place));
            return triangles_meet(p, split ? g : f, split ? f : g, b->from, b->to, is_thorough);
        }
        children = box_of_triangle(f);
    } else {
        children = load_boxes(own->boxes + place, k);
        *sizes = sum_of_sizes(children.halves);
    }
    const oriented_box one = one_box(other, other_place);
    return split ? boxes_meet(p, &one, &children, b->from, b->to)
                 : boxes_meet(p, &children, &one, b->from, b->to);
}

/* Lowers h->first to when the parts may first touch. */
INLINED void descend(hunt *h, const passage *p, const mesh *meshes, const uint *parts)
{
    branch stack[2 * (PAL_MAX_LEVELS + 1) * (PAL_WIDTH - 1) + 1];
    const branch roots = {{0, 0},
                          {first_lane(sum_of_sizes(spread_point(meshes[0].part->halves))),
                           first_lane(sum_of_sizes(spread_point(meshes[1].part->halves)))},
                          0.0f,
                          1.0f};
    const bool searches = h->stage == PAL_SEARCH;
    const float blur = searches ? BLUR * p->bend : 0.0f;
    /* Very many pairs may start within a clearance. The one with the lowest numbers counts. */
    const bool may_tie = h->stage == PAL_LIST && h->start == 0.0f && p->sure > 0.0f;
    ulong lowest = ULONG_MAX;
    const bool is_thorough = p->sure > 0.0f || h->stage == PAL_LIST;
    const runner whole_part = runner_of(p, meshes[0].part);
    stack[0] = roots;
    for (uint count = 1, found = 0; count > 0;) {
        branch b = stack[--count];
        if (searches)
            b.to = LESSER(b.to, h->first);
        if (b.from > b.to || (may_tie && key_of(meshes, &b) > lowest))
            continue;
        const uint split = b.sizes[1] > b.sizes[0], bottom = count;
        if (GREATER(b.sizes[0], b.sizes[1]) < blur) {
            h->first = LESSER(searches ? b.from - LEEWAY : b.from, h->first);
            if (!searches)
                add_suspect(h, meshes, parts, &b);
            if (may_tie && surely_touch(p, meshes, &b))
                lowest = key_of(meshes, &b);
            count = h->stage == PAL_PROBE && ++found == WITNESSES ? 0 : count;
            continue;
        }
        const bool is_upright = b.places[0] == 0 && b.sizes[1] > UPRIGHT * b.sizes[0] &&
                                !has_slots(meshes + 1, b.places[1]);
        const mesh *own = meshes + split;
        const uint place = split ? b.places[1] : b.places[0];
        const uint filled =
            has_slots(own, place) ? filled_slots(own->t, first_slot(own->t, place)) : 255;
        for (uint k = 0; k < PAL_WIDTH; k += LANES) {
            lane_array sizes;
            window w;
            if (is_upright) {
                const extent e = load_extents(meshes[1].t.nodes + b.places[1], k);
                w = runner_meets(&whole_part, e, b.from, b.to);
                sizes.all = 0.5f * sum_of_sizes(sub3(e.high, e.low));
            } else {
                w = meet_children(p, meshes, &b, split, k, is_thorough, &sizes.all);
            }
            const lane_array from = {w.from}, to = {w.to};
            for (uint open = lane_bits(is_open(w)) & filled >> k; open;) {
                const uint lane = highest_bit(open);
                open ^= 1U << lane;
                const uint child = first_child(place) + k + lane;
                const float size = sizes.lane[lane];
                const branch next = {{split ? b.places[0] : child, split ? child : b.places[1]},
                                     {split ? b.sizes[0] : size, split ? size : b.sizes[1]},
                                     from.lane[lane],
                                     to.lane[lane]};
                uint at = count++;
                for (; at > bottom && stack[at - 1].from < next.from; at--)
                    stack[at] = stack[at - 1];
                stack[at] = next;
            }
        }
    }
}

#endif
