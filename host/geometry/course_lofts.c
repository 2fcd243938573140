/* The courses that are lofted from rings: the walls, the tunnel, the bridge and the debris. */
#include "geometry/angle.h"
#include "geometry/course.h"

#define LIP 0.15  /* the radius of a wall's lips, and half of its thickness */
#define FLARE 0.4 /* that of the tunnel's */
#define BAR 0.1   /* that of the bridge's bars */

enum {
    MOST_TRIES = 200 /* to place a piece of debris */
};

typedef struct frame {
    dvec origin, way, across[2]; /* right-handed */
} frame;

typedef struct loft {
    pal_site *site;
    uint32_t sides;       /* a multiple of 4 */
    uint32_t first, last; /* the first vertices of those rings */
    bool has_begun;
} loft;

static frame facing_x(dvec origin)
{
    return (frame){origin, {1, 0, 0}, {{0, 1, 0}, {0, 0, 1}}};
}

static dvec in_frame(const frame *f, double along, double u, double v)
{
    return pal_ahead(pal_ahead(pal_ahead(f->origin, f->way, along), f->across[0], u), f->across[1],
                     v);
}

/* Faces away from the axis, where the rings go along it. */
static void join_rings(const loft *l, uint32_t a, uint32_t b)
{
    for (uint32_t k = 0; k < l->sides; k++) {
        const uint32_t next = (k + 1) % l->sides;
        pal_site_triangle(l->site, a + k, a + next, b + next);
        pal_site_triangle(l->site, a + k, b + next, b + k);
    }
}

static void begin_ring(loft *l)
{
    const uint32_t first = (uint32_t)l->site->course->mesh.vertex_count;
    if (l->has_begun)
        join_rings(l, l->last, first);
    else
        l->first = first;
    l->last = first;
    l->has_begun = true;
}

/* Its sides touch the circle of that radius. */
static dvec on_circle(const loft *l, const frame *f, double along, double radius, uint32_t k)
{
    const double angle = PAL_PI * (2.0 * k / l->sides - 0.25);
    radius /= pal_cos(PAL_PI / l->sides);
    return in_frame(f, along, radius * pal_cos(angle), radius * pal_sin(angle));
}

static dvec on_oblong(const loft *l, const frame *f, double along, const double half[2], uint32_t k)
{
    const uint32_t each = l->sides / 4, side = k / each;
    const double t = 2.0 * (k % each) / each - 1, sign = side < 2 ? 1 : -1;
    return in_frame(f, along, sign * half[0] * (side % 2 ? -t : 1),
                    sign * half[1] * (side % 2 ? 1 : t));
}

static void add_circle(loft *l, const frame *f, double along, double radius)
{
    begin_ring(l);
    for (uint32_t k = 0; k < l->sides; k++)
        pal_site_vertex(l->site, on_circle(l, f, along, radius, k));
}

/* The rings of a square plate about the x axis, from its edge to the circle round a hole or back.
 * They leave out the circle. */
static void add_plate(loft *l, const frame *hole, double along, double radius, double half,
                      bool is_inward)
{
    const frame plate = facing_x((dvec){hole->origin.x, 0, 0});
    const uint32_t rings = pal_parts(l->site, 3, 1);
    for (uint32_t i = 0; i < rings; i++) {
        const double t = (double)(is_inward ? rings - i : i + 1) / rings;
        begin_ring(l);
        for (uint32_t k = 0; k < l->sides; k++) {
            const dvec inner = on_circle(l, hole, along, radius, k);
            const dvec outer = on_oblong(l, &plate, along, (double[]){half, half}, k);
            pal_site_vertex(l->site, pal_ahead(inner, dvec_sub(outer, inner), t * t));
        }
    }
}

/* A quarter turn between a hole's narrowest ring, in the frame's plane, and the face on one side.
 * With `sense` 1 it runs along the frame's way, and with -1 against it. */
static void add_lip(loft *l, const frame *f, double lip, double sense, bool is_inward)
{
    const uint32_t rings = pal_parts(l->site, 4, 2);
    for (uint32_t i = 1; i <= rings; i++) {
        const double angle = PAL_PI / 2 * (is_inward ? rings + 1 - i : i) / rings;
        add_circle(l, f, (is_inward ? -sense : sense) * lip * pal_sin(angle),
                   0.5 + lip * (1 - pal_cos(angle)));
    }
}

static void set_way(palpa_course *course, dvec start, dvec goal, dvec min, dvec max)
{
    dvec_put(course->start, 0, start);
    dvec_put(course->goal, 0, goal);
    dvec_put(course->min, 0, min);
    dvec_put(course->max, 0, max);
}

