#include "collision/settle.h"

#include "geometry/angle.h"

#define REAL_IS_DOUBLE
#include "collision/advance.h"

/* Enough to clear a pair that turns right round while it stays a float32 rounding apart. */
#define MOST_STEPS 16384

/* More than rounding can do to a distance, as a part of the largest number that went into it. */
#define ROUNDING 0x1p-46

typedef struct course {
    mask edges;
    path paths[4]; /* turned as at time 0 */
    const pal_motion *motions[4];
    double scale;        /* a power of two, which brings the polygon to about a unit's size */
    double acceleration; /* of its corners, at most */
    double blur;         /* what rounding can do to a distance */
} course;

static vec3 to_vec3(dvec a)
{
    return make3(a.x, a.y, a.z);
}

typedef struct turn {
    double sine, cosine;
} turn;

static turn turn_at(const pal_motion *motion, double t)
{
    const double angle = motion ? motion->angle * t : 0;
    return angle == 0 ? (turn){0, 1} : (turn){pal_sin(angle), pal_cos(angle)};
}

static vec3 move_point(const pal_motion *motion, turn by, vec3 p, double t)
{
    const vec3 axis = to_vec3(motion->axis), aside = cross3(axis, p);
    p = along3(along3(p, aside, by.sine), cross3(axis, aside), 1 - by.cosine);
    return add3(p, along3(to_vec3(motion->start.shift), to_vec3(motion->travel), t));
}

static polygon differences_at(const course *c, double t)
{
    const path *p = c->paths;
    if (!c->motions[0] && !c->motions[3])
        return polygon_at(differences(p[0].from, p[1].from, p[2].from, p[3].from, c->edges),
                          differences(p[0].to, p[1].to, p[2].to, p[3].to, c->edges), t);
    const turn turns[2] = {turn_at(c->motions[0], t), turn_at(c->motions[3], t)};
    vec3 points[4];
    for (int k = 0; k < 4; k++) {
        points[k] = along3(p[k].from, sub3(p[k].to, p[k].from), t);
        if (c->motions[k])
            points[k] = move_point(c->motions[k], turns[k > c->edges], points[k], t);
    }
    return differences(points[0], points[1], points[2], points[3], c->edges);
}

static double acceleration_of(const pal_motion *motion, path p)
{
    if (!motion)
        return 0;
    const vec3 axis = to_vec3(motion->axis);
    const double radius = greater(length3(cross3(axis, p.from)), length3(cross3(axis, p.to)));
    return motion->angle * (motion->angle * radius + 2 * length3(sub3(p.to, p.from)));
}

static course set_course(const pal_approach *a)
{
    course c = {.edges = a->edges};
    path own[4], placed[4];
    for (int k = 0; k < 4; k++) {
        const pal_motion *m = a->motions[k > c.edges];
        own[k] = placed[k] =
            (path){to_vec3(m ? pal_transform_vector(&m->start, a->from[k]) : a->from[k]),
                   to_vec3(m ? pal_transform_vector(&m->start, a->to[k]) : a->to[k]), k};
        if (m)
            placed[k].from = move_point(m, turn_at(m, 0), own[k].from, 0),
            placed[k].to = move_point(m, turn_at(m, 0), own[k].to, 1);
    }
    order_paths(placed, c.edges);

    double accelerations[2] = {0}, largest = 0;
    for (int k = 0; k < 4; k++) {
        const int was = (int)placed[k].place, side = k > c.edges;
        c.paths[k] = own[was];
        c.motions[k] = a->motions[was > c.edges];
        accelerations[side] = greater(accelerations[side], acceleration_of(c.motions[k], own[was]));
        if (a->motions[0] || a->motions[1])
            largest =
                greater(largest, greater(largest3(own[was].from), largest3(own[was].to)) +
                                     greater(largest3(placed[k].from), largest3(placed[k].to)));
    }
    const double size = largest3(greater3(
        extent_of(
            differences(placed[0].from, placed[1].from, placed[2].from, placed[3].from, c.edges)),
        extent_of(differences(placed[0].to, placed[1].to, placed[2].to, placed[3].to, c.edges))));
    int exponent = 0;
    frexp(size, &exponent);
    c.scale = ldexp(1, exponent < -900 ? 900 : -exponent);
    c.acceleration = (accelerations[0] + accelerations[1]) * c.scale;
    c.blur = ROUNDING * (size + 4 * largest) * c.scale;
    return c;
}

typedef struct moment {
    double time, distance;
    polygon x;
    vec3 direction;
} moment;

static moment moment_at(const course *c, double t)
{
    const polygon x = scale_polygon(differences_at(c, t), c->scale);
    const closest nearest = nearest_in(x, c->edges);
    return (moment){t, root(nearest.squared), x, parting_direction(x, nearest)};
}

/* Along a direction that turns evenly from the one moment's to the other's, a corner's height is a
 * parabola, which stays above the least of its three control values. So a pair that turns as it
 * slides is cleared in long steps, however near it stays. */
static bool stays_above(const moment *a, const moment *b, double floor)
{
    const vec3 from[4] = {a->x.a, a->x.b, a->x.c, a->x.d}, to[4] = {b->x.a, b->x.b, b->x.c, b->x.d};
    for (int k = 0; k < 4; k++)
        if (!(dot3(from[k], a->direction) > floor && dot3(to[k], b->direction) > floor &&
              dot3(from[k], b->direction) + dot3(to[k], a->direction) > 2 * floor))
            return false;
    return true;
}

static double find_hit(const course *c, moment now, double end, double floor)
{
    double span = end - now.time;
    for (int step = 0; step < MOST_STEPS && now.distance > floor + c->blur; step++) {
        /* Over a span, a curved path strays from its chord by no more than `bend`. */
        if (c->acceleration > 0)
            span = lesser(span, root(2 * (now.distance - floor) / c->acceleration));
        const moment later = moment_at(c, lesser(now.time + span, end));
        span = later.time - now.time;
        const double bend = c->acceleration * span * span / 8;
        const double part = safe_until(now.x, later.x, now.direction, floor + bend, 0);
        if (part > 1 || stays_above(&now, &later, floor + bend)) {
            if (later.time == end)
                return INFINITY;
            if (span == 0)
                break;
            now = later;
            span *= 2;
            continue;
        }
        const double reached = lesser(now.time + part * span, end);
        if (reached <= now.time)
            break;
        now = moment_at(c, reached);
        span /= 2;
    }
    return now.time;
}

double pal_settle(const pal_approach *approach, double start, double end, bool *resting)
{
    const course c = set_course(approach);
    const double slack = approach->slack * c.scale + c.blur;
    double thickness = approach->thickness * c.scale;
    *resting = false;
    if (thickness > 0) {
        const double distance = moment_at(&c, 0).distance;
        *resting = distance <= thickness + slack + c.blur;
        /* Where the gap is within rounding there is no side to keep to, and no more to close. */
        if (*resting && distance <= 2 * slack)
            return INFINITY;
        if (*resting)
            thickness = greater(RESTING_LEEWAY * lesser(distance, thickness) - slack, 0);
    }
    return find_hit(&c, moment_at(&c, start), end, thickness + slack);
}
