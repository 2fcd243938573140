/* When the device's suspects first touch, in float64. A motion's time is cut into ticks so short
 * that paths are straight to within a float32 rounding. What two triangles do in a tick depends on
 * nothing else, and the answer is the least of all those times. So it is the same whichever
 * harmless pairs a device lists too. */
#define REAL_IS_DOUBLE
#include "articulation/sweep.h"
#include "collision/records.h"
#include "collision/settle.h"
#include "collision/triangles.h"

/* Covers the rounding of the device's times. */
#define TIME_SLACK 0x1p-22

/* Two triangles during a tick, in the coordinates of the second. */
typedef struct encounter {
    triangle first, last, still;
} encounter;

typedef struct limits {
    double reach; /* the clearance, the bend in a tick, and far more than float64 rounds away */
    double curve; /* the greatest acceleration, with the tick as the unit of time */
} limits;

typedef struct finding {
    double time, share; /* the second is of the tick */
    uint32_t key[4];    /* the parts and the triangles */
    encounter encounter;
} finding;

palpa_sweep_hit pal_no_hit(void)
{
    return (palpa_sweep_hit){INFINITY,        PALPA_NO_LINK,
                             PALPA_NO_OBJECT, PALPA_NO_LINK,
                             PALPA_NO_OBJECT, .triangles = {PALPA_NO_TRIANGLE, PALPA_NO_TRIANGLE}};
}

static dvec as_dvec(vec3 a)
{
    return (dvec){a.x, a.y, a.z};
}

palpa_pose pal_part_pose(const palpa_sweeper *s, const palpa_pose *poses, uint32_t part)
{
    const uint32_t segment = s->parts[part].segment;
    return segment == PAL_STILL ? s->sources[part].pose
                                : pal_compose_poses(poses[segment], s->sources[part].pose);
}

static pal_transform transform_between(const palpa_sweeper *s, const palpa_pose *poses,
                                       const uint32_t parts[2])
{
    return pal_pose_transform(pal_compose_poses(pal_invert_pose(pal_part_pose(s, poses, parts[1])),
                                                pal_part_pose(s, poses, parts[0])));
}

/* `by` may be NULL. */
static triangle triangle_of(const palpa_sweeper *s, const pal_suspect *suspect, int side,
                            const pal_transform *by)
{
    const pal_sweep_mesh *mesh = s->meshes + s->sources[suspect->parts[side]].mesh;
    vec3 corners[3];
    for (size_t k = 0; k < 3; k++) {
        dvec p = dvec_at(mesh->vertices, mesh->triangles[3 * (size_t)suspect->triangles[side] + k]);
        p = by ? pal_transform_point(by, p) : p;
        corners[k] = make3(p.x, p.y, p.z);
    }
    return (triangle){corners[0], corners[1], corners[2]};
}

double pal_pair_clearance(const palpa_sweeper *s, const uint32_t parts[2])
{
    const pal_sweep_part *a = s->parts + parts[0], *b = s->parts + parts[1];
    if (b->segment == PAL_STILL)
        return s->clearance;
    return s->self_clearance + (double)s->plan.self_share * fminf(a->radius, b->radius);
}

bool pal_suspect_touches(const palpa_sweeper *s, const pal_suspect *suspect)
{
    const pal_transform by = transform_between(s, s->poses[0], suspect->parts);
    const double clearance = pal_pair_clearance(s, suspect->parts);
    return squared_between_triangles(triangle_of(s, suspect, 0, &by),
                                     triangle_of(s, suspect, 1, NULL)) <= clearance * clearance;
}

static limits limits_of(const palpa_sweeper *s, const uint32_t parts[2], double tick)
{
    const pal_sweep_part *a = s->parts + parts[0], *b = s->parts + parts[1];
    pal_path_sums path = s->rounded[a->segment].sums;
    const double size =
        dvec_largest(s->courses->at) + path.slid + path.length + a->reach + b->reach;
    if (b->segment != PAL_STILL)
        path = pal_sums_between(path, s->rounded[b->segment].sums,
                                s->rounded[pal_fork_of(s->joints, a->segment, b->segment)].sums);
    const double curve = pal_most_acceleration(path, a->reach) * tick * tick;
    return (limits){pal_pair_clearance(s, parts) + curve / 8 + 0x1p-38 * size, curve};
}

