#include "dynamics/jointed/touches.h"

#include "dynamics/contact/contact.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/ties/store.h"

/* In thicknesses of the two bodies. A link rests so much nearer than its proxy can, which keeps
 * that pressed on and their contact found. It is pushed out only from beyond DEEPEST, so a link
 * that its joints hold against a table is not jammed by it. */
#define RESTING 0.25
#define DEEPEST 1.25

/* A link that is deeper comes out in about so long, in s, but at no more than so many of its sizes
 * a second. */
#define RECOVERY 0.02
#define MOST_RECOVERY 0.5

/* m/s^2. A link that its joints cannot bring out is pushed with this times its robot's mass. */
#define HARDEST_RECOVERY 100.0

/* Touches are one if their points are within this share of the link's size, and the cosine between
 * their normals is above this. */
#define SAME_PLACE 0.02
#define SAME_WAY 0.85

/* A joint moves a point along a normal if that is at least this share of its motion there. */
#define LEAST_YIELD 0.01

static pal_transform placement_at(const palpa_body *body, double time, pal_interval interval)
{
    return pal_pose_transform(body->type == PALPA_KINEMATIC
                                  ? pal_pose_during(body, time / interval.step)
                              : body->type == PALPA_RIGID ? body->soft.now.pose
                                                          : body->pose);
}

static bool is_same(const pal_link_touch *a, const pal_link_touch *b, double size)
{
    return a->ranks[0] == b->ranks[0] && a->ranks[1] == b->ranks[1] &&
           dvec_length(dvec_sub(a->points[0], b->points[0])) < SAME_PLACE * size &&
           dvec_dot(a->normal, b->normal) > SAME_WAY;
}

/* Whether a joint between the two sides moves the point along the normal. If none does, as for a
 * turntable on its table, a force there would be as large as rounding made it, and so its friction.
 */
static bool can_yield(const pal_couple *c, dvec point, dvec normal)
{
    const palpa_jointed_body *jointed = c->sides[0]->rigid.jointed;
    uint32_t ends[2] = {c->sides[0]->rigid.segment, pal_are_kin(c->sides[0], c->sides[1])
                                                        ? c->sides[1]->rigid.segment
                                                        : PAL_NO_SEGMENT};
    while (ends[0] != ends[1]) {
        uint32_t *later =
            ends + (ends[1] != PAL_NO_SEGMENT && (ends[0] == PAL_NO_SEGMENT || ends[1] > ends[0]));
        const pal_segment *segment = jointed->robot->segments + *later;
        const pal_transform frame = pal_pose_transform(jointed->after[segment->link].pose);
        const dvec axis = pal_transform_vector(&frame, segment->axis),
                   arm = dvec_sub(point, frame.shift);
        const dvec turning =
            dvec_scale(dvec_cross(arm, normal), 1 / (dvec_length(arm) + c->sides[0]->soft.size));
        const double share =
            segment->type == PALPA_FIXED_JOINT      ? 0
            : segment->type == PALPA_FLOATING_JOINT ? 1
            : segment->type == PALPA_BALL_JOINT
                ? dvec_length(turning)
                : fabs(dvec_dot(axis, segment->type == PALPA_PRISMATIC_JOINT ? normal : turning));
        if (share > LEAST_YIELD)
            return true;
        *later = segment->parent;
    }
    return false;
}

palpa_status pal_note_touch(const pal_couple *c, const contact *found, pal_interval interval,
                            pal_pile *touches)
{
    const palpa_body *link = c->sides[0];
    const double unit = link->world->unit;
    const dvec normal = pal_get_floats(found->normal, 1);
    const double load = dvec_dot(pal_get_floats(found->force, 1), normal);
    /* One that is not quite closed may be at a seam, where its normal leans. */
    if (!(load > 0) && (c->tie || found->gap > 0.01 * found->distance))
        return PALPA_OK;
    const pal_transform own = placement_at(link, interval.end, interval),
                        to_own = pal_invert_rigid(own),
                        to_other =
                            pal_invert_rigid(placement_at(c->sides[1], interval.end, interval));
    const dvec point = dvec_add(pal_transform_point(&own, link->rigid.centre),
                                dvec_scale(pal_get_floats(found->arm[0], 1), unit));
    if (!can_yield(c, point, normal))
        return PALPA_OK;
    /* Until they are inherited, forces only rank the touches. */
    const pal_link_touch touch = {
        {link->rank, c->sides[1]->rank},
        {pal_transform_point(&to_own, point), pal_transform_point(&to_other, point)},
        pal_transform_vector(&to_other, dvec_scale(normal, 1 / dvec_length(normal))),
        {load, 0, 0}};
    pal_link_touch *all = touches->items;
    for (size_t i = touches->count; i-- > 0 && all[i].ranks[0] == link->rank;) {
        if (!is_same(all + i, &touch, link->soft.size))
            continue;
        all[i] = load > all[i].force.x ? touch : all[i];
        return PALPA_OK;
    }
    return PAL_PILE_UP(link->world, touches, touch);
}

/* Both piles rise by their first ranks. */
void pal_inherit_forces(pal_pile *touches, const pal_pile *old, palpa_body *const *bodies)
{
    pal_link_touch *first = old->items;
    size_t left = old->count;
    FOR_EACH_ITEM (pal_link_touch, touch, *touches) {
        for (; left > 0 && first->ranks[0] < touch->ranks[0]; left--)
            first++;
        touch->force = (dvec){0};
        for (size_t i = 0; i < left && first[i].ranks[0] == touch->ranks[0]; i++) {
            if (!is_same(first + i, touch, bodies[touch->ranks[0]]->soft.size))
                continue;
            touch->force = dvec_add(touch->force, first[i].force);
            first[i].force = (dvec){0};
        }
    }
}

