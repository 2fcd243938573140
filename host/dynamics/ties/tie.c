/* Tying, untying, and ignoring. */
#include <stdlib.h>

#include "dynamics/adaptive/remesh.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/ties/anchors.h"
#include "dynamics/ties/store.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

palpa_tie_def palpa_default_tie_def(void)
{
    return (palpa_tie_def){.size = sizeof(palpa_tie_def),
                           .min = {-INFINITY, -INFINITY, -INFINITY},
                           .max = {INFINITY, INFINITY, INFINITY},
                           .within = INFINITY};
}

/* In edges of the triangle below. A solid that is held higher above a cloth makes it flutter. */
#define MOST_HEIGHT 0.25

typedef struct chosen {
    pal_probe probe;
    uint32_t vertex;
} chosen;

typedef struct tying {
    pal_shape body, other;
    uint32_t *indices;
    bool *is_listed;
    pal_pile chosen, anchors;
    pal_pile probes, returns; /* for the anchors that tie a cloth back */
    bool *is_under;
} tying;

static palpa_status check_def(const palpa_body *body, const palpa_tie_def *def)
{
    PAL_TRY(pal_check_size(pal_error(body->world->context), &def->size, sizeof *def,
                           "start from palpa_default_tie_def()"));
    for (size_t k = 0; k < 3; k++)
        if (!(def->min[k] <= def->max[k]))
            return PAL_REFUSE_BODY(body, "in %c, the tie's box is from %g to %g, but must rise",
                                   "xyz"[k], def -> min[k], def -> max[k]);
    if (!(def->within >= 0))
        return PAL_REFUSE_BODY(body, "within is %g m, but must not be negative", def->within);
    return PALPA_OK;
}

/* Those that are listed and in the box. A vertex on a side of that may be outside by rounding. */
static palpa_status choose_in_box(tying *work, const palpa_tie_def *def)
{
    const pal_shape *shape = &work->body;
    palpa_body *body = shape->body;
    palpa_error what;
    pal_set_message(&what, "%s: the tie's vertices", body->name);
    work->is_listed = calloc(body->vertex_count, sizeof *work->is_listed);
    if (!work->is_listed)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    if (def->vertices.count > 0)
        PAL_TRY(pal_copy_indices(body->world->context, def->vertices, 1, body->vertex_count,
                                 what.message, &work->indices));
    for (size_t i = 0; i < def->vertices.count; i++)
        work->is_listed[work->indices[i]] = true;
    for (uint32_t v = 0; v < body->vertex_count; v++) {
        const chosen c = {.probe.point = dvec_at(shape->points, v), .vertex = v};
        if ((work->is_listed[v] || def->vertices.count == 0) &&
            (pal_is_posed(body) || body->soft.slots[v] != PAL_NO_SLOT) &&
            pal_is_in_box(dvec_add(c.probe.point, shape->origin), dvec_at(def->min, 0),
                          dvec_at(def->max, 0), 0x1p-22 * body->soft.size))
            PAL_TRY(PAL_PILE_UP(body->world, &work->chosen, c));
    }
    const dvec min = dvec_add(shape->min, shape->origin), max = dvec_add(shape->max, shape->origin);
    if (work->chosen.count == 0)
        return PAL_REFUSE_BODY(body,
                               "the tie chooses no vertex that is in use; its box is in the world, "
                               "where the body reaches from (%g, %g, %g) to (%g, %g, %g)",
                               min.x, min.y, min.z, max.x, max.y, max.z);
    return PALPA_OK;
}

