#include "dynamics/elements/preload.h"

#include <stdlib.h>

#include "dynamics/elements/material.h"
#include "dynamics/elements/multigrid.h"
#include "dynamics/elements/slices.h"
#include "dynamics/materials.h"

#define TOLERANCE 1e-6 /* of the residual, beside the weight */

/* A support holds a vertex sideways with this share of the vertex's own stiffness. So it bears a
 * slope's pull, and asks nothing more of friction. */
#define GRIP 1e-5

/* Every vertex is tied to its place, at this share of the body's lowest squared frequencies. What
 * the supports cannot balance then goes to accelerate the body, as it will. */
#define TETHER 1e-8

/* A tet is made stiffer if its own law could bear its load only beyond these stretches. */
#define LEAST_PRELOAD 0.6
#define MOST_PRELOAD 1.6

enum {
    MOST_ITERATIONS = 20000,
    MOST_RELEASES = 12
};

typedef struct linear_tet {
    mat3 gradients;
    moduli moduli;
} linear_tet;

typedef struct linear_vertex {
    vec3 weight, support;
    bool is_pinned;
    double stiffness, tether;
} linear_vertex;

typedef struct statics {
    pal_ordered_mesh mesh;
    linear_tet *tets;
    linear_vertex *vertices;
    pal_multigrid *grid;
    vec3 *shift, *residual, *way, *response;
} statics;

static vec3 vec3_of(dvec a)
{
    return make3(a.x, a.y, a.z);
}

static mat3 edges_of(const pal_ordered_mesh *mesh, size_t e)
{
    dvec edges[3];
    pal_cell_edges(mesh, e, edges);
    return make33(vec3_of(edges[0]), vec3_of(edges[1]), vec3_of(edges[2]));
}

/* Times the tet's volume. */
static mat3 linear_stress(const statics *s, size_t e, const vec3 *shift)
{
    const uint32_t *tet = s->mesh.cells + 4 * e;
    const mat3 change =
        make33(sub3(shift[tet[1]], shift[tet[0]]), sub3(shift[tet[2]], shift[tet[0]]),
               sub3(shift[tet[3]], shift[tet[0]]));
    const mat3 h = times33(change, transpose33(s->tets[e].gradients));
    return raise33(scale33(add33(h, transpose33(h)), s->tets[e].moduli.mu),
                   s->tets[e].moduli.lambda * trace33(h));
}

/* The stiffness with which a vertex is held to its place. */
static double anchorage_of(const linear_vertex *own)
{
    return own->tether + dot3(own->support, own->support) * GRIP * own->stiffness;
}

/* The forces that hold the body at these shifts, in s->response. */
static void respond(statics *s, const vec3 *shift)
{
    for (size_t v = 0; v < s->mesh.used; v++)
        s->response[v] = scale3(shift[v], anchorage_of(&s->vertices[v]));
    for (size_t e = 0; e < s->mesh.body->tet_count; e++) {
        const uint32_t *tet = s->mesh.cells + 4 * e;
        const mat3 f = times33(linear_stress(s, e, shift), s->tets[e].gradients);
        s->response[tet[0]] = sub3(s->response[tet[0]], add3(add3(f.x, f.y), f.z));
        s->response[tet[1]] = add3(s->response[tet[1]], f.x);
        s->response[tet[2]] = add3(s->response[tet[2]], f.y);
        s->response[tet[3]] = add3(s->response[tet[3]], f.z);
    }
}

/* What of a force the vertex's support does not take. */
static vec3 free_part(const linear_vertex *own, vec3 force)
{
    return own->is_pinned ? zero3() : along3(force, own->support, -dot3(force, own->support));
}

/* The matrix of free_part(). */
static mat3 freedom_of(const linear_vertex *own)
{
    return sub33(diagonal33(!own->is_pinned), outer33(own->support, own->support));
}

