/* Posed bodies in an explicit substep, and what the host sets and reads of them. */
#include "common/launch.h"
#include "dynamics/drive.h"

/* As advance_tracks(). */
static inline void advance_body_track(__global track_slice *tracks, __global const body_facts *body,
                                      placement now, placement ahead, __global scene_state *scene,
                                      uint i)
{
    const uint slot = body->first_slot;
    const float miss =
        way_between(load_placement(QUAD(tracks, to, slot)), now, zero3(), body->radius);
    const float way = miss + way_between(now, ahead, spread_point(scene->drift), body->radius);
    store_placement(QUAD(tracks, past, slot), load_placement(QUAD(tracks, from, slot)), 0.0f);
    store_placement(QUAD(tracks, from, slot), now, QUAD(tracks, from, slot)->w);
    store_placement(QUAD(tracks, to, slot), ahead, wind_odometer(QUAD(tracks, to, slot)->w, way));
    note_way(scene, way);
    if (body->kind & BODY_MOVABLE)
        check_miss(scene, miss, body->thickness);
    if (body_leaves_ball(tracks, body, ahead, drifted_after(scene, i + 1)))
        atomic_or(&scene->strayed, 1U);
}

/* One element for each body from `first`: takes a posed one from `before` to `after` under every
 * force but contact. A free one keeps its angular momentum, and spins as it is turned halfway
 * through. */
__kernel void move_rigids(range all, __global const body_facts *bodies,
                          __global const body_span *spans, __global scene_state *scenes,
                          __global const state_slice *before, __global state_slice *after,
                          __global track_slice *tracks, __global const drive *drives, uint i,
                          uint first)
{
    FOR_EACH (b, all) {
        __global const body_facts *body = bodies + first + b;
        __global const body_span *span = spans + first + b;
        if (!(body->kind & BODY_POSED) || span->idle)
            continue;
        __global scene_state *scene = scenes + body->scene;
        const uint slot = body->first_slot, is_first = i == 0 && scene->is_first;
        const bool is_free = body->kind & BODY_MOVABLE;
        const float h = span->substep, gain = is_free ? span->gain[is_first] : 0.0f;
        const float loss = is_free ? span->loss[is_first] : 0.0f;
        const placement now = placement_of(before, slot);
        const quaternion present = orientation_of(before, slot);

        quaternion base = load_base(before, slot);
        fine3 turn = load_shift(before, slot + SPIN_SLOT),
              spin = load_velocity(before, slot + SPIN_SLOT);
        fine3 velocity = load_velocity(before, slot),
              momentum = load_velocity(before, slot + BASE_SLOT);
        velocity = add_fine(
            velocity, along3(scale3(spread_point(span->gravity), gain), velocity.high, -loss));
        momentum = add_fine(momentum, scale3(momentum.high, -loss));
        corners response = make_corners(zero3(), zero3(), zero3());
        float mobility = gain * body->mobility;
        if (body->kind & BODY_DRIVEN) {
            __global const drive *d = drives + first + b;
            const drive_time time = {(float)(d->skipped + i) * h, h, 1.0f};
            for (uint k = 0; k < 2 && d->tally != TALLY_NONE; k++)
                store_with(QUAD(after, pushed, slot + TALLY_SLOT + k),
                           i == 0 && d->tally == TALLY_ANEW ? zero3() : tally_of(before, slot, k),
                           h);
            const tugs t = tugs_on(first + b, drives, before, time);
            mobility = tugged_response(t.moving, divide(1.0f, body->mobility), h);
            const float turning_gain = tugged_response(t.turning, body->inertia[0], h);
            velocity = add_fine(velocity, scale3(t.moving.pull, mobility));
            spin = add_fine(spin, scale3(t.turning.pull, turning_gain));
            momentum.high = momentum.low = zero3();
            response.a.x = response.b.y = response.c.z = turning_gain;
        } else if (is_free) {
            const vec3 guess =
                apply(turn_tensor(body->inverse_inertia, now.rotation, 1.0f), momentum.high);
            const corners halfway = rotation_of(turned(present, scale3(guess, 0.5f * h)));
            spin.high = flush3(
                apply(turn_tensor(body->inverse_inertia, halfway, 1.0f), momentum.high), 0x1p-40f);
            spin.low = zero3();
            response = turn_tensor(body->inverse_inertia, halfway, gain);
        }
        if (is_free && largest3(turn.high) > LONGEST_TURN) {
            base = normalised(present);
            turn.high = turn.low = zero3();
        }
        const vec3 move =
            scale3(along3(velocity.high, load_points(QUAD(before, pushed, slot)), mobility), h);
        const vec3 turning = scale3(
            add3(spin.high, apply(response, load_points(QUAD(before, pushed, slot + SPIN_SLOT)))),
            h);
        const placement ahead = {add3(now.centre, move),
                                 rotation_of(turned(base, add3(turn.high, turning)))};

        store_shift(after, slot, add_fine(load_shift(before, slot), scale3(velocity.high, h)));
        store_velocity(after, slot, velocity);
        store_shift(after, slot + SPIN_SLOT, add_fine(turn, scale3(spin.high, h)));
        store_velocity(after, slot + SPIN_SLOT, spin);
        store_base(after, slot, base);
        store_velocity(after, slot + BASE_SLOT, momentum);
        store_with(QUAD(after, pushed, slot), zero3(), mobility);
        store_with(QUAD(after, pushed, slot + SPIN_SLOT), zero3(), gain);
        store_rows_of(QUAD(after, pushed, slot + BASE_SLOT), response);
        if (h == 0.0f)
            continue;
        store_points(QUAD(tracks, move, slot), move);
        store_points(QUAD(tracks, move, slot + SPIN_SLOT), turning);
        advance_body_track(tracks, body, now, ahead, scene, i);
    }
}

