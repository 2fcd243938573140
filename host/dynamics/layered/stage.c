/* The making of a stage, and what it tells collision. */
#include "dynamics/layered/stage.h"

#include <string.h>

#include "articulation/linkage_state.h"
#include "geometry/integrals.h"

/* Shares in a run, which fixes the order of the sums. */
#define RUN_LENGTH 256U
#define MOST_NODES (1U << 26)

palpa_status pal_widen_stage_list(pal_stage *stage, void *items, size_t *room, size_t count,
                                  size_t size)
{
    void *list;
    memcpy((void *)&list, items, sizeof list);
    list = pal_widen_list(list, room, count, size);
    if (!list)
        return PAL_NO_MEMORY(pal_error(stage->context));
    memcpy(items, (const void *)&list, sizeof list);
    return PALPA_OK;
}

static double thickness_of(const pal_stage *stage, uint32_t surface)
{
    return surface < stage->actor_count ? stage->actors[surface].layer->info.thickness
                                        : stage->obstacles[surface - stage->actor_count].thickness;
}

static double friction_of(const pal_stage *stage, uint32_t surface)
{
    return surface < stage->actor_count ? stage->actors[surface].layer->info.friction
                                        : stage->obstacles[surface - stage->actor_count].friction;
}

double pal_pair_thickness(const pal_stage *stage, const uint32_t surfaces[2])
{
    return thickness_of(stage, surfaces[0]) + thickness_of(stage, surfaces[1]);
}

double pal_pair_friction(const pal_stage *stage, const uint32_t surfaces[2])
{
    return sqrt(friction_of(stage, surfaces[0]) * friction_of(stage, surfaces[1]));
}

static double power_of_two(double near)
{
    int exponent;
    frexp(near, &exponent);
    return ldexp(1, exponent - 1);
}

static uint32_t padded(size_t node_count)
{
    return (uint32_t)((node_count + SKIN_SLICE - 1) / SKIN_SLICE * SKIN_SLICE);
}

/* Bounds on the thickness of the pairs that can meet. */
static void measure_thickness(pal_stage *stage)
{
    double least = INFINITY, most = 0;
    for (uint32_t a = 0; a < stage->actor_count; a++) {
        least = fmin(least, thickness_of(stage, a));
        most = fmax(most, thickness_of(stage, a));
        stage->least_depth = fmin(stage->least_depth, stage->actors[a].layer->depth);
    }
    double other = stage->actor_count > 1 || stage->actors->layer->def.self_contact ? most : 0;
    for (uint32_t o = 0; o < stage->obstacle_count; o++)
        other = fmax(other, stage->obstacles[o].thickness);
    stage->least_thickness = least;
    stage->most_thickness = most + other;
}

static uint32_t links_of_slice(const pal_layer *layer, size_t first)
{
    uint32_t most = 0;
    for (size_t i = first; i < first + SKIN_SLICE && i < layer->info.node_count; i++) {
        const uint32_t count = layer->neighbours.first[i + 1] - layer->neighbours.first[i];
        most = count > most ? count : most;
    }
    return most;
}

static void put_column(float (*rows)[SKIN_SLICE], size_t lane, const float *numbers, size_t count)
{
    for (size_t k = 0; k < count; k++)
        rows[k][lane] = numbers[k];
}