static void add_tet(const statics *s, size_t e)
{
    const uint32_t *tet = s->mesh.cells + 4 * e;
    const mat3 g = s->tets[e].gradients;
    const moduli m = s->tets[e].moduli;
    const vec3 slopes[4] = {scale3(add3(add3(g.x, g.y), g.z), -1), g.x, g.y, g.z};
    bool is_held = false;
    for (size_t k = 0; k < 4; k++)
        is_held |= s->vertices[tet[k]].is_pinned || largest3(s->vertices[tet[k]].support) > 0;
    for (size_t k = 0; k < 4; k++) {
        for (size_t j = 0; j < 4; j++) {
            const mat3 outer = outer33(slopes[k], slopes[j]);
            mat3 *block = pal_multigrid_block(s->grid, tet[k], tet[j]);
            mat3 own = raise33(along33(scale33(outer, m.lambda), transpose33(outer), m.mu),
                               m.mu * trace33(outer));
            if (is_held)
                own = times33(freedom_of(&s->vertices[tet[k]]),
                              times33(own, freedom_of(&s->vertices[tet[j]])));
            *block = add33(*block, own);
        }
    }
}

/* The matrix of respond(), with each direction that a support takes cut off from the rest. */
static void precondition(const statics *s)
{
    pal_clear_multigrid(s->grid);
    for (uint32_t v = 0; v < s->mesh.used; v++) {
        const linear_vertex *own = &s->vertices[v];
        const mat3 freedom = freedom_of(own);
        *pal_multigrid_block(s->grid, v, v) = along33(
            scale33(freedom, anchorage_of(own)), sub33(diagonal33(1), freedom), own->stiffness);
    }
    for (size_t e = 0; e < s->mesh.body->tet_count; e++)
        add_tet(s, e);
    pal_factor_multigrid(s->grid);
}

static double sum_of_dots(const statics *s, const vec3 *a, const vec3 *b)
{
    double sum = 0;
    for (size_t v = 0; v < s->mesh.used; v++)
        sum += dot3(a[v], b[v]);
    return sum;
}

/* Takes so much of the response from the residual, and returns the square of its size. */
static double relieve(statics *s, double share)
{
    double left = 0;
    for (size_t v = 0; v < s->mesh.used; v++) {
        const linear_vertex *own = &s->vertices[v];
        s->residual[v] = free_part(own, along3(s->residual[v], s->response[v], -share));
        left += dot3(s->residual[v], s->residual[v]) / own->stiffness;
    }
    return left;
}

/* By conjugate gradients, from the shifts that there are. Returns whether they converged. */
static bool solve(statics *s)
{
    double goal = 0, last = INFINITY;
    for (size_t v = 0; v < s->mesh.used; v++) {
        const linear_vertex *own = &s->vertices[v];
        s->residual[v] = own->weight;
        goal += TOLERANCE * TOLERANCE * dot3(own->weight, own->weight) / own->stiffness;
    }
    precondition(s);
    respond(s, s->shift);
    double left = relieve(s, 1);
    for (int i = 0; i < MOST_ITERATIONS && left > goal; i++) {
        pal_cycle_multigrid(s->grid, s->residual, s->response);
        const double work = sum_of_dots(s, s->residual, s->response);
        for (size_t v = 0; v < s->mesh.used; v++)
            s->way[v] = free_part(&s->vertices[v], along3(s->response[v], s->way[v], work / last));
        respond(s, s->way);
        const double share = work / sum_of_dots(s, s->way, s->response);
        for (size_t v = 0; v < s->mesh.used; v++)
            s->shift[v] = along3(s->shift[v], s->way[v], share);
        left = relieve(s, share);
        last = work;
    }
    return left <= goal;
}

/* Lets go where a surface would have to pull. Returns whether any did. */
static bool release_supports(statics *s)
{
    bool released = false;
    respond(s, s->shift);
    for (size_t v = 0; v < s->mesh.used; v++) {
        linear_vertex *own = &s->vertices[v];
        if (dot3(sub3(s->response[v], own->weight), own->support) < -0.01 * length3(own->weight)) {
            own->support = zero3();
            released = true;
        }
    }
    return released;
}

