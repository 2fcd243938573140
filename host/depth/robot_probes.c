#include "depth/robot_probes.h"

#include "collision/oriented_layout.h"
#include "meshing/room.h"

enum {
    POOLED = 7, /* buffers */
    POINT_SIZE = 3 * sizeof(float)
};

static palpa_context *context_of(const pal_jointed *j)
{
    return j->limbs->piece.tree->context;
}

static void list_buffers(pal_volley *v, pal_buffer *list[POOLED])
{
    pal_probe_side *s = v->sides;
    pal_buffer *const all[POOLED] = {&s->nodes,    &s->boxes, &s->corners, &s->names,
                                     &s->vertices, &s->signs, &v->seeds};
    memcpy((void *)list, (const void *)all, sizeof all);
}

/* Where a limb starts in each of those. */
static void list_starts(const pal_limb *limb, size_t starts[POOLED])
{
    const size_t word = sizeof(uint32_t), node = limb->first_node, slot = limb->first_slot;
    const size_t all[POOLED] = {node * sizeof(pal_node),
                                node * sizeof(pal_oriented_node),
                                3 * word * slot,
                                word * slot,
                                (size_t)limb->first_vertex * POINT_SIZE,
                                slot,
                                word * limb->first_seed};
    memcpy(starts, all, sizeof all);
}

/* With the starts of whatever comes next. */
static pal_limb limb_after(const pal_limb *limb)
{
    const palpa_hierarchy *tree = limb->piece.tree;
    const uint32_t leaves = (uint32_t)pal_blocks(tree->shape.count, PAL_WIDTH);
    return (pal_limb){.first_node =
                          limb->first_node +
                          (uint32_t)pal_blocks(tree->shape.first_leaf + leaves - 1, PAL_WIDTH),
                      .first_slot = limb->first_slot + PAL_WIDTH * leaves,
                      .first_vertex = limb->first_vertex + (uint32_t)tree->info.vertex_count,
                      .first_seed = limb->first_seed + (uint32_t)limb->piece.seed_count};
}

static palpa_status copy_limb(const pal_limb *limb, pal_buffer *const to[POOLED])
{
    const palpa_hierarchy *t = limb->piece.tree;
    const pal_buffer from[] = {t->nodes, t->oriented, t->corners, t->names, t->vertices};
    const pal_limb next = limb_after(limb);
    size_t starts[POOLED], ends[POOLED];
    list_starts(limb, starts);
    list_starts(&next, ends);
    for (size_t k = 0; k < PAL_LENGTH(from); k++)
        PAL_TRY(pal_copy(t->context, *to[k], starts[k], from[k], 0, ends[k] - starts[k]));
    PAL_TRY(pal_queue_write(t->context, *to[5], starts[5], t->shape.count, limb->piece.signs));
    return pal_queue_write(t->context, *to[6], starts[6], ends[6] - starts[6], limb->piece.seeds);
}

static palpa_status copy_limbs(pal_limb_probes *probes, pal_jointed *j)
{
    pal_limb end = {0};
    for (pal_limb *limb = j->limbs; limb < j->limbs + j->limb_count; limb++) {
        limb->first_node = end.first_node, limb->first_slot = end.first_slot;
        limb->first_vertex = end.first_vertex, limb->first_seed = end.first_seed;
        end = limb_after(limb);
        if (end.first_slot < limb->first_slot || end.first_vertex < limb->first_vertex)
            return PAL_REFUSE(
                context_of(j),
                "the robot and the obstacle have over %u triangles or vertices in all", UINT32_MAX);
    }
    pal_buffer *buffers[POOLED];
    size_t sizes[POOLED];
    list_buffers(&probes->volley, buffers);
    list_starts(&end, sizes);
    /* Vertices are read with a spare float. */
    for (size_t k = 0; k < POOLED; k++) {
        PAL_TRY(pal_reserve(context_of(j), buffers[k], sizes[k] + sizeof(float)));
        PAL_TRY(pal_fill(context_of(j), *buffers[k], sizes[k], sizeof(float), 0));
    }
    probes->volley.sides[1] = probes->volley.sides[0];
    for (size_t i = 0; i < j->limb_count; i++)
        PAL_TRY(copy_limb(j->limbs + i, buffers));
    return PALPA_OK;
}

palpa_status pal_pool_limbs(pal_limb_probes *probes, pal_jointed *j)
{
    if (!probes->watched)
        probes->watched = calloc(j->limb_count * j->limb_count / 2, sizeof *probes->watched);
    if (!probes->centres)
        probes->centres = calloc(j->limb_count, sizeof *probes->centres);
    if (!probes->watched || !probes->centres)
        return PAL_NO_MEMORY(pal_error(context_of(j)));
    return pal_wait_after(context_of(j), copy_limbs(probes, j));
}

void pal_release_limb_probes(palpa_context *context, pal_limb_probes *probes)
{
    pal_buffer *buffers[POOLED];
    list_buffers(&probes->volley, buffers);
    for (size_t k = 0; k < POOLED; k++)
        pal_release(context, buffers[k]);
    pal_release(context, &probes->volley.plans);
    pal_release(context, &probes->volley.sent);
    pal_release(context, &probes->volley.returned);
    free(probes->watched);
    free(probes->centres);
    free(probes->pairs);
    free(probes->probes);
    free(probes->plans);
    free(probes->results);
}