/* For how many ticks a plane across `way` keeps the triangles out of reach. */
static double ticks_apart(const encounter *e, vec3 way, limits by)
{
    const vec3 first[3] = {e->first.a, e->first.b, e->first.c};
    const vec3 last[3] = {e->last.a, e->last.b, e->last.c};
    const double top =
        greater(greater(dot3(way, e->still.a), dot3(way, e->still.b)), dot3(way, e->still.c));
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        const double gap = dot3(way, first[k]) - top - 1.001 * by.reach - by.curve / 4;
        const double fall = greater(dot3(way, sub3(first[k], last[k])) + by.curve / 2, 0x1p-200);
        if (gap <= 0)
            return 0;
        least = lesser(least, 2 * gap / (fall + root(fall * fall + 2 * by.curve * gap)));
    }
    return least;
}

/* The part of the tick after which some features are within reach, or INFINITY. */
static double first_share(const encounter *e, vec3 way, double reach)
{
    const vec3 from[6] = {e->first.a, e->first.b, e->first.c, e->still.a, e->still.b, e->still.c};
    const vec3 to[6] = {e->last.a, e->last.b, e->last.c, e->still.a, e->still.b, e->still.c};
    static const uint8_t features[15][4] = {{0, 3, 4, 5}, {1, 3, 4, 5}, {2, 3, 4, 5}, {3, 0, 1, 2},
                                            {4, 0, 1, 2}, {5, 0, 1, 2}, {0, 1, 3, 4}, {0, 1, 4, 5},
                                            {0, 1, 5, 3}, {1, 2, 3, 4}, {1, 2, 4, 5}, {1, 2, 5, 3},
                                            {2, 0, 3, 4}, {2, 0, 4, 5}, {2, 0, 5, 3}};
    /* One plane, and then the features' distances at the start, clear most of them. */
    double heights[6], travel = 0, first = INFINITY;
    for (int k = 0; k < 6; k++) {
        heights[k] = lesser(dot3(way, from[k]), dot3(way, to[k]));
        travel = greater(travel, length3(sub3(to[k], from[k])));
    }
    for (size_t i = 0; i < PAL_LENGTH(features); i++) {
        const uint8_t *v = features[i];
        double lowest = INFINITY, top = -INFINITY;
        for (int k = 0; k < 4; k++) {
            lowest = v[k] < 3 ? lesser(lowest, heights[v[k]]) : lowest;
            top = v[k] < 3 ? top : greater(top, heights[v[k]]);
        }
        if (lowest - top > reach)
            continue;
        const closest c = (i < 6 ? point_to_triangle : segment_to_segment)(from[v[0]], from[v[1]],
                                                                           from[v[2]], from[v[3]]);
        if (root(c.squared) > reach + travel * lesser(first, 1))
            continue;
        pal_approach pair = {.edges = i >= 6, .slack = reach};
        for (int k = 0; k < 4; k++)
            pair.from[k] = as_dvec(from[v[k]]), pair.to[k] = as_dvec(to[v[k]]);
        bool resting = false;
        first = lesser(first, pal_settle(&pair, 0, 1, &resting));
    }
    return first;
}

/* Where an edge of f goes through g, if one does. */
static bool find_piercing(triangle f, triangle g, vec3 *point)
{
    const vec3 normal = cross3(sub3(g.b, g.a), sub3(g.c, g.a));
    for (int i = 0; i < 3; i++, f = next_corner(f))
        if (segment_pierces_triangle(f.a, f.b, g.a, g.b, g.c)) {
            const double before = fabs(dot3(normal, sub3(f.a, g.a)));
            const double after = fabs(dot3(normal, sub3(f.b, g.a)));
            *point = along3(f.a, sub3(f.b, f.a), unit_ratio(before, before + after));
            return true;
        }
    return false;
}

