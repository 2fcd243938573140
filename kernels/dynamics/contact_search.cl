/* Finding a couple's pairs. The hierarchy proposes candidates: a soft face and a rigid one whose
 * boxes meet, in `softs` and `rigids`, each numbered within its body. A field proposes a soft
 * face and one of its patches. */
#include "common/launch.h"
#include "dynamics/solid.h"

/* One element for each vertex: its motion is measured from here on. */
__kernel void drop_anchors(range all, __global vertex_slice *vertices,
                           __global const state_slice *state)
{
    FOR_EACH (v, all) {
        STORE3(vertices, anchor, v, load_shift(state, v).high);
        if (v % SLICE == 0)
            vertices[v / SLICE].watch = vertices[v / SLICE].on_surface ? WATCH_STRAYING : 0;
        *ROW(vertices, strayed, v) = 0.0f;
    }
}

static inline corners anchored_face(__global const vertex_slice *vertices,
                                    __global const face *soft, couple_frame frame)
{
    const corners rest = LOAD_CORNERS(vertices, rest, soft->corner),
                  shift = LOAD_CORNERS(vertices, anchor, soft->corner);
    const corners t =
        make_corners(add3(rest.a, shift.a), add3(rest.b, shift.b), add3(rest.c, shift.c));
    return CORNERS_TO_RIGID(frame, t);
}

/* One element for each soft face: its box in the rigid body's tree, grown by the margin. */
__kernel void box_faces(range all, couple_search search, __global const vertex_slice *vertices,
                        __global const face *faces, __global float4 *boxes)
{
    const float metres = divide(1.0f, search.frame.per_metre);
    const vec3 pad = spread3(search.within, search.within, search.within);
    FOR_EACH (i, all) {
        const corners t = anchored_face(vertices, faces + search.first_face + i, search.frame);
        store_points(boxes + 2 * i, scale3(sub3(lesser3(lesser3(t.a, t.b), t.c), pad), metres));
        store_points(boxes + 2 * i + 1,
                     scale3(add3(greater3(greater3(t.a, t.b), t.c), pad), metres));
    }
}

static inline bool nears_solid(solid s, corners t, float within)
{
    return sample_solid(s, middle_of(t)).value <= STEEPEST * (within + 0.67f * longest_edge(t));
}

/* One element for each soft face: counts its patches that are near the field, in `starts`; or, once
 * those are summed, lists them. */
__kernel void list_patches(range all, couple_search search, __global const vertex_slice *vertices,
                           __global const face *faces, __global const float4 *rigid_points,
                           __global uint *starts, __global uint *softs, __global uint *patches,
                           uint writes)
{
    FOR_EACH (f, all) {
        const solid s = SOLID_OF(search.frame, rigid_points);
        __global const face *soft_face = faces + search.first_face + f;
        const corners soft = anchored_face(vertices, soft_face, search.frame);
        const float widths = divide(longest_edge(LOAD_CORNERS(vertices, rest, soft_face->corner)),
                                    PATCH_CELLS * s.grid->spacing * s.per_metre);
        const uint n =
            nears_solid(s, soft, search.within) ? (uint)lesser(widths + 1.0f, MOST_CUTS) : 0;
        const uint first = writes ? starts[f] : 0;
        uint count = n > 0;
        if (writes && n > 0)
            softs[first] = f, patches[first] = 0;
        for (uint i = 0; i < n; i++) {
            for (uint j = 0; j < 2 * (n - i) - 1; j++) {
                const uint patch = patch_number(n, i, j);
                if (!nears_solid(s, patch_corners(soft, patch_weights(patch)), search.within))
                    continue;
                if (writes)
                    softs[first + count] = f, patches[first + count] = patch;
                count++;
            }
        }
        if (!writes)
            starts[f] = count;
    }
}

/* A bit for each feature of a candidate that its faces own. */
static inline uint features_of(couple_frame frame, __global const face *soft,
                               __global const face *rigid_faces, uint rigid)
{
    if (frame.field)
        return rigid ? 1U << IN_PATCH : soft->tag & 7U;
    return owned_features(soft->tag, rigid_faces[frame.first_rigid_face + rigid].tag);
}

/* Whether an edge of either face passes through the other, where the soft one is not pinned. An
 * edge that ends within rounding of the plane is left to the distances between features, since
 * the signs that tell whether it pierces are then noise. */
static inline bool faces_cross(corners soft, corners rigid, vec3 mobility, couple_frame frame)
{
    bool crossed = false;
    for (uint k = 0; k < 6; k++) {
        const corners edges = k < 3 ? soft : rigid, t = k < 3 ? rigid : soft;
        const vec3 normal = cross3(sub3(t.b, t.a), sub3(t.c, t.a));
        const vec3 p = corner_at(edges, k), q = corner_at(edges, k + 1);
        const float before = magnitude(dot3(normal, sub3(p, t.a))),
                    after = magnitude(dot3(normal, sub3(q, t.a)));
        if (lesser(before, after) <= frame.touching * length3(normal) ||
            !any_lane(segment_pierces_triangle(p, q, t.a, t.b, t.c)))
            continue;
        const vec3 point = along3(p, sub3(q, p), unit_ratio(before, before + after));
        const closest c = point_to_triangle(point, soft.a, soft.b, soft.c);
        const float share = free_share(make3(1.0f - c.s - c.t, c.s, c.t), mobility);
        crossed |= !is_pinned(share, frame.thickness, frame.touching);
    }
    return crossed;
}

