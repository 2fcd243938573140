/* Cuts a triangle into trapezoids along any chords: chains, loops, and ones that cross each other.
 * A line of constant s sweeps over it. The chords that it crosses are rails, in order of t, between
 * edge 0 below and edge 1 above. Winding numbers are counted up from the first corner's, so
 * rounding can misplace only a sliver between two rails that all but coincide. */
#include "depth/pointwise.h"

/* Rails that are nearer than this, in s or t, are not told apart. */
#define FINEST 0x1p-36

/* What the gap above a rail has been, since some s. */
typedef struct gap {
    pal_end from, to; /* of the rail above */
    uint32_t above;   /* which that is; PAL_NONE while there is no gap */
    uint32_t knots[4];
    int32_t winding;
} gap;

struct pal_rail {
    pal_end from, to; /* in order of s */
    uint32_t name;
    uint32_t knots[2]; /* at its ends: for an edge, of the stretch between two chords */
    int32_t step;      /* of the winding number, from below it to above */
    double height;
    gap gap;
    double since;
};

struct pal_stop {
    pal_end at;
    uint32_t chord, end;
};

typedef struct sweep {
    const pal_cut_face *face;
    pal_rail *rails; /* the edges are first and last */
    pal_stop *stops;
    size_t rail_count, stop_count;
    int32_t winding; /* along edge 0 */
} sweep;

static int compare_stops(const void *first, const void *second)
{
    const pal_stop *a = first, *b = second;
    if (a->at.s != b->at.s)
        return a->at.s < b->at.s ? -1 : 1;
    if (a->at.t != b->at.t)
        return a->at.t < b->at.t ? -1 : 1;
    return a->chord != b->chord ? a->chord < b->chord ? -1 : 1 : (int)a->end - (int)b->end;
}

static double height_at(pal_end from, pal_end to, double s)
{
    return s >= to.s ? to.t : from.t + (to.t - from.t) * ((s - from.s) / (to.s - from.s));
}

static double rail_height(const pal_rail *rail, double s)
{
    return height_at(rail->from, rail->to, s);
}

static palpa_status close_gap(const sweep *w, pal_rail *rail, double s)
{
    const gap *g = &rail->gap;
    if (g->above == PAL_NONE)
        return PALPA_OK;
    const double since = rail->since;
    pal_end corners[4] = {{since, rail_height(rail, since), PAL_NONE},
                          {s, rail_height(rail, s), PAL_NONE},
                          {s, height_at(g->from, g->to, s), PAL_NONE},
                          {since, height_at(g->from, g->to, since), PAL_NONE}};
    size_t count = corners[3].t - corners[0].t > FINEST ? 4 : 3;
    if (count == 4 && corners[2].t - corners[1].t <= FINEST)
        corners[2] = corners[--count];
    bool inside = false;
    PAL_TRY(pal_judge_part(w->face, corners, count, g->winding, &inside));
    rail->gap.above = PAL_NONE;
    for (int k = 1; k < 4 && inside; k++)
        pal_tie_knots(w->face->p->knots, g->knots[0], g->knots[k]);
    return inside ? pal_add_part(w->face, corners, count, g->knots[0]) : PALPA_OK;
}

/* Closes the gaps that are not what they were, and opens them anew. */
static palpa_status renew_gaps(const sweep *w, double s)
{
    int32_t winding = w->winding;
    for (pal_rail *rail = w->rails; rail + 1 < w->rails + w->rail_count; rail++) {
        const pal_rail *next = rail + 1;
        winding += rail->step;
        const uint32_t knots[4] = {rail->knots[0], rail->knots[1], next->knots[0], next->knots[1]};
        if (rail->gap.above == next->name && rail->gap.winding == winding &&
            memcmp(rail->gap.knots, knots, sizeof knots) == 0)
            continue;
        PAL_TRY(close_gap(w, rail, s));
        rail->gap = (gap){next->from, next->to, next->name, {0}, winding};
        memcpy(rail->gap.knots, knots, sizeof knots);
        rail->since = s;
    }
    return PALPA_OK;
}

/* By their heights between the two. Returns where the first neighbours cross, or `end`. */
static double sort_rails(const sweep *w, double start, double end)
{
    pal_rail *rails = w->rails;
    for (size_t i = 1; i + 1 < w->rail_count; i++) {
        rails[i].height = rail_height(&rails[i], (start + end) / 2);
        for (size_t k = i; k > 1 && rails[k].height < rails[k - 1].height; k--) {
            const pal_rail lower = rails[k];
            rails[k] = rails[k - 1];
            rails[k - 1] = lower;
        }
    }
    double first = end;
    for (size_t i = 2; i + 1 < w->rail_count; i++) {
        const double before = rail_height(&rails[i], start) - rail_height(&rails[i - 1], start);
        const double later = rail_height(&rails[i], end) - rail_height(&rails[i - 1], end);
        if (fmin(before, later) >= -FINEST || before == later)
            continue;
        const double s = start + (end - start) * (before / (before - later));
        first = s > start + FINEST && s < first - FINEST ? s : first;
    }
    return first;
}

