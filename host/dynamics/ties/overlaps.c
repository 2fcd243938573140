#include "dynamics/ties/overlaps.h"

#include <stdlib.h>

#include "dynamics/motion.h"
#include "dynamics/scenes.h"
#include "dynamics/summary.h"
#include "dynamics/ties/bonds.h"
#include "dynamics/ties/recoil.h"
#include "dynamics/ties/store.h"
#include "dynamics/ties/way_out.h"

#define PATIENCE 0.5 /* s that a plan may take, beyond twice what it should */
#define LINGER 0.1   /* s for which bodies that no longer cross may go on to their clearance */
#define JAMMED 1000  /* times the impulse that would give the whole scene the speeds at hand */

enum {
    MOST_PLANS = 3
};

palpa_status pal_keep_overlaps(palpa_world *world, pal_scene *scene)
{
    pal_bonds *bonds = &scene->bonds;
    bonds->overlaps_at_start.count = 0;
    return pal_pile_up(world, &bonds->overlaps_at_start, bonds->overlaps.items,
                       bonds->overlaps.count, sizeof(pal_overlap));
}

void pal_restore_overlaps(pal_scene *scene)
{
    const pal_pile given_up = scene->bonds.overlaps;
    scene->bonds.overlaps = scene->bonds.overlaps_at_start;
    scene->bonds.overlaps_at_start = given_up;
}

/* m: how far apart points may be now, and yet meet in the step. */
static double margin_of(const pal_overlap *o, double dt)
{
    double speed =
        pal_easing_speed(o->sides) + dvec_length(dvec_at(o->sides[0]->world->def.gravity, 0)) * dt;
    for (size_t k = 0; k < 2; k++) {
        const palpa_body *body = o->sides[k];
        const pal_soft_status *now = &body->soft.now;
        if (body->type == PALPA_KINEMATIC)
            speed += dvec_length(body->rigid.velocity) +
                     dvec_length(body->rigid.spin) *
                         (body->rigid.radius + dvec_length(body->rigid.centre));
        else if (body->type != PALPA_STATIC)
            speed += dvec_length(dvec_max(now->fastest, dvec_scale(now->slowest, -1)));
    }
    return 2 * pal_clearance(o->sides) + speed * dt;
}

static palpa_status refuse(const pal_overlap *o, const pal_survey *survey, const char *why)
{
    const pal_shape *shape = &survey->sides[0].shape;
    const dvec min = dvec_add(shape->min, shape->origin), max = dvec_add(shape->max, shape->origin);
    return PAL_REFUSE(o->sides[0]->world->context,
                      "%s and %s overlap, and cannot be eased apart: %s. The first reaches from "
                      "(%g, %g, %g) to (%g, %g, %g)",
                      o->sides[0]->name, o->sides[1]->name, why, min.x, min.y, min.z, max.x, max.y,
                      max.z);
}

static palpa_status make_plan(pal_overlap *o, pal_survey *survey)
{
    const double far = o->sides[0]->soft.size + o->sides[1]->soft.size;
    const double near = 2 * (survey->deepest + survey->thickness);
    if (o->plans >= MOST_PLANS)
        return refuse(o, survey,
                      "pins, ties or other bodies hold them together; place them apart, or have "
                      "them ignore each other");
    const bool may_bend = o->plans++ == 0 && pal_exits_agree(survey);
    PAL_TRY(pal_find_way_out(survey, may_bend ? near : far + near, &o->way));
    o->left = PATIENCE + 2 * fmax(dvec_length(o->way), near) / pal_easing_speed(o->sides);
    return PALPA_OK;
}

