/* The key `plan`, but for its goal. */
#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"
#include "io/scene/question.h"

#define IN_GOAL "belongs inside the plan's \"goal\""
#define IN_CATHETER "belongs inside the plan's \"catheter\""

static const pal_key plan_keys[] = {{"body", NULL},
                                    {"goal", NULL},
                                    {"bounds", NULL},
                                    {"time_limit", NULL},
                                    {"seed", NULL},
                                    {"method", NULL},
                                    {"clearance", NULL},
                                    {"self_clearance", NULL},
                                    {"slides", NULL},
                                    {"shortens", NULL},
                                    {"volume_change", NULL},
                                    {"squeeze", NULL},
                                    {"goal_is_for_tip", NULL},
                                    {"stays_inside", NULL},
                                    {"catheter", NULL},
                                    {"position", IN_GOAL},
                                    {"rotation", IN_GOAL},
                                    {"q", IN_GOAL},
                                    {"link", IN_GOAL},
                                    {"vessel", IN_CATHETER},
                                    {"entry", IN_CATHETER},
                                    {"target", IN_CATHETER},
                                    {"diameter", IN_CATHETER},
                                    {"start", "is not needed: the body starts where it is put"},
                                    {0}};

static const palpa_course *only_course(const palpa_scene *scene)
{
    const palpa_course *found = NULL;
    for (size_t b = 0; b < scene->body_count; b++) {
        if (found && scene->bodies[b].course)
            return NULL;
        found = found ? found : scene->bodies[b].course;
    }
    return found;
}

static palpa_status read_bounds(const pal_value *plan, pal_question *question)
{
    static const pal_key keys[] = {{"min", NULL}, {"max", NULL}, {0}};
    const pal_value value = pal_member(plan, "bounds");
    if (question->course) {
        memcpy(question->min, question->course->min, sizeof question->min);
        memcpy(question->max, question->course->max, sizeof question->max);
    }
    if (!value.json)
        return PALPA_OK;
    PAL_TRY(pal_check_keys(&value, keys));
    PAL_TRY(pal_require(&value, "min"));
    PAL_TRY(pal_require(&value, "max"));
    PAL_TRY(pal_read_numbers(&value, "min", 3, question->min));
    PAL_TRY(pal_read_numbers(&value, "max", 3, question->max));
    for (int k = 0; k < 3; k++)
        if (question->min[k] > question->max[k])
            return PAL_REFUSE(&value, "min is %g in %c, which is above max, %g", question->min[k],
                              "xyz"[k], question -> max[k]);
    if (dvec_largest(dvec_sub(dvec_at(question->max, 0), dvec_at(question->min, 0))) == 0)
        return PAL_REFUSE(&value, "min and max are one point, which leaves no room to move");
    return PALPA_OK;
}

/* Farther than its own size from a vessel, a point is most likely in another unit. */
static palpa_status warn_if_far(palpa_scene *scene, const char *key, const double point[3],
                                palpa_error *error)
{
    const pal_scene_body *vessel = &scene->bodies[scene->question->body];
    const dvec min = dvec_at(vessel->min, 0), max = dvec_at(vessel->max, 0), at = dvec_at(point, 0);
    if (dvec_length(dvec_sub(at, dvec_min(dvec_max(at, min), max))) <=
        dvec_length(dvec_sub(max, min)))
        return PALPA_OK;
    return pal_warn(
        scene,
        json_sprintf("the catheter's %s is far from \"%s\", which spans [%g, %g, %g] to "
                     "[%g, %g, %g] m; the vessel's \"scale\" does not apply to it",
                     key, vessel->name, min.x, min.y, min.z, max.x, max.y, max.z),
        error);
}

static palpa_status check_catheter_units(const pal_value *value, palpa_scene *scene)
{
    const palpa_catheter_def *def = &scene->question->catheter;
    const pal_scene_body *vessel = &scene->bodies[scene->question->body];
    const double size = dvec_largest(dvec_sub(dvec_at(vessel->max, 0), dvec_at(vessel->min, 0)));
    if (def->diameter >= size)
        return PAL_REFUSE(value,
                          "the diameter is %g m, and all of \"%s\" is only %g m across; give it in "
                          "metres, such as 0.00135 for 1.35 mm",
                          def->diameter, vessel->name, size);
    PAL_TRY(warn_if_far(scene, "entry", def->entry, value->error));
    return warn_if_far(scene, "target", def->target, value->error);
}

