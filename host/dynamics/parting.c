#include "dynamics/parting.h"

#include <stdlib.h>

#include "dynamics/couple.h"
#include "dynamics/kernels.h"
#include "dynamics/pairs.h"
#include "dynamics/state.h"

/* The first draws vertices in by 1/128 of the thickness, and each doubles that. Starting small
 * matters: the strain that it leaves would make a stiff body jump. */
#define ROUNDS 8

typedef struct touch {
    uint32_t *softs; /* for each candidate */
    float *distances;
    face *faces;
    bool *slots; /* of the soft body, whether each is on a face that touches */
    bool any;
    float nearest;
} touch;

static palpa_status read_touch(palpa_world *world, const pal_couple *couple, couple_search search,
                               touch *found)
{
    palpa_context *context = world->context;
    const pal_shared_arrays *shared = &world->shared;
    pal_pairs *pairs = &world->pairs;
    const pal_soft *soft = &couple->soft->soft;
    const size_t count = pairs->candidates.count, size = count * sizeof(uint32_t);
    PAL_TRY(pal_reserve(context, &pairs->chosen, size));
    PAL_TRY(PAL_LAUNCH(context, &pal_measure_candidates, count, PAL_STRUCT(search),
                       PAL_BUFFER(pairs->candidates.first), PAL_BUFFER(pairs->candidates.second),
                       PAL_BUFFER(shared->vertices.buffer), PAL_BUFFER(shared->faces.buffer),
                       PAL_BUFFER(shared->rigid_points.buffer),
                       PAL_BUFFER(shared->rigid_faces.buffer), PAL_BUFFER(pairs->chosen)));
    PAL_TRY(pal_read(context, pairs->chosen, 0, size, found->distances));
    PAL_TRY(pal_read(context, pairs->candidates.first, 0, size, found->softs));
    PAL_TRY(pal_read(context, shared->faces.buffer, soft->first_face * sizeof(face),
                     couple->soft->triangle_count * sizeof(face), found->faces));
    for (size_t i = 0; i < count; i++) {
        const bool touches = found->distances[i] == 0;
        found->any |= touches;
        found->nearest = fminf(found->nearest, found->distances[i]);
        for (size_t k = 0; k < 3 && touches; k++)
            found->slots[found->faces[found->softs[i]].corner[k] - soft->first_slot] = true;
    }
    return PALPA_OK;
}

/* `outward` has three zeros a vertex. */
static void draw_in(const palpa_body *body, const bool *slots, double depth, double *outward,
                    state_slice *state)
{
    const pal_soft *soft = &body->soft;
    for (size_t i = 0; i < 3 * body->triangle_count; i++) {
        const uint32_t *corners = body->triangles + i / 3 * 3, v = body->triangles[i];
        if (!slots[soft->slots[v] - soft->first_slot])
            continue;
        const dvec at = pal_get_position(soft, state, v);
        const dvec next = dvec_sub(pal_get_position(soft, state, corners[(i + 1) % 3]), at);
        const dvec last = dvec_sub(pal_get_position(soft, state, corners[(i + 2) % 3]), at);
        /* Weighted by the sine of the corner's angle, so that fine and coarse sides count alike. */
        const double lengths = fmax(dvec_length(next) * dvec_length(last), 1e-300);
        dvec_put(outward, v,
                 dvec_add(dvec_at(outward, v), dvec_scale(dvec_cross(next, last), 1 / lengths)));
    }
    for (size_t v = 0; v < body->vertex_count; v++) {
        const double length = dvec_length(dvec_at(outward, v));
        if (length > 0 && soft->pins[v] == PAL_UNPINNED)
            pal_put_position(soft, state, v,
                             dvec_sub(pal_get_position(soft, state, v),
                                      dvec_scale(dvec_at(outward, v), depth / length)));
    }
}

static palpa_status retreat(palpa_body *body, const bool *slots, double depth)
{
    state_slice *state = NULL;
    double *outward = calloc(body->vertex_count, 3 * sizeof *outward);
    palpa_status status =
        outward ? pal_fetch_state(body, &state) : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK) {
        draw_in(body, slots, depth, outward, state);
        status = pal_store_state(body, state);
    }
    free(outward);
    free(state);
    return status;
}

/* Draws in by `depth` whatever touches, if that is above 0. */
static palpa_status part_couple(palpa_world *world, pal_couple *couple, double depth, bool *touches)
{
    couple_search search;
    *touches = false;
    couple->margin = 0;
    couple->eased = 1;
    PAL_TRY(pal_find_candidates(world, couple, couple->rigid->pose, false, &search));
    const size_t count = world->pairs.candidates.count;
    if (count == 0)
        return PALPA_OK;
    touch found = {.softs = calloc(count, sizeof(uint32_t)),
                   .distances = calloc(count, sizeof(float)),
                   .nearest = search.frame.thickness,
                   .faces = calloc(couple->soft->triangle_count, sizeof(face)),
                   .slots = calloc(couple->soft->soft.slot_count, sizeof(bool))};
    palpa_status status = found.softs && found.distances && found.faces && found.slots
                              ? read_touch(world, couple, search, &found)
                              : PAL_NO_MEMORY(pal_error(world->context));
    if (status == PALPA_OK && found.any && depth > 0)
        status = retreat(couple->soft, found.slots, depth);
    *touches = found.any;
    couple->eased = found.nearest / search.frame.thickness;
    free(found.softs);
    free(found.distances);
    free(found.faces);
    free(found.slots);
    return status;
}

static palpa_status refuse_overlap(const pal_couple *couple)
{
    const pal_soft_status *now = &couple->soft->soft.now;
    return PAL_REFUSE(couple->soft->world->context,
                      "%s and %s overlap by more than their contact thickness of %.2g m; place "
                      "them apart, or pin every corner of the triangles that cross. The soft one "
                      "reaches from (%g, %g, %g) to (%g, %g, %g)",
                      couple->soft->name, couple->rigid->name, pal_couple_thickness(couple),
                      now->min.x, now->min.y, now->min.z, now->max.x, now->max.y, now->max.z);
}

palpa_status pal_part_bodies(palpa_world *world)
{
    world->parted_at = world->stats.time;
    bool any = world->pairs.couple_count > 0;
    for (int round = 0; any; round++) {
        any = false;
        PAL_TRY(pal_queue_anchors(world));
        for (size_t i = 0; i < world->pairs.couple_count; i++) {
            pal_couple *couple = &world->pairs.couples[i];
            const double depth =
                round < ROUNDS ? ldexp(pal_couple_thickness(couple), round + 1 - ROUNDS) : 0;
            bool touches = false;
            PAL_TRY(part_couple(world, couple, depth, &touches));
            if (touches && round == ROUNDS)
                return refuse_overlap(couple);
            any |= touches;
        }
    }
    return PALPA_OK;
}
