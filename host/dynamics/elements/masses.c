#include "dynamics/elements/masses.h"

#include <stdlib.h>

#include "dynamics/adaptive/adaptive.h"
#include "dynamics/elements/forces.h"
#include "dynamics/elements/material.h"
#include "dynamics/motion.h"
#include "dynamics/state.h"

/* The share of a body's mass that is moved. */
#define MOVED_SHARE 0.01

/* Mass is moved only if it divides the highest squared frequency by this much, so that a
 * well-shaped mesh keeps its exact masses. */
#define WORTHWHILE 1.5

typedef struct weighing {
    vertex_slice *slices;
    size_t count;
} weighing;

static float *mass_of(weighing all, size_t i)
{
    return &all.slices[i / SLICE].mass[i % SLICE];
}

static double stiffness_of(weighing all, size_t i)
{
    return all.slices[i / SLICE].stiffness[i % SLICE];
}

static dvec rest_of(weighing all, size_t i)
{
    return pal_get_floats(&all.slices[i / SLICE].rest[0][i % SLICE], SLICE);
}

static double highest_frequency(weighing all)
{
    double highest = 0;
    for (size_t i = 0; i < all.count; i++)
        if (*mass_of(all, i) > 0)
            highest = fmax(highest, stiffness_of(all, i) / *mass_of(all, i));
    return highest;
}

/* The mass that vertex i lacks to have no higher squared frequency than this. */
static double lack_of(weighing all, size_t i, double frequency)
{
    const double mass = *mass_of(all, i), lack = stiffness_of(all, i) / frequency - mass;
    return mass > 0 && lack > 0 ? lack : 0;
}

/* The lowest squared frequency that `spare` mass buys. The mass needed is convex and piecewise
 * linear in 1 / frequency, so Newton's method comes down on it from above in a few steps. */
static double affordable_frequency(weighing all, double spare)
{
    double frequency = 0;
    for (int round = 0; round < 32; round++) {
        double mass = spare, stiffness = 0;
        for (size_t i = 0; i < all.count; i++) {
            if (*mass_of(all, i) > 0 && stiffness_of(all, i) >= frequency * *mass_of(all, i)) {
                mass += *mass_of(all, i);
                stiffness += stiffness_of(all, i);
            }
        }
        if (stiffness / mass <= frequency)
            break;
        frequency = stiffness / mass;
    }
    return frequency;
}

/* Gives each vertex what it lacks, and takes that from all in proportion to their mass, tilted
 * across the body so that the centre of mass stays where it was. */
static void move_mass(weighing all, double frequency, double total, dvec centre)
{
    dvec given = {0}, spread[3] = {{0}};
    double given_mass = 0;
    for (size_t i = 0; i < all.count; i++) {
        const dvec arm = dvec_sub(rest_of(all, i), centre),
                   moment = dvec_scale(arm, *mass_of(all, i));
        given_mass += lack_of(all, i, frequency);
        given = dvec_add(given, dvec_scale(arm, lack_of(all, i, frequency)));
        spread[0] = dvec_add(spread[0], dvec_scale(arm, moment.x));
        spread[1] = dvec_add(spread[1], dvec_scale(arm, moment.y));
        spread[2] = dvec_add(spread[2], dvec_scale(arm, moment.z));
    }
    /* A flat cloth has no spread across itself, and needs no tilt that way. */
    const double least = 1e-9 * (spread[0].x + spread[1].y + spread[2].z);
    spread[0].x += least;
    spread[1].y += least;
    spread[2].z += least;
    dvec tilt = dvec_solve(spread, given);
    /* Slivers far out on a thin limb could otherwise take all of some vertex's mass. */
    for (size_t i = 0; i < all.count; i++)
        if (*mass_of(all, i) > 0 &&
            !(fabs(dvec_dot(tilt, dvec_sub(rest_of(all, i), centre))) < 0.2))
            tilt = (dvec){0};
    for (size_t i = 0; i < all.count; i++) {
        const double taken = given_mass / total + dvec_dot(tilt, dvec_sub(rest_of(all, i), centre));
        *mass_of(all, i) = (float)(*mass_of(all, i) * (1 - taken) + lack_of(all, i, frequency));
    }
}