/* A node that only pads stands on the last, without mass or stiffness. */
static void fill_lane(const pal_stage *stage, const pal_actor *actor, size_t node,
                      skin_slice *slice, skin_link *links)
{
    const pal_layer *layer = actor->layer;
    const bool is_real = node < layer->info.node_count;
    const size_t lane = node % SKIN_SLICE, i = is_real ? node : layer->info.node_count - 1;
    float rest[3], fibre[3];
    const vec3 down = scale3(pal_fibre_of(layer, i), 1 / stage->unit);
    const vec3 at = sub3(vec3_at(layer->skin->layer.vertices + 3 * i), vec3_of(layer->middle));
    pal_put_float_point(rest, scale3(at, 1 / stage->unit));
    pal_put_float_point(fibre, scale3(down, 1 / dot3(down, down)));
    put_column(slice->rest, lane, rest, 3);
    put_column(slice->fibre, lane, fibre, 3);
    for (uint32_t k = 0; k < SKIN_BONES; k++) {
        const size_t share = PALPA_NODE_BONES * i + k;
        slice->bones[k][lane] = actor->first_bone + layer->bone_of[layer->skin->bones[share]];
        slice->weights[k][lane] = (float)layer->skin->weights[share];
        if (slice->weights[k][lane] > 0 && slice->bone_count <= k)
            slice->bone_count = k + 1;
    }
    for (uint32_t k = 0; k < slice->link_count; k++)
        links[k].other[lane] = actor->first_node + (uint32_t)node;
    if (!is_real)
        return;
    slice->mass[lane] = (float)(layer->masses[i] / stage->mass_unit);
    put_column(slice->own, lane, layer->own[i], 6);
    put_column(slice->bed, lane, layer->bed[i], 6);
    for (size_t k = layer->neighbours.first[i]; k < layer->neighbours.first[i + 1]; k++, links++) {
        links->other[lane] = actor->first_node + layer->neighbours.items[k];
        put_column(links->block, lane, layer->blocks[k], 9);
    }
}

static palpa_status upload_slices(pal_stage *stage)
{
    const size_t slice_count = stage->node_count / SKIN_SLICE;
    size_t link_count = 0;
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
        for (size_t i = 0; i < a->layer->info.node_count; i += SKIN_SLICE)
            link_count += links_of_slice(a->layer, i);
    skin_slice *slices = calloc(slice_count + 1, sizeof *slices);
    skin_link *links = calloc(link_count + 1, sizeof *links);
    palpa_status status = slices && links ? PALPA_OK : PAL_NO_MEMORY(pal_error(stage->context));
    uint32_t first_link = 0;
    for (uint32_t a = 0; status == PALPA_OK && a < stage->actor_count; a++) {
        const pal_actor *actor = stage->actors + a;
        for (size_t i = 0; i < actor->layer->info.node_count; i += SKIN_SLICE) {
            skin_slice *slice = slices + (actor->first_node + i) / SKIN_SLICE;
            slice->layer = a;
            slice->first_link = first_link;
            slice->link_count = links_of_slice(actor->layer, i);
            for (size_t lane = 0; lane < SKIN_SLICE; lane++)
                fill_lane(stage, actor, i + lane, slice, links + first_link);
            first_link += slice->link_count;
        }
    }
    if (status == PALPA_OK)
        status =
            pal_upload(stage->context, &stage->on.slices, slice_count * sizeof *slices, slices);
    if (status == PALPA_OK)
        status = pal_upload(stage->context, &stage->on.links, link_count * sizeof *links, links);
    free(slices);
    free(links);
    return status;
}

/* Counts each bone's shares in `places`; or, with `shares`, puts them from those places on. */
static void deal_shares(const pal_stage *stage, uint32_t *places, bone_share *shares,
                        uint32_t *nodes)
{
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        const palpa_skin_info *skin = a->layer->skin;
        for (size_t s = 0; s < PALPA_NODE_BONES * skin->node_count; s++) {
            const uint32_t b = a->layer->bone_of[skin->bones[s]];
            const size_t node = s / PALPA_NODE_BONES;
            if (!(skin->weights[s] > 0))
                continue;
            const uint32_t place = places[a->first_bone + b]++;
            if (!shares)
                continue;
            const vec3 arm =
                sub3(vec3_at(skin->layer.vertices + 3 * node), a->layer->bones[b].rest.at);
            pal_put_float_point(shares[place].arm, scale3(arm, 1 / stage->unit));
            shares[place].weight = (float)skin->weights[s];
            nodes[place] = a->first_node + (uint32_t)node;
        }
    }
}

