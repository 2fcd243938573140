/* Each bone's share of the core. Every vertex of the core is joined to the blend of its bones'
 * middles, which cuts the solid into wedges, one under each triangle. They go to the bones by the
 * weights. One small affine map of all shares then makes their sum exactly the whole. */
#include "geometry/integrals.h"
#include "skin/skin.h"

typedef struct bone_sums {
    pal_integrals solid, shell;
} bone_sums;

/* Adds a third of `part` for each corner of the triangle to each of its bones. */
static void deal(const palpa_skin *skin, size_t t, const pal_integrals *part, bool is_solid,
                 bone_sums *sums)
{
    for (size_t i = 0; i < 3 * PALPA_NODE_BONES; i++) {
        const size_t at =
            PALPA_NODE_BONES * (size_t)skin->info.core.triangles[3 * t + i % 3] + i / 3;
        bone_sums *to = &sums[skin->bones[at]];
        if (skin->weights[at] > 0)
            pal_add_integrals(is_solid ? &to->solid : &to->shell, part, skin->weights[at] / 3);
    }
}

/* Like the sums, about `origin`. */
static dvec hub_of(const palpa_skin *skin, const bone_sums *sums, size_t node)
{
    dvec hub = {0};
    for (size_t at = PALPA_NODE_BONES * node; at < PALPA_NODE_BONES * (node + 1); at++) {
        const pal_integrals *shell = &sums[skin->bones[at]].shell;
        if (shell->total > 0)
            hub = pal_step(hub, shell->first, skin->weights[at] / shell->total);
    }
    return hub;
}

static pal_integrals integrate_wedge(const palpa_skin *skin, const bone_sums *sums, size_t t,
                                     dvec origin)
{
    const uint32_t *corners = skin->info.core.triangles + 3 * t;
    double points[18];
    uint32_t faces[24] = {0, 1, 2, 3, 5, 4};
    for (uint32_t k = 0; k < 3; k++) {
        dvec_put(points, k, dvec_sub(pal_corner(&skin->info.core, t, k), origin));
        dvec_put(points, 3 + k, hub_of(skin, sums, corners[k]));
        const uint32_t j = (k + 1) % 3; /* the side's diagonal starts at the lower number */
        const bool rises = corners[k] < corners[j];
        uint32_t *side = faces + 6 * (k + 1);
        side[0] = j, side[1] = k, side[2] = 3 + (rises ? j : k);
        side[3] = rises ? k : j, side[4] = 3 + k, side[5] = 3 + j;
    }
    pal_mesh_integrals wedge = {0};
    pal_integrate_triangles(&wedge, points, faces, 8, (dvec){0});
    return wedge.solid;
}

static bool is_solid(pal_integrals sums, double spread[6])
{
    if (!(sums.total > 0))
        return false;
    double inertia[6];
    pal_inertia_of(sums, 1, inertia);
    for (size_t k = 0; k < 3; k++) {
        spread[k] = (inertia[(k + 1) % 3] + inertia[(k + 2) % 3] - inertia[k]) / 2;
        spread[3 + k] = -inertia[3 + k];
    }
    return pal_turns_every_way(inertia) && spread[0] > 0 && spread[1] > 0 && spread[2] > 0 &&
           spread[0] * spread[1] > spread[5] * spread[5] &&
           spread[2] * (spread[0] * spread[1] - spread[5] * spread[5]) +
                   2 * spread[3] * spread[4] * spread[5] >
               spread[0] * spread[3] * spread[3] + spread[1] * spread[4] * spread[4];
}

/* A share as six points of equal mass, which any affine map can move. */
static void find_star(pal_integrals sums, double added, dvec star[6])
{
    double spread[6] = {0}, factor[3][3], inverse[3][3];
    is_solid(sums, spread);
    pal_factor_tensor(spread, added, factor, inverse);
    for (size_t k = 0; k < 6; k++)
        star[k] = pal_step(dvec_scale(sums.first, 1 / sums.total), dvec_at(factor[k / 2], 0),
                           k % 2 ? sqrt(3) : -sqrt(3));
}

