/* Turning pairs into contacts, and proving that nothing has crossed.
 *
 * A pair is measured as far along its way from `from` to `to` as it is free. That is mostly at the
 * end, where it does not catch on the seams of a flat mesh; and otherwise just before it hits. */
#include "common/launch.h"
#include "dynamics/bond.h"
#include "dynamics/solid.h"

/* A gap that is short opens by at most this many thicknesses a second, when nothing else moves. */
#define OPENING (2.0f * EASING)
/* A move is free until it has closed a pair to this share of its distance, or of what it keeps. */
#define NEAREST 0.3f

enum {
    PAST = 0,
    FROM = SLICE,
    TO = 2 * SLICE
};

/* All that is needed to place a pair's points. */
typedef struct scope {
    __global const pair *pair;
    __global const couple *couple;
    __global const track_slice *tracks;
    __global const float4 *rigid_points;
    uint sides, posed; /* a bit for each point: whether it is of side 1, and of a posed body */
    uint4 slots;       /* that move them */
} scope;

INLINED scope scope_of(__global const pair *p, __global const couple *c,
                       __global const track_slice *tracks, __global const float4 *rigid_points)
{
    const uint sides = c->field ? 8U : p->feature < 3 ? 14U : p->feature < FIRST_EDGES ? 1U : 12U;
    const uint posed =
        (c->slot[0] == NOTHING ? 0 : 15U ^ sides) | (c->slot[1] == NOTHING ? 0 : sides);
#define SLOT_OF(k) (posed >> (k)&1U ? c->slot[sides >> (k)&1U] : p->point[k])
    const scope s = {p,
                     c,
                     tracks,
                     rigid_points,
                     sides,
                     posed,
                     (uint4)(SLOT_OF(0), SLOT_OF(1), SLOT_OF(2), SLOT_OF(3))};
    return s;
}

INLINED __global const float4 *track_at(scope s, uint moment, uint slot)
{
    return QUAD(s.tracks, past, slot) + moment;
}

INLINED uint side_in(scope s, uint k)
{
    return s.sides >> k & 1U;
}

INLINED uint slot_in(scope s, uint k)
{
    return k == 0 ? s.slots.x : k == 1 ? s.slots.y : k == 2 ? s.slots.z : s.slots.w;
}

/* From a posed body's centre. */
INLINED vec3 arm_at(scope s, uint moment, uint k)
{
    return apply(load_corners(track_at(s, moment, slot_in(s, k)) + 1),
                 scale3(load_points(s.rigid_points + s.pair->point[k]), s.couple->per_metre));
}

INLINED vec3 point_at(scope s, uint moment, uint k)
{
    const vec3 point = along3(load_points(track_at(s, moment, slot_in(s, k))),
                              spread_point(s.couple->apart), (float)side_in(s, k));
    return s.posed >> k & 1U ? add3(point, arm_at(s, moment, k)) : point;
}

INLINED polygon polygon_at(scope s, uint moment)
{
    return differences(point_at(s, moment, 0), point_at(s, moment, 1), point_at(s, moment, 2),
                       point_at(s, moment, 3), s.pair->feature >= FIRST_EDGES);
}

/* What has been found out about a pair. */
typedef struct reading {
    bool acts;
    uint trouble;
    float room;   /* if it does not act: how far its points may move before it might */
    float share;  /* of the way from `from` to `to` that is free */
    float height; /* the least that the way has, along the normal, if there is room */
    /* If it acts. The rest is as of that share. */
    float weight[4]; /* of its points: those of side 1 are negative */
    vec3 normal;     /* towards side 0 */
    float distance, kept;
    float before; /* the distance at the substep's start */
    float ahead;  /* the distance at `to`, as the normal and the weights have it */
} reading;

/* The greater of the two sides' shares of weight on what forces can move. */
INLINED float movable_share(scope s, const float *weight)
{
    float first = 0.0f, second = 0.0f;
#pragma unroll
    for (uint k = 0; k < 4; k++) {
        const float part = weight[k] * track_at(s, FROM, slot_in(s, k))->w;
        first += greater(part, 0.0f);
        second += greater(-part, 0.0f);
    }
    return lesser(greater(first, second), 1.0f);
}

static inline void weigh_gap(gap g, uint feature, float *weight)
{
    const float sign = side_of(feature, 0) ? -1.0f : 1.0f;
#pragma unroll
    for (uint k = 0; k < 4; k++)
        weight[k] = flush(sign * weight_of(g, feature >= FIRST_EDGES, k), 0x1p-30f);
}

/* What starts in touch has no side to stay on, and may go anywhere. Nothing else gets that near. */
static inline uint check_last_substep(scope s, polygon past, polygon from, gap now)
{
    const bool edges = s.pair->feature >= FIRST_EDGES;
    const float touching = s.couple->touching;
    const float before = measure_gap(past, edges, touching).distance;
    if (before < touching ||
        (now.distance >= touching &&
         free_share_of(past, change_of(past, from), edges, 0.5f * touching) == 1.0f))
        return 0;
    float weight[4];
    weigh_gap(now, s.pair->feature, weight);
    return is_pinned(movable_share(s, weight), s.pair->kept, touching) ? TROUBLE_PINNED
           : now.distance < touching                                   ? TROUBLE_NO_ROOM
                                                                       : TROUBLE_TOO_FAST;
}