void pal_build_walls(pal_site *site)
{
    const double pitch = 3.5, half = 2.75, length = pitch * (double)(site->count - 1);
    double angle = pal_draw(site, 0, 2 * PAL_PI);
    for (size_t i = 0; i < site->count; i++) {
        const frame hole =
            facing_x((dvec){pitch * (double)i, 0.9 * pal_cos(angle), 0.9 * pal_sin(angle)});
        loft l = {site, .sides = 4 * pal_parts(site, 8, 3)};
        add_plate(&l, &hole, LIP, 0.5 + LIP, half, true);
        add_lip(&l, &hole, LIP, -1, true);
        add_circle(&l, &hole, 0, 0.5);
        add_lip(&l, &hole, LIP, -1, false);
        add_plate(&l, &hole, -LIP, 0.5 + LIP, half, false);
        join_rings(&l, l.last, l.first);
        angle += pal_draw(site, 0.6, 0.9) * PAL_PI;
    }
    const double bound = half - 0.05;
    set_way(site->course, (dvec){-2, 0, 0}, (dvec){length + 2, 0, 0},
            (dvec){-pitch, -bound, -bound}, (dvec){length + pitch, bound, bound});
}

/* Turns the frame as little as it takes to point that way. */
static void turn_frame(frame *f, dvec way)
{
    f->way = way;
    f->across[0] = dvec_direction(pal_ahead(f->across[0], way, -dvec_dot(f->across[0], way)));
    f->across[1] = dvec_cross(way, f->across[0]);
}

static dvec way_of(const pal_bore *bore)
{
    return dvec_direction(dvec_sub(bore->to, bore->from));
}

/* A sheet, so that a picture shows its bends: a plate, and a tube that flares at both ends. */
void pal_build_tunnel(pal_site *site)
{
    const uint32_t pieces = pal_parts(site, 8, 4);
    pal_lay_bends(site, 3, 0.9, pieces);
    double half = 0;
    for (size_t i = 0; i < site->bore_count; i++)
        half = fmax(half, fmax(fabs(site->bores[i].to.y), fabs(site->bores[i].to.z)));
    half += site->count % 2 ? 3.5 : 1.75;
    frame f = facing_x((dvec){0});
    loft l = {site, .sides = 4 * pal_parts(site, 7, 3)};
    add_plate(&l, &f, -FLARE, 0.5 + FLARE, half, true);
    add_lip(&l, &f, FLARE, 1, true);
    add_circle(&l, &f, 0, 0.5);
    for (size_t i = 0; i < site->bore_count; i++) {
        const pal_bore *bore = site->bores + i;
        const double length = dvec_length(dvec_sub(bore->to, bore->from));
        const uint32_t rings = pal_parts(site, 3 * length, 1);
        turn_frame(&f, way_of(bore));
        for (uint32_t k = 1; k < rings; k++)
            add_circle(&l, &f, length * k / rings, 0.5);
        f.origin = bore->to;
        turn_frame(&f, dvec_direction(dvec_add(f.way, way_of(bore + (i + 1 < site->bore_count)))));
        add_circle(&l, &f, 0, 0.5 / dvec_dot(f.way, way_of(bore)));
    }
    add_lip(&l, &f, FLARE, 1, false);
    const dvec goal = in_frame(&f, 2, 0, 0);
    const double bound = half - 0.05;
    set_way(site->course, (dvec){-2, 0, 0}, goal, (dvec){-3.5, -bound, -bound},
            (dvec){goal.x + 1.5, bound, bound});
}

static void close_ends(const loft *l)
{
    for (uint32_t k = 1; k + 1 < l->sides; k++) {
        pal_site_triangle(l->site, l->first, l->first + k + 1, l->first + k);
        pal_site_triangle(l->site, l->last, l->last + k, l->last + k + 1);
    }
}

static void add_bar(pal_site *site, dvec from, dvec to)
{
    frame f = {from, .way = dvec_direction(dvec_sub(to, from))};
    dvec_tangents(f.way, f.across);
    const double length = dvec_length(dvec_sub(to, from));
    const uint32_t rings = pal_parts(site, 1.3 * length, 1);
    loft l = {site, .sides = 4 * pal_parts(site, 3, 2)};
    for (uint32_t i = 0; i <= rings; i++)
        add_circle(&l, &f, (length + BAR) * i / rings - BAR / 2, BAR * pal_cos(PAL_PI / l.sides));
    close_ends(&l);
}

