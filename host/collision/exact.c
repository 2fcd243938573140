/* Everything here is decided by the signs of geometry/orientation.h and by comparing floats. */
#include "collision/exact.h"

#include <math.h>
#include <string.h>

#include "geometry/orientation.h"
#include "geometry/vector.h"

/* A triangle, and an axis along which it is not seen edge on. */
typedef struct face {
    const float (*corners)[3];
    int axis;
    int turn; /* as seen along that axis; 0 if it has no area */
} face;

/* Points of both triangles, among them every corner of what they have in common: the six corners,
 * and for each of the six edges its crossing of a plane or of three edges. */
typedef struct common_points {
    int count;
    float points[6 + 6 * 3][3];
} common_points;

static int next(int corner)
{
    return corner == 2 ? 0 : corner + 1;
}

static face face_of(const pal_triangle *t)
{
    for (int axis = 0; axis < 3; axis++) {
        const int turn = pal_turn(t->corners[0], t->corners[1], t->corners[2], axis);
        if (turn)
            return (face){t->corners, axis, turn};
    }
    return (face){t->corners, 0, 0};
}

/* Every point is on side 0 of a face with no area. */
static int side_of(const face *f, const float *p)
{
    return f->turn ? pal_side(f->corners[0], f->corners[1], f->corners[2], p) : 0;
}

/* For a point in the face's plane: 1 on the face's side of the edge, -1 beyond it. */
static int side_of_edge(const face *f, int edge, const float *p)
{
    return f->turn * pal_turn(f->corners[edge], f->corners[next(edge)], p, f->axis);
}

static bool is_flat(const int sides[3])
{
    return !sides[0] && !sides[1] && !sides[2];
}

static bool is_one_sided(const int sides[3])
{
    return sides[0] && sides[0] == sides[1] && sides[0] == sides[2];
}

static void find_sides(const face *f, const face *of, int sides[3])
{
    for (int i = 0; i < 3; i++)
        sides[i] = side_of(of, f->corners[i]);
}

/* Negative if p and q are on opposite sides of the line ab, as seen along the axis. */
static int straddle(const float *a, const float *b, const float *p, const float *q, int axis)
{
    return pal_turn(a, b, p, axis) * pal_turn(a, b, q, axis);
}

static bool segments_meet(const float *a, const float *b, const float *p, const float *q)
{
    for (int k = 0; k < 3; k++)
        if (fmaxf(a[k], b[k]) < fminf(p[k], q[k]) || fmaxf(p[k], q[k]) < fminf(a[k], b[k]))
            return false;
    /* If they lie in one plane, then one of the three views shows it truly. */
    for (int axis = 0; axis < 3; axis++)
        if (straddle(a, b, p, q, axis) > 0 || straddle(p, q, a, b, axis) > 0)
            return false;
    return pal_side(a, b, p, q) == 0;
}

/* For a line that crosses the face's plane at one point. */
static bool line_pierces(const float *p, const float *q, const face *f)
{
    const int first = pal_side(p, q, f->corners[0], f->corners[1]);
    const int second = pal_side(p, q, f->corners[1], f->corners[2]);
    if (first * second < 0)
        return false;
    return (first + second) * pal_side(p, q, f->corners[2], f->corners[0]) >= 0;
}

/* p and q are on the given sides of the face, and may be one point. */
static bool segment_meets_face(const float *p, const float *q, int p_side, int q_side,
                               const face *f)
{
    const float(*corners)[3] = f->corners;
    if (!f->turn)
        return segments_meet(corners[0], corners[1], p, q) ||
               segments_meet(corners[1], corners[2], p, q);
    if (p_side || q_side)
        return p_side != q_side && line_pierces(p, q, f);

    /* Convex shapes in a plane are apart only if the line of an edge parts them. */
    int turns[3];
    for (int i = 0; i < 3; i++) {
        if (side_of_edge(f, i, p) < 0 && side_of_edge(f, i, q) < 0)
            return false;
        turns[i] = pal_turn(p, q, corners[i], f->axis);
    }
    return !is_one_sided(turns);
}

static bool point_is_on_face(const float *p, int side, const face *f)
{
    return side == 0 && segment_meets_face(p, p, 0, 0, f);
}

static bool an_edge_meets(const face *f, const int sides[3], const face *g)
{
    for (int i = 0; i < 3; i++)
        if (segment_meets_face(f->corners[i], f->corners[next(i)], sides[i], sides[next(i)], g))
            return true;
    return false;
}

/* For faces in one plane: whether all corners of g are on a side below `least` of one edge of f. */
static bool an_edge_parts(const face *f, const face *g, int least)
{
    for (int i = 0; i < 3; i++)
        if (side_of_edge(f, i, g->corners[0]) < least &&
            side_of_edge(f, i, g->corners[1]) < least && side_of_edge(f, i, g->corners[2]) < least)
            return true;
    return false;
}

static bool meet_anywhere(const face *f, const face *g)
{
    int f_sides[3], g_sides[3];
    find_sides(f, g, f_sides);
    if (is_one_sided(f_sides))
        return false;
    if (f->turn && g->turn && is_flat(f_sides))
        return !an_edge_parts(f, g, 0) && !an_edge_parts(g, f, 0);
    find_sides(g, f, g_sides);
    return !is_one_sided(g_sides) && (an_edge_meets(f, f_sides, g) || an_edge_meets(g, g_sides, f));
}

/* A ray from the first corner that starts in both faces leaves one of them first. This tells
 * whether there is one that is still in g where it leaves f. */
