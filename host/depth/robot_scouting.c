#include "depth/robot_scouting.h"

#include <string.h>

#include "geometry/angle.h"
#include "geometry/hash.h"
#include "palpa/robot_depth.h"

#define STRIDE 0.08 /* of a scout, as a share of its chord */

/* In many dimensions, a scout lands far up the side of its basin. It gives up at so many times the
 * best length. */
#define FARTHEST 2.0

/* Places that are this share of their length apart are most likely in one basin. */
#define BESIDE 0.3
#define MERGED 0.03

#define FORGOTTEN 1.3 /* a basin that is so many times as far as the best */

enum {
    SCOUTS = 32, /* in a wave */
    STARTS = 5,  /* of basins, after it */
    WAVES = 3,
    KEPT = 12,   /* basins, from one wave to the next */
    TRACKED = 4, /* and from one query to the next */
    TRACKED_SCOUTS = 6,
    DRAWS = 8, /* of places, for each that a scout may test */
    LAST_RESORTS = 12
};

static double next_fraction(pal_robot_search *search)
{
    return pal_fraction_of(search->key++);
}

static dvec any_direction(pal_robot_search *search)
{
    const double z = 2 * next_fraction(search) - 1, across = sqrt(1 - z * z);
    const double angle = 2 * PAL_PI * next_fraction(search);
    return (dvec){across * pal_cos(angle), across * pal_sin(angle), z};
}

/* A shift by this much takes any link past the obstacle. */
static double far_of(const pal_jointed *j)
{
    const dvec centre = pal_transform_point(j->given_places, j->limbs->piece.centre);
    double most = 0;
    for (size_t i = 1; i < j->limb_count; i++) {
        const pal_piece *piece = &j->limbs[i].piece;
        most =
            fmax(most, piece->radius +
                           dvec_length(dvec_sub(
                               pal_transform_point(j->given_places + i, piece->centre), centre)));
    }
    return 1.125 * (most + j->limbs->piece.radius) + 64 * j->pad;
}

static void send(pal_robot_search *search, const double *from, const double *step, double share,
                 double stride)
{
    const pal_jointed *j = search->seekers->jointed;
    pal_seeker *s = pal_idle_seeker(search->seekers);
    if (!s || !isfinite(share))
        return;
    memcpy(s->from, from, j->coordinate_count * sizeof *from);
    for (size_t k = 0; k < j->size; k++)
        s->step[k] = share * step[k];
    s->touches.count = 0;
    pal_send_seeker(search->seekers, s, stride);
}

/* How far each speed may usefully go from the given place, backwards and forwards. */
static void find_spans(pal_jointed *j, double spans[][2])
{
    const double far = far_of(j);
    for (uint32_t i = 0; i < j->robot->segment_count; i++) {
        const pal_segment *s = j->robot->segments + i;
        for (uint32_t k = 0; k < pal_speed_count(s->type) && s->leader == i; k++) {
            const bool slides =
                s->type == PALPA_PRISMATIC_JOINT || (s->type == PALPA_FLOATING_JOINT && k < 3);
            const size_t v = s->first_v + k;
            spans[v][1] = slides ? far : PAL_PI, spans[v][0] = -spans[v][1];
            if (pal_speed_count(s->type) > 1)
                continue;
            const double back = j->lower[v] - j->given[s->first_q],
                         on = j->upper[v] - j->given[s->first_q];
            /* What a limit cuts off of a turn may be reached the other way round. */
            spans[v][0] = fmax(back, slides ? -far : fmin(on, PAL_PI) - 2 * PAL_PI);
            spans[v][1] = fmin(on, slides ? far : fmax(back, -PAL_PI) + 2 * PAL_PI);
        }
    }
}