static palpa_status upload_runs(pal_stage *stage, uint32_t *places, bone_share *shares,
                                uint32_t *nodes)
{
    deal_shares(stage, places, NULL, NULL);
    uint32_t total = 0;
    for (uint32_t b = 0; b < stage->bone_count; b++) {
        const uint32_t count = places[b];
        for (uint32_t done = 0; done < count; done += RUN_LENGTH)
            stage->runs[stage->run_count++] = (bone_run){
                b, total + done, count - done < RUN_LENGTH ? count - done : RUN_LENGTH, 0};
        places[b] = total;
        total += count;
    }
    deal_shares(stage, places, shares, nodes);
    pal_stage_buffers *on = &stage->on;
    PAL_TRY(
        pal_upload(stage->context, &on->runs, stage->run_count * sizeof(bone_run), stage->runs));
    PAL_TRY(pal_upload(stage->context, &on->shares, total * sizeof *shares, shares));
    PAL_TRY(pal_upload(stage->context, &on->share_nodes, total * sizeof *nodes, nodes));
    return pal_reserve(stage->context, &on->sums, stage->run_count * sizeof(run_sum));
}

static palpa_status upload_shares(pal_stage *stage)
{
    uint32_t *places = calloc(stage->bone_count + 1, sizeof *places);
    bone_share *shares = calloc(stage->node_count + 1, SKIN_BONES * sizeof *shares);
    uint32_t *nodes = calloc(stage->node_count + 1, SKIN_BONES * sizeof *nodes);
    const palpa_status status = places && shares && nodes
                                    ? upload_runs(stage, places, shares, nodes)
                                    : PAL_NO_MEMORY(pal_error(stage->context));
    free(places);
    free(shares);
    free(nodes);
    return status;
}

static palpa_status reserve_buffers(pal_stage *stage)
{
    pal_stage_buffers *on = &stage->on;
    palpa_context *context = stage->context;
    const size_t count = stage->node_count;
    pal_buffer *quads[] = {&on->displacements, &on->velocities, &on->pulls,   &on->starts,
                           &on->ends,          &on->lifts,      &on->flights, &on->bases,
                           &on->turns,         &on->pushes,     &on->shifts,  &on->others};
    for (size_t i = 0; i < PAL_LENGTH(quads); i++)
        PAL_TRY(pal_reserve(context, quads[i], 4 * count * sizeof(float)));
    PAL_TRY(pal_fill(context, on->pulls, 0, 4 * count * sizeof(float), 0));
    PAL_TRY(pal_reserve(context, &on->claims, count * sizeof(float)));
    PAL_TRY(pal_reserve(context, &on->systems, count / SKIN_SLICE * sizeof(skin_system)));
    PAL_TRY(pal_reserve(context, &on->steps, stage->actor_count * sizeof(layer_step)));
    return pal_reserve(context, &on->bones, stage->bone_count * sizeof(bone_step));
}

/* `points` and `bones` have room for its vertices. */
static pal_touch_surface describe_skin(const pal_stage *stage, const pal_actor *actor,
                                       float *points, uint32_t *bones)
{
    const pal_layer *layer = actor->layer;
    const palpa_skin_info *skin = layer->skin;
    for (size_t i = 0; i < skin->node_count; i++) {
        const vec3 at = sub3(vec3_at(skin->layer.vertices + 3 * i), vec3_of(layer->middle));
        pal_put_float_point(points + 3 * i, scale3(at, 1 / stage->unit));
        bones[i] = layer->bone_of[skin->bones[PALPA_NODE_BONES * i]];
    }
    return (pal_touch_surface){.role = PAL_TOUCH_SKIN,
                               .points = points,
                               .triangles = skin->surface.triangles,
                               .point_count = skin->node_count,
                               .triangle_count = skin->triangle_count,
                               .first_node = actor->first_node,
                               .bones = layer->bone_count > 1 ? bones : NULL,
                               .bone_count = layer->bone_count,
                               .self = layer->def.self_contact};
}