/* The knot at the next stop on an edge, from stop `i` on, or else at the second corner. */
static uint32_t next_knot_on(const sweep *w, uint32_t edge, size_t i)
{
    while (i < w->stop_count && w->stops[i].at.edge != edge)
        i++;
    return i < w->stop_count ? pal_knot_of_chord(w->face->p, w->stops[i].chord)
                             : w->face->corners[1];
}

static palpa_status remove_rail(sweep *w, uint32_t name, double s)
{
    pal_rail *rail = w->rails + 1;
    while (rail->name != name)
        rail++;
    PAL_TRY(close_gap(w, rail, s));
    memmove(rail, rail + 1, (size_t)(w->rails + --w->rail_count - rail) * sizeof *rail);
    return PALPA_OK;
}

static palpa_status pass_stop(sweep *w, size_t i)
{
    palpa_pointwise *p = w->face->p;
    const pal_stop stop = w->stops[i];
    const pal_end *ends = p->chords[stop.chord].ends, other = ends[!stop.end];
    const uint32_t knot = pal_knot_of_chord(p, stop.chord);
    if (i > 0 && stop.at.s == w->stops[i - 1].at.s && stop.at.t == w->stops[i - 1].at.t)
        pal_tie_knots(p->knots, knot, pal_knot_of_chord(p, w->stops[i - 1].chord));
    if (stop.at.edge <= 1) {
        pal_rail *edge = w->rails + (stop.at.edge ? w->rail_count - 1 : 0);
        edge->knots[0] = knot;
        edge->knots[1] = next_knot_on(w, stop.at.edge, i + 1);
        w->winding += stop.at.edge ? 0 : stop.end ? 1 : -1;
    }
    if (other.s < stop.at.s)
        return remove_rail(w, stop.chord, stop.at.s);
    if (other.s > stop.at.s) {
        pal_rail *rail = w->rails + w->rail_count++;
        rail[0] = rail[-1];
        rail[-1] = (pal_rail){.from = stop.at,
                              .to = other,
                              .name = stop.chord,
                              .knots = {knot, knot},
                              .step = stop.end ? -1 : 1,
                              .gap.above = PAL_NONE};
        return PALPA_OK;
    }
    /* It bounds no trapezoid from above or below, and those beside it may have no width. */
    return stop.end && p->judging == PAL_BY_WINDINGS ? pal_add_part(w->face, ends, 2, knot)
                                                     : PALPA_OK;
}

static palpa_status start_sweep(sweep *w)
{
    const pal_cut_face *face = w->face;
    palpa_pointwise *p = face->p;
    for (uint32_t c = p->surfaces[face->side].first_chords[face->slot]; c != PAL_NONE;
         c = p->chords[c].next) {
        if (!PAL_FIND_ROOM(p->stops, p->stop_room, w->stop_count + 2))
            return PAL_NO_MEMORY(pal_error(p->context));
        for (uint32_t end = 0; end < 2; end++)
            p->stops[w->stop_count++] = (pal_stop){p->chords[c].ends[end], c, end};
    }
    if (!PAL_FIND_ROOM(p->rails, p->rail_room, w->stop_count / 2 + 2))
        return PAL_NO_MEMORY(pal_error(p->context));
    w->stops = p->stops;
    w->rails = p->rails;
    qsort(w->stops, w->stop_count, sizeof *w->stops, compare_stops);
    w->winding = pal_winding_round(p, face->corners[0]);
    w->rail_count = 2;
    for (uint32_t edge = 0; edge < 2; edge++)
        w->rails[edge] = (pal_rail){.from = {0, edge, edge},
                                    .to = {1, 0, edge},
                                    .name = PAL_LEFT_OUT - edge,
                                    .knots = {face->corners[2 * edge], next_knot_on(w, edge, 0)},
                                    .gap.above = PAL_NONE};
    return PALPA_OK;
}

palpa_status pal_sweep_face(const pal_cut_face *face)
{
    sweep w = {.face = face};
    PAL_TRY(start_sweep(&w));
    size_t passed = 0;
    for (double s = 0;;) {
        for (; passed < w.stop_count && w.stops[passed].at.s <= s; passed++)
            PAL_TRY(pass_stop(&w, passed));
        if (s >= 1)
            return close_gap(&w, w.rails, 1);
        double end = passed < w.stop_count ? w.stops[passed].at.s : 1;
        for (double first; (first = sort_rails(&w, s, end)) < end;)
            end = first;
        PAL_TRY(renew_gaps(&w, s));
        s = end;
    }
}
