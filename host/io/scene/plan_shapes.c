/* Where the bodies of a plan are, at a place along its path. */
#include <stdlib.h>
#include <string.h>

#include "io/scene/plan.h"

#define SIN_60 0.86602540378443865

static const double ring[][2] = {{1, 0},  {0.5, SIN_60},   {-0.5, SIN_60},
                                 {-1, 0}, {-0.5, -SIN_60}, {0.5, -SIN_60}};

enum {
    SIDES = PAL_LENGTH(ring) /* of the catheter's tube */
};

static uint32_t *put_triangle(uint32_t *corners, size_t a, size_t b, size_t c)
{
    memcpy(corners, (uint32_t[]){(uint32_t)a, (uint32_t)b, (uint32_t)c}, 3 * sizeof *corners);
    return corners + 3;
}

/* Rings that are closer than its diameter would only fill the disk. */
static size_t count_rings(const palpa_scene_plan *plan)
{
    const size_t links = plan->answer.path.width / 3 - 1;
    const double *axis = pal_waypoint(plan, plan->answer.path.count - 1);
    double longest = 0;
    for (size_t i = 0; i < links; i++)
        longest = fmax(longest, dvec_length(dvec_sub(dvec_at(axis, i + 1), dvec_at(axis, i))));
    const double stride = fmax(floor(plan->question->catheter.diameter / longest), 1);
    return 1 + (size_t)fmax(ceil((double)links / stride), 1);
}

/* Its rings, and then the middles of the two ends. */
palpa_status pal_make_tube(palpa_scene_plan *plan, palpa_error *error)
{
    palpa_mesh *tube = &plan->stage.bodies[plan->mover].mesh;
    const size_t rim = SIDES * count_rings(plan);
    tube->vertex_count = rim + 2;
    tube->triangle_count = 2 * rim;
    uint32_t *corners = tube->triangles = calloc(6 * rim, sizeof *corners);
    if (!corners)
        return PAL_NO_MEMORY(error);
    for (size_t v = 0; v < rim; v++) {
        const size_t next = v - v % SIDES + (v + 1) % SIDES;
        corners = put_triangle(corners, v, next, v + SIDES < rim ? next + SIDES : rim + 1);
        corners = put_triangle(corners, next, v, v < SIDES ? rim : v - SIDES);
    }
    return PALPA_OK;
}

/* Each ring is turned as little as may be from the last, so the tube does not wind. */
static void shape_tube(const palpa_catheter_def *def, const double *axis, size_t count,
                       size_t rings, double *vertices)
{
    dvec along = dvec_direction(dvec_at(def->direction, 0)), across[2];
    dvec_tangents(along, across);
    for (size_t r = 0; r < rings; r++) {
        const size_t i = r * (count - 1) / (rings - 1);
        const dvec chord = dvec_sub(dvec_at(axis, i + (i + 1 < count)), dvec_at(axis, i - (i > 0)));
        if (dvec_length(chord) > 1e-6 * def->diameter)
            along = dvec_direction(chord);
        across[1] = dvec_direction(dvec_cross(along, across[0]));
        across[0] = dvec_cross(across[1], along);
        for (size_t k = 0; k < SIDES; k++) {
            const dvec out =
                dvec_add(dvec_scale(across[0], ring[k][0]), dvec_scale(across[1], ring[k][1]));
            dvec_put(vertices, SIDES * r + k,
                     dvec_add(dvec_at(axis, i), dvec_scale(out, def->diameter / 2)));
        }
    }
    dvec_put(vertices, SIDES * rings, dvec_at(axis, 0));
    dvec_put(vertices, SIDES * rings + 1, dvec_at(axis, count - 1));
}

void pal_waypoint_at(const palpa_scene_plan *plan, double place, double *waypoint)
{
    const size_t width = plan->answer.path.width;
    const double share = place - floor(place), *from = pal_waypoint(plan, (size_t)place),
                 *to = share > 0 ? from + width : from;
    if (plan->robot)
        pal_blend_coordinates(plan->robot, from, to, share, waypoint);
    for (size_t i = 0; i < width && !plan->robot; i++)
        waypoint[i] = from[i] + share * (to[i] - from[i]);
}