/* One element for each aim. */
__kernel void aim_rigids(range all, __global const rigid_aim *aims, __global state_slice *state)
{
    FOR_EACH (i, all) {
        __global const rigid_aim *aim = aims + i;
        const fine3 shift = {spread_point(aim->shift), spread_point(aim->shift_low)},
                    velocity = {spread_point(aim->velocity), zero3()}, turn = {zero3(), zero3()},
                    spin = {spread_point(aim->spin), zero3()},
                    momentum = {spread_point(aim->momentum), zero3()};
        const quaternion base = {spread_point(aim->base), aim->base[3]};
        store_shift(state, aim->slot, shift);
        store_velocity(state, aim->slot, velocity);
        store_shift(state, aim->slot + SPIN_SLOT, turn);
        store_velocity(state, aim->slot + SPIN_SLOT, spin);
        store_base(state, aim->slot, base);
        store_velocity(state, aim->slot + BASE_SLOT, momentum);
    }
}

/* One element for each body: reports a posed one. */
__kernel void report_rigids(range all, __global const body_facts *bodies,
                            __global const state_slice *state, __global rigid_report *reports)
{
    FOR_EACH (b, all) {
        if (!(bodies[b].kind & BODY_POSED))
            continue;
        __global rigid_report *report = reports + b;
        const uint slot = bodies[b].first_slot;
        const quaternion q = orientation_of(state, slot);
        store_point(report->shift, load_shift(state, slot).high);
        store_point(report->shift_low, load_shift(state, slot).low);
        store_point(report->base, q.axis);
        report->base[3] = q.w;
        store_point(report->velocity, load_velocity(state, slot).high);
        store_point(report->spin, load_velocity(state, slot + SPIN_SLOT).high);
        store_point(report->momentum, load_velocity(state, slot + BASE_SLOT).high);
        store_point(report->tally[0], tally_of(state, slot, 0));
        store_point(report->tally[1], tally_of(state, slot, 1));
    }
}

