#include "dynamics/contact/balls.h"

#include "collision/records.h"
#include "dynamics/rigid_motion.h"

#define LONGEST_HORIZON 0.05 /* s */

/* Contact may add a thickness to a point's way. A ball has room for so many. */
#define GUARD 1.1

/* In the world's units: a ball that nothing leaves. */
#define BOUNDLESS 1e15F

enum {
    FIRST_COLOUR =
        8 /* in a scene that has jointed bodies, the groups from here on are their links' */
};

/* What is known of all that forces can move in a scene. */
typedef struct crowd {
    dvec min, max;
    dvec drift;    /* their common velocity, if that is most of their motion */
    double finest; /* m: the least of their strides */
} crowd;

static double edge_of(const palpa_body *body)
{
    return fmin(body->soft.mean_edge, 0.2 * body->soft.size);
}

/* m: how far a slot may go between searches without bringing in many more pairs than the nearest.
 * On a surface that meets itself, balls should not reach across a triangle. */
static double stride_of(const palpa_body *body)
{
    const double edge = edge_of(body);
    const double room = 0.55 * edge - 2 * (ACTIVE_WITHIN + GUARD) * body->thickness;
    return body->meets_self ? fmax(room, 0.2 * edge) : fmax(0.6 * edge, 4 * body->thickness);
}

static crowd gather_crowd(const pal_scene *scene)
{
    const dvec far = {INFINITY, INFINITY, INFINITY};
    crowd all = {far, dvec_scale(far, -1), {0, 0, 0}, INFINITY};
    dvec slowest = all.min, fastest = all.max;
    FOR_EACH_BODY (body, scene) {
        /* The state of a scene that has failed may be wild, and it needs no pairs. */
        if (!pal_is_movable(body) || scene->status != PALPA_OK)
            continue;
        const pal_soft_status *now = &body->soft.now;
        all.min = dvec_min(all.min, now->min), all.max = dvec_max(all.max, now->max);
        slowest = dvec_min(slowest, now->slowest), fastest = dvec_max(fastest, now->fastest);
        all.finest = fmin(all.finest, stride_of(body));
    }
    const dvec middle = dvec_scale(dvec_add(slowest, fastest), 0.5);
    if (dvec_length(middle) > dvec_length(dvec_sub(fastest, slowest)))
        all.drift = middle;
    return all;
}

static double speed_of(const palpa_body *body, dvec drift)
{
    return dvec_length(
        dvec_max(dvec_sub(body->soft.now.fastest, drift), dvec_sub(drift, body->soft.now.slowest)));
}

static double room_for(const palpa_body *body, const crowd *all, bool use_gaps)
{
    if (pal_is_movable(body))
        return stride_of(body);
    const dvec gaps =
        dvec_max(dvec_sub(body->soft.now.min, all->max), dvec_sub(all->min, body->soft.now.max));
    return fmax(2 * all->finest, use_gaps ? 0.9 * dvec_length(dvec_max(gaps, (dvec){0})) : 0);
}

/* With `for_balls`, the fastest slots of a surface that meets itself may go farther than its
 * stride. They are few, and so their wider balls cost less than the searches that they save. */
static double horizon_of(const pal_scene *scene, const crowd *all, bool use_gaps, bool for_balls)
{
    double horizon = LONGEST_HORIZON;
    FOR_EACH_BODY (body, scene) {
        const double least = for_balls && body->meets_self ? 0.5 * edge_of(body) : 0;
        const double room = fmax(room_for(body, all, use_gaps), least);
        const double speed = speed_of(body, all->drift);
        if (speed * horizon > room && (scene->first != scene->last || body->meets_self))
            horizon = room / speed;
    }
    return horizon;
}

double pal_horizon_of(const pal_scene *scene, bool use_gaps)
{
    const crowd all = gather_crowd(scene);
    return horizon_of(scene, &all, use_gaps, false);
}

