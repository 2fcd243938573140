/* Grasping: a point lies between two jaws if the nearest places on them are on opposite sides. */
#include "dynamics/ties/grasp.h"

#include <stdlib.h>

#include "dynamics/adaptive/remesh.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/ties/anchors.h"
#include "dynamics/ties/store.h"
#include "geometry/angle.h"
#include "runtime/float_mode.h"

#define OPPOSITE (-0.9) /* the cosine of the widest angle that counts, some 25 degrees off */
#define WIDEST 1.0      /* rad: the most that jaws' own angle adds to that */

/* In thicknesses. A held point stays this far from its jaw, where contact does not fight it. */
#define STANDOFF (1.02 * ACTIVE_WITHIN)

typedef struct grip {
    pal_probe jaws[2];
    pal_spot spot;
} grip;

typedef struct grasping {
    pal_shape jaws[2], holder, held;
    dvec min, max;   /* of both jaws */
    double opposite; /* as OPPOSITE */
    pal_pile grips, probes, anchors;
    bool *is_seen; /* for each vertex */
} grasping;

static palpa_status add_grip(grasping *work, dvec point, pal_spot spot)
{
    const grip g = {{{.point = point}, {.point = point}}, spot};
    return pal_is_in_box(point, work->min, work->max, 0)
               ? PAL_PILE_UP(work->held.body->world, &work->grips, g)
               : PALPA_OK;
}

/* Keeps those from `first` on that lie between the jaws, to within that cosine. */
static palpa_status sift_grips(grasping *work, size_t first, double opposite)
{
    grip *grips = work->grips.items;
    const size_t end = work->grips.count;
    for (size_t j = 0; j < 2 && first < end; j++)
        PAL_TRY(
            pal_probe_nearest(work->jaws + j, grips[first].jaws + j, end - first, sizeof *grips));
    work->grips.count = first;
    for (size_t i = first; i < end; i++) {
        const pal_probe *to = grips[i].jaws;
        if (to[0].distance > 0 && to[1].distance > 0 &&
            dvec_dot(dvec_direction(dvec_sub(to[0].place, to[0].point)),
                     dvec_direction(dvec_sub(to[1].place, to[1].point))) < opposite)
            grips[work->grips.count++] = grips[i];
    }
    return PALPA_OK;
}

/* Grips the places that are nearest to the probes, but only one of a face, and none beside a vertex
 * that is held. More could not all follow the jaws. */
static palpa_status grip_near_probes(grasping *work, double opposite)
{
    palpa_body *body = work->held.body;
    bool *is_held = work->is_seen;
    for (size_t v = 0; v < body->vertex_count; v++)
        is_held[v] = false;
    FOR_EACH_ITEM (grip, g, work->grips)
        is_held[g->spot.vertex[0]] = true;
    PAL_TRY(
        pal_probe_nearest(&work->held, work->probes.items, work->probes.count, sizeof(pal_probe)));
    const size_t first = work->grips.count;
    FOR_EACH_ITEM (pal_probe, p, work->probes)
        PAL_TRY(add_grip(work, p->place, pal_spot_on(&work->held, p->place, p->triangle)));
    PAL_TRY(sift_grips(work, first, opposite));

    grip *grips = work->grips.items;
    const size_t end = work->grips.count;
    work->grips.count = first;
    for (size_t i = first; i < end; i++) {
        const uint32_t *v = grips[i].spot.vertex;
        if (is_held[v[0]] || is_held[v[1]] || is_held[v[2]])
            continue;
        is_held[v[0]] = is_held[v[1]] = is_held[v[2]] = true;
        grips[work->grips.count++] = grips[i];
    }
    return PALPA_OK;
}

/* Small jaws may hold a face between its vertices, near the middle of one of their triangles. */
static palpa_status grip_faces(grasping *work)
{
    const palpa_body *body = work->held.body;
    work->probes.count = 0;
    for (const pal_shape *jaw = work->jaws; jaw < work->jaws + 2; jaw++) {
        for (size_t t = 0; t < jaw->body->triangle_count; t++) {
            pal_probe middle = {0};
            for (size_t k = 0; k < 3; k++)
                middle.point = dvec_add(
                    middle.point,
                    dvec_scale(dvec_at(jaw->points, jaw->body->triangles[3 * t + k]), 1.0 / 3));
            PAL_TRY(PAL_PILE_UP(body->world, &work->probes, middle));
        }
    }
    return grip_near_probes(work, work->opposite);
}

