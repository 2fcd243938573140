/* Turns the meetings of features into few planes, none of which stands in free space. */
#include <stdlib.h>
#include <string.h>

#include "haptics/meeting.h"

enum {
    MOST_LEADERS = 48
};

/* A local minimum, and its point on side 0. */
typedef struct leader {
    dvec normal, points[2];
    double gap;
} leader;

/* Two meetings of the same vertices are alike, so the order is the same with any qsort(). */
static int by_gap(const void *left, const void *right)
{
    const pal_approach *a = left, *b = right;
    if (a->gap != b->gap)
        return a->gap < b->gap ? -1 : 1;
    for (int side = 0; side < 2; side++)
        for (int k = 0; k < 3; k++)
            if (a->side[side].vertex[k] != b->side[side].vertex[k])
                return a->side[side].vertex[k] < b->side[side].vertex[k] ? -1 : 1;
    const double order = dvec_dot(dvec_sub(a->normal, b->normal), (dvec){1, 0.1, 0.01});
    if (order != 0)
        return order < 0 ? -1 : 1;
    return ((const pal_meeting *)right)->is_minimum - ((const pal_meeting *)left)->is_minimum;
}

void pal_sort_meetings(pal_meeting *meetings, size_t count)
{
    qsort(meetings, count, sizeof *meetings, by_gap);
}

/* Whether each side's whole feature is behind that side's plane of the leader. */
static bool is_behind(const pal_search *search, const leader *l, const pal_meeting *meeting)
{
    for (int side = 1; side >= 0; side--) {
        const uint32_t *vertex = meeting->approach.side[side].vertex;
        for (int k = 0; k < 3 && vertex[k] != PALPA_NO_VERTEX; k++) {
            const dvec own = dvec_at(search->skins[side]->points, vertex[k]);
            const dvec offset =
                side ? dvec_sub(own, l->points[1])
                     : dvec_sub(l->points[0], pal_transform_point(&search->place, own));
            const double height = dvec_dot(offset, l->normal) - pal_rounding_at(own);
            if (height > 0 && height * height > 4 * PAL_FLAT * PAL_FLAT * dvec_dot(offset, offset))
                return false;
        }
    }
    return true;
}

/* No shift closes a meeting behind the leader before the leader itself, so its own plane could only
 * be a ghost: a seam, a rim ahead, the flank of a bump. It is there to stop a turn, which it does
 * as well with the leader's normal. Returns whether it is still wanted. */
static bool follow(const pal_search *search, const leader *l, pal_meeting *meeting)
{
    pal_approach *a = &meeting->approach;
    const dvec point = pal_tool_point(search, meeting), arm = dvec_sub(point, l->points[0]);
    const double gap = dvec_dot(dvec_sub(point, a->side[1].local), l->normal);
    if (gap < 0 || gap - l->gap > search->turn * dvec_length(arm) + 1e-8)
        return false;
    if (dvec_dot(a->normal, l->normal) > 0.7) {
        a->normal = l->normal, a->gap = gap;
        meeting->is_minimum = false;
        return true;
    }
    /* A wall that a turn may reach, unless it is part of a flat. */
    const double level = 4 * PAL_FLAT * (dvec_length(arm) + a->gap) +
                         pal_rounding_at(a->side[0].local) + pal_rounding_at(a->side[1].local);
    return meeting->is_minimum && dvec_dot(arm, l->normal) > level &&
           dvec_dot(dvec_sub(l->points[1], a->side[1].local), l->normal) > level;
}

size_t pal_align_meetings(const pal_search *search, pal_meeting *meetings, size_t count)
{
    leader leaders[MOST_LEADERS];
    size_t leader_count = 0, kept = 0;
    pal_sort_meetings(meetings, count);
    for (size_t i = 0; i < count; i++) {
        pal_meeting meeting = meetings[i];
        size_t k = 0;
        while (k < leader_count && !is_behind(search, &leaders[k], &meeting))
            k++;
        if (k < leader_count) {
            if (!follow(search, &leaders[k], &meeting))
                continue;
        } else if (meeting.is_minimum && leader_count < MOST_LEADERS) {
            const pal_approach *a = &meeting.approach;
            leaders[leader_count++] =
                (leader){a->normal, {pal_tool_point(search, &meeting), a->side[1].local}, a->gap};
        }
        meetings[kept++] = meeting;
    }
    return kept;
}

