#include <stdlib.h>
#include <string.h>

#include "articulation/robot_store.h"
#include "runtime/float_mode.h"

palpa_link_def palpa_default_link_def(void)
{
    return (palpa_link_def){.parent = PALPA_NO_LINK,
                            .joint = {.origin = {.rotation = {1, 0, 0, 0}},
                                      .axis = {1, 0, 0},
                                      .lower = -INFINITY,
                                      .upper = INFINITY,
                                      .max_effort = INFINITY,
                                      .max_speed = INFINITY,
                                      .mimics = PALPA_NO_LINK,
                                      .multiplier = 1}};
}

palpa_robot_def palpa_default_robot_def(void)
{
    return (palpa_robot_def){.size = sizeof(palpa_robot_def)};
}

void *pal_robot_keep(palpa_robot *robot, void *block)
{
    pal_robot_store *store = robot->store;
    if (store->block_count == store->block_room) {
        const size_t room = 2 * store->block_room + 32;
        void **blocks = realloc(store->blocks, room * sizeof *blocks);
        if (!blocks) {
            free(block);
            return NULL;
        }
        store->blocks = blocks;
        store->block_room = room;
    }
    return store->blocks[store->block_count++] = block;
}

void *pal_robot_room(palpa_robot *robot, size_t count, size_t size)
{
    return pal_robot_keep(robot, calloc(count + 1, size));
}

static palpa_status build(palpa_robot *robot, const palpa_robot_def *def, palpa_error *error)
{
    if (!def->links || def->link_count == 0 || def->link_count > PALPA_MAX_LINKS)
        return PAL_REFUSE_ROBOT(error, "it has %zu links, but needs from 1 to %d",
                                def->links ? def->link_count : 0, PALPA_MAX_LINKS);
    if (!(def->density >= 0 && def->density <= 1e30))
        return PAL_REFUSE_ROBOT(error,
                                "density is %g kg/m^3, but must be finite and not negative; "
                                "aluminium has 2700",
                                def->density);
    palpa_link_def *links = pal_robot_room(robot, def->link_count, sizeof *links);
    if (!links)
        return PAL_NO_MEMORY(error);
    memcpy(links, def->links, def->link_count * sizeof *links);
    robot->info.def = *def;
    robot->info.def.links = robot->store->links = links;

    PAL_TRY(pal_copy_robot_names(robot, error));
    for (uint32_t link = 0; link < def->link_count; link++)
        PAL_TRY(pal_check_link(robot, link, error));
    PAL_TRY(pal_copy_link_surfaces(robot, error));
    PAL_TRY(pal_make_segments(robot, error));
    PAL_TRY(pal_join_surfaces(robot, error));
    return pal_copy_exclusions(robot, error);
}

palpa_status palpa_create_robot(const palpa_robot_def *def, palpa_robot **robot, palpa_error *error)
{
    if (!robot)
        return PAL_REFUSE_ROBOT(error, "the place for the new robot is NULL");
    *robot = NULL;
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_robot_def()"));
    palpa_robot *made = calloc(1, sizeof *made);
    if (!made || !(made->store = calloc(1, sizeof *made->store))) {
        free(made);
        return PAL_NO_MEMORY(error);
    }
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, build(made, def, error));
    if (status == PALPA_OK) {
        *robot = made;
        return status;
    }
    palpa_destroy_robot(made);
    if (error)
        pal_set_message(error, "%s: %s", def->name ? def->name : "robot", error->message);
    return status;
}

void palpa_destroy_robot(palpa_robot *robot)
{
    if (!robot)
        return;
    for (size_t i = 0; i < robot->store->block_count; i++)
        free(robot->store->blocks[i]);
    free(robot->store->blocks);
    free(robot->store);
    free(robot);
}

const palpa_robot_info *palpa_describe_robot(const palpa_robot *robot)
{
    return robot ? &robot->info : NULL;
}

palpa_status pal_check_masses(const palpa_robot *robot, palpa_error *error)
{
    /* A joint that moves no mass has a leaf beyond it with none. */
    for (uint32_t s = 0; s < robot->segment_count; s++) {
        const pal_segment *segment = &robot->segments[s];
        if (segment->type != PALPA_FIXED_JOINT && segment->end == s + 1 && segment->mass == 0)
            return PAL_REFUSE_ROBOT(
                error,
                "%s: %s moves but has no mass; give it one, or weigh such links by their shapes "
                "with a density",
                robot->info.def.name ? robot->info.def.name : "robot",
                pal_link_label(robot, segment->link).text);
    }
    return PALPA_OK;
}
