/* The bones that a definition names, and the weights that it gives. */
#include "skin/bones.h"

#include "geometry/quaternion.h"
#include "runtime/array.h"

/* A link with no child reaches twice as far as the middle of its mass, or else of its surface. */
static dvec tip_of(const palpa_link_def *link, palpa_pose pose)
{
    dvec middle = dvec_at(link->center, 0);
    for (size_t v = 0; link->mass == 0 && v < link->vertices.count; v++)
        middle = pal_step(v ? middle : (dvec){0}, dvec_at(link->vertices.data, v),
                          1.0 / link->vertices.count);
    return pal_step(dvec_at(pose.position, 0), dquat_apply(dquat_of(pose), middle), 2);
}

static palpa_status pose_links(pal_skin_work *work)
{
    const palpa_robot *robot = work->def->skeleton;
    double *neutral = calloc(palpa_describe_robot(robot)->coordinate_count + 1, sizeof *neutral);
    if (!neutral)
        return PAL_NO_MEMORY(work->error);
    palpa_neutral_coordinates(robot, neutral);
    const double *q = work->def->coordinates ? work->def->coordinates : neutral;
    const palpa_status status =
        palpa_find_link_poses(robot, q, work->skin->rest_poses, work->error);
    free(neutral);
    return status;
}

/* A link has a line to each child that lies elsewhere. */
static palpa_status trace_links(pal_skin_work *work, pal_bone_line *lines, size_t *count)
{
    const palpa_robot_def *def = &palpa_describe_robot(work->def->skeleton)->def;
    const palpa_pose *poses = work->skin->rest_poses;
    PAL_TRY(pose_links(work));
    bool *has_child = calloc(def->link_count + 1, sizeof *has_child);
    if (!has_child)
        return PAL_NO_MEMORY(work->error);
    for (uint32_t i = 0; i < def->link_count; i++) {
        const uint32_t parent = def->links[i].parent;
        if (parent == PALPA_NO_LINK)
            continue;
        has_child[parent] = true;
        const dvec from = dvec_at(poses[parent].position, 0), to = dvec_at(poses[i].position, 0);
        if (pal_gap(from, to) > 0)
            lines[(*count)++] = (pal_bone_line){from, to, parent};
    }
    for (uint32_t i = 0; i < def->link_count; i++)
        if (!has_child[i])
            lines[(*count)++] =
                (pal_bone_line){dvec_at(poses[i].position, 0), tip_of(&def->links[i], poses[i]), i};
    free(has_child);
    return PALPA_OK;
}

static palpa_status take_segments(pal_skin_work *work, pal_bone_line *lines, size_t *count)
{
    void *copy = NULL;
    PAL_TRY(pal_copy_host_array(work->def->segments, 6, 0, "skin's segments", NULL, &copy,
                                work->error));
    palpa_status status = PALPA_OK;
    for (uint32_t i = 0; i < work->def->segments.count; i++) {
        const dvec from = dvec_at(copy, 2 * (size_t)i), to = dvec_at(copy, 2 * (size_t)i + 1);
        if (fmax(dvec_largest(from), dvec_largest(to)) > 1e30)
            status = PAL_REFUSE_SKIN(work, "segment %u is more than 1e30 m from the origin", i);
        lines[(*count)++] = (pal_bone_line){from, to, i};
        work->skin->rest_poses[i] = palpa_pose_at(from.x, from.y, from.z);
    }
    free(copy);
    return status;
}

static palpa_status find_bones(pal_skin_work *work, pal_bone_line **lines, size_t *count)
{
    const palpa_skin_def *def = work->def;
    if (def->skeleton && def->segments.count)
        return PAL_REFUSE_SKIN(work, "give a skeleton or segments, but not both");
    if (def->coordinates && !def->skeleton)
        return PAL_REFUSE_SKIN(work, "there are coordinates, but no skeleton");
    if (def->segments.count > PALPA_MAX_LINKS)
        return PAL_REFUSE_SKIN(work, "there are %zu segments, but the limit is %d",
                               def->segments.count, PALPA_MAX_LINKS);
    const size_t bones = def->skeleton         ? palpa_describe_robot(def->skeleton)->def.link_count
                         : def->segments.count ? def->segments.count
                                               : 1;
    work->skin->info.bone_count = bones;
    work->skin->rest_poses = calloc(bones, sizeof *work->skin->rest_poses);
    *lines = calloc(2 * bones, sizeof **lines);
    if (!work->skin->rest_poses || !*lines)
        return PAL_NO_MEMORY(work->error);
    work->skin->rest_poses[0] = palpa_pose_at(0, 0, 0);
    if (def->skeleton)
        return trace_links(work, *lines, count);
    return def->segments.count ? take_segments(work, *lines, count) : PALPA_OK;
}