/* One for each feature of side 1, or for a face one for each corner of side 0. */
static size_t choose_nearest(pal_meeting *meetings, size_t count, size_t room)
{
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < room; i++) {
        const pal_site *site = meetings[i].approach.side;
        bool is_new = true;
        for (size_t j = 0; j < kept && is_new; j++) {
            const pal_site *other = meetings[j].approach.side;
            is_new =
                memcmp(site[1].vertex, other[1].vertex, sizeof site->vertex) != 0 ||
                (site[1].vertex[1] != PALPA_NO_VERTEX && site[0].vertex[0] != other[0].vertex[0]);
        }
        if (is_new)
            meetings[kept++] = meetings[i];
    }
    return kept;
}

/* Each time takes the meeting that differs most from those taken, for how near it is. Drops those
 * that no motion within range closes before one that was taken. */
static size_t choose_spanning(const pal_search *search, pal_meeting *meetings, size_t count,
                              size_t room)
{
    pal_gap_row *rows = search->space->rows;
    const dvec pivot = pal_tool_point(search, meetings);
    const double overlap = search->range / 500 + 1e-12, turn = fmax(search->turn, 0.05);
    for (size_t i = 0; i < count; i++) {
        const pal_approach *a = &meetings[i].approach;
        const dvec arm = dvec_sub(pal_tool_point(search, &meetings[i]), pivot);
        const double far = a->gap - meetings->approach.gap + search->range / 50;
        rows[i] = (pal_gap_row){dvec_scale(a->normal, search->range),
                                dvec_scale(dvec_cross(arm, a->normal), turn), a->gap,
                                1 / (far * far), INFINITY};
    }
    size_t kept = 0;
    for (size_t next = 0; kept < room && kept < count;) {
        const pal_meeting chosen = meetings[next];
        const pal_gap_row last = rows[next];
        meetings[next] = meetings[kept], rows[next] = rows[kept];
        meetings[kept++] = chosen;
        next = kept;
        for (size_t i = kept; i < count;) {
            const dvec shift = dvec_sub(rows[i].shift, last.shift);
            const dvec spin = dvec_sub(rows[i].turn, last.turn);
            const double lead = (rows[i].gap > last.gap ? rows[i].gap - last.gap : 0) + overlap;
            const double apart = dvec_dot(shift, shift) + dvec_dot(spin, spin);
            if (apart <= lead * lead) {
                meetings[i] = meetings[--count], rows[i] = rows[count];
                continue;
            }
            const double need = apart * rows[i].weight;
            rows[i].need = need < rows[i].need ? need : rows[i].need;
            next = rows[i].need > rows[next].need ? i : next;
            i++;
        }
    }
    pal_sort_meetings(meetings, kept);
    return kept;
}

size_t pal_choose_meetings(const pal_search *search, pal_meeting *meetings, size_t count,
                           size_t room)
{
    if (count == 0)
        return 0;
    pal_sort_meetings(meetings, count);
    return search->is_soft ? choose_nearest(meetings, count, room)
                           : choose_spanning(search, meetings, count, room);
}

void pal_add_meeting(pal_search *search, const pal_meeting *meeting)
{
    pal_meeting *found = search->space->found;
    if (search->count == PAL_MOST_MEETINGS) {
        if (!search->is_soft)
            search->count = pal_align_meetings(search, found, search->count);
        search->count = pal_choose_meetings(search, found, search->count, search->room);
    }
    found[search->count++] = *meeting;
    search->least_gap = fmin(search->least_gap, meeting->approach.gap);
}
