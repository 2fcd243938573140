#include "planning/crawl.h"

#include "articulation/linkage.h"
#include "meshing/room.h"

enum {
    MOST_CUTS = 6 /* of a move, each in half */
};

static size_t size_of_q(const pal_crawl *crawl)
{
    return crawl->def.robot->info.coordinate_count * sizeof(double);
}

static void rest_chain(pal_crawl *crawl)
{
    pal_aim_chain(&crawl->chain, crawl->q, NULL);
    pal_pose_chain(&crawl->chain, 0, &crawl->chain.postures[0]);
}

/* Gives the chain the linkage's bones. */
static void weld(pal_crawl *crawl, bool merges)
{
    pal_chain *chain = &crawl->chain;
    for (uint32_t s = 0; s < chain->count; s++)
        chain->moves[s] = crawl->linkage->limbs[s].is_active;
    pal_weld_chain(chain, crawl->q, merges);
    crawl->is_merged = merges;
    rest_chain(crawl);
}

static bool has_same_bones(const pal_crawl *crawl)
{
    const palpa_linkage *linkage = crawl->linkage;
    bool is_same = linkage->is_built && linkage->body_count == crawl->chain.bone_count;
    for (uint32_t b = 0; is_same && b < linkage->body_count; b++)
        is_same = linkage->bodies[b].segment == crawl->chain.bones[b].segment;
    return is_same;
}

palpa_status pal_start_crawl(const pal_crawl_def *def, pal_crawl *crawl, palpa_error *error)
{
    *crawl = (pal_crawl){.def = *def};
    PAL_TRY(pal_start_chain(def->shape, def->walls, &crawl->chain, error));
    PAL_TRY(palpa_create_linkage(def->robot, &def->linkage, &crawl->linkage, error));
    crawl->q = malloc(size_of_q(crawl) + 1);
    if (!crawl->q)
        return PAL_NO_MEMORY(error);
    crawl->chain.sag = lesser(crawl->chain.sag, def->skin / 4);
    palpa_read_linkage_state(crawl->linkage, crawl->q, NULL);
    weld(crawl, true);
    return PALPA_OK;
}

void pal_free_crawl(pal_crawl *crawl)
{
    palpa_destroy_linkage(crawl->linkage);
    pal_free_chain(&crawl->chain);
    free(crawl->q);
    free(crawl->contacts);
    free(crawl->earlier);
    free(crawl->sightings);
    *crawl = (pal_crawl){0};
}

palpa_status pal_place_crawl(pal_crawl *crawl, const double *q, bool *is_free, palpa_error *error)
{
    palpa_linkage *linkage = crawl->linkage;
    PAL_TRY(palpa_set_linkage_state(linkage, q, NULL, error));
    memset(linkage->v, 0, crawl->def.robot->info.speed_count * sizeof(double));
    linkage->is_placed = false;
    linkage->countdown = 0;
    palpa_read_linkage_state(linkage, crawl->q, NULL);
    crawl->contact_count = 0;
    weld(crawl, false);
    *is_free = pal_is_chain_free(&crawl->chain);
    weld(crawl, true);
    return PALPA_OK;
}

palpa_link_contact pal_tie_crawl(const pal_crawl *crawl, uint32_t i, vec3 to, double compliance)
{
    const vec3 point = pal_crawl_point(crawl, i), back = sub3(point, to);
    const double distance = norm3(back);
    palpa_link_contact tie = {
        .links = {crawl->def.robot->segments[i - (i > 0)].link, PALPA_NO_LINK},
        .normal = {1, 0, 0},
        .gap = distance,
        .compliance = compliance,
        .is_tie = true};
    vec3_put(tie.point, point);
    if (distance > 1e-90)
        vec3_put(tie.normal, scale3(back, 1 / distance));
    return tie;
}

static palpa_status step_linkage(pal_crawl *crawl, double dt, palpa_link_contact *ties,
                                 size_t tie_count, palpa_error *error)
{
    const size_t count = crawl->contact_count;
    if (!PAL_FIND_ROOM(crawl->earlier, crawl->earlier_room, count + tie_count))
        return PAL_NO_MEMORY(error);
    const palpa_linkage_input input = {.contacts = crawl->earlier,
                                       .contact_count = count + tie_count};
    for (size_t i = 0; i < input.contact_count; i++)
        input.contacts[i] = i < count ? crawl->contacts[i] : ties[i - count];
    PAL_TRY(palpa_step_linkage(crawl->linkage, dt, &input, error));
    for (size_t i = 0; i < input.contact_count; i++)
        *(i < count ? &crawl->contacts[i] : &ties[i - count]) = input.contacts[i];
    return PALPA_OK;
}

static void put_turn(double *q, dquat rotation)
{
    q[0] = rotation.w;
    dvec_put(q + 1, 0, rotation.v);
}