static palpa_status choose_within(tying *work, double within)
{
    const palpa_body *body = work->body.body;
    if (within < INFINITY)
        PAL_TRY(pal_probe_nearest(&work->other, work->chosen.items, work->chosen.count,
                                  sizeof(chosen)));
    const double slack = 0x1p-21 * (body->soft.size + work->other.body->soft.size);
    double nearest = INFINITY;
    FOR_EACH_ITEM (chosen, c, work->chosen) {
        const pal_anchor anchor = {.side = {pal_spot_at(&work->body, c->probe.point, &c->vertex, 1),
                                            {.local = c->probe.point}}};
        nearest = fmin(nearest, c->probe.distance);
        if (c->probe.distance <= within + slack)
            PAL_TRY(PAL_PILE_UP(body->world, &work->anchors, anchor));
    }
    if (work->anchors.count == 0)
        return PAL_REFUSE_BODY(body,
                               "no chosen vertex is within %g m of %s; the nearest is at %.3g",
                               within, work->other.body->name, nearest);
    return PALPA_OK;
}

/* Keeps the two ends of the anchors' line. Returns false, and keeps them all, if they have none. */
static bool reduce_to_line(pal_pile *pile, double size)
{
    pal_anchor *anchors = pile->items;
    size_t ends[2] = {0, 0};
    for (size_t pass = 0; pass < 2; pass++) {
        const dvec from = anchors[ends[0]].side[1].local;
        for (size_t i = 0; i < pile->count; i++)
            if (dvec_length(dvec_sub(anchors[i].side[1].local, from)) >
                dvec_length(dvec_sub(anchors[ends[pass]].side[1].local, from)))
                ends[pass] = i;
    }
    const pal_anchor first = anchors[ends[0]], last = anchors[ends[1]];
    const dvec line = dvec_sub(last.side[1].local, first.side[1].local);
    for (size_t i = 0; i < pile->count; i++)
        if (dvec_length(dvec_cross(dvec_sub(anchors[i].side[1].local, first.side[1].local),
                                   dvec_direction(line))) > 1e-6 * size)
            return false;
    pile->count = dvec_length(line) > 1e-6 * size ? 2 : 1;
    anchors[pile->count - 1] = last;
    anchors[0] = first;
    return true;
}

/* A cloth cannot feel the torque of a force above its plane, but a solid can carry any point. So
 * the cloth's vertices under the anchors are tied to the solid, which leaves the anchors spare. */
static palpa_status tie_cloth_back(tying *work)
{
    const palpa_body *cloth = work->other.body;
    FOR_EACH_ITEM (pal_anchor, anchor, work->anchors) {
        const pal_probe probe = {.point = anchor->side[1].local};
        PAL_TRY(PAL_PILE_UP(cloth->world, &work->probes, probe));
    }
    PAL_TRY(
        pal_probe_nearest(&work->other, work->probes.items, work->probes.count, sizeof(pal_probe)));
    work->is_under = calloc(cloth->vertex_count, sizeof *work->is_under);
    if (!work->is_under)
        return PAL_NO_MEMORY(pal_error(cloth->world->context));
    bool is_high = false;
    FOR_EACH_ITEM (pal_probe, probe, work->probes) {
        const uint32_t *v = cloth->triangles + 3 * (size_t)probe->triangle;
        const double *points = work->other.points;
        const double edge = dvec_length(dvec_sub(dvec_at(points, v[0]), dvec_at(points, v[1])));
        is_high |= fabs(pal_spot_at(&work->other, probe->point, v, 3).height) > MOST_HEIGHT * edge;
        work->is_under[v[0]] = work->is_under[v[1]] = work->is_under[v[2]] = true;
    }
    for (uint32_t v = 0; v < cloth->vertex_count && is_high; v++) {
        const dvec point = dvec_at(work->other.points, v);
        const pal_anchor anchor = {
            .side = {pal_spot_at(&work->other, point, &v, 1), {.local = point}}};
        if (work->is_under[v])
            PAL_TRY(PAL_PILE_UP(cloth->world, &work->returns, anchor));
    }
    return is_high ? pal_fix_anchors(&work->body, &work->returns) : PALPA_OK;
}