double pal_pace_of(const pal_scene *scene)
{
    double pace = 0;
    FOR_EACH_BODY (body, scene)
        pace = fmax(pace, speed_of(body, scene->drift) * scene->span.substep +
                              (body->type == PALPA_STATIC ? 0 : 1e-6 * body->soft.size));
    return pace;
}

dvec pal_drift_of(const pal_scene *scene)
{
    return gather_crowd(scene).drift;
}

double pal_finest_stride(const pal_scene *scene)
{
    return gather_crowd(scene).finest;
}

/* m: at least how far the body's slots are, over the horizon, from where they were summarised. */
static double travel_of(const palpa_body *body)
{
    const pal_scene *scene = pal_scene_of(body);
    return scene->is_implicit ? scene->travel
                              : 1.01 * speed_of(body, scene->drift) * scene->horizon;
}

double pal_widest_ball(const palpa_body *body, const body_search *search)
{
    return fmax(search->margin * body->world->unit + travel_of(body),
                search->least_radius * body->world->unit);
}

static body_search plan_body(const palpa_body *body, const crowd *all, bool at_rest,
                             unsigned *next_group)
{
    const palpa_world *world = body->world;
    const pal_scene *scene = pal_scene_of(body);
    /* Links lie side by side, and their meshes' long slivers would ask for far too much room. */
    const double stride =
        pal_is_movable(body) && !pal_is_proxy(body) ? stride_of(body) : all->finest;
    const double spare = at_rest || body->type == PALPA_STATIC ? 0 : scene->widening * stride;
    body_search search = {
        .is_searched = 1,
        .kind = pal_kind_of(body),
        .first_slot = body->soft.first_slot,
        .scene = body->scene,
        .field = body->rigid.field,
        .per_metre = (float)(1 / world->unit),
        .radius = (float)(body->soft.size / world->unit),
        .reach = (float)((scene->is_implicit ? HELD_WITHIN : ACTIVE_WITHIN) * body->thickness /
                         world->unit),
        /* A posed body that drift carries along its ball must not leave it by rounding. */
        .margin =
            (float)((GUARD * body->thickness + 0.1 * spare + 1e-5 * travel_of(body)) / world->unit),
        .least_radius = (float)((GUARD * body->thickness + 0.5 * spare) / world->unit),
        .lead = at_rest || scene->is_implicit || scene->span.substep == 0
                    ? 0.0F
                    : (float)(scene->horizon / scene->span.substep)};
    if (pal_is_posed(body)) {
        search.radius = (float)(body->rigid.radius / world->unit);
        pal_put_floats(search.extent, 1, pal_rigid_extent(body));
    }
    if (all->finest == INFINITY || body->is_asleep) /* nothing can touch, and the region is empty */
        search.least_radius = BOUNDLESS;
    pal_put_floats(search.drift, 1,
                   dvec_scale(scene->is_implicit && !at_rest
                                  ? scene->way
                                  : dvec_scale(scene->drift, scene->horizon),
                              1 / world->unit));
    if (!pal_is_movable(body))
        search.groups = GROUP_IMMOVABLE | (pal_is_posed(body) && !search.field ? GROUP_HASHED : 0),
        search.ignores = GROUP_IMMOVABLE;
    else if (pal_is_proxy(body))
        search.groups = 1U << (FIRST_COLOUR + body->rank % (32 - FIRST_COLOUR)),
        search.ignores = ~0U << FIRST_COLOUR;
    else if (!body->meets_self && *next_group < (scene->jointed ? FIRST_COLOUR : 32))
        search.groups = search.ignores = 1U << (*next_group)++;
    return search;
}

/* m: what is farther from the body's box makes no pair with it. */
static double pad_of(const palpa_body *body, const body_search *search)
{
    return 3 * pal_widest_ball(body, search) + search->reach * body->world->unit +
           1e-5 * body->soft.size;
}

