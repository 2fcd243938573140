/* The simulation's side of the tools: aiming them before a step, and publishing models after it. */
#include <stdlib.h>

#include "haptics/sketch.h"
#include "runtime/clock.h"
#include "runtime/float_mode.h"

#define FIRST_STEP 0.03 /* s: assumed until one is taken */

palpa_status palpa_create_haptics(palpa_world *world, palpa_haptics **haptics)
{
    if (haptics)
        *haptics = NULL;
    if (!world || !haptics)
        return world ? PAL_REFUSE(world->context, "the place for the new haptics is NULL")
                     : PALPA_INVALID_ARGUMENT;
    palpa_haptics *made = calloc(1, sizeof *made);
    pal_sketch *sketch = calloc(1, sizeof *sketch);
    if (!made || !sketch) {
        free(made);
        free(sketch);
        return PAL_NO_MEMORY(pal_error(world->context));
    }
    made->world = world;
    made->sketch = sketch;
    made->step = FIRST_STEP;
    atomic_init(&made->tool_count, 0);
    *haptics = made;
    return PALPA_OK;
}

void palpa_destroy_haptics(palpa_haptics *haptics)
{
    if (!haptics)
        return;
    pal_free_partners(haptics);
    for (size_t i = 0; i < haptics->tool_count; i++)
        pal_free_tool(haptics->tools[i]);
    palpa_free_body_contacts(&haptics->sketch->borne);
    free(haptics->sketch);
    free(haptics);
}

/* The period is by the tick's clock, which a simulation that is too slow falls behind. After a
 * stall, it says nothing of the next. */
static void take_sample(palpa_tool *tool)
{
    const double before = tool->sample.time, step = tool->haptics->step;
    tool->sample = *pal_newest_sample(&tool->ticker);
    const double passed = tool->sample.time - before;
    tool->period = fmax(fmin(passed, 2 * tool->period), step);
}

static palpa_status aim(palpa_haptics *haptics, double dt)
{
    haptics->step = dt;
    for (size_t i = 0; i < haptics->tool_count; i++) {
        palpa_tool *tool = haptics->tools[i];
        take_sample(tool);
        const palpa_handle handle = {pal_stance_pose(tool->sample.handle), tool->sample.handle.jaw};
        PAL_TRY(tool->rig ? pal_aim_rig(tool->rig, handle, dt)
                          : palpa_move_body(tool->parts[0], handle.pose));
    }
    return PALPA_OK;
}

static palpa_status publish(palpa_haptics *haptics)
{
    double began = pal_now_ms();
    if (haptics->tool_count > 0)
        PAL_TRY(pal_list_partners(haptics));
    for (size_t i = 0; i < haptics->tool_count; i++) {
        palpa_tool *tool = haptics->tools[i];
        pal_sketch *sketch = haptics->sketch;
        if (tool->period == 0)
            take_sample(tool);
        pal_begin_sketch(sketch, tool);
        PAL_TRY(tool->rig ? pal_gather_contacts(sketch) : pal_gather_depths(sketch));
        PAL_TRY(pal_soften_contacts(sketch));
        tool->contacts = sketch->model->touch_count;
        pal_post(&tool->ticker.model_box);
        tool->models++;
        const double now = pal_now_ms();
        tool->model_ms += now - began;
        began = now;
    }
    return PALPA_OK;
}

palpa_status palpa_aim_tools(palpa_haptics *haptics, double dt)
{
    if (!haptics)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_step(haptics->world, dt));
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, aim(haptics, dt));
}

palpa_status palpa_publish_models(palpa_haptics *haptics, palpa_status stepped)
{
    if (!haptics)
        return PALPA_INVALID_ARGUMENT;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = stepped == PALPA_OK ? publish(haptics) : stepped;
    for (size_t i = 0; i < haptics->tool_count; i++)
        atomic_store(&haptics->tools[i]->ticker.has_failed, status != PALPA_OK);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_step_haptics(palpa_haptics *haptics, double dt)
{
    palpa_status status = palpa_aim_tools(haptics, dt);
    if (status == PALPA_OK)
        status = palpa_step_world(haptics->world, dt);
    return palpa_publish_models(haptics, status);
}

static palpa_status prepare(palpa_haptics *haptics)
{
    PAL_TRY(palpa_prepare_world(haptics->world));
    for (size_t i = 0; i < haptics->tool_count; i++) {
        palpa_tool *tool = haptics->tools[i];
        if (tool->compliance)
            PAL_TRY(pal_prepare_compliance(tool->compliance, PAL_HORIZON * haptics->step));
        take_sample(tool);
    }
    return PALPA_OK;
}

palpa_status palpa_prepare_haptics(palpa_haptics *haptics)
{
    if (!haptics)
        return PALPA_INVALID_ARGUMENT;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = palpa_publish_models(haptics, prepare(haptics));
    for (size_t i = 0; i < haptics->tool_count; i++)
        if (haptics->tools[i]->models == 1)
            haptics->tools[i]->model_ms = 0; /* that was one-off work */
    return pal_leave_default_mode(&callers, status);
}