static palpa_sweep_hit describe(palpa_sweeper *s, const finding *found)
{
    const encounter *e = &found->encounter;
    const triangle f = {along3(e->first.a, sub3(e->last.a, e->first.a), found->share),
                        along3(e->first.b, sub3(e->last.b, e->first.b), found->share),
                        along3(e->first.c, sub3(e->last.c, e->first.c), found->share)};
    const triangle g = e->still;
    nearest_points near = between_features(f, g);
    /* What starts in touch has no way between its nearest points. */
    const double rounding = 0x1p-44 * (largest3(g.a) + largest3(g.b) + largest3(g.c));
    if (found->time == 0 && (find_piercing(f, g, &near.first) || find_piercing(g, f, &near.first) ||
                             root(near.squared) <= rounding))
        near.offset = cross3(sub3(g.b, g.a), sub3(g.c, g.a));
    const vec3 normal = largest3(near.offset) > 0x1p-100 ? direction3(near.offset) : make3(0, 0, 1);

    const pal_sweep_source *a = s->sources + found->key[0], *b = s->sources + found->key[1];
    palpa_sweep_hit hit = {found->time,
                           a->link,
                           a->object,
                           b->link,
                           b->object,
                           .triangles = {s->meshes[a->mesh].wholes[found->key[2]],
                                         s->meshes[b->mesh].wholes[found->key[3]]}};
    if (b->link != PALPA_NO_LINK)
        pal_follow_course(s, found->time, s->poses[0]);
    const pal_transform by = pal_pose_transform(pal_part_pose(s, s->poses[0], found->key[1]));
    dvec_put(hit.point, 0, pal_transform_point(&by, as_dvec(near.first)));
    dvec_put(hit.normal, 0, pal_transform_vector(&by, as_dvec(normal)));
    return hit;
}

/* With the segments' poses at both ends of the tick in place. */
static void settle_tick(const palpa_sweeper *s, pal_suspect *suspects, size_t count, double start,
                        double tick, finding *best)
{
    pal_transform by[2];
    limits within = {0};
    const pal_suspect *placed = NULL;
    for (pal_suspect *p = suspects;
         p < suspects + count && p->from - TIME_SLACK <= fmin(start + tick, best->time); p++) {
        if (p->to + TIME_SLACK < start || p->asleep_until > start + tick + TIME_SLACK)
            continue;
        finding next = {.key = {p->parts[0], p->parts[1], p->triangles[0], p->triangles[1]}};
        const bool is_later = pal_compare_keys(next.key, best->key, 4) >= 0;
        if (best->time == start && is_later)
            continue;
        if (!placed || pal_compare_keys(placed->parts, p->parts, 2) != 0) {
            for (int when = 0; when < 2; when++)
                by[when] = transform_between(s, s->poses[when], p->parts);
            within = limits_of(s, p->parts, tick);
            placed = p;
        }
        const encounter e = {triangle_of(s, p, 0, by), triangle_of(s, p, 0, by + 1),
                             triangle_of(s, p, 1, NULL)};
        const vec3 way = direction3(between_features(e.first, e.still).offset);
        const double apart = ticks_apart(&e, way, within);
        p->asleep_until = (float)lesser(start + apart * tick, 2);
        if (apart > 1)
            continue;
        if (start > 0 || squared_between_triangles(e.first, e.still) > within.reach * within.reach)
            next.share = first_share(&e, way, within.reach);
        next.time = start + next.share * tick;
        next.encounter = e;
        if (next.time < best->time || (next.time == best->time && !is_later))
            *best = next;
    }
}

palpa_sweep_hit pal_settle_suspects(palpa_sweeper *s, pal_path_sums most, pal_suspect *suspects,
                                    size_t count, pal_sweep_pair *pair)
{
    const double turned = (s->plan.self ? 2.0 : 1.0) * most.turned;
    double tick = 1, last = 0;
    while (tick * tick * turned * (turned + 1) > 0x1p-20)
        tick /= 2;
    for (size_t i = 0; i < count; i++)
        last = fmax(last, suspects[i].to + TIME_SLACK);

    finding best = {.time = INFINITY};
    double start = floor(fmax(suspects->from - TIME_SLACK, 0) / tick) * tick;
    pal_follow_course(s, start, s->poses[1]);
    while (start < 1 && start <= fmin(last, best.time)) {
        palpa_pose *spare = s->poses[0];
        s->poses[0] = s->poses[1];
        s->poses[1] = spare;
        pal_follow_course(s, start + tick, spare);
        settle_tick(s, suspects, count, start, tick, &best);
        start += tick;
    }
    *pair = (pal_sweep_pair){{best.key[0], best.key[1]}, {best.key[2], best.key[3]}};
    return isfinite(best.time) ? describe(s, &best) : pal_no_hit();
}
