#include "dynamics/elements/slices.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/adaptive/adaptive.h"
#include "dynamics/elements/material.h"

/* Among springs, a tet flatter than this (volume / edge^3; a regular one has 0.118) gets the volume
 * stiffness of one just this flat. Its own would be boundless, though it holds almost no material.
 */
#define FLATTEST 2e-3

/* A tet or a triangle whose least height is a smaller share than this of its longest edge is
 * softened, for the same reason. */
#define THINNEST 4e-3

/* What is left of the stiffness at this share. By the cube, since a sliver's strain is soon large.
 */
static double firmness(double thinness)
{
    const double share = fmin(thinness / THINNEST, 1);
    return share > 1e-3 ? share * share * share : 0;
}

static double longest_side(dvec a, dvec b)
{
    return fmax(fmax(dvec_length(a), dvec_length(b)), dvec_length(dvec_sub(a, b)));
}

static double triangle_firmness(dvec a, dvec b)
{
    const double longest = longest_side(a, b);
    return longest > 0 ? firmness(dvec_length(dvec_cross(a, b)) / (longest * longest)) : 0;
}

static double tet_firmness(const dvec edges[3], double volume)
{
    double longest = 0, widest = 0;
    dvec fourth = {0};
    for (size_t k = 0; k < 3; k++) {
        const dvec side = dvec_cross(edges[k], edges[(k + 1) % 3]);
        longest = fmax(longest, longest_side(edges[k], edges[(k + 1) % 3]));
        widest = fmax(widest, dvec_length(side));
        fourth = dvec_add(fourth, side);
    }
    widest = fmax(widest, dvec_length(fourth));
    return volume > 0x1p-80 && widest > 1e-6 * longest * longest
               ? firmness(6 * volume / (widest * longest))
               : 0;
}

static pal_substance substance_at(const pal_ordered_mesh *mesh, size_t e)
{
    return pal_substance_of(&mesh->body->soft, mesh->body->soft.elements.sources[e]);
}

void pal_tet_moduli(const pal_ordered_mesh *mesh, size_t e, double *mu, double *lambda)
{
    dvec edges[3];
    pal_cell_edges(mesh, e, edges);
    const pal_substance own = substance_at(mesh, e);
    const double volume = pal_cell_volume(mesh, e);
    *mu = own.shear * volume * tet_firmness(edges, volume);
    *lambda = *mu * 2 * own.poisson / (1 - 2 * own.poisson);
}

/* One lane of an element_slice. */
typedef struct record {
    dvec edges[3];
    double inverse, mu, lambda;
} record;

static void describe_tet(const pal_ordered_mesh *mesh, size_t e, bool has_springs, record *r)
{
    const double volume = pal_cell_volume(mesh, e);
    pal_tet_moduli(mesh, e, &r->mu, &r->lambda);
    r->inverse = r->mu > 0 ? 1 / volume : 0;
    if (!has_springs)
        return;
    /* Of lambda - mu, since the springs supply as much lambda as mu. */
    const pal_substance own = substance_at(mesh, e);
    double squares = 0;
    for (size_t k = 0; k < 3; k++)
        squares += dvec_dot(r->edges[k], r->edges[k]) / 3;
    const double least = fmax(FLATTEST * squares * sqrt(squares), 0x1p-80);
    r->lambda =
        own.shear * (4 * own.poisson - 1) / (1 - 2 * own.poisson) / (36 * fmax(volume, least));
}

static void describe_triangle(const pal_ordered_mesh *mesh, size_t e, record *r)
{
    const dvec a = r->edges[0], b = r->edges[1];
    const double volume = pal_cell_volume(mesh, e), firm = triangle_firmness(a, b);
    *r = (record){.mu = 0};
    if (firm == 0 || volume < 0x1p-80)
        return;
    const double length = dvec_length(a), along = dvec_dot(a, b) / length;
    const dvec u = dvec_scale(a, 1 / length), across = dvec_sub(b, dvec_scale(u, along));
    const double height = dvec_length(across);
    const pal_substance own = substance_at(mesh, e);
    const double mu = own.shear * volume * firm;
    /* Nothing presses on the faces, so lambda is that of plane stress. */
    *r = (record){
        {u, dvec_scale(across, 1 / height), {1 / length, -along / (length * height), 1 / height}},
        1 / volume,
        mu,
        mu * 2 * own.poisson / (1 - own.poisson)};
}

