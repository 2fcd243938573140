#include "dynamics/couple.h"

#include <stdlib.h>

/* Contact is measured in floats about the rigid body's centre, so its rounding grows with it. */
#define MOST_TIMES_LARGER 1e4

static palpa_status check_sizes(const palpa_body *soft, const palpa_body *rigid)
{
    const double size = soft->soft.size, rigid_size = 2 * dvec_length(rigid->rigid.half);
    if (rigid_size > MOST_TIMES_LARGER * size)
        return PAL_REFUSE_BODY(rigid,
                               "it is %g m across, over %g times the %g m of %s, whose contact "
                               "would be lost in rounding; make it smaller, or check scale",
                               rigid_size, MOST_TIMES_LARGER, size, soft->name);
    if (rigid->thickness > size)
        return PAL_REFUSE_BODY(rigid, "contact_thickness is %g m, more than the whole %g m of %s",
                               rigid->thickness, size, soft->name);
    return PALPA_OK;
}

palpa_status pal_list_couples(palpa_world *world)
{
    pal_pairs *pairs = &world->pairs;
    const size_t count = world->soft_count * (world->body_count - world->soft_count);
    pal_couple *couples = calloc(count + 1, sizeof *couples);
    if (!couples)
        return PAL_NO_MEMORY(pal_error(world->context));
    free(pairs->couples);
    pairs->couples = couples;
    pairs->couple_count = 0;
    for (size_t s = 0; s < world->body_count; s++)
        for (size_t r = 0; pal_is_soft(world->bodies[s]) && r < world->body_count; r++)
            if (!pal_is_soft(world->bodies[r]))
                couples[pairs->couple_count++] =
                    (pal_couple){.soft = world->bodies[s], .rigid = world->bodies[r]};
    for (size_t i = 0; i < pairs->couple_count; i++)
        PAL_TRY(check_sizes(couples[i].soft, couples[i].rigid));
    return PALPA_OK;
}

static bool is_moving(const pal_rigid *rigid)
{
    return dvec_length(rigid->velocity) > 0 || dvec_length(rigid->spin) > 0;
}

palpa_pose pal_pose_during(const palpa_body *rigid, double share)
{
    return is_moving(&rigid->rigid) ? palpa_blend_poses(rigid->pose, rigid->rigid.target, share)
                                    : rigid->pose;
}

double pal_couple_thickness(const pal_couple *couple)
{
    return couple->soft->thickness + couple->rigid->thickness;
}

double pal_kept_distance(const pal_couple *couple, double time)
{
    const palpa_world *world = couple->soft->world;
    const double since = world->stats.time - world->parted_at + time;
    return pal_couple_thickness(couple) * fmin(couple->eased + EASING * since, 1);
}

static dvec absolute(dvec a)
{
    return dvec_max(a, dvec_scale(a, -1));
}

/* Between a box about the origin, and another that `transform` brings into its frame. */
static double box_distance(dvec half, const pal_transform *transform, dvec other_centre,
                           dvec other_half)
{
    const dvec reach = {dvec_dot(absolute(transform->rows[0]), other_half),
                        dvec_dot(absolute(transform->rows[1]), other_half),
                        dvec_dot(absolute(transform->rows[2]), other_half)};
    const dvec apart = absolute(pal_transform_point(transform, other_centre));
    return dvec_length(dvec_max(dvec_sub(apart, dvec_add(half, reach)), (dvec){0}));
}

/* From the world to the rigid body's own axes, about the centre of its box. */
static pal_transform world_to_rigid(const pal_rigid *rigid, palpa_pose pose)
{
    pal_transform transform = pal_invert_rigid(pal_pose_transform(pose));
    transform.shift = dvec_sub(transform.shift, rigid->centre);
    return transform;
}

static void soft_box(const pal_couple *couple, dvec *centre, dvec *half)
{
    const pal_soft_status *now = &couple->soft->soft.now;
    *centre = dvec_scale(dvec_add(now->min, now->max), 0.5);
    *half = dvec_scale(dvec_sub(now->max, now->min), 0.5);
}

double pal_couple_clearance(const pal_couple *couple, palpa_pose pose)
{
    const pal_rigid *rigid = &couple->rigid->rigid;
    dvec centre, half;
    soft_box(couple, &centre, &half);
    pal_transform to_soft = pal_pose_transform(pose);
    to_soft.shift = dvec_sub(to_soft.shift, centre);
    const pal_transform to_rigid = world_to_rigid(rigid, pose);
    return fmax(box_distance(half, &to_soft, rigid->centre, rigid->half),
                box_distance(rigid->half, &to_rigid, centre, half)) -
           ACTIVE_WITHIN * pal_couple_thickness(couple);
}

double pal_rigid_speed(const pal_couple *couple, palpa_pose pose, double reach)
{
    const pal_rigid *rigid = &couple->rigid->rigid;
    dvec centre, half;
    soft_box(couple, &centre, &half);
    const dvec arm = dvec_sub(centre, dvec_at(pose.position, 0));
    const double spin = dvec_length(rigid->spin);
    /* Only where both bodies are does it matter, so the lesser of the two bounds holds. */
    const double over_soft = dvec_length(dvec_add(rigid->velocity, dvec_cross(rigid->spin, arm))) +
                             spin * (dvec_length(half) + reach);
    const double over_rigid = dvec_length(rigid->velocity) +
                              spin * (dvec_length(rigid->centre) + dvec_length(rigid->half));
    return fmin(over_soft, over_rigid);
}

couple_frame pal_couple_frame(const pal_couple *couple, palpa_pose pose)
{
    const pal_soft *soft = &couple->soft->soft;
    const pal_rigid *rigid = &couple->rigid->rigid;
    const double per_metre = 1 / soft->unit;
    const pal_transform to_rigid = world_to_rigid(rigid, pose);
    const double rounding = 0x1p-23 * (soft->unit + dvec_length(rigid->half));
    couple_frame frame = {
        .per_metre = (float)per_metre,
        .thickness = (float)(pal_couple_thickness(couple) * per_metre),
        .touching = (float)(fmax(pal_couple_thickness(couple) / 1024, rounding) * per_metre),
        .friction =
            pal_narrow(fmin(sqrt(couple->soft->friction) * sqrt(couple->rigid->friction), 1e6)),

        .first_rigid_face = rigid->first_face,
        .field = rigid->field,
        .slack = (float)(0.5 * rigid->cell * per_metre)};
    for (size_t k = 0; k < 3; k++)
        pal_put_floats(frame.turn + 3 * k, 1, to_rigid.rows[k]);
    const dvec origin = pal_frame_origin(soft);
    pal_put_floats(frame.offset, 1, dvec_scale(pal_transform_point(&to_rigid, origin), per_metre));
    pal_put_floats(frame.pivot, 1,
                   dvec_scale(dvec_sub(dvec_at(pose.position, 0), origin), per_metre));
    pal_put_floats(frame.velocity, 1, dvec_scale(rigid->velocity, per_metre));
    pal_put_floats(frame.spin, 1, rigid->spin);
    return frame;
}