static void describe(statics *s)
{
    const palpa_body *body = s->mesh.body;
    const pal_soft *soft = &body->soft;
    double volume = 0, give = 0;
    for (size_t e = 0; e < body->tet_count; e++) {
        linear_tet *tet = &s->tets[e];
        const double own = pal_cell_volume(&s->mesh, e);
        pal_tet_moduli(&s->mesh, e, &tet->moduli.mu, &tet->moduli.lambda);
        const mat3 g = tet->gradients =
            scale33(cofactors33(edges_of(&s->mesh, e)), tet->moduli.mu > 0 ? 1 / (6 * own) : 0);
        const vec3 corners[4] = {add3(add3(g.x, g.y), g.z), g.x, g.y, g.z};
        for (size_t k = 0; k < 4; k++)
            s->vertices[s->mesh.cells[4 * e + k]].stiffness +=
                (4 * tet->moduli.mu + tet->moduli.lambda) / 3 * dot3(corners[k], corners[k]);
        volume += own;
        give += own / pal_substance_of(soft, soft->elements.sources[e]).shear;
    }
    const double size = soft->size / soft->unit, mass = soft->mass / soft->mass_unit;
    const dvec gravity = dvec_scale(dvec_at(body->world->def.gravity, 0),
                                    soft->mass_unit / (soft->shear * soft->unit * soft->unit));
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const dvec support = soft->elements.supports[soft->slots[v] - soft->first_slot];
        linear_vertex *own = &s->vertices[soft->slots[v] - soft->first_slot];
        own->weight = vec3_of(dvec_scale(gravity, soft->masses[v]));
        own->is_pinned = pal_is_pinned_support(support);
        own->support = own->is_pinned ? zero3() : vec3_of(support);
        own->tether = TETHER * soft->masses[v] / mass * volume * volume / (give * size * size);
        own->stiffness += own->tether;
    }
}

/* The stretches at which a law with a mu of 1 has these Cauchy stresses, by Newton's method. */
static bool find_stretches(uint32_t kind, double lambda, vec3 stress, vec3 *stretch)
{
    vec3 s = make3(1, 1, 1);
    for (int i = 0; i < 30; i++) {
        const curvature c = curvature_of(kind, s, (moduli){1, lambda});
        const vec3 miss =
            sub3(c.slope, make3(stress.x * s.y * s.z, stress.y * s.z * s.x, stress.z * s.x * s.y));
        const mat3 slope = sub33(c.scaling, make33(make3(0, stress.y * s.z, stress.z * s.y),
                                                   make3(stress.x * s.z, 0, stress.z * s.x),
                                                   make3(stress.x * s.y, stress.y * s.x, 0)));
        const mat3 minors = cofactors33(slope);
        const vec3 step = scale3(apply33(transpose33(minors), miss), 1 / dot3(slope.x, minors.x));
        *stretch = s = sub3(s, step);
        if (!(fmin(s.x, fmin(s.y, s.z)) >= LEAST_PRELOAD && largest3(s) <= MOST_PRELOAD))
            return false;
        if (largest3(step) < 1e-9)
            return true;
    }
    return false;
}

static void put_vec3(float *to, vec3 a)
{
    pal_put_floats(to, SLICE, (dvec){a.x, a.y, a.z});
}

