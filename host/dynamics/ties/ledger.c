#include "dynamics/ties/ledger.h"

#include "dynamics/ties/store.h"
#include "runtime/float_mode.h"

palpa_status pal_widen_ledgers(palpa_world *world)
{
    const pal_couple *couples = world->pairs.couples;
    for (size_t i = 0, more = 1; i < world->pairs.couple_count; i++, more++) {
        pal_scene *scene = pal_scene_of(couples[i].sides[0]);
        if (i + 1 < world->pairs.couple_count && pal_scene_of(couples[i + 1].sides[0]) == scene)
            continue;
        scene->bonds.next_entries.count = scene->first->soft.now.entries;
        PAL_TRY(pal_widen_pile(world, &scene->bonds.next_entries, more, sizeof(pal_entry)));
        more = 0;
    }
    return PALPA_OK;
}

void pal_enter_impulse(const pal_couple *c, dvec impulse, dvec moment)
{
    const pal_soft *first = &c->sides[0]->soft;
    const pal_scene *scene = pal_scene_of(c->sides[0]);
    if (c->sides[0] == c->sides[1] || (dvec_largest(impulse) == 0 && dvec_largest(moment) == 0))
        return;
    pal_entry entry = {.sides = {c->sides[0], c->sides[1]},
                       .number = c->tie,
                       .impulse = impulse,
                       .fixed = dvec_add(moment, dvec_cross(first->now.offset, impulse))};
    for (size_t k = 0; k < 2; k++) {
        const dvec lever = dvec_sub(pal_frame_origin(first), c->sides[k]->soft.now.centre);
        entry.moments[k] = dvec_scale(dvec_add(moment, dvec_cross(lever, impulse)), k ? -1 : 1);
    }
    ((pal_entry *)scene->bonds.next_entries.items)[scene->first->soft.now.entries++] = entry;
}

void pal_close_ledger(pal_scene *scene, double dt)
{
    pal_bonds *bonds = &scene->bonds;
    const pal_pile last = bonds->entries;
    bonds->entries = bonds->next_entries;
    bonds->next_entries = last;
    bonds->entries.count = scene->first ? scene->first->soft.now.entries : 0;
    FOR_EACH_ITEM (pal_entry, entry, bonds->entries) {
        entry->impulse = dvec_scale(entry->impulse, 1 / dt);
        for (size_t k = 0; k < 2; k++)
            entry->moments[k] = dvec_scale(entry->moments[k], 1 / dt);
    }
}

/* On `body`: from `other`, or if that is NULL from the tie of that number. */
static palpa_wrench sum_entries(const palpa_body *body, const palpa_body *other, uint32_t number)
{
    const fenv_t callers = pal_enter_default_mode();
    dvec force = {0}, torque = {0};
    FOR_EACH_ITEM (pal_entry, entry, pal_scene_of(body)->bonds.entries) {
        const size_t k = entry->sides[1] == body;
        if (entry->sides[k] != body ||
            (other ? entry->sides[1 - k] != other : entry->number != number))
            continue;
        force = dvec_add(force, dvec_scale(entry->impulse, k ? -1 : 1));
        torque = dvec_add(torque, entry->moments[k]);
    }
    pal_leave_default_mode(&callers, PALPA_OK);
    return (palpa_wrench){{force.x, force.y, force.z}, {torque.x, torque.y, torque.z}};
}

palpa_wrench palpa_wrench_between(const palpa_body *body, const palpa_body *other)
{
    return body && other ? sum_entries(body, other, 0) : (palpa_wrench){{0}, {0}};
}

palpa_wrench palpa_tie_wrench(const palpa_body *body, palpa_tie tie)
{
    return body && tie.scene == body->scene && tie.number != 0 ? sum_entries(body, NULL, tie.number)
                                                               : (palpa_wrench){{0}, {0}};
}
