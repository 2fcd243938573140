#include "io/scene/gait.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "io/scene/read.h"

enum {
    STRIDES = 24 /* in a period: chords then miss a sine by under 1% */
};

static const double shortest_period = 1e-3; /* s */

static bool has_one_coordinate(const palpa_robot *robot, uint32_t link)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    const palpa_joint_type type = info->def.links[link].joint.type;
    return info->first_coordinates[link] != PALPA_NO_LINK && type != PALPA_BALL_JOINT &&
           type != PALPA_FLOATING_JOINT;
}

/* Appends a copy of `wave` for each joint that the pattern matches, each `lag` after the last. */
static palpa_status add_waves(const pal_value *pattern, const palpa_robot *robot, double lag,
                              pal_wave *wave, pal_gait *gait)
{
    const palpa_robot_def *def = &palpa_describe_robot(robot)->def;
    const char *text = json_string_value(pattern->json);
    if (!text)
        return PAL_EXPECT(pattern, "a joint's name, in which * stands for any text; or a list");
    pal_wave *waves = realloc(gait->waves, (gait->count + def->link_count) * sizeof *waves);
    if (!waves)
        return PAL_NO_MEMORY(pattern->error);
    gait->waves = waves;
    const size_t before = gait->count;
    const uint32_t named = palpa_find_joint(robot, text);
    for (wave->link = 0; wave->link < def->link_count; wave->link++) {
        const char *name = def->links[wave->link].joint.name;
        const bool matches =
            named == PALPA_NO_LINK ? name && fnmatch(text, name, 0) == 0 : wave->link == named;
        if (!matches || !has_one_coordinate(robot, wave->link))
            continue;
        waves[gait->count++] = *wave;
        wave->phase += lag;
    }
    if (gait->count > before)
        return PALPA_OK;
    PAL_TRY(pal_read_link_name(pattern, robot, true, &wave->link));
    return PAL_REFUSE(pattern, "a wave needs a hinge or a slider that mimics no other");
}

static palpa_status check_values(const pal_value *list)
{
    const size_t count = json_array_size(list->json);
    if (count < 2)
        return PAL_EXPECT(list, "a list of at least two numbers, evenly spaced over a period");
    for (size_t i = 0; i < count; i++) {
        const pal_value item = pal_item(list, i);
        if (!json_is_number(item.json) || fabs(json_number_value(item.json)) > 1e30)
            return PAL_EXPECT(&item, "a number within 1e30 of 0");
    }
    return PALPA_OK;
}

static palpa_status read_wave(const pal_value *value, const palpa_robot *robot, pal_gait *gait)
{
    static const pal_key keys[] = {{"joints", NULL}, {"amplitude", NULL}, {"values", NULL},
                                   {"phase", NULL},  {"lag", NULL},       {0}};
    const pal_value joints = pal_member(value, "joints"), values = pal_member(value, "values");
    pal_wave wave = {.amplitude = 1, .values = values.json};
    double lag = 0;
    PAL_TRY(pal_check_keys(value, keys));
    PAL_TRY(values.json ? check_values(&values) : pal_require(value, "amplitude"));
    PAL_TRY(pal_read_number(value, "amplitude", PAL_ANY_NUMBER, &wave.amplitude));
    PAL_TRY(pal_read_number(value, "phase", PAL_ANY_NUMBER, &wave.phase));
    PAL_TRY(pal_read_number(value, "lag", PAL_ANY_NUMBER, &lag));
    if (json_array_size(joints.json) == 0)
        return add_waves(&joints, robot, lag, &wave, gait);
    for (size_t i = 0; i < json_array_size(joints.json); i++) {
        const pal_value pattern = pal_item(&joints, i);
        PAL_TRY(add_waves(&pattern, robot, lag, &wave, gait));
    }
    return PALPA_OK;
}

palpa_status pal_read_gait(const pal_value *owner, const palpa_robot *robot, pal_gait *gait)
{
    static const pal_key keys[] = {{"period", NULL}, {"waves", NULL}, {"ease", NULL}, {0}};
    const pal_value value = pal_member(owner, "gait"), waves = pal_member(&value, "waves"),
                    period = pal_member(&value, "period");
    if (!value.json)
        return PALPA_OK;
    PAL_TRY(pal_check_keys(&value, keys));
    PAL_TRY(pal_read_number(&value, "period", PAL_ANY_NUMBER, &gait->period));
    if (gait->period < shortest_period)
        return PAL_EXPECT(&period, "a time of 0.001 s or more");
    PAL_TRY(pal_read_number(&value, "ease", PAL_NOT_NEGATIVE, &gait->ease));
    if (json_array_size(waves.json) == 0)
        return PAL_EXPECT(&waves, "a list of at least one wave, each with \"joints\"");
    for (size_t i = 0; i < json_array_size(waves.json); i++) {
        const pal_value wave = pal_item(&waves, i);
        PAL_TRY(read_wave(&wave, robot, gait));
    }
    return PALPA_OK;
}

/* A pose's sine is the same on every machine, and the C library's is not. */
static double sine_at(double share)
{
    return palpa_pose_turned((const double[]){0, 0, 1}, 4 * M_PI * share).rotation[3];
}

/* A closed Catmull-Rom spline, so that no motor is asked for a jump in speed. */
static double spline_at(const json_t *values, double share)
{
    const size_t count = json_array_size(values), first = (size_t)(share * (double)count);
    const double t = share * (double)count - (double)first;
    double p[4];
    for (size_t k = 0; k < 4; k++)
        p[k] = json_number_value(json_array_get(values, (first + count + k - 1) % count));
    const double square = 2 * p[0] - 5 * p[1] + 4 * p[2] - p[3],
                 cube = 3 * (p[1] - p[2]) + p[3] - p[0];
    return p[1] + t / 2 * (p[2] - p[0] + t * (square + t * cube));
}

void pal_add_gait(const pal_gait *gait, const palpa_robot *robot, double time, double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    const double t = time < gait->ease ? time / gait->ease : 1, strength = t * t * (3 - 2 * t);
    for (size_t i = 0; i < gait->count; i++) {
        const pal_wave *wave = gait->waves + i;
        const double turns = time / gait->period - wave->phase, share = turns - floor(turns);
        q[info->first_coordinates[wave->link]] +=
            strength * wave->amplitude *
            (wave->values ? spline_at(wave->values, share) : sine_at(share));
    }
    for (size_t i = 0; i < gait->count; i++) {
        const palpa_joint_def *joint = &info->def.links[gait->waves[i].link].joint;
        double *own = q + info->first_coordinates[gait->waves[i].link];
        if (joint->type != PALPA_CONTINUOUS_JOINT)
            *own = fmin(fmax(*own, joint->lower), joint->upper);
    }
}

double pal_gait_stride(const pal_gait *gait)
{
    return gait->count ? gait->period / STRIDES : INFINITY;
}