/* Wedges may be negative where the surface is hollow. A bone that is left with no real solid gets
 * a shallow one under its part of the surface. */
static void repair(bone_sums *bone, double deepest)
{
    double spread[6];
    if (bone->shell.total == 0 || is_solid(bone->solid, spread))
        return;
    const double depth = fmin(deepest, sqrt(bone->shell.total) / 10);
    dvec star[6];
    find_star(bone->shell, depth * depth / 12, star);
    bone->solid = (pal_integrals){0};
    for (size_t k = 0; k < 6; k++)
        pal_integrate_point(&bone->solid, star[k], bone->shell.total * depth / 6);
}

static dvec times_transpose(double matrix[3][3], dvec a)
{
    return pal_step(pal_step(dvec_scale(dvec_at(matrix[0], 0), a.x), dvec_at(matrix[1], 0), a.y),
                    dvec_at(matrix[2], 0), a.z);
}

static void fit_shares(palpa_skin *skin, const bone_sums *sums, pal_integrals whole, dvec origin)
{
    pal_integrals got = {0};
    for (size_t b = 0; b < skin->info.bone_count; b++)
        pal_add_integrals(&got, &sums[b].solid, 1);
    double spread[6] = {0}, unused[3][3], whiten[3][3], colour[3][3];
    is_solid(got, spread);
    pal_factor_tensor(spread, 0, unused, whiten);
    is_solid(whole, spread);
    pal_factor_tensor(spread, 0, colour, unused);
    for (size_t b = 0; b < skin->info.bone_count; b++) {
        if (!(sums[b].solid.total > 0))
            continue;
        dvec star[6];
        find_star(sums[b].solid, 0, star);
        pal_integrals moved = {0};
        for (size_t k = 0; k < 6; k++) {
            const dvec white =
                times_transpose(whiten, pal_step(star[k], got.first, -1 / got.total));
            pal_integrate_point(&moved, times_transpose(colour, white), 1);
        }
        palpa_core_share *share = &skin->shares[b];
        double t[6];
        share->volume = sums[b].solid.total * whole.total / got.total;
        const dvec centre = dvec_add(pal_inertia_of(moved, share->volume, t), origin);
        dvec_put(share->center, 0, pal_step(centre, whole.first, 1 / whole.total));
        dvec_put(share->inertia, 0, (dvec){t[0], t[1], t[2]});
        dvec_put(share->inertia, 1, (dvec){t[5], t[3], t[4]});
    }
}

palpa_status pal_share_core(pal_skin_work *work)
{
    palpa_skin *skin = work->skin;
    const palpa_mesh *core = &skin->info.core;
    const dvec origin = dvec_scale(dvec_add(work->panels.min, work->panels.max), 0.5);
    pal_mesh_integrals whole = {0};
    pal_integrate_triangles(&whole, core->vertices, core->triangles, core->triangle_count, origin);
    double spread[6];
    if (!is_solid(whole.solid, spread))
        return PAL_REFUSE_SKIN(work, "no solid core is left within it; the surface may pass "
                                     "through itself");
    skin->shares = calloc(skin->info.bone_count, sizeof *skin->shares);
    bone_sums *sums = skin->shares ? calloc(skin->info.bone_count, sizeof *sums) : NULL;
    if (!sums)
        return PAL_NO_MEMORY(work->error);
    if (skin->info.bone_count == 1)
        sums->solid = whole.solid;
    for (size_t t = 0; skin->info.bone_count > 1 && t < core->triangle_count; t++) {
        pal_mesh_integrals part = {0};
        pal_integrate_triangles(&part, core->vertices, core->triangles + 3 * t, 1, origin);
        deal(skin, t, &part.shell, false, sums);
    }
    for (size_t t = 0; skin->info.bone_count > 1 && t < core->triangle_count; t++) {
        const pal_integrals wedge = integrate_wedge(skin, sums, t, origin);
        deal(skin, t, &wedge, true, sums);
    }
    for (size_t b = 0; b < skin->info.bone_count; b++)
        repair(&sums[b], whole.solid.total / whole.shell.total);
    fit_shares(skin, sums, whole.solid, origin);
    free(sums);
    return PALPA_OK;
}
