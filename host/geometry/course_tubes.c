/* The axes of the courses that branch: the pipes and the artery. */
#include "geometry/angle.h"
#include "geometry/course.h"

#define ARTERY_WAY 225.0 /* from its entry to each outlet: 90 cm, for an opening of 4 mm */
#define SHORTENING 0.6   /* of a branch, against its parent */
#define NARROWING 1.25
#define FORK 0.5 /* rad: between a branch and its parent */

enum {
    PLAIN_TRIES = 50, /* to lay a branch clear of the others, before its fork is turned too */
    MOST_TRIES = 300,
    MOST_BRANCHES = 63
};

static void add_pipe(pal_site *site, dvec from, dvec to, uint32_t branch)
{
    pal_site_bore(site, (pal_bore){from, to, {0.5, 0.5}, .branch = branch});
}

void pal_lay_bends(pal_site *site, double leg, double bend_radius, uint32_t pieces_in_bend)
{
    static const dvec ways[5] = {{0, 1, 0}, {0, 0, 1}, {0, -1, 0}, {0, 0, -1}, {1, 0, 0}};
    dvec at = {0}, way = ways[4];
    size_t side = (size_t)pal_draw(site, 0, 4);
    for (size_t i = 0; i <= site->count; i++) {
        const dvec start = pal_ahead(at, way, leg - (i % site->count ? 2 : 1) * bend_radius);
        add_pipe(site, at, start, 0);
        at = start;
        side += i % 2 ? 1 + (size_t)pal_draw(site, 0, 2) : 0;
        const dvec next = ways[i % 2 ? 4 : side % 4];
        for (uint32_t k = 1; k <= pieces_in_bend && i < site->count; k++) {
            const double angle = PAL_PI / 2 * k / pieces_in_bend;
            const dvec to = pal_ahead(pal_ahead(start, way, bend_radius * pal_sin(angle)), next,
                                      bend_radius * (1 - pal_cos(angle)));
            add_pipe(site, at, to, 0);
            at = to;
        }
        way = next;
    }
}

/* The start is the origin, in an open end, and the bounds keep routes from going out of that. */
static void finish(pal_site *site, dvec goal, double side)
{
    if (site->has_failed)
        return;
    site->bores[0].opens[0] = true;
    dvec min = {0}, max = {0};
    for (size_t i = 0; i < site->bore_count; i++) {
        const pal_bore *bore = site->bores + i;
        min = dvec_min(min, pal_ahead(bore->to, (dvec){0, 1, 1}, -bore->radii[0] - 1));
        max = dvec_max(max, pal_ahead(bore->to, (dvec){1, 1, 1}, bore->radii[0] + 1));
    }
    min.x = 0;
    dvec_put(site->course->goal, 0, goal);
    dvec_put(site->course->min, 0, min);
    dvec_put(site->course->max, 0, max);
    pal_line_bores(site, fmin(side / site->detail, 0.4));
}

/* A blind branch leaves the middle of each leg but the last, square to the bend ahead. */
void pal_build_pipes(pal_site *site)
{
    const uint32_t pieces = 8;
    pal_lay_bends(site, 7, 1.5, pieces);
    for (uint32_t i = 0; i < site->count && !site->has_failed; i++) {
        const pal_bore *leg = site->bores + (size_t)i * (pieces + 1), *next = leg + pieces + 1;
        const dvec way = dvec_direction(dvec_sub(leg->to, leg->from));
        const dvec out = dvec_direction(dvec_cross(way, dvec_sub(next->to, next->from)));
        const dvec root = pal_ahead(leg->to, way, -2);
        const double sense = pal_draw(site, -1, 1) < 0 ? -1 : 1;
        add_pipe(site, root, pal_ahead(root, out, sense * pal_draw(site, 2.5, 4)), i + 1);
    }
    if (site->has_failed)
        return;
    const pal_bore *last = site->bores + site->count * (pieces + 1);
    finish(site, pal_ahead(last->to, dvec_direction(dvec_sub(last->to, last->from)), -1), 0.17);
}

/* Where a branch of the artery begins or ends. */
typedef struct sprout {
    dvec at, way, across; /* its own branches part along `across` */
    double radius;
} sprout;

/* Whether the axis keeps clear of the other branches, but for those of its own fork while it is in
 * that. */