/* Goes on from a share at which no plane could be shown to part the features, as with edges that
 * are parallel and very near: no point closes faster than it moves. */
static inline float creep_on(polygon from, polygon change, bool edges, float touching, float least,
                             float share)
{
    const float move = longest_move(change), nearest = greater(least, 0.5f * touching);
    bool arrived = false;
    for (uint k = 0; k < 32 && share < 1.0f && !arrived; k++) {
        const float distance =
            measure_gap(move_polygon(from, change, share), edges, touching).distance;
        arrived = distance < 1.25f * nearest;
        share = arrived ? share : share + divide(distance - nearest, move);
    }
    return lesser(share, 1.0f);
}

INLINED reading read_features(scope s, float near, bool implicit, bool only_checks)
{
    const uint feature = s.pair->feature;
    const bool edges = feature >= FIRST_EDGES;
    const float touching = s.couple->touching;
    const polygon past = polygon_at(s, PAST), from = polygon_at(s, FROM), to = polygon_at(s, TO);
    const polygon change = change_of(from, to);
    const float move = longest_move(change);
    const float last_move = implicit ? 0.0f : longest_move(change_of(past, from));
    gap g = measure_gap(to, edges, touching);
    reading r = {.room = g.distance - move - near - 4.0f * touching, .share = 1.0f};
    if (r.room > 0.0f && g.distance - move - last_move > 2.0f * touching) {
        r.normal = g.normal;
        r.ahead = lowest_along(to, g.normal);
        r.height = lesser(r.ahead, lowest_along(from, g.normal));
        return r;
    }

    const gap now = measure_gap(from, edges, touching);
    if (!implicit && !(now.distance - last_move > 2.0f * touching))
        r.trouble = check_last_substep(s, past, from, now);
    if (now.distance < touching || only_checks)
        return r;
    const float least = NEAREST * lesser(now.distance, s.pair->kept);
    if (!(now.distance + g.distance - move > 2.0f * least))
        r.share = free_share_of(from, change, edges, least);
    if (implicit && r.share < 1.0f)
        r.share = creep_on(from, change, edges, touching, least, r.share);
    /* Iterates may close a pair many times over, but never to where it would count as in touch. */
    if (implicit && now.distance < 16.0f * touching &&
        (r.share < 1.0f ||
         g.distance < lesser(4.0f * touching, greater(0.95f * now.distance, 1.125f * touching))))
        r.share = 0.0f;
    if (r.share < 1.0f)
        g = measure_gap(move_polygon(from, change, r.share), edges, touching);
    /* At an edge's end, the corner there has a contact of its own. */
    r.acts = r.share < 1.0f || (g.distance <= near && (g.is_inner || !edges));

    weigh_gap(g, feature, r.weight);
    r.normal = scale3(g.normal, side_of(feature, 0) ? -1.0f : 1.0f);
    r.distance = g.distance;
    r.before = implicit ? measure_gap(past, edges, touching).distance : now.distance;
    r.ahead = g.distance + (1.0f - r.share) * dot3(g.normal, point_in(change, g));
    return r;
}

/* Side 0's face, in the axes of side 1's field. */
static inline corners face_within(scope s, uint moment)
{
    placement p = load_placement(track_at(s, moment, s.couple->slot[1]));
    p.centre = add3(p.centre, spread_point(s.couple->apart));
    return corners_within(
        p, make_corners(point_at(s, moment, 0), point_at(s, moment, 1), point_at(s, moment, 2)));
}

static inline float corners_move(corners a, corners b)
{
    return greatest_of(
        make3(way_of(sub3(a.a, b.a)), way_of(sub3(a.b, b.b)), way_of(sub3(a.c, b.c))));
}

