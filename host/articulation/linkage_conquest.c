#include "articulation/linkage_conquest.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/wide.h"

/* Stands for a motor that has no gains. */
#define RIGID_ARMATURE 1e12

static void *aligned_room(size_t count, size_t size)
{
    return aligned_alloc(sizeof(column), count * size);
}

void pal_destroy_conquest(struct pal_conquest *c)
{
    if (!c)
        return;
    void *owned[] = {c->laws,         c->frozen, c->verdicts, c->first_rates, c->rates,
                     c->frozen_rates, c->halves, c->loads,    c->loaded,      c->chosen};
    for (size_t i = 0; i < PAL_LENGTH(owned); i++)
        free(owned[i]);
    free(c);
}

static pal_conquest *make_conquest(const palpa_linkage *linkage)
{
    pal_conquest *c = calloc(1, sizeof *c);
    if (!c)
        return NULL;
    /* A half waits for each turn to the far side. Every four of those at least halve the rest. */
    size_t depth = 8;
    for (uint32_t left = linkage->count; left; left /= 2)
        depth += 4;
    const size_t count = (size_t)linkage->count + 1,
                 freedoms = linkage->robot->info.speed_count + count;
    c->laws = aligned_room(count, sizeof *c->laws);
    c->verdicts = aligned_room(count, sizeof *c->verdicts);
    c->rates = aligned_room(freedoms, sizeof *c->rates);
    c->frozen_rates = aligned_room(freedoms, sizeof *c->rates);
    c->halves = aligned_room(depth, sizeof *c->halves);
    c->first_rates = calloc(count, sizeof *c->first_rates);
    c->loads = calloc(count, sizeof *c->loads);
    c->loaded = calloc(count, sizeof *c->loaded);
    c->chosen = calloc(count, sizeof *c->chosen);
    if (!(c->laws && c->verdicts && c->rates && c->frozen_rates && c->halves && c->first_rates &&
          c->loads && c->loaded && c->chosen)) {
        pal_destroy_conquest(c);
        return NULL;
    }
    for (uint32_t s = 0; s < linkage->count; s++)
        c->first_rates[s + 1] = c->first_rates[s] + linkage->limbs[s].freedom_count;
    return c;
}

palpa_status pal_reserve_conquest(palpa_linkage *linkage, bool with_frozen, palpa_error *error)
{
    if (!linkage->conquest)
        linkage->conquest = make_conquest(linkage);
    pal_conquest *c = linkage->conquest;
    if (c && with_frozen && !c->frozen)
        c->frozen = aligned_room(linkage->count, sizeof *c->frozen);
    return c && (c->frozen || !with_frozen) ? PALPA_OK : PAL_NO_MEMORY(error);
}

void pal_load_link(palpa_linkage *linkage, const palpa_link_load *load)
{
    pal_conquest *c = linkage->conquest;
    pal_assembly *nodes = linkage->nodes;
    const uint32_t segment = linkage->robot->seats[load->link].segment;
    if (!nodes[linkage->count + segment].is_loaded) {
        c->loaded[c->loaded_count++] = segment;
        c->loads[segment] = zero6();
    }
    c->loads[segment] =
        add6(c->loads[segment],
             force_from(make6(vec3_at(load->torque), vec3_at(load->force)), vec3_at(load->point)));
    for (uint32_t n = linkage->count + segment; n && !nodes[n].is_loaded; n = nodes[n].above) {
        nodes[n].is_loaded = true;
        linkage->is_built &= n >= linkage->count || nodes[n].active_count;
    }
}

static void forget_responses(palpa_linkage *linkage)
{
    for (uint32_t n = 0; n < linkage->count; n++)
        linkage->nodes[n].has_response = false;
}

void pal_unload_links(palpa_linkage *linkage)
{
    pal_conquest *c = linkage->conquest;
    pal_assembly *nodes = linkage->nodes;
    while (c->loaded_count)
        for (uint32_t n = linkage->count + c->loaded[--c->loaded_count]; nodes[n].is_loaded;
             n = nodes[n].above) {
            nodes[n].is_loaded = false;
            linkage->is_built &= n >= linkage->count || nodes[n].active_count;
        }
    if (c->efforts && c->frozen)
        forget_responses(linkage);
    c->efforts = NULL;
}

void pal_drive_joint(const palpa_linkage *linkage, uint32_t joint, pal_hinge *hinge)
{
    const pal_conquest *c = linkage->conquest;
    const pal_limb *limb = &linkage->limbs[joint];
    const palpa_motor_mode mode = c->dt > 0 ? limb->motor.mode : PALPA_MOTOR_OFF;
    hinge->armature = joint_spring(linkage, joint, c->dt, hinge->efforts);
    for (uint32_t k = 0; c->efforts && limb->segment->leader == joint && k < limb->freedom_count;
         k++)
        hinge->efforts[k] += c->efforts[limb->segment->first_v + k];
    if (mode == PALPA_MOTOR_TORQUE) {
        for (uint32_t k = 0; k < limb->freedom_count; k++)
            hinge->efforts[k] += limb->motor.target[k];
    } else if (mode != PALPA_MOTOR_OFF) {
        double aims[3];
        const double gain =
            lesser(pal_aim_motor(linkage, joint, c->dt, aims), RIGID_ARMATURE / c->dt);
        hinge->armature += gain * c->dt;
        for (uint32_t k = 0; k < limb->freedom_count; k++)
            hinge->efforts[k] += gain * (aims[k] - joint_speed(linkage, limb->segment, k));
    }
}

/* Of an assembly that the hybrid's walk has reached. */
INLINED mat3 axes_in_world(const palpa_linkage *linkage, const pal_assembly *node)
{
    const pal_rigid_body *body = &linkage->bodies[node->body];
    return body->segment == node->top ? body->axes
                                      : axes_of(dquat_multiply(body->spot.turn, node->spot.turn));
}