static palpa_status read_catheter_way(const pal_value *value, const pal_scene_body *vessel,
                                      palpa_catheter_def *def)
{
    static const char *const keys[] = {"entry", "direction", "target"};
    double *const points[] = {def->entry, def->direction, def->target};
    if (vessel->course) {
        const palpa_pose turning = dquat_pose(dquat_of(vessel->pose), (dvec){0, 0, 0});
        palpa_place_point(turning, (double[]){1, 0, 0}, def->direction);
        memcpy(def->entry, vessel->course->start, sizeof def->entry);
        memcpy(def->target, vessel->course->goal, sizeof def->target);
    }
    for (size_t i = 0; i < PAL_LENGTH(keys); i++) {
        PAL_TRY(vessel->course ? PALPA_OK : pal_require(value, keys[i]));
        PAL_TRY(pal_read_numbers(value, keys[i], 3, points[i]));
    }
    const pal_value direction = pal_member(value, "direction");
    return dvec_largest(dvec_at(def->direction, 0)) > 0
               ? PALPA_OK
               : PAL_EXPECT(&direction, "a vector other than zero, that points into the vessel");
}

static palpa_status read_catheter(const pal_value *value, palpa_scene *scene)
{
    static const pal_key keys[] = {{"vessel", NULL},
                                   {"entry", NULL},
                                   {"direction", NULL},
                                   {"target", NULL},
                                   {"diameter", NULL},
                                   {"bending_stiffness", NULL},
                                   {"torsional_stiffness", NULL},
                                   {"friction", NULL},
                                   {"length", NULL},
                                   {"joints", NULL},
                                   {"active", NULL},
                                   {"tip_length", NULL},
                                   {"tip_angle", NULL},
                                   {"time_limit", "belongs beside the plan's \"catheter\""},
                                   {0}};
    pal_question *question = scene->question;
    palpa_catheter_def *def = &question->catheter;
    const pal_value vessel = pal_member(value, "vessel");
    question->mover = PALPA_CATHETER_MOVER;
    *def = palpa_default_catheter_def();
    PAL_TRY(pal_check_keys(value, keys));
    PAL_TRY(pal_read_body_name(&vessel, scene, &question->body));
    if (json_object_get(scene->indices, PAL_CATHETER_NAME))
        return PAL_REFUSE(value, "a body is named \"" PAL_CATHETER_NAME "\", which is the name of "
                                 "the catheter's own frames; give it another");
    PAL_TRY(read_catheter_way(value, &scene->bodies[question->body], def));
    PAL_TRY(pal_read_number(value, "diameter", PAL_POSITIVE, &def->diameter));
    PAL_TRY(pal_read_number(value, "bending_stiffness", PAL_POSITIVE, &def->bending_stiffness));
    PAL_TRY(pal_read_number(value, "torsional_stiffness", PAL_POSITIVE, &def->torsional_stiffness));
    PAL_TRY(pal_read_number(value, "friction", PAL_NOT_NEGATIVE, &def->friction));
    PAL_TRY(pal_read_number(value, "length", PAL_POSITIVE, &def->length));
    PAL_TRY(pal_read_number(value, "tip_length", PAL_NOT_NEGATIVE, &def->tip_length));
    PAL_TRY(pal_read_number(value, "tip_angle", PAL_NOT_NEGATIVE, &def->tip_angle));
    PAL_TRY(pal_read_count(value, "joints", 1, &def->joints));
    PAL_TRY(pal_read_count(value, "active", 1, &def->active));
    return check_catheter_units(value, scene);
}

