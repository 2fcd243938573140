/* Rigid bodies and contacts in an implicit substep.
 *
 * Contact is an augmented Lagrangian. At u, a contact's force is its last one, less a stiffness
 * times what J u falls short by, cut back to Coulomb's cone. The linear solve sees the derivative
 * of that, and the force that it arrives at is the next iterate's last one. The stiffness changes
 * how fast this converges, and not what to. */
#include "dynamics/contact.h"
#include "dynamics/drive.h"
#include "dynamics/newton.h"

/* A contact gives so much of what a vertex does, and is so many times as stiff as a rigid body's
 * inertia. Conjugate gradients pay for stiffness, which they hardly notice among rigid bodies. */
#define SOFT_GIVE 0.25f
#define RIGID_STIFFNESS 64.0f
/* A sliding contact resists a change of speed by this share of how it resists one of direction. */
#define SLIDING_GRIP 0x1p-6f
/* A line search ends where the slope is this share of what it was. */
#define FLAT_SLOPE 0x1p-4f

enum {
    LINE_COLUMNS = 64, /* of contacts, each summed in order */
    BISECTIONS = 20
};

static inline void track_rigid(__global track_slice *tracks, __global const body_facts *body,
                               __global newton_state *newton, __global scene_state *scene,
                               placement start, placement to, vec3 move, vec3 turn)
{
    const uint slot = body->first_slot;
    const float movable = body->kind & BODY_MOVABLE ? 1.0f : 0.0f;
    if (newton->action != NEWTON_MOVE) {
        store_placement(QUAD(tracks, past, slot), start, 0.0f);
        store_placement(QUAD(tracks, from, slot), start, movable);
    } else if (newton->blend > 0.0f) {
        const placement from = load_placement(QUAD(tracks, from, slot)),
                        old = load_placement(QUAD(tracks, to, slot));
        const float left = 1.0f - newton->blend;
        const placement between = {along3(old.centre, sub3(from.centre, old.centre), left),
                                   blend_corners(from.rotation, old.rotation, left)};
        store_placement(QUAD(tracks, from, slot), between, movable);
    }
    store_placement(QUAD(tracks, to, slot), to, 0.0f);
    store_points(QUAD(tracks, move, slot), move);
    store_points(QUAD(tracks, move, slot + SPIN_SLOT), turn);
    if (body->kind & BODY_MOVABLE)
        raise_to(&newton->travel, way_between(start, to, spread_point(newton->way), body->radius));
    if (body_leaves_ball(tracks, body, to, spread_point(scene->drifted)))
        atomic_or(&scene->strayed, 1U);
}

static inline void set_node(__global node_slice *nodes, uint v, float weight, float mass, mat3 own)
{
    *ROW(nodes, weight, v) = weight;
    *ROW(nodes, mass, v) = mass;
    store_symmetric(ROWS(nodes, own, v), own);
}

/* A body that nothing touches gets the angular momentum that its equation asks for, and so keeps it
 * exactly. */
static inline void accept_rigid(__global state_slice *state, __global const body_facts *body,
                                __global const newton_state *newton,
                                __global const node_slice *nodes, __global const body_span *span,
                                vec3 move, vec3 turn, vec3 spin, vec3 momentum)
{
    const uint slot = body->first_slot;
    store_shift(state, slot, add_fine(load_shift(state, slot), move));
    store_shift(state, slot + SPIN_SLOT, add_fine(load_shift(state, slot + SPIN_SLOT), turn));
    if (!(body->kind & BODY_MOVABLE))
        return;
    if (largest3(load_shift(state, slot + SPIN_SLOT).high) > LONGEST_TURN) {
        const fine3 none = {zero3(), zero3()};
        store_base(state, slot, normalised(orientation_of(state, slot)));
        store_shift(state, slot + SPIN_SLOT, none);
    }
    if (body->kind & BODY_DRIVEN)
        momentum = zero3();
    else if (*ROW(nodes, first_end, slot) == NOTHING)
        momentum = scale3(coasting(newton, state, slot + BASE_SLOT),
                          divide(newton->per_time, newton->per_time + span->damping));
    accept_slot(state, slot, move,
                flush3(scale3(velocity_after(newton, state, slot, move), newton->kept), 0x1p-40f));
    accept_slot(state, slot + SPIN_SLOT, turn, flush3(scale3(spin, newton->kept), 0x1p-40f));
    accept_slot(state, slot + BASE_SLOT, zero3(), flush3(scale3(momentum, newton->kept), 0x1p-60f));
}

