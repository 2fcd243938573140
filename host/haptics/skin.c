/* Finds a skin's corners and creases. Points at one place are joined for that. */
#include "haptics/skin.h"

#include <stdlib.h>
#include <string.h>

#include "haptics/meeting.h"
#include "runtime/error.h"

#define NONE PALPA_NO_VERTEX

/* The creases at a vertex. */
typedef struct junction {
    uint32_t count, creases[2];
} junction;

typedef struct draft {
    uint32_t *welded; /* the triangles, of first twins */
    uint32_t *next;   /* as from pal_match_faces() */
    junction *junctions;
    pal_lists *at; /* the corners at each first twin */
} draft;

static size_t after(size_t corner)
{
    return corner - corner % 3 + (corner + 1) % 3;
}

/* The edge opposite a corner. Of more than two faces on it, the two that are widest apart bound
 * its cone. Returns whether it is bent. */
static bool describe_edge(const pal_skin *skin, const draft *d, uint32_t corner, pal_feature *edge)
{
    enum {
        MOST_WINGS = 8
    };
    const uint32_t a = d->welded[after(corner)], b = d->welded[after(after(corner))];
    dvec wings[MOST_WINGS];
    uint32_t tips[MOST_WINGS] = {0}, count = 0, at = corner;
    do {
        tips[count] = d->welded[at];
        wings[count] = pal_wing(skin, a, b, tips[count]);
        count += dvec_dot(wings[count], wings[count]) > 0;
        at = d->next[at];
    } while (at != corner && count < MOST_WINGS);

    *edge = (pal_feature){{a, b, count ? tips[0] : NONE, NONE}};
    double least = 2;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (dvec_dot(wings[i], wings[j]) < least) {
                least = dvec_dot(wings[i], wings[j]);
                edge->vertex[2] = tips[i], edge->vertex[3] = tips[j];
            }
    return a != b && least > -1 + PAL_FLAT * PAL_FLAT / 2;
}

static void find_creases(pal_skin *skin, draft *d, size_t triangle_count)
{
    pal_skin_tree *tree = &skin->trees[PAL_CREASES];
    for (uint32_t corner = 0; corner < 3 * triangle_count; corner++) {
        const uint32_t next = d->next[corner];
        skin->across[after(corner)] = next == corner ? NONE : d->welded[next];
        pal_feature edge;
        if (next < corner || !describe_edge(skin, d, corner, &edge))
            continue;
        for (int k = 0; k < 2; k++) {
            junction *j = &d->junctions[edge.vertex[k]];
            j->creases[j->count++ % 2] = (uint32_t)tree->count;
        }
        tree->features[tree->count++] = edge;
    }
}

static uint32_t far_end(const pal_feature *crease, uint32_t v)
{
    return crease->vertex[crease->vertex[0] == v];
}

/* The angle by which a line of creases turns at a vertex that has two. */
static double bend_at(const pal_skin *skin, const junction *j, uint32_t v)
{
    dvec sum = {0, 0, 0};
    for (int k = 0; k < 2; k++) {
        const uint32_t end = far_end(&skin->trees[PAL_CREASES].features[j->creases[k]], v);
        sum = dvec_add(
            sum, dvec_direction(dvec_sub(dvec_at(skin->points, end), dvec_at(skin->points, v))));
    }
    return dvec_length(sum);
}

/* Makes one of each straight run, so that the rings of a fine cylinder cost nothing. */
static void join_creases(pal_skin *skin, draft *d)
{
    pal_skin_tree *tree = &skin->trees[PAL_CREASES];
    for (uint32_t v = 0; v < skin->point_count; v++) {
        const junction *j = &d->junctions[v];
        if (j->count != 2 || bend_at(skin, j, v) > 1e-12)
            continue;
        pal_feature *kept = &tree->features[j->creases[0]], *gone = &tree->features[j->creases[1]];
        const uint32_t end = far_end(gone, v);
        kept->vertex[kept->vertex[1] == v] = end;
        gone->vertex[0] = NONE;
        uint32_t *beyond = d->junctions[end].creases;
        beyond[beyond[0] != j->creases[1]] = j->creases[0];
    }
    const size_t count = tree->count;
    tree->count = 0;
    for (size_t i = 0; i < count; i++)
        if (tree->features[i].vertex[0] != NONE)
            tree->features[tree->count++] = tree->features[i];
}

