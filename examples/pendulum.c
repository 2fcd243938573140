/* A pendulum of 300 links, let go at a slant, with more and more of its joints active. It plots the
 * shapes after two and a half seconds in pendulum.png. */
#include <palpa/palpa.h>
#include <palpa/picture_file.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LINKS = 300,
    RUNS = 5,
    WIDTH = 900,
    HEIGHT = 700
};

static palpa_error error;

static void check(palpa_status status)
{
    if (status == PALPA_OK)
        return;
    fprintf(stderr, "pendulum: %s\n", error.message);
    exit(1);
}

static void swing(const palpa_robot *chain, size_t active, double *across, double *height)
{
    palpa_linkage_def def = palpa_default_linkage_def();
    def.pose = (palpa_pose){.rotation = {1, 0.6, 0, 0}};
    def.active = active;
    palpa_linkage *linkage;
    check(palpa_create_linkage(chain, &def, &linkage, &error));
    for (int step = 0; step < 1250; step++)
        check(palpa_step_linkage(linkage, 0.002, NULL, &error));
    for (uint32_t link = 0; link <= LINKS; link++) {
        palpa_link_motion motion;
        check(palpa_read_link_motion(linkage, link, &motion, &error));
        across[link] = motion.pose.position[1];
        height[link] = motion.pose.position[2];
    }
    palpa_destroy_linkage(linkage);
}

int main(void)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = LINKS;
    shape.joints = PALPA_PARALLEL_HINGES;
    palpa_robot *chain;
    check(palpa_make_robot(&shape, &chain, &error));

    static const size_t counts[RUNS] = {1, 5, 20, 50, LINKS};
    static const char *const names[RUNS] = {"1 joint", "5", "20", "50", "all 300"};
    static double across[RUNS][LINKS + 1], height[RUNS][LINKS + 1];
    palpa_series series[RUNS];
    for (int i = 0; i < RUNS; i++) {
        swing(chain, counts[i], across[i], height[i]);
        series[i] = (palpa_series){names[i], across[i], height[i], LINKS + 1};
    }
    palpa_destroy_robot(chain);

    static uint8_t pixels[3 * WIDTH * HEIGHT];
    const palpa_picture picture = {pixels, WIDTH, HEIGHT};
    palpa_plot_def plot = palpa_default_plot_def();
    plot.title = "A pendulum of 300 links after 2.5 s, by active joints";
    plot.x_label = "y (m)";
    plot.y_label = "z (m)";
    plot.series = series;
    plot.series_count = RUNS;
    check(palpa_draw_plot(&plot, picture, &error));
    check(palpa_write_png("pendulum.png", picture, &error));
    return 0;
}
