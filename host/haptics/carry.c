#include "haptics/carry.h"

#include <string.h>

#include "dynamics/ties/store.h"
#include "geometry/integrals.h"
#include "haptics/members.h"
#include "palpa/tie.h"

/* The most that the rest of the scene may bear, as a share of what the tools do. */
#define MOST_SUPPORT 0.6

/* A half space gives by about 0.1 / (shear modulus times distance). A small body gives less, and it
 * is safer to err on the stiff side. The blur is in mean edges. */
#define HALF_SPACE_GIVE 0.06
#define BLUR 0.3

static bool is_free_solid(const palpa_body *body)
{
    if (!pal_is_soft(body) || body->tet_count == 0 || body->soft.forces)
        return false;
    for (size_t v = 0; v < body->vertex_count; v++)
        if (body->soft.pins[v] != PAL_UNPINNED)
            return false;
    return true;
}

static bool is_tethered(const palpa_haptics *haptics, const palpa_body *body)
{
    FOR_EACH_ITEM (pal_link, link, pal_scene_of(body)->bonds.links)
        for (size_t s = 0; s < 2 && link->count > 0 && link->kind != PAL_EASING; s++)
            if (link->sides[s] == body && !pal_tool_with(haptics, link->sides[1 - s]))
                return true;
    return false;
}

bool pal_is_carried(const palpa_haptics *haptics, const palpa_body *body)
{
    if (!is_free_solid(body) || is_tethered(haptics, body))
        return false;
    dvec by_tools = {0};
    double by_others = 0;
    FOR_EACH_BODY (other, pal_scene_of(body)) {
        const palpa_wrench wrench = palpa_wrench_between(body, other);
        const dvec force = dvec_at(wrench.force, 0);
        if (pal_tool_with(haptics, other))
            by_tools = dvec_add(by_tools, force);
        else if (other != body && dvec_largest(force) > 0)
            by_others += pal_is_posed(other) ? dvec_length(force) : INFINITY;
    }
    return by_others <= MOST_SUPPORT * dvec_length(by_tools);
}

static dvec midway(const pal_partner *partner, size_t vertex)
{
    return dvec_sub(dvec_at(partner->points, vertex),
                    dvec_scale(pal_way_of_vertex(partner, vertex), 0.5));
}

/* The turn that has this moment. Both are in the inertia's axes. */
static dvec turn_of(const double inertia[6], dvec moment)
{
    double factor[3][3], inverse[3][3];
    pal_factor_tensor(inertia, 0, factor, inverse);
    dvec turn = {0};
    for (size_t k = 0; k < 3; k++) {
        const dvec axis = {inverse[0][k], inverse[1][k], inverse[2][k]};
        turn = dvec_add(turn, dvec_scale(axis, dvec_dot(axis, moment)));
    }
    return turn;
}

static double mass_at(const palpa_body *body, size_t vertex)
{
    const pal_soft *soft = &body->soft;
    return soft->slots[vertex] == PAL_NO_SLOT ? 0 : soft->masses[vertex] * soft->mass_unit;
}

static void follow_centre(pal_partner *partner)
{
    const palpa_body *body = partner->body;
    const dvec first = dvec_at(partner->points, body->triangles[0]);
    dvec centre = {0}, way = {0};
    for (size_t v = 0; v < body->vertex_count; v++) {
        const double share = mass_at(body, v) / body->soft.mass;
        centre = dvec_add(centre, dvec_scale(dvec_sub(dvec_at(partner->points, v), first), share));
        way = dvec_add(way, dvec_scale(pal_way_of_vertex(partner, v), share));
    }
    partner->frame.centre = dvec_add(first, centre);
    partner->frame.way = way;
}

static dvec arm_of(const pal_partner *partner, size_t vertex)
{
    const pal_mass_frame *frame = &partner->frame;
    return dvec_add(dvec_sub(midway(partner, vertex), frame->centre), dvec_scale(frame->way, 0.5));
}

/* The frame turns so that what is left of the vertices' ways has no angular momentum. */
static void follow_turn(pal_partner *partner)
{
    pal_mass_frame *frame = &partner->frame;
    const dquat back = dquat_invert(frame->rotation);
    pal_integrals sums = {0};
    dvec moment = {0};
    for (size_t v = 0; v < partner->body->vertex_count; v++) {
        const double mass = mass_at(partner->body, v);
        const dvec arm = arm_of(partner, v);
        pal_integrate_point(&sums, dquat_apply(back, arm), mass);
        moment = dvec_add(moment, dvec_scale(dvec_cross(arm, pal_way_of_vertex(partner, v)), mass));
    }
    pal_inertia_of(sums, sums.total, frame->inertia);
    frame->turn = dquat_apply(frame->rotation, turn_of(frame->inertia, dquat_apply(back, moment)));
    frame->rotation = pal_turn_by(frame->rotation, frame->turn);
}

void pal_weigh_carried(const palpa_haptics *haptics, pal_partner *partner, pal_member *member)
{
    pal_mass_frame *frame = &partner->frame;
    if (frame->round != haptics->round) {
        follow_centre(partner);
        follow_turn(partner);
        frame->round = haptics->round;
    }
    member->stance = (pal_stance){frame->centre, frame->rotation, 0};
    member->velocity = dvec_scale(frame->way, 1 / haptics->step);
    member->spin = dvec_scale(frame->turn, 1 / haptics->step);
    memcpy(member->inertia, frame->inertia, sizeof member->inertia);
}

dvec pal_way_in_frame(const pal_partner *partner, size_t vertex)
{
    const pal_mass_frame *frame = &partner->frame;
    return dvec_sub(pal_way_of_vertex(partner, vertex),
                    dvec_add(frame->way, dvec_cross(frame->turn, arm_of(partner, vertex))));
}

void pal_give_in_frames(pal_sketch *sketch)
{
    const size_t count = sketch->node_count;
    for (size_t i = 0; i < count; i++) {
        const pal_soft_vertex a = sketch->nodes[i];
        const pal_soft *soft = &a.body->soft;
        const double *points = pal_partner_of(sketch->tool->haptics, a.body)->points;
        const double blur = BLUR * soft->mean_edge;
        for (size_t j = 0; j < count && pal_is_member(sketch, a.body); j++) {
            const pal_soft_vertex b = sketch->nodes[j];
            double give = 0;
            if (b.body == a.body) {
                const dvec apart = dvec_sub(dvec_at(points, a.vertex), dvec_at(points, b.vertex));
                give = HALF_SPACE_GIVE / (soft->shear * sqrt(dvec_dot(apart, apart) + blur * blur));
            }
            for (size_t k = 0; k < 9; k++) {
                const size_t r = 3 * i + k / 3, c = 3 * j + k % 3;
                sketch->compliance[r * 3 * count + c] = sketch->compliance[c * 3 * count + r] =
                    k % 4 ? 0 : give;
            }
        }
    }
}
