/* The forces of contact in an explicit substep, by projected Gauss-Seidel on velocities.
 *
 * One group takes a scene's active contacts, in the order of their pairs. A lone work-item just
 * goes down the list. More of them first sort the faces into levels, each after all the earlier
 * ones with which it shares a node. Every node then meets its contacts in the same order, and gets
 * the same bits. Faces are stored colour by colour, so levels are few. */
#include "common/launch.h"
#include "dynamics/contact.h"
#include "dynamics/features.h"

enum {
    MAX_SWEEPS = 64,
    UNSETTLED = 1,
    IN_DOUBT = 2 /* so unsettled that a gap may be closing */
};

/* What a solve leaves unmet of static friction is never made up, and would add up to a creep. So
 * contacts that have lasted get this tolerance, for so many sweeps. */
#define STRICT 0x1p-13f
#define STRICT_SWEEPS 8

#define FOLLOWS NOTHING /* the level of a contact that is not its face's first */
#define PENDING (NOTHING - 1)

/* A scene's active contacts. */
typedef struct roster {
    __global contact *contacts;
    __global const uint *list;
    __global uint *levels;
    uint count;
} roster;

#define FOR_EACH_LISTED(k, all)                                                                    \
    for (uint k = get_local_id(0); k < (all).count; k += get_local_size(0))

/* Runs j over the contacts of the face whose first is k. */
#define FOR_EACH_OF_FACE(j, k, all)                                                                \
    for (uint j = k; j < (all).count && (j == k || (all).levels[j] == FOLLOWS); j++)

/* The velocity that a unit force adds. */
static inline float response_at(__global const state_slice *state, uint slot)
{
    return QUAD(state, pushed, slot)->w;
}

static inline corners spin_response(__global const state_slice *state, uint spin)
{
    return load_corners(QUAD(state, pushed, spin - SPIN_SLOT + BASE_SLOT));
}

INLINED vec3 relative_velocity(__global const contact *c, __global const state_slice *state)
{
    float4 sum = (float4)0.0f;
    FOR_EACH_NODE (k, c) {
        const float4 pushed = *QUAD(state, pushed, c->node[k]);
        sum += (*QUAD(state, velocity, c->node[k]) + pushed * pushed.w) * c->weight[k];
    }
    vec3 velocity = make3(sum.x, sum.y, sum.z);
    FOR_EACH_SPIN (side, c) {
        const uint slot = c->spin[side];
        vec3 spin = load_points(QUAD(state, velocity, slot));
        if (response_at(state, slot) > 0.0f)
            spin = add3(spin,
                        apply(spin_response(state, slot), load_points(QUAD(state, pushed, slot))));
        velocity = add3(velocity, cross3(spin, spread_point(c->arm[side])));
    }
    return velocity;
}

static inline float4 widened(vec3 a)
{
    return (float4)(a.x, a.y, a.z, 0.0f);
}

/* What cannot move is left alone, and so orders nothing. */
static inline void push_slot(__global state_slice *state, uint slot, float4 force)
{
    const float4 pushed = *QUAD(state, pushed, slot), sum = pushed + force;
    float4 kept = as_float4(as_int4(sum) & ~(fabs(sum) < 0x1p-60f));
    kept.w = pushed.w;
    if (pushed.w > 0.0f)
        *QUAD(state, pushed, slot) = kept;
}

INLINED void push(__global const contact *c, __global state_slice *state, vec3 force)
{
    FOR_EACH_NODE (k, c)
        push_slot(state, c->node[k], widened(force) * c->weight[k]);
    FOR_EACH_SPIN (side, c)
        push_slot(state, c->spin[side], widened(cross3(spread_point(c->arm[side]), force)));
}

static inline float turning_response(corners response, vec3 arm, vec3 direction)
{
    const vec3 torque = cross3(arm, direction);
    return dot3(torque, apply(response, torque));
}

/* Across the normal it takes the sum over both directions, which is never too little. */
static inline void weigh_contact(__global contact *c, __global const state_slice *state)
{
    float plain = 0.0f, along = 0.0f, every = 0.0f;
    FOR_EACH_NODE (k, c)
        plain += c->weight[k] * c->weight[k] * response_at(state, c->node[k]);
    FOR_EACH_SPIN (side, c) {
        if (response_at(state, c->spin[side]) == 0.0f)
            continue;
        const corners response = spin_response(state, c->spin[side]);
        const vec3 arm = spread_point(c->arm[side]);
        along += c->kind == CONTACT_TIE ? 0.0f
                                        : turning_response(response, arm, spread_point(c->normal));
#pragma unroll
        for (uint axis = 0; axis < 3; axis++)
            every += turning_response(response, arm, unit_weight(axis));
    }
    c->inertia[0] = plain > 0.0f ? divide(1.0f, plain + along) : 0.0f;
    c->inertia[1] = plain > 0.0f ? divide(1.0f, plain + greater(every - along, 0.0f)) : 0.0f;
}

static inline float load_of(__global const contact *c, vec3 force)
{
    return flush(greater(dot3(force, spread_point(c->normal)), 0.0f), 0x1p-50f);
}