/* About its first vertex, if it deforms; which is only for the building of its tree. */
static pal_touch_surface describe_obstacle(const pal_stage *stage, const pal_obstacle *obstacle,
                                           float *points)
{
    const vec3 origin = obstacle->deforms ? vec3_at(obstacle->vertices) : zero3();
    for (size_t i = 0; i < obstacle->vertex_count; i++)
        pal_put_float_point(
            points + 3 * i,
            scale3(sub3(vec3_at(obstacle->vertices + 3 * i), origin), 1 / stage->unit));
    return (pal_touch_surface){.role = obstacle->deforms ? PAL_TOUCH_DEFORMING : PAL_TOUCH_OBSTACLE,
                               .points = points,
                               .triangles = obstacle->triangles,
                               .point_count = obstacle->vertex_count,
                               .triangle_count = obstacle->triangle_count};
}

/* The root of the mean area of its triangles. One that deforms has none to go by. */
static double breadth_of(const pal_obstacle *obstacle)
{
    if (obstacle->deforms || !obstacle->triangle_count)
        return 0;
    pal_mesh_integrals sums = {0};
    pal_integrate_triangles(&sums, obstacle->vertices, obstacle->triangles,
                            obstacle->triangle_count, dvec_at(obstacle->vertices, 0));
    return sqrt(sums.shell.total / (double)obstacle->triangle_count);
}

static palpa_status make_touch(pal_stage *stage, const pal_obstacle *obstacles)
{
    const size_t count = stage->actor_count + stage->obstacle_count;
    size_t point_count = stage->node_count;
    for (uint32_t o = 0; o < stage->obstacle_count; o++)
        point_count += obstacles[o].vertex_count;
    pal_touch_surface *surfaces = calloc(count + 1, sizeof *surfaces);
    float *points = calloc(point_count + 1, 3 * sizeof *points);
    uint32_t *bones = calloc(stage->node_count + 1, sizeof *bones);
    palpa_status status;
    if (surfaces && points && bones) {
        for (uint32_t a = 0; a < stage->actor_count; a++) {
            const size_t first = stage->actors[a].first_node;
            surfaces[a] =
                describe_skin(stage, stage->actors + a, points + 3 * first, bones + first);
        }
        float *next = points + 3 * (size_t)stage->node_count;
        for (uint32_t o = 0; o < stage->obstacle_count; next += 3 * obstacles[o++].vertex_count)
            surfaces[stage->actor_count + o] = describe_obstacle(stage, obstacles + o, next);
        status = pal_create_touch(stage->context, surfaces, count, &stage->touch);
    } else {
        status = PAL_NO_MEMORY(pal_error(stage->context));
    }
    free(surfaces);
    free(points);
    free(bones);
    return status;
}

static bool allocate(pal_stage *stage, size_t most_vertices)
{
    const size_t nodes = stage->node_count + 1, bones = stage->bone_count + 1;
    const size_t most_runs = SKIN_BONES * nodes / RUN_LENGTH + bones;
    bool has_all = true;
    for (pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        a->saved = malloc(pal_layer_state_size(a->layer));
        a->joints = calloc(pal_linkage_state_count(a->layer->linkage->robot), sizeof *a->joints);
        a->before = calloc(pal_linkage_state_count(a->layer->linkage->robot), sizeof *a->before);
        has_all &= a->saved && a->joints && a->before;
    }
    for (int k = 0; k < 2; k++) {
        stage->quads[k] = calloc(nodes, 4 * sizeof(float));
        stage->points[k] = calloc(most_vertices + 1, 3 * sizeof(float));
        has_all &= stage->quads[k] && stage->points[k];
    }
    stage->steps = calloc(stage->actor_count + 1, sizeof *stage->steps);
    stage->bone_steps = calloc(bones, sizeof *stage->bone_steps);
    stage->bones = calloc(bones, sizeof *stage->bones);
    stage->burdens = calloc(bones, sizeof *stage->burdens);
    stage->poses = calloc(2 * bones, sizeof *stage->poses);
    stage->runs = calloc(most_runs, sizeof *stage->runs);
    stage->sums = calloc(most_runs, sizeof *stage->sums);
    stage->leads = calloc(nodes, sizeof *stage->leads);
    stage->breadths = calloc(stage->actor_count + stage->obstacle_count + 1, sizeof(float));
    return has_all && stage->breadths && stage->steps && stage->bone_steps && stage->bones &&
           stage->burdens && stage->poses && stage->runs && stage->sums && stage->leads;
}

