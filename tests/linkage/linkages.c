#include "linkage/linkages.h"

static rig rig_of(palpa_robot *robot, const palpa_linkage_def *def)
{
    rig r = {.robot = robot, .info = palpa_describe_robot(robot)};
    SUCCEEDS(palpa_create_linkage(robot, def, &r.linkage, &error));
    r.q = calloc(r.info->coordinate_count + 1, sizeof *r.q);
    r.v = calloc(r.info->speed_count + 1, sizeof *r.v);
    palpa_read_linkage_state(r.linkage, r.q, r.v);
    return r;
}

rig rig_of_links(const palpa_link_def *links, size_t count, const palpa_linkage_def *def)
{
    palpa_robot_def model = palpa_default_robot_def();
    model.links = links;
    model.link_count = count;
    palpa_robot *robot;
    SUCCEEDS(palpa_create_robot(&model, &robot, &error));
    return rig_of(robot, def);
}

rig rig_of_shape(const palpa_robot_shape_def *shape, const palpa_linkage_def *def)
{
    palpa_robot *robot;
    SUCCEEDS(palpa_make_robot(shape, &robot, &error));
    return rig_of(robot, def);
}

void free_rig(rig *r)
{
    palpa_destroy_linkage(r->linkage);
    palpa_destroy_robot(r->robot);
    free(r->q);
    free(r->v);
}

palpa_robot_shape_def chain_of(size_t count, palpa_chain_joints joints)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = count;
    shape.joints = joints;
    return shape;
}

palpa_link_def lone_link(palpa_joint_type type, double reach)
{
    palpa_link_def link = palpa_default_link_def();
    link.joint.type = type;
    dvec_put(link.joint.axis, 0, (dvec){0, 1, 0});
    link.mass = 2;
    link.center[0] = reach;
    link.inertia[0] = link.inertia[1] = link.inertia[2] = 0.01;
    return link;
}

static void scatter(uint64_t *seed, double *numbers, size_t count, double size)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = random_between(seed, -size, size);
}

void grow_random_tree(uint64_t *seed, palpa_link_def *links, size_t count, bool floats)
{
    for (uint32_t i = 0; i < count; i++) {
        palpa_link_def *link = &links[i];
        *link = lone_link((palpa_joint_type)(random_bits(seed) % PALPA_FLOATING_JOINT), 0);
        if (i)
            link->parent = random_bits(seed) % 3 ? i - 1 : random_bits(seed) % i;
        else if (floats)
            link->joint.type = PALPA_FLOATING_JOINT;
        scatter(seed, link->joint.origin.position, 3, 0.2);
        scatter(seed, link->joint.origin.rotation, 4, 1);
        scatter(seed, link->joint.axis, 3, 1);
        scatter(seed, link->center, 3, 0.1);
        scatter(seed, link->inertia + 3, 3, 0.001);
        link->mass = random_between(seed, 0.2, 3);
        link->inertia[i % 3] = 0.013;
        if (link->joint.type != PALPA_FLOATING_JOINT) {
            link->joint.stiffness = random_between(seed, 0, 5);
            link->joint.damping = random_between(seed, 0, 0.1);
        }
    }
}

void put_state(rig *r)
{
    SUCCEEDS(palpa_set_linkage_state(r->linkage, r->q, r->v, &error));
    palpa_read_linkage_state(r->linkage, r->q, r->v);
}

void shake(rig *r, uint64_t *seed, double speed)
{
    scatter(seed, r->q, r->info->coordinate_count, 0.5);
    scatter(seed, r->v, r->info->speed_count, speed);
    put_state(r);
}

void run(rig *r, double dt, int steps, const palpa_linkage_input *input)
{
    for (int i = 0; i < steps; i++)
        SUCCEEDS(palpa_step_linkage(r->linkage, dt, input, &error));
    palpa_read_linkage_state(r->linkage, r->q, r->v);
}

palpa_link_motion motion_of(const rig *r, uint32_t link)
{
    palpa_link_motion motion;
    SUCCEEDS(palpa_read_link_motion(r->linkage, link, &motion, &error));
    return motion;
}

totals totals_of(const rig *r)
{
    totals sum = {0};
    for (uint32_t l = 0; l < r->info->def.link_count; l++) {
        const palpa_link_def *link = &r->info->def.links[l];
        const palpa_link_motion motion = motion_of(r, l);
        const dquat axes = dquat_of(motion.pose);
        const dvec arm = dquat_apply(axes, dvec_at(link->center, 0));
        const dvec centre = dvec_add(dvec_at(motion.pose.position, 0), arm);
        const dvec spin = dvec_at(motion.spin, 0), w = dquat_apply(dquat_invert(axes), spin);
        const dvec velocity = dvec_add(dvec_at(motion.velocity, 0), dvec_cross(spin, arm));
        const double *i = link->inertia;
        const dvec own = dquat_apply(axes, (dvec){dvec_dot(w, (dvec){i[0], i[3], i[5]}),
                                                  dvec_dot(w, (dvec){i[3], i[1], i[4]}),
                                                  dvec_dot(w, (dvec){i[5], i[4], i[2]})});
        const dvec momentum = dvec_scale(velocity, link->mass);
        sum.kinetic += 0.5 * (dvec_dot(momentum, velocity) + dvec_dot(own, spin));
        sum.potential += link->mass * GRAVITY * centre.z;
        sum.linear = dvec_add(sum.linear, momentum);
        sum.angular = dvec_add(sum.angular, dvec_add(own, dvec_cross(centre, momentum)));
    }
    return sum;
}
