/* The contacts of a linear model: those that bear the simulation's forces, and those about to
 * close. It starts from the tool, and takes in each free rigid body that it comes to. */
#include <stdlib.h>

#include "dynamics/ties/store.h"
#include "haptics/carry.h"

enum {
    OWN_ROOM = 100, /* for the approaches of two bodies, if one is the tool's */
    OTHER_ROOM = 16,
    LOADED_ROOM = 104, /* that contacts under load may fill, before they are merged further */
    LOADED_NODES = 48,
    CROWD = 32
};

/* In mean edges of a soft surface: contacts that are nearer each other are as one. */
#define SAME_PLACE 0.2

typedef struct pairing {
    pal_partner *part, *other;
    size_t first; /* of its touches */
} pairing;

/* Returns false unless the contact is between the two. */
static bool take_borne(const pairing *p, const palpa_body_contact *borne, pal_encounter *encounter)
{
    if (!pal_joins(borne->bodies, p->part->body, p->other->body))
        return false;
    const size_t far = borne->bodies[1] == p->other->body;
    const double sign = far ? 1 : -1;
    const palpa_contact *where = &borne->where;
    const dvec normal = pal_get_floats(where->normal, 1);
    const double length = dvec_length(normal);
    *encounter = (pal_encounter){
        {p->part, p->other},
        {pal_get_floats(where->points[1 - far], 1), pal_get_floats(where->points[far], 1)},
        length > 0 ? dvec_scale(normal, sign / length) : (dvec){0, 0, 1},
        dvec_scale(dvec_at(borne->force, 0), sign),
        .is_tie = borne->tie.number != 0};
    for (size_t k = 0; k < 4; k++) {
        encounter->vertices[k] = where->vertices[far][k];
        encounter->weights[k] = where->weights[far][k];
    }
    return true;
}

/* The nearest of the pairing's touches that pushes the same way, or -1 if none is within `reach`.
 */
static int find_like(const pal_sketch *sketch, const pairing *p, const pal_encounter *encounter,
                     double reach)
{
    int like = -1;
    for (size_t i = p->first; i < sketch->model->touch_count; i++) {
        const pal_encounter *known = sketch->encounters + i;
        const double distance = dvec_length(dvec_sub(known->points[1], encounter->points[1]));
        if (distance <= reach && known->is_tie == encounter->is_tie &&
            (known->is_tie || dvec_dot(known->normal, encounter->normal) > 0.7)) {
            like = (int)i;
            reach = distance;
        }
    }
    return like;
}

/* So that a body does not fall for want of a contact. A tool would go on feeling it after leaving.
 */
static void keep_as_constant(pal_sketch *sketch, const pal_encounter *encounter)
{
    for (size_t s = 0; s < 2; s++) {
        const uint32_t m = pal_find_hold(sketch, encounter->sides[s]->body).member;
        if (m == PAL_NO_MEMBER || m == 0 ||
            (s == 1 && encounter->sides[0]->body == sketch->parts[0][0]))
            continue;
        pal_member *member = sketch->model->members + m;
        const dvec force = dvec_scale(encounter->force, s ? -1 : 1);
        const dvec arm = dvec_sub(encounter->points[s], member->stance.position);
        member->force = dvec_add(member->force, force);
        member->torque = dvec_add(member->torque, dvec_cross(arm, force));
    }
}

/* Each gives its force to a like touch within `reach`, or else becomes one. With no room for that,
 * the last try settles for less. */
static bool try_borne(pal_sketch *sketch, const pairing *p, double reach, bool is_last)
{
    pal_encounter encounter;
    for (size_t i = 0; i < sketch->borne.count; i++) {
        if (!take_borne(p, sketch->borne.contacts + i, &encounter))
            continue;
        const int like = find_like(sketch, p, &encounter, reach);
        if (like >= 0)
            pal_add_force(sketch, (size_t)like, encounter.force);
        else if (!pal_add_encounter(sketch, &encounter) && is_last)
            keep_as_constant(sketch, &encounter);
        if (!is_last &&
            (sketch->model->touch_count > LOADED_ROOM || sketch->node_count > LOADED_NODES))
            return false;
    }
    return true;
}

static void add_borne(pal_sketch *sketch, const pairing *p)
{
    const size_t node_count = sketch->node_count;
    const double size = p->part->body->rigid.radius;
    double reach = pal_is_soft(p->other->body) ? SAME_PLACE * p->other->body->soft.mean_edge : 0;
    while (!try_borne(sketch, p, reach, reach > size)) {
        sketch->model->touch_count = (uint32_t)p->first;
        sketch->node_count = node_count;
        reach = fmax(1.4 * reach, size / 64);
    }
}

/* Where nothing gives, the surfaces are felt where they are. Elsewhere the tick keeps the
 * simulation's distance, so that the two agree on where bodies rest. */