/* A plate's bending stiffness, in the device's units. */
static double plate_stiffness(const pal_soft *soft, pal_substance own)
{
    const double sheet = soft->elements.sheet / soft->unit;
    if (soft->elements.bending >= 0)
        return soft->elements.bending / (soft->shear * soft->unit * soft->unit * soft->unit);
    return own.young * sheet * sheet * sheet / (12 * (1 - own.poisson * own.poisson));
}

/* A cylinder of curvature c turns a hinge that lies along it by c * area / length, and has an
 * energy of D c^2 / 2 on each unit of that area. Each triangle's half gives way in turn. */
static void describe_hinge(const pal_ordered_mesh *mesh, size_t e, record *r)
{
    const pal_soft *soft = &mesh->body->soft;
    const size_t hinges = soft->elements.count - soft->elements.runs[1].first;
    double give = 0;
    for (size_t k = 0; k < 2; k++) {
        const size_t t = soft->elements.sources[e + k * hinges];
        const double stiffness = plate_stiffness(soft, pal_substance_of(soft, t)) *
                                 pal_bending_share(mesh->body, t) *
                                 triangle_firmness(r->edges[0], r->edges[k + 1]);
        if (stiffness == 0)
            return;
        give += dvec_length(dvec_cross(r->edges[0], r->edges[k + 1])) / (2 * stiffness);
    }
    r->inverse = 1 / dvec_length(r->edges[0]);
    r->lambda = dvec_dot(r->edges[0], r->edges[0]) / give;
}

static void fill_lane(const pal_ordered_mesh *mesh, size_t e, element_slice *slice)
{
    const pal_run *run = pal_run_of(&mesh->body->soft.elements, e);
    const size_t lane = e % SLICE;
    for (size_t k = 0; k < 4; k++)
        slice->corner[k][lane] = pal_address_of(mesh, mesh->cells[4 * e + k]);
    if (e >= run->first + run->count)
        return;
    record r = {.mu = 0};
    pal_cell_edges(mesh, e, r.edges);
    if (run->kind == TRIANGLES)
        describe_triangle(mesh, e, &r);
    else if (run->kind == HINGES)
        describe_hinge(mesh, e, &r);
    else
        describe_tet(mesh, e, run->kind == SPRING_TETS, &r);
    for (size_t k = 0; k < 3; k++)
        pal_put_floats(&slice->edge[k][0][lane], SLICE, r.edges[k]);
    slice->inverse[lane] = pal_narrow(r.inverse);
    slice->mu[lane] = pal_narrow(r.mu);
    slice->lambda[lane] = pal_narrow(r.lambda);
}

palpa_status pal_write_slices(const pal_ordered_mesh *mesh)
{
    const palpa_world *world = mesh->body->world;
    const pal_elements *elements = &mesh->body->soft.elements;
    const size_t total = elements->count / SLICE;
    element_slice *slices = malloc(PAL_SLICES_AT_ONCE * sizeof *slices);
    palpa_status status = slices ? PALPA_OK : PAL_NO_MEMORY(mesh->error);
    for (size_t first = 0; first < total && status == PALPA_OK; first += PAL_SLICES_AT_ONCE) {
        const size_t count =
            total - first < PAL_SLICES_AT_ONCE ? total - first : PAL_SLICES_AT_ONCE;
        memset(slices, 0, count * sizeof *slices);
        for (size_t i = 0; i < count * SLICE; i++)
            fill_lane(mesh, first * SLICE + i, &slices[i / SLICE]);
        status = pal_write(world->context, world->shared.elements.buffer,
                           (elements->first / SLICE + first) * sizeof *slices,
                           count * sizeof *slices, slices);
    }
    free(slices);
    if (status != PALPA_OK || !elements->is_preloaded)
        return status;
    return pal_fill(world->context, world->shared.preloads.buffer,
                    elements->first_preload * sizeof(preload_slice), total * sizeof(preload_slice),
                    0);
}

palpa_status pal_append_slices(const pal_ordered_mesh *mesh)
{
    palpa_world *world = mesh->body->world;
    pal_shared_arrays *shared = &world->shared;
    pal_elements *elements = &mesh->body->soft.elements;
    const size_t total = elements->count / SLICE;
    PAL_TRY(pal_make_room(world->context, &shared->elements, total, sizeof(element_slice)));
    shared->elements.count += total;
    if (elements->is_preloaded) {
        PAL_TRY(pal_make_room(world->context, &shared->preloads, total, sizeof(preload_slice)));
        elements->first_preload = (uint32_t)shared->preloads.count;
        shared->preloads.count += total;
    }
    return pal_write_slices(mesh);
}