/* Each joint alone that moves every held link, both ways. A long chain has only some. */
static void scout_along_joints(pal_robot_search *search)
{
    pal_jointed *j = search->seekers->jointed;
    double spans[PAL_MOST_FREEDOMS][2], step[PAL_MOST_FREEDOMS] = {0};
    size_t moved[PAL_MOST_FREEDOMS] = {0}, useful[PAL_MOST_FREEDOMS], held = 0, count = 0;
    find_spans(j, spans);
    for (size_t i = 1; i < j->limb_count; i++) {
        held += search->is_held[i];
        for (uint32_t t = j->limbs[i].twist; search->is_held[i] && t != PAL_NO_TWIST;
             t = j->twists[t].above)
            moved[j->twists[t].speed]++;
    }
    for (size_t k = 0; k < j->size; k++)
        if (moved[k] >= held)
            useful[count++] = k;
    for (size_t i = 0; i < count; i += 1 + count / (SCOUTS / 2)) {
        const size_t k = useful[i];
        step[k] = 1;
        for (size_t end = 0; end < 2; end++)
            if (spans[k][end] != 0)
                send(search, j->given, step, spans[k][end], 0);
        step[k] = 0;
    }
}

/* The z of forces on the links. Kinds: one way for the held ones, or for all; each its own way,
 * with a torque too; and one screw for the held ones. */
static void draw_pull(pal_robot_search *search, size_t kind, double *z)
{
    const pal_jointed *j = search->seekers->jointed;
    const dvec way = any_direction(search), spin = any_direction(search);
    memset(z, 0, j->size * sizeof *z);
    dvec pivot = {0};
    bool has_pivot = false;
    for (uint32_t i = 1; i < j->limb_count; i++) {
        if (!search->is_held[i] && kind != 1)
            continue;
        const dvec centre =
            pal_transform_point(search->seekers->solver.places + i, j->limbs[i].piece.centre);
        const double radius = j->limbs[i].piece.radius;
        pivot = has_pivot ? pivot : centre, has_pivot = true;
        dvec force = kind == 2 ? any_direction(search) : way, torque = {0};
        if (kind >= 2)
            torque = dvec_scale(kind == 2 ? any_direction(search) : spin,
                                radius * next_fraction(search));
        if (kind == 3) {
            const dvec arm = dvec_sub(centre, pivot);
            force = dvec_add(force,
                             dvec_scale(dvec_cross(spin, arm), 2 / (dvec_length(arm) + j->radius)));
        }
        pal_add_efforts(j, i, force, dvec_add(torque, dvec_cross(centre, force)), z);
    }
    pal_efforts_to_z(j, z);
}

static bool scale_to(const pal_jointed *j, double *z, double length)
{
    const double share = length / sqrt(pal_dot(z, z, j->size));
    for (size_t k = 0; k < j->size; k++)
        z[k] *= share;
    return isfinite(share);
}

/* Along the least motions that follow such pulls. With no best yet, they go very far. */
static void scout_along_pulls(pal_robot_search *search, size_t count)
{
    pal_seekers *seekers = search->seekers;
    pal_jointed *j = seekers->jointed;
    const double length = FARTHEST * pal_least_length(seekers);
    double z[PAL_MOST_FREEDOMS];
    pal_stand_at(&seekers->solver, j->given, z);
    for (size_t i = 0; i < count; i++) {
        draw_pull(search, search->key % 7 == 0 ? 1 : (i % 3 + 2) % 4, z);
        if (!scale_to(j, z, isfinite(length) ? length : j->radius) ||
            !pal_find_nearest_step(&seekers->solver, &(pal_touches){seekers->touches, 0}, 0, z))
            continue;
        const double most =
            isfinite(length) ? 1 : far_of(j) * sqrt((double)j->limb_count) / j->radius;
        send(search, j->given, z, fmin(most, PAL_PI / pal_turn_of_step(j, z)),
             isfinite(length) ? STRIDE : 0);
    }
}

/* Anywhere within the limits, or a little beyond, so as to land on them. But each joint alone moves
 * the links by about `length` at most. */
static void draw_step(pal_robot_search *search, const double spans[][2], const double *rates,
                      double length, double *step)
{
    for (size_t k = 0; k < search->seekers->jointed->size; k++) {
        /* A joint that may turn far may as well turn right round, which moves its links little
         * more. */
        const double most = length / rates[k],
                     reach =
                         most > 0.7 && spans[k][1] - spans[k][0] <= 4 * PAL_PI ? INFINITY : most;
        const double low = fmax(spans[k][0], -reach), high = fmin(spans[k][1], reach);
        step[k] = low + (1.2 * next_fraction(search) - 0.1) * (high - low);
    }
}

