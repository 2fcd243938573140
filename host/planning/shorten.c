/* Each pass checks a batch of shortcuts, and takes those that save the most between them. The rest
 * of the new path is made of stretches of motions that were checked before. */
#include "meshing/room.h"
#include "planning/query.h"

/* Of the path's length: what a shortcut must save, unless it leaves out a waypoint. */
#define LEAST_SAVING 0.005

enum {
    LEAST_PASSES = 2,
    MOST_PASSES = 8,
    SEARCH_SHARE = 4, /* more passes may check one motion for so many of the search's */
    RANDOM_CUTS = 4,  /* in a pass, and one more for each waypoint */
    DRAWS = 4         /* for each of those, at most */
};

/* Places on the path are in waypoints: 1.5 is half way from the second to the third. */
typedef struct cut {
    double from, to;
    double saving;  /* and later that of the best choice of cuts which ends with this one */
    size_t motion;  /* in the batch */
    size_t earlier; /* the cut before it in that choice, counted from 1 */
} cut;

typedef struct shortener {
    pal_query *query;
    palpa_path old;
    double *lengths; /* from the start to each waypoint */
    cut *cuts;
    size_t count, room, length_room;
} shortener;

static const double *place_at(const shortener *s, double place, double *spare)
{
    const size_t i = (size_t)place;
    if (place == (double)i)
        return pal_waypoint(&s->old, i);
    pal_blend_space(s->query->space, pal_waypoint(&s->old, i), pal_waypoint(&s->old, i + 1),
                    place - (double)i, spare);
    return spare;
}

static double length_at(const shortener *s, double place)
{
    const size_t i = (size_t)place;
    const double share = place - (double)i;
    return s->lengths[i] + (share > 0 ? share * (s->lengths[i + 1] - s->lengths[i]) : 0);
}

static palpa_status add_cut(shortener *s, double from, double to)
{
    pal_query *query = s->query;
    pal_motions *m = query->motions;
    if (floor(from) + 1 >= to)
        return PALPA_OK;
    if (!PAL_FIND_ROOM(s->cuts, s->room, s->count + 1))
        return PAL_NO_MEMORY(query->error);
    double *const *spare = query->planner->spare;
    PAL_TRY(pal_add_motion(query, place_at(s, from, spare[0]), place_at(s, to, spare[1])));
    const size_t last = (m->count - 1) * s->old.width;
    const double dropped = ceil(to) - floor(from) - 1 - (from > floor(from)) - (to > floor(to));
    const double saving = length_at(s, to) - length_at(s, from) -
                          pal_space_distance(query->space, m->from + last, m->to + last);
    const double least = LEAST_SAVING * s->lengths[s->old.count - 1];
    if (saving > least || (dropped > 0 && saving > -1e-9 * least))
        s->cuts[s->count++] =
            (cut){from, to, saving + dropped * least / 16, .motion = m->count - 1};
    else
        m->count--;
    return PALPA_OK;
}

/* Between waypoints 2, 4, 8 and so on apart. */
static palpa_status cut_between_waypoints(shortener *s, size_t pass)
{
    const size_t last = s->old.count - 1;
    for (size_t stride = 2; stride < last; stride *= 2)
        for (size_t i = pass % (stride / 2); i + stride <= last; i += stride / 2)
            PAL_TRY(add_cut(s, (double)i, (double)(i + stride)));
    return PALPA_OK;
}

/* Their spans are short more often than long. */
static palpa_status cut_at_random(shortener *s)
{
    const double last = (double)s->old.count - 1;
    const size_t wanted = RANDOM_CUTS + s->old.count, end = s->count + wanted;
    for (size_t i = 0; i < DRAWS * wanted && s->count < end; i++) {
        const double middle = 0.5 + pal_roll(&s->query->dice) * (last - 1);
        const double share = pal_roll(&s->query->dice);
        const double half = last * share * (0.2 + 0.4 * share);
        PAL_TRY(add_cut(s, fmax(middle - half, 0), fmin(middle + half, last)));
    }
    return PALPA_OK;
}

static int compare_ends(const void *a, const void *b)
{
    const cut *x = a, *y = b;
    if (x->to != y->to)
        return x->to < y->to ? -1 : 1;
    return (x->motion > y->motion) - (x->motion < y->motion);
}

/* Leaves only cuts that improve on all before them, so the last ends the best choice. */
static void choose_cuts(shortener *s)
{
    if (s->count)
        qsort(s->cuts, s->count, sizeof *s->cuts, compare_ends);
    size_t kept = 0;
    for (size_t i = 0; i < s->count; i++) {
        cut c = s->cuts[i];
        if (s->query->motions->blocked[c.motion])
            continue;
        for (c.earlier = kept; c.earlier && s->cuts[c.earlier - 1].to > c.from;)
            c.earlier--;
        c.saving += c.earlier ? s->cuts[c.earlier - 1].saving : 0;
        if (kept == 0 || c.saving > s->cuts[kept - 1].saving)
            s->cuts[kept++] = c;
    }
    s->count = kept;
}

/* The old path from one place to another, both included. */
static palpa_status follow(shortener *s, double from, double to)
{
    double *spare = s->query->planner->spare[0];
    for (size_t i = (size_t)from; i == (size_t)from ? from < to : (double)i < to; i++)
        PAL_TRY(pal_extend_path(s->query, place_at(s, fmax((double)i, from), spare)));
    return pal_extend_path(s->query, place_at(s, to, spare));
}

static palpa_status take_cuts(shortener *s)
{
    size_t first = 0;
    for (size_t next = s->count; next;) {
        const size_t earlier = s->cuts[next - 1].earlier;
        s->cuts[next - 1].earlier = first;
        first = next, next = earlier;
    }
    double place = 0;
    for (; first; first = s->cuts[first - 1].earlier) {
        PAL_TRY(follow(s, place, s->cuts[first - 1].from));
        place = s->cuts[first - 1].to;
    }
    return follow(s, place, (double)s->old.count - 1);
}

static palpa_status take_pass(shortener *s, size_t pass)
{
    pal_query *query = s->query;
    palpa_free_path(&s->old);
    s->old = *query->path;
    query->path->waypoints = NULL;
    query->path->count = query->motions->count = s->count = 0;
    if (!PAL_FIND_ROOM(s->lengths, s->length_room, s->old.count))
        return PAL_NO_MEMORY(query->error);
    s->lengths[0] = 0;
    for (size_t i = 1; i < s->old.count; i++)
        s->lengths[i] =
            s->lengths[i - 1] + pal_space_distance(query->space, pal_waypoint(&s->old, i - 1),
                                                   pal_waypoint(&s->old, i));
    PAL_TRY(cut_between_waypoints(s, pass));
    PAL_TRY(cut_at_random(s));
    PAL_TRY(pal_check_added(query));
    choose_cuts(s);
    PAL_TRY(take_cuts(s));
    return pal_report_search(&query->watch, 0, query->error);
}

palpa_status pal_shorten_path(pal_query *query)
{
    shortener s = {.query = query};
    const size_t enough = query->checked + query->checked / SEARCH_SHARE;
    palpa_status status = PALPA_OK;
    for (size_t pass = 0; status == PALPA_OK && query->path->count > 2 && pass < MOST_PASSES &&
                          (pass < LEAST_PASSES || query->checked < enough);
         pass++)
        status = take_pass(&s, pass);
    palpa_free_path(&s.old);
    free(s.lengths);
    free(s.cuts);
    return status;
}
