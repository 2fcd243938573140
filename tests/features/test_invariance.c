/* What must change no bit of a time or a gap: the order of the objects, of their triangles and of
 * their vertices, and a unit of length that is a power of two. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bodies.h"

enum {
    SWAPPED,
    REORDERED,
    RENUMBERED,
    SMALLER,
    LARGER,
    CHANGES
};

enum {
    DEFORMING,
    THICK,
    FLOAT64,
    TURNING,
    SCENES
};

static void make_scene(int scene, body two[2])
{
    two[0] = make_cloth(7, 0.1, 0.15, (uint64_t)scene);
    two[1] = make_confetti(40, 0.15, 0.25, 9);
    two[0].self = true;
    uint64_t seed = 5;
    for (size_t k = 0; k < 2; k++) {
        const palpa_pose from = random_pose(&seed, 0.1);
        two[k].wide = scene == FLOAT64;
        if (scene == FLOAT64)
            two[k] = shifted(two[k], XYZ(100.1, 0.2, -0.3));
        if (scene == TURNING)
            two[k] = posed(two[k], from, turned(from, from.position, 0.4, XYZ(0.1, 0, 0)));
    }
}

/* Last to first, and each from its next corner. */
static body reordered(body b)
{
    const uint32_t *old = b.triangles;
    b = scaled(b, 1);
    b.triangles = test_memory(3 * b.triangle_count, sizeof *old);
    for (size_t i = 0; i < 3 * b.triangle_count; i++)
        b.triangles[i] = old[3 * (b.triangle_count - 1 - i / 3) + (i + i / 3) % 3];
    return b;
}

/* Last to first. */
static body renumbered(body old)
{
    body b = scaled(old, 1);
    b.triangles = test_memory(3 * b.triangle_count, sizeof *b.triangles);
    for (size_t i = 0; i < 3 * b.triangle_count; i++)
        b.triangles[i] = (uint32_t)b.vertex_count - 1 - old.triangles[i];
    for (size_t i = 0; i < 3 * b.vertex_count; i++) {
        b.start[i] = old.start[3 * (b.vertex_count - 1 - i / 3) + i % 3];
        b.end[i] = old.end[3 * (b.vertex_count - 1 - i / 3) + i % 3];
    }
    return b;
}

static double unit_of(int change)
{
    return change == SMALLER ? 0x1p-10 : change == LARGER ? 0x1p10 : 1;
}

static void make_changed(int change, const body two[2], body changed[2])
{
    for (size_t k = 0; k < 2; k++)
        changed[k] = change == SWAPPED      ? two[1 - k]
                     : change == REORDERED  ? reordered(two[k])
                     : change == RENUMBERED ? renumbered(two[k])
                                            : scaled(two[k], unit_of(change));
}

/* A pair in words that no change affects. */
typedef struct entry {
    uint32_t sides[2][3]; /* 0, or a name for each vertex */
    float value;
} entry;

static int compare_names(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t));
}

static int compare_sides(const void *a, const void *b)
{
    return memcmp(a, b, 3 * sizeof(uint32_t));
}

static int compare_entries(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(entry));
}

static uint32_t name_of(const body two[2], int change, uint32_t object, uint32_t vertex)
{
    if (vertex == PALPA_NO_VERTEX)
        return 0;
    const uint32_t last = (uint32_t)two[object].vertex_count - 1;
    return 1 + 2 * (change == RENUMBERED ? last - vertex : vertex) + (object ^ (change == SWAPPED));
}

static void sort_entries(entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t side = 0; side < 2; side++)
            qsort(entries[i].sides[side], 3, sizeof(uint32_t), compare_names);
        qsort(entries[i].sides, 2, 3 * sizeof(uint32_t), compare_sides);
    }
    qsort(entries, count, sizeof *entries, compare_entries);
}

static entry *list_impacts(const body two[2], int change, double length, size_t *count)
{
    const palpa_impacts found = impacts_of(two, 2, length * unit_of(change));
    *count = found.hit_count + found.resting_count;
    entry *entries = test_memory(*count, sizeof *entries);
    for (size_t i = 0; i < *count; i++) {
        const palpa_impact *p =
            i < found.hit_count ? &found.hits[i] : &found.resting[i - found.hit_count];
        const size_t split = p->kind == PALPA_VERTEX_FACE ? 1 : 2;
        for (size_t k = 0; k < 4; k++)
            entries[i].sides[k >= split][k >= split ? k - split : k] =
                name_of(two, change, p->objects[k >= split], p->vertices[k]);
        entries[i].value = p->time;
    }
    return entries;
}

static entry *list_contacts(const body two[2], int change, double length, size_t *count)
{
    const palpa_contacts found = contacts_of(two, 2, (length + 0.04) * unit_of(change));
    entry *entries = test_memory(*count = found.count, sizeof *entries);
    for (size_t i = 0; i < *count; i++) {
        const palpa_contact *c = &found.contacts[i];
        for (size_t k = 0; k < 6; k++)
            entries[i].sides[k / 3][k % 3] =
                name_of(two, change, c->objects[k / 3], c->vertices[k / 3][k % 3]);
        entries[i].value = (float)(c->gap / unit_of(change));
    }
    return entries;
}

static void check_changes(int scene, entry *(*list)(const body *, int, double, size_t *))
{
    static const char *const names[] = {"swapped", "reordered", "renumbered", "smaller", "larger"};
    const double length = scene == THICK ? 0.015625 : 0;
    body two[2], changed[2];
    make_scene(scene, two);
    size_t count, changed_count;
    entry *expected = list(two, CHANGES, length, &count);
    sort_entries(expected, count);
    ck_assert_uint_gt(count, 100);
    for (int change = 0; change < CHANGES; change++) {
        make_changed(change, two, changed);
        entry *found = list(changed, change, length, &changed_count);
        sort_entries(found, changed_count);
        ck_assert_msg(changed_count == count, "%s: %zu pairs for %zu", names[change], changed_count,
                      count);
        for (size_t i = 0; i < count; i++)
            if (compare_entries(&found[i], &expected[i]) != 0)
                ck_abort_msg("%s: %a for %a", names[change], found[i].value, expected[i].value);
    }
}

START_TEST(impacts_keep_their_times)
{
    check_changes(_i, list_impacts);
}
END_TEST

START_TEST(contacts_keep_their_gaps)
{
    check_changes(_i, list_contacts);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_body_group(suite, "invariance");
    tcase_add_loop_test(group, impacts_keep_their_times, 0, SCENES);
    tcase_add_loop_test(group, contacts_keep_their_gaps, 0, SCENES);
}
