/* Gathers planes where the tool is, and where its travel takes it. */
#include "haptics/meeting.h"

/* The widest gap that counts as closed. The simulation's contacts keep one of up to 0.1 mm. */
static double closed_gap(const pal_search *search, dvec travel)
{
    return fmax(dvec_length(travel) / 50, fmin(1.2e-4, search->range / 10));
}

static void run(pal_search *search)
{
    search->count = 0, search->least_gap = INFINITY;
    if (search->is_soft)
        pal_search_soft(search);
    else
        pal_search_rigid(search);
}

static pal_search shifted(const pal_search *start, dvec shift)
{
    pal_search search = *start;
    search.place.shift = dvec_add(search.place.shift, shift);
    search.back = pal_invert_rigid(search.place);
    return search;
}

/* Writes the meetings of side 0 after a shift, with the gaps that their planes have before it. */
static size_t gather(const pal_search *start, dvec shift, pal_meeting *to)
{
    pal_search search = shifted(start, shift);
    run(&search);
    pal_meeting *found = search.space->found;
    if (!search.is_soft)
        search.count = pal_align_meetings(&search, found, search.count);
    const size_t count = pal_choose_meetings(&search, found, search.count, search.room);
    for (size_t i = 0; i < count; i++) {
        to[i] = found[i];
        to[i].approach.gap -= dvec_dot(shift, found[i].approach.normal);
    }
    return count;
}

static void measure_gap(const pal_search *search, pal_meeting *meeting)
{
    pal_approach *a = &meeting->approach;
    a->gap = dvec_dot(dvec_sub(pal_tool_point(search, meeting), a->side[1].local), a->normal);
}

/* What the closed contacts leave of the travel. */
static dvec slide(const pal_meeting *meetings, size_t count, dvec travel, double closed)
{
    for (int round = 0; round < 16; round++)
        for (size_t i = 0; i < count && meetings[i].approach.gap < closed; i++) {
            const dvec normal = meetings[i].approach.normal;
            travel = pal_along(travel, normal, fmax(-dvec_dot(travel, normal), 0));
        }
    return travel;
}

/* The share of the path that is free. It ends a little before a hit, so that a gap remains. */
static double sweep(const pal_search *start, dvec shift, dvec path, pal_meeting *hit)
{
    pal_search search = shifted(start, shift);
    search.is_sweep = true, search.path = path, search.time = 1;
    run(&search);
    *hit = search.hit;
    return search.time < 1 ? 0.999 * search.time : 1;
}

/* Drops the planes that cut a free path, save those nearer than `spared`. Where the first was
 * dropped, *crossing becomes the share of the path at which it cuts. */
static size_t drop_ghosts(pal_meeting *meetings, size_t count, dvec path, double spared,
                          double *crossing)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const double gap = meetings[i].approach.gap;
        const double end = gap + dvec_dot(meetings[i].approach.normal, path);
        if (gap >= 0 && (end >= 0 || gap < spared))
            meetings[kept++] = meetings[i];
        else if (kept == i && gap != end)
            *crossing = gap / (gap - end);
    }
    return kept;
}

/* Planes from beside an obstacle, turned where need be to run along the path. */
static size_t gather_beside(const pal_search *search, dvec path, double share, pal_meeting *to)
{
    const size_t count = gather(search, dvec_scale(path, share), to);
    const dvec way = dvec_direction(path);
    for (size_t i = 0; i < count; i++) {
        pal_approach *a = &to[i].approach;
        const double slope = dvec_dot(a->normal, way);
        if (fabs(slope) > 0.5 || (a->gap >= 0 && a->gap + dvec_dot(a->normal, path) >= 0))
            continue;
        a->normal = dvec_direction(pal_along(a->normal, way, -slope));
        measure_gap(search, &to[i]);
    }
    return drop_ghosts(to, count, path, 0, &share);
}

/* Slides on from hit to hit, as up the facets of a bowl, and returns their number. Cuts *path at
 * the first. */