static palpa_status build(pal_stage *stage, pal_layer *const *layers, const pal_obstacle *obstacles)
{
    for (uint32_t a = 0; a < stage->actor_count; a++) {
        if (layers[a]->info.node_count > MOST_NODES - stage->node_count)
            return PAL_REFUSE(stage->context, "the skins have more than %u nodes in all",
                              MOST_NODES);
        stage->actors[a] = (pal_actor){
            .layer = layers[a], .first_node = stage->node_count, .first_bone = stage->bone_count};
        stage->node_count += padded(layers[a]->info.node_count);
        stage->bone_count += layers[a]->bone_count;
    }
    size_t most_vertices = 0;
    for (uint32_t o = 0; o < stage->obstacle_count; o++) {
        stage->obstacles[o] = obstacles[o];
        stage->obstacles[o].vertices = NULL;
        stage->obstacles[o].triangles = NULL;
        if (obstacles[o].deforms && obstacles[o].vertex_count > most_vertices)
            most_vertices = obstacles[o].vertex_count;
    }
    if (!allocate(stage, most_vertices))
        return PAL_NO_MEMORY(pal_error(stage->context));
    for (uint32_t i = 0; i < stage->node_count; i++)
        stage->leads[i] = i;
    stage->unit = power_of_two(layers[0]->info.size);
    stage->mass_unit = power_of_two(layers[0]->masses[0]);
    for (uint32_t o = 0; o < stage->obstacle_count; o++)
        stage->breadths[stage->actor_count + o] = (float)(breadth_of(obstacles + o) / stage->unit);
    measure_thickness(stage);
    PAL_TRY(reserve_buffers(stage));
    PAL_TRY(upload_slices(stage));
    PAL_TRY(upload_shares(stage));
    return make_touch(stage, obstacles);
}

palpa_status pal_create_stage(palpa_context *context, pal_layer *const *layers, size_t layer_count,
                              const pal_obstacle *obstacles, size_t obstacle_count,
                              pal_stage **made)
{
    *made = NULL;
    if (!layer_count || layer_count > MOST_NODES || obstacle_count > MOST_NODES)
        return PAL_REFUSE(context, "a stage cannot have %zu layers and %zu obstacles", layer_count,
                          obstacle_count);
    pal_stage *stage = calloc(1, sizeof *stage);
    if (!stage)
        return PAL_NO_MEMORY(pal_error(context));
    stage->context = context;
    stage->least_depth = INFINITY;
    stage->actors = calloc(layer_count, sizeof *stage->actors);
    stage->obstacles = calloc(obstacle_count + 1, sizeof *stage->obstacles);
    stage->actor_count = stage->actors ? (uint32_t)layer_count : 0;
    stage->obstacle_count = (uint32_t)obstacle_count;
    const palpa_status status = stage->actors && stage->obstacles
                                    ? build(stage, layers, obstacles)
                                    : PAL_NO_MEMORY(pal_error(context));
    if (status == PALPA_OK)
        *made = stage;
    else
        pal_destroy_stage(stage);
    return status;
}

