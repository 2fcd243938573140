#include "depth/scouting.h"

#include "depth/convex.h"
#include "geometry/angle.h"
#include "geometry/hash.h"

#define GOLDEN 0.6180339887498949

enum {
    WAVES = 4,
    COLD_STARTS = 8, /* of basins, for each wave */
    TRACKED_STARTS = 4,
    COLD_NEAR_SCOUTS = 32,
    TRACKED_NEAR_SCOUTS = 8,
    KEPT_OBSTACLES = 10 /* from one query to the next */
};

/* So many scouts, between these multiples of the best length. They go past it, so that a basin is
 * known before it becomes the best. A least stride spares them the many short jumps near a surface.
 */
typedef struct wave {
    size_t count;
    double from, to, stride;
} wave;

typedef struct tactics {
    wave cold[WAVES]; /* nearer in, fewer scouts are as close together */
    wave tracked;
    double spread,
        rise; /* of scouts near a minimum: how far aside, and outward for each unit of that */
    double forgotten; /* a basin that is so many times as far as the best */
} tactics;

/* In six dimensions, a basin is too narrow to be met near its bottom. */
static const tactics SHIFTING = {
    {{24, 0, 1.15, 0}, {64, 0, 0.4, 0}, {96, 0.4, 1.15, 0.02}, {224, 0.8, 1.15, 0.02}},
    {40, 0.85, 1.5, 0.05},
    0.25,
    0.2,
    1.5};
static const tactics TURNING = {
    {{10, 0, 1.5, 0}, {16, 0, 0.4, 0}, {40, 0.4, 1.5, 0.02}, {90, 0.8, 1.5, 0.02}},
    {20, 1.3, 1.5, 0.05},
    0.6,
    0.8,
    1.3};

static const tactics *tactics_of(const pal_basins *all)
{
    return all->free_count == PAL_SHIFTS ? &SHIFTING : &TURNING;
}

static const pal_offset ORIGIN = {{0}};

/* Direction i of a spiral of `count` that covers the sphere evenly, and differs with `turn`. */
static pal_offset spiral_direction(size_t i, size_t count, uint64_t turn)
{
    const double z = 1 - 2 * ((double)i + pal_fraction_of(2 * turn)) / (double)count,
                 across = sqrt(1 - z * z);
    const double rounds = GOLDEN * (double)i + pal_fraction_of(2 * turn + 1),
                 angle = 2 * PAL_PI * (rounds - floor(rounds));
    return (pal_offset){{across * pal_cos(angle), across * pal_sin(angle), z}};
}

static pal_offset scaled_to(pal_offset way, double length)
{
    return pal_offset_along(ORIGIN, way, length / fmax(pal_offset_length(way), 1e-300));
}

static pal_offset any_direction(const pal_basins *all, size_t i, size_t count, uint64_t turn)
{
    if (all->free_count == PAL_SHIFTS)
        return spiral_direction(i, count, turn);
    pal_offset way;
    for (uint64_t k = 0, key = (turn * PAL_MOST_SCOUTS + i) * 2 * PAL_RIGID_FREEDOMS;
         k < PAL_RIGID_FREEDOMS; k++)
        way.at[k] = pal_fraction_of(key + 2 * k) - pal_fraction_of(key + 2 * k + 1);
    return scaled_to(way, 1);
}

static void scout_all_round(pal_basins *all, wave w, double length, uint64_t turn)
{
    for (size_t i = 0; i < w.count; i++) {
        const pal_offset way = any_direction(all, i, w.count, turn);
        pal_send_scout(all, scaled_to(way, w.from * length), scaled_to(way, w.to * length),
                       w.stride / (w.to - w.from));
    }
}

/* Beside a minimum there are often others, one for each facet or bump. */
static void scout_near(pal_basins *all, pal_offset centre, size_t count, uint64_t turn)
{
    const double length = pal_offset_length(centre);
    for (size_t i = 0; i < count; i++) {
        const double spread = 0.04 + tactics_of(all)->spread *
                                         pal_fraction_of(turn * PAL_MOST_SCOUTS + i) *
                                         (double)(i % 2 + 1) / 2;
        const pal_offset way =
            pal_offset_along(centre, any_direction(all, i, count, turn), spread * length);
        pal_send_scout(all, scaled_to(way, 0.95 * length),
                       scaled_to(way, (1.005 + tactics_of(all)->rise * spread) * length), 0.25);
    }
}

/* Made things have their slots and holes along their own axes. All of these get free. */
static void scout_along_axes(pal_basins *all)
{
    const pal_rigid_pair *pair = all->pair;
    const pal_piece *pieces = pair->pieces;
    const double far = 1.125 * (pieces[0].radius + pieces[1].radius +
                                dvec_length(dvec_sub(pair->given.centre, pieces->centre))) +
                       64 * pair->pad;
    const bool is_turned = dvec_largest(pair->given.rotation.v) > 0;
    for (size_t i = 0; i < (is_turned ? 12 : 6); i++) {
        const dvec axis = {i % 3 == 0, i % 3 == 1, i % 3 == 2};
        pal_offset to = ORIGIN;
        dvec_put(
            to.at, 0,
            dvec_scale(i < 6 ? axis : dquat_apply(pair->given.rotation, axis), i % 2 ? -far : far));
        pal_send_scout(all, ORIGIN, to, 0);
    }
}

/* These find gaps that are too narrow for a scout, like a peg's hole. A shell may face either way.
 */