/* A wrist can turn right round for less than a shoulder turns a little, and no straight way from
 * the given place leads there. So these start at places that are merely near enough. */
static void scout_anywhere(pal_robot_search *search, size_t count)
{
    pal_seekers *seekers = search->seekers;
    pal_jointed *j = seekers->jointed;
    const double best = pal_least_length(seekers);
    double spans[PAL_MOST_FREEDOMS][2] = {{0}}, rates[PAL_MOST_FREEDOMS] = {0};
    double step[PAL_MOST_FREEDOMS], q[2 * PAL_MOST_FREEDOMS];
    find_spans(j, spans);
    pal_stand_at(&seekers->solver, j->given, step);
    for (size_t i = 0; i < j->size; i++)
        for (size_t k = 0; k <= i; k++)
            rates[k] += j->factor[i * j->size + k] * j->factor[i * j->size + k];
    for (size_t k = 0; k < j->size; k++)
        rates[k] = sqrt(rates[k]);
    for (size_t i = 0, sent = 0; i < DRAWS * count && sent < count; i++) {
        const double share = next_fraction(search);
        /* Many joints that all turn at random only tie the robot in a knot. */
        draw_step(search, (const double(*)[2])spans, rates,
                  isfinite(best) ? 3 * best * share / sqrt((double)j->size)
                                 : far_of(j) * (i % 2 ? 1e9 : share * share),
                  step);
        pal_take_step(j, j->given, step, 1, q);
        pal_place_limbs(j, q, seekers->places[0]);
        const double length = pal_motion_length(j, j->given_places, seekers->places[0]);
        if (length > 1.3 * best)
            continue;
        if (!isfinite(best)) {
            send(search, q, step, 0.25, STRIDE);
        } else {
            pal_stand_at(&seekers->solver, q, step);
            draw_pull(search, 0, step);
            if (!scale_to(j, step, 1.5 * best - 0.7 * length))
                continue;
            pal_z_to_step(j, step);
            send(search, q, step, fmin(1, 1 / pal_turn_of_step(j, step)), STRIDE);
        }
        sent++;
    }
}

/* Lets one of the best place's touches go, and pulls its link out by other ways while the rest stay
 * apart. So each arm, and each stretch of a chain, finds its own way. */
static void scout_with_one_let_go(pal_robot_search *search, pal_seeker *s, size_t count)
{
    pal_seekers *seekers = search->seekers;
    pal_jointed *j = seekers->jointed;
    const pal_seeker *best = pal_best_seeker(seekers);
    if (best->touches.count < 2)
        return;
    const uint32_t limb =
        best->touches.items[(size_t)(next_fraction(search) * (double)best->touches.count)].limbs[1];
    const dvec centre = pal_transform_point(j->given_places + limb, j->limbs[limb].piece.centre);
    const double within = 4 * j->radius * next_fraction(search);
    bool is_loose[PALPA_MAX_DEPTH_LINKS + 1] = {false};
    for (size_t i = 1; i < j->limb_count; i++)
        is_loose[i] =
            dvec_length(dvec_sub(pal_transform_point(j->given_places + i, j->limbs[i].piece.centre),
                                 centre)) <= within;
    s->touches.count = 0;
    for (const pal_touch *t = best->touches.items; t < best->touches.items + best->touches.count;
         t++)
        if (!is_loose[t->limbs[1]])
            s->touches.items[s->touches.count++] = *t;
    if (s->touches.count == 0)
        return;
    memcpy(s->from, best->free, j->coordinate_count * sizeof *s->from);
    pal_choose_touch_axes(&seekers->solver, &s->touches, s->from);
    const double rest = pal_descend_robot(&seekers->solver, &s->touches, s->from, INFINITY);
    if (!(rest < 0.99 * best->length))
        return;
    const double length = FARTHEST * sqrt(best->length * best->length - rest * rest);
    pal_robot_search loose = {seekers, is_loose, search->key};
    double z[PAL_MOST_FREEDOMS];
    pal_stand_at(&seekers->solver, s->from, z);
    for (size_t i = 0; i < count; i++) {
        draw_pull(&loose, i % 2 ? 3 : 0, z);
        if (scale_to(j, z, length) &&
            pal_find_nearest_step(&seekers->solver, &s->touches, 0.03 * length, z))
            send(search, s->from, z, 1, STRIDE);
    }
    search->key = loose.key;
}