/* The force on a driven body's centre or spin, and its block. */
static inline void balance_tugged(__global newton_slice *iterates, __global node_slice *nodes,
                                  __global const newton_state *newton,
                                  __global const body_span *span, __global const state_slice *state,
                                  uint v, vec3 move, tug t, float inertia)
{
    const vec3 velocity = velocity_after(newton, state, v, move);
    const vec3 last = scale3(load_velocity(state, v).high, newton->kept);
    const float damping = t.damping * newton->kept;
    const vec3 pull = along3(along3(t.pull, along3(move, last, -newton->time), -t.stiffness),
                             sub3(velocity, last), -damping);
    STORE3(
        iterates, force, v,
        flush3(along3(pull, resistance(newton, span, state, v, velocity), inertia), LEAST_FORCE));
    const float block = inertia * inertia_rate(newton, span) + t.stiffness + damping * newton->rate;
    *ROW(nodes, mass, v) = v % SLICE == CENTRE_SLOT ? block : 0.0f;
    store_symmetric(ROWS(nodes, own, v), diagonal33(block));
}

/* Its contacts have borne what its other forces leave. They add to the momentum of other bodies as
 * the scheme has it, so the last substep's share is kept, in gains that nothing else uses. */
static inline void tally_balance(__global state_slice *state, __global const newton_slice *iterates,
                                 __global const newton_state *newton, __global const drive *d)
{
    for (uint k = 0; k < 2; k++) {
        const uint spare = d->slot + BASE_SLOT + 1 + k;
        const vec3 sum = d->tally == TALLY_ANEW ? zero3() : tally_of(state, d->slot, k);
        const vec3 gain =
            flush3(along3(scale3(LOAD3(state, last_gain, spare), newton->of_gain),
                          LOAD3(iterates, force, d->slot + k), -divide(1.0f, newton->per_time)),
                   0x1p-80f);
        STORE3(state, last_gain, spare, gain);
        store_with(QUAD(state, pushed, d->slot + TALLY_SLOT + k), flush3(add3(sum, gain), 0x1p-80f),
                   0.0f);
    }
}

/* One element for each body: does for a posed one what place_vertices() and balance_nodes() do.
 * The inertia turns with the iterate, which gives the gyroscopic torque. */