static inline void copy_slot(__global state_slice *to, __global const state_slice *from, uint v)
{
    *QUAD(to, shift, v) = *QUAD(from, shift, v);
    *QUAD(to, velocity, v) = *QUAD(from, velocity, v);
    *QUAD(to, pushed, v) = *QUAD(from, pushed, v);
    STORE3(to, shift_low, v, LOAD3(from, shift_low, v));
    STORE3(to, velocity_low, v, LOAD3(from, velocity_low, v));
}

/* Brings a slot's track, or a posed body's, to rest where the state has it. After a run, `past`
 * keeps the last substep's start, for that to be checked. Before one, it does not. */
static inline void rest_track(__global track_slice *tracks, uint v, __global const body_facts *body,
                              __global const vertex_slice *vertices,
                              __global const state_slice *state, __global scene_state *scene,
                              bool after_run)
{
    /* One that stopped early has had its last substep checked, and `to` is of the next. */
    const bool whole = after_run && scene->taken == scene->count;
    const vec3 drifted = drifted_after(scene, after_run ? scene->taken : 0);
    const float odometer = QUAD(tracks, to, v)->w;
    const float unwound = after_run && !whole ? way_of(spread_point(scene->drift)) : 0.0f;
    float miss;
    bool strays;
    if (body->kind & BODY_POSED) {
        const placement now = placement_of(state, v);
        miss = way_between(load_placement(QUAD(tracks, to, v)), now, zero3(), body->radius);
        strays = body_leaves_ball(tracks, body, now, drifted);
        store_placement(QUAD(tracks, past, v), whole ? load_placement(QUAD(tracks, from, v)) : now,
                        0.0f);
        store_placement(QUAD(tracks, from, v), now, body->kind & BODY_MOVABLE ? 1.0f : 0.0f);
        store_placement(QUAD(tracks, to, v), now, wind_odometer(odometer, miss + unwound));
        store_points(QUAD(tracks, move, v + SPIN_SLOT),
                     scale3(load_velocity(state, v + SPIN_SLOT).high, scene->substep));
    } else {
        const vec3 now = load_position(vertices, state, v);
        miss = way_of(sub3(now, load_points(QUAD(tracks, to, v))));
        strays = leaves_ball(load_quads(QUAD(tracks, ball, v)), now, drifted, body->thickness);
        store_points(QUAD(tracks, past, v), pick3(whole, load_points(QUAD(tracks, from, v)), now));
        store_with(QUAD(tracks, from, v), now, *ROW(vertices, mobility, v) > 0.0f ? 1.0f : 0.0f);
        store_with(QUAD(tracks, to, v), now, wind_odometer(odometer, miss + unwound));
    }
    store_points(QUAD(tracks, move, v), scale3(load_velocity(state, v).high, scene->substep));
    if (after_run)
        note_way(scene, miss + unwound);
    if (whole)
        check_miss(scene, miss * QUAD(tracks, from, v)->w, body->thickness);
    if (strays && !after_run)
        atomic_or(&scene->strayed, 1U);
}

/* One element for each slot. After a run, scenes that took an odd count of substeps have their
 * state in `other`, and get it back. */
__kernel void rest_tracks(range all, __global const body_facts *bodies,
                          __global const vertex_slice *vertices, __global state_slice *state,
                          __global const state_slice *other, __global track_slice *tracks,
                          __global scene_state *scenes, uint after_run)
{
    FOR_EACH (v, all) {
        __global const vertex_slice *slice = vertices + v / SLICE;
        __global const body_facts *body = bodies + slice->body;
        __global scene_state *scene = scenes + body->scene;
        const bool is_odd = after_run && scene->taken % 2;
        if (scene->is_left_out)
            continue;
        if (is_odd)
            copy_slot(state, other, v);
        if (body->kind & BODY_POSED ? v == body->first_slot : slice->role == TRACKED_SLICE)
            rest_track(tracks, v, body, vertices, is_odd ? other : state, scene, after_run);
    }
}
