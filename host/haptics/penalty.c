/* The model of a penalty. The tick follows a minimum of the depth on planes, and so strays a little
 * from what is free. The search for depth frees it again, and the next planes are taken there.
 * Freeing the handle instead would pop through a wall from half way. */
#include "depth/finder.h"
#include "haptics/sketch.h"

static palpa_status grow_tree(pal_partner *partner)
{
    const palpa_body *body = partner->body;
    return partner->tree
               ? PALPA_OK
               : palpa_create_hierarchy(
                     body->world->context, palpa_doubles(body->rigid.points, body->vertex_count),
                     palpa_indices(body->triangles, body->triangle_count), &partner->tree);
}

palpa_status pal_weigh_for_depth(palpa_tool *tool)
{
    if (tool->def.model == PALPA_TRANSLATIONAL_PENALTY)
        return PALPA_OK;
    pal_partner own = {.body = tool->parts[0]};
    palpa_depth_finder *finder = NULL;
    palpa_status status = grow_tree(&own);
    if (status == PALPA_OK)
        status = palpa_create_depth_finder(own.tree, own.tree, &finder);
    if (status == PALPA_OK) {
        tool->member.centre = finder->pair.pieces[1].centre;
        const pal_piece *piece = finder->pair.pieces + 1;
        for (size_t k = 0; k < 6; k++) /* even a line must have some about itself */
            tool->coupling.norm[k] =
                piece->inertia[k] + (k < 3) * 1e-8 * piece->radius * piece->radius;
    }
    palpa_destroy_depth_finder(finder);
    palpa_destroy_hierarchy(own.tree);
    return status;
}

static palpa_status prepare_finders(palpa_tool *tool)
{
    pal_partner *own = pal_partner_of(tool->haptics, tool->parts[0]);
    FOR_EACH_ITEM (pal_partner, other, tool->haptics->partners) {
        palpa_depth_finder **finder = other->finders + tool->member.tool;
        if (other == own || *finder || pal_are_linked(own, other))
            continue;
        if (!pal_is_posed(other->body) || pal_is_movable(other->body))
            return PAL_REFUSE_BODY(
                other->body,
                "a penalty renders only static and kinematic bodies; give %s the "
                "linear model, or have it ignore this one",
                own->body->name);
        PAL_TRY(grow_tree(own));
        PAL_TRY(grow_tree(other));
        PAL_TRY(palpa_create_depth_finder(other->tree, own->tree, finder));
    }
    return PALPA_OK;
}

palpa_status pal_gather_depths(pal_sketch *sketch)
{
    palpa_tool *tool = sketch->tool;
    const pal_partner *own = pal_partner_of(tool->haptics, tool->parts[0]);
    const palpa_depth_kind kind =
        tool->def.model == PALPA_GENERALIZED_PENALTY ? PALPA_GENERALIZED : PALPA_TRANSLATIONAL;
    const palpa_pose pose = pal_member_handle(tool->sample.members).pose;
    const double stray =
        dvec_length(dvec_sub(dvec_at(pose.position, 0), dvec_at(own->pose.position, 0))) +
        dvec_length(pal_turn_between(own->pose, pose)) * tool->coupling.reach;
    PAL_TRY(prepare_finders(tool));
    FOR_EACH_ITEM (pal_partner, other, tool->haptics->partners) {
        if (other == own || pal_are_linked(own, other) ||
            !pal_are_near(own, other, pal_range_of(sketch) + stray))
            continue;
        palpa_depth depth;
        PAL_TRY(
            palpa_find_depth(other->finders[tool->member.tool], &other->pose, &pose, kind, &depth));
        pal_partner freed = *own;
        freed.pose = depth.freed;
        const size_t count = pal_look_ahead(sketch, own, freed.pose, other, PAL_MAX_TOUCHES / 2);
        for (size_t i = 0; i < count; i++) {
            const pal_encounter encounter = pal_encounter_at(sketch->approaches + i, &freed, other);
            pal_add_encounter(sketch, &encounter);
        }
    }
    return PALPA_OK;
}