static palpa_status ease(pal_overlap *o, double dt, pal_survey *survey, pal_pile *anchors)
{
    const bool is_new = o->phase == PAL_NOTED;
    const double margin = margin_of(o, dt);
    PAL_TRY(pal_take_survey(o->sides, margin, survey));
    if (survey->is_caught)
        return refuse(o, survey,
                      "pins lie in what cannot move; place them apart, or pin every corner of the "
                      "triangles that cross");
    const bool crosses = survey->is_pierced || survey->deepest > survey->thickness;
    const bool bends = dvec_length(o->way) == 0;
    if (is_new ||
        (crosses && (o->plans == 0 || o->left <= 0 ||
                     (bends && survey->deepest > survey->thickness && !pal_exits_agree(survey)))))
        PAL_TRY(make_plan(o, survey));
    double least = INFINITY;
    PAL_TRY(pal_list_easings(survey, o->way, margin, anchors, &least));
    o->clear = crosses ? 0 : o->clear;
    const bool is_open = least > 0.9 * pal_clearance(o->sides);
    const bool is_calm =
        least == INFINITY || (is_open && pal_is_posed(o->sides[0]) && pal_is_posed(o->sides[1]));
    const bool is_over = !is_new && !crosses && (is_calm || o->clear > LINGER || o->plans == 0);
    o->phase = is_over ? PAL_FREED : is_open && !crosses ? PAL_SETTLING : PAL_OPENING;
    return is_over ? PALPA_OK
                   : pal_add_link(o->sides[0], o->sides[1], PAL_EASING, PAL_EASING_NUMBER, anchors);
}

static palpa_status renew(pal_overlap *o, double dt)
{
    palpa_world *world = o->sides[0]->world;
    pal_scene *scene = pal_scene_of(o->sides[0]);
    pal_survey survey = {0};
    pal_pile anchors = {0};
    const palpa_status status =
        scene->status == PALPA_OK ? ease(o, dt, &survey, &anchors) : PALPA_OK;
    pal_free_survey(&survey);
    free(anchors.items);
    return pal_blame_scene(world, scene, status);
}

palpa_status pal_renew_overlaps(palpa_world *world, double dt)
{
    FOR_EACH_SCENE (scene, world) {
        const bool is_disturbed = !scene->parted;
        pal_remove_links(scene, PAL_EASING_NUMBER, NULL, NULL);
        FOR_EACH_ITEM (pal_overlap, o, scene->bonds.overlaps) {
            /* Its bodies may have been put elsewhere. */
            if (is_disturbed)
                o->plans = 0;
            PAL_TRY(pal_summarise(world));
            if (pal_are_exempt(o->sides[0], o->sides[1]))
                o->phase = PAL_FREED;
            else
                PAL_TRY(renew(o, dt));
            scene->parted &= o->phase != PAL_FREED;
        }
    }
    return PALPA_OK;
}

palpa_status pal_note_overlap(palpa_body *body, palpa_body *other)
{
    /* One that seemed over goes on with its count of plans, and so cannot come back for ever. */
    FOR_EACH_ITEM (pal_overlap, o, pal_scene_of(body)->bonds.overlaps) {
        if (pal_joins(o->sides, body, other)) {
            o->phase = PAL_NOTED;
            return PALPA_OK;
        }
    }
    const pal_overlap overlap = {.sides = {body, other}};
    return PAL_PILE_UP(body->world, &pal_scene_of(body)->bonds.overlaps, overlap);
}

/* A body that is tied in another is meant to be there. */
static bool may_be_nested(const palpa_body *inner, const palpa_body *outer)
{
    const pal_soft_status *in = &inner->soft.now, *out = &outer->soft.now;
    if (inner == outer || inner->is_asleep || pal_are_kin(inner, outer) || !pal_is_movable(outer) ||
        !pal_has_inside(outer) ||
        !pal_is_in_box(dvec_scale(dvec_add(in->min, in->max), 0.5), out->min, out->max, 0) ||
        inner->soft.size > 2 * outer->soft.size)
        return false;
    const pal_bonds *bonds = &pal_scene_of(inner)->bonds;
    FOR_EACH_ITEM (pal_link, link, bonds->links)
        if (pal_joins(link->sides, inner, outer))
            return false;
    FOR_EACH_ITEM (pal_overlap, o, bonds->overlaps)
        if (pal_joins(o->sides, inner, outer))
            return false;
    return true;
}

