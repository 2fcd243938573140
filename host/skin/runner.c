/* The runner: flesh round each bone, blended, carved from a lattice and coarsened. */
#include "geometry/panels.h"
#include "runtime/error.h"
#include "skin/decimate.h"
#include "skin/figures.h"

typedef struct limb {
    const char *name;
    int parent;     /* in this table */
    bool is_paired; /* this is the left one */
    dvec from, to;
    double radii[2];
    char axis;
    double lower, upper;
} limb;

/* A bone comes straight after its parent, if that is paired. */
static const limb limbs[] = {
    {"pelvis", -1, false, {-0.27, 0, 0.52}, {-0.16, 0, 0.525}, {0.075, 0.075}, 'y', 0, 0},
    {"spine1", 0, false, {-0.16, 0, 0.525}, {-0.05, 0, 0.515}, {0.075, 0.082}, 'y', -0.3, 0.3},
    {"spine2", 1, false, {-0.05, 0, 0.515}, {0.06, 0, 0.505}, {0.082, 0.092}, 'z', -0.3, 0.3},
    {"spine3", 2, false, {0.06, 0, 0.505}, {0.18, 0, 0.52}, {0.092, 0.08}, 'y', -0.3, 0.3},
    {"neck1", 3, false, {0.18, 0, 0.52}, {0.245, 0, 0.59}, {0.07, 0.048}, 'y', -0.4, 0.6},
    {"neck2", 4, false, {0.245, 0, 0.59}, {0.29, 0, 0.665}, {0.048, 0.036}, 'z', -0.5, 0.5},
    {"neck3", 5, false, {0.29, 0, 0.665}, {0.335, 0, 0.74}, {0.036, 0.034}, 'y', -0.5, 0.5},
    {"head", 6, false, {0.335, 0, 0.74}, {0.479, 0, 0.7}, {0.048, 0.021}, 'y', -0.6, 0.6},
    {"ear", 7, true, {0.325, 0.03, 0.77}, {0.3, 0.085, 0.845}, {0.018, 0.014}, 'x', -0.4, 0.4},
    {"tail1", 0, false, {-0.33, 0, 0.555}, {-0.38, 0, 0.565}, {0.022, 0.017}, 'y', -0.5, 0.7},
    {"tail2", 9, false, {-0.38, 0, 0.565}, {-0.425, 0, 0.552}, {0.017, 0.016}, 'z', -0.6, 0.6},
    {"tail3", 10, false, {-0.425, 0, 0.552}, {-0.46, 0, 0.522}, {0.016, 0.017}, 'y', -0.6, 0.6},
    {"tail4", 11, false, {-0.46, 0, 0.522}, {-0.486, 0, 0.478}, {0.017, 0.014}, 'z', -0.6, 0.6},
    {"hind_spread",
     0,
     true,
     {-0.26, 0.035, 0.5},
     {-0.26, 0.06, 0.46},
     {0.04, 0.045},
     'x',
     -0.2,
     0.4},
    {"hind_hip",
     13,
     true,
     {-0.26, 0.06, 0.46},
     {-0.205, 0.075, 0.32},
     {0.05, 0.031},
     'y',
     -0.8,
     0.8},
    {"hind_knee",
     14,
     true,
     {-0.205, 0.075, 0.32},
     {-0.28, 0.075, 0.19},
     {0.031, 0.02},
     'y',
     -0.7,
     0.8},
    {"hind_ankle",
     15,
     true,
     {-0.28, 0.075, 0.19},
     {-0.26, 0.075, 0.05},
     {0.02, 0.016},
     'y',
     -0.9,
     0.6},
    {"hind_toe",
     16,
     true,
     {-0.26, 0.075, 0.05},
     {-0.238, 0.075, 0.012},
     {0.016, 0.024},
     'y',
     -0.5,
     0.9},
    {"front_spread",
     3,
     true,
     {0.16, 0.035, 0.5},
     {0.165, 0.062, 0.46},
     {0.04, 0.04},
     'x',
     -0.2,
     0.4},
    {"front_hip",
     18,
     true,
     {0.165, 0.062, 0.46},
     {0.13, 0.075, 0.33},
     {0.042, 0.028},
     'y',
     -0.8,
     0.8},
    {"front_knee",
     19,
     true,
     {0.13, 0.075, 0.33},
     {0.145, 0.075, 0.18},
     {0.028, 0.019},
     'y',
     -1.0,
     0.4},
    {"front_ankle",
     20,
     true,
     {0.145, 0.075, 0.18},
     {0.145, 0.075, 0.05},
     {0.019, 0.016},
     'y',
     -0.2,
     1.2},
    {"front_toe",
     21,
     true,
     {0.145, 0.075, 0.05},
     {0.165, 0.075, 0.012},
     {0.016, 0.024},
     'y',
     -0.5,
     0.9}};