/* A box girder. Each cross frame has a brace, which leaves two triangles to pass through. */
void pal_build_bridge(pal_site *site)
{
    const double half = (0.5 + BAR) / (2 - sqrt(2)), bay = 3, length = bay * (double)site->count;
    const size_t first = (size_t)pal_draw(site, 0, 2);
    dvec corners[4] = {{0, half, -half}, {0, half, half}, {0, -half, half}, {0, -half, -half}};
    for (size_t i = 0; i <= site->count; i++) {
        const size_t odd = (first + i) % 2;
        add_bar(site, corners[odd], corners[odd + 2]);
        for (size_t k = 0; k < 4; k++) {
            const dvec a = corners[k], b = corners[(k + 1) % 4], next = {bay, 0, 0};
            add_bar(site, a, b);
            if (i == site->count)
                continue;
            add_bar(site, a, dvec_add(a, next));
            add_bar(site, (k + odd) % 2 ? a : b, dvec_add((k + odd) % 2 ? b : a, next));
        }
        for (size_t k = 0; k < 4; k++)
            corners[k].x += bay;
    }
    set_way(site->course, (dvec){-2, 0, 0}, (dvec){length + 2, 0, 0}, (dvec){-3, -half, -half},
            (dvec){length + 3, half, half});
}

/* Centred on its frame. */
typedef struct block {
    frame at;
    double half_length, half[2];
} block;

static void add_block(pal_site *site, const block *b)
{
    const uint32_t rings = pal_parts(site, 1.5 * b->half_length, 1);
    loft l = {site, .sides = 4 * pal_parts(site, 2, 1)};
    for (uint32_t i = 0; i <= rings; i++) {
        begin_ring(&l);
        for (uint32_t k = 0; k < l.sides; k++)
            pal_site_vertex(
                site, on_oblong(&l, &b->at, b->half_length * (2.0 * i / rings - 1), b->half, k));
    }
    for (uint32_t end = 0; end < 2; end++) {
        const uint32_t ring = end ? l.last : l.first;
        const uint32_t middle =
            pal_site_vertex(site, in_frame(&b->at, (end ? 1 : -1) * b->half_length, 0, 0));
        for (uint32_t k = 0; k < l.sides; k++)
            pal_site_triangle(site, middle, ring + (k + !end) % l.sides,
                              ring + (k + end) % l.sides);
    }
}

static block draw_block(pal_site *site, double length, bool is_slab)
{
    double n[11];
    for (int k = 0; k < 11; k++)
        n[k] = pal_draw(site, -1, 1);
    block b = {.at = {{length * (0.5 + 0.45 * n[0]), 3.5 * n[1], 2.2 * n[2]},
                      .across = {{n[3], n[4], 0.5 * n[5]}}},
               .half_length = is_slab ? 1.4 + 0.5 * n[8] : 2.2 + 0.7 * n[8],
               .half = {is_slab ? 0.9 + 0.3 * n[9] : 0.2, is_slab ? 0.1 : 0.15}};
    turn_frame(&b.at, dvec_direction((dvec){n[6], n[7], 0.8 * n[10]}));
    return b;
}

/* The way that is left through the debris winds in y and z, and is the x axis beyond it. */
static bool blocks_way(const block *b, double length, double phase)
{
    for (int i = -100; i <= 100; i++) {
        const double x = b->at.origin.x + 0.04 * i;
        const double t = fmin(fmax(x / length, 0), 1), swing = pal_sin(PAL_PI * t);
        const dvec way = {x, 2 * swing * pal_sin(0.55 * x + phase),
                          1.2 * swing * pal_cos(0.4 * x + phase)};
        const dvec p = dvec_sub(way, b->at.origin);
        const dvec beyond = {fabs(dvec_dot(p, b->at.way)) - b->half_length,
                             fabs(dvec_dot(p, b->at.across[0])) - b->half[0],
                             fabs(dvec_dot(p, b->at.across[1])) - b->half[1]};
        if (dvec_length(dvec_max(beyond, (dvec){0})) < 0.505)
            return true;
    }
    return false;
}

void pal_build_debris(pal_site *site)
{
    const double length = fmax(0.12 * (double)site->count, 6);
    const double phase = pal_draw(site, 0, 2 * PAL_PI);
    add_block(site, &(block){facing_x((dvec){length / 2, 0, -3}), length / 2 + 4, {6, 0.2}});
    for (size_t i = 0; i < site->count; i++)
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            const block b = draw_block(site, length, i % 3 != 2);
            if (!blocks_way(&b, length, phase)) {
                add_block(site, &b);
                break;
            }
        }
    set_way(site->course, (dvec){-3, 0, 0}, (dvec){length + 3, 0, 0}, (dvec){-4, -2.6, -1.8},
            (dvec){length + 4, 2.6, 1.8});
}