/* A field has an inside, so a point may sink a little and still be pushed out the right way. */
static inline reading read_solid(scope s, __global const contact *followed, float near,
                                 bool implicit, bool only_checks)
{
    const solid field = make_solid(s.rigid_points, s.couple->field, s.couple->per_metre);
    const float touching = s.couple->touching, slack = s.couple->slack;
    const uint patch = s.pair->face[1], feature = s.pair->feature;
    const corners past = face_within(s, PAST), from = face_within(s, FROM), to = face_within(s, TO);
    const float move = STEEPEST * corners_move(from, to);
    const float last_move = implicit ? 0.0f : STEEPEST * corners_move(past, from);
    deepest d = followed && s.couple->slot[0] == NOTHING
                    ? descend_patch(field, to, patch, spread_point(followed->weight), touching)
                    : find_deepest(field, to, patch, feature, touching);
    reading r = {.room = divide(d.there.value - move - near, STEEPEST) - 4.0f * touching,
                 .share = 1.0f,
                 .weight = {d.weight.x, d.weight.y, d.weight.z, -1.0f}};
    if (r.room > 0.0f && d.there.value - move - last_move > 0.0f)
        return r;

    const float now = sample_solid(field, blend(from, d.weight)).value;
    const float before = sample_solid(field, blend(past, d.weight)).value;
    const bool pinned = is_pinned(movable_share(s, r.weight), s.pair->kept, touching);
    const float lowest = pinned ? 2.0f * touching : -slack;
    if (!implicit && before >= lowest && (now < lowest || before + now + 2.0f * slack < last_move))
        r.trouble = pinned ? TROUBLE_PINNED : now < lowest ? TROUBLE_NO_ROOM : TROUBLE_TOO_FAST;
    if (now < lowest || only_checks)
        return r;
    if (now + d.there.value + slack < move || d.there.value < 0.5f * (lesser(now, 0.0f) + lowest))
        r.share = lesser(divide(0.5f * (now - lowest), move + 0x1p-60f), 1.0f);
    const vec3 end = blend(to, d.weight),
               point = along3(end, sub3(blend(from, d.weight), end), 1.0f - r.share);
    d.there = sample_solid(field, point);
    r.acts = r.share < 1.0f || d.there.value <= near;
    r.normal = apply(load_corners(track_at(s, TO, s.couple->slot[1]) + 1), d.there.gradient);
    r.distance = d.there.value;
    r.before = implicit ? before : now;
    r.ahead = d.there.value + dot3(d.there.gradient, sub3(end, point));
    return r;
}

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
INLINED void activate(__global contact *c, scope s, const reading *r, float substep, bool implicit)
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

/* `back` is from the moment to `to`. */
INLINED float height_over(uint4 track, float4 plane, __global const track_slice *tracks, uint back)
{
    __global const float4 *points = (__global const float4 *)tracks;
    const float4 a = points[(track.x & ~SCREENS_EDGES) - back], b = points[track.y - back],
                 c = points[track.z - back], d = points[track.w - back];
    const float4 h = (float4)(a.x, b.x, c.x, d.x) * plane.x +
                     (float4)(a.y, b.y, c.y, d.y) * plane.y +
                     (float4)(a.z, b.z, c.z, d.z) * plane.z;
    const bool edges = track.x & SCREENS_EDGES;
    return lesser(h.x, edges ? h.y : h.x) - greater(greater(h.z, h.w), edges ? h.z : h.y);
}

/* How far the features may close before the screen fails; below 0 if it has. */
INLINED float room_at(__global const screen *plane, __global const track_slice *tracks,
                      bool implicit)
{
    const uint4 track = *(__global const uint4 *)plane->track;
    const float4 numbers = *(__global const float4 *)plane->normal;
    if (track.x == 0)
        return numbers.w == 0.0f ? FLT_MAX : -1.0f;
    const float height = height_over(track, numbers, tracks, 0);
    return (implicit ? lesser(height, height_over(track, numbers, tracks, TO - FROM)) : height) -
           numbers.w;
}

/* Contact may move each side by its own thickness from where it was screened. */
INLINED void set_screen(__global screen *plane, scope s, const reading *r)
{
    const float needed =
        ACTIVE_WITHIN * s.pair->kept + s.couple->thickness + 16.0f * s.couple->touching;
    if (!(s.couple->has_screens && r->height > needed)) {
        plane->floor = FLT_MAX;
        return;
    }
    uint4 track = s.slots / SLICE * (uint)(sizeof(track_slice) / 16) + s.slots % SLICE + TO;
    track.x |= s.pair->feature >= FIRST_EDGES ? SCREENS_EDGES : 0;
    float4 numbers = (float4)(r->normal.x, r->normal.y, r->normal.z, 0.0f);
    numbers.w = needed + (height_over(track, numbers, s.tracks, 0) - r->ahead);
    *(__global uint4 *)plane->track = track;
    *(__global float4 *)plane->normal = numbers;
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
        activate(c, s, &r, scene->substep, implicit);
    return 0.0f;
}

/* One element for each pair. Under the explicit integrator, it also checks the substep before
 * substep i. Under the implicit one, it lowers the scene's free share. */
__kernel void measure_contacts(range all, __global pair *pairs, __global const couple *couples,
                               __global const track_slice *tracks,
                               __global const float4 *rigid_points, __global scene_state *scenes,
                               __global pair_word *words, __global contact *contacts,
                               __global screen *screens, __global const bond *bonds, uint i,
                               uint implicit)
{
    /* A work-item that has whole words to itself can pass them by. */
    const bool by_words = get_local_size(0) == 1 && all.work % WORD_PAIRS == 0;
    float least = FLT_MAX;
    FOR_EACH (p, all) {
        __global pair_word *word = words + p / WORD_PAIRS;
        __global scene_state *scene = scenes + word->scene;
        if (!by_words || p % WORD_PAIRS == 0) {
            least = FLT_MAX;
            if (!is_measured(scene, i, implicit) ||
                (by_words && !implicit && clock_of(scene) < word->due)) {
                p += by_words ? WORD_PAIRS - 1 : 0;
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
