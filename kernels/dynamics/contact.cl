/* Contact within one substep: measure the pairs, then find forces that keep them apart. */
#include "common/launch.h"
#include "dynamics/solid.h"

enum {
    MAX_SWEEPS = 40
};

/* A gap that is short opens by at most this many thicknesses a second, when nothing else moves. */
#define OPENING (2.0f * EASING)
/* Sweeps end when no point moves by more than this share of its distance. */
#define TOLERANCE 0x1p-7f

/* The least relative velocity along the normal, from the gap at the start of the substep. A gap
 * that is short only by rounding is held, and not pushed open, so that resting bodies do not hum.
 */
static inline float least_velocity(float gap_before, __global const couple_frame *frame,
                                   float substep, float speed)
{
    if (gap_before > 0.0f)
        return -divide(gap_before, substep);
    const float depth = greater(-gap_before - frame->touching, 0.0f);
    return lesser(divide(0.1f * depth, substep), OPENING * frame->thickness + 0.1f * speed);
}

/* Fills in everything that the solver reads. The force stays, as its first guess. */
static inline void activate(__global contact *c, gap g, float distance, float kept,
                            __global const couple_frame *frame, float substep,
                            __global const vertex_slice *vertices, __global const uint *corner)
{
    const vec3 normal = blend(
        make_corners(POINT_OF(frame->turn), POINT_OF(frame->turn + 3), POINT_OF(frame->turn + 6)),
        gap_normal(g));
    const vec3 point = blend(LOAD_CORNERS(vertices, ahead, corner), g.weight);
    const vec3 velocity = add3(POINT_OF(frame->velocity),
                               cross3(POINT_OF(frame->spin), sub3(point, POINT_OF(frame->pivot))));
    const vec3 relative =
        sub3(blend(LOAD_CORNERS(vertices, ahead_velocity, corner), g.weight), velocity);
    const float gap_before = distance - kept - substep * dot3(normal, relative);
    const vec3 squares =
        make3(g.weight.x * g.weight.x, g.weight.y * g.weight.y, g.weight.z * g.weight.z);

    c->distance = frame->field ? greater(distance, 0.5f * frame->thickness) : distance;
    store_point(c->normal, flush3(normal, 0x1p-30f));
    store_point(c->weight, flush3(g.weight, 0x1p-30f));
    store_point(c->velocity, flush3(velocity, 0x1p-40f));
    c->least =
        least_velocity(gap_before, frame, substep, root(dot3(relative, relative) + 0x1p-80f));
    c->inertia = divide(1.0f, dot3(squares, mobilities(vertices, corner)));
}

/* How far each corner has moved since the last call. */
static inline vec3 track_corners(corners now, __global float (*last)[3])
{
    float moves[3];
    for (uint k = 0; k < 3; k++) {
        const vec3 move = sub3(corner_at(now, k), spread_point(last[k]));
        moves[k] = root(flush(dot3(move, move), 0x1p-80f));
        store_point(last[k], corner_at(now, k));
    }
    return POINT_OF(moves);
}

static inline gap follow_pair(corners soft, __global contact *c, __global const couple_frame *frame,
                              __global const float4 *rigid_points, __global const face *rigid_faces)
{
    if (!frame->field)
        return measure_pair(soft, c->key, rigid_points, rigid_faces + frame->first_rigid_face,
                            frame->per_metre, frame->touching);
    const gap g = descend_patch(SOLID_OF(*frame, rigid_points), soft, c->key >> FEATURE_BITS,
                                spread_point(c->weight), frame->touching);
    store_point(c->weight, g.weight);
    return g;
}

/* One element for each block: wakes the pairs that may have come near, activates those that have,
 * and lists their face in its phase. `clearances` holds a lower bound on each pair's distance.
 * Two features cannot have crossed if their distances before and after add up to more than the
 * move between. Anything else is trouble, and the host takes the span again. */