void pal_destroy_stage(pal_stage *stage)
{
    if (!stage)
        return;
    pal_destroy_touch(stage->touch);
    pal_stage_buffers *on = &stage->on;
    pal_buffer *buffers[] = {
        &on->slices, &on->links,   &on->runs,   &on->shares, &on->share_nodes,   &on->steps,
        &on->bones,  &on->systems, &on->sums,   &on->claims, &on->displacements, &on->velocities,
        &on->pulls,  &on->starts,  &on->ends,   &on->lifts,  &on->flights,       &on->bases,
        &on->turns,  &on->pushes,  &on->shifts, &on->others, &on->rows,          &on->grips,
        &on->loads,  &on->islands};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(stage->context, buffers[i]);
    for (uint32_t a = 0; a < stage->actor_count; a++) {
        free(stage->actors[a].saved);
        free(stage->actors[a].joints);
        free(stage->actors[a].before);
    }
    void *owned[] = {stage->breadths,       stage->actors,
                     stage->obstacles,      stage->steps,
                     stage->bone_steps,     stage->runs,
                     stage->sums,           stage->quads[0],
                     stage->quads[1],       stage->points[0],
                     stage->points[1],      stage->poses,
                     stage->bones,          stage->burdens,
                     stage->leads,          stage->touches.items,
                     stage->rows.items,     stage->loose_rows.items,
                     stage->sources.items,  stage->loose_sources.items,
                     stage->islands.items,  stage->loads.items,
                     stage->springs.items,  stage->levers.items,
                     stage->contacts.items, stage->pairs.items};
    for (size_t i = 0; i < PAL_LENGTH(owned); i++)
        free(owned[i]);
    free(stage);
}

void pal_switch_stage_pair(pal_stage *stage, size_t first, size_t second, bool on)
{
    pal_switch_touch(stage->touch, first, second, on);
}

const pal_stage_report *pal_report_stage(const pal_stage *stage)
{
    return &stage->report;
}

static void move_obstacle(pal_stage *stage, uint32_t o, const double shares[2])
{
    const pal_obstacle_move *move = stage->advance->moves + o;
    if (!stage->obstacles[o].deforms) {
        palpa_pose poses[2];
        for (int k = 0; k < 2; k++)
            poses[k] = pal_stage_pose(
                stage, spot_of(palpa_blend_poses(move->poses[0], move->poses[1], shares[k])));
        pal_pose_touch(stage->touch, stage->actor_count + o, poses, poses + 1);
        return;
    }
    for (size_t i = 0; i < 3 * stage->obstacles[o].vertex_count; i += 3) {
        const vec3 start = vec3_at(move->vertices[0] + i);
        const vec3 way = sub3(vec3_at(move->vertices[1] + i), start);
        for (int k = 0; k < 2; k++)
            pal_put_float_point(stage->points[k] + i,
                                pal_on_stage(stage, along3(start, way, shares[k])));
    }
    pal_deform_touch(stage->touch, stage->actor_count + o, stage->points[0], stage->points[1]);
}

/* On a grid, so that what rests keeps its bits. */
void pal_set_scene(pal_stage *stage, double from, double to)
{
    vec3 mean = zero3();
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        pal_place_hybrid(a->layer->linkage);
        mean = along3(mean, spot_point(pal_bone_carriage(a->layer, 0), vec3_of(a->layer->middle)),
                      1 / (stage->unit * stage->actor_count));
    }
    stage->origin = scale3(make3(round(mean.x), round(mean.y), round(mean.z)), stage->unit);
    for (uint32_t o = 0; o < stage->obstacle_count; o++)
        move_obstacle(stage, o, (const double[]){from, to});
}

void pal_pose_bones(pal_stage *stage, const pal_actor *actor)
{
    const pal_layer *layer = actor->layer;
    const pal_spot middle = {PAL_HOME.turn, vec3_of(layer->middle)};
    palpa_pose *starts = stage->poses, *ends = starts + layer->bone_count;
    for (uint32_t b = 0; b < layer->bone_count; b++) {
        starts[b] =
            pal_stage_pose(stage, chain_spots(stage->bones[actor->first_bone + b].start, middle));
        ends[b] = pal_stage_pose(stage, chain_spots(pal_bone_carriage(layer, b), middle));
    }
    pal_pose_touch(stage->touch, (size_t)(actor - stage->actors), starts, ends);
}
