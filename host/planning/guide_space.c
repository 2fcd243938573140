/* The walls of a guide, and what is asked of them. */
#include <stdlib.h>

#include "collision/rim.h"
#include "geometry/angle.h"
#include "geometry/topology.h"
#include "meshing/facets.h"
#include "planning/guide.h"
#include "runtime/error.h"

enum {
    RAYS = 15,
    MOST_HALVINGS = 48
};

static void mark_creases(pal_panels *walls, const uint32_t *next)
{
    for (size_t edge = 0; edge < 3 * walls->count; edge++) {
        pal_panel *panel = walls->items + edge / 3;
        const dvec beyond = walls->items[next[edge] / 3].normal;
        if (next[edge] != edge && fabs(dvec_dot(panel->normal, beyond)) > 0.9999)
            panel->creases &= (uint8_t) ~(1U << edge % 3);
    }
}

static palpa_status make_walls(pal_panels *walls, palpa_mesh *mesh, uint32_t *room,
                               palpa_error *error)
{
    PAL_TRY(pal_find_twins(mesh->vertices, mesh->vertex_count, room, error));
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        mesh->triangles[i] = room[mesh->triangles[i]];
    for (size_t t = 0; t < mesh->triangle_count; t++)
        PAL_TRY(pal_add_panel(walls, pal_corner(mesh, t, 0), pal_corner(mesh, t, 1),
                              pal_corner(mesh, t, 2), error));
    PAL_TRY(
        pal_match_faces(mesh->triangles, mesh->triangle_count, 3, mesh->vertex_count, room, error));
    mark_creases(walls, room);
    return pal_sort_panels(walls, error);
}

/* A fan from the middle of a loop of `count` edges, which is each panel's first corner. */
static palpa_status add_lid(pal_panels *lids, const double *vertices, const uint32_t *loop,
                            size_t count, palpa_error *error)
{
    const dvec first = dvec_at(vertices, loop[0]);
    dvec sum = {0};
    double length = 0;
    for (size_t i = 0; i < count; i++) {
        const dvec a = dvec_sub(dvec_at(vertices, loop[i]), first);
        const dvec b = dvec_sub(dvec_at(vertices, loop[i + 1]), first);
        sum = pal_step(sum, dvec_add(a, b), pal_gap(a, b) / 2);
        length += pal_gap(a, b);
    }
    for (size_t i = 0; i < count && length > 0; i++)
        PAL_TRY(pal_add_panel(lids, pal_step(first, sum, 1 / length), dvec_at(vertices, loop[i]),
                              dvec_at(vertices, loop[i + 1]), error));
    return PALPA_OK;
}

static palpa_status make_lids(pal_panels *lids, palpa_mesh *mesh, palpa_error *error)
{
    bool closed = false;
    PAL_TRY(pal_weld_surface(mesh, error));
    PAL_TRY(pal_turn_alike(mesh, &closed, error));
    pal_rim rim = {0};
    palpa_status status =
        pal_find_rim(mesh->triangles, mesh->triangle_count, mesh->vertex_count, &rim, error);
    for (size_t first = 0, i = 1; status == PALPA_OK && i < rim.length; i++)
        if (rim.loops[i] == rim.loops[first]) {
            status = add_lid(lids, mesh->vertices, rim.loops + first, i - first, error);
            first = ++i;
        }
    pal_free_rim(&rim);
    return status == PALPA_OK ? pal_sort_panels(lids, error) : status;
}

palpa_status pal_raise_walls(palpa_guide *guide, palpa_mesh *mesh)
{
    uint32_t *room = calloc(mesh->vertex_count + 3 * mesh->triangle_count + 1, sizeof *room);
    if (!room)
        return PAL_NO_MEMORY(guide->error);
    const palpa_status status = make_walls(guide->layers + PAL_WALLS, mesh, room, guide->error);
    free(room);
    if (status != PALPA_OK || !guide->stays_inside)
        return status;
    return make_lids(guide->layers + PAL_LIDS, mesh, guide->error);
}

pal_foot pal_look_round(const palpa_guide *guide, pal_layer layer, dvec point,
                        const pal_panel *hint)
{
    pal_foot foot = pal_foot_on(hint, point);
    for (int k = 0; k <= (int)layer; k++)
        pal_find_foot(guide->layers + k, point, &foot);
    return foot;
}

/* Each bead has a free ball. Between them, their union is narrowest where the two meet. */
static bool balls_cover(const pal_bead *a, const pal_bead *b, double distance)
{
    const double length = pal_gap(a->at, b->at), ra = a->foot.distance, rb = b->foot.distance;
    const double slack = distance * distance * (1 - 1e-9);
    return sqrt(ra * ra - slack) + sqrt(rb * rb - slack) >= length;
}

bool pal_keeps_away(const palpa_guide *guide, pal_layer layer, const pal_bead *a, const pal_bead *b,
                    double distance)
{
    const double least = distance * (1 - 1e-10);
    pal_bead from = *a, stack[MOST_HALVINGS];
    stack[0] = *b;
    for (int top = 0; top >= 0;) {
        const pal_bead *to = stack + top;
        if (from.foot.distance < least || to->foot.distance < least || top + 1 == MOST_HALVINGS)
            return false;
        if (balls_cover(&from, to, distance)) {
            from = stack[top--];
        } else {
            const dvec middle = dvec_scale(dvec_add(from.at, to->at), 0.5);
            stack[++top] = pal_bead_at(guide, layer, middle, from.foot.panel);
        }
    }
    return true;
}

dvec pal_spread_direction(int i, int count)
{
    const double z = 1 - (2 * i + 1.0) / count, ring = sqrt(1 - z * z);
    const double angle = 0.3 + i * PAL_PI * (3 - sqrt(5));
    return (dvec){ring * pal_cos(angle), ring * pal_sin(angle), z};
}

/* Rays vote, so that a crack does no harm. Where pieces overlap, crossings are even, but then no
 * ray gets away. */
bool pal_is_enclosed(const palpa_guide *guide, dvec point)
{
    int odd = 0, stopped = 0;
    for (int i = 0; i < RAYS; i++) {
        const dvec way = pal_spread_direction(i, RAYS);
        double reach[2] = {INFINITY, INFINITY};
        const size_t hits = pal_count_hits(guide->layers + PAL_WALLS, point, way, reach) +
                            pal_count_hits(guide->layers + PAL_LIDS, point, way, reach + 1);
        odd += (int)(hits % 2);
        stopped += hits > 0;
    }
    return stopped >= RAYS - 2 && (2 * odd > RAYS || (guide->stays_inside && stopped == RAYS));
}
