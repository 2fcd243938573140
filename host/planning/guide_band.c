/* Makes a rough line into a route. Its beads move to the middle of their passages, and are then
 * drawn taut as far as they can be without losing much of the distance that they gained. */
#include <stdlib.h>

#include "planning/guide.h"
#include "runtime/error.h"

#define KEPT_SHARE 0.92 /* of its distance, that a bead keeps in smoothing */
#define SLOPE 0.3       /* at which a route leaves a narrow place for a wide one */
#define MARGIN 1.1      /* clearances, of which smoothing gives nothing away */

enum {
    PASSES = 3,
    SWEEPS = 8,
    CLIMBS = 6,
    LEAST_BEADS = 64
};

typedef struct band {
    const palpa_guide *guide;
    pal_beads beads, spare;
} band;

palpa_status pal_add_bead(pal_beads *line, pal_bead bead, palpa_error *error)
{
    pal_bead *items = pal_widen_list(line->items, &line->room, line->count + 1, sizeof *items);
    if (!items)
        return PAL_NO_MEMORY(error);
    line->items = items;
    items[line->count++] = bead;
    return PALPA_OK;
}

static void take_spare(band *b)
{
    const pal_beads old = b->beads;
    b->beads = b->spare;
    b->spare = old;
    b->spare.count = 0;
}

/* The bead at another place. One that would leave the vessel stays. */
static pal_bead moved(const palpa_guide *guide, const pal_bead *bead, dvec to)
{
    to = pal_into_bounds(guide, to);
    double reach = pal_gap(to, bead->at);
    if (pal_count_hits(guide->layers + PAL_LIDS, bead->at, dvec_direction(dvec_sub(to, bead->at)),
                       &reach))
        return *bead;
    return (pal_bead){to, pal_look_round(guide, PAL_PLUGS, to, bead->foot.panel), bead->least};
}

/* How its distance grows, square to the tangent. */
static dvec uphill(const pal_bead *bead, dvec tangent)
{
    const dvec away = dvec_direction(dvec_sub(bead->at, bead->foot.place));
    return pal_step(away, tangent, -dvec_dot(away, tangent));
}

void pal_centre_bead(const palpa_guide *guide, pal_bead *bead, dvec tangent, double wanted,
                     double reach)
{
    double step = 0.3 * bead->foot.distance;
    const int climbs = bead->foot.distance < MARGIN * guide->clearance ? 2 * CLIMBS : CLIMBS;
    for (int i = 0; i < climbs && reach > 0 && bead->foot.distance < wanted; i++) {
        const dvec up = uphill(bead, tangent);
        const double rate = dvec_length(up);
        if (rate < 0.05)
            return;
        step = fmin(step, (1.01 * wanted - bead->foot.distance) / rate);
        pal_bead next = moved(guide, bead, pal_step(bead->at, up, step / rate));
        if (next.foot.distance <= bead->foot.distance) { /* across a ridge: go along it */
            const dvec along = dvec_direction(dvec_add(up, uphill(&next, tangent)));
            next = moved(guide, bead, pal_step(bead->at, along, step / 2));
            step /= 2;
        }
        if (next.foot.distance > bead->foot.distance) {
            reach -= step;
            *bead = next;
        } else {
            step *= 0.7;
        }
    }
}

static double length_of(const pal_beads *line)
{
    double length = 0;
    for (size_t i = 1; i < line->count; i++)
        length += pal_gap(line->items[i - 1].at, line->items[i].at);
    return length;
}

/* A share of the distance, and less where a chord would have little to spare. */
static double spacing_at(const palpa_guide *guide, double distance, double share)
{
    const double c = guide->clearance, spare = sqrt(fabs(distance * distance - c * c));
    return fmin(share * fmax(distance, 0.1 * c), fmax(spare, 0.1 * c));
}