static size_t follow_path(const pal_search *search, const pal_meeting *meetings, size_t count,
                          double closed, dvec *path, pal_meeting *hits)
{
    dvec shift = {0, 0, 0}, rest = *path;
    size_t hit_count = 0;
    while (hit_count < (search->is_soft ? 1 : PAL_MOST_HITS)) {
        const double share = sweep(search, shift, rest, &hits[hit_count]);
        if (share == 1)
            break;
        shift = pal_along(shift, rest, share);
        if (hit_count == 0)
            *path = shift;
        measure_gap(search, &hits[hit_count++]);
        rest = slide(meetings, count, dvec_scale(rest, 1 - share), closed);
        rest = slide(hits, hit_count, rest, INFINITY);
        if (dvec_length(rest) < closed)
            break;
    }
    return hit_count;
}

/* Revises the first `count` meetings for the travel, and returns their new number. */
static size_t look_ahead(const pal_search *search, dvec travel, pal_meeting *kept, size_t count)
{
    const double closed = closed_gap(search, travel);
    dvec path = slide(kept, count, travel, closed);
    if (!(dvec_length(path) > search->range / 1000))
        return count;
    pal_meeting hits[PAL_MOST_HITS];
    const size_t hit_count = follow_path(search, kept, count, closed, &path, hits);

    double enters = -1, leaves = -1;
    count = drop_ghosts(kept, count, path, closed, &enters);
    /* The foot of a ramp is not a local minimum from anywhere on the way. */
    for (size_t i = 0; i < hit_count; i++) {
        const pal_approach *a = &hits[i].approach;
        if (a->gap >= fmax(-dvec_dot(a->normal, path), 0))
            kept[count++] = hits[i];
    }
    if ((hit_count == 0 && enters < 0) || dvec_length(path) < closed)
        return count;
    count += drop_ghosts(kept + count, gather(search, path, kept + count), path, 0, &leaves);
    /* An obstacle is passed between the planes of its near side and its far side. */
    if (enters >= 0 && leaves >= 0)
        count += gather_beside(search, path, fmin((enters + leaves) / 2, 1), kept + count);
    return count;
}

/* `travel` is in side 1's coordinates. */
static size_t find(const pal_search *search, dvec travel, pal_meeting *kept)
{
    const dvec here = {0, 0, 0};
    if (!(dvec_length(travel) > search->range / 1000))
        return gather(search, here, kept);
    pal_search each = *search;
    if (search->is_soft) {
        /* What is ahead of a tool in a dent is meant to be hit. */
        each.range = closed_gap(search, travel), each.room = 1, each.is_hasty = true;
        if (gather(&each, here, kept) > 0)
            return gather(search, here, kept);
        /* The nearest are kept, so each place along the path needs a share of its own. */
        each.range = search->range, each.room = (search->room + 2) / 3, each.is_hasty = false;
    }
    const size_t count = look_ahead(&each, travel, kept, gather(&each, here, kept));
    return pal_choose_meetings(search, kept, count, search->room);
}

size_t pal_find_approaches(const pal_approach_query *query, pal_approach *found, size_t room)
{
    const pal_skin *tool = query->skins[0], *body = query->skins[1];
    if (!tool->trees[PAL_FACES].count || !body->trees[PAL_FACES].count || !(query->range > 0))
        return 0;
    const pal_transform own = pal_pose_transform(query->poses[0]);
    const pal_transform out = pal_pose_transform(query->poses[1]), in = pal_invert_rigid(out);
    const pal_transform axes = pal_invert_rigid(own);
    room = room < PAL_MOST_KEPT ? room : PAL_MOST_KEPT;
    pal_search search = {.skins = {tool, body},
                         .range = query->range,
                         .turn = fmin(fmax(query->turn, 0), 0.9),
                         .room = room,
                         .is_soft = query->is_soft || body->is_deformed,
                         .space = tool->space};
    for (int k = 0; k < 3; k++)
        search.place.rows[k] = pal_transform_vector(&axes, in.rows[k]);
    search.place.shift = pal_transform_vector(&in, dvec_sub(own.shift, out.shift));
    search.back = pal_invert_rigid(search.place);
    if (!dvec_is_finite(search.back.shift))
        return 0;

    pal_meeting *kept = search.space->kept;
    const double share = query->range / fmax(dvec_length(query->travel), query->range);
    size_t count = find(&search, pal_transform_vector(&in, dvec_scale(query->travel, share)), kept);
    while (count > 0 && kept[count - 1].approach.gap > query->range)
        count--;
    for (size_t i = 0; i < count; i++) {
        found[i] = kept[i].approach;
        found[i].normal = pal_transform_vector(&out, found[i].normal);
    }
    return count;
}