__kernel void measure_contacts(range all, __global pair_block *blocks, __global contact *contacts,
                               __global float *clearances, __global contact_phase *phases,
                               __global uint *lists, __global const vertex_slice *vertices,
                               __global const float4 *rigid_points,
                               __global const face *rigid_faces,
                               __global const couple_frame *frames, uint first_frame, float substep)
{
    FOR_EACH (i, all) {
        __global pair_block *block = blocks + i;
        __global const couple_frame *frame = frames + first_frame + block->couple;
        const corners ahead = LOAD_CORNERS(vertices, ahead, block->corner);
        const corners soft = CORNERS_TO_RIGID(*frame, ahead);
        const vec3 moves = scale3(track_corners(soft, block->last), frame->field ? STEEPEST : 1.0f);
        const float move = greatest_of(moves), earlier = block->moved;
        block->moved = earlier + move;
        if (earlier + move < block->sleep)
            continue;

        const vec3 mobility = mobilities(vertices, block->corner);
        const float near = ACTIVE_WITHIN * frame->thickness;
        uint active = 0, trouble = 0;
        float sleep = FLT_MAX;
        for (uint k = 0; k < block->count; k++) {
            const uint pair = block->first + k;
            const float before = clearances[pair] - earlier;
            float distance = before - move, wake_at = near;
            if (distance <= near) {
                __global contact *c = contacts + pair;
                const gap g = follow_pair(soft, c, frame, rigid_points, rigid_faces);
                const float share = free_share(g.weight, mobility);
                distance = gap_distance(g);
                /* Beside a pin, distances are as small as the share of the move that counts. */
                const bool may_cross =
                    !(before + distance + 2.0f * frame->slack >
                      1.01f * (is_free(mobility) ? move : dot3(g.weight, moves)));
                if (is_pinned(share, frame->thickness, frame->touching)) {
                    /* It may go on lying in the rigid body, but may not enter it. */
                    const float limit = 2.0f * frame->touching;
                    if (before >= limit && (distance < limit || may_cross))
                        trouble |= TROUBLE_PINNED;
                    wake_at = distance < limit ? distance - 0.125f * frame->thickness
                                               : lesser(near, 0.5f * (distance + limit));
                } else if (may_cross) {
                    trouble |= TROUBLE_TOO_FAST;
                } else if (distance + frame->slack < frame->touching) {
                    trouble |= TROUBLE_NO_ROOM;
                } else if (distance <= near) {
                    activate(c, g, distance, share * frame->kept, frame, substep, vertices,
                             block->corner);
                    active |= 1U << k;
                }
                if (!(active >> k & 1U))
                    store_point(c->force, zero3());
            }
            clearances[pair] = distance;
            sleep = lesser(sleep, distance - wake_at);
        }
        block->moved = 0.0f;
        block->sleep = active ? 0.0f : sleep;
        block->active = active;
        block->trouble |= trouble;
        if (active && atomic_xchg(&blocks[block->head].listed, 1U) == 0) {
            __global contact_phase *phase = phases + block->phase;
            lists[phase->first + atomic_inc(&phase->count)] = block->head;
        }
    }
}

/* `wanted` if it pushes, with its sideways part cut back to Coulomb's limit. */
static inline vec3 clamp_to_cone(vec3 wanted, vec3 normal, float friction)
{
    const float along = dot3(wanted, normal);
    if (!(along > 0x1p-50f))
        return zero3();
    const vec3 sideways = flush3(along3(wanted, normal, -along), 0x1p-50f);
    const float squared = dot3(sideways, sideways), most = friction * along;
    return along3(scale3(normal, along), sideways,
                  squared > most * most ? divide(most, root(squared)) : 1.0f);
}

static inline corners spread_force(corners t, vec3 force, vec3 weight)
{
    return make_corners(along3(t.a, force, weight.x), along3(t.b, force, weight.y),
                        along3(t.c, force, weight.z));
}

/* Runs over the active pairs of a face, each of which is ACTIVE_PAIR in its turn. */
#define FOR_EACH_ACTIVE(head)                                                                      \
    for (__global const pair_block *block = head; block < (head) + (head)->face_blocks; block++)   \
        for (uint left = block->active; left; left &= left - 1)
#define ACTIVE_PAIR (block->first + lowest_bit(left))

enum {
    UNSETTLED = 1,
    IN_DOUBT = 2 /* so unsettled that a gap may be closing */
};