/* New beads along the line, no farther apart than `most`. */
static palpa_status respace(band *b, const pal_beads *line, double share, double most)
{
    const palpa_guide *guide = b->guide;
    const pal_bead *old = line->items;
    pal_bead last = pal_bead_at(guide, PAL_PLUGS, old[0].at, NULL);
    PAL_TRY(pal_add_bead(&b->spare, last, guide->error));
    double step = fmin(spacing_at(guide, last.foot.distance, share), most), along = step;
    for (size_t i = 1; i < line->count; i++) {
        const dvec way = dvec_sub(old[i].at, old[i - 1].at);
        const double length = dvec_length(way);
        while (along < length) {
            last = pal_bead_at(guide, PAL_PLUGS, pal_step(old[i - 1].at, way, along / length),
                               last.foot.panel);
            PAL_TRY(pal_add_bead(&b->spare, last, guide->error));
            step = fmin(spacing_at(guide, last.foot.distance, share), most);
            along += step;
        }
        along -= length;
    }
    b->spare.count -= b->spare.count > 1 && along > 0.6 * step;
    last = pal_bead_at(guide, PAL_PLUGS, old[line->count - 1].at, last.foot.panel);
    PAL_TRY(pal_add_bead(&b->spare, last, guide->error));
    take_spare(b);
    return PALPA_OK;
}

/* Lowers each bead's `least`, so that it changes gently along the line. */
static void level_out(pal_beads *line)
{
    pal_bead *p = line->items;
    for (size_t i = 1; i < line->count; i++)
        p[i].least = fmin(p[i].least, p[i - 1].least + SLOPE * pal_gap(p[i].at, p[i - 1].at));
    for (size_t i = line->count - 1; i-- > 0;)
        p[i].least = fmin(p[i].least, p[i + 1].least + SLOPE * pal_gap(p[i].at, p[i + 1].at));
}

static void centre_beads(band *b)
{
    pal_bead *p = b->beads.items;
    const size_t last = b->beads.count - 1;
    for (size_t i = 0; i <= last; i++)
        p[i].least = fmin(b->guide->comfort, i == 0 || i == last ? p[i].foot.distance : INFINITY);
    level_out(&b->beads);
    dvec before = p[0].at;
    for (size_t i = 1; i < last; i++) {
        const dvec tangent = dvec_direction(dvec_sub(p[i + 1].at, before));
        before = p[i].at;
        pal_centre_bead(b->guide, p + i, tangent, p[i].least, 0.6 * p[i].foot.distance);
    }
}

static void set_floors(band *b)
{
    for (size_t i = 0; i < b->beads.count; i++) {
        pal_bead *p = b->beads.items + i;
        p->least = fmax(KEPT_SHARE * fmin(p->foot.distance, b->guide->comfort),
                        fmin(p->foot.distance, MARGIN * b->guide->clearance));
    }
    level_out(&b->beads);
}

/* The way from a bead to the chord between its neighbours. It is the curvature times *lever. */
static dvec way_to_chord(const pal_bead *p, double *lever)
{
    const double before = pal_gap(p[-1].at, p->at), after = pal_gap(p->at, p[1].at);
    *lever = before * after / 2;
    if (*lever == 0)
        return (dvec){0};
    const dvec chord = dvec_sub(p[1].at, p[-1].at);
    return dvec_sub(pal_step(p[-1].at, chord, before / (before + after)), p->at);
}

/* The move that brings a bead's curvature to the mean of its neighbours'. It takes out kinks, and
 * does not draw the line taut. */
static dvec way_to_fair(const pal_beads *line, size_t i)
{
    double lever = 0;
    dvec way = way_to_chord(line->items + i, &lever);
    for (size_t k = i - 1; k <= i + 1; k += 2) {
        double other = 0;
        const dvec theirs =
            k > 0 && k + 1 < line->count ? way_to_chord(line->items + k, &other) : (dvec){0};
        way = other > 0 ? pal_step(way, theirs, -0.5 * fmin(lever / other, 1.3)) : way;
    }
    return dvec_scale(way, 0.7);
}

/* Moves it as far as its floor allows. */
static void ease_bead(const palpa_guide *guide, pal_bead *p, dvec way)
{
    const double length = dvec_length(way);
    if (length <= 1e-3 * pal_gap(p->at, p[1].at))
        return;
    pal_bead next = moved(guide, p, pal_step(p->at, way, fmin(1, 0.5 * p->foot.distance / length)));
    if (next.foot.distance < p->least) {
        const dvec away = dvec_direction(dvec_sub(next.at, next.foot.place));
        next = moved(guide, p, pal_step(next.at, away, 1.002 * p->least - next.foot.distance));
    }
    if (next.foot.distance >= fmin(p->least, p->foot.distance))
        *p = next;
}