/* How far a point counts as being from the rigid body: see measure_candidates. */
static inline float free_distance(gap g, vec3 mobility, couple_frame frame)
{
    const float share = free_share(g.weight, mobility), apart = gap_distance(g);
    if (is_pinned(share, frame.thickness, frame.touching))
        return FLT_MAX;
    return apart < 4.0f * frame.touching ? 0.0f : divide(apart, share);
}

static inline gap search_solid(couple_frame frame, __global const float4 *rigid_points,
                               corners soft, uint key)
{
    return find_deepest(SOLID_OF(frame, rigid_points), soft, key, first_weight(key),
                        frame.touching);
}

/* One element for each candidate: the distance between its two faces, over the free share of the
 * nearest point, or 0 if they touch or cross. Pinned vertices do not count, since they may lie in a
 * rigid body, as an organ's base does in its table.
 */
__kernel void measure_candidates(range all, couple_search search, __global const uint *softs,
                                 __global const uint *rigids, __global const vertex_slice *vertices,
                                 __global const face *faces, __global const float4 *rigid_points,
                                 __global const face *rigid_faces, __global float *distances)
{
    FOR_EACH (i, all) {
        __global const face *soft_face = faces + search.first_face + softs[i];
        const corners soft = anchored_face(vertices, soft_face, search.frame);
        const vec3 mobility = mobilities(vertices, soft_face->corner);
        float distance = FLT_MAX;
        if (search.frame.field) {
            for (uint left = features_of(search.frame, soft_face, rigid_faces, rigids[i]); left;
                 left &= left - 1) {
                const gap g = search_solid(search.frame, rigid_points, soft,
                                           rigids[i] << FEATURE_BITS | lowest_bit(left));
                distance = lesser(distance, free_distance(g, mobility, search.frame));
            }
        } else {
            const corners rigid =
                rigid_corners(rigid_points, rigid_faces + search.frame.first_rigid_face + rigids[i],
                              search.frame.per_metre);
            distance = faces_cross(soft, rigid, mobility, search.frame) ? 0.0f : FLT_MAX;
            for (uint feature = 0; feature < FEATURES; feature++)
                distance = lesser(distance, free_distance(measure_feature(soft, rigid, feature),
                                                          mobility, search.frame));
        }
        distances[i] = distance;
    }
}

static inline vec3 project(corners t, vec3 axis)
{
    return make3(dot3(t.a, axis), dot3(t.b, axis), dot3(t.c, axis));
}

/* Whether the faces are more than `within` apart along either one's normal. The boxes of long or
 * slanted faces meet far more often than the faces come near. */
static inline bool are_apart(corners soft, corners rigid, float within)
{
    const corners p = make_corners(zero3(), sub3(soft.b, soft.a), sub3(soft.c, soft.a));
    const corners q =
        make_corners(sub3(rigid.a, soft.a), sub3(rigid.b, soft.a), sub3(rigid.c, soft.a));
    bool apart = false;
    for (uint k = 0; k < 2 && !apart; k++) {
        const vec3 axis = k ? cross3(sub3(q.b, q.a), sub3(q.c, q.a)) : cross3(p.b, p.c);
        const vec3 s = project(p, axis), r = project(q, axis);
        apart = greater(least_of(s) - greatest_of(r), least_of(r) - greatest_of(s)) >
                within * root(dot3(axis, axis) + 0x1p-100f);
    }
    return apart;
}

/* One element for each candidate: a bit for each of its features within the margin, and their
 * count. */
__kernel void choose_features(range all, couple_search search, __global const uint *softs,
                              __global const uint *rigids, __global const vertex_slice *vertices,
                              __global const face *faces, __global const float4 *rigid_points,
                              __global const face *rigid_faces, __global uint *chosen,
                              __global uint *counts)
{
    FOR_EACH (i, all) {
        __global const face *soft_face = faces + search.first_face + softs[i];
        const corners soft = anchored_face(vertices, soft_face, search.frame);
        uint features = 0, left = features_of(search.frame, soft_face, rigid_faces, rigids[i]);
        if (search.frame.field) {
            for (; left; left &= left - 1) {
                const gap g = search_solid(search.frame, rigid_points, soft,
                                           rigids[i] << FEATURE_BITS | lowest_bit(left));
                if (gap_distance(g) <= STEEPEST * search.within)
                    features |= 1U << lowest_bit(left);
            }
        } else {
            const corners rigid =
                rigid_corners(rigid_points, rigid_faces + search.frame.first_rigid_face + rigids[i],
                              search.frame.per_metre);
            if (left && are_apart(soft, rigid, search.within))
                left = 0;
            for (; left; left &= left - 1) {
                const vec3 offset = measure_feature(soft, rigid, lowest_bit(left)).offset;
                if (dot3(offset, offset) <= search.within * search.within)
                    features |= 1U << lowest_bit(left);
            }
        }
        chosen[i] = features;
        counts[i] = popcount(features);
    }
}