static inline void sum_guesses(__global pair_block *head, __global const contact *contacts)
{
    corners guess = make_corners(zero3(), zero3(), zero3());
    FOR_EACH_ACTIVE (head)
        guess = spread_force(guess, spread_point(contacts[ACTIVE_PAIR].force),
                             spread_point(contacts[ACTIVE_PAIR].weight));
    for (uint k = 0; k < 3; k++)
        store_point(head->guess[k], corner_at(guess, k));
}

static inline void apply_guesses(__global const pair_block *head, __global state_slice *state)
{
    const corners pushed = LOAD_CORNERS(state, pushed, head->corner);
    for (uint k = 0; k < 3; k++)
        STORE3(state, pushed, head->corner[k],
               flush3(add3(corner_at(pushed, k), spread_point(head->guess[k])), 0x1p-60f));
}

/* Takes each of a face's contacts in turn, and gives it the force that meets it exactly, given
 * all the others. */
static inline uint sweep_face(__global const pair_block *head, __global contact *contacts,
                              __global const vertex_slice *vertices, __global state_slice *state,
                              float friction, float gain, float substep)
{
    __global const uint *corner = head->corner;
    const vec3 response = scale3(mobilities(vertices, corner), gain);
    const corners free =
        make_corners(load_velocity(state, corner[0]).high, load_velocity(state, corner[1]).high,
                     load_velocity(state, corner[2]).high);
    const float per_gain = divide(1.0f, gain);
    corners pushed = LOAD_CORNERS(state, pushed, corner);
    uint verdict = 0;
    FOR_EACH_ACTIVE (head) {
        __global contact *c = contacts + ACTIVE_PAIR;
        const vec3 weight = spread_point(c->weight), old = spread_point(c->force);

        const vec3 normal = spread_point(c->normal);
        const vec3 yield =
            make3(weight.x * response.x, weight.y * response.y, weight.z * response.z);
        const vec3 lack = sub3(along3(spread_point(c->velocity), normal, c->least),
                               add3(blend(free, weight), blend(pushed, yield)));
        const float inertia = c->inertia * per_gain;
        const vec3 force = clamp_to_cone(along3(old, lack, inertia), normal, friction);
        const vec3 change = sub3(force, old);
        const float size = magnitude(change.x) + magnitude(change.y) + magnitude(change.z);
        if (size < 0x1p-80f)
            continue;
        store_point(c->force, force);
        pushed = spread_force(pushed, change, weight);

        const float moves = size * substep, room = c->distance * inertia;
        verdict |=
            (moves > TOLERANCE * room ? UNSETTLED : 0) | (moves > 0.5f * room ? IN_DOUBT : 0);
    }
    for (uint k = 0; k < 3; k++)
        STORE3(state, pushed, corner[k], flush3(corner_at(pushed, k), 0x1p-60f));
    return verdict;
}

/* Moves the vertex by its contact force. Returns whether it is still near where its pairs were
 * measured, so that those which were not active cannot have closed. */
static inline bool correct_vertex(uint v, __global const vertex_slice *vertices,
                                  __global state_slice *state, __global const body_span *body,
                                  float gain)
{
    const vec3 kick = scale3(LOAD3(state, pushed, v), gain * *ROW(vertices, mobility, v));
    const fine3 shift = add_fine(load_shift(state, v), scale3(kick, body->substep));
    store_velocity(state, v, add_fine(load_velocity(state, v), kick));
    store_shift(state, v, shift, 1.0f);
    const vec3 miss = sub3(add3(LOAD3(vertices, rest, v), shift.high), LOAD3(vertices, ahead, v));
    return dot3(miss, miss) < body->thickness * body->thickness;
}

/* Adds the face's forces to its sums, and corrects those of its vertices that no other face has.
 * Whichever face does that, the result is the same. */
static inline void finish_face(__global pair_block *head, __global const contact *contacts,
                               __global vertex_slice *vertices, __global state_slice *state,
                               __global const body_span *body, float gain, vec3 pivot, uint trouble)
{
    const corners ahead = LOAD_CORNERS(vertices, ahead, head->corner);
    vec3 force = zero3(), torque = zero3();
    FOR_EACH_ACTIVE (head) {
        __global const contact *c = contacts + ACTIVE_PAIR;
        const vec3 arm = sub3(blend(ahead, spread_point(c->weight)), pivot);
        force = add3(force, spread_point(c->force));
        torque = add3(torque, cross3(arm, spread_point(c->force)));
    }
    store_point(head->force, flush3(add3(spread_point(head->force), force), 0x1p-60f));
    store_point(head->torque, flush3(add3(spread_point(head->torque), torque), 0x1p-60f));
    for (uint k = 0; k < 3; k++)
        if (atomic_xchg(ROW(vertices, corrected, head->corner[k]), 1U) == 0 &&
            !correct_vertex(head->corner[k], vertices, state, body, gain))
            trouble |= TROUBLE_TOO_FAST;
    head->trouble |= trouble;
    head->listed = 0;
}