static palpa_status make_tie(palpa_body *body, palpa_body *other, const palpa_tie_def *def,
                             tying *work)
{
    PAL_TRY(check_def(body, def));
    if (body->layered || other->layered)
        PAL_TRY(pal_wake_shells(pal_scene_of(body)));
    if (!pal_is_movable(body) && !pal_is_movable(other))
        return PAL_REFUSE_BODY(body, "forces can move neither it nor %s, so a tie cannot hold them",
                               other->name);
    PAL_TRY(pal_activate_all((pal_bodies){(palpa_body *[]){body, other}, 2}));
    dvec origin;
    PAL_TRY(pal_choose_origin(body, other, &origin));
    PAL_TRY(pal_take_shape(body, origin, &work->body));
    PAL_TRY(pal_take_shape(other, origin, &work->other));
    PAL_TRY(choose_in_box(work, def));
    PAL_TRY(choose_within(work, def->within));
    const bool welds = pal_is_posed(body) && pal_is_posed(other) &&
                       !reduce_to_line(&work->anchors, body->soft.size);
    if (other->type == PALPA_CLOTH && (body->type == PALPA_SOFT || body->type == PALPA_RIGID))
        PAL_TRY(tie_cloth_back(work));
    PAL_TRY(welds ? pal_weld(&work->body, &work->other, &work->anchors)
                  : pal_fix_anchors(&work->other, &work->anchors));
    pal_bonds *bonds = &pal_scene_of(body)->bonds;
    const uint32_t number = bonds->last_number + 1;
    PAL_TRY(pal_add_link(body, other, welds ? PAL_WELDED : PAL_TIED, number, &work->anchors));
    const palpa_status status = work->returns.count
                                    ? pal_add_link(other, body, PAL_TIED, number, &work->returns)
                                    : PALPA_OK;
    if (status == PALPA_OK)
        bonds->last_number = number;
    else
        pal_remove_links(pal_scene_of(body), number, NULL, NULL);
    return status;
}

palpa_status palpa_tie_bodies(palpa_body *body, palpa_body *other, const palpa_tie_def *def,
                              palpa_tie *tie)
{
    if (tie)
        *tie = (palpa_tie){0};
    PAL_TRY(pal_check_couple(body, other));
    const palpa_tie_def defaults = palpa_default_tie_def();
    const fenv_t callers = pal_enter_default_mode();
    tying work = {0};
    const palpa_status status =
        pal_conclude_call(body->world, make_tie(body, other, def ? def : &defaults, &work));
    if (status == PALPA_OK && tie)
        *tie = (palpa_tie){body->scene, pal_scene_of(body)->bonds.last_number};
    pal_free_body_shape(&work.body);
    pal_free_body_shape(&work.other);
    free(work.indices);
    free(work.is_listed);
    free(work.chosen.items);
    free(work.anchors.items);
    free(work.probes.items);
    free(work.returns.items);
    free(work.is_under);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_untie(palpa_world *world, palpa_tie tie)
{
    if (!world || tie.number == 0)
        return world ? PALPA_OK : PALPA_INVALID_ARGUMENT;
    if (tie.scene >= world->scene_count || tie.number >= PAL_JOINT_NUMBER ||
        pal_remove_links(world->scenes + tie.scene, tie.number, NULL, NULL) == 0)
        return PAL_REFUSE(world->context,
                          "scene %u has no tie %u; it may have been untied, or have gone with one "
                          "of its bodies",
                          tie.scene, tie.number);
    world->scenes[tie.scene].parted = false;
    return PALPA_OK;
}

palpa_status palpa_ignore_pair(palpa_body *body, palpa_body *other, bool ignored)
{
    PAL_TRY(pal_check_couple(body, other));
    pal_scene *scene = pal_scene_of(body);
    FOR_EACH_ITEM (pal_link, link, scene->bonds.links) {
        if (link->kind != PAL_IGNORED || !pal_joins(link->sides, body, other))
            continue;
        if (!ignored) {
            pal_remove_links(scene, 0, body, other);
            scene->parted = false;
        }
        return PALPA_OK;
    }
    return ignored ? pal_add_link(body, other, PAL_IGNORED, 0, &(pal_pile){0}) : PALPA_OK;
}
