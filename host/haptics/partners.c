#include "haptics/partners.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/adaptive/remesh.h"
#include "dynamics/summary.h"
#include "dynamics/ties/shape.h"
#include "dynamics/ties/store.h"
#include "haptics/tool.h"

static void free_finders(pal_partner *partner)
{
    for (size_t i = 0; i < PALPA_MAX_TOOLS; i++) {
        palpa_destroy_depth_finder(partner->finders[i]);
        partner->finders[i] = NULL;
    }
}

static void free_partner(pal_partner *partner)
{
    free_finders(partner);
    palpa_destroy_hierarchy(partner->tree);
    pal_destroy_skin(partner->skin);
    free(partner->points);
    free(partner->last_points);
    *partner = (pal_partner){0};
}

void pal_free_partners(palpa_haptics *haptics)
{
    FOR_EACH_ITEM (pal_partner, partner, haptics->partners) /* they borrow each other's trees */
        free_finders(partner);
    FOR_EACH_ITEM (pal_partner, partner, haptics->partners)
        free_partner(partner);
    free(haptics->partners.items);
    haptics->partners = (pal_pile){0};
}

static palpa_status make_partner(palpa_body *body, pal_partner *partner)
{
    palpa_error *error = pal_error(body->world->context);
    *partner = (pal_partner){body, body->lineage, .pose = body->pose, .frame.rotation.w = 1};
    PAL_TRY(pal_conclude_call(body->world, pal_activate_all((pal_bodies){&body, 1})));
    if (!pal_is_posed(body)) {
        partner->pose = palpa_pose_at(0, 0, 0);
        partner->points = calloc(body->vertex_count, sizeof(double[3]));
        partner->last_points = calloc(body->vertex_count, sizeof(double[3]));
        if (!partner->points || !partner->last_points)
            return PAL_NO_MEMORY(error);
        PAL_TRY(palpa_read_positions(body, palpa_doubles(partner->points, body->vertex_count)));
    }
    pal_skin *skin = NULL;
    PAL_TRY(pal_create_skin(partner->points ? partner->points : body->rigid.points,
                            body->vertex_count, body->triangles, body->triangle_count, &skin,
                            error));
    partner->skin = skin;
    return PALPA_OK;
}

/* Bodies keep their order in a scene, so what is passed over on the way to one has gone. */
static palpa_status match_partner(palpa_haptics *haptics, palpa_body *body)
{
    pal_pile *pile = &haptics->partners;
    while (body->rank < pile->count) {
        pal_partner *partner = (pal_partner *)pile->items + body->rank;
        if (partner->body == body && partner->lineage == body->lineage)
            return PALPA_OK;
        free_partner(partner);
        memmove(partner, partner + 1, (--pile->count - body->rank) * sizeof *partner);
    }
    pal_partner made;
    palpa_status status = make_partner(body, &made);
    if (status == PALPA_OK)
        status = PAL_PILE_UP(haptics->world, pile, made);
    if (status != PALPA_OK)
        free_partner(&made);
    return status;
}

static palpa_status find_box(const palpa_haptics *haptics, pal_partner *partner)
{
    const palpa_body *body = partner->body;
    const pal_soft *soft = &body->soft;
    partner->last_pose = partner->pose;
    if (pal_is_posed(body)) {
        const pal_transform placement = pal_pose_transform(body->pose);
        const dvec min = body->rigid.min, max = body->rigid.max;
        partner->pose = body->pose;
        pal_transform_box(&placement, (double[]){min.x, min.y, min.z},
                          (double[]){max.x, max.y, max.z}, &partner->min, &partner->max);
        return PALPA_OK;
    }
    PAL_TRY(pal_summarise(haptics->world));
    partner->min = soft->now.min;
    partner->max = soft->now.max;
    return PALPA_OK;
}

palpa_status pal_list_partners(palpa_haptics *haptics)
{
    const pal_scene *scene = pal_scene_of(haptics->tools[0]->parts[0]);
    haptics->round++;
    FOR_EACH_BODY (body, scene) {
        PAL_TRY(match_partner(haptics, body));
        PAL_TRY(find_box(haptics, pal_partner_of(haptics, body)));
    }
    pal_pile *pile = &haptics->partners;
    while (pile->count > pal_body_count(scene))
        free_partner((pal_partner *)pile->items + --pile->count);
    return PALPA_OK;
}

pal_partner *pal_partner_of(const palpa_haptics *haptics, const palpa_body *body)
{
    return (pal_partner *)haptics->partners.items + body->rank;
}

palpa_status pal_read_partner(const palpa_haptics *haptics, pal_partner *partner)
{
    if (!partner->points || partner->round == haptics->round)
        return PALPA_OK;
    const size_t count = partner->body->vertex_count;
    double *points = partner->last_points;
    PAL_TRY(palpa_read_positions(partner->body, palpa_doubles(points, count)));
    partner->last_points = partner->points;
    partner->points = points;
    if (partner->round == 0 || partner->round + 1 != haptics->round)
        memcpy(partner->last_points, points, count * sizeof(double[3]));
    partner->round = haptics->round;
    pal_deform_skin(partner->skin, points);
    return PALPA_OK;
}

bool pal_are_near(const pal_partner *a, const pal_partner *b, double range)
{
    return pal_is_in_box((dvec){0}, dvec_sub(a->min, b->max), dvec_sub(a->max, b->min), range);
}

bool pal_are_linked(const pal_partner *a, const pal_partner *b)
{
    FOR_EACH_ITEM (pal_link, link, pal_scene_of(a->body)->bonds.links)
        if (link->kind != PAL_GRASPED && pal_joins(link->sides, a->body, b->body))
            return true;
    return false;
}

dvec pal_way_of(const pal_partner *partner, dvec point)
{
    const pal_transform back = pal_invert_rigid(pal_pose_transform(partner->pose));
    const pal_transform before = pal_pose_transform(partner->last_pose);
    return dvec_sub(point, pal_transform_point(&before, pal_transform_point(&back, point)));
}
