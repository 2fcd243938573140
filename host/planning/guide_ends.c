/* Where a route's ends are, as a user means them. */
#include "planning/guide.h"
#include "planning/path.h"

enum {
    DEPTHS = 24,
    WAYS = 128
};

static bool is_in_bounds(const palpa_guide *guide, dvec point)
{
    return pal_gap(point, pal_into_bounds(guide, point)) == 0;
}

static bool is_free(const palpa_guide *guide, dvec point, double distance)
{
    return is_in_bounds(guide, point) &&
           pal_look_round(guide, PAL_LIDS, point, NULL).distance >= distance &&
           (!guide->stays_inside || pal_is_enclosed(guide, point));
}

/* Looks along a line that leaves a lid or a plug. */
static bool find_anchor(const palpa_guide *guide, dvec base, dvec way, pal_route_end *end)
{
    const pal_bead tip = pal_bead_at(guide, PAL_WALLS, end->tip, NULL);
    double depth = 1.05 * guide->clearance;
    for (int i = 0; i < 8; i++) {
        const pal_bead anchor = pal_bead_at(guide, PAL_WALLS, pal_step(base, way, depth), NULL);
        if (is_free(guide, anchor.at, guide->clearance) &&
            pal_keeps_away(guide, PAL_WALLS, &tip, &anchor, guide->clearance)) {
            end->anchor = anchor.at;
            return true;
        }
        depth *= 1.3;
    }
    return false;
}

/* Away from the nearest place, if that is not the point itself. */
static dvec facing(const pal_foot *foot, dvec point)
{
    const dvec normal = foot->panel->normal;
    return dvec_dot(normal, dvec_sub(point, foot->place)) < 0 ? dvec_scale(normal, -1) : normal;
}

/* An end at an opening, or outside it by no more than its width, is led in through it. */
static bool enter_by_lid(const palpa_guide *guide, pal_route_end *end)
{
    pal_foot lid = {.distance = INFINITY};
    pal_find_foot(guide->layers + PAL_LIDS, end->tip, &lid);
    if (!lid.panel)
        return false;
    const dvec middle = lid.panel->corners[0], way = facing(&lid, end->tip);
    if (lid.distance > 2 * fmax(pal_gap(middle, lid.panel->corners[1]), guide->clearance))
        return false;
    for (int i = 0; i < 4; i++)
        if (find_anchor(guide, i < 2 ? lid.place : middle, dvec_scale(way, i % 2 ? -1 : 1), end))
            return true;
    /* The vessel may meet its opening at a slant. */
    for (int i = 0; i < WAYS; i++)
        if (find_anchor(guide, middle, pal_spread_direction(i, WAYS), end))
            return true;
    return false;
}

static bool leave_plug(const palpa_guide *guide, pal_route_end *end)
{
    pal_foot plug = {.distance = guide->clearance};
    pal_find_foot(guide->layers + PAL_PLUGS, end->tip, &plug);
    return plug.panel && find_anchor(guide, plug.place, facing(&plug, end->tip), end);
}

/* Seen from a side wall, a vessel is as deep as it is wide. From a cap it goes on. */
static bool is_cap(const palpa_guide *guide, dvec place, dvec inward)
{
    double radius = guide->clearance;
    for (int i = 0; i < 4 * DEPTHS; i++) {
        const dvec next = pal_step(place, inward, 1.1 * radius);
        if (pal_look_round(guide, PAL_LIDS, next, NULL).distance < 0.95 * radius)
            break;
        radius *= 1.1;
    }
    const pal_bead middle = pal_bead_at(guide, PAL_WALLS, pal_step(place, inward, radius), NULL);
    for (int i = 0; i < WAYS; i++) {
        const dvec way = pal_spread_direction(i, WAYS);
        if (dvec_dot(way, inward) < 0.7)
            continue;
        const pal_bead on = pal_bead_at(guide, PAL_WALLS, pal_step(middle.at, way, radius), NULL);
        if (pal_keeps_away(guide, PAL_WALLS, &middle, &on, 0.65 * radius))
            return true;
    }
    return false;
}

/* An end on the cap of a closed vessel is moved in, until it has the clearance. */
static bool step_off_cap(const palpa_guide *guide, const pal_foot *wall, pal_route_end *end)
{
    double depth = 1.02 * guide->clearance;
    for (int i = 0; i < DEPTHS; i++) {
        const dvec inward = dvec_scale(wall->panel->normal, i % 2 ? -1 : 1);
        const dvec point = pal_step(wall->place, inward, depth);
        if (is_free(guide, point, 1.01 * guide->clearance)) {
            end->tip = end->anchor = point;
            return is_cap(guide, wall->place, inward);
        }
        depth *= i % 2 ? 1.1 : 1;
    }
    return false;
}

bool pal_settle_end(const palpa_guide *guide, bool is_goal, pal_route_end *end, palpa_path *route)
{
    const palpa_plan_outcome blocked = is_goal ? PALPA_GOAL_BLOCKED : PALPA_START_BLOCKED;
    const dvec p = end->tip = end->anchor = end->asked;
    const pal_foot wall = pal_look_round(guide, PAL_WALLS, p, NULL);
    const double least = guide->clearance * (1 - 1e-10);
    const char *name = is_goal ? "goal" : "start", *fault = NULL;
    if (!is_in_bounds(guide, p)) {
        fault = "outside the bounds";
    } else if (wall.distance < least) {
        if (guide->stays_inside && step_off_cap(guide, &wall, end))
            return true;
        pal_give_up(route, blocked,
                    "the %s (%g, %g, %g) is %g from a wall, but the clearance is %g", name, p.x,
                    p.y, p.z, wall.distance, guide->clearance);
        return false;
    } else if (is_free(guide, p, least) || leave_plug(guide, end) || enter_by_lid(guide, end)) {
        return true;
    } else if (pal_look_round(guide, PAL_PLUGS, p, NULL).distance < least) {
        fault = "in a passage that was closed";
    } else {
        fault = "outside the vessel";
    }
    pal_give_up(route, blocked, "the %s (%g, %g, %g) is %s", name, p.x, p.y, p.z, fault);
    return false;
}
