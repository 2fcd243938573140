/* Making a tool of a definition. */
#include <stdlib.h>

#include "dynamics/drive.h"
#include "haptics/sketch.h"
#include "runtime/float_mode.h"

#define LEAST_REACH 0.05 /* m at the device, for the default springs of turning */

palpa_tool_def palpa_default_tool_def(void)
{
    return (palpa_tool_def){.size = sizeof(palpa_tool_def),
                            .device = {.pose = palpa_pose_at(0, 0, 0),
                                       .motion_scale = 1,
                                       .force_scale = 1,
                                       .max_force = 10,
                                       .stiffness = 500,
                                       .damping = 1.5},
                            .mass = 1e-5,
                            .jaw_stiffness = 0.5,
                            .max_jaw_torque = 0.05,
                            .grasp_angle = 0.05,
                            .shaft = {0, 0, 1}};
}

static palpa_status check_numbers(const palpa_tool_def *def)
{
    const palpa_haptic_device *d = &def->device;
    const struct {
        const char *name;
        double value, least, most;
    } settings[] = {{"motion_scale", d->motion_scale, 1e-6, 1e6},
                    {"force_scale", d->force_scale, 1e-6, 1e6},
                    {"max_force", d->max_force, 1e-6, 1e9},
                    {"stiffness", d->stiffness, 1e-3, 1e9},
                    {"damping", d->damping, 0, 1e6},
                    {"max_torque", d->max_torque, 0, 1e9},
                    {"angular_stiffness", d->angular_stiffness, 0, 1e9},
                    {"angular_damping", d->angular_damping, 0, 1e6},
                    {"mass", def->mass, 0, 1e3},
                    {"jaw_angle", def->jaw_angle, 0, 6.3},
                    {"jaw_stiffness", def->jaw_stiffness, 1e-9, 1e6},
                    {"max_jaw_torque", def->max_jaw_torque, 1e-9, 1e6},
                    {"grasp_angle", def->grasp_angle, 0, 3.2}};
    for (size_t i = 0; i < PAL_LENGTH(settings); i++)
        if (!(settings[i].value >= settings[i].least && settings[i].value <= settings[i].most))
            return PAL_REFUSE_BODY(def->body, "the tool's %s is %g, but must be from %g to %g",
                                   settings[i].name, settings[i].value, settings[i].least,
                                   settings[i].most);
    return pal_check_pose(d->pose, "the tool's device", pal_error(def->body->world->context));
}

static palpa_status take_line(const palpa_body *body, const char *what, const double point[3],
                              const double direction[3], pal_hinge *line)
{
    const double length = dvec_length(dvec_at(direction, 0));
    if (!dvec_is_finite(dvec_at(point, 0)) || !(length > 1e-100 && isfinite(length)))
        return PAL_REFUSE_BODY(
            body, "%s needs a finite point, and a finite direction other than zero", what);
    *line = (pal_hinge){dvec_at(point, 0), dvec_scale(dvec_at(direction, 0), 1 / length)};
    return PALPA_OK;
}

static palpa_status take_part(palpa_tool *tool, palpa_body *body, size_t part)
{
    const palpa_haptics *haptics = tool->haptics;
    const palpa_body *first = haptics->tool_count ? haptics->tools[0]->parts[0] : tool->def.body;
    if (body->world != haptics->world || body->scene != first->scene)
        return PAL_REFUSE(haptics->world->context,
                          "%s: all tools and their jaws must be in one scene of the haptics' world",
                          body->name);
    PAL_TRY(pal_refuse_driven(body, "it cannot be in another"));
    const bool is_linear = tool->def.model == PALPA_LINEAR_MODEL;
    if (body->type != (is_linear ? PALPA_RIGID : PALPA_KINEMATIC))
        return PAL_REFUSE_BODY(body, "a tool must be %s",
                               is_linear ? "a free rigid body under the linear model"
                                         : "a kinematic body under a penalty");
    if (body == tool->parts[0] || body == tool->parts[1])
        return PAL_REFUSE_BODY(body, "%s", "it is given twice for one tool");
    const palpa_pose seat = pal_compose_poses(pal_invert_pose(tool->def.body->pose), body->pose);
    const pal_transform placement = pal_pose_transform(seat);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const dvec point = pal_transform_point(&placement, dvec_at(body->rigid.points, v));
        tool->coupling.reach = fmax(tool->coupling.reach, dvec_length(point));
    }
    tool->parts[part] = body;
    tool->seats[part] = seat;
    return PALPA_OK;
}

static palpa_status take_parts(palpa_tool *tool)
{
    const palpa_tool_def *def = &tool->def;
    pal_coupling *c = &tool->coupling;
    PAL_TRY(take_part(tool, def->body, 0));
    if (def->model != PALPA_LINEAR_MODEL &&
        (def->jaws[0].body || def->jaws[1].body || def->has_trocar || def->has_weight))
        return PAL_REFUSE_BODY(def->body, "%s", "jaws, a trocar and weight need the linear model");
    for (const palpa_jaw *jaw = def->jaws; jaw < def->jaws + 2; jaw++) {
        if (!jaw->body)
            continue;
        PAL_TRY(take_part(tool, jaw->body, 1 + c->jaw_count));
        PAL_TRY(
            take_line(jaw->body, "a jaw's hinge", jaw->hinge, jaw->axis, c->hinges + c->jaw_count));
        c->jaw_count++;
    }
    pal_hinge shaft = {0};
    if (def->has_trocar)
        PAL_TRY(take_line(def->body, "a trocar's shaft", def->trocar, def->shaft, &shaft));
    c->has_trocar = def->has_trocar;
    c->trocar = shaft.point;
    c->shaft = shaft.axis;
    return PALPA_OK;
}

