/* The engine's contacts, in the caller's terms. */
#include <xxhash.h>

#include "dynamics/layered/world/hooks.h"
#include "dynamics/layered/world/troupe.h"
#include "dynamics/ties/store.h"

/* As in palpa_contact: an edge's vertices rise, and of two edges the lower body's is first. */
static palpa_body_contact publish(const pal_troupe *troupe, const pal_stage_contact *c)
{
    const pal_touch_contact *touch = &c->touch;
    palpa_body *const sides[2] = {troupe->bodies[touch->surfaces[0]],
                                  troupe->bodies[touch->surfaces[1]]};
    const bool edges = touch->kind == PALPA_EDGE_EDGE;
    const bool falls[2] = {edges && touch->vertices[0] > touch->vertices[1],
                           edges && touch->vertices[2] > touch->vertices[3]};
    const bool swaps =
        edges && (sides[0] != sides[1] ? sides[0]->rank > sides[1]->rank
                                       : touch->vertices[falls[0]] > touch->vertices[2 + falls[1]]);
    const size_t ends[3] = {0, edges ? 2 : 1, 4};
    const dvec normal = pal_get_floats(touch->normal, 1);
    palpa_body_contact out = {.where = {.kind = touch->kind, .triangle = touch->triangle},
                              .tie = {sides[0]->scene, 0}};
    palpa_contact *where = &out.where;
    for (size_t own = 0; own < 2; own++) {
        const size_t side = own ^ swaps;
        out.bodies[side] = sides[own];
        where->objects[side] = sides[own]->rank;
        for (size_t k = 0; k < 4; k++) {
            const size_t i = ends[own] + (k ^ falls[own]);
            where->vertices[side][k] = i < ends[own + 1] ? touch->vertices[i] : PALPA_NO_VERTEX;
            where->weights[side][k] = i < ends[own + 1] ? fabsf(touch->weights[i]) : 0;
        }
        pal_put_floats(where->points[side], 1,
                       dvec_add(dvec_at(c->point, 0), dvec_scale(normal, own ? 0 : c->gap)));
    }
    pal_put_floats(where->normal, 1, dvec_scale(normal, swaps ? -1 : 1));
    where->gap = pal_narrow(c->gap);
    where->key = XXH3_64bits(where, offsetof(palpa_contact, weights));
    dvec_put(out.force, 0, dvec_scale(dvec_at(c->force, 0), swaps ? -1 : 1));
    return out;
}

palpa_status pal_list_layered_contacts(palpa_world *world, const palpa_body *body,
                                       const palpa_body *other, pal_pile *found)
{
    FOR_EACH_SCENE (scene, world) {
        if (!scene->troupe || !scene->troupe->has_report || !scene->parted)
            continue;
        const pal_stage_report *report = pal_report_stage(scene->troupe->stage);
        for (size_t i = 0; i < report->contact_count; i++) {
            const palpa_body_contact out = publish(scene->troupe, report->contacts + i);
            bool matches = false;
            for (size_t k = 0; k < 2; k++)
                matches |=
                    (!body || out.bodies[k] == body) && (!other || out.bodies[1 - k] == other);
            if (matches)
                PAL_TRY(PAL_PILE_UP(world, found, out));
        }
    }
    return PALPA_OK;
}
