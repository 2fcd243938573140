/* Which joints move: the assemblies with the most motion are split first. */
#include <string.h>

#include "articulation/linkage_conquest.h"

/* Stops a joint at once, whatever it carries. */
#define BRAKING_ARMATURE 1e100

double pal_sum_metric(palpa_linkage *linkage, double of_speed, double of_acceleration)
{
    pal_verdict *verdicts = linkage->conquest->verdicts;
    for (uint32_t i = 0; i <= linkage->order_count; i++) {
        const uint32_t n = i < linkage->order_count ? linkage->order[i] : 0;
        if (n >= linkage->count)
            continue;
        const pal_assembly *node = &linkage->nodes[n];
        const pal_limb *limb = &linkage->limbs[n];
        pal_verdict *verdict = &verdicts[n];
        if (n && !pal_is_open(node)) {
            verdict->total = of_acceleration * of_acceleration * pal_frozen_metric(linkage, n);
            continue;
        }
        verdict->own = 0;
        for (uint32_t k = 0; k < limb->freedom_count % 6; k++) {
            const double part = of_speed * joint_speed(linkage, limb->segment, k) +
                                of_acceleration * verdict->accelerations[k];
            verdict->own += part * part;
        }
        verdict->total = verdict->own +
                         (node->near < linkage->count ? verdicts[node->near].total : 0) +
                         (node->far < linkage->count ? verdicts[node->far].total : 0);
    }
    return verdicts[0].total;
}

/* Of nodes, with the most motion first, and then the largest. */
typedef struct queue {
    const palpa_linkage *linkage;
    uint32_t *nodes, count;
} queue;

static bool goes_before(const queue *q, uint32_t a, uint32_t b)
{
    const pal_verdict *verdicts = q->linkage->conquest->verdicts;
    if (verdicts[a].total != verdicts[b].total)
        return verdicts[a].total > verdicts[b].total;
    return q->linkage->nodes[a].joint_count > q->linkage->nodes[b].joint_count;
}

static void enqueue(queue *q, uint32_t node)
{
    uint32_t i = q->count++;
    for (; i && goes_before(q, node, q->nodes[(i - 1) / 2]); i = (i - 1) / 2)
        q->nodes[i] = q->nodes[(i - 1) / 2];
    q->nodes[i] = node;
}

static uint32_t dequeue(queue *q)
{
    const uint32_t first = q->nodes[0], last = q->nodes[--q->count];
    uint32_t i = 0;
    for (uint32_t child; (child = 2 * i + 1) < q->count; i = child) {
        child += child + 1 < q->count && goes_before(q, q->nodes[child + 1], q->nodes[child]);
        if (!goes_before(q, q->nodes[child], last))
            break;
        q->nodes[i] = q->nodes[child];
    }
    q->nodes[i] = last;
    return first;
}

/* Finds the motion of a frozen assembly's joint and halves. */
static void look_into(palpa_linkage *linkage, uint32_t n, double horizon)
{
    pal_verdict *verdicts = linkage->conquest->verdicts;
    pal_split_frozen(linkage, n);
    verdicts[n].own = 0;
    for (uint32_t k = 0; k < linkage->limbs[n].freedom_count; k++)
        verdicts[n].own +=
            horizon * horizon * verdicts[n].accelerations[k] * verdicts[n].accelerations[k];
    for (int side = 0; side < 2; side++) {
        const uint32_t half = side ? linkage->nodes[n].far : linkage->nodes[n].near;
        if (half < linkage->count)
            verdicts[half].total = horizon * horizon * pal_frozen_metric(linkage, half);
    }
}

/* Puts them in `chosen`, and returns their count. */
static uint32_t want_active_joints(palpa_linkage *linkage)
{
    uint32_t count = 0;
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const uint32_t s = linkage->bodies[b].segment;
        pal_limb *limb = &linkage->limbs[s];
        if (limb->is_active && limb->freedom_count % 6 && limb->segment->leader == s) {
            limb->is_wanted = true;
            linkage->conquest->chosen[count++] = s;
        }
    }
    return count;
}

/* Fills `chosen`, and returns its length. The motion is the velocity metric of the speeds that the
 * exact accelerations would give after `horizon`. */