/* Turns the joint as near to `wanted` as it can go, and returns its turn. */
static dquat turn_joint(const pal_limb *limb, dquat wanted, const double *from, double *to)
{
    const palpa_joint_def *joint = limb->joint;
    const dvec axis = limb->segment->axis;
    if (limb->freedom_count == 1) {
        const dquat rest = dquat_multiply(turn_about(axis, -*from), wanted);
        *to = *from + dot3(rotation_vector(rest), vec3_of(axis));
        if (joint->type == PALPA_REVOLUTE_JOINT)
            *to = greater(lesser(*from, joint->lower), lesser(*to, greater(*from, joint->upper)));
        return turn_about(axis, *to);
    }
    wanted = dquat_unit(wanted);
    if (limb->freedom_count == 3 && joint->upper < PAL_PI) {
        const vec3 rotation = rotation_vector(wanted);
        const double most = joint->upper * (1 - 1e-9);
        if (norm3(rotation) > most)
            wanted = turn_for(rotation, most / norm3(rotation));
    }
    put_turn(to + (limb->freedom_count == 6 ? 3 : 0), wanted);
    return wanted;
}

/* Puts in the linkage where its speeds lead in that time. Joints that each went at their own speed
 * would swing the far end of a long chain aside, since turns do not add up as speeds do. So each
 * bone turns as its spin in the world says, and its joint makes up for those before. */
static void advance(pal_crawl *crawl, double time)
{
    palpa_linkage *linkage = crawl->linkage;
    vec3 spin = zero3();
    dquat rotation = PAL_HOME.turn;
    for (uint32_t b = 0; b < crawl->chain.bone_count; b++) {
        const pal_bone *bone = &crawl->chain.bones[b];
        const pal_limb *limb = &linkage->limbs[bone->segment];
        rotation = dquat_multiply(rotation, bone->mount.turn);
        if (!limb->freedom_count)
            continue;
        const pal_segment *segment = limb->segment;
        const double *from = crawl->q + segment->first_q, *v = linkage->v + segment->first_v;
        double *to = linkage->q + segment->first_q;
        if (segment->type == PALPA_PRISMATIC_JOINT) {
            *to = greater(lesser(*from, limb->joint->lower),
                          lesser(*from + time * *v, greater(*from, limb->joint->upper)));
            continue;
        }
        if (limb->freedom_count == 6)
            vec3_put(to, along3(vec3_at(from), turn_vector(dquat_at(to + 3), vec3_at(v)), time));
        const dquat now = crawl->chain.postures[0].spots[b].turn;
        spin = add3(spin, turn_vector(now, limb->freedom_count == 1
                                               ? scale3(vec3_of(segment->axis), *v)
                                               : vec3_at(v + limb->freedom_count - 3)));
        const dquat wanted = dquat_multiply(turn_for(spin, time), now);
        rotation = dquat_multiply(
            rotation, turn_joint(limb, dquat_multiply(dquat_invert(rotation), wanted), from, to));
    }
    linkage->is_placed = false;
}

/* Returns the share that it has left in the linkage. */
static double make_free_move(pal_crawl *crawl, double dt)
{
    for (int cuts = 0; cuts <= MOST_CUTS; cuts++) {
        const double share = 1.0 / (1 << cuts);
        advance(crawl, share * dt);
        pal_aim_chain(&crawl->chain, crawl->q, crawl->linkage->q);
        if (pal_is_chain_free(&crawl->chain))
            return share;
        pal_pose_chain(&crawl->chain, 0, &crawl->chain.postures[0]);
    }
    return 0;
}

static void finish_move(pal_crawl *crawl, double share)
{
    palpa_linkage *linkage = crawl->linkage;
    for (uint32_t b = 0; b < crawl->chain.bone_count; b++) {
        const pal_segment *segment = linkage->limbs[crawl->chain.bones[b].segment].segment;
        for (uint32_t k = 0; k < pal_speed_count(segment->type); k++)
            linkage->v[segment->first_v + k] *= share;
        for (uint32_t k = 0, i = segment->first_q; k < pal_coordinate_count(segment->type);
             k++, i++)
            crawl->q[i] = linkage->q[i] = share > 0 ? linkage->q[i] : crawl->q[i];
    }
}

palpa_status pal_step_crawl(pal_crawl *crawl, double dt, palpa_link_contact *ties, size_t tie_count,
                            double *share, palpa_error *error)
{
    *share = 0;
    PAL_TRY(pal_find_crawl_contacts(crawl, error));
    PAL_TRY(step_linkage(crawl, dt, ties, tie_count, error));
    if (!has_same_bones(crawl) || !crawl->is_merged)
        weld(crawl, true);
    *share = make_free_move(crawl, dt);
    if (*share == 0) {
        /* A span is a little thicker than its segments, which may be all that is in the way. */
        weld(crawl, false);
        *share = make_free_move(crawl, dt);
    }
    finish_move(crawl, *share);
    return PALPA_OK;
}