/* The scales keep power in proportion, so levers at the hand are the world's over the motion's. */
static void scale_springs(palpa_tool *tool)
{
    palpa_tool_def *def = &tool->def;
    palpa_haptic_device *d = &def->device;
    pal_coupling *c = &tool->coupling;
    const double reach = fmax(c->reach / d->motion_scale, LEAST_REACH);
    if (d->max_torque == 0)
        d->max_torque = d->max_force * reach;
    if (d->angular_stiffness == 0)
        d->angular_stiffness = d->stiffness * reach * reach;
    if (d->angular_damping == 0)
        d->angular_damping = d->damping * reach * reach;
    const double along = 1 / (d->force_scale * d->motion_scale);
    const double about = d->motion_scale / d->force_scale;
    c->moving =
        (pal_spring){d->stiffness * along, d->damping * along, d->max_force / d->force_scale};
    c->turning = (pal_spring){d->angular_stiffness * about, d->angular_damping * about,
                              d->max_torque * about};
    c->jaw =
        (pal_spring){def->jaw_stiffness * about * c->jaw_count, 0, def->max_jaw_torque * about};
    c->mass = def->mass * along;
    c->reach = reach * d->motion_scale;
    c->has_weight = def->has_weight;
    c->first_jaw_angle = def->jaw_angle;
    c->grasp_angle = def->grasp_angle;
}

static void weigh(palpa_tool *tool)
{
    double mass = 0;
    dvec moment = {0};
    for (size_t part = 0; part < 3 && tool->parts[part]; part++) {
        const palpa_body *body = tool->parts[part];
        const pal_transform seat = pal_pose_transform(tool->seats[part]);
        mass += body->soft.mass;
        moment = dvec_add(
            moment, dvec_scale(pal_transform_point(&seat, body->rigid.centre), body->soft.mass));
    }
    tool->member.weight = dvec_scale(dvec_at(tool->haptics->world->def.gravity, 0), mass);
    tool->member.load = dvec_scale(moment, 1 / mass);
}

static palpa_status make_tool(palpa_tool *tool)
{
    const palpa_tool_def *def = &tool->def;
    palpa_world *world = tool->haptics->world;
    PAL_TRY(take_parts(tool));
    PAL_TRY(check_numbers(def));
    scale_springs(tool);
    const bool is_linear = def->model == PALPA_LINEAR_MODEL;
    const pal_stance handle = pal_stance_of((palpa_handle){def->body->pose, def->jaw_angle});
    pal_member *member = &tool->member;
    *member = (pal_member){is_linear ? PAL_COUPLED : PAL_PROJECTED,
                           def->body->lineage,
                           &tool->coupling,
                           (uint32_t)tool->haptics->tool_count,
                           handle,
                           .stance = handle};
    if (def->has_weight)
        weigh(tool);
    if (is_linear) {
        PAL_TRY(pal_create_compliance(world, def->body->scene, &tool->compliance));
        PAL_TRY(pal_create_rig(&tool->coupling, tool->parts, &tool->rig));
    } else {
        PAL_TRY(pal_weigh_for_depth(tool));
        def->body->rigid.follows_handle = tool->is_kinematic = true;
    }
    member->stance.position =
        dvec_add(handle.position, dquat_apply(handle.rotation, member->centre));
    pal_start_ticker(&tool->ticker, member, handle);
    tool->sample = tool->ticker.samples[0];
    return PALPA_OK;
}

void pal_free_tool(palpa_tool *tool)
{
    if (tool->is_kinematic)
        tool->def.body->rigid.follows_handle = false;
    pal_destroy_rig(tool->rig);
    pal_destroy_compliance(tool->compliance);
    free(tool);
}

palpa_tool *pal_tool_with(const palpa_haptics *haptics, const palpa_body *body)
{
    for (size_t i = 0; i < haptics->tool_count; i++)
        for (size_t part = 0; part < 3; part++)
            if (haptics->tools[i]->parts[part] == body)
                return haptics->tools[i];
    return NULL;
}

palpa_status palpa_add_tool(palpa_haptics *haptics, const palpa_tool_def *def, palpa_tool **tool)
{
    if (tool)
        *tool = NULL;
    if (!haptics)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = haptics->world->context;
    PAL_TRY(pal_check_size(pal_error(context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_tool_def()"));
    if (!def->body)
        return PAL_REFUSE(context, "the tool's body is NULL");
    if ((unsigned)def->model > PALPA_GENERALIZED_PENALTY)
        return PAL_REFUSE(context, "the tool's model is %d, which is no palpa_haptic_model",
                          (int)def->model);
    if (haptics->tool_count == PALPA_MAX_TOOLS)
        return PAL_REFUSE(context, "there are %d tools already, which is the most",
                          PALPA_MAX_TOOLS);
    palpa_tool *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    made->haptics = haptics;
    made->def = *def;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, make_tool(made));
    if (status != PALPA_OK) {
        pal_free_tool(made);
        return status;
    }
    haptics->tools[haptics->tool_count] = made;
    haptics->tool_count++;
    if (tool)
        *tool = made;
    return PALPA_OK;
}

palpa_status palpa_read_tool_state(palpa_tool *tool, palpa_tool_state *state)
{
    if (!tool)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_size(pal_error(tool->haptics->world->context), state ? &state->size : NULL,
                           sizeof *state, "set state.size to sizeof state"));
    const pal_sample *sample = pal_newest_sample(&tool->ticker);
    *state = (palpa_tool_state){sizeof *state,
                                {pal_stance_pose(sample->handle), sample->handle.jaw},
                                pal_member_handle(sample->members),
                                sample->flags,
                                tool->rig && pal_rig_grasp(tool->rig).number != 0,
                                tool->contacts,
                                tool->models,
                                tool->model_ms};
    return PALPA_OK;
}
