#include "dynamics/contact/parting.h"

#include <stdlib.h>

#include "dynamics/contact/candidates.h"
#include "dynamics/contact/contact.h"
#include "dynamics/contact/faces.h"
#include "dynamics/contact/pairs.h"
#include "dynamics/kernels.h"
#include "dynamics/rigid_body.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/state.h"
#include "dynamics/summary.h"
#include "dynamics/ties/overlaps.h"
#include "dynamics/ties/store.h"

/* The first draws vertices in by 1/128 of the thickness, and each doubles that. Starting small
 * matters: the strain that it leaves would make a stiff body jump. */
#define ROUNDS 8

static palpa_status measure_at_rest(palpa_world *world)
{
    pal_pairs *pairs = &world->pairs;
    FOR_EACH_SCENE (scene, world)
        pal_clear_scene_state(world, scene);
    PAL_TRY(pal_queue_scene_states(world));
    PAL_TRY(pal_queue_rest(world, false));
    PAL_TRY(pal_find_candidates(world, true));
    pal_couple *couples = NULL;
    size_t count = 0;
    const palpa_status status = pal_list_couples(world, &couples, &count);
    free(couples);
    PAL_TRY(status);
    PAL_TRY(PAL_LAUNCH(world->context, &pal_measure_candidates, pairs->candidate_count,
                       PAL_BUFFER(pairs->chosen), PAL_BUFFER(pairs->couple_records),
                       PAL_BUFFER(world->shared.faces.buffer), PAL_BUFFER(pairs->searches),
                       PAL_BUFFER(world->tracks), PAL_BUFFER(world->shared.rigid_points.buffer)));
    return pal_read(world->context, pairs->chosen, 0, pairs->candidate_count * sizeof(candidate),
                    pairs->candidates);
}

/* The candidates of one couple. */
typedef struct touch {
    palpa_body *body, *other;
    const candidate *list;
    size_t count;
} touch;

typedef struct workspace {
    face *faces;
    bool *slots; /* whether each of the body's is on a face that touches */
    double *points, *outward;
    state_slice *state;
} workspace;

/* Cloth has no inside, and goes away from the other body, or else up. */
static dvec inward_of(const touch *t, dvec point, dvec normal)
{
    if (t->body->tet_count > 0 || t->body->layered)
        return dvec_scale(normal, -1);
    const pal_soft_status *other = &t->other->soft.now;
    const double away =
        dvec_dot(normal, dvec_sub(point, dvec_scale(dvec_add(other->min, other->max), 0.5)));
    const double side = fabs(away) > t->body->thickness
                            ? away
                            : -dvec_dot(normal, dvec_at(t->body->world->def.gravity, 0));
    return dvec_scale(normal, side < 0 ? -1 : 1);
}

static palpa_status draw_in(const touch *t, double depth, workspace *work)
{
    palpa_body *body = t->body;
    const pal_soft *soft = &body->soft;
    PAL_TRY(pal_read(body->world->context, body->world->shared.faces.buffer,
                     soft->first_face * sizeof(face), soft->face_count * sizeof(face),
                     work->faces));
    for (size_t i = 0; i < 3 * t->count; i++)
        if (t->list[i / 3].nearness == 0)
            work->slots[work->faces[t->list[i / 3].face[0] - soft->first_face].corner[i % 3] -
                        soft->first_slot] = true;
    PAL_TRY(pal_fetch_state(body, &work->state));
    for (size_t v = 0; v < body->vertex_count; v++)
        dvec_put(work->points, v, pal_get_position(soft, work->state, v));
    PAL_TRY(pal_find_outward(body, work->points, work->outward));
    for (size_t v = 0; v < body->vertex_count; v++) {
        const dvec point = dvec_at(work->points, v);
        if (soft->slots[v] != PAL_NO_SLOT && work->slots[soft->slots[v] - soft->first_slot] &&
            soft->pins[v] == PAL_UNPINNED)
            pal_put_position(
                soft, work->state, v,
                dvec_add(point, dvec_scale(inward_of(t, point, dvec_at(work->outward, v)), depth)));
    }
    return pal_store_state(body, work->state);
}