/* Beside a minimum there are often others, one for each facet or bump. */
static void scout_near(pal_robot_search *search, size_t count)
{
    pal_seekers *seekers = search->seekers;
    pal_jointed *j = seekers->jointed;
    const pal_seeker *best = pal_best_seeker(seekers);
    double out[PAL_MOST_FREEDOMS], z[PAL_MOST_FREEDOMS], q[2 * PAL_MOST_FREEDOMS];
    pal_stand_at(&seekers->solver, best->free, out);
    pal_efforts_to_z(j, out);
    if (!scale_to(j, out, best->length))
        return;
    pal_z_to_step(j, out);
    for (size_t i = 0; i < count; i++) {
        const double spread = 0.1 + 0.7 * next_fraction(search);
        pal_place_limbs(j, best->free, seekers->solver.places);
        pal_find_twists(j);
        draw_pull(search, 2 + i % 2, z);
        if (!scale_to(j, z, spread * best->length))
            continue;
        pal_z_to_step(j, z);
        for (size_t k = 0; k < j->size; k++)
            z[k] -= 0.25 * spread * out[k];
        pal_take_step(j, best->free, z, 1, q);
        send(search, q, out, spread, 2 * STRIDE);
    }
}

static double distance_between(pal_seekers *seekers, const pal_seeker *other)
{
    pal_place_limbs(seekers->jointed, other->free, seekers->places[1]);
    return pal_motion_length(seekers->jointed, seekers->places[0], seekers->places[1]);
}

/* Whether a basin that is no worse is within this share of its length. */
static bool is_claimed(pal_seekers *seekers, const pal_seeker *s, double share)
{
    pal_place_limbs(seekers->jointed, s->free, seekers->places[0]);
    PAL_FOR_EACH_SEEKER (other, seekers)
        if (other != s && other->state >= PAL_DESCENDING && other->length <= s->length &&
            s->length - other->length < share * s->length &&
            distance_between(seekers, other) < share * s->length)
            return true;
    return false;
}

static pal_seeker *nearest_of(pal_seekers *seekers, pal_seeking state)
{
    pal_seeker *nearest = NULL;
    PAL_FOR_EACH_SEEKER (s, seekers)
        if (s->state == state && (!nearest || s->length < nearest->length))
            nearest = s;
    return nearest;
}

/* Keeps so many different basins, of those within `farthest` times the best. */
static void keep_best(pal_seekers *seekers, size_t count, double farthest)
{
    const double limit = farthest * pal_least_length(seekers);
    PAL_FOR_EACH_SEEKER (s, seekers)
        s->state = s->state == PAL_RESTING ? PAL_RETURNED : PAL_IDLE;
    for (pal_seeker *s; (s = nearest_of(seekers, PAL_RETURNED));) {
        const bool stays = count > 0 && !(s->length > limit) && !is_claimed(seekers, s, MERGED);
        s->state = stays ? PAL_RESTING : PAL_IDLE;
        count -= stays;
    }
}

/* Waits for the scouts, and descends from the nearest that no basin accounts for. */
static palpa_status settle(pal_seekers *seekers, size_t starts, double beside)
{
    PAL_TRY(pal_run_seekers(seekers, FARTHEST));
    for (pal_seeker *s; (s = nearest_of(seekers, PAL_RETURNED));) {
        s->state = PAL_IDLE;
        if (starts > 0 && !is_claimed(seekers, s, beside))
            pal_aim_seeker(seekers, s), starts--;
    }
    PAL_TRY(pal_run_seekers(seekers, FARTHEST));
    keep_best(seekers, KEPT, INFINITY);
    return PALPA_OK;
}