static void start_buried(pal_basins *all)
{
    for (uint32_t side = 0; side < 2; side++)
        for (int outward = -1; outward <= 1; outward += 2)
            if (outward * all->pair->pieces[side].outward >= 0)
                pal_start_buried(all, side, outward);
}

/* Starts from so many of the translational basins, which take turns. */
static void start_from_shifts(pal_basins *all, const pal_basins *shifts, uint64_t turn, size_t most)
{
    const pal_basin *known[PAL_MOST_BASINS];
    size_t count = 0;
    for (const pal_basin *b = shifts->basins; b < shifts->basins + PAL_MOST_BASINS; b++)
        if (b->state >= PAL_GOING)
            known[count++] = b;
    for (size_t i = 0; i < count && i < most; i++)
        pal_start_basin(all, known[(turn + i) % count]->free,
                        &known[(turn + i) % count]->obstacles);
}

static void forget_far_basins(pal_basins *all)
{
    const double limit = tactics_of(all)->forgotten * pal_best_length(all);
    for (pal_basin *b = all->basins; b < all->basins + PAL_MOST_BASINS; b++)
        if (pal_offset_length(b->aim) > limit)
            b->state = PAL_UNUSED;
}

/* Makes the translational depth of convex meshes sure. */
static palpa_status look_along_least_overlap(pal_basins *all)
{
    const pal_rigid_pair *pair = all->pair;
    dvec shift = {0};
    if (all->free_count > PAL_SHIFTS || !pair->pieces[0].is_convex || !pair->pieces[1].is_convex ||
        !pal_find_shorter_shift(pair, pal_best_length(all), &shift))
        return PALPA_OK;
    const pal_offset from = {{shift.x, shift.y, shift.z}};
    pal_send_scout(all, from, scaled_to(from, pal_best_length(all)), 0);
    return pal_settle_basins(all);
}

static palpa_status look_near(pal_basins *all)
{
    double before = INFINITY;
    for (uint64_t turn = 0; turn < 3 && pal_best_length(all) < (1 - 1e-4) * before; turn++) {
        before = pal_best_length(all);
        all->starts_left = COLD_STARTS / 2;
        scout_near(all, pal_best_basin(all)->free, COLD_NEAR_SCOUTS, turn);
        PAL_TRY(pal_settle_basins(all));
    }
    forget_far_basins(all);
    return look_along_least_overlap(all);
}

palpa_status pal_search_cold(pal_basins *all, pal_basins *shifts)
{
    for (pal_basin *b = all->basins; b < all->basins + PAL_MOST_BASINS; b++)
        b->state = PAL_UNUSED;
    all->scout_count = all->back_count = 0;
    all->starts_left = COLD_STARTS / 2;
    if (shifts)
        start_from_shifts(all, shifts, 0, PAL_MOST_BASINS);
    else
        scout_along_axes(all);
    PAL_TRY(pal_settle_basins(all));
    if (!pal_best_basin(all))
        return PAL_FAIL(pal_error(all->pair->pieces->tree->context), PALPA_DEVICE_ERROR,
                        "the device finds no free place, even with the meshes far apart");
    start_buried(all);
    for (size_t i = 0; i < WAVES; i++) {
        all->starts_left = COLD_STARTS;
        scout_all_round(all, tactics_of(all)->cold[i], pal_best_length(all), i);
        PAL_TRY(pal_settle_basins(all));
    }
    return look_near(all);
}

/* Returns the basin that now aims nearest, or NULL if none is left. */
static const pal_basin *carry_basins(pal_basins *all, pal_attitude last)
{
    pal_rigid_pair *pair = all->pair;
    const pal_attitude given = pair->given;
    const pal_basin *nearest = NULL;
    for (pal_basin *b = all->basins; b < all->basins + PAL_MOST_BASINS; b++) {
        if (b->state == PAL_UNUSED)
            continue;
        pair->given = last;
        const pal_attitude free = pal_attitude_of(pair, b->free);
        pair->given = given;
        b->free = pal_offset_of(pair, free);
        b->rounds = 0;
        pal_keep_nearest(&b->obstacles, KEPT_OBSTACLES);
        pal_aim_basin(all, b);
        if (b->state != PAL_UNUSED &&
            (!nearest || pal_offset_length(b->aim) < pal_offset_length(nearest->aim)))
            nearest = b;
    }
    return nearest;
}

palpa_status pal_search_on(pal_basins *all, pal_basins *shifts, pal_last_move move, uint64_t turn)
{
    const double most = pal_best_length(all) + move.length + 16 * all->pair->pad;
    const pal_basin *nearest = carry_basins(all, move.from);
    const double length = nearest ? pal_offset_length(nearest->aim) : 0;
    if (nearest && length > 0) {
        wave w = tactics_of(all)->tracked;
        w.count = (size_t)fmax(move.share * (double)tactics_of(all)->cold[WAVES - 1].count,
                               (double)w.count);
        scout_all_round(all, w, length, turn);
        scout_near(all, nearest->aim, TRACKED_NEAR_SCOUTS, turn);
    }
    if (shifts)
        start_from_shifts(all, shifts, turn, 1);
    all->starts_left = TRACKED_STARTS;
    PAL_TRY(pal_settle_basins(all));
    /* A depth that outgrows the move has lost its basin. */
    if (pal_best_length(all) > 1.02 * most)
        return pal_search_cold(all, shifts);
    forget_far_basins(all);
    return look_along_least_overlap(all);
}