/* A touch in the world, with the links at `motions` and other bodies where they are at a time. */
typedef struct placed {
    palpa_body *sides[2];
    dvec points[2], normal;
    double gap, thickness; /* m; the gap is 0 where the link should rest */
} placed;

static uint32_t link_of(const palpa_jointed_body *jointed, const palpa_body *body)
{
    return body->rigid.jointed == jointed && body->rigid.drive
               ? jointed->robot->segments[body->rigid.segment].link
               : PALPA_NO_LINK;
}

static placed place(const palpa_jointed_body *jointed, const pal_link_touch *touch,
                    const palpa_link_motion *motions, double time, pal_interval interval)
{
    placed p = {0};
    for (size_t k = 0; k < 2; k++) {
        p.sides[k] = pal_ranked_bodies(jointed->world)[touch->ranks[k]];
        const uint32_t link = link_of(jointed, p.sides[k]);
        const pal_transform placement = link == PALPA_NO_LINK
                                            ? placement_at(p.sides[k], time, interval)
                                            : pal_pose_transform(motions[link].pose);
        p.points[k] = pal_transform_point(&placement, touch->points[k]);
        p.normal = pal_transform_vector(&placement, touch->normal);
        p.thickness += p.sides[k]->thickness;
    }
    p.gap = dvec_dot(p.normal, dvec_sub(p.points[0], p.points[1])) + RESTING * p.thickness;
    return p;
}

palpa_status pal_list_touches(palpa_jointed_body *jointed, pal_interval interval)
{
    const double length = interval.end - interval.start;
    FOR_EACH_ITEM (pal_link_touch, touch, jointed->now.touches) {
        const placed p = place(jointed, touch, jointed->before, interval.start, interval);
        const double depth = fmax(-p.gap - (DEEPEST - RESTING) * p.thickness, 0);
        const double speed = fmin(depth / RECOVERY, MOST_RECOVERY * p.sides[0]->soft.size);
        palpa_link_contact made = {
            .links = {link_of(jointed, p.sides[0]), link_of(jointed, p.sides[1])},
            .gap = p.gap > 0 ? p.gap : -speed * length,
            .compliance = speed * length / (HARDEST_RECOVERY * jointed->robot->info.mass),
            .friction = sqrt(p.sides[0]->friction) * sqrt(p.sides[1]->friction)};
        dvec_put(made.point, 0, p.points[0]);
        dvec_put(made.normal, 0, p.normal);
        dvec_put(made.force, 0, touch->force);
        if (p.sides[1]->type == PALPA_KINEMATIC) {
            const placed end = place(jointed, touch, jointed->before, interval.end, interval);
            dvec_put(made.velocity, 0,
                     dvec_scale(dvec_sub(end.points[1], p.points[1]), 1 / length));
        }
        PAL_TRY(PAL_PILE_UP(jointed->world, &jointed->contacts, made));
    }
    return PALPA_OK;
}

bool pal_has_overrun(const palpa_jointed_body *jointed, const pal_pile *touches,
                     pal_interval interval)
{
    FOR_EACH_ITEM (pal_link_touch, touch, *touches) {
        const placed start = place(jointed, touch, jointed->before, interval.start, interval),
                     end = place(jointed, touch, jointed->after, interval.end, interval);
        if (end.gap < fmin(start.gap, 0) - 0.05 * end.thickness)
            return true;
    }
    return false;
}

static const palpa_link_contact *contacts_of_touches(const palpa_jointed_body *jointed)
{
    return (const palpa_link_contact *)jointed->contacts.items + jointed->contacts.count -
           jointed->now.touches.count;
}

void pal_take_touch_forces(palpa_jointed_body *jointed)
{
    pal_link_touch *touches = jointed->now.touches.items;
    for (size_t i = 0; i < jointed->now.touches.count; i++)
        touches[i].force = dvec_at(contacts_of_touches(jointed)[i].force, 0);
}

palpa_status pal_enter_touches(const palpa_jointed_body *jointed, pal_interval interval)
{
    const pal_link_touch *touches = jointed->now.touches.items;
    const size_t count = jointed->now.touches.count;
    pal_scene *scene = pal_scene_of(jointed->first);
    palpa_body *const *bodies = pal_ranked_bodies(jointed->world);
    scene->bonds.next_entries.count = scene->first->soft.now.entries;
    PAL_TRY(pal_widen_pile(jointed->world, &scene->bonds.next_entries, count, sizeof(pal_entry)));
    dvec impulse = {0}, moment = {0};
    for (size_t i = 0; i < count; i++) {
        const uint32_t *ranks = touches[i].ranks;
        const pal_couple c = {.sides = {bodies[ranks[0]], bodies[ranks[1]]}};
        const dvec own = dvec_scale(touches[i].force, interval.end - interval.start);
        const dvec lever = dvec_sub(dvec_at(contacts_of_touches(jointed)[i].point, 0),
                                    pal_frame_origin(&c.sides[0]->soft));
        impulse = dvec_add(impulse, own);
        moment = dvec_add(moment, dvec_cross(lever, own));
        if (i + 1 < count && touches[i + 1].ranks[0] == ranks[0] &&
            touches[i + 1].ranks[1] == ranks[1])
            continue;
        pal_add_couple_impulse(&c, impulse, moment);
        impulse = moment = (dvec){0};
    }
    return PALPA_OK;
}