void pal_rank_bone(uint32_t *bones, double *weights, size_t room, uint32_t bone, double weight)
{
    for (size_t i = room; i-- > 0 && weights[i] < weight;) {
        if (i + 1 < room)
            bones[i + 1] = bones[i], weights[i + 1] = weights[i];
        bones[i] = bone, weights[i] = weight;
    }
}

void pal_put_weights(palpa_skin *skin, size_t node, const uint32_t *bones, const double *weights)
{
    double sum = 0;
    for (size_t k = 0; k < PALPA_NODE_BONES; k++)
        sum += weights[k];
    for (size_t k = 0; k < PALPA_NODE_BONES; k++) {
        const double weight = weights[k] / sum;
        skin->bones[PALPA_NODE_BONES * node + k] = bones[weight > 0 ? k : 0];
        skin->weights[PALPA_NODE_BONES * node + k] = weight;
    }
}

static palpa_status take_node(pal_skin_work *work, size_t node, const uint32_t *given_bones,
                              double *given)
{
    uint32_t bones[PALPA_NODE_BONES] = {0};
    double weights[PALPA_NODE_BONES] = {0};
    for (size_t k = 0; k < PALPA_NODE_BONES; k++) {
        if (!(given[k] >= 0 && given[k] <= 1e30))
            return PAL_REFUSE_SKIN(work, "a weight of vertex %u is %g, but must be from 0 to 1e30",
                                   work->vertex_of[node], given[k]);
        for (size_t j = 0; j < k; j++)
            if (given_bones[j] == given_bones[k])
                given[j] += given[k], given[k] = 0;
    }
    for (size_t k = 0; k < PALPA_NODE_BONES; k++)
        pal_rank_bone(bones, weights, PALPA_NODE_BONES, given_bones[k], given[k]);
    if (weights[0] == 0)
        return PAL_REFUSE_SKIN(work, "the weights of vertex %u are all 0", work->vertex_of[node]);
    pal_put_weights(work->skin, node, bones, weights);
    return PALPA_OK;
}

static palpa_status take_weights(pal_skin_work *work)
{
    const palpa_skin_info *info = &work->skin->info;
    void *bones = NULL, *weights = NULL;
    palpa_status status = pal_copy_for_vertices(work, work->def->bones, PALPA_NODE_BONES,
                                                info->bone_count, "skin's bones", "bones", &bones);
    if (status == PALPA_OK)
        status = pal_copy_for_vertices(work, work->def->weights, PALPA_NODE_BONES, 0,
                                       "skin's weights", NULL, &weights);
    for (size_t v = 0; status == PALPA_OK && v < info->node_count; v++) {
        const size_t at = PALPA_NODE_BONES * (size_t)work->vertex_of[v];
        status = take_node(work, v, (uint32_t *)bones + at, (double *)weights + at);
    }
    free(bones);
    free(weights);
    return status;
}

static palpa_status weigh(pal_skin_work *work, const pal_bone_line *lines, size_t count)
{
    palpa_skin *skin = work->skin;
    skin->bones = calloc(PALPA_NODE_BONES * skin->info.node_count, sizeof *skin->bones);
    skin->weights = calloc(PALPA_NODE_BONES * skin->info.node_count, sizeof *skin->weights);
    if (!skin->bones || !skin->weights)
        return PAL_NO_MEMORY(work->error);
    if (work->def->bones.count || work->def->weights.count)
        return take_weights(work);
    if (skin->info.bone_count > 1)
        return pal_spread_weights(work, lines, count);
    for (size_t v = 0; v < skin->info.node_count; v++)
        skin->weights[PALPA_NODE_BONES * v] = 1;
    return PALPA_OK;
}

palpa_status pal_weigh_skin(pal_skin_work *work)
{
    pal_bone_line *lines = NULL;
    size_t count = 0;
    palpa_status status = find_bones(work, &lines, &count);
    if (status == PALPA_OK)
        status = weigh(work, lines, count);
    free(lines);
    return status;
}
