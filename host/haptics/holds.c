#include "haptics/holds.h"

#include "dynamics/copies.h"
#include "dynamics/ties/store.h"

/* A contact whose friction is within this share of its limit is slipping. */
#define SLIPPING 0.97

static bool has_absent(palpa_body *const sides[2], const pal_compliance_query *query)
{
    for (size_t i = 0; i < query->absent_count; i++)
        if (query->absent[i] == sides[0] || query->absent[i] == sides[1])
            return true;
    return false;
}

static void add_slot(const pal_tangent *tangent, pal_restraint *hold, uint32_t slot, double weight,
                     dvec arm)
{
    const uint32_t node = pal_node_at(tangent, slot);
    if (node == PAL_NO_NODE || (weight == 0 && dvec_largest(arm) == 0))
        return;
    hold->nodes[hold->count] = node;
    hold->weights[hold->count] = weight;
    hold->arms[hold->count++] = arm;
}

static palpa_status keep(pal_tangent *tangent, const pal_restraint *hold)
{
    return hold->count ? PAL_PILE_UP(tangent->world, &tangent->holds, *hold) : PALPA_OK;
}

static void add_spot(const pal_tangent *tangent, pal_restraint *hold, const palpa_body *body,
                     const pal_spot *spot, double sign)
{
    const dvec none = {0, 0, 0};
    if (body->type == PALPA_RIGID) {
        const pal_transform placement = pal_pose_transform(body->soft.now.pose);
        const dvec arm =
            pal_transform_vector(&placement, dvec_sub(spot->local, body->rigid.centre));
        add_slot(tangent, hold, body->soft.first_slot + CENTRE_SLOT, sign, none);
        add_slot(tangent, hold, body->soft.first_slot + SPIN_SLOT, 0,
                 dvec_scale(arm, sign / body->rigid.radius));
    }
    for (size_t k = 0; k < 4 && pal_is_soft(body) && spot->vertex[k] != PALPA_NO_VERTEX; k++)
        add_slot(tangent, hold, body->soft.slots[spot->vertex[k]], sign * spot->weight[k], none);
}

static palpa_status add_link(pal_tangent *tangent, const pal_link *link)
{
    for (size_t i = 0; i < link->count; i++) {
        pal_restraint hold = {.count = 0};
        for (size_t side = 0; side < 2; side++)
            add_spot(tangent, &hold, link->sides[side], pal_anchors_of(link)[i].side + side,
                     side ? -1 : 1);
        PAL_TRY(keep(tangent, &hold));
    }
    return PALPA_OK;
}

static palpa_status add_contact(pal_tangent *tangent, const pal_couple *between, const contact *c)
{
    const dvec force = pal_get_floats(c->force, 1), normal = pal_get_floats(c->normal, 1);
    const double load = dvec_dot(force, normal);
    if (!(load > 0))
        return PALPA_OK;
    const double drag = dvec_length(dvec_sub(force, dvec_scale(normal, load)));
    pal_restraint hold = {.normal =
                              drag < SLIPPING * c->friction * load ? (dvec){0, 0, 0} : normal};
    for (size_t k = 0; k < c->node_count; k++)
        add_slot(tangent, &hold, c->node[k], c->weight[k], (dvec){0, 0, 0});
    for (size_t side = 0; side < 2; side++)
        if (c->spin[side] != NOTHING)
            add_slot(tangent, &hold, c->spin[side], 0,
                     dvec_scale(pal_get_floats(c->arm[side], 1),
                                tangent->world->unit / between->sides[side]->rigid.radius));
    return keep(tangent, &hold);
}

static palpa_status add_couple(pal_tangent *tangent, const pal_couple *c)
{
    palpa_world *world = tangent->world;
    const size_t size = c->pair_count / WORD_PAIRS * sizeof(pair_word);
    pair_word *words = pal_room_for(&tangent->words, size);
    contact *contacts = pal_room_for(&tangent->contacts, c->pair_count * sizeof *contacts);
    if (!words || !contacts)
        return PAL_NO_MEMORY(pal_error(world->context));
    PAL_TRY(pal_read(world->context, world->pairs.words, c->first_pair / WORD_PAIRS * sizeof *words,
                     size, words));
    pal_copies copies = {0};
    size_t count = 0;
    for (size_t p = 0; p < c->pair_count; p++)
        if (words[p / WORD_PAIRS].active >> p % WORD_PAIRS & 1U)
            pal_plan_copy(&copies, count++, c->first_pair + p, 1, sizeof *contacts, NULL);
    if (count > 0)
        PAL_TRY(
            pal_gather(world, &copies, contacts, count * sizeof *contacts, world->pairs.contacts));
    for (size_t i = 0; i < count; i++)
        PAL_TRY(add_contact(tangent, c, contacts + i));
    return PALPA_OK;
}

palpa_status pal_list_holds(pal_tangent *tangent, const pal_compliance_query *query)
{
    const palpa_world *world = tangent->world;
    const pal_scene *scene = world->scenes + tangent->scene;
    tangent->holds.count = 0;
    FOR_EACH_ITEM (pal_link, link, scene->bonds.links)
        if (link->kind != PAL_EASING && !has_absent(link->sides, query))
            PAL_TRY(add_link(tangent, link));
    FOR_EACH_COUPLE (c, world, scene)
        if (scene->parted && !c->tie && c->pair_count > 0 && !has_absent(c->sides, query))
            PAL_TRY(add_couple(tangent, c));
    return PALPA_OK;
}