static palpa_status retreat(const touch *t, int round)
{
    palpa_body *body = t->body;
    if (pal_is_posed(body)) {
        body->soft.now.inset = fmax(body->soft.now.inset, ldexp(body->thickness, round - ROUNDS));
        return pal_upload_points(body);
    }
    workspace work = {calloc(body->soft.face_count, sizeof(face)),
                      calloc(body->soft.slot_count, sizeof(bool)),
                      calloc(body->vertex_count, sizeof(double[3])),
                      calloc(body->vertex_count, sizeof(double[3])), NULL};
    const palpa_status status =
        work.faces && work.slots && work.points && work.outward
            ? draw_in(t, ldexp(body->thickness + t->other->thickness, round + 1 - ROUNDS), &work)
            : PAL_NO_MEMORY(pal_error(body->world->context));
    free(work.faces);
    free(work.slots);
    free(work.points);
    free(work.outward);
    free(work.state);
    return status;
}

static void clear_shortfalls(palpa_world *world)
{
    for (size_t i = 0; i < world->body_count; i++)
        if (!pal_scene_of(world->bodies[i])->parted)
            world->bodies[i]->soft.now.short_by = 0;
}

/* Notes the couples that it cannot part as overlaps, and says whether there were any. */
static palpa_status draw_apart(palpa_world *world, bool *overlaps)
{
    const pal_pairs *pairs = &world->pairs;
    bool any = *overlaps = false;
    FOR_EACH_SCENE (scene, world)
        any |= !scene->parted && scene->first != scene->last;
    clear_shortfalls(world);
    for (int round = 0; any; round++) {
        any = false;
        PAL_TRY(measure_at_rest(world));
        const candidate *list = pairs->candidates;
        clear_shortfalls(world);
        for (size_t first = 0, end = 0; first < pairs->candidate_count; first = end) {
            double nearness = 1;
            for (; end < pairs->candidate_count && list[end].couple == list[first].couple; end++)
                nearness = fmin(nearness, list[end].nearness);
            const touch t = {world->bodies[list[first].body[0]], world->bodies[list[first].body[1]],
                             list + first, end - first};
            pal_scene *scene = pal_scene_of(t.body);
            if (scene->parted || scene->status != PALPA_OK)
                continue;
            /* Links that are put in touch were made to fit, and their joints may allow no less. */
            if (nearness == 0 && pal_are_kin(t.body, t.other)) {
                PAL_TRY(
                    pal_add_link(t.body, t.other, PAL_IGNORED, PAL_JOINT_NUMBER, &(pal_pile){0}));
                continue;
            }
            t.body->soft.now.short_by = fmax(t.body->soft.now.short_by, 1 - nearness);
            if (nearness > 0)
                continue;
            PAL_TRY(round < ROUNDS ? retreat(&t, round) : pal_note_overlap(t.body, t.other));
            *overlaps |= round == ROUNDS;
            any |= round < ROUNDS;
        }
    }
    return PALPA_OK;
}

void pal_undo_insets(const pal_scene *scene)
{
    FOR_EACH_BODY (body, scene)
        if (body->soft.now.inset != body->soft.at_step_start.inset) {
            body->soft.now.inset = body->soft.at_step_start.inset;
            pal_upload_points(body);
        }
}

static bool is_unparted(const pal_scene *scene)
{
    return !scene->parted;
}

palpa_status pal_part_bodies(palpa_world *world, double dt)
{
    for (bool first = true, overlaps = true; overlaps; first = false) {
        PAL_TRY(pal_place_immovables(world));
        PAL_TRY(pal_summarise(world));
        if (first)
            PAL_TRY(pal_note_nested_bodies(world));
        PAL_TRY(pal_begin_overlaps(world, dt));
        PAL_TRY(draw_apart(world, &overlaps));
        if (!overlaps)
            break;
        /* Drawing in was no help there, and would leave a strain. */
        FOR_EACH_SCENE (scene, world)
            if (is_unparted(scene))
                pal_undo_insets(scene);
        PAL_TRY(pal_copy_states(world, PAL_NOW, PAL_AT_STEP_START, is_unparted));
        world->summarised = false;
    }
    return PALPA_OK;
}