__kernel void place_rigids(range all, __global const body_facts *bodies,
                           __global const body_span *spans, __global newton_state *newtons,
                           __global scene_state *scenes, __global state_slice *state,
                           __global newton_slice *iterates, __global node_slice *nodes,
                           __global float4 *moves, __global const float4 *solution,
                           __global track_slice *tracks, __global const drive *drives)
{
    FOR_EACH (b, all) {
        __global const body_facts *body = bodies + b;
        __global newton_state *newton = newtons + body->scene;
        if (!(body->kind & BODY_POSED) || newton->action == NEWTON_IDLE)
            continue;
        const uint slot = body->first_slot, spin_slot = slot + SPIN_SLOT;
        const bool is_free = body->kind & BODY_MOVABLE, accepts = newton->action == NEWTON_ACCEPT;
        const vec3 move = accepts
                              ? load_points(moves + slot)
                              : next_move(newton, state, iterates, moves, solution, slot, is_free);
        const vec3 turn =
            accepts ? load_points(moves + spin_slot)
                    : next_move(newton, state, iterates, moves, solution, spin_slot, is_free);
        const placement start = placement_of(state, slot);
        const placement to = {add3(start.centre, move),
                              rotation_of(turned(load_base(state, slot),
                                                 add3(load_shift(state, spin_slot).high, turn)))};
        const corners inertia = turn_tensor(body->inertia, to.rotation, 1.0f);
        const vec3 spin = velocity_after(newton, state, spin_slot, turn),
                   momentum = apply(inertia, spin);
        if (accepts) {
            if (body->kind & BODY_DRIVEN && drives[b].tally != TALLY_NONE)
                tally_balance(state, iterates, newton, drives + b);
            accept_rigid(state, body, newton, nodes, spans + b, move, turn, spin, momentum);
            continue;
        }
        track_rigid(tracks, body, newton, scenes + body->scene, start, to, move, turn);
        if (!is_free)
            continue;
        const float mass = divide(1.0f, body->mobility), rate = inertia_rate(newton, spans + b);
        const vec3 acceleration = add3(
            spread_point(spans[b].gravity),
            resistance(newton, spans + b, state, slot, velocity_after(newton, state, slot, move)));
        STORE3(iterates, force, slot, flush3(scale3(acceleration, mass), LEAST_FORCE));
        STORE3(
            iterates, force, spin_slot,
            flush3(resistance(newton, spans + b, state, slot + BASE_SLOT, momentum), LEAST_FORCE));
        set_node(nodes, slot, 1.0f, mass * rate, diagonal33(mass * rate));
        set_node(nodes, spin_slot, body->radius * body->radius, 0.0f,
                 scale33(make33(inertia.a, inertia.b, inertia.c), rate));
        if (!(body->kind & BODY_DRIVEN))
            continue;
        const drive_time time = {0.0f, newton->time, newton->kept};
        const tugs t = tugs_on(b, drives, state, time);
        balance_tugged(iterates, nodes, newton, spans + b, state, slot, move, t.moving, mass);
        balance_tugged(iterates, nodes, newton, spans + b, state, spin_slot, turn, t.turning,
                       body->inertia[0]);
    }
}

#define MOVE_OF(slot) load_points(moves + (slot))

/* Whether the contact will stop a motion that was under way. BDF2 would send half of that back,
 * which suits only elastic solids. */
static inline bool is_impact(__global const contact *c, __global const state_slice *state,
                             __global const float4 *moves, __global const node_slice *nodes,
                             __global const newton_state *newton)
{
    bool matters = newton->is_inelastic;
    for (uint side = 0; side < 2; side++)
        matters |= c->spin[side] != NOTHING && *ROW(nodes, weight, c->spin[side]) > 0.0f;
    if (!matters)
        return false;
#define VELOCITY_OF(slot) load_velocity(state, slot).high
    const vec3 normal = spread_point(c->normal);
    vec3 move, velocity;
    RELATIVE_MOVE(velocity, c, VELOCITY_OF);
    if (c->kind != CONTACT_TOUCH || dot3(normal, velocity) * newton->time > -0.125f * c->distance)
        return false;
    RELATIVE_MOVE(move, c, MOVE_OF);
    return dot3(normal, move) < c->least || largest3(spread_point(c->force)) > 0.0f;
}

/* One group for each scene: lists its active contacts, and adds up its tiles' sums. */
__kernel void survey_scenes(range all, __global const scene_state *scenes,
                            __global const solve_state *solves, __global newton_state *newtons,
                            __global const pair_word *words, __global const contact *contacts,
                            __global uint *lists, __global const state_slice *state,
                            __global const float4 *moves, __global const node_slice *nodes,
                            __global float *sums, uint adds_up)
{
    __local uint counts[MOST_ITEMS];
    const uint own = (uint)get_group_id(0);
    __global newton_state *newton = newtons + own;
    const bool runs =
        all.count && (newton->action == NEWTON_START || newton->action == NEWTON_MOVE);
    const uint first = runs ? scenes[own].first_pair : 0, end = runs ? scenes[own].end_pair : 0;
    const uint count =
        list_active(words, first / WORD_PAIRS, end / WORD_PAIRS, lists + first, counts);
    bool is_struck = false;
    FOR_EACH_SHARED(k, 0, runs && newton->kept > 0.0f ? count : 0)
    is_struck = is_struck || is_impact(contacts + lists[first + k], state, moves, nodes, newton);
    if (is_struck)
        atomic_or(&newton->is_struck, 1U);
    const uint first_tile = runs && adds_up ? solves[own].first_tile : 0,
               end_tile = runs && adds_up ? solves[own].end_tile : 0;
    fold_sums(sums, first_tile, end_tile);
    if (!runs || get_local_id(0) != 0)
        return;
    newton->active = count;
    if (!adds_up)
        return;
    const float8 total = add_up(sums, first_tile, end_tile);
    newton->slope = total.s0, newton->correction = total.s1;
    newton->motion = total.s2, newton->shift = total.s3;
    newton->speed = total.s4, newton->bend = total.s5;
}

