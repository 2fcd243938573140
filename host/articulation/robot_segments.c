/* From links to segments: their order, their coordinates and their masses. */
#include <stdlib.h>
#include <string.h>

#include "articulation/robot_store.h"
#include "geometry/quaternion.h"

/* `link` does not lead to the root, so going up from it ends in a loop. */
static palpa_status refuse_loop(const palpa_robot *robot, uint32_t link, palpa_error *error)
{
    const palpa_link_def *links = robot->info.def.links;
    for (size_t i = 0; i < robot->info.def.link_count; i++)
        link = links[link].parent;
    return PAL_REFUSE_ROBOT(error,
                            "%s is its own ancestor, through %s; links must form a tree, so cut "
                            "the loop",
                            pal_link_label(robot, link).text, pal_joint_label(robot, link).text);
}

/* The scratch arrays start as PALPA_NO_LINK, as do the seats' segments. */
static palpa_status order_links(palpa_robot *robot, uint32_t *children, uint32_t *siblings,
                                palpa_error *error)
{
    const palpa_link_def *links = robot->info.def.links;
    const uint32_t count = (uint32_t)robot->info.def.link_count;
    uint32_t root = PALPA_NO_LINK;
    for (uint32_t link = count; link-- > 0;) {
        const uint32_t parent = links[link].parent;
        if (parent == PALPA_NO_LINK && root != PALPA_NO_LINK)
            return PAL_REFUSE_ROBOT(error,
                                    "neither %s nor %s has a parent, but there is only one root; "
                                    "join them, or make two robots",
                                    pal_link_label(robot, link).text,
                                    pal_link_label(robot, root).text);
        uint32_t *first = parent == PALPA_NO_LINK ? &root : &children[parent];
        siblings[link] = *first;
        *first = link;
    }
    uint32_t reached = 0;
    for (uint32_t link = root; link != PALPA_NO_LINK;) {
        robot->store->order[reached++] = link;
        robot->seats[link].segment = 0;
        uint32_t next = children[link];
        for (; next == PALPA_NO_LINK && link != root; link = links[link].parent)
            next = siblings[link];
        link = next;
    }
    for (uint32_t link = 0; link < count; link++)
        if (robot->seats[link].segment == PAL_NO_SEGMENT)
            return refuse_loop(robot, link, error);
    return PALPA_OK;
}

static void seat_link(palpa_robot *robot, uint32_t link)
{
    const palpa_link_def *def = &robot->info.def.links[link];
    const palpa_joint_def *joint = &def->joint;
    const pal_seat outside = {.segment = PAL_NO_SEGMENT, .pose = palpa_pose_at(0, 0, 0)};
    const pal_seat *above = def->parent == PALPA_NO_LINK ? &outside : &robot->seats[def->parent];
    const palpa_pose origin = pal_compose_poses(above->pose, joint->origin);
    if (joint->type == PALPA_FIXED_JOINT && above != &outside) {
        robot->seats[link] = (pal_seat){.segment = above->segment, .pose = origin};
        return;
    }
    const uint32_t s = robot->segment_count++;
    const dvec axis = pal_speed_count(joint->type) == 1 ? dvec_at(joint->axis, 0) : (dvec){1, 0, 0};
    robot->segments[s] = (pal_segment){.link = link,
                                       .parent = above->segment,
                                       .end = s + 1,
                                       .type = joint->type,
                                       .origin = origin,
                                       .axis = dquat_unit((dquat){0, axis}).v,
                                       .leader = PAL_NO_SEGMENT,
                                       .multiplier = 1};
    robot->seats[link] = (pal_seat){.segment = s, .pose = outside.pose};
}

static void number_coordinates(palpa_robot *robot)
{
    palpa_robot_info *info = &robot->info;
    pal_robot_store *store = robot->store;
    for (uint32_t link = 0; link < info->def.link_count; link++) {
        const palpa_joint_def *joint = &info->def.links[link].joint;
        const uint32_t s = robot->seats[link].segment;
        store->first_coordinates[link] = store->first_speeds[link] = PALPA_NO_LINK;
        if (joint->type == PALPA_FIXED_JOINT)
            continue;
        if (joint->mimics != PALPA_NO_LINK && !info->def.frees_mimics) {
            robot->has_mimics = true;
            continue;
        }
        pal_segment *segment = &robot->segments[s];
        segment->leader = s;
        segment->first_q = store->first_coordinates[link] = (uint32_t)info->coordinate_count;
        segment->first_v = store->first_speeds[link] = (uint32_t)info->speed_count;
        info->coordinate_count += pal_coordinate_count(joint->type);
        info->speed_count += pal_speed_count(joint->type);
    }
    if (robot->segments[0].type == PALPA_FIXED_JOINT)
        robot->segments[0].leader = 0;
}

