/* Which links may collide. */
#include <stdlib.h>

#include "articulation/robot_store.h"
#include "runtime/array.h"

static uint64_t key_of(uint32_t a, uint32_t b)
{
    return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}

static int compare_keys(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool holds(const pal_pair_set *set, uint32_t a, uint32_t b)
{
    const uint64_t key = key_of(a, b);
    return set->count && bsearch(&key, set->keys, set->count, sizeof key, compare_keys);
}

/* Two segments are excluded when every pair of their links is. */
static void exclude_segments(palpa_robot *robot)
{
    const pal_pair_set *links = &robot->store->excluded_links;
    pal_pair_set *whole = &robot->store->excluded_segments;
    size_t count = 0;
    for (size_t i = 0; i < links->count; i++) {
        const pal_seat *a = &robot->seats[links->keys[i] >> 32];
        const pal_seat *b = &robot->seats[(uint32_t)links->keys[i]];
        if (a->triangle_count && b->triangle_count &&
            (i == 0 || links->keys[i] != links->keys[i - 1]))
            whole->keys[count++] = key_of(a->segment, b->segment);
    }
    qsort(whole->keys, count, sizeof(uint64_t), compare_keys);
    for (size_t i = 0, end = 0; i < count; i = end) {
        const uint64_t key = whole->keys[i];
        while (end < count && whole->keys[end] == key)
            end++;
        if (end - i == (uint64_t)robot->segments[key >> 32].member_count *
                           robot->segments[(uint32_t)key].member_count)
            whole->keys[whole->count++] = key;
    }
}

palpa_status pal_copy_exclusions(palpa_robot *robot, palpa_error *error)
{
    palpa_robot_def *def = &robot->info.def;
    const size_t count = def->excluded.count;
    void *copy = NULL;
    PAL_TRY(
        pal_copy_host_array(def->excluded, 2, def->link_count, "excluded", "links", &copy, error));
    const uint32_t *pairs = pal_robot_keep(robot, copy);
    uint64_t *keys = pal_robot_room(robot, 2 * count, sizeof *keys);
    if (!pairs || !keys)
        return PAL_NO_MEMORY(error);
    def->excluded = palpa_indices(pairs, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(pairs[2 * i], pairs[2 * i + 1]);
    qsort(keys, count, sizeof *keys, compare_keys);
    robot->store->excluded_links = (pal_pair_set){keys, count};
    robot->store->excluded_segments = (pal_pair_set){keys + count, 0};
    exclude_segments(robot);
    return PALPA_OK;
}

bool pal_segments_collide(const palpa_robot *robot, uint32_t first, uint32_t second)
{
    const pal_segment *a = &robot->segments[first], *b = &robot->segments[second];
    return first != second && a->member_count && b->member_count && a->carrier != second &&
           b->carrier != first && !holds(&robot->store->excluded_segments, first, second);
}

bool pal_links_collide(const palpa_robot *robot, uint32_t first, uint32_t second)
{
    const pal_seat *a = &robot->seats[first], *b = &robot->seats[second];
    return a->triangle_count && b->triangle_count &&
           pal_segments_collide(robot, a->segment, b->segment) &&
           !holds(&robot->store->excluded_links, first, second);
}