/* A coarse surface cannot fold between jaws that pinch it. They then hold it where they touch it.
 */
static palpa_status grip_contacts(grasping *work)
{
    palpa_body *body = work->held.body;
    palpa_body_contacts list = {0};
    palpa_status status = PALPA_OK;
    work->probes.count = 0;
    for (size_t j = 0; j < 2 && status == PALPA_OK; j++) {
        status = palpa_read_contacts(body->world, body, work->jaws[j].body, &list);
        for (size_t i = 0; i < list.count && status == PALPA_OK; i++) {
            const palpa_body_contact *c = list.contacts + i;
            const pal_probe probe = {
                .point = dvec_sub(pal_get_floats(c->where.points[c->bodies[1] == body], 1),
                                  work->held.origin)};
            status = PAL_PILE_UP(body->world, &work->probes, probe);
        }
    }
    palpa_free_body_contacts(&list);
    return status == PALPA_OK && work->probes.count > 0 ? grip_near_probes(work, INFINITY) : status;
}

static palpa_status find_grips(grasping *work, bool is_pinched)
{
    const pal_shape *held = &work->held;
    const palpa_body *body = held->body;
    const pal_shape *jaws = work->jaws;
    /* What is pinched may only touch their tips. */
    const double thickness =
        body->thickness + fmax(jaws[0].body->thickness, jaws[1].body->thickness);
    const double near = is_pinched ? 2 * HELD_WITHIN * thickness : 0;
    work->min = dvec_sub(dvec_min(jaws[0].min, jaws[1].min), (dvec){near, near, near});
    work->max = dvec_add(dvec_max(jaws[0].max, jaws[1].max), (dvec){near, near, near});
    work->grips.count = 0;
    if (!pal_boxes_meet(work->min, work->max, held))
        return PALPA_OK;
    if (!is_pinched) /* a pinch has refined a cloth already, and needs its contacts */
        PAL_TRY(pal_activate_all((pal_bodies){&work->held.body, 1}));
    free(work->is_seen);
    work->is_seen = calloc(body->vertex_count, sizeof *work->is_seen);
    if (!work->is_seen)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    for (size_t i = 0; i < 3 * body->triangle_count; i++)
        work->is_seen[body->triangles[i]] = true;
    for (uint32_t v = 0; v < body->vertex_count; v++) {
        const dvec point = dvec_at(held->points, v);
        if (work->is_seen[v])
            PAL_TRY(add_grip(work, point, pal_spot_at(held, point, &v, 1)));
    }
    PAL_TRY(sift_grips(work, 0, work->opposite));
    PAL_TRY(grip_faces(work));
    return is_pinched && work->grips.count == 0 ? grip_contacts(work) : PALPA_OK;
}

/* Ties the grips that are nearer to jaw j. */
static palpa_status hold(grasping *work, size_t j, uint32_t number)
{
    palpa_body *body = work->held.body, *jaw = work->jaws[j].body;
    work->anchors.count = 0;
    FOR_EACH_ITEM (grip, g, work->grips) {
        const pal_probe *near = g->jaws + j;
        if ((g->jaws[1].distance < g->jaws[0].distance) != j)
            continue;
        const double wanted = fmin(STANDOFF * (body->thickness + jaw->thickness),
                                   (g->jaws[0].distance + g->jaws[1].distance) / 2);
        const dvec lift = dvec_scale(dvec_direction(dvec_sub(near->point, near->place)),
                                     fmax(wanted - near->distance, 0));
        const pal_anchor anchor = {.side = {g->spot, {.local = dvec_add(near->point, lift)}}};
        PAL_TRY(PAL_PILE_UP(body->world, &work->anchors, anchor));
    }
    if (work->anchors.count == 0)
        return PALPA_OK;
    PAL_TRY(pal_fix_anchors(work->jaws + j, &work->anchors));
    return pal_add_link(body, jaw, PAL_GRASPED, number, &work->anchors);
}

