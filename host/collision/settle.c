#include "collision/settle.h"

#include "geometry/angle.h"

#define REAL_IS_DOUBLE
#include "collision/advance.h"

/* Enough to clear a pair that turns right round while it stays a float32 rounding apart. */
#define MOST_STEPS 16384

#define ROUNDING 0x1p-48 /* 32 roundings */

typedef struct course {
    mask edges;
    path paths[4]; /* turned as at time 0 */
    const pal_motion *motions[4];
    bool turns;
    polygon start; /* at time 0 */
    approach by;   /* its velocity holds throughout unless it turns */
    double scale;  /* a power of two, which brings the polygon to about a unit's size */
    double blur;   /* what rounding can do to a distance */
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

static vec3 turn_about(vec3 axis, turn by, vec3 p)
{
    const vec3 aside = cross3(axis, p);
    return along3(along3(p, aside, by.sine), cross3(axis, aside), 1 - by.cosine);
}

/* Sets the course's velocity for that time too. */
static polygon polygon_at(course *c, double t)
{
    if (!c->turns)
        return move_polygon(c->start, c->by.velocity, t);
    const turn turns[2] = {turn_at(c->motions[0], t), turn_at(c->motions[3], t)};
    vec3 p[4], v[4];
    for (int k = 0; k < 4; k++) {
        const pal_motion *m = c->motions[k];
        v[k] = sub3(c->paths[k].to, c->paths[k].from);
        p[k] = along3(c->paths[k].from, v[k], t);
        if (!m)
            continue;
        const vec3 axis = to_vec3(m->axis), travel = to_vec3(m->travel);
        const vec3 arm = turn_about(axis, turns[k > c->edges], p[k]);
        p[k] = add3(arm, along3(to_vec3(m->start.shift), travel, t));
        v[k] = add3(turn_about(axis, turns[k > c->edges], v[k]),
                    along3(travel, cross3(axis, arm), m->angle));
    }
    c->by.velocity = scale_polygon(differences(v[0], v[1], v[2], v[3], c->edges), c->scale);
    return scale_polygon(differences(p[0], p[1], p[2], p[3], c->edges), c->scale);
}

static double acceleration_of(const pal_motion *motion, path p)
{
    if (!motion)
        return 0;
    const vec3 axis = to_vec3(motion->axis);
    const double radius = greater(length3(cross3(axis, p.from)), length3(cross3(axis, p.to)));
    return motion->angle * (motion->angle * radius + 2 * length3(sub3(p.to, p.from)));
}

/* A point's path with its object turned as at time 0, and with the object's travel added too. */
static void place_path(const pal_approach *a, int k, path *own, path *placed)
{
    const pal_motion *m = a->motions[k > a->edges];
    *own = *placed = (path){to_vec3(a->from[k]), to_vec3(a->to[k]), k};
    if (!m)
        return;
    own->from = to_vec3(pal_transform_vector(&m->start, a->from[k]));
    own->to = to_vec3(pal_transform_vector(&m->start, a->to[k]));
    placed->from = add3(own->from, to_vec3(m->start.shift));
    placed->to = add3(own->to, to_vec3(dvec_add(m->start.shift, m->travel)));
}

static void set_course(const pal_approach *a, course *c)
{
    path own[4], p[4];
    for (int k = 0; k < 4; k++)
        place_path(a, k, own + k, p + k);
    c->edges = a->edges;
    order_paths(p, c->edges);

    double accelerations[2] = {0}, largest = 0;
    for (int k = 0; k < 4 && (a->motions[0] || a->motions[1]); k++) {
        const int was = (int)p[k].place, side = k > c->edges;
        c->paths[k] = own[was];
        c->motions[k] = a->motions[was > c->edges];
        accelerations[side] =
            greater(accelerations[side], acceleration_of(c->motions[k], own[was]));
        largest = greater(largest, greater(largest3(own[was].from), largest3(own[was].to)) +
                                       greater(largest3(p[k].from), largest3(p[k].to)));
    }
    const polygon from = differences(p[0].from, p[1].from, p[2].from, p[3].from, c->edges);
    const polygon to = differences(p[0].to, p[1].to, p[2].to, p[3].to, c->edges);
    const double size = largest3(greater3(extent_of(from), extent_of(to)));
    int exponent = 0;
    frexp(size, &exponent);
    c->scale = ldexp(1, exponent < -900 ? 900 : -exponent);
    c->start = scale_polygon(from, c->scale);
    const double rounding = ROUNDING * (size + 8 * largest) * c->scale;
    c->blur = 4 * rounding;
    c->by = (approach){scale_polygon(move_polygon(to, from, -1), c->scale),
                       (accelerations[0] + accelerations[1]) * c->scale,
                       make3(rounding, rounding, rounding), 0};
    c->turns = c->by.acceleration > 0;
}

static double find_hit(course *c, double t, double end)
{
    for (int step = 0; step < MOST_STEPS; step++) {
        const polygon x = polygon_at(c, t);
        const closest nearest = nearest_in(x, c->edges);
        if (root(nearest.squared) <= c->by.least + c->blur)
            break;
        const double next =
            next_time(x, c->by, nearest, parting_direction(x, nearest), c->edges, t, end);
        if (next > end)
            return INFINITY;
        if (!(next > t))
            break;
        t = next;
    }
    return t;
}

/* Whether the points that touch at time 0 move apart across the plane that their features share. */
static bool leaves_plane(course *c, double rounding)
{
    const polygon x = polygon_at(c, 0), v = c->by.velocity;
    const closest at = nearest_in(x, c->edges);
    const vec3 velocity = along3(along3(v.a, sub3(v.b, v.a), at.s), sub3(v.c, v.a), at.t);
    return magnitude(dot3(normal_of(x), velocity)) + c->by.acceleration / 2 > rounding;
}

double pal_settle(const pal_approach *pair, double start, double end, bool *resting)
{
    course c;
    set_course(pair, &c);
    const double slack = pair->slack * c.scale, thickness = pair->thickness * c.scale;
    const double distance = thickness > 0 ? root(nearest_in(c.start, c.edges).squared) : INFINITY;
    *resting = distance <= thickness + slack + 2 * c.blur;
    /* A gap within rounding does not tell on which side the features are. */
    const double rounding = 2 * slack + 16 * c.blur;
    if (*resting && distance <= rounding)
        return leaves_plane(&c, rounding) ? start : INFINITY;
    c.by.least = *resting ? RESTING_LEEWAY * distance + c.blur : thickness + slack;
    return find_hit(&c, start, end);
}