static palpa_status check_nesting(palpa_body *inner, palpa_body *outer)
{
    const bool yields = pal_is_movable(inner);
    palpa_body *const sides[2] = {yields ? inner : outer, yields ? outer : inner};
    pal_survey survey;
    const palpa_status status = pal_take_survey(sides, 0, &survey);
    const bool is_inside = survey.deepest > survey.thickness;
    pal_free_survey(&survey);
    return status == PALPA_OK && is_inside ? pal_note_overlap(sides[0], sides[1]) : status;
}

palpa_status pal_note_nested_bodies(palpa_world *world)
{
    FOR_EACH_SCENE (scene, world) {
        if (scene->parted || scene->status != PALPA_OK)
            continue;
        FOR_EACH_BODY (inner, scene)
            FOR_EACH_BODY (outer, scene)
                if (may_be_nested(inner, outer))
                    PAL_TRY(check_nesting(inner, outer));
    }
    return PALPA_OK;
}

palpa_status pal_begin_overlaps(palpa_world *world, double dt)
{
    FOR_EACH_SCENE (scene, world)
        FOR_EACH_ITEM (pal_overlap, o, scene->bonds.overlaps)
            if (o->phase == PAL_NOTED)
                PAL_TRY(renew(o, dt));
    return PALPA_OK;
}

palpa_status pal_end_overlaps(palpa_world *world)
{
    FOR_EACH_SCENE (scene, world) {
        pal_overlap *overlaps = scene->bonds.overlaps.items;
        size_t kept = 0;
        for (size_t i = 0; i < scene->bonds.overlaps.count; i++) {
            pal_overlap *o = overlaps + i;
            if (o->phase >= PAL_SETTLING && o->plans > 0) {
                PAL_TRY(pal_recoil(o));
                o->impulses[0] = o->impulses[1] = o->moments[0] = o->moments[1] = (dvec){0};
            }
            if (o->phase != PAL_FREED)
                overlaps[kept++] = *o;
        }
        scene->bonds.overlaps.count = kept;
    }
    return PALPA_OK;
}

/* Rigid bodies that are jammed take any impulse, and the solver gives them ever more. */
static bool is_jammed(const pal_overlap *o, dvec impulse, double dt)
{
    double mass = 0;
    FOR_EACH_BODY (body, pal_scene_of(o->sides[0]))
        mass += body->soft.mass;
    return pal_is_posed(o->sides[0]) && pal_is_posed(o->sides[1]) &&
           dvec_length(impulse) > JAMMED * mass * margin_of(o, dt) / dt;
}

static void age(pal_overlap *o, const pal_scene *scene, double dt)
{
    const pal_entry *entries = scene->bonds.next_entries.items;
    dvec impulse = {0}, moment = {0};
    for (const pal_entry *e = entries; e && e < entries + scene->first->soft.now.entries; e++) {
        if (e->number != PAL_EASING_NUMBER || !pal_joins(e->sides, o->sides[0], o->sides[1]))
            continue;
        impulse = dvec_add(impulse, e->impulse);
        moment = dvec_add(moment, e->fixed);
    }
    for (size_t k = 0; k < 2; k++) {
        const pal_soft *soft = &o->sides[k]->soft;
        const double gain = pal_kick_gain(soft, dt);
        const double kept = 1 - soft->damping * gain, added = (k ? -gain : gain) / dt;
        o->impulses[k] = dvec_add(dvec_scale(o->impulses[k], kept), dvec_scale(impulse, added));
        o->moments[k] = dvec_add(dvec_scale(o->moments[k], kept), dvec_scale(moment, added));
    }
    o->left -= dt;
    o->clear += dt;
    if (is_jammed(o, impulse, dt))
        o->plans = MOST_PLANS, o->left = 0;
}

void pal_age_overlaps(pal_scene *scene, double dt)
{
    FOR_EACH_ITEM (pal_overlap, o, scene->bonds.overlaps)
        age(o, scene, dt);
}
