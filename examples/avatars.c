/* 200 avatars adrift, each pulled by a link of its own, and with few joints active: two, or as many
 * as the argument says. It draws them in avatars.png. */
#include <palpa/palpa.h>
#include <palpa/picture_file.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COLUMNS = 20,
    COUNT = 200,
    WIDTH = 1200,
    HEIGHT = 700
};

static void need(palpa_status status, const char *message)
{
    if (status != PALPA_OK) {
        fprintf(stderr, "avatars: %s\n", message);
        exit(1);
    }
}

static palpa_linkage *pull_avatar(const palpa_robot *avatar, int number, size_t active)
{
    const int row = number / COLUMNS;
    palpa_linkage_def def = palpa_default_linkage_def();
    def.pose.position[0] = -2.5 * row;
    def.pose.position[1] = 1.9 * (number % COLUMNS);
    def.gravity[2] = 0;
    def.active = active;
    palpa_error error;
    palpa_linkage *linkage;
    need(palpa_create_linkage(avatar, &def, &linkage, &error), error.message);
    const uint32_t link = (uint32_t)(number * 37U % palpa_describe_robot(avatar)->def.link_count);
    for (int step = 0; step < 100; step++) {
        palpa_link_motion motion;
        need(palpa_read_link_motion(linkage, link, &motion, &error), error.message);
        const double *at = motion.pose.position;
        const palpa_link_load load = {
            link, {at[0], at[1], at[2]}, {60, 0, number % 2 ? 40 : -40}, {0}};
        const palpa_linkage_input input = {.loads = &load, .load_count = 1};
        need(palpa_step_linkage(linkage, 0.005, &input, &error), error.message);
    }
    return linkage;
}

/* As one mesh, with each link's surface where the link is. */
static palpa_status add_avatar(palpa_renderer *renderer, const palpa_robot_info *info,
                               palpa_linkage *linkage, int number)
{
    size_t vertex_count = 0, triangle_count = 0;
    for (size_t l = 0; l < info->def.link_count; l++)
        vertex_count += info->def.links[l].vertices.count;
    double *vertices = calloc(3 * vertex_count + 1, sizeof *vertices);
    uint32_t *corners = calloc(3 * info->triangle_count + 1, sizeof *corners);
    need(vertices && corners ? PALPA_OK : PALPA_OUT_OF_MEMORY, "out of memory");
    vertex_count = 0;
    for (uint32_t l = 0; l < info->def.link_count; l++) {
        const palpa_link_def *link = &info->def.links[l];
        palpa_link_motion motion;
        palpa_read_link_motion(linkage, l, &motion, NULL);
        for (size_t i = 0; i < 3 * link->triangles.count; i++)
            corners[3 * triangle_count + i] =
                (uint32_t)vertex_count + ((const uint32_t *)link->triangles.data)[i];
        triangle_count += link->triangles.count;
        for (size_t i = 0; i < link->vertices.count; i++)
            palpa_place_point(motion.pose, (const double *)link->vertices.data + 3 * i,
                              vertices + 3 * vertex_count++);
    }
    palpa_model_def def = palpa_default_model_def();
    def.vertices = palpa_doubles(vertices, vertex_count);
    def.triangles = palpa_indices(corners, triangle_count);
    def.color = (palpa_color){0.3 + 0.1 * (number % 7), 0.45, 0.8 - 0.1 * (number % 5)};
    palpa_model *model;
    const palpa_status status = palpa_add_model(renderer, &def, &model);
    free(vertices);
    free(corners);
    return status;
}

int main(int argc, char **argv)
{
    palpa_error error;
    palpa_context *context;
    need(palpa_create_context(NULL, &context, &error), error.message);
    palpa_renderer *renderer;
    need(palpa_create_renderer(context, NULL, &renderer), palpa_context_message(context));
    const palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_AVATAR);
    palpa_robot *avatar;
    need(palpa_make_robot(&shape, &avatar, &error), error.message);
    for (int i = 0; i < COUNT; i++) {
        palpa_linkage *linkage = pull_avatar(avatar, i, argc > 1 ? strtoul(argv[1], NULL, 10) : 2);
        need(add_avatar(renderer, palpa_describe_robot(avatar), linkage, i),
             palpa_context_message(context));
        palpa_destroy_linkage(linkage);
    }

    static uint8_t pixels[3 * WIDTH * HEIGHT];
    const palpa_picture picture = {pixels, WIDTH, HEIGHT};
    const palpa_camera camera = {{9, -4, 6}, {-5, 11, 0}, {0, 0, 1}, 0.7};
    need(palpa_render(renderer, camera, picture), palpa_context_message(context));
    need(palpa_write_png("avatars.png", picture, &error), error.message);
    palpa_destroy_robot(avatar);
    palpa_destroy_renderer(renderer);
    palpa_destroy_context(context);
    return 0;
}