static inline bool has_lasted(__global const contact *c, float substep)
{
    return c->lag > substep && c->load.age >= c->lag;
}

/* A contact that has lasted stays so while it has no load for up to half of its lag. */
static inline void note_load(__global contact *c, float substep)
{
    const float load = load_of(c, spread_point(c->force)), age = c->load.age;
    const float window = greater(lesser(age, c->lag), 0.0f);
    c->load.mean = flush(load + divide(window, window + substep) * (c->load.mean - load), 0x1p-50f);
    c->load.age = load == 0.0f && age >= 0.0f ? greater(age - substep, 0.0f)
                  : age + substep < c->lag    ? age + substep
                                              : 1.5f * c->lag;
}

/* Gives the contact the force that meets it, given all the others. Returns how far that moves it.
 */
INLINED float meet_contact(__global contact *c, __global state_slice *state, float substep,
                           float rate)
{
    const vec3 old = spread_point(c->force), normal = spread_point(c->normal);
    const vec3 velocity = relative_velocity(c, state);
    vec3 force;
    if (c->kind == CONTACT_TIE) {
        force = flush3(along3(old, sub3(scale3(normal, rate), velocity), c->inertia[1]), 0x1p-50f);
    } else if (c->kind == CONTACT_RAIL) {
        const float more = (c->least * rate - dot3(velocity, normal)) * c->inertia[0];
        force = scale3(normal, flush(dot3(old, normal) + more, 0x1p-50f));
    } else {
        const float along = dot3(velocity, normal);
        const vec3 wanted = along3(along3(old, along3(velocity, normal, -along), -c->inertia[1]),
                                   normal, (c->least * rate - along) * c->inertia[0]);
        const float load = has_lasted(c, substep) ? c->load.mean : load_of(c, wanted);
        force = clamp_sideways(wanted, normal, c->friction * load);
    }
    const vec3 change = sub3(force, old);
    const float size = magnitude(change.x) + magnitude(change.y) + magnitude(change.z);
    if (size < 0x1p-80f || c->inertia[1] == 0.0f)
        return 0.0f;
    store_point(c->force, force);
    push(c, state, change);
    return divide(size * substep, c->inertia[1]);
}

/* Moves a slot by its push, unless another contact has. Whichever does, the result is the same. */
static inline void correct_slot(__global state_slice *state, uint slot, bool is_spin, float substep)
{
    __global uint *fourth = (__global uint *)QUAD(state, pushed, slot) + 3;
    const bool alone = get_local_size(0) == 1;
    const float response = as_float(alone ? *fourth : atomic_xchg(fourth, 0U));
    if (alone)
        *fourth = 0;
    if (response == 0.0f)
        return;
    const vec3 pushed = spread_point((__global const float *)QUAD(state, pushed, slot));
    const vec3 kick =
        is_spin ? apply(spin_response(state, slot), pushed) : scale3(pushed, response);
    store_shift(state, slot, add_fine(load_shift(state, slot), scale3(kick, substep)));
    store_velocity(state, slot, add_fine(load_velocity(state, slot), kick));
    if (is_spin) {
        const uint base = slot - SPIN_SLOT + BASE_SLOT;
        store_velocity(state, base, add_fine(load_velocity(state, base), scale3(pushed, response)));
    }
}

enum {
    CLAIM,
    CHECK,
    RELEASE
};

/* Does one of those to each movable node of the face whose first contact is k. Returns whether the
 * face has the claim to all of them. A spin goes with its centre. */
static inline bool visit_claims(roster all, uint k, __global const state_slice *state,
                                __global uint *claims, uint action)
{
    bool has_all = true;
    FOR_EACH_OF_FACE (j, k, all) {
        __global const contact *c = all.contacts + all.list[j];
        FOR_EACH_NODE (n, c) {
            if (response_at(state, c->node[n]) == 0.0f)
                continue;
            if (action == CLAIM)
                atomic_min(claims + c->node[n], k);
            else if (action == CHECK)
                has_all &= claims[c->node[n]] == k;
            else
                claims[c->node[n]] = NOTHING;
        }
    }
    return has_all;
}