/* Along the axes of the first one's box. */
static bool are_boxes_apart(const pal_limb *first, const pal_limb *second,
                            const pal_transform *between, double slack)
{
    const palpa_hierarchy_info *a = &first->piece.tree->info, *b = &second->piece.tree->info;
    const dvec half = dvec_scale(dvec_sub(dvec_at(b->max, 0), dvec_at(b->min, 0)), 0.5);
    double middle[3];
    dvec_put(middle, 0, pal_transform_point(between, dvec_add(dvec_at(b->min, 0), half)));
    for (size_t k = 0; k < 3; k++) {
        const dvec row = between->rows[k];
        const double reach =
            fabs(row.x) * half.x + fabs(row.y) * half.y + fabs(row.z) * half.z + slack;
        if (middle[k] - reach > a->max[k] || middle[k] + reach < a->min[k])
            return true;
    }
    return false;
}

static pal_probe probe_along(pal_transform start, const pal_transform *end, dvec pivot, double pad,
                             pal_probe probe)
{
    dvec turn[3]; /* the rows of the rotation between the two */
    for (size_t k = 0; k < 3; k++)
        turn[k] = pal_transform_vector(&start, end->rows[k]);
    const dvec tangent =
        dvec_scale((dvec){turn[2].y - turn[1].z, turn[0].z - turn[2].x, turn[1].x - turn[0].y},
                   1 / fmax(1 + turn[0].x + turn[1].y + turn[2].z, 0.1));
    start.shift = pal_transform_point(&start, pivot);
    const dvec move = dvec_sub(pal_transform_point(end, pivot), start.shift);
    probe.start = pal_round_transform(&start);
    if (dvec_largest(move) > pad / 1024)
        pal_round_vector(move, probe.move);
    if (dvec_largest(tangent) > 0x1p-30)
        pal_round_vector(tangent, probe.turn);
    return probe;
}

static pal_probe_plan plan_for(const pal_limb *const limbs[2], double pad, bool tests_all_seeds)
{
    pal_probe_plan plan = pal_plan_for(&limbs[0]->piece, &limbs[1]->piece);
    plan.pad = (float)pad;
    plan.seed_step = tests_all_seeds ? 1 : plan.seed_step;
    for (size_t i = 0; i < 2; i++) {
        plan.first_nodes[i] = limbs[i]->first_node, plan.first_slots[i] = limbs[i]->first_slot;
        plan.first_vertices[i] = limbs[i]->first_vertex;
        plan.seed_shifts[i] = limbs[i]->first_seed - (i ? plan.seed_ends[0] : 0);
    }
    return plan;
}

palpa_status pal_add_limb_probes(pal_limb_probes *p, const pal_jointed *j,
                                 const pal_limb_pair *only, const pal_transform *from,
                                 const pal_transform *to, pal_probe how)
{
    const double slack = 4 * j->pad;
    for (size_t i = 0; i < j->limb_count; i++)
        p->centres[i] = pal_transform_point(from + i, j->limbs[i].piece.centre);
    const pal_limb_pair *pairs = only ? only : p->watched;
    for (const pal_limb_pair *pair = pairs; pair < pairs + (only ? 1 : p->watched_count); pair++) {
        const uint32_t a = pair->limbs[0], b = pair->limbs[1];
        const pal_limb *const limbs[2] = {j->limbs + a, j->limbs + b};
        const dvec between = dvec_sub(p->centres[a], p->centres[b]);
        const double reach = limbs[0]->piece.radius + limbs[1]->piece.radius + slack;
        if (dvec_dot(between, between) > reach * reach)
            continue;
        const pal_transform start = pal_relative_place(from + a, from + b),
                            back = pal_invert_rigid(start);
        if (are_boxes_apart(limbs[0], limbs[1], &start, slack) ||
            are_boxes_apart(limbs[1], limbs[0], &back, slack))
            continue;
        const size_t count = p->count + 1;
        if (!PAL_FIND_ROOM(p->pairs, p->pair_room, count) ||
            !PAL_FIND_ROOM(p->probes, p->probe_room, count) ||
            !PAL_FIND_ROOM(p->plans, p->plan_room, count) ||
            !PAL_FIND_ROOM(p->results, p->result_room, count))
            return PAL_NO_MEMORY(pal_error(context_of(j)));
        const pal_transform end = pal_relative_place(to + a, to + b);
        p->pairs[p->count] = *pair;
        p->plans[p->count] = plan_for(limbs, j->pad, p->tests_all_seeds);
        p->probes[p->count++] = probe_along(start, &end, limbs[1]->piece.centre, j->pad, how);
    }
    return PALPA_OK;
}

palpa_status pal_run_limb_probes(pal_limb_probes *p, const pal_jointed *j)
{
    palpa_context *context = context_of(j);
    pal_volley *v = &p->volley;
    if (p->count == 0)
        return PALPA_OK;
    v->count = p->count, v->probes = p->probes, v->results = p->results;
    PAL_TRY(pal_reserve(context, &v->plans, p->plan_room * sizeof *p->plans));
    PAL_TRY(pal_reserve(context, &v->sent, p->probe_room * sizeof *p->probes));
    PAL_TRY(pal_reserve(context, &v->returned, p->result_room * sizeof *p->results));
    PAL_TRY(pal_queue_write(context, v->plans, 0, p->count * sizeof *p->plans, p->plans));
    return pal_run_volley(context, v);
}