static inline uint scene_of_coupling(__global const solve_state *solves, uint count, uint i)
{
    uint low = 0, high = count - 1;
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (solves[middle].end_coupling <= i)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline float size_of(vec3 a)
{
    return root(dot3(a, a) + 0x1p-120f);
}

static inline float give_along(__global const node_slice *nodes, uint v, vec3 direction)
{
    return dot3(direction, apply33(load_symmetric(ROWS(nodes, give, v)), direction));
}

/* Copies J for the nodes that can move, and returns the contact's stiffness, or 0 if none can. That
 * of a very stiff body's vertex is held to a rigid body's: times rounding, more would be a force.
 */
static inline float couple_nodes(__global coupling *made, __global const contact *c,
                                 __global const node_slice *nodes, float firmness)
{
    const vec3 normal =
        c->kind == CONTACT_TIE ? spread3(0.6f, 0.6f, 0.6f) : spread_point(c->normal);
    const float as_rigid = divide(1.0f, RIGID_STIFFNESS * firmness);
    float give = 0.0f;
    uint count = 0;
    for (uint k = 0; k < c->node_count; k++) {
        const uint v = c->node[k];
        const float weight = *ROW(nodes, weight, v);
        if (c->weight[k] == 0.0f || weight == 0.0f)
            continue;
        made->node[count] = v;
        made->weight[count++] = c->weight[k];
        const bool is_centre = v + SPIN_SLOT == c->spin[0] || v + SPIN_SLOT == c->spin[1];
        /* A vertex's weight is about its share of its body's mass. */
        give += c->weight[k] * c->weight[k] *
                greater(divide(weight * as_rigid, *ROW(nodes, mass, v)),
                        is_centre ? 0.0f : give_along(nodes, v, normal) * SOFT_GIVE);
    }
    for (uint side = 0; side < 2; side++) {
        if (c->spin[side] == NOTHING || *ROW(nodes, weight, c->spin[side]) == 0.0f)
            continue;
        const vec3 arm = spread_point(c->arm[side]);
        made->node[CONTACT_NODES + side] = c->spin[side];
        store_points((__global float4 *)made->arm[side], arm);
        give += as_rigid * give_along(nodes, c->spin[side], cross3(arm, normal));
    }
    made->count = count;
    /* A light body may bear a heavy one, of which its own blocks know nothing. */
    const float load = size_of(spread_point(c->force));
    return count ? greater(divide(1.0f, give + 0x1p-60f), divide(8.0f * load, c->distance)) : 0.0f;
}

static inline void uncouple(__global coupling *made)
{
    made->count = 0;
    for (uint k = 0; k < COUPLING_ENDS; k++)
        made->node[k] = NOTHING;
}

/* The contact's force, once J u has changed by so much more. Coulomb's limit follows the last
 * normal force, so that the force is the gradient of a convex energy. */
static inline vec3 force_after(__global const grip *g, vec3 change)
{
    const vec3 normal = spread_point(g->normal);
    const vec3 wanted = along3(spread_point(g->wanted), change, -g->stiffness);
    if (g->limit < 0.0f)
        return g->limit == TIE_LIMIT ? wanted : scale3(normal, dot3(wanted, normal));
    const float push = dot3(wanted, normal);
    const vec3 sideways = flush3(along3(wanted, normal, -push), LEAST_FORCE);
    const float squared = dot3(sideways, sideways);
    return along3(scale3(normal, greater(push, 0.0f)), sideways,
                  squared > g->limit * g->limit ? divide(g->limit, root(squared)) : 1.0f);
}

/* Minus its derivative by J u. */
static inline mat3 stiffness_of(__global const grip *g)
{
    const vec3 normal = spread_point(g->normal), wanted = spread_point(g->wanted);
    if (g->limit < 0.0f)
        return g->limit == TIE_LIMIT ? diagonal33(g->stiffness)
                                     : scale33(outer33(normal, normal), g->stiffness);
    const float push = dot3(wanted, normal);
    const vec3 sideways = flush3(along3(wanted, normal, -push), LEAST_FORCE);
    const float size = size_of(sideways);
    const mat3 head_on = outer33(normal, normal);
    mat3 across = sub33(diagonal33(1.0f), head_on);
    if (size > g->limit) {
        const vec3 way = scale3(sideways, divide(1.0f, size));
        across = scale33(along33(across, outer33(way, way), SLIDING_GRIP - 1.0f),
                         divide(g->limit, size));
    }
    return scale33(along33(across, head_on, push > 0.0f ? 1.0f : 0.0f), g->stiffness);
}

/* One element for each active contact of the scenes that solve: makes its coupling, and notes how
 * far it is from being met. */
__kernel void grip_contacts(range all, __global const scene_state *scenes, uint scene_count,
                            __global solve_state *solves, __global newton_state *newtons,
                            __global const contact *contacts, __global const uint *lists,
                            __global const node_slice *nodes, __global const float4 *moves,
                            __global coupling *couplings, __global grip *grips)
{
    FOR_EACH (i, all) {
        const uint scene = scene_of_coupling(solves, scene_count, i);
        const uint pair = lists[scenes[scene].first_pair + i - solves[scene].first_coupling];
        __global const contact *c = contacts + pair;
        __global coupling *made = couplings + i;
        __global grip *g = grips + i;
        vec3 move;
        RELATIVE_MOVE(move, c, MOVE_OF);
        const bool is_tie = c->kind == CONTACT_TIE, is_rail = c->kind == CONTACT_RAIL;
        const vec3 last = spread_point(c->force), normal = spread_point(c->normal);
        const vec3 shortfall = sub3(scale3(normal, is_tie ? 1.0f : c->least), move);
        const float pushed = is_tie ? 0.0f : greater(dot3(last, normal), 0.0f);
        made->scene = scene;
        uncouple(made);
        const float k = couple_nodes(made, c, nodes, newtons[scene].firmness);
        g->pair = pair;
        g->stiffness = k;
        g->limit = is_tie    ? TIE_LIMIT
                   : is_rail ? RAIL_LIMIT
                             : flush(c->friction * pushed, LEAST_FORCE);
        store_point(g->normal, normal);
        store_point(g->wanted, flush3(along3(last, shortfall, k), LEAST_FORCE));

        const float miss =
            is_tie    ? largest3(shortfall)
            : is_rail ? magnitude(dot3(shortfall, normal))
                      : magnitude(greater(dot3(shortfall, normal), -divide(pushed, k + 0x1p-60f)));
        if (k > 0.0f && miss > LEAST_MOVE) {
            atomic_max(&newtons[scene].miss, as_uint(miss));
            atomic_max(&newtons[scene].missed, as_uint(divide(miss, c->distance)));
        }
        const mat3 stiffness = stiffness_of(g);
        float balance = 0.0f;
        if (trace33(stiffness) == 0.0f)
            uncouple(made);
        for (uint end = 0; end < made->count; end++)
            balance += made->weight[end];
        if (magnitude(balance) > 0x1p-12f)
            atomic_or(&solves[scene].is_anchored, 1U);
        store_points((__global float4 *)made->pull, flush3(force_after(g, zero3()), LEAST_FORCE));
        store_points((__global float4 *)made->stiffness[0], flush3(stiffness.x, 0x1p-60f));
        store_points((__global float4 *)made->stiffness[1], flush3(stiffness.y, 0x1p-60f));
        store_points((__global float4 *)made->stiffness[2], flush3(stiffness.z, 0x1p-60f));
    }
}

/* One element for each coupling of the last solve: what that does to its contact. */
__kernel void follow_contacts(range all, __global const newton_state *newtons,
                              __global const coupling *couplings, __global grip *grips,
                              __global const float4 *solution, __global const contact *contacts)
{
    FOR_EACH (i, all) {
        __global grip *g = grips + i;
        if (!newtons[couplings[i].scene].takes_forces)
            continue;
        vec3 change;
#define SOLUTION_AT(slot) load_points(solution + (slot))
        RELATIVE_MOVE(change, contacts + g->pair, SOLUTION_AT);
        change = flush3(change, LEAST_MOVE);
        store_point(g->change, change);
        g->slope = flush(dot3(force_after(g, zero3()), change), 0x1p-110f);
        g->curve = flush(dot3(apply33(stiffness_of(g), change), change), 0x1p-110f);
    }
}

/* One group for each scene: shortens its step to where the energy is least, by bisection on the
 * slope. That is the solve's own, but for contacts that close, open, stick or slip on the way. */
__kernel void search_lines(range all, __global newton_state *newtons,
                           __global const solve_state *solves, __global const grip *grips)
{
    __local float columns[LINE_COLUMNS];
    __global newton_state *newton = newtons + get_group_id(0);
    __global const solve_state *solve = solves + get_group_id(0);
    bool runs = all.count && newton->takes_forces && solve->end_coupling > solve->first_coupling;
    const bool writes = runs && get_local_id(0) == 0;
    float low = 0.0f, high = runs ? newton->advance : 0.0f, advance = high;
    for (uint turn = 0; turn < BISECTIONS && runs; turn++) {
        FOR_EACH_SHARED(column, 0, LINE_COLUMNS)
        {
            float sum = 0.0f;
            for (uint i = solve->first_coupling + column; i < solve->end_coupling;
                 i += LINE_COLUMNS) {
                __global const grip *g = grips + i;
                const vec3 change = spread_point(g->change);
                sum += g->slope - advance * g->curve -
                       dot3(force_after(g, scale3(change, advance)), change);
            }
            columns[column] = flush(sum, 0x1p-110f);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        float slope = (advance - 1.0f) * solve->work;
        for (uint column = 0; column < LINE_COLUMNS; column++)
            slope += columns[column];
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        runs = (turn == 0 ? slope : magnitude(slope)) > FLAT_SLOPE * solve->work;
        low = slope < 0.0f ? advance : low;
        high = slope < 0.0f ? high : advance;
        advance = runs ? 0.5f * (low + high) : advance;
    }
    if (!writes)
        return;
    /* The forces after a step that was cut short are no better than those before it. */
    newton->takes_forces = advance > 0.7f * newton->advance || newton->action == NEWTON_ACCEPT;
    newton->advance = advance;
}

/* One element for each coupling of the last solve: its contact takes the force that was found. */
__kernel void update_contacts(range all, __global const newton_state *newtons,
                              __global const coupling *couplings, __global const grip *grips,
                              __global contact *contacts)
{
    FOR_EACH (i, all) {
        __global const newton_state *newton = newtons + couplings[i].scene;
        __global const grip *g = grips + i;
        if (!newton->takes_forces)
            continue;
        __global contact *c = contacts + g->pair;
        vec3 force = along3(spread_point(g->wanted), spread_point(g->change),
                            -g->stiffness * newton->advance);
        if (c->kind == CONTACT_TOUCH)
            force = clamp_to_cone(force, spread_point(c->normal), c->friction);
        else if (c->kind == CONTACT_RAIL)
            force = force_after(g, scale3(spread_point(g->change), newton->advance));
        store_point(c->force, flush3(force, 0x1p-50f));
        if (newton->action == NEWTON_ACCEPT)
            add_impulse(c, newton->duration);
    }
}
