#include "support/cullings.h"

#include <math.h>
#include <string.h>

static const palpa_culling cullings[2] = {PALPA_BOXES, PALPA_CHROMATIC};

static void assert_same(const question *q, const char *what, const void *by_boxes, size_t box_count,
                        const void *by_colours, size_t count, size_t size, size_t compared)
{
    size_t i = 0;
    while (i < count && i < box_count &&
           memcmp((const char *)by_boxes + i * size, (const char *)by_colours + i * size,
                  compared) == 0)
        i++;
    ck_assert_msg(
        i == count && i == box_count,
        "%s at resolution %u: %zu by boxes and %zu by colours, which differ from item %zu", what,
        q->def.resolution, box_count, count, i);
}

/* Right after a query that lists all it finds. */
static palpa_chromatic_report check_report(const question *q, size_t found, bool a_test_a_pair)
{
    const palpa_chromatic_report report = *palpa_describe_chromatic(q->collider);
    const palpa_stage_report *stages = report.stages, *left = &stages[PALPA_VISIBILITY_STAGE];
    size_t colours = 0;
    for (size_t i = 0; i < q->count && q->def.culling == PALPA_CHROMATIC; i++) {
        size_t own = 0;
        ASSERT_OK(test_context(),
                  palpa_color_triangles(q->objects[i].mesh, (palpa_array){0}, &own));
        colours = own > colours ? own : colours;
    }
    ck_assert_uint_eq(report.colors, colours);
    for (size_t i = 0; i < PALPA_STAGES; i++) {
        ck_assert(isfinite(stages[i].ms) && stages[i].ms >= 0);
        ck_assert(colours || (!stages[i].pairs && !stages[i].tests));
        ck_assert(q->def.culling == PALPA_CHROMATIC || stages[i].ms == 0);
        ck_assert(!a_test_a_pair || stages[i].tests == stages[i].pairs);
    }
    ck_assert_uint_le(left->pairs, stages[PALPA_BOX_STAGE].pairs);
    ck_assert_uint_le(left->tests, stages[PALPA_BOX_STAGE].tests);
    ck_assert_uint_eq(stages[PALPA_STRANGER_STAGE].pairs, left->pairs);
    ck_assert_uint_le(stages[PALPA_STRANGER_STAGE].tests, left->tests);
    if (colours)
        ck_assert_uint_le(found,
                          stages[PALPA_STRANGER_STAGE].tests + stages[PALPA_NEIGHBOR_STAGE].tests);
    return report;
}

agreement compare_intersections_of(question q)
{
    palpa_context *context = test_context();
    palpa_intersections lists[2] = {{0}};
    palpa_segments segments[2] = {{0}};
    agreement result;
    for (int k = 0; k < 2; k++) {
        q.def.culling = cullings[k];
        ASSERT_OK(context,
                  palpa_find_intersections(q.collider, q.objects, q.count, &q.def, &lists[k]));
        result = (agreement){lists[k].count, check_report(&q, lists[k].count, true)};
        ASSERT_OK(context,
                  palpa_find_segments(q.collider, q.objects, q.count, &q.def, &segments[k]));
    }
    assert_same(&q, "pairs", lists[0].pairs, lists[0].count, lists[1].pairs, lists[1].count,
                sizeof(palpa_intersection), sizeof(palpa_intersection));
    assert_same(&q, "segments", segments[0].segments, segments[0].count, segments[1].segments,
                segments[1].count, sizeof(palpa_segment),
                offsetof(palpa_segment, area) + sizeof(bool));
    bool touching = false;
    ASSERT_OK(context, palpa_any_intersection(q.collider, q.objects, q.count, &q.def, &touching));
    ck_assert(touching == (result.found > 0));
    for (int k = 0; k < 2; k++) {
        palpa_free_intersections(&lists[k]);
        palpa_free_segments(&segments[k]);
    }
    return result;
}

agreement compare_impacts_of(question q)
{
    palpa_context *context = test_context();
    palpa_impacts lists[2] = {{0}};
    palpa_impact first[2];
    agreement result;
    for (int k = 0; k < 2; k++) {
        q.def.culling = cullings[k];
        ASSERT_OK(context, palpa_find_impacts(q.collider, q.objects, q.count, &q.def, &lists[k]));
        result = (agreement){lists[k].hit_count + lists[k].resting_count,
                             check_report(&q, lists[k].hit_count, false)};
        ASSERT_OK(context,
                  palpa_find_first_impact(q.collider, q.objects, q.count, &q.def, &first[k]));
    }
    const size_t size = sizeof(palpa_impact);
    assert_same(&q, "hits", lists[0].hits, lists[0].hit_count, lists[1].hits, lists[1].hit_count,
                size, size);
    assert_same(&q, "resting pairs", lists[0].resting, lists[0].resting_count, lists[1].resting,
                lists[1].resting_count, size, size);
    assert_same(&q, "first hits", &first[0], isfinite(first[0].time) ? 1 : 0, &first[1],
                isfinite(first[1].time) ? 1 : 0, size, size);
    ck_assert(lists[0].first_time == lists[1].first_time);
    palpa_free_impacts(&lists[0]);
    palpa_free_impacts(&lists[1]);
    return result;
}

agreement compare_contacts_of(question q, double distance)
{
    palpa_contacts lists[2] = {{0}};
    agreement result;
    for (int k = 0; k < 2; k++) {
        q.def.culling = cullings[k];
        ASSERT_OK(test_context(),
                  palpa_find_contacts(q.collider, q.objects, q.count, distance, &q.def, &lists[k]));
        /* An edge through a face is no elementary test. */
        size_t near = 0;
        for (size_t i = 0; i < lists[k].count; i++)
            near += lists[k].contacts[i].kind != PALPA_EDGE_FACE;
        result = (agreement){lists[k].count, check_report(&q, near, false)};
    }
    assert_same(&q, "contacts", lists[0].contacts, lists[0].count, lists[1].contacts,
                lists[1].count, sizeof(palpa_contact), sizeof(palpa_contact));
    palpa_free_contacts(&lists[0]);
    palpa_free_contacts(&lists[1]);
    return result;
}