/* Returns the count of levels. Every work-item calls it. `claims` starts and ends as NOTHING. */
INLINED uint sort_into_levels(roster all, __global uint *ranks, __global const state_slice *state,
                              __global uint *claims, __local uint *last)
{
    const bool alone = get_local_size(0) == 1;
    FOR_EACH_LISTED (k, all) {
        const bool follows =
            k > 0 && all.contacts[all.list[k]].owner == all.contacts[all.list[k - 1]].owner;
        all.levels[k] = follows ? FOLLOWS : 0;
        ranks[k] = follows ? FOLLOWS : alone ? 0 : PENDING;
    }
    if (get_local_id(0) == 0)
        *last = alone || all.count == 0 ? 0 : 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    uint level = 0;
    for (uint end = *last; level < end; level++) {
        FOR_EACH_LISTED (k, all)
            if (ranks[k] == PENDING)
                visit_claims(all, k, state, claims, CLAIM);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        FOR_EACH_LISTED (k, all) {
            if (ranks[k] == PENDING && visit_claims(all, k, state, claims, CHECK))
                ranks[k] = level;
            else if (ranks[k] == PENDING)
                atomic_max(last, level + 2);
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        FOR_EACH_LISTED (k, all)
            if (ranks[k] == level)
                visit_claims(all, k, state, claims, RELEASE);
        end = *last;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    return alone ? 1 : level;
}

/* Sweep 0 applies the last substep's forces. Returns the verdict, and raises *moved. */
INLINED uint sweep_face(roster all, uint k, uint sweep, __global state_slice *state, float substep,
                        float tolerance, float *moved)
{
    const float rate = divide(1.0f, substep);
    uint verdict = sweep == 0 ? UNSETTLED : 0;
    FOR_EACH_OF_FACE (j, k, all) {
        __global contact *c = all.contacts + all.list[j];
        if (sweep == 0) {
            weigh_contact(c, state);
            if (largest3(spread_point(c->force)) > 0.0f)
                push(c, state, spread_point(c->force));
            continue;
        }
        const float moves = meet_contact(c, state, substep, rate);
        *moved = greater(*moved, moves);
        const bool is_strict = sweep <= STRICT_SWEEPS && has_lasted(c, substep);
        verdict |= (moves > (is_strict ? STRICT : tolerance) * c->distance ? UNSETTLED : 0) |
                   (moves > 0.5f * c->distance ? IN_DOUBT : 0);
    }
    return verdict;
}

static inline void stop_scene(__global scene_state *scene, uint taken,
                              __global const body_facts *bodies, __global body_span *spans)
{
    scene->taken = taken;
    for (uint b = scene->first_body; b != NOTHING; b = bodies[b].next)
        spans[b].idle = 1;
}

/* One group for each scene from `first_scene`: ends its substep i, and stops it if that was its
 * last or went wrong. */
__kernel void solve_contacts(range all, __global scene_state *scenes,
                             __global const body_facts *bodies, __global body_span *spans,
                             __global const pair_word *words, __global contact *contacts,
                             __global uint *lists, __global uint *claims,
                             __global state_slice *state, uint i, uint first_scene)
{
    __local uint counts[MOST_ITEMS], verdicts[MAX_SWEEPS + 1], last_level;
    __global scene_state *scene = scenes + first_scene + get_group_id(0);
    const bool runs = all.count && !scene->is_implicit && i < scene->taken;
    const bool solves = runs && !scene->strayed && !scene->trouble;
    const uint first = solves ? scene->first_pair : 0, end = solves ? scene->end_pair : 0;
    const float substep = solves ? scene->substep : 1.0f,
                tolerance = solves ? scene->tolerance : 0.0f;
    for (uint sweep = get_local_id(0); sweep <= MAX_SWEEPS; sweep += get_local_size(0))
        verdicts[sweep] = 0;
    __global uint *list = lists + 3 * (size_t)first, *ranks = list + 2 * (end - first);
    const roster active = {contacts, list, list + (end - first),
                           list_active(words, first / WORD_PAIRS, end / WORD_PAIRS, list, counts)};
    const uint levels = sort_into_levels(active, ranks, state, claims, &last_level);

    uint verdict = UNSETTLED;
    float moved = 0.0f;
    for (uint sweep = 0; sweep <= MAX_SWEEPS && verdict; sweep++) {
        uint own = 0;
        moved = 0.0f;
        for (uint level = 0; level < levels; level++) {
            FOR_EACH_LISTED (k, active)
                if (ranks[k] == level)
                    own |= sweep_face(active, k, sweep, state, substep, tolerance, &moved);
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
        if (own)
            atomic_or(&verdicts[sweep], own);
        barrier(CLK_LOCAL_MEM_FENCE);
        verdict = verdicts[sweep];
    }

    FOR_EACH_LISTED (k, active) {
        __global contact *c = contacts + list[k];
        if (c->lag > 0.0f)
            note_load(c, substep);
        if (largest3(spread_point(c->force)) == 0.0f)
            continue;
        add_impulse(c, i == 0 && scene->is_first ? scene->first_kick : substep);
        FOR_EACH_NODE (n, c)
            correct_slot(state, c->node[n], false, substep);
        FOR_EACH_SPIN (side, c)
            correct_slot(state, c->spin[side], true, substep);
    }
    if (moved > 0.0f)
        atomic_max(&scene->residual, as_uint(moved));
    if (solves && !has_turns_left(levels + 2))
        note_trouble(scene, TROUBLE_CUT_SHORT, NOTHING);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (!runs || get_local_id(0) != 0)
        return;
    scene->clock = clock_of(scene);
    scene->surge = 0;
    if (verdict & IN_DOUBT)
        note_trouble(scene, TROUBLE_NO_ROOM, NOTHING);
    if (!solves || scene->trouble || i + 1 == scene->count)
        stop_scene(scene, solves ? i + 1 : i, bodies, spans);
}