/* A key that would have no effect is a mistake. */
static palpa_status refuse_idle_keys(const pal_value *plan, palpa_mover mover)
{
    enum {
        TREES = 1 << PALPA_PART_MOVER | 1 << PALPA_ROBOT_MOVER,
        GUIDED = 1 << PALPA_SNAKE_MOVER | 1 << PALPA_SOFT_MOVER
    };
    static const char *const movers[] = {"rigid part", "robot", "snake", "soft body", "catheter"};
    static const struct {
        const char *key;
        unsigned movers;
    } uses[] = {{"body", TREES | GUIDED},
                {"goal", TREES | GUIDED},
                {"method", TREES | 1 << PALPA_SNAKE_MOVER},
                {"clearance", TREES},
                {"self_clearance", TREES},
                {"slides", TREES},
                {"shortens", TREES},
                {"stays_inside", GUIDED},
                {"goal_is_for_tip", 1 << PALPA_SOFT_MOVER},
                {"squeeze", TREES | GUIDED},
                {"volume_change", TREES | GUIDED}}; /* whatever is rigid keeps to these two */
    for (size_t i = 0; i < PAL_LENGTH(uses); i++) {
        const pal_value value = pal_member(plan, uses[i].key);
        if (value.json && !(uses[i].movers >> mover & 1))
            return PAL_REFUSE(&value, "the plan is for a %s, which does not take this key",
                              movers[mover]);
    }
    return PALPA_OK;
}

static palpa_status read_soft_options(const pal_value *plan, palpa_soft_plan_def *def)
{
    const pal_value change = pal_member(plan, "volume_change");
    *def = palpa_default_soft_plan_def();
    PAL_TRY(pal_read_flag(plan, "goal_is_for_tip", &def->goal_is_for_tip));
    PAL_TRY(pal_read_number(plan, "squeeze", PAL_NOT_NEGATIVE, &def->squeeze));
    PAL_TRY(pal_read_number(plan, "volume_change", PAL_POSITIVE, &def->volume_change));
    return def->volume_change < 1 ? PALPA_OK : PAL_EXPECT(&change, "a share below 1; 5% is 0.05");
}

static palpa_status read_options(const pal_value *plan, pal_question *question)
{
    size_t seed = 0;
    question->slides = question->shortens = true;
    PAL_TRY(pal_read_count(plan, "seed", 0, &seed));
    question->seed = seed;
    PAL_TRY(pal_read_number(plan, "time_limit", PAL_POSITIVE, &question->time_limit));
    PAL_TRY(pal_read_number(plan, "clearance", PAL_NOT_NEGATIVE, &question->clearance));
    PAL_TRY(pal_read_number(plan, "self_clearance", PAL_NOT_NEGATIVE, &question->self_clearance));
    PAL_TRY(pal_read_flag(plan, "slides", &question->slides));
    PAL_TRY(pal_read_flag(plan, "shortens", &question->shortens));
    PAL_TRY(pal_read_flag(plan, "stays_inside", &question->stays_inside));
    return question->mover == PALPA_SOFT_MOVER ? read_soft_options(plan, &question->soft)
                                               : PALPA_OK;
}

palpa_status pal_read_question(const pal_value *root, palpa_scene *scene)
{
    const pal_value plan = pal_member(root, "plan"), catheter = pal_member(&plan, "catheter");
    if (!plan.json)
        return PALPA_OK;
    PAL_TRY(pal_check_keys(&plan, plan_keys));
    pal_question *question = scene->question = calloc(1, sizeof *question);
    if (!question)
        return PAL_NO_MEMORY(root->error);
    question->link = PALPA_NO_LINK;
    question->course = only_course(scene);
    if (!catheter.json && !pal_member(&plan, "body").json)
        return PAL_REFUSE(&plan, "needs a \"body\" and its \"goal\", or a \"catheter\"");
    PAL_TRY(catheter.json ? read_catheter(&catheter, scene) : pal_read_goal(&plan, scene));
    PAL_TRY(refuse_idle_keys(&plan, question->mover));
    PAL_TRY(read_bounds(&plan, question));
    return read_options(&plan, question);
}

void pal_free_question(pal_question *question)
{
    if (question)
        free(question->q);
    free(question);
}