palpa_status pal_find_link_pose(const palpa_scene_plan *plan, const double *waypoint, uint32_t link,
                                palpa_pose *pose, palpa_error *error)
{
    palpa_pose *poses = calloc(palpa_describe_robot(plan->robot)->def.link_count, sizeof *poses);
    if (!poses)
        return PAL_NO_MEMORY(error);
    const palpa_status status = palpa_find_link_poses(plan->robot, waypoint, poses, error);
    *pose = pal_compose_poses(plan->frame, poses[link]);
    free(poses);
    return status;
}

palpa_status pal_find_shape(const palpa_scene_plan *plan, size_t body, const double *waypoint,
                            double *vertices, palpa_error *error)
{
    const pal_scene_body *source = &plan->stage.bodies[body];
    const pal_grip *grip = &plan->grips[body];
    if (grip->link != PALPA_NO_LINK) {
        palpa_pose pose;
        PAL_TRY(pal_find_link_pose(plan, waypoint, grip->link, &pose, error));
        pose = pal_compose_poses(pose, grip->to_link);
        for (size_t v = 0; v < source->mesh.vertex_count; v++)
            palpa_place_point(pose, source->start + 3 * v, vertices + 3 * v);
        return PALPA_OK;
    }
    if (plan->robot)
        return pal_pose_robot(plan->robot, plan->frame, waypoint, vertices, error);
    if (plan->question->mover == PALPA_CATHETER_MOVER)
        shape_tube(&plan->question->catheter, waypoint, plan->answer.path.width / 3,
                   (source->mesh.vertex_count - 2) / SIDES, vertices);
    else
        memcpy(vertices, waypoint, plan->answer.path.width * sizeof *vertices);
    return PALPA_OK;
}

static dvec centre_of_mass(const pal_scene_body *body, const double *vertices)
{
    const double *densities = body->material.densities.data;
    dvec moment = {0, 0, 0};
    double mass = 0;
    for (size_t t = 0; t < body->mesh.tet_count; t++) {
        const uint32_t *v = body->mesh.tets + 4 * t;
        const double share =
            (densities ? densities[t] : 1) *
            fabs(dvec_tet_volume(dvec_at(body->start, v[0]), dvec_at(body->start, v[1]),
                                 dvec_at(body->start, v[2]), dvec_at(body->start, v[3])));
        for (size_t k = 0; k < 4; k++)
            moment = dvec_add(moment, dvec_scale(dvec_at(vertices, v[k]), share));
        mass += 4 * share;
    }
    return dvec_scale(moment, 1 / mass);
}

/* Of the box round its surface, in its own coordinates. */
static dvec middle_of(const palpa_link_def *link)
{
    const uint32_t *corners = link->triangles.data;
    dvec min = {0, 0, 0}, max = min;
    for (size_t i = 0; i < 3 * link->triangles.count; i++) {
        const dvec corner = dvec_at(link->vertices.data, corners[i]);
        min = i ? dvec_min(min, corner) : corner;
        max = i ? dvec_max(max, corner) : corner;
    }
    return dvec_scale(dvec_add(min, max), 0.5);
}

palpa_status pal_find_lead(const palpa_scene_plan *plan, const double *waypoint, dvec *lead,
                           palpa_error *error)
{
    if (!plan->robot) {
        *lead = plan->question->mover != PALPA_SOFT_MOVER
                    ? dvec_at(waypoint, plan->answer.path.width / 3 - 1)
                : plan->question->soft.goal_is_for_tip
                    ? dvec_at(waypoint, plan->soft.tip_vertex)
                    : centre_of_mass(&plan->stage.bodies[plan->mover], waypoint);
        return PALPA_OK;
    }
    uint32_t link = plan->question->link;
    double point[3] = {0, 0, 0};
    if (link == PALPA_NO_LINK) {
        PAL_TRY(pal_find_hand(plan->robot, &link, error));
        dvec_put(point, 0, middle_of(&palpa_describe_robot(plan->robot)->def.links[link]));
    }
    palpa_pose pose;
    PAL_TRY(pal_find_link_pose(plan, waypoint, link, &pose, error));
    palpa_place_point(pose, point, point);
    *lead = dvec_at(point, 0);
    return PALPA_OK;
}