static palpa_status grasp_all(const pal_grasper *grasper, uint32_t number, grasping *work,
                              bool *any)
{
    palpa_body *const *jaws = grasper->jaws;
    dvec origin;
    PAL_TRY(pal_choose_origin(jaws[0], jaws[1], &origin));
    for (size_t j = 0; j < 2; j++)
        PAL_TRY(pal_take_shape(jaws[j], origin, work->jaws + j));
    const double angle = fmin(grasper->angle, WIDEST);
    work->opposite = OPPOSITE * pal_cos(angle) + sqrt(1 - OPPOSITE * OPPOSITE) * pal_sin(angle);
    work->holder = (pal_shape){.body = grasper->holder, .origin = origin};
    FOR_EACH_BODY (body, pal_scene_of(jaws[0])) {
        if (!pal_is_movable(body) || (body->rigid.drive && !body->rigid.jointed) ||
            pal_are_kin(body, jaws[0]) || body == jaws[0] || body == jaws[1] ||
            (grasper->pinch && !grasper->pinch(grasper->user, body)))
            continue;
        pal_free_body_shape(&work->held);
        PAL_TRY(pal_take_shape(body, origin, &work->held));
        const bool welds = pal_is_posed(body) && pal_is_posed(grasper->holder);
        if (!(welds && grasper->pinch))
            PAL_TRY(find_grips(work, grasper->pinch != NULL));
        if (work->grips.count == 0 && !(welds && grasper->pinch))
            continue;
        *any = true;
        if (welds) {
            PAL_TRY(pal_weld(&work->held, &work->holder, &work->anchors));
            PAL_TRY(pal_add_link(body, grasper->holder, PAL_WELDED, number, &work->anchors));
        } else {
            PAL_TRY(hold(work, 0, number));
            PAL_TRY(hold(work, 1, number));
        }
    }
    return PALPA_OK;
}

palpa_status pal_prepare_grasp(palpa_body *jaw)
{
    pal_shape shape = {0};
    pal_probe probe = {0};
    palpa_status status = pal_take_shape(jaw, dvec_at(jaw->pose.position, 0), &shape);
    if (status == PALPA_OK)
        status = pal_probe_nearest(&shape, &probe, 1, sizeof probe);
    pal_free_body_shape(&shape);
    return status;
}

palpa_status pal_grasp(const pal_grasper *grasper, palpa_tie *grasp)
{
    const palpa_body *jaw = grasper->jaws[0];
    *grasp = (palpa_tie){0};
    pal_scene *scene = pal_scene_of(jaw);
    const uint32_t number = scene->bonds.last_number + 1;
    const fenv_t callers = pal_enter_default_mode();
    grasping work = {0};
    bool any = false;
    const palpa_status status =
        pal_conclude_call(jaw->world, grasp_all(grasper, number, &work, &any));
    if (status != PALPA_OK)
        pal_remove_links(scene, number, NULL, NULL);
    else if (any)
        *grasp = (palpa_tie){jaw->scene, scene->bonds.last_number = number};
    pal_free_body_shape(work.jaws);
    pal_free_body_shape(work.jaws + 1);
    pal_free_body_shape(&work.held);
    free(work.grips.items);
    free(work.probes.items);
    free(work.anchors.items);
    free(work.is_seen);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_grasp(palpa_body *jaw, palpa_body *other_jaw, palpa_tie *grasp)
{
    if (grasp)
        *grasp = (palpa_tie){0};
    PAL_TRY(pal_check_couple(jaw, other_jaw));
    if (!grasp)
        return PAL_REFUSE(jaw->world->context, "the place for the grasp is NULL");
    PAL_TRY(pal_wake_shells(pal_scene_of(jaw)));
    return pal_grasp(&(pal_grasper){.jaws = {jaw, other_jaw}, .holder = jaw}, grasp);
}
