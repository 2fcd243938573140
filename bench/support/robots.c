#include "support/robots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/robot_file.h"

enum {
    JOINT_ROW = 15 /* numbers that a peer gets for each link */
};

#define HALF_TURN 3.141592653589793

palpa_robot *bench_open_robot(const bench *b)
{
    const palpa_robot_shape_def arm = palpa_default_robot_shape_def(PALPA_ARM);
    palpa_robot *robot = NULL;
    palpa_error error;
    if ((b->mesh_file ? palpa_read_robot(b->mesh_file, NULL, &robot, &error)
                      : palpa_make_robot(&arm, &robot, &error)) != PALPA_OK)
        bench_fail("%s", error.message);
    return robot;
}

palpa_mesh bench_room(const bench *b, bool is_crowded)
{
    palpa_room_def def = palpa_default_room_def();
    palpa_mesh room;
    palpa_error error;
    if (is_crowded)
        def = (palpa_room_def){def.size, {2.6, 2.6, 1.6}, 0.35, 60, 40000, 7};
    if (b->end_file) {
        room = bench_second_mesh(b, NULL);
        bench_fit_mesh(&room, (bench_ball){{0.65, 0, 0.5}, 1.3}, palpa_pose_at(0, 0, 0));
    } else if (palpa_make_room(&def, &room, &error) != PALPA_OK) {
        bench_fail("%s", error.message);
    }
    return room;
}

void bench_draw_coordinates(const palpa_robot_info *info, uint64_t *counter, double *q)
{
    for (size_t i = 0; i < info->def.link_count; i++) {
        const palpa_joint_def *joint = &info->def.links[i].joint;
        const double lower = fmax(joint->lower, -HALF_TURN), upper = fmin(joint->upper, HALF_TURN);
        if (info->first_coordinates[i] != PALPA_NO_LINK)
            q[info->first_coordinates[i]] = lower + (upper - lower) * bench_uniform(counter);
    }
}

void bench_save_robot(const bench *b, const palpa_robot_info *info)
{
    double *rows = bench_allocate(JOINT_ROW * info->def.link_count, sizeof *rows);
    for (size_t i = 0; i < info->def.link_count; i++) {
        const palpa_link_def *link = info->def.links + i;
        const palpa_joint_def *joint = &link->joint;
        const bool mimics = joint->mimics != PALPA_NO_LINK;
        const double *p = joint->origin.position, *r = joint->origin.rotation, *a = joint->axis;
        const double row[JOINT_ROW] = {link->parent,
                                       joint->type,
                                       info->first_coordinates[mimics ? joint->mimics : i],
                                       mimics ? joint->multiplier : 1,
                                       mimics ? joint->offset : 0,
                                       p[0],
                                       p[1],
                                       p[2],
                                       r[0],
                                       r[1],
                                       r[2],
                                       r[3],
                                       a[0],
                                       a[1],
                                       a[2]};
        memcpy(rows + JOINT_ROW * i, row, sizeof row);
        char name[32];
        snprintf(name, sizeof name, "vertices%zu", i);
        bench_save_array(b, name, link->vertices.data, 3 * link->vertices.count * sizeof(double));
        snprintf(name, sizeof name, "faces%zu", i);
        bench_save_array(b, name, link->triangles.data,
                         3 * link->triangles.count * sizeof(uint32_t));
    }
    bench_save_array(b, "joints", rows, JOINT_ROW * info->def.link_count * sizeof *rows);
    free(rows);
}
