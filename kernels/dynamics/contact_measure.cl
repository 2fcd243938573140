/* Turning pairs into contacts, and proving that nothing has crossed.
 *
 * A pair is measured as far along its way from `from` to `to` as it is free. That is mostly at the
 * end, where it does not catch on the seams of a flat mesh; and otherwise just before it hits. */
#include "common/launch.h"
#include "dynamics/bond.h"
#include "dynamics/screen.h"

/* A gap that is short opens by at most this many thicknesses a second, when nothing else moves. */
#define OPENING (2.0f * EASING)

/* A new contact's load is not averaged for a lag for each so many thicknesses that it would close
 * in a lag, and for at most so many lags. */
#define GENTLE 2.0f
#define LONGEST_IMPACT 4.0f

static inline vec3 partway(vec3 from, vec3 to, float share)
{
    return along3(to, sub3(from, to), 1.0f - share);
}

/* Fills in J and the point. */
INLINED void link_contact(__global contact *c, scope s, const reading *r)
{
    vec3 point = zero3();
    uint count = 0;
#pragma unroll
    for (uint k = 0; k < 4; k++) {
        const uint side = side_in(s, k);
        if (side == 0)
            point = along3(point, partway(point_at(s, FROM, k), point_at(s, TO, k), r->share),
                           r->weight[k]);
        if (s.couple->slot[side] == NOTHING) {
            c->node[count] = s.pair->point[k];
            c->weight[count++] = r->weight[k];
        }
    }
    for (uint side = 0; side < 2; side++) {
        const uint slot = s.couple->slot[side];
        c->spin[side] = slot == NOTHING ? NOTHING : slot + SPIN_SLOT;
        if (slot == NOTHING)
            continue;
        /* Both sides are pushed at the one point, so that the torques balance. */
        const vec3 centre = partway(load_points(track_at(s, FROM, slot)),
                                    load_points(track_at(s, TO, slot)), r->share);
        const vec3 arm =
            side ? sub3(add3(centre, spread_point(s.couple->apart)), point) : sub3(point, centre);
        store_point(c->arm[side], flush3(arm, 0x1p-40f));
        c->node[count] = slot;
        c->weight[count++] = side ? -1.0f : 1.0f;
    }
    c->node_count = count;
    store_point(c->point, flush3(point, 0x1p-40f));
}

/* An implicit substep keeps angular momentum if torques balance about where it started. */
static inline void balance_torques(__global contact *c, scope s, float share)
{
    if (c->spin[0] == NOTHING || c->spin[1] == NOTHING ||
        track_at(s, FROM, s.couple->slot[1])->w == 0.0f)
        return;
    vec3 arm = spread_point(c->arm[1]);
    for (uint side = 0; side < 2; side++) {
        const uint slot = s.couple->slot[side];
        const vec3 centre = partway(load_points(track_at(s, FROM, slot)),
                                    load_points(track_at(s, TO, slot)), share);
        arm = along3(arm, sub3(centre, load_points(track_at(s, PAST, slot))), side ? -1.0f : 1.0f);
    }
    store_point(c->arm[1], flush3(arm, 0x1p-40f));
}