static void preload_tet(const statics *s, size_t e, element_slice *slice, preload_slice *preload)
{
    const moduli m = s->tets[e].moduli;
    if (m.mu == 0)
        return;
    const mat3 stress = scale33(linear_stress(s, e, s->shift), 1 / m.mu);
    /* Raised until no eigenvalue is negative, its singular vectors are its eigenvectors. */
    const mat3 axes = decompose(raise33(stress, sqrt(dot33(stress, stress)))).right;
    const mat3 turned = times33(stress, axes);
    const vec3 principal =
        make3(dot3(axes.x, turned.x), dot3(axes.y, turned.y), dot3(axes.z, turned.z));
    double stiffer = 1;
    vec3 stretch;
    while (!find_stretches(s->mesh.body->soft.elements.runs[0].kind, m.lambda / m.mu,
                           scale3(principal, 1 / stiffer), &stretch)) {
        stiffer *= 1.5;
        if (!isfinite(stiffer))
            return;
    }
    const vec3 undone = make3(1 - 1 / stretch.x, 1 - 1 / stretch.y, 1 - 1 / stretch.z);
    const mat3 edges = times33(compose33(axes, undone, axes), edges_of(&s->mesh, e));
    const double growth = stretch.x * stretch.y * stretch.z;
    const size_t lane = e % SLICE;
    put_vec3(&preload->edge[0][0][lane], edges.x);
    put_vec3(&preload->edge[1][0][lane], edges.y);
    put_vec3(&preload->edge[2][0][lane], edges.z);
    slice->inverse[lane] = pal_narrow(growth / pal_cell_volume(&s->mesh, e));
    slice->mu[lane] = pal_narrow(m.mu * stiffer / growth);
    slice->lambda[lane] = pal_narrow(m.lambda * stiffer / growth);
}

static palpa_status preload(palpa_body *body, statics *s, element_slice *slices,
                            preload_slice *preloads)
{
    palpa_world *world = body->world;
    const pal_elements *elements = &body->soft.elements;
    const size_t count = elements->count / SLICE, offset = elements->first / SLICE * sizeof *slices;
    PAL_TRY(pal_recall_mesh(body, &s->mesh));
    describe(s);
    PAL_TRY(pal_plan_multigrid(&s->mesh, &s->grid));
    int releases = 0;
    do {
        if (!solve(s))
            return PAL_REFUSE_BODY(body,
                                   "no stress that bears its weight was found in %d iterations; it "
                                   "is too slender, or its moduli too unlike, to be preloaded",
                                   MOST_ITERATIONS);
    } while (releases++ < MOST_RELEASES && release_supports(s));

    PAL_TRY(pal_read(world->context, world->shared.elements.buffer, offset, count * sizeof *slices,
                     slices));
    for (size_t e = 0; e < body->tet_count; e++)
        preload_tet(s, e, &slices[e / SLICE], &preloads[e / SLICE]);
    world->summarised = false;
    PAL_TRY(pal_write(world->context, world->shared.elements.buffer, offset, count * sizeof *slices,
                      slices));
    return pal_write(world->context, world->shared.preloads.buffer,
                     elements->first_preload * sizeof *preloads, count * sizeof *preloads,
                     preloads);
}

palpa_status pal_preload(palpa_body *body)
{
    pal_elements *elements = &body->soft.elements;
    const bool is_first = !elements->supports;
    if (is_first)
        PAL_TRY(pal_find_supports(body, &elements->supports));
    const size_t slots = body->soft.slot_count;
    statics s = {.tets = calloc(body->tet_count, sizeof(linear_tet)),
                 .vertices = calloc(slots, sizeof(linear_vertex)),
                 .shift = calloc(4 * slots, sizeof(vec3))};
    element_slice *slices = calloc(elements->count / SLICE, sizeof *slices);
    preload_slice *preloads = calloc(elements->count / SLICE, sizeof *preloads);
    palpa_status status = PALPA_OK;
    if (s.tets && s.vertices && s.shift && slices && preloads) {
        s.residual = s.shift + slots;
        s.way = s.residual + slots;
        s.response = s.way + slots;
        status = preload(body, &s, slices, preloads);
    } else {
        status = PAL_NO_MEMORY(pal_error(body->world->context));
    }
    if (status != PALPA_OK && is_first) {
        free(elements->supports);
        elements->supports = NULL;
    }
    pal_free_ordered_mesh(&s.mesh);
    pal_free_multigrid(s.grid);
    free(s.tets);
    free(s.vertices);
    free(s.shift);
    free(slices);
    free(preloads);
    return status;
}