/* The place of the first old pair that is not before this face and key. */
static inline uint find_old(couple_search search, __global const uint *old_faces,
                            __global const contact *old_contacts, uint soft_face, uint key)
{
    uint low = search.first_old, high = search.end_old;
    while (low < high) {
        const uint middle = low + (high - low) / 2;
        if (old_faces[middle] < soft_face ||
            (old_faces[middle] == soft_face && old_contacts[middle].key < key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* One element for each candidate: writes its pairs from starts[i], each with the force that it
 * had before the search. */
__kernel void write_pairs(range all, couple_search search, __global const uint *softs,
                          __global const uint *rigids, __global const uint *chosen,
                          __global const uint *starts, __global const uint *old_faces,
                          __global const contact *old_contacts, __global uint *pair_faces,
                          __global contact *contacts)
{
    FOR_EACH (i, all) {
        if (!chosen[i])
            continue;
        const uint base = rigids[i] << FEATURE_BITS;
        uint pair = search.first_pair + starts[i];
        uint old = find_old(search, old_faces, old_contacts, softs[i], base);
        for (uint left = chosen[i]; left; left &= left - 1, pair++) {
            const uint key = base | lowest_bit(left);
            while (old < search.end_old && old_faces[old] == softs[i] &&
                   old_contacts[old].key < key)
                old++;
            const bool known =
                old < search.end_old && old_faces[old] == softs[i] && old_contacts[old].key == key;
            pair_faces[pair] = softs[i];
            contacts[pair].key = key;
            store_point(contacts[pair].force,
                        known ? spread_point(old_contacts[old].force) : zero3());
            if (search.frame.field)
                store_point(contacts[pair].weight,
                            known ? spread_point(old_contacts[old].weight) : first_weight(key));
        }
    }
}

/* One element for each of the couple's pairs: flags those that begin a block. */
__kernel void flag_blocks(range all, uint first_pair, __global const uint *pair_faces,
                          __global uint *flags)
{
    FOR_EACH (i, all) {
        __global const uint *soft_face = pair_faces + first_pair + i;
        flags[i] = i % BLOCK_PAIRS == 0 || soft_face[0] != soft_face[-1] ? 1U : 0U;
    }
}

/* One element for each of the couple's blocks, which begins at its pair starts[i]: fills it in,
 * with its pairs' clearances, and says where its phase's list begins. */
__kernel void write_blocks(range all, couple_search search, uint pair_count,
                           __global const uint *starts, __global const uint *pair_faces,
                           __global contact *contacts, __global vertex_slice *vertices,
                           __global const face *faces, __global const float4 *rigid_points,
                           __global const face *rigid_faces, __global pair_block *blocks,
                           __global float *clearances, __global contact_phase *phases)
{
    __global const uint *own_faces = pair_faces + search.first_pair;
    FOR_EACH (i, all) {
        const uint soft_face = own_faces[starts[i]];
        __global const face *soft = faces + search.first_face + soft_face;
        uint head = i, end = i + 1;
        while (head > 0 && own_faces[starts[head - 1]] == soft_face)
            head--;
        while (head == i && end < all.count && own_faces[starts[end]] == soft_face)
            end++;

        __global pair_block *block = blocks + search.first_block + i;
        const corners t = anchored_face(vertices, soft, search.frame);
        const uint colour = soft->tag >> OWNED_BITS;
        for (uint k = 0; k < 3; k++) {
            block->corner[k] = soft->corner[k];
            atomic_or(&vertices[soft->corner[k] / SLICE].watch, WATCH_CONTACT);
            store_point(block->last[k], corner_at(t, k));
            block->force[k] = block->torque[k] = 0.0f;
        }
        block->couple = search.couple;
        block->phase = search.first_phase + colour;
        block->first = search.first_pair + starts[i];
        block->count = (i + 1 < all.count ? starts[i + 1] : pair_count) - starts[i];
        block->head = search.first_block + head;
        block->face_blocks = end - i;
        block->listed = block->active = block->trouble = 0;
        block->moved = block->sleep = 0.0f;

        for (uint pair = block->first; pair < block->first + block->count; pair++) {
            __global contact *c = contacts + pair;
            const gap g = search.frame.field
                              ? find_deepest(SOLID_OF(search.frame, rigid_points), t, c->key,
                                             spread_point(c->weight), search.frame.touching)
                              : measure_pair(t, c->key, rigid_points,
                                             rigid_faces + search.frame.first_rigid_face,
                                             search.frame.per_metre, search.frame.touching);
            store_point(c->weight, g.weight);
            clearances[pair] = gap_distance(g);
            if (clearances[pair] > ACTIVE_WITHIN * search.frame.thickness)
                store_point(c->force, zero3());
        }
        if (i == 0 ||
            faces[search.first_face + own_faces[starts[i - 1]]].tag >> OWNED_BITS != colour)
            phases[block->phase].first = search.first_block + i;
    }
}