static bool is_corner(const pal_skin *skin, const draft *d, uint32_t v)
{
    const junction *j = &d->junctions[v];
    if (j->count == 0) /* flat, or all that there is of a triangle */
        return d->at->first[v] < d->at->first[v + 1] &&
               skin->neighbours.first[v] == skin->neighbours.first[v + 1];
    if (j->count == 2 && bend_at(skin, j, v) < PAL_FLAT)
        return false;
    pal_cone cone;
    return pal_corner_cone(skin, v, &cone);
}

static palpa_status find_features(pal_skin *skin, draft *d, const uint32_t *triangles, size_t count,
                                  palpa_error *error)
{
    const size_t points = skin->point_count;
    PAL_TRY(pal_find_twins(skin->points, points, skin->twin, error));
    for (size_t i = 0; i < 3 * count; i++)
        d->welded[i] = skin->twin[triangles[i]];
    PAL_TRY(pal_list_corners(d->welded, count, 3, points, d->at, error));
    PAL_TRY(pal_list_neighbours(d->welded, 3, d->at, points, &skin->neighbours, error));
    PAL_TRY(pal_match_faces(d->welded, count, 3, points, d->next, error));
    PAL_TRY(pal_assign_features(triangles, count, points, skin->owned, error));

    pal_skin_tree *corners = &skin->trees[PAL_CORNERS], *faces = &skin->trees[PAL_FACES];
    for (const uint32_t *t = triangles; faces->count < count; t += 3)
        faces->features[faces->count++] = (pal_feature){{t[0], t[1], t[2], NONE}};
    find_creases(skin, d, count);
    for (uint32_t v = 0; v < points; v++)
        if (is_corner(skin, d, v))
            corners->features[corners->count++] = (pal_feature){{v, NONE, NONE, NONE}};
    join_creases(skin, d);
    for (int kind = 0; kind < 3; kind++)
        PAL_TRY(pal_grow_skin_tree(skin, &skin->trees[kind], error));
    return PALPA_OK;
}

static bool allocate(pal_skin *skin, size_t point_count, size_t triangle_count)
{
    const size_t most[3] = {point_count, 3 * triangle_count, triangle_count};
    bool is_whole = true;
    for (int kind = 0; kind < 3; kind++) {
        skin->trees[kind].kind = kind;
        skin->trees[kind].features = calloc(most[kind] + 1, sizeof(pal_feature));
        is_whole &= skin->trees[kind].features != NULL;
    }
    skin->point_count = point_count;
    skin->points = calloc(point_count + 1, 3 * sizeof(double));
    skin->twin = calloc(point_count + 1, sizeof(uint32_t));
    skin->across = calloc(triangle_count + 1, 3 * sizeof(uint32_t));
    skin->owned = calloc(triangle_count + 1, 1);
    skin->space = malloc(sizeof *skin->space);
    return is_whole && skin->points && skin->twin && skin->across && skin->owned && skin->space;
}

palpa_status pal_create_skin(const double *points, size_t point_count, const uint32_t *triangles,
                             size_t triangle_count, pal_skin **skin, palpa_error *error)
{
    *skin = calloc(1, sizeof **skin);
    pal_lists at = {0};
    draft d = {.at = &at,
               .welded = calloc(triangle_count + 1, 3 * sizeof(uint32_t)),
               .next = calloc(triangle_count + 1, 3 * sizeof(uint32_t)),
               .junctions = calloc(point_count + 1, sizeof(junction))};
    palpa_status status = PALPA_OK;
    if (!*skin || !d.welded || !d.next || !d.junctions ||
        !allocate(*skin, point_count, triangle_count)) {
        status = PAL_NO_MEMORY(error);
    } else if (triangle_count > 0) {
        memcpy((*skin)->points, points, 3 * point_count * sizeof *points);
        status = find_features(*skin, &d, triangles, triangle_count, error);
    }
    free(d.welded);
    free(d.next);
    free(d.junctions);
    pal_free_lists(&at);
    if (status != PALPA_OK) {
        pal_destroy_skin(*skin);
        *skin = NULL;
    }
    return status;
}

void pal_destroy_skin(pal_skin *skin)
{
    if (!skin)
        return;
    for (int kind = 0; kind < 3; kind++) {
        free(skin->trees[kind].features);
        free(skin->trees[kind].nodes);
    }
    pal_free_lists(&skin->neighbours);
    free(skin->points);
    free(skin->twin);
    free(skin->across);
    free(skin->owned);
    free(skin->space);
    free(skin);
}

void pal_deform_skin(pal_skin *skin, const double *points)
{
    if (skin->trees[PAL_FACES].count == 0)
        return;
    memcpy(skin->points, points, 3 * skin->point_count * sizeof *points);
    skin->is_deformed = true;
    pal_fit_skin_tree(skin, &skin->trees[PAL_FACES]);
}