static double thickness_of(const pal_sketch *sketch, const pairing *p)
{
    const palpa_body *part = p->part->body, *other = p->other->body;
    return pal_find_hold(sketch, part).member == 0 && !pal_is_movable(other)
               ? 0
               : part->thickness + other->thickness;
}

static void add_approaches(pal_sketch *sketch, const pairing *p, size_t count)
{
    const palpa_body *other = p->other->body;
    const double thickness = thickness_of(sketch, p);
    for (size_t i = 0; i < count; i++) {
        pal_encounter encounter = pal_encounter_at(sketch->approaches + i, p->part, p->other);
        encounter.gap = fmax(encounter.gap - thickness, 0);
        if (!pal_is_soft(other) ||
            find_like(sketch, p, &encounter, SAME_PLACE * other->soft.mean_edge) < 0)
            pal_add_encounter(sketch, &encounter);
    }
}

static size_t count_borne(const pal_sketch *sketch, const pairing *p)
{
    size_t count = 0;
    for (size_t i = 0; i < sketch->borne.count; i++)
        count += pal_joins(sketch->borne.contacts[i].bodies, p->part->body, p->other->body);
    return count;
}

/* Between rigid surfaces, geometry alone places the contacts, and the simulation's forces are their
 * first guess. A soft surface is where it is because of those forces, and a field is not quite its
 * mesh, so there the simulation's own contacts come first. */
static palpa_status gather_pairing(pal_sketch *sketch, pal_partner *part, pal_partner *other)
{
    const pairing p = {part, other, sketch->model->touch_count};
    const size_t borne = count_borne(sketch, &p);
    const bool is_own = pal_find_hold(sketch, part->body).member == 0, bears = borne > 0;
    /* Where many bear on a soft body, a few more change little. */
    const bool is_crowded = pal_is_soft(other->body) && borne >= CROWD;
    const dvec middle = dvec_scale(dvec_add(other->min, other->max), 0.5);
    const double range = pal_range_of(sketch) + PAL_LIFE * dvec_length(pal_way_of(other, middle));
    if (!bears && !pal_are_near(part, other, range))
        return PALPA_OK;
    PAL_TRY(pal_read_partner(sketch->tool->haptics, other));
    const size_t count =
        !pal_are_linked(part, other) && !is_crowded && !(bears && other->body->rigid.field)
            ? pal_look_ahead(sketch, part, part->pose, other, is_own ? OWN_ROOM : OTHER_ROOM)
            : 0;
    if (is_own ? bears || count > 0 : bears && !pal_is_soft(other->body))
        PAL_TRY(pal_enlist(sketch, other->body));
    if (pal_is_soft(other->body) || count == 0) {
        add_borne(sketch, &p);
        add_approaches(sketch, &p, count);
    } else {
        add_approaches(sketch, &p, count);
        try_borne(sketch, &p, INFINITY, true);
    }
    return PALPA_OK;
}

/* Only what bears on it counts. A support that cannot move is a constant force: it was not
 * foreseen, and as a contact it would throw the member back out. */
static palpa_status gather_on_carried(pal_sketch *sketch, pal_partner *carried, pal_partner *other)
{
    const pairing p = {other, carried, sketch->model->touch_count};
    if (!pal_is_soft(other->body) && count_borne(sketch, &p) > 0)
        PAL_TRY(pal_enlist(sketch, other->body));
    if (!pal_is_soft(other->body) && pal_is_member(sketch, other->body)) {
        add_borne(sketch, &p);
        return PALPA_OK;
    }
    pal_member *member = sketch->model->members + pal_find_hold(sketch, carried->body).member;
    const palpa_wrench wrench = palpa_wrench_between(carried->body, other->body);
    member->force = dvec_add(member->force, dvec_at(wrench.force, 0));
    member->torque = dvec_add(member->torque, dvec_at(wrench.torque, 0));
    return PALPA_OK;
}

static palpa_status gather_part(pal_sketch *sketch, uint32_t member, palpa_body *part)
{
    palpa_haptics *haptics = sketch->tool->haptics;
    PAL_TRY(palpa_read_contacts(haptics->world, part, NULL, &sketch->borne));
    /* What bears a load has the first claim to the room. */
    for (int pass = 0; pass < 2; pass++)
        FOR_EACH_ITEM (pal_partner, other, haptics->partners) {
            const pairing p = {pal_partner_of(haptics, part), other, 0};
            if (pal_find_hold(sketch, other->body).member > member &&
                (count_borne(sketch, &p) > 0) == !pass)
                PAL_TRY((pal_is_soft(part) ? gather_on_carried : gather_pairing)(sketch, p.part,
                                                                                 other));
        }
    return PALPA_OK;
}

palpa_status pal_gather_contacts(pal_sketch *sketch)
{
    for (uint32_t m = 0; m < sketch->model->member_count; m++)
        for (size_t part = 0; part < 3 && sketch->parts[m][part]; part++)
            PAL_TRY(gather_part(sketch, m, sketch->parts[m][part]));
    return PALPA_OK;
}