static bool far_end_meets(const face *f, const face *g)
{
    const float *start = f->corners[0], *p = f->corners[1], *q = f->corners[2];
    const int p_side = side_of(g, p), q_side = side_of(g, q);
    if (f->turn || !segments_meet(p, q, start, start))
        return segment_meets_face(p, q, p_side, q_side, g);
    return (!pal_same_point(p, start) && point_is_on_face(p, p_side, g)) ||
           (!pal_same_point(q, start) && point_is_on_face(q, q_side, g));
}

static bool meet_beyond_corner(const face *f, const face *g)
{
    return far_end_meets(f, g) || far_end_meets(g, f);
}

static bool meet_beyond_edge(const face *f, const face *g)
{
    const float *a = f->corners[0], *b = f->corners[1], *p = f->corners[2], *q = g->corners[2];
    if (f->turn || g->turn)
        return f->turn && side_of_edge(f, 0, q) > 0 && side_of(f, q) == 0;

    /* All four are in line, so both must reach past the same end. */
    const int way = pal_compare_points(b, a);
    if (way == 0)
        return meet_beyond_corner(f, g);
    return (pal_compare_points(p, b) == way && pal_compare_points(q, b) == way) ||
           (pal_compare_points(a, p) == way && pal_compare_points(a, q) == way);
}

/* A short cut for meshes that are copies, or were cut from one grid. */
static bool have_common_corner(const pal_triangle *f, const pal_triangle *g)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            if (pal_same_point(f->corners[i], g->corners[j]))
                return true;
    return false;
}

bool pal_triangles_meet(const pal_triangle *f, const pal_triangle *g, int shared)
{
    if (shared == 3)
        return false;
    if (shared == 0 && have_common_corner(f, g))
        return true;
    const face first = face_of(f), second = face_of(g);
    if (shared == 0)
        return meet_anywhere(&first, &second);
    return shared == 1 ? meet_beyond_corner(&first, &second) : meet_beyond_edge(&first, &second);
}

/* Adds the points at which the inside of pq crosses the inside of an edge. */
static void add_edge_crossings(const float *p, const float *q, const face *f, common_points *common)
{
    for (int i = 0; i < 3; i++) {
        const float *a = f->corners[i], *b = f->corners[next(i)];
        for (int axis = 0; axis < 3; axis++) {
            if (f->turn && axis != f->axis)
                continue;
            if (straddle(a, b, p, q, axis) < 0 && straddle(p, q, a, b, axis) < 0 &&
                (f->turn || pal_side(a, b, p, q) == 0)) {
                pal_cross_line(a, b, axis, p, q, common->points[common->count++]);
                break;
            }
        }
    }
}

static void add_corners_on(const face *f, const int sides[3], const face *g, common_points *common)
{
    for (int i = 0; i < 3; i++)
        if (point_is_on_face(f->corners[i], sides[i], g))
            memcpy(common->points[common->count++], f->corners[i], sizeof f->corners[i]);
}

static void add_crossings(const face *f, const int sides[3], const face *g, common_points *common)
{
    for (int i = 0; i < 3; i++) {
        const float *p = f->corners[i], *q = f->corners[next(i)];
        if (!sides[i] && !sides[next(i)])
            add_edge_crossings(p, q, g, common);
        else if (sides[i] == -sides[next(i)] && line_pierces(p, q, g))
            pal_cross_plane(g->corners[0], g->corners[1], g->corners[2], p, q,
                            common->points[common->count++]);
    }
}

/* Rounding keeps the order of each coordinate along a line, so the ends stay the ends. */
static void find_first_and_last(const common_points *common, const float *ends[2])
{
    for (int i = 1; i < common->count; i++) {
        if (pal_compare_points(common->points[i], ends[0]) < 0)
            ends[0] = common->points[i];
        if (pal_compare_points(common->points[i], ends[1]) > 0)
            ends[1] = common->points[i];
    }
}

/* Of pairs that are equally far apart, takes the one that comes first in space. */
static void find_farthest(const common_points *common, const float *ends[2])
{
    double farthest = 0;
    for (int i = 0; i < common->count; i++) {
        for (int j = 0; j < i; j++) {
            const bool rises = pal_compare_points(common->points[i], common->points[j]) < 0;
            const float *p = common->points[rises ? i : j], *q = common->points[rises ? j : i];
            const dvec way = dvec_sub((dvec){q[0], q[1], q[2]}, (dvec){p[0], p[1], p[2]});
            const double square = dvec_dot(way, way);
            if (square < farthest)
                continue;
            if (square > farthest ||
                2 * pal_compare_points(p, ends[0]) + pal_compare_points(q, ends[1]) < 0) {
                farthest = square;
                ends[0] = p;
                ends[1] = q;
            }
        }
    }
}

bool pal_common_segment(const pal_triangle *f, const pal_triangle *g, float ends[2][3])
{
    const face first = face_of(f), second = face_of(g);
    int f_sides[3], g_sides[3] = {0};
    find_sides(&first, &second, f_sides);
    const bool one_plane = first.turn && second.turn && is_flat(f_sides);
    if (!one_plane)
        find_sides(&second, &first, g_sides);

    common_points common = {0};
    add_corners_on(&first, f_sides, &second, &common);
    add_corners_on(&second, g_sides, &first, &common);
    add_crossings(&first, f_sides, &second, &common);
    if (!one_plane)
        add_crossings(&second, g_sides, &first, &common);

    const bool area =
        one_plane && !an_edge_parts(&first, &second, 1) && !an_edge_parts(&second, &first, 1);
    const float *chosen[2] = {common.points[0], common.points[0]};
    if (area)
        find_farthest(&common, chosen);
    else
        find_first_and_last(&common, chosen);
    for (int end = 0; end < 2; end++)
        for (int k = 0; k < 3; k++)
            ends[end][k] = chosen[end][k] + 0.0f; /* never -0 */
    return area;
}
