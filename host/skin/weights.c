/* Computed weights. A node belongs to the nearest bone that it sees from within the body. Each bone
 * then fades out along the surface, so that no weight crosses a gap. */
#include "geometry/queue.h"
#include "skin/bones.h"

#define FADE 1.0   /* how far along the surface, over the distance to the bone */
#define NUDGE 1e-3 /* parts the bones that meet at a joint */

enum {
    TRIED = 4, /* of the nearest lines, for one that is in sight */
    KEPT = PALPA_NODE_BONES + 1
};

typedef struct claim {
    uint32_t owner, nearest;
    double radius; /* from its owner */
    double way;    /* from the start of the present search */
    uint32_t search;
    uint32_t bones[KEPT];
    double weights[KEPT];
} claim;

static dvec foot_on(const pal_bone_line *line, dvec point)
{
    const dvec along = dvec_sub(line->to, line->from);
    const double square = dvec_dot(along, along);
    const double t = square > 0 ? dvec_dot(dvec_sub(point, line->from), along) / square : 0;
    return pal_step(line->from, along, t < NUDGE ? NUDGE : t > 1 - NUDGE ? 1 - NUDGE : t);
}

static void find_owner(const pal_skin_work *work, const pal_bone_line *lines, size_t count,
                       size_t node, claim *c)
{
    const dvec outer = dvec_at(work->surface->vertices, node);
    const dvec inner = dvec_at(work->skin->info.core.vertices, node);
    const double depth = pal_gap(outer, inner);
    uint32_t near[TRIED] = {0};
    double nearness[TRIED] = {0};
    for (uint32_t i = 0; i < count; i++)
        pal_rank_bone(near, nearness, TRIED, i,
                      1 / (depth + pal_gap(outer, foot_on(lines + i, outer))));
    *c = (claim){PALPA_NO_LINK, lines[near[0]].bone, 1 / nearness[0] - depth / 2, .way = 0};
    for (size_t i = 0; i < TRIED && nearness[i] > 0; i++) {
        const dvec way = dvec_sub(foot_on(lines + near[i], outer), inner);
        double reach = dvec_length(way);
        if (!pal_cast_within(&work->panels, inner, pal_unit(way), &reach)) {
            c->owner = lines[near[i]].bone;
            c->radius = 1 / nearness[i] - depth / 2;
            return;
        }
    }
}

static double edge_length(const pal_skin_work *work, uint32_t a, uint32_t b)
{
    return pal_gap(dvec_at(work->surface->vertices, a), dvec_at(work->surface->vertices, b));
}

/* A node that sees no bone takes the owner of the nearest that does; and if its whole piece sees
 * none, the nearest bone. */
static palpa_status adopt(const pal_skin_work *work, claim *claims, pal_queue *queue)
{
    const pal_lists *near = &work->neighbours;
    for (uint32_t v = 0; v < work->surface->vertex_count; v++)
        if (claims[v].owner == PALPA_NO_LINK)
            claims[v].way = INFINITY;
        else
            PAL_TRY(pal_enqueue(queue, v, 0, work->error));
    while (queue->count) {
        const uint32_t v = pal_dequeue(queue);
        for (uint32_t i = near->first[v]; i < near->first[v + 1]; i++) {
            claim *other = &claims[near->items[i]];
            const double way = claims[v].way + edge_length(work, v, near->items[i]);
            if (way >= other->way)
                continue;
            other->way = way, other->owner = claims[v].owner;
            PAL_TRY(pal_enqueue(queue, near->items[i], way, work->error));
        }
    }
    for (size_t v = 0; v < work->surface->vertex_count; v++)
        if (claims[v].owner == PALPA_NO_LINK)
            claims[v].owner = claims[v].nearest;
    return PALPA_OK;
}

/* From the bone's own nodes, which are in the queue. Its rim lies half an edge beyond them. */
static palpa_status fade_out(const pal_skin_work *work, claim *claims, uint32_t bone,
                             pal_queue *queue)
{
    const pal_lists *near = &work->neighbours;
    while (queue->count) {
        const double key = queue->items[0].key;
        const uint32_t v = pal_dequeue(queue);
        claim *c = &claims[v];
        if (key > c->way)
            continue;
        pal_rank_bone(c->bones, c->weights, KEPT, bone, (1 - key) * (1 - key));
        for (uint32_t i = near->first[v]; i < near->first[v + 1]; i++) {
            claim *other = &claims[near->items[i]];
            const double way = key + (c->owner == bone ? 1 : 2) *
                                         edge_length(work, v, near->items[i]) /
                                         (FADE * (c->radius + other->radius));
            if (way >= (other->search == bone + 1 ? other->way : 1))
                continue;
            other->search = bone + 1, other->way = way;
            PAL_TRY(pal_enqueue(queue, near->items[i], way, work->error));
        }
    }
    return PALPA_OK;
}

static palpa_status spread(pal_skin_work *work, claim *claims, uint32_t *owners, pal_lists *owned,
                           pal_queue *queue)
{
    const palpa_skin_info *info = &work->skin->info;
    PAL_TRY(adopt(work, claims, queue));
    for (size_t v = 0; v < info->node_count; v++)
        owners[v] = claims[v].owner;
    PAL_TRY(pal_list_corners(owners, info->node_count, 1, info->bone_count, owned, work->error));
    for (uint32_t bone = 0; bone < info->bone_count; bone++) {
        for (uint32_t i = owned->first[bone]; i < owned->first[bone + 1]; i++) {
            claims[owned->items[i]].search = bone + 1;
            claims[owned->items[i]].way = 0;
            PAL_TRY(pal_enqueue(queue, owned->items[i], 0, work->error));
        }
        PAL_TRY(fade_out(work, claims, bone, queue));
    }
    /* Less the first weight that is dropped, so that a bone leaves the list without a step. */
    for (size_t v = 0; v < info->node_count; v++) {
        double *weights = claims[v].weights;
        for (size_t k = 0; weights[0] > weights[KEPT - 1] && k < PALPA_NODE_BONES; k++)
            weights[PALPA_NODE_BONES - 1 - k] -= weights[KEPT - 1];
        pal_put_weights(work->skin, v, claims[v].bones, weights);
    }
    return PALPA_OK;
}

palpa_status pal_spread_weights(pal_skin_work *work, const pal_bone_line *lines, size_t count)
{
    const size_t nodes = work->surface->vertex_count;
    claim *claims = calloc(nodes, sizeof *claims);
    uint32_t *owners = calloc(nodes, sizeof *owners);
    pal_lists owned = {0};
    pal_queue queue = {0};
    for (size_t v = 0; claims && v < nodes; v++)
        find_owner(work, lines, count, v, &claims[v]);
    const palpa_status status = claims && owners ? spread(work, claims, owners, &owned, &queue)
                                                 : PAL_NO_MEMORY(work->error);
    free(claims);
    free(owners);
    free(queue.items);
    pal_free_lists(&owned);
    return status;
}
