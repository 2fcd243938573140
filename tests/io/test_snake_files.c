/* Snakes of boxes and cylinders from URDF files, whose links may be short enough to touch. */
#include <stdio.h>
#include <stdlib.h>

#include "palpa/course.h"
#include "palpa/robot_file.h"
#include "support/snakes.h"

typedef struct design {
    int links;
    double length, gap; /* of a link, with the gap at each end */
    double width;
    bool is_round;
    bool is_universal;   /* each pair of hinges is in one place */
    double lower, upper; /* both 0 for continuous joints */
    palpa_course_kind course;
    double opening;
    size_t active;
} design;

static const design DESIGNS[] = {
    {16, 0.1, 0.02, 0.04, false, false, -1.57, 1.57, PALPA_SERIAL_WALLS, 0.15, 0},
    {16, 0.1, 0.01, 0.05, true, false, -0.5, 1.2, PALPA_PIPES, 0.25, 5},
    {12, 0.1, 0.02, 0.04, false, true, -1, 1, PALPA_TUNNEL, 0.1, 0},
    {12, 0.1, 0.005, 0.04, false, true, 0, 0, PALPA_SERIAL_WALLS, 0.15, 8},
    {12, 0.1, 0.006, 0.04, true, true, -1.5, 1.5, PALPA_PIPES, 0.25, 0},
    {30, 0.03, 0.005, 0.04, true, false, -1, 1, PALPA_DEBRIS, 0.15, 10},
    {16, 0.1, 0.02, 0.04, false, false, 0, 0, PALPA_BRIDGE, 0.2, 4}};

static void write_joint(FILE *file, const design *d, const char *parent, const char *child,
                        double x, bool is_yaw)
{
    fprintf(file,
            "<joint name='to_%s' type='%s'><parent link='%s'/><child link='%s'/>"
            "<origin xyz='%g 0 0'/><axis xyz='0 %d %d'/>"
            "<limit lower='%g' upper='%g' effort='1' velocity='1'/></joint>\n",
            child, d->upper > 0 ? "revolute" : "continuous", parent, child, x, !is_yaw, is_yaw,
            d->lower, d->upper);
}

/* It points along +x. */
static palpa_robot *read_snake(const design *d)
{
    const char *path = scratch_path("snake.urdf");
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs("<robot name='snake'>\n", file);
    for (int i = 0; i < d->links; i++) {
        char before[16], cross[16], own[16];
        snprintf(before, sizeof before, "l%d", i - 1);
        snprintf(cross, sizeof cross, "c%d", i);
        snprintf(own, sizeof own, "l%d", i);
        const double length = d->length - 2 * d->gap;
        fprintf(file, "<link name='%s'><collision><origin xyz='%g 0 0' rpy='0 %.17g 0'/><geometry>",
                own, d->length / 2, M_PI / 2);
        if (d->is_round)
            fprintf(file, "<cylinder radius='%g' length='%g'/>", d->width / 2, length);
        else
            fprintf(file, "<box size='%g %g %g'/>", d->width, d->width, length);
        fputs("</geometry></collision></link>\n", file);
        if (i && d->is_universal) {
            /* With a surface, so that the links on its two sides must keep apart. */
            fprintf(file,
                    "<link name='%s'><collision><geometry><box size='%g %g %g'/></geometry>"
                    "</collision></link>\n",
                    cross, d->gap, d->gap, d->gap);
            write_joint(file, d, before, cross, d->length, true);
            write_joint(file, d, cross, own, 0, false);
        } else if (i) {
            write_joint(file, d, before, own, d->length, i % 2);
        }
    }
    fputs("</robot>\n", file);
    ck_assert_int_eq(fclose(file), 0);
    palpa_robot_file_def def = palpa_default_robot_file_def();
    def.floats = true;
    palpa_robot *robot;
    palpa_error error;
    ck_assert_msg(palpa_read_robot(path, &def, &robot, &error) == PALPA_OK, "%s", error.message);
    return robot;
}

START_TEST(a_snake_from_a_file_gets_through)
{
    const design *d = &DESIGNS[_i];
    palpa_course_def course_def = palpa_default_course_def(d->course);
    course_def.opening = d->opening;
    course_def.count = d->course == PALPA_DEBRIS ? 60 : 2;
    course_def.triangle_count = 2000;
    course_def.seed = 70 + (uint64_t)_i;
    palpa_course course;
    ck_assert_int_eq(palpa_make_course(&course_def, &course, NULL), PALPA_OK);
    palpa_robot *robot = read_snake(d);
    double *q = calloc(palpa_describe_robot(robot)->coordinate_count, sizeof *q);
    palpa_neutral_coordinates(robot, q);
    const dvec tip = {d->length - d->gap, 0, 0};
    dvec_put(q, 0, dvec_sub(dvec_at(course.start, 0), snake_tip_at(robot, q, tip)));

    palpa_snake_def def = palpa_default_snake_def();
    def.search.time_limit = 500;
    def.robot = robot;
    def.start = q;
    def.walls = walls_of_mesh(&course.mesh);
    def.active = d->active;
    memcpy(def.min, course.min, sizeof def.min);
    memcpy(def.max, course.max, sizeof def.max);
    memcpy(def.goal, course.goal, sizeof def.goal);
    palpa_path path;
    ASSERT_OK(test_context(), palpa_plan_snake(test_context(), &def, &path));
    assert_snake_path_is_sound(&def, &course.mesh, tip, 1e-6 * d->width, &path);
    palpa_free_path(&path);
    free(q);
    palpa_destroy_robot(robot);
    palpa_free_mesh(&course.mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_loop_test(add_group(suite, "snakes"), a_snake_from_a_file_gets_through, 0,
                        sizeof DESIGNS / sizeof *DESIGNS);
}