/* Of the lattice that it is carved from. */
static const dvec middle = {0, 0, 0.431}, reach = {0.53, 0.14, 0.46};

/* How far a point is outside the flesh of one limb, whose radius there goes to *radius. */
static double gap_to(const limb *l, dvec p, double *radius)
{
    const dvec along = dvec_sub(l->to, l->from);
    const dvec to = dvec_sub((dvec){p.x, fabs(p.y), p.z}, l->from);
    const double free = dvec_dot(to, along) / dvec_dot(along, along);
    const double t = free < 0 ? 0 : free > 1 ? 1 : free;
    *radius = l->radii[0] + t * (l->radii[1] - l->radii[0]);
    return dvec_length(pal_step(to, along, -t)) - *radius;
}

/* Limbs that follow each other already join smoothly. A branch gets a fillet. */
static double flesh(dvec p)
{
    double body = INFINITY, chain = INFINITY, radius;
    for (int i = 0; i < (int)PAL_LENGTH(limbs); i++) {
        if (limbs[i].parent != i - 1 || (limbs[i].is_paired && !limbs[i - 1].is_paired))
            body = pal_blend_min(body, chain, 0.025), chain = INFINITY;
        const double gap = gap_to(&limbs[i], p, &radius);
        chain = gap < chain ? gap : chain;
    }
    return -pal_blend_min(-pal_blend_min(body, chain, 0.025), p.z, 0.008); /* flat soles */
}

/* Edges are shorter where the flesh is thin. */
static double spacing(dvec p)
{
    double sum = 0, weights = 0, radius;
    for (size_t i = 0; i < PAL_LENGTH(limbs); i++) {
        const double gap = fabs(gap_to(&limbs[i], p, &radius)) + 0.02;
        const double weight = 1 / (gap * gap * gap * gap);
        sum += weight * radius, weights += weight;
    }
    return 0.05 + sum / weights;
}

static dvec from_cube(dvec p)
{
    return dvec_add(middle, (dvec){p.x * reach.x, p.y * reach.y, p.z * reach.z});
}

static double flesh_in_cube(dvec p)
{
    return flesh(from_cube(p));
}

palpa_status pal_make_runner(size_t count, palpa_mesh *mesh, palpa_error *error)
{
    const double density = 2.0 * sqrt(fmax((double)count, 2755));
    const uint32_t cells[3] = {(uint32_t)(density * reach.x), 2 * (uint32_t)(density * reach.y / 2),
                               (uint32_t)(density * reach.z)};
    PAL_TRY(pal_carve_solid(flesh_in_cube, cells, mesh, error));
    for (size_t v = 0; v < mesh->vertex_count; v++)
        dvec_put(mesh->vertices, v, from_cube(dvec_at(mesh->vertices, v)));
    free(mesh->tets);
    mesh->tets = NULL, mesh->tet_count = 0;
    PAL_TRY(pal_decimate(mesh, count, flesh, spacing, error));
    double lowest = INFINITY;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        lowest = fmin(lowest, mesh->vertices[3 * v + 2]);
    return palpa_place_mesh(mesh, 1, palpa_pose_at(0, 0, -lowest), error);
}

static void put_bone(const limb *l, double side, uint32_t parent, pal_figure_bone *bone)
{
    /* An axis is mirrored as a spin is, so that equal angles give a symmetric pose. */
    *bone = (pal_figure_bone){.parent = parent,
                              .from = {l->from.x, side * l->from.y, l->from.z},
                              .to = {l->to.x, side * l->to.y, l->to.z},
                              .axis = {l->axis == 'x' ? side : 0, l->axis == 'y', l->axis == 'z'},
                              .lower = l->lower,
                              .upper = l->upper};
    snprintf(bone->name, sizeof bone->name, "%s%s",
             !l->is_paired ? ""
             : side > 0    ? "left_"
                           : "right_",
             l->name);
}

/* Those of the table come first, and then the right ones. */
void pal_list_runner_bones(pal_figure_bone *bones)
{
    for (uint32_t i = 0, right = PAL_LENGTH(limbs); i < PAL_LENGTH(limbs); i++) {
        const limb *l = &limbs[i];
        put_bone(l, 1, i ? (uint32_t)l->parent : PALPA_NO_LINK, &bones[i]);
        if (!l->is_paired)
            continue;
        put_bone(l, -1, limbs[l->parent].is_paired ? right - 1 : (uint32_t)l->parent,
                 &bones[right]);
        right++;
    }
}