/* One group for each soft body: projected Gauss-Seidel over its active contacts, until they
 * settle. The faces of a phase share no vertex, so the size of the group changes nothing. */
__kernel void solve_contacts(range all, __global pair_block *blocks, __global contact *contacts,
                             __global contact_phase *phases, __global const uint *lists,
                             __global vertex_slice *vertices, __global state_slice *state,
                             __global const body_span *bodies, __global const couple_frame *frames,
                             uint first_frame, uint is_first)
{
    __local uint verdicts[MAX_SWEEPS + 1];
    const uint item = get_local_id(0), items = get_local_size(0);
    __global const body_span *body = bodies + get_group_id(0);
    const uint first_phase = all.count ? body->first_phase : 0;
    const uint end_phase = all.count ? body->end_phase : 0;
    for (uint sweep = item; sweep <= MAX_SWEEPS; sweep += items)
        verdicts[sweep] = 0;
    /* Where colours do not matter, each phase goes on from the work-item at which the last one
     * ended. A few faces then keep a few work-items busy once, and not one many times. */
    for (uint p = first_phase, k = item; p < end_phase; k -= phases[p++].count)
        for (; k < phases[p].count; k += items)
            sum_guesses(blocks + lists[phases[p].first + k], contacts);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    uint verdict = UNSETTLED;
    for (uint sweep = 0; sweep <= MAX_SWEEPS && verdict; sweep++) {
        uint own = 0;
        for (uint p = first_phase; p < end_phase; p++) {
            for (uint k = item; k < phases[p].count; k += items) {
                __global const pair_block *head = blocks + lists[phases[p].first + k];
                if (sweep == 0)
                    apply_guesses(head, state);
                own |= sweep == 0 ? UNSETTLED
                                  : sweep_face(head, contacts, vertices, state,
                                               frames[first_frame + head->couple].friction,
                                               body->gain[is_first], body->substep);
            }
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
        if (own)
            atomic_or(&verdicts[sweep], own);
        barrier(CLK_LOCAL_MEM_FENCE);
        verdict = verdicts[sweep];
    }

    for (uint p = first_phase, k = item; p < end_phase; k -= phases[p++].count) {
        for (; k < phases[p].count; k += items) {
            __global pair_block *head = blocks + lists[phases[p].first + k];
            finish_face(head, contacts, vertices, state, body, body->gain[is_first],
                        spread_point(frames[first_frame + head->couple].pivot),
                        verdict & IN_DOUBT ? TROUBLE_NO_ROOM : 0);
        }
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint p = first_phase + item; p < end_phase; p += items)
        phases[p].count = 0;
    if (!has_turns_left(end_phase + 2))
        atomic_or(&blocks[0].trouble, TROUBLE_CUT_SHORT);
}

/* One element for each batch of the blocks from `first` to before `end`: takes their sums. */
__kernel void summarise_blocks(range all, __global pair_block *blocks, uint first, uint end,
                               __global block_summary *summaries, uint first_summary)
{
    FOR_EACH (batch, all) {
        vec3 force = zero3(), torque = zero3();
        uint trouble = 0;
        const uint start = first + batch * BLOCK_BATCH;
        for (uint i = start; i < start + BLOCK_BATCH && i < end; i++) {
            force = add3(force, spread_point(blocks[i].force));
            torque = add3(torque, spread_point(blocks[i].torque));
            trouble |= blocks[i].trouble;
            store_point(blocks[i].force, zero3());
            store_point(blocks[i].torque, zero3());
        }
        __global block_summary *summary = summaries + first_summary + batch;
        store_point(summary->force, force);
        store_point(summary->torque, torque);
        summary->trouble = trouble;
    }
}