static void balance(weighing all)
{
    double total = 0;
    dvec moment = {0};
    for (size_t i = 0; i < all.count; i++) {
        total += *mass_of(all, i);
        moment = dvec_add(moment, dvec_scale(rest_of(all, i), *mass_of(all, i)));
    }
    const double frequency = affordable_frequency(all, MOVED_SHARE * total);
    if (highest_frequency(all) > WORTHWHILE * frequency)
        move_mass(all, frequency, total, dvec_scale(moment, 1 / total));
}

/* Gives each corner of a tet or a triangle an equal part of its mass. `sums` has a zero a slot. */
static palpa_status lump(const pal_ordered_mesh *mesh, weighing all, double *sums)
{
    const palpa_body *body = mesh->body;
    pal_soft *soft = &mesh->body->soft;
    const pal_run *run = &soft->elements.runs[0];
    const size_t corners = pal_corner_count(run->kind);
    soft->mass = 0;
    for (size_t e = 0; e < run->count; e++) {
        const double mass = pal_substance_of(soft, soft->elements.sources[e]).density *
                            pal_cell_volume(mesh, e) * soft->unit * soft->unit * soft->unit;
        soft->mass += mass;
        for (size_t k = 0; k < corners; k++)
            sums[mesh->cells[4 * e + k]] += mass / soft->mass_unit / (double)corners;
    }
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const size_t i = soft->slots[v] - soft->first_slot;
        if (!(sums[i] > 0x1p-80))
            return PAL_REFUSE_BODY(body, "every %s at vertex %zu is flat, so it has no mass",
                                   corners == 4 ? "tet" : "triangle", v);
        *mass_of(all, i) = (float)sums[i];
    }
    return PALPA_OK;
}

/* At rest, wherever the body is now, so that masses depend on nothing but mesh and material. */
static palpa_status queue_rest_stiffness(const palpa_body *body)
{
    palpa_world *world = body->world;
    PAL_TRY(pal_reserve(world->context, &world->states[PAL_OTHER],
                        world->shared.vertices.count * sizeof(state_slice)));
    PAL_TRY(pal_fill(world->context, world->states[PAL_OTHER],
                     body->soft.first_slot / SLICE * sizeof(state_slice),
                     body->soft.slot_count / SLICE * sizeof(state_slice), 0));
    return pal_queue_body_stiffness(body, world->states[PAL_OTHER]);
}

static palpa_status settle(const pal_ordered_mesh *mesh, weighing all, double *sums)
{
    palpa_body *body = mesh->body;
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    const size_t offset = soft->first_slot / SLICE * sizeof(vertex_slice);
    const size_t size = soft->slot_count / SLICE * sizeof(vertex_slice);
    PAL_TRY(queue_rest_stiffness(body));
    PAL_TRY(pal_read(world->context, world->shared.vertices.buffer, offset, size, all.slices));
    PAL_TRY(lump(mesh, all, sums));
    if (!soft->adaptive) /* whose vertices must weigh what the caller's round them do */
        balance(all);
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const size_t i = soft->slots[v] - soft->first_slot;
        soft->masses[v] = *mass_of(all, i);
        all.slices[i / SLICE].mobility[i % SLICE] =
            soft->pins[v] == PAL_UNPINNED ? 1 / soft->masses[v] : 0;
    }
    if (soft->adaptive)
        pal_weigh_adaptive(body);
    soft->now.stable_substep = pal_stable_substep(soft, highest_frequency(all));
    return pal_write(world->context, world->shared.vertices.buffer, offset, size, all.slices);
}

palpa_status pal_settle_masses(const pal_ordered_mesh *mesh)
{
    const size_t slots = mesh->body->soft.slot_count;
    const weighing all = {calloc(slots / SLICE, sizeof(vertex_slice)), slots};
    double *sums = calloc(slots, sizeof *sums);
    const palpa_status status =
        all.slices && sums ? settle(mesh, all, sums) : PAL_NO_MEMORY(mesh->error);
    free(all.slices);
    free(sums);
    return status;
}
