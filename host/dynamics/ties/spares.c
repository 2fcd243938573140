#include "dynamics/ties/spares.h"

#include <stdlib.h>

#include "collision/records.h"
#include "dynamics/ties/store.h"

/* A spot with this share of its weight on vertices that follow the other body follows it too. */
#define COVERED 0.25

/* Sorted, these have each couple's links together, and those that hold most first. */
typedef struct claim {
    uint32_t ranks[2]; /* of the bodies, rising */
    uint32_t order;    /* a weld; then what ties a cloth's vertices, a soft body's, and the rest */
    uint32_t fewness, link;
} claim;

enum {
    CLAIM_KEY = sizeof(claim) / sizeof(uint32_t)
};

static claim claim_of(const pal_link *link, uint32_t index)
{
    const palpa_body *body = link->sides[0];
    const uint32_t a = body->rank, b = link->sides[1]->rank;
    const uint32_t order = body->type == PALPA_CLOTH ? 1 : body->type == PALPA_SOFT ? 2 : 3;
    return (claim){
        {a < b ? a : b, a < b ? b : a}, link->kind == PAL_WELDED ? 0 : order, ~link->count, index};
}

static bool is_covered(const pal_spot *spot, const bool *follows)
{
    double covered = 0, all = 0;
    for (size_t k = 0; k < 4 && spot->vertex[k] != PALPA_NO_VERTEX; k++) {
        all += fabs(spot->weight[k]);
        covered += follows[spot->vertex[k]] ? fabs(spot->weight[k]) : 0;
    }
    return covered > COVERED * all;
}

/* `own` and `other` flag the vertices of sides 0 and 1 that follow the opposite side. */
static void sift_link(const pal_link *link, bool *own, const bool *other, bool *spare)
{
    const pal_anchor *anchors = pal_anchors_of(link);
    for (size_t i = 0; i < link->count; i++)
        spare[i] = is_covered(anchors[i].side, own) || is_covered(anchors[i].side + 1, other);
    for (size_t i = 0; i < link->count; i++) {
        const uint32_t *vertex = anchors[i].side[0].vertex;
        for (size_t k = 0; k < 4 && !spare[i] && vertex[k] != PALPA_NO_VERTEX; k++)
            own[vertex[k]] = true;
    }
}

static palpa_status sift_couple(const pal_link *links, const claim *claims, size_t count,
                                bool *spare)
{
    const pal_link *first = links + claims->link;
    const size_t split = first->sides[0]->vertex_count;
    bool *follows = calloc(split + first->sides[1]->vertex_count, sizeof *follows);
    if (!follows)
        return PAL_NO_MEMORY(pal_error(first->sides[0]->world->context));
    for (size_t c = 0; c < count; c++) {
        const pal_link *link = links + claims[c].link;
        const size_t own = link->sides[0] == first->sides[0] ? 0 : split;
        sift_link(link, follows + own, follows + (split - own), spare + link->first);
        for (size_t i = 0; i < link->count && c > 0 && first->kind == PAL_WELDED; i++)
            spare[link->first + i] = true;
    }
    free(follows);
    return PALPA_OK;
}

palpa_status pal_find_spares(palpa_world *world, const pal_scene *scene, bool *spare)
{
    const pal_bonds *bonds = &scene->bonds;
    const pal_link *links = bonds->links.items;
    for (size_t i = 0; i < bonds->anchors.count; i++)
        spare[i] = false;
    if (bonds->links.count < 2)
        return PALPA_OK;
    claim *claims = malloc(bonds->links.count * sizeof *claims);
    if (!claims)
        return PAL_NO_MEMORY(pal_error(world->context));
    size_t count = 0;
    for (uint32_t i = 0; i < bonds->links.count; i++)
        if (links[i].kind != PAL_EASING && links[i].count > 0)
            claims[count++] = claim_of(links + i, i);
    pal_sort_records(&(pal_records){sizeof *claims, CLAIM_KEY, .items = claims, count});
    palpa_status status = PALPA_OK;
    for (size_t first = 0, end = 0; first < count && status == PALPA_OK; first = end) {
        while (end < count && pal_compare_keys(claims + first, claims + end, 2) == 0)
            end++;
        if (end - first > 1)
            status = sift_couple(links, claims + first, end - first, spare);
    }
    free(claims);
    return status;
}
