/* Turning a bond into a contact. For LANES of 1. */
#ifndef PAL_DYNAMICS_BOND_H
#define PAL_DYNAMICS_BOND_H

#include "dynamics/bond_layout.h"
#include "dynamics/contact.h"
#include "dynamics/rigid.h"

/* The share of a tie's error, beyond rounding, that each substep takes back. */
#define MENDING 0.25f

/* The tracks at `moment` are those of `past` for 0, and so on in steps of SLICE. */
static inline __global const float4 *slot_at(__global const track_slice *tracks, uint moment,
                                             uint slot)
{
    return QUAD(tracks, past, slot) + moment;
}

/* In that side's own frame. */
static inline vec3 bond_point(__global const bond *b, __global const couple *c,
                              __global const track_slice *tracks, uint moment, uint side)
{
    const uint first = side ? b->split : 0, end = side ? b->node_count : b->split;
    __global const float4 *track = slot_at(tracks, moment, b->node[first]);
    const vec3 base = load_points(track);
    if (c->slot[side] != NOTHING)
        return add3(base, apply(load_corners(track + 1), spread_point(b->point[side])));
    vec3 offset = zero3();
#define EDGE_TO(k) sub3(load_points(slot_at(tracks, moment, b->node[k])), base)
    for (uint k = first + 1; k < end; k++)
        offset = along3(offset, EDGE_TO(k), side ? -b->weight[k] : b->weight[k]);
    if (side && b->height != 0.0f)
        offset =
            along3(offset, direction3(cross3(EDGE_TO(first + 1), EDGE_TO(first + 2))), b->height);
    return add3(base, offset);
}

/* From side 1's point to side 0's. */
static inline vec3 bond_error(__global const bond *b, __global const couple *c,
                              __global const track_slice *tracks, uint moment)
{
    return flush3(sub3(sub3(bond_point(b, c, tracks, moment, 0), spread_point(c->apart)),
                       bond_point(b, c, tracks, moment, 1)),
                  0x1p-40f);
}

/* A bond on pins alone can do nothing. */
static inline bool can_give_way(__global const bond *b, __global const track_slice *tracks)
{
    float share = 0.0f;
    FOR_EACH_NODE (k, b)
        share += magnitude(b->weight[k]) * QUAD(tracks, from, b->node[k])->w;
    return share > (b->kind == CONTACT_TIE ? 0.02f : LEAST_FREE);
}

/* Both sides are pushed at side 0's point, so that the torques balance. */
static inline void link_bond(__global contact *made, __global const bond *b,
                             __global const couple *c, __global const track_slice *tracks,
                             uint moment)
{
    const vec3 point = bond_point(b, c, tracks, moment, 0);
    made->kind = b->kind;
    made->node_count = b->node_count;
    FOR_EACH_NODE (k, b)
        made->node[k] = b->node[k], made->weight[k] = b->weight[k];
    for (uint side = 0; side < 2; side++) {
        made->spin[side] = c->slot[side] == NOTHING ? NOTHING : c->slot[side] + SPIN_SLOT;
        if (c->slot[side] == NOTHING)
            continue;
        const vec3 centre = load_points(slot_at(tracks, moment, c->slot[side]));
        const vec3 arm =
            side ? sub3(add3(centre, spread_point(c->apart)), point) : sub3(point, centre);
        store_point(made->arm[side], flush3(arm, 0x1p-40f));
    }
    store_point(made->point, flush3(point, 0x1p-40f));
}

/* How much of a tie's error of this length the substep takes back. */
static inline float mending_of(__global const bond *b, __global const couple *c, float length,
                               float substep)
{
    return lesser(MENDING * greater(length - 2.0f * c->touching, 0.0f),
                  greater(b->speed * substep, MENDING * c->thickness));
}

/* A rail keeps a plane of a posed body, which goes through its centre, on a fixed point. */
static inline void activate_rail(__global contact *made, __global const bond *b,
                                 __global const couple *c, __global const track_slice *tracks,
                                 float substep, bool implicit)
{
    const uint slot = c->slot[0];
    vec3 arm[2], normal[2]; /* at the substep's start, and at `to` */
    for (uint k = 0; k < 2; k++) {
        const placement p = load_placement(slot_at(tracks,
                                                   k          ? 2 * SLICE
                                                   : implicit ? 0
                                                              : SLICE,
                                                   slot));
        arm[k] = flush3(sub3(spread_point(c->apart), p.centre), 0x1p-40f);
        normal[k] = flush3(apply(p.rotation, spread_point(b->normal)), 0x1p-30f);
    }
    made->kind = CONTACT_RAIL;
    made->node_count = 1;
    made->node[0] = slot, made->weight[0] = 1.0f;
    made->spin[0] = slot + SPIN_SLOT, made->spin[1] = NOTHING;
    store_point(made->arm[0], arm[1]);
    store_point(made->normal, normal[1]);
    store_point(made->point, zero3());
#define BOND_MOVE_OF(slot) load_points(QUAD(tracks, move, slot))
    vec3 move;
    RELATIVE_MOVE(move, made, BOND_MOVE_OF);
    const float error = -dot3(normal[0], arm[0]);
    const float bend = -dot3(normal[1], arm[1]) - error - dot3(normal[1], move);
    const float mended = mending_of(b, c, magnitude(error), substep);
    made->least = flush((error > 0.0f ? -mended : mended) -
                            (magnitude(bend) > 2.0f * c->touching ? bend : 0.0f),
                        0x1p-50f);
    made->friction = made->lag = made->load.mean = made->load.age = made->gap = 0.0f;
    made->distance = c->thickness;
}

/* Fills in all that a solver reads, but for the force and the owner. */
static inline void activate_bond(__global contact *made, __global const bond *b,
                                 __global const couple *c, __global const track_slice *tracks,
                                 float substep, bool implicit)
{
    /* Leapfrog kicks at a substep's start, and keeps angular momentum only with the arms there. */
    const uint start = implicit ? 0 : SLICE, to = 2 * SLICE;
    link_bond(made, b, c, tracks, implicit ? to : start);
    vec3 move;
    RELATIVE_MOVE(move, made, BOND_MOVE_OF);
    /* The bend is what the error gains beyond J u. Acting on rounding would make bodies hum. */
    const float rounding = 2.0f * c->touching;
    const vec3 error = bond_error(b, c, tracks, start);
    const vec3 beyond = sub3(sub3(bond_error(b, c, tracks, to), error), move);
    const vec3 bend = pick3(largest3(beyond) > rounding, beyond, zero3());
    made->friction = c->friction;
    made->lag = made->load.mean = made->load.age = 0.0f;
    made->distance = c->thickness;
    if (b->kind == CONTACT_TIE) {
        const float length = way_of(error);
        const float mended = mending_of(b, c, length, substep);
        store_point(made->normal, flush3(along3(scale3(bend, -1.0f), error,
                                                -divide(mended, greater(length, rounding))),
                                         0x1p-50f));
        made->least = made->gap = 0.0f;
        return;
    }
    vec3 normal = spread_point(b->normal);
    if (c->slot[1] != NOTHING)
        normal =
            flush3(apply(load_corners(slot_at(tracks, start, c->slot[1]) + 1), normal), 0x1p-30f);
    store_point(made->normal, normal);
    made->gap = dot3(normal, error) - b->clearance;
    const float opening =
        lesser(MENDING * greater(-made->gap - rounding, 0.0f), b->speed * substep);
    made->least = flush((made->gap > 0.0f ? -made->gap : opening) - dot3(normal, bend), 0x1p-50f);
}

#endif