static void let_go(pal_robot_search *search, size_t times, size_t count)
{
    pal_seeker *spare = pal_idle_seeker(search->seekers);
    if (!spare)
        return;
    spare->state = PAL_SCOUTING;
    for (size_t i = 0; i < times; i++)
        scout_with_one_let_go(search, spare, count);
    spare->state = PAL_IDLE;
}

/* A motion that is small beside a link is nearly linear, and has few minima. */
static size_t least_waves(pal_seekers *seekers)
{
    const double share = pal_least_length(seekers) / seekers->jointed->radius;
    return share < 0.15 ? 1 : share < 0.3 ? 2 : WAVES;
}

palpa_status pal_search_robot_cold(pal_robot_search *search)
{
    pal_seekers *seekers = search->seekers;
    PAL_FOR_EACH_SEEKER (s, seekers)
        s->state = PAL_IDLE;
    scout_along_joints(search);
    scout_along_pulls(search, SCOUTS / 4);
    PAL_TRY(settle(seekers, STARTS, BESIDE));
    for (size_t i = 0; i < LAST_RESORTS && !pal_best_seeker(seekers); i++) {
        scout_along_pulls(search, SCOUTS / 2);
        scout_anywhere(search, SCOUTS);
        PAL_TRY(settle(seekers, STARTS, BESIDE));
    }
    if (!pal_best_seeker(seekers) || pal_least_length(seekers) == 0)
        return PALPA_OK;
    double before = INFINITY;
    /* A wave that gains much earns another. */
    for (size_t i = 0; i < least_waves(seekers) ||
                       (i < 4 * (size_t)WAVES && pal_least_length(seekers) < 0.95 * before);
         i++) {
        before = pal_least_length(seekers);
        scout_along_pulls(search, SCOUTS);
        scout_anywhere(search, SCOUTS / 2);
        PAL_TRY(settle(seekers, STARTS, BESIDE));
    }
    before = INFINITY;
    for (size_t i = 0; i + 1 < least_waves(seekers) ||
                       (i < 2 * (size_t)WAVES && pal_least_length(seekers) < 0.995 * before);
         i++) {
        before = pal_least_length(seekers);
        let_go(search, 4, SCOUTS / 8);
        scout_near(search, SCOUTS / 2);
        PAL_TRY(settle(seekers, STARTS, BESIDE / 3));
    }
    keep_best(seekers, TRACKED, FORGOTTEN);
    return PALPA_OK;
}

/* The old places may no longer be free. So each basin aims by its old pairs, and goes outward from
 * there. */
static void carry(pal_seekers *seekers, pal_seeker *s)
{
    pal_jointed *j = seekers->jointed;
    const double none[PAL_MOST_FREEDOMS] = {0};
    s->state = PAL_IDLE;
    pal_take_step(j, s->free, none, 0, s->from);
    if (!isfinite(pal_descend_robot(&seekers->solver, &s->touches, s->from, INFINITY)))
        return;
    pal_step_between(j, j->given, s->from, s->step);
    for (size_t k = 0; k < j->size; k++)
        s->step[k] *= 0.5;
    pal_send_seeker(seekers, s, 0);
}

palpa_status pal_search_robot_on(pal_robot_search *search)
{
    pal_seekers *seekers = search->seekers;
    PAL_FOR_EACH_SEEKER (s, seekers)
        if (s->state == PAL_RESTING)
            carry(seekers, s);
    PAL_TRY(settle(seekers, TRACKED, 0));
    if (!pal_best_seeker(seekers))
        return PALPA_OK;
    scout_along_pulls(search, TRACKED_SCOUTS);
    scout_near(search, TRACKED_SCOUTS / 2);
    let_go(search, 1, 2);
    PAL_TRY(settle(seekers, 2, BESIDE));
    keep_best(seekers, TRACKED, FORGOTTEN);
    return PALPA_OK;
}
