#include <string.h>
#include <xxhash.h>

#include "articulation/robot_store.h"
#include "geometry/hash.h"

static const char **name_of(palpa_link_def *link, bool of_joint)
{
    return of_joint ? &link->joint.name : &link->name;
}

/* Where the name is, or would go. */
static uint32_t *slot_of(const pal_robot_store *store, bool of_joint, const char *name)
{
    uint32_t *table = store->named[of_joint];
    for (size_t i = XXH3_64bits(name, strlen(name));; i++) {
        uint32_t *slot = &table[i & (store->slot_count - 1)];
        if (*slot == PALPA_NO_LINK || strcmp(*name_of(&store->links[*slot], of_joint), name) == 0)
            return slot;
    }
}

static size_t size_of(const char *name)
{
    return name ? strlen(name) + 1 : 0;
}

/* Returns where the next one goes. */
static char *copy_name(char *to, const char **name)
{
    const size_t size = size_of(*name);
    if (size)
        *name = memcpy(to, *name, size);
    return to + size;
}

static palpa_status copy_names(palpa_robot *robot, bool of_joint, palpa_error *error)
{
    pal_robot_store *store = robot->store;
    const size_t count = robot->info.def.link_count;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += size_of(*name_of(&store->links[i], of_joint));
    char *text = pal_robot_room(robot, bytes, 1);
    store->named[of_joint] = pal_robot_room(robot, store->slot_count, sizeof(uint32_t));
    if (!text || !store->named[of_joint])
        return PAL_NO_MEMORY(error);
    memset(store->named[of_joint], 0xff, store->slot_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++) {
        const char **name = name_of(&store->links[i], of_joint);
        if (!*name)
            continue;
        text = copy_name(text, name);
        uint32_t *slot = slot_of(store, of_joint, *name);
        if (*slot != PALPA_NO_LINK)
            return PAL_REFUSE_ROBOT(error, "%slinks %u and %u are both named \"%s\"; rename one",
                                    of_joint ? "the joints of " : "", *slot, i, *name);
        *slot = i;
    }
    return PALPA_OK;
}

palpa_status pal_copy_robot_names(palpa_robot *robot, palpa_error *error)
{
    char *text = pal_robot_room(robot, size_of(robot->info.def.name), 1);
    if (!text)
        return PAL_NO_MEMORY(error);
    copy_name(text, &robot->info.def.name);
    robot->store->slot_count = pal_table_size(robot->info.def.link_count);
    PAL_TRY(copy_names(robot, false, error));
    return copy_names(robot, true, error);
}

uint32_t palpa_find_link(const palpa_robot *robot, const char *name)
{
    return robot && name ? *slot_of(robot->store, false, name) : PALPA_NO_LINK;
}

uint32_t palpa_find_joint(const palpa_robot *robot, const char *name)
{
    return robot && name ? *slot_of(robot->store, true, name) : PALPA_NO_LINK;
}

pal_label pal_link_label(const palpa_robot *robot, uint32_t link)
{
    pal_label label;
    const char *name = robot->info.def.links[link].name;
    if (name)
        snprintf(label.text, sizeof label.text, "link \"%.120s\"", name);
    else
        snprintf(label.text, sizeof label.text, "link %u", link);
    return label;
}

pal_label pal_joint_label(const palpa_robot *robot, uint32_t link)
{
    pal_label label;
    const char *name = robot->info.def.links[link].joint.name;
    if (name)
        snprintf(label.text, sizeof label.text, "joint \"%.120s\"", name);
    else
        snprintf(label.text, sizeof label.text, "the joint of %.140s",
                 pal_link_label(robot, link).text);
    return label;
}
