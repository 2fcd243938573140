#include "support/partings.h"

parting start_parting(palpa_hierarchy *first, palpa_hierarchy *second)
{
    parting p = {.trees = {first, second}, .first_pose = palpa_pose_at(0, 0, 0)};
    OK(palpa_create_depth_finder(first, second, &p.finder));
    OK(palpa_create_collider(test_context(), &p.collider));
    return p;
}

void end_parting(parting *p)
{
    palpa_destroy_depth_finder(p->finder);
    palpa_destroy_collider(p->collider);
    palpa_destroy_hierarchy(p->trees[0]);
    palpa_destroy_hierarchy(p->trees[1]);
}

bool touch_at(const parting *p, palpa_pose second_pose)
{
    const palpa_object objects[2] = {{.mesh = p->trees[0], .pose = &p->first_pose},
                                     {.mesh = p->trees[1], .pose = &second_pose}};
    bool touching = false;
    OK(palpa_any_intersection(p->collider, objects, 2, NULL, &touching));
    return touching;
}

static dvec place(palpa_pose pose, dvec point)
{
    double p[3] = {point.x, point.y, point.z};
    palpa_place_point(pose, p, p);
    return dvec_at(p, 0);
}

static dvec box_corner(const palpa_hierarchy *tree, int k)
{
    const palpa_hierarchy_info *box = palpa_describe_hierarchy(tree);
    return (dvec){(k & 1 ? box->max : box->min)[0], (k & 2 ? box->max : box->min)[1],
                  (k & 4 ? box->max : box->min)[2]};
}

/* The diagonal of the box round both, and round the origin. */
static double scene_size(const parting *p, palpa_pose pose)
{
    dvec low = {0}, high = {0};
    for (int k = 0; k < 16; k++) {
        const dvec corner = place(k < 8 ? p->first_pose : pose, box_corner(p->trees[k / 8], k));
        low = dvec_min(low, corner), high = dvec_max(high, corner);
    }
    return dvec_length(dvec_sub(high, low));
}

palpa_depth tracked_depth(const parting *p, palpa_pose pose, palpa_depth_kind kind)
{
    palpa_depth found;
    OK(palpa_find_depth(p->finder, &p->first_pose, &pose, kind, &found));
    ck_assert(!touch_at(p, found.freed));
    const double size = scene_size(p, pose);
    for (int k = 0; k < 8; k++) {
        const dvec corner = box_corner(p->trees[1], k);
        ck_assert_double_le(dvec_length(dvec_sub(place(found.motion, place(pose, corner)),
                                                 place(found.freed, corner))),
                            1e-12 * size);
    }
    if (kind == PALPA_TRANSLATIONAL) {
        const double clearance = dvec_length(dvec_at(found.motion.position, 0)) - found.depth;
        ck_assert_msg(clearance >= -1e-12 * size && clearance <= 1e-5 * size, "a clearance of %g",
                      clearance / size);
        ck_assert_double_eq(found.motion.rotation[0], 1);
    }
    return found;
}

palpa_depth cold_depth(const parting *p, palpa_pose pose, palpa_depth_kind kind)
{
    palpa_reset_depth_finder(p->finder);
    const palpa_depth found = tracked_depth(p, pose, kind);
    ck_assert(!found.was_tracked);
    return found;
}

palpa_pose touching_pose(const parting *p, uint64_t *seed, double reach)
{
    palpa_pose pose;
    do {
        for (int k = 0; k < 3; k++)
            pose.position[k] = random_between(seed, -reach, reach);
        for (int k = 0; k < 4; k++)
            pose.rotation[k] = random_between(seed, -1, 1);
    } while (!touch_at(p, pose));
    return pose;
}

dvec even_direction(int i, int count)
{
    const double x = 1 - (2.0 * i + 1) / count, across = sqrt(1 - x * x),
                 angle = 2.399963229728653 * i;
    return (dvec){x, across * cos(angle), across * sin(angle)};
}

palpa_pose shifted_pose(palpa_pose pose, dvec by)
{
    dvec_put(pose.position, 0, dvec_add(dvec_at(pose.position, 0), by));
    return pose;
}

/* Leaves the tracking as it is. */
static double fresh_depth(const parting *p, palpa_pose pose)
{
    parting other = *p;
    OK(palpa_create_depth_finder(p->trees[0], p->trees[1], &other.finder));
    const double depth = cold_depth(&other, pose, PALPA_TRANSLATIONAL).depth;
    palpa_destroy_depth_finder(other.finder);
    return depth;
}

int count_leaps(const parting *p, palpa_pose from, palpa_pose to, int steps, double share)
{
    int leaps = 0;
    bool turns = false;
    for (int k = 0; k < 4; k++)
        turns |= from.rotation[k] != to.rotation[k];
    palpa_pose last_pose = from;
    double last = cold_depth(p, from, PALPA_TRANSLATIONAL).depth;
    for (int i = 1; i <= steps; i++) {
        const palpa_pose pose = palpa_blend_poses(from, to, (double)i / steps);
        const double depth = tracked_depth(p, pose, PALPA_TRANSLATIONAL).depth;
        double moved = 0;
        for (int k = 0; k < 8; k++) {
            const dvec corner = box_corner(p->trees[1], k);
            moved =
                fmax(moved, dvec_length(dvec_sub(place(pose, corner), place(last_pose, corner))));
        }
        const double most = moved + share * fmax(depth, last) + 1e-5 * scene_size(p, pose);
        leaps += fabs(depth - last) > most &&
                 !(turns && fresh_depth(p, depth > last ? pose : last_pose) >
                                (1 - share) * fmax(depth, last));
        last = depth, last_pose = pose;
    }
    return leaps;
}