/* Takes a mimic, and those between, back to the joint that has a coordinate. */
static palpa_status find_leader(palpa_robot *robot, uint32_t s, uint32_t *trail, palpa_error *error)
{
    uint32_t length = 0;
    for (; robot->segments[s].leader == PAL_NO_SEGMENT;
         s = robot->seats[pal_joint_of(robot, s)->mimics].segment) {
        if (length == robot->segment_count)
            return PAL_REFUSE_ROBOT(error,
                                    "%s mimics itself, directly or through others; let one of "
                                    "them move freely",
                                    pal_joint_label(robot, robot->segments[s].link).text);
        trail[length++] = s;
    }
    while (length > 0) {
        const pal_segment *model = &robot->segments[s];
        s = trail[--length];
        const palpa_joint_def *joint = pal_joint_of(robot, s);
        pal_segment *mimic = &robot->segments[s];
        mimic->leader = model->leader;
        mimic->first_q = model->first_q;
        mimic->first_v = model->first_v;
        mimic->multiplier = joint->multiplier * model->multiplier;
        mimic->offset = joint->multiplier * model->offset + joint->offset;
        if (!(fabs(mimic->multiplier) + fabs(mimic->offset) < 1e60))
            return PAL_REFUSE_ROBOT(error, "%s: the multipliers that lead to it come to %g",
                                    pal_joint_label(robot, mimic->link).text, mimic->multiplier);
    }
    return PALPA_OK;
}

/* The segment's centre is known. */
static void add_inertia(pal_segment *segment, const palpa_link_def *link, palpa_pose seat)
{
    static const int row[6] = {0, 1, 2, 1, 2, 0}, column[6] = {0, 1, 2, 2, 0, 1};
    const double *t = link->inertia;
    const pal_transform own = {
        .rows = {{t[0], t[3], t[5]}, {t[3], t[1], t[4]}, {t[5], t[4], t[2]}}};
    const pal_transform place = pal_pose_transform(seat);
    const dvec arm =
        dvec_sub(pal_transform_point(&place, dvec_at(link->center, 0)), segment->centre);
    const double d[3] = {arm.x, arm.y, arm.z};
    for (int k = 0; k < 6; k++) {
        const int i = row[k], j = column[k];
        segment->inertia[k] += dvec_dot(place.rows[i], pal_transform_vector(&own, place.rows[j])) +
                               link->mass * ((i == j ? dvec_dot(arm, arm) : 0) - d[i] * d[j]);
    }
}

static void merge_masses(palpa_robot *robot)
{
    const palpa_robot_def *def = &robot->info.def;
    for (size_t link = 0; link < def->link_count; link++) {
        const pal_seat *seat = &robot->seats[link];
        pal_segment *segment = &robot->segments[seat->segment];
        const double mass = def->links[link].mass;
        if (mass == 0)
            continue;
        const pal_transform place = pal_pose_transform(seat->pose);
        const dvec centre = pal_transform_point(&place, dvec_at(def->links[link].center, 0));
        robot->info.mass += mass;
        segment->mass += mass;
        segment->centre = dvec_add(
            segment->centre, dvec_scale(dvec_sub(centre, segment->centre), mass / segment->mass));
    }
    for (size_t link = 0; link < def->link_count; link++)
        add_inertia(&robot->segments[robot->seats[link].segment], &def->links[link],
                    robot->seats[link].pose);
}

static palpa_status make_segments(palpa_robot *robot, uint32_t *scratch, palpa_error *error)
{
    const size_t count = robot->info.def.link_count;
    memset(scratch, 0xff, 2 * count * sizeof *scratch);
    for (size_t link = 0; link < count; link++)
        robot->seats[link].segment = PAL_NO_SEGMENT;
    PAL_TRY(order_links(robot, scratch, scratch + count, error));
    for (size_t i = 0; i < count; i++)
        seat_link(robot, robot->store->order[i]);
    for (uint32_t s = robot->segment_count; s-- > 1;) {
        pal_segment *parent = &robot->segments[robot->segments[s].parent];
        if (parent->end < robot->segments[s].end)
            parent->end = robot->segments[s].end;
    }
    number_coordinates(robot);
    for (uint32_t s = 0; s < robot->segment_count; s++)
        PAL_TRY(find_leader(robot, s, scratch, error));
    merge_masses(robot);
    return PALPA_OK;
}

palpa_status pal_make_segments(palpa_robot *robot, palpa_error *error)
{
    palpa_robot_info *info = &robot->info;
    pal_robot_store *store = robot->store;
    const size_t count = info->def.link_count;
    for (size_t link = 0; link < count; link++)
        info->joint_count += info->def.links[link].joint.type != PALPA_FIXED_JOINT;
    robot->segments = pal_robot_room(robot, info->joint_count + 1, sizeof *robot->segments);
    robot->seats = pal_robot_room(robot, count, sizeof *robot->seats);
    store->order = pal_robot_room(robot, 3 * count, sizeof(uint32_t));
    if (!robot->segments || !robot->seats || !store->order)
        return PAL_NO_MEMORY(error);
    info->first_coordinates = store->first_coordinates = store->order + count;
    info->first_speeds = store->first_speeds = store->order + 2 * count;
    uint32_t *scratch = calloc(2 * count + 1, sizeof *scratch);
    const palpa_status status =
        scratch ? make_segments(robot, scratch, error) : PAL_NO_MEMORY(error);
    free(scratch);
    return status;
}