/* Fills in all that a solver reads, but for the force. */
INLINED void activate(__global contact *c, scope s, const reading *r, float substep, bool implicit,
                      bool is_new)
{
    link_contact(c, s, r);
    if (implicit)
        balance_torques(c, s, r->share);
#define MOVE_OF(slot) load_points(QUAD(s.tracks, move, slot))
    vec3 move;
    RELATIVE_MOVE(move, c, MOVE_OF);
    const vec3 normal = flush3(r->normal, 0x1p-30f);
    const float touching = s.couple->touching;
    /* What the distance gains beyond the move along the normal. As much as rounding would make
     * bodies hum, and so would opening a gap that is short by no more. */
    const float bend = r->ahead - r->before - dot3(normal, move);
    const float depth = greater(r->kept - r->before - touching, 0.0f);
    const float opening = lesser(greater(0.1f, lesser(OPENING * substep, 0.5f)) * depth,
                                 OPENING * s.couple->thickness * substep + 0.1f * way_of(move));
    c->least = flush((r->before > r->kept ? r->kept - r->before : opening) -
                         (magnitude(bend) > 0.5f * touching ? bend : 0.0f),
                     0x1p-50f);
    c->kind = CONTACT_TOUCH;
    store_point(c->normal, normal);
    c->friction = s.couple->friction;
    c->lag = s.couple->lag;
    if (implicit || is_new) {
        const float closing = implicit ? 0.0f : greater(-dot3(normal, move), 0.0f);
        const float hardness = divide(closing * c->lag, GENTLE * s.couple->thickness * substep);
        c->load.mean = 0.0f;
        c->load.age = flush(-c->lag * lesser(hardness, LONGEST_IMPACT), 0x1p-40f);
    }
    c->distance =
        s.couple->field ? greater(r->distance, 0.5f * r->kept) : greater(r->distance, touching);
    c->gap = r->distance - r->kept;
    c->owner = s.pair->face[0];
}

INLINED float odometers_of(scope s)
{
    float sum = 0.0f;
#pragma unroll
    for (uint k = 0; k < 4; k++)
        sum += track_at(s, TO, slot_in(s, k))->w;
    return sum;
}

/* Whether the scene's pairs are measured at explicit substep i, which is NOTHING after a run. */
static inline bool is_measured(__global const scene_state *scene, uint i, bool implicit)
{
    if (scene->count == 0 || scene->is_implicit != implicit)
        return false;
    if (implicit)
        return !scene->strayed;
    return i == NOTHING ? scene->taken == scene->count : i < scene->taken;
}

/* A contact that has just become active starts with no force. */
static inline void set_activity(__global pair_word *words, __global contact *c, uint p, bool acts,
                                bool was_active)
{
    __global pair_word *word = words + p / WORD_PAIRS;
    const uint bit = 1U << p % WORD_PAIRS;
    if (acts != was_active)
        atomic_xor(&word->active, bit);
    if (!acts || was_active)
        return;
    store_point(c->force, zero3());
    if (!(atomic_or(&word->summed, bit) & bit)) {
        store_point(c->impulse, zero3());
        store_point(c->moment, zero3());
    }
}

/* Measures a pair that its screen has not cleared. Returns how far its sides may close before it
 * need be looked at again. */
INLINED float measure_pair(uint p, __global pair *pairs, __global const couple *couples,
                           __global const track_slice *tracks, __global const float4 *rigid_points,
                           __global pair_word *words, __global contact *contacts,
                           __global screen *screens, __global const bond *bonds,
                           __global scene_state *scene, uint i, bool implicit)
{
    const scope s = scope_of(pairs + p, couples + pairs[p].couple, tracks, rigid_points);
    const float odometers = s.couple->tie ? 0.0f : odometers_of(s);
    const float asleep = s.pair->wake - odometers * (1.0f + 0x1p-20f);
    if (!implicit && asleep > 0.0f)
        return 0.5f * asleep;

    __global contact *c = contacts + p;
    const bool was_active = pairs[p].wake == ACTIVE,
               only_checks = !implicit && (i == NOTHING || scene->strayed);
    if (s.couple->tie) {
        __global const bond *b = bonds + s.pair->point[0];
        const bool acts = can_give_way(b, tracks);
        if (only_checks)
            return 0.0f;
        pairs[p].wake = acts ? ACTIVE : 0.0f;
        set_activity(words, c, p, acts, was_active);
        if (b->kind == CONTACT_RAIL)
            activate_rail(c, b, s.couple, tracks, scene->substep, implicit);
        else
            activate_bond(c, b, s.couple, tracks, scene->substep, implicit);
        c->owner = ~s.pair->face[0];
        return 0.0f;
    }
    const bool holds = implicit && was_active && largest3(spread_point(c->force)) > 0.0f;
    const float near = (holds ? HELD_WITHIN : ACTIVE_WITHIN) * s.pair->kept;
    reading r = s.couple->field ? read_solid(s, was_active ? c : 0, near, implicit, only_checks)
                                : read_features(s, near, implicit, only_checks);
    if (r.trouble)
        note_trouble(scene, r.trouble, s.pair->couple);
    if (only_checks)
        return 0.0f;
    if (implicit && r.share < 1.0f)
        atomic_min(&scene->share, as_uint(r.share));
    if (r.acts) {
        const float share = movable_share(s, r.weight);
        const float age = scene->age + (float)(scene->done + i + 1) * scene->substep;
        r.kept = (share < 0.999f ? share : 1.0f) * s.pair->kept *
                 lesser(s.couple->eased + EASING * age, 1.0f);
        r.acts = !is_pinned(share, s.pair->kept, s.couple->touching);
        if (implicit && !r.acts && r.share < 1.0f)
            note_trouble(scene, TROUBLE_PINNED, s.pair->couple);
    }

    pairs[p].wake = r.acts ? ACTIVE : greater(odometers + r.room, 0.0f);
    set_screen(screens + p, s, &r);
    set_activity(words, c, p, r.acts, was_active);
    if (r.acts)
        activate(c, s, &r, scene->substep, implicit, !was_active);
    return 0.0f;
}

