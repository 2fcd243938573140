#include "dynamics/adaptive/errors.h"

#include <stdlib.h>

#include "dynamics/elements/material.h"
#include "geometry/angle.h"

/* A chord is an eighth of its length, times the turn at its ends, from its arc. A triangle's
 * longest side mostly runs at a slant to the fold. */
#define SAG_OF_FOLD (1.0 / 12)

/* The error of a triangle that is longer than this share of the cloth counts for more, in
 * proportion: it leads more of the cloth astray, and costs little to refine. */
#define LARGE_SHARE (1.0 / 24)

/* A triangle's size at rest, and its material's stiffnesses. */
typedef struct sheet {
    double longest, area; /* m and m^2 */
    double stretching;    /* N/m */
    double bending;       /* N m */
    double poisson;
} sheet;

static void sides_of(const double *points, const uint32_t *corners, dvec sides[2])
{
    for (size_t k = 0; k < 2; k++)
        sides[k] = dvec_sub(dvec_at(points, corners[k + 1]), dvec_at(points, corners[0]));
}

static sheet sheet_of(const palpa_body *body, size_t t)
{
    const pal_soft *soft = &body->soft;
    const pal_substance own = pal_substance_of(soft, t);
    const double thickness = soft->elements.sheet;
    dvec sides[2];
    sides_of(soft->rest, body->triangles + 3 * t, sides);
    sheet s = {pal_longest_side(body, body->soft.adaptive->patches[t]),
               dvec_length(dvec_cross(sides[0], sides[1])) / 2, own.young * soft->shear * thickness,
               soft->elements.bending, own.poisson};
    if (s.bending < 0)
        s.bending = s.stretching * thickness * thickness / (12 * (1 - s.poisson * s.poisson));
    return s;
}

/* The cosine and the sine of the angle between two triangles, as x and y. */
static dvec fold_of(const double *points, const uint32_t hinge[4])
{
    dvec sides[2];
    sides_of(points, hinge, sides);
    const dvec first = dvec_cross(sides[0], sides[1]);
    const dvec second =
        dvec_cross(dvec_sub(dvec_at(points, hinge[3]), dvec_at(points, hinge[0])), sides[0]);
    return dvec_direction(
        (dvec){dvec_dot(first, second), dvec_dot(second, sides[1]) * dvec_length(sides[0]), 0});
}

/* Leaves each triangle the most that any of its hinges has turned from rest. */
static void find_turns(const pal_cloth_survey *survey, double *turns)
{
    for (const pal_hinge *h = survey->hinges; h < survey->hinges + survey->hinge_count; h++) {
        const double turn = dvec_length(dvec_sub(fold_of(survey->points, h->corners),
                                                 fold_of(survey->body->soft.rest, h->corners)));
        for (size_t k = 0; k < 2; k++)
            turns[h->triangles[k]] = fmax(turns[h->triangles[k]], turn);
    }
}

/* A flat triangle bears a compression under which a finer cloth would buckle: that is how a coarse
 * mesh locks. Returns the height of the arch that would relieve it. */
static double buckling_of(const pal_cloth_survey *survey, size_t t, const sheet *own)
{
    dvec rest[2], now[2];
    sides_of(survey->body->soft.rest, survey->body->triangles + 3 * t, rest);
    sides_of(survey->points, survey->body->triangles + 3 * t, now);
    const double square = 4 * own->area * own->area;
    const double mean = (dvec_dot(now[0], now[0]) * dvec_dot(rest[1], rest[1]) +
                         dvec_dot(now[1], now[1]) * dvec_dot(rest[0], rest[0]) -
                         2 * dvec_dot(now[0], now[1]) * dvec_dot(rest[0], rest[1])) /
                        (2 * square);
    const dvec normal = dvec_cross(now[0], now[1]);
    const double spread = sqrt(fmax(mean * mean - dvec_dot(normal, normal) / square, 0));
    const double least = sqrt(fmax(mean - spread, 0)) - 1, most = sqrt(mean + spread) - 1;
    const double borne =
        PAL_PI * PAL_PI * own->bending / (own->stretching * own->longest * own->longest);
    return 2 / PAL_PI * own->longest * sqrt(fmax(-(least + own->poisson * most) - borne, 0));
}

/* How far a load between its corners would dent it: the less of a plate's way and a membrane's. */
static double dent_of(double load, const sheet *own)
{
    const double plate = load * own->area / (40 * own->bending);
    const double cube = load * own->area / (8 * own->stretching);
    if (!(cube > 0))
        return 0;
    /* The cube root, nearly, in the same bits under any C library. */
    int exponent = 0;
    frexp(cube, &exponent);
    double root = ldexp(1, exponent / 3);
    for (int round = 0; round < 3; round++)
        root = (2 * root + cube / (root * root)) / 3;
    return fmin(plate, root);
}

/* Whether side k of a contact is a vertex. Features are as in a `candidate`. */
static bool is_at_corner(const palpa_body *body, const pal_held_contact *c, size_t k)
{
    if (pal_body_at(pal_scene_of(body), c->body[1])->rigid.field)
        return dvec_largest(pal_get_floats(c->weight, 1)) > 0.99;
    return c->feature / 3 == k;
}

/* N: for each slot, its part of what presses between vertices. Contacts name faces, which only the
 * device knows. */
static palpa_status find_loads(const palpa_body *body, pal_held_list held, double *loads)
{
    const pal_soft *soft = &body->soft;
    if (held.count == 0)
        return PALPA_OK;
    face *faces = malloc(soft->face_count * sizeof *faces);
    if (!faces)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    const palpa_status status =
        pal_read(body->world->context, body->world->shared.faces.buffer,
                 soft->first_face * sizeof *faces, soft->face_count * sizeof *faces, faces);
    for (size_t i = 0; i < 2 * held.count && status == PALPA_OK; i++) {
        const pal_held_contact *c = held.items + i / 2;
        const size_t side = i % 2;
        if (c->tie || c->body[side] != body->rank || c->face[side] >= soft->face_count ||
            is_at_corner(body, c, side))
            continue;
        const double force =
            soft->mass_unit * soft->unit * dvec_length(pal_get_floats(c->force, 1));
        for (size_t k = 0; k < 3; k++)
            loads[faces[c->face[side]].corner[k] - soft->first_slot] += force / 3;
    }
    free(faces);
    return status;
}

static double error_of(const pal_cloth_survey *survey, size_t t, double turn, const double *loads)
{
    const palpa_body *body = survey->body;
    const pal_soft *soft = &body->soft;
    const sheet own = sheet_of(body, t);
    if (!(own.area > 0))
        return 0;
    double load = 0;
    for (size_t k = 0; k < 3; k++) /* about six triangles share each corner's */
        load += loads[soft->slots[body->triangles[3 * t + k]] - soft->first_slot] / 6;
    return fmax(fmax(SAG_OF_FOLD * turn * own.longest, buckling_of(survey, t, &own)),
                dent_of(load, &own)) *
           fmax(own.longest / (LARGE_SHARE * soft->size), 1);
}

palpa_status pal_estimate_errors(const pal_cloth_survey *survey, pal_held_list held, double *errors)
{
    const palpa_body *body = survey->body;
    double *loads = calloc(body->soft.slot_count, sizeof *loads);
    const palpa_status status =
        loads ? find_loads(body, held, loads) : PAL_NO_MEMORY(pal_error(body->world->context));
    find_turns(survey, errors);
    for (size_t t = 0; t < body->triangle_count && status == PALPA_OK; t++)
        errors[t] = error_of(survey, t, errors[t], loads);
    free(loads);
    return status;
}