static bool is_clear(const pal_site *site, size_t first, const sprout *root)
{
    for (size_t i = first; i < site->bore_count; i++) {
        const pal_bore *own = site->bores + i;
        if (first > 0 && own->to.x < 10)
            return false;
        const bool is_in_fork = dvec_length(dvec_sub(own->to, root->at)) < 5 * root->radius + 2;
        for (const pal_bore *other = site->bores; other < site->bores + first; other++) {
            const uint32_t parent = (own->branch - 1) / 2;
            const bool is_kin = other->branch == parent || (other->branch - 1) / 2 == parent;
            if (!(is_in_fork && is_kin) &&
                pal_distance_to_bore(other, own->to) < own->radii[1] + 1.8)
                return false;
        }
    }
    return true;
}

/* It winds once each way in one plane, and less in another, and leaves both ends straight. */
static sprout lay_branch(pal_site *site, sprout s, double length, double radius, uint32_t branch)
{
    const int pieces = (int)fmax(length / 1.5, 4);
    const double first_radius = s.radius, turn = pal_draw(site, 0, 2 * PAL_PI);
    const double swing = fmin(length / 70, 1) * pal_draw(site, 2, 4);
    const double drift = fmin(length / 40, 1) * pal_draw(site, -1, 1);
    const dvec other = dvec_cross(s.way, s.across);
    dvec bend = pal_ahead(dvec_scale(s.across, pal_cos(turn)), other, pal_sin(turn));
    for (int i = 1; i <= pieces; i++) {
        const double t = (double)i / pieces, ease = pal_sin(PAL_PI * t) / pieces;
        const pal_bore bore = {s.at,
                               pal_ahead(s.at, s.way, length / pieces),
                               {s.radius, first_radius + t * (radius - first_radius)},
                               .branch = branch};
        pal_site_bore(site, bore);
        s.at = bore.to, s.radius = bore.radii[1];
        const dvec change = pal_ahead(dvec_scale(bend, 2 * swing * pal_cos(3 * PAL_PI * t)),
                                      dvec_cross(s.way, bend), drift);
        s.way = dvec_direction(pal_ahead(s.way, change, ease));
        bend = dvec_direction(pal_ahead(bend, s.way, -dvec_dot(bend, s.way)));
    }
    s.across = dvec_direction(dvec_cross(s.way, s.across));
    return s;
}

static sprout grow_branch(pal_site *site, const sprout *parent, double length, double radius,
                          uint32_t branch)
{
    const size_t first = site->bore_count;
    sprout end = *parent;
    for (int i = 0; i < MOST_TRIES; i++) {
        sprout root = *parent;
        if (branch > 0) {
            const double angle = (branch % 2 ? FORK : -FORK) * pal_draw(site, 0.9, 1.2);
            const double turn = i < PLAIN_TRIES ? 0 : pal_draw(site, -1.2, 1.2) * i / MOST_TRIES;
            const dvec across = pal_ahead(dvec_scale(parent->across, pal_cos(turn)),
                                          dvec_cross(parent->way, parent->across), pal_sin(turn));
            root.way = pal_ahead(dvec_scale(parent->way, pal_cos(angle)), across, pal_sin(angle));
            root.across = dvec_cross(dvec_cross(parent->way, across), root.way);
            root.radius = fmax(0.88 * parent->radius, radius);
        }
        site->bore_count = first;
        end = lay_branch(site, root, length, radius, branch);
        if (is_clear(site, first, &root))
            break;
    }
    return end;
}

/* Branches 2 b + 1 and 2 b + 2 grow from the end of branch b. */
void pal_build_artery(pal_site *site)
{
    double radii[8] = {0}, share = 1, whole = 0;
    for (size_t level = site->count + 1; level-- > 0;) {
        radii[level] = level == site->count ? 0.5 : radii[level + 1] * NARROWING;
        whole += share;
        share *= SHORTENING;
    }
    const sprout entry = {{0, 0, 0}, {1, 0, 0}, {0, 0, 1}, 1.15 * radii[0]};
    sprout ends[MOST_BRANCHES];
    double length = ARTERY_WAY / whole;
    uint32_t branch = 0;
    for (size_t level = 0; level <= site->count; level++) {
        for (uint32_t k = 0; k < 1U << level; k++, branch++) {
            const sprout *parent = branch ? ends + (branch - 1) / 2 : &entry;
            ends[branch] = grow_branch(site, parent, length, radii[level], branch);
            if (level == site->count && !site->has_failed)
                site->bores[site->bore_count - 1].opens[1] = true;
        }
        length *= SHORTENING;
    }
    finish(site, ends[branch - 1 - (uint32_t)pal_draw(site, 0, (branch + 1) / 2.0)].at, 0.375);
}