/* One element for each pair from `first`, which starts a word. Under the explicit integrator, it
 * also checks the substep before substep i. Under the implicit one, it lowers the scene's free
 * share. */
__kernel void measure_contacts(range all, __global pair *pairs, __global const couple *couples,
                               __global const track_slice *tracks,
                               __global const float4 *rigid_points, __global scene_state *scenes,
                               __global pair_word *words, __global contact *contacts,
                               __global screen *screens, __global const bond *bonds, uint i,
                               uint implicit, uint first)
{
    /* A work-item that has whole words to itself can pass them by. */
    const bool by_words = get_local_size(0) == 1 && all.work % WORD_PAIRS == 0;
    float least = FLT_MAX;
    FOR_EACH (k, all) {
        const uint p = first + k;
        __global pair_word *word = words + p / WORD_PAIRS;
        __global scene_state *scene = scenes + word->scene;
        if (!by_words || p % WORD_PAIRS == 0) {
            least = FLT_MAX;
            if (!is_measured(scene, i, implicit) ||
                (by_words && !implicit && clock_of(scene) < word->due)) {
                k += by_words ? WORD_PAIRS - 1 : 0;
                continue;
            }
        }
        const float room = room_at(screens + p, tracks, implicit);
        least = lesser(least, room >= 0.0f
                                  ? room
                                  : measure_pair(p, pairs, couples, tracks, rigid_points, words,
                                                 contacts, screens, bonds, scene, i, implicit));
        if (by_words && p % WORD_PAIRS == WORD_PAIRS - 1)
            word->due = implicit ? 0.0f : (clock_of(scene) + 0.5f * least) * (1.0f - 0x1p-21f);
    }
}

/* One element for each word of pairs: takes their sums. Those of bonds wait for the end of a span:
 * they decide how an overlap ends, and where runs end depends on the other scenes. */
__kernel void sum_impulses(range all, __global pair_word *words, __global contact *contacts,
                           __global word_sums *sums, __global const scene_state *scenes)
{
    FOR_EACH (w, all) {
        vec3 impulse = zero3(), moment = zero3();
        __global const scene_state *scene = scenes + words[w].scene;
        const bool waits = words[w].has_bonds && scene->taken < scene->left;
        for (uint left = waits ? 0 : words[w].summed; left; left &= left - 1) {
            __global contact *c = contacts + w * WORD_PAIRS + lowest_bit(left);
            impulse = add3(impulse, spread_point(c->impulse));
            moment = add3(moment, spread_point(c->moment));
            store_point(c->impulse, zero3());
            store_point(c->moment, zero3());
        }
        words[w].summed = waits ? words[w].summed : words[w].active;
        store_point(sums[w].impulse, impulse);
        store_point(sums[w].moment, moment);
    }
}