INLINED void respond_as_piece(palpa_linkage *linkage, uint32_t n, pal_half *half)
{
    const pal_assembly *node = &linkage->nodes[n];
    const pal_rigid_body *body = &linkage->bodies[node->body];
    const vec3 spin = body->velocity.angular;
    const bool is_leaf = n >= linkage->count;
    half->axes = axes_in_world(linkage, node);
    half->top = add3(body->spot.at, apply33(body->axes, node->spot.at));
    vec3 arm = zero3();
    if (node->tail != PAL_NONE) {
        arm = joint_origin(&linkage->robot->segments[node->tail]).at;
        arm = apply33(half->axes, is_leaf ? arm : spot_point(node->reach, arm));
    }
    half->tail = add3(half->top, arm);
    if (!is_leaf) {
        pal_recall_response(linkage, n, &half->axes, spin, &half->response);
        return;
    }
    const bool is_whole_body = linkage->body_count == linkage->count && !linkage->is_regularised;
    const pal_mass mass =
        is_whole_body ? body->mass : turn_mass(half->axes, linkage->limbs[node->top].stout_mass);
    respond_alone(&half->response, &mass, &spin, 1);
    if (node->is_loaded) {
        const column load =
            column_of(force_from(linkage->conquest->loads[node->top], scale3(half->top, -1)));
        half->response.biases[0][0].at += times_column(&half->response.first, &load).at;
    }
    if (node->tail != PAL_NONE)
        spread_handles(&half->response, arm, &spin, 1);
}

INLINED void join_halves(palpa_linkage *linkage, uint32_t joint, pal_half *near,
                         const pal_half *far)
{
    const pal_conquest *c = linkage->conquest;
    const pal_assembly *node = &linkage->nodes[joint];
    const pal_segment *segment = linkage->limbs[joint].segment;
    const vec3 spin = joint ? linkage->bodies[node->near_body].velocity.angular : zero3();
    pal_hinge hinge;
    outline_hinge(linkage, joint, &hinge);
    pal_drive_joint(linkage, joint, &hinge);
    hinge.spins = &spin;
    vec6 motion = zero6();
    for (uint32_t k = 0; k < hinge.freedom_count; k++) {
        hinge.axes[k] = joint_axis(segment, &far->axes, k);
        motion = along6(motion, hinge.axes[k], joint_speed(linkage, segment, k));
    }
    hinge.drift = make6(cross3(spin, motion.angular), scale3(cross3(spin, motion.linear), 2));
    pal_law *law = &c->laws[joint];
    law->arm = sub3(far->top, node->is_branch ? near->top : near->tail);
    law->tail_arm = sub3(near->tail, near->top);
    join_responses(&near->response, &far->response, &hinge, 1, law,
                   c->rates + c->first_rates[joint]);
    if (!node->is_branch)
        near->tail = far->tail;
}

/* The ground, which nothing moves, accelerates against gravity. */
INLINED void respond_as_ground(const palpa_linkage *linkage, pal_half *half)
{
    half->response.first = half->response.across = half->response.second = (matrix){0};
    half->response.biases[0][0] = half->response.biases[0][1] =
        column_of(make6(zero3(), scale3(vec3_at(linkage->def.gravity), -1)));
    half->top = half->tail = linkage->bodies[0].spot.at;
}

INLINED void split_open(palpa_linkage *linkage, uint32_t joint)
{
    const pal_conquest *c = linkage->conquest;
    const pal_assembly *node = &linkage->nodes[joint];
    pal_verdict *verdict = &c->verdicts[joint];
    pal_hinge hinge;
    pal_form unused[2];
    outline_hinge(linkage, joint, &hinge);
    split_forces(&c->laws[joint], c->rates + c->first_rates[joint], &hinge, 1, &verdict->input,
                 node->near < linkage->count ? &c->verdicts[node->near].input : &unused[0],
                 node->far < linkage->count ? &c->verdicts[node->far].input : &unused[1],
                 verdict->accelerations);
}

PAL_WIDEST static void conquer(palpa_linkage *linkage)
{
    const pal_conquest *c = linkage->conquest;
    pal_half *half = c->halves;
    respond_as_ground(linkage, half);
    for (uint32_t i = 0; i <= linkage->order_count; i++) {
        const uint32_t n = i < linkage->order_count ? linkage->order[i] : 0;
        if (n >= linkage->count || (n && !pal_is_open(&linkage->nodes[n]))) {
            respond_as_piece(linkage, n, ++half);
        } else {
            half--;
            join_halves(linkage, n, half, half + 1);
        }
    }
    c->verdicts[0].input = (pal_form){{{{0}}, {{0}}, {{1}}}};
    for (uint32_t i = linkage->order_count + 1; i--;) {
        const uint32_t n = i < linkage->order_count ? linkage->order[i] : 0;
        const pal_assembly *node = &linkage->nodes[n];
        if (n >= linkage->count)
            continue;
        if (!n || pal_is_open(node)) {
            split_open(linkage, n);
        } else {
            const mat3 axes = axes_in_world(linkage, node);
            pal_localise_input(&axes, linkage->bodies[node->body].velocity.angular,
                               &c->verdicts[n].input);
        }
    }
}

void pal_conquer(palpa_linkage *linkage, double dt, const double *efforts)
{
    pal_conquest *c = linkage->conquest;
    if (c->frozen && (dt != c->dt || efforts))
        forget_responses(linkage);
    c->dt = dt;
    c->efforts = efforts;
    pal_place_hybrid(linkage);
    conquer(linkage);
}
