#include "troupe.h"

#include <stdlib.h>

palpa_skin_shape_def shape_of(palpa_skin_shape shape, size_t node_count, double length)
{
    palpa_skin_shape_def def = palpa_default_skin_shape_def(shape);
    def.node_count = node_count;
    def.length = length > 0 ? length : def.length;
    return def;
}

troupe cast_troupe(palpa_skin_shape_def shape)
{
    const palpa_pose home = {.rotation = {1, 0, 0, 0}};
    troupe t = {.floor = {.poses = {home, home}},
                .advance = {.dt = FRAME, .gravity = {0, 0, -9.81}}};
    palpa_error error;
    ck_assert_msg(palpa_make_skin(&shape, &t.skin, &t.skeleton, &error) == PALPA_OK, "%s",
                  error.message);
    t.def = (pal_layer_def){.skin = t.skin,
                            .skeleton = t.skeleton,
                            .core_density = 1000,
                            .young = 1e5,
                            .poisson = 0.45,
                            .density = 1000,
                            .friction = 0.5,
                            .self_contact = true};
    return t;
}

void free_troupe(troupe *t)
{
    pal_destroy_stage(t->stage);
    for (size_t i = 0; i < t->count; i++)
        pal_destroy_layer(t->layers[i]);
    palpa_destroy_skin(t->skin);
    palpa_destroy_robot(t->skeleton);
}

pal_layer *add_player(troupe *t, dvec position, dvec velocity, dvec spin)
{
    palpa_context *context = test_context();
    pal_layer **layer = t->layers + t->count++;
    palpa_pose pose = {.rotation = {1, 0, 0, 0}};
    double speeds[6];
    dvec_put(pose.position, 0, position);
    dvec_put(speeds, 0, velocity);
    dvec_put(speeds, 1, spin);
    ASSERT_OK(context, pal_create_layer(context, &t->def, layer));
    ASSERT_OK(context, pal_place_layer(*layer, pose, NULL, NULL, speeds, speeds + 3));
    return *layer;
}

void open_stage(troupe *t, double floor_width)
{
    const double w = floor_width / 2, corners[] = {-w, -w, 0, w, -w, 0, w, w, 0, -w, w, 0};
    const uint32_t triangles[] = {0, 1, 2, 0, 2, 3};
    const pal_obstacle floor = {corners, triangles, 4, 2, false, t->def.friction, 1e-6 * w};
    pal_destroy_stage(t->stage);
    ASSERT_OK(test_context(),
              pal_create_stage(test_context(), t->layers, t->count, &floor, w > 0, &t->stage));
}

palpa_status try_frame(troupe *t)
{
    t->advance.moves = &t->floor;
    t->advance.inputs = t->inputs;
    const palpa_status status = pal_advance_stage(t->stage, &t->advance);
    t->floor.poses[0] = t->floor.poses[1];
    return status;
}

void run_frames(troupe *t, int frames)
{
    for (int i = 0; i < frames; i++)
        ASSERT_OK(test_context(), try_frame(t));
}

palpa_link_motion root_of(const pal_layer *layer)
{
    palpa_link_motion *motions = calloc(pal_describe_layer(layer)->bone_count, sizeof *motions);
    ck_assert(motions);
    pal_read_layer_bones(layer, motions);
    const palpa_link_motion root = motions[0];
    free(motions);
    return root;
}

double lowest_point(const pal_layer *layer)
{
    const size_t count = pal_describe_layer(layer)->node_count;
    double *positions = calloc(count, 3 * sizeof *positions), lowest = INFINITY;
    ck_assert(positions);
    pal_read_layer(layer, positions, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        lowest = fmin(lowest, positions[3 * i + 2]);
    free(positions);
    return lowest;
}

dvec first_force(const troupe *t)
{
    const pal_stage_report *report = pal_report_stage(t->stage);
    return report->pair_count ? dvec_scale(dvec_at(report->pairs->impulse, 0), 1 / t->advance.dt)
                              : (dvec){0};
}