static void smooth_beads(band *b, bool is_taut)
{
    set_floors(b);
    const size_t count = b->beads.count;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (size_t k = 1; k + 1 < count; k++) {
            const size_t i = sweep % 2 ? count - 1 - k : k;
            pal_bead *p = b->beads.items + i;
            double lever = 0;
            ease_bead(b->guide, p, is_taut ? way_to_chord(p, &lever) : way_to_fair(&b->beads, i));
        }
}

static bool is_shortcut(const palpa_guide *guide, const pal_bead *from, const pal_bead *to)
{
    const double wanted = KEPT_SHARE * guide->comfort;
    if (from->foot.distance < wanted || to->foot.distance < wanted)
        return false;
    double reach = pal_gap(from->at, to->at);
    return !pal_count_hits(guide->layers + PAL_LIDS, from->at,
                           dvec_direction(dvec_sub(to->at, from->at)), &reach) &&
           pal_keeps_away(guide, PAL_PLUGS, from, to, wanted);
}

/* Drops the beads that a straight and comfortable line can pass by. */
static palpa_status cut_corners(band *b)
{
    const pal_bead *p = b->beads.items;
    const size_t last = b->beads.count - 1;
    for (size_t i = 0, stride = 1; i < last; i += stride) {
        PAL_TRY(pal_add_bead(&b->spare, p[i], b->guide->error));
        stride = last - i;
        while (stride > 1 && !is_shortcut(b->guide, p + i, p + i + stride))
            stride = 3 * stride / 4;
    }
    PAL_TRY(pal_add_bead(&b->spare, p[last], b->guide->error));
    take_spare(b);
    return PALPA_OK;
}

static palpa_status relax(band *b, const pal_beads *line, pal_watch *watch)
{
    for (int pass = 0; pass < PASSES; pass++) {
        PAL_TRY(pal_report_search(watch, 0, b->guide->error));
        if (pal_time_left(watch) < 0) {
            b->beads.count = 0;
            return PALPA_OK;
        }
        PAL_TRY(respace(b, pass ? &b->beads : line, 0.6, length_of(line) / 16));
        centre_beads(b);
        smooth_beads(b, pass + 1 < PASSES);
        if (pass + 1 < PASSES)
            PAL_TRY(cut_corners(b));
    }
    PAL_TRY(respace(b, &b->beads, 0.35, length_of(&b->beads) / LEAST_BEADS));
    smooth_beads(b, false);
    return PALPA_OK;
}

/* Adds beads between those of the line. */
static palpa_status subdivide(band *b, const pal_beads *line)
{
    const double most = length_of(line) / LEAST_BEADS;
    for (size_t i = 1; i < line->count; i++) {
        const dvec from = line->items[i - 1].at, way = dvec_sub(line->items[i].at, from);
        const size_t parts = most > 0 ? (size_t)ceil(dvec_length(way) / most) : 0;
        for (size_t k = 0; k < parts; k++) {
            const pal_bead bead = {.at = pal_step(from, way, (double)k / (double)parts)};
            PAL_TRY(pal_add_bead(&b->beads, bead, b->guide->error));
        }
    }
    return pal_add_bead(&b->beads, line->items[line->count - 1], b->guide->error);
}

static bool is_proven(const palpa_guide *guide, pal_beads *line)
{
    for (size_t i = 0; i < line->count; i++) {
        pal_bead *p = line->items + i;
        *p = pal_bead_at(guide, PAL_WALLS, p->at, i ? p[-1].foot.panel : NULL);
        if (i > 0 && !pal_keeps_away(guide, PAL_WALLS, p - 1, p, guide->clearance))
            return false;
    }
    return true;
}

palpa_status pal_relax_line(const palpa_guide *guide, const pal_beads *line, bool is_rough,
                            pal_watch *watch, pal_beads *route)
{
    band b = {.guide = guide};
    const palpa_status status = is_rough ? subdivide(&b, line) : relax(&b, line, watch);
    if (status != PALPA_OK || !is_proven(guide, &b.beads))
        b.beads.count = 0;
    free(b.spare.items);
    free(route->items);
    *route = b.beads;
    return status;
}