static bool are_exempt(const palpa_body *a, const palpa_body *b)
{
    const pal_pairs *pairs = &a->world->pairs;
    const uint32_t key[3] = {a->soft.index, b->soft.index, NOTHING};
    size_t low = 0, high = pairs->exemption_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (pal_compare_keys(pairs->exemptions + middle, key, 3) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < pairs->exemption_count && pal_compare_keys(pairs->exemptions + low, key, 3) == 0;
}

/* Links are too many for a group each, so they share colours. Each ignores every colour but those
 * of the links that it may meet, which keeps its own faces and its neighbours' out of the search.
 */
static void heed_near_links(const pal_scene *scene, body_search *searches)
{
    FOR_EACH_BODY (a, scene) {
        body_search *own = searches + a->soft.index;
        const double pad = pad_of(a, own);
        for (const palpa_body *b = pal_is_proxy(a) ? a->next : NULL; b; b = b->next) {
            body_search *other = searches + b->soft.index;
            const dvec gaps = dvec_max(dvec_sub(a->soft.now.min, b->soft.now.max),
                                       dvec_sub(b->soft.now.min, a->soft.now.max));
            if (!pal_is_proxy(b) ||
                dvec_largest(dvec_max(gaps, (dvec){0})) > pad + pad_of(b, other) ||
                are_exempt(a, b))
                continue;
            own->ignores &= ~other->groups;
            other->ignores &= ~own->groups;
        }
    }
}

/* Returns half of the region's largest side. */
static double plan_scene(palpa_world *world, pal_scene *scene, bool at_rest, body_search *searches)
{
    const crowd all = gather_crowd(scene);
    const bool moves = !at_rest && all.finest < INFINITY && scene->span.substep > 0;
    const double gravity = dvec_length(dvec_at(world->def.gravity, 0));
    scene->drift = moves ? all.drift : (dvec){0};
    scene->horizon = !moves ? 0
                            : fmax(fmin(horizon_of(scene, &all, true, true),
                                        sqrt(8 * all.finest / fmax(gravity, 1e-9))),
                                   2 * scene->span.substep);
    scene->drifted = (dvec){0};
    scene->since = 0;

    double pad = 0;
    unsigned next_group = SHARED_GROUPS;
    FOR_EACH_BODY (body, scene) {
        body_search *search = searches + body->soft.index;
        *search = plan_body(body, &all, at_rest || all.finest == INFINITY, &next_group);
        if (pal_is_movable(body))
            pad = fmax(pad, pad_of(body, search));
    }
    if (scene->jointed)
        heed_near_links(scene, searches);
    const bool is_empty = all.finest == INFINITY;
    const dvec middle = is_empty ? (dvec){0} : dvec_scale(dvec_add(all.min, all.max), 0.5);
    const dvec half =
        is_empty ? (dvec){-1, -1, -1} : dvec_add(dvec_sub(all.max, middle), (dvec){pad, pad, pad});
    FOR_EACH_BODY (body, scene) {
        body_search *search = searches + body->soft.index;
        pal_put_floats(
            search->place, 1,
            dvec_scale(dvec_sub(pal_frame_origin(&body->soft), middle), 1 / world->unit));
        pal_put_floats(search->half_region, 1,
                       body->is_asleep ? (dvec){-1, -1, -1}
                                       : dvec_scale(half, 1.001 / world->unit));
    }
    return is_empty ? 0 : dvec_largest(half);
}

void pal_plan_balls(palpa_world *world, bool at_rest, body_search *searches)
{
    double half = 0;
    size_t count = 0, side = 1;
    FOR_EACH_SCENE (scene, world) {
        if (!scene->is_found)
            half = fmax(half, plan_scene(world, scene, at_rest, searches));
        count += !scene->is_found;
    }
    while (side * side * side < count)
        side++;
    size_t s = 0;
    FOR_EACH_SCENE (scene, world) {
        if (scene->is_found)
            continue;
        const size_t cell[3] = {s % side, s / side % side, s / side / side};
        FOR_EACH_BODY (body, scene)
            for (size_t axis = 0; axis < 3; axis++)
                searches[body->soft.index].tile[axis] =
                    (float)((double)cell[axis] * 2.25 * half / world->unit);
        s++;
    }
}