static uint32_t rank_joints(palpa_linkage *linkage, double horizon, bool widens)
{
    const pal_conquest *c = linkage->conquest;
    const size_t most = linkage->def.active ? linkage->def.active : SIZE_MAX;
    double left_out = pal_sum_metric(linkage, 1, horizon);
    const double allowed =
        linkage->def.tolerance > 0 ? linkage->def.tolerance * left_out : -INFINITY;
    queue q = {linkage, linkage->stack, 0};
    enqueue(&q, 0);
    uint32_t count = widens ? want_active_joints(linkage) : 0;
    const size_t least = widens ? 2 * (size_t)count + 1 : 0;
    while (q.count && (count < least || (count < most && !(left_out <= allowed)))) {
        const uint32_t n = dequeue(&q);
        const pal_assembly *node = &linkage->nodes[n];
        const pal_verdict *verdict = &c->verdicts[n];
        if (n && !pal_is_open(node))
            look_into(linkage, n, horizon);
        if (node->near < linkage->count)
            enqueue(&q, node->near);
        if (node->far < linkage->count)
            enqueue(&q, node->far);
        left_out -= verdict->own;
        const uint32_t leader = linkage->limbs[n].segment->leader;
        if (linkage->limbs[n].freedom_count % 6 && !linkage->limbs[leader].is_wanted) {
            linkage->limbs[leader].is_wanted = true;
            c->chosen[count++] = leader;
        }
    }
    return count;
}

static bool must_freeze(const palpa_linkage *linkage, const pal_rigid_body *body)
{
    return body->freedom_count % 6 &&
           !linkage->limbs[linkage->limbs[body->segment].segment->leader].is_wanted;
}

/* Stops the joints that must freeze by impulses within them, which keep the momentum, and can only
 * take energy. The other joints take over what they can of the motion. */
static void brake_joints(palpa_linkage *linkage)
{
    pal_place_hybrid(linkage);
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        pal_rigid_body *body = &linkage->bodies[b];
        body->force = zero6();
        body->inertia = inertia_of(body->mass);
        for (uint32_t k = 0; k < body->freedom_count; k++) {
            pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
            freedom->effort = freedom->armature = 0;
        }
    }
    linkage->row_count = 0;
    if (linkage->robot->has_mimics)
        pal_add_joint_rows(linkage, 0);
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        for (uint32_t k = 0; must_freeze(linkage, body) && k < body->freedom_count; k++) {
            pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
            freedom->armature = BRAKING_ARMATURE;
            freedom->effort = -BRAKING_ARMATURE * freedom->speed;
        }
    }
    pal_solve_rows(linkage, 0);
    pal_speed_up_hybrid(linkage, 1);
}

void pal_switch_joints(palpa_linkage *linkage, const uint32_t *wanted, uint32_t count)
{
    bool needs_braking = false;
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        for (uint32_t k = 0; must_freeze(linkage, body) && k < body->freedom_count; k++)
            needs_braking |= joint_speed(linkage, linkage->limbs[body->segment].segment, k) != 0;
    }
    for (uint32_t i = 0; i < count; i++)
        pal_set_joint_active(linkage, wanted[i], true);
    if (needs_braking)
        brake_joints(linkage);
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        if (must_freeze(linkage, body)) {
            memset(linkage->v + linkage->limbs[body->segment].segment->first_v, 0,
                   body->freedom_count * sizeof(double));
            pal_set_joint_active(linkage, body->segment, false);
        }
    }
    for (uint32_t i = 0; i < count; i++)
        linkage->limbs[wanted[i]].is_wanted = false;
}

uint32_t pal_mark_loads(const palpa_linkage_input *input)
{
    uint32_t mark = 0;
    for (size_t i = 0; i < input->load_count; i++) {
        const palpa_link_load *load = &input->loads[i];
        const uint64_t spread = (load->link + 1ull) * 0x9e3779b97f4a7c15u;
        if (largest3(vec3_at(load->force)) > 0 || largest3(vec3_at(load->torque)) > 0)
            mark += (uint32_t)(spread ^ spread >> 32);
    }
    return mark;
}

void pal_choose_joints(palpa_linkage *linkage, double dt, const palpa_linkage_input *input,
                       size_t solved_contacts, bool widens)
{
    for (size_t i = 0; i < input->load_count; i++)
        pal_load_link(linkage, &input->loads[i]);
    for (size_t i = 0; i < solved_contacts; i++) {
        const palpa_link_contact *contact = &input->contacts[i];
        const vec3 force = pal_contact_force(linkage, i);
        for (int side = 0; side < 2 && contact->links[side] != PALPA_NO_LINK && largest3(force) > 0;
             side++) {
            palpa_link_load load = {.link = contact->links[side]};
            memcpy(load.point, contact->point, sizeof load.point);
            vec3_put(load.force, scale3(force, side ? -1 : 1));
            pal_load_link(linkage, &load);
        }
    }
    pal_conquer(linkage, dt, input->efforts);
    const uint32_t count = rank_joints(linkage, dt, widens);
    pal_unload_links(linkage);
    pal_switch_joints(linkage, linkage->conquest->chosen, count);
}
