// The test of two triangles that Embree leaves to its caller. In double precision, and not exact.
#pragma once

#include <algorithm>
#include <array>

namespace triangles
{

using Vector = std::array<double, 3>;
using Triangle = std::array<Vector, 3>;

inline Vector between(const Vector &from, const Vector &to)
{
    return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}

inline Vector cross(const Vector &a, const Vector &b)
{
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline Vector normal(const Triangle &t)
{
    return cross(between(t[0], t[1]), between(t[0], t[2]));
}

inline double height(const Vector &point, const Vector &origin, const Vector &up)
{
    const Vector v = between(origin, point);
    return v[0] * up[0] + v[1] * up[1] + v[2] * up[2];
}

inline Vector heights(const Triangle &t, const Vector &origin, const Vector &up)
{
    return {height(t[0], origin, up), height(t[1], origin, up), height(t[2], origin, up)};
}

inline double lowest(const Vector &v)
{
    return std::min(v[0], std::min(v[1], v[2]));
}

inline double highest(const Vector &v)
{
    return std::max(v[0], std::max(v[1], v[2]));
}

// Whether an edge of a passes through b, given the heights of a over the plane of b.
inline bool edge_pierces(const Triangle &a, const Vector &over, const Triangle &b)
{
    for (int i = 0, j = 2; i < 3; j = i++) {
        if (over[i] * over[j] > 0 || over[i] == over[j])
            continue;
        const Vector p = between(a[i], b[0]), q = between(a[i], b[1]), r = between(a[i], b[2]);
        const Vector turns = {height(a[j], a[i], cross(p, q)), height(a[j], a[i], cross(q, r)),
                              height(a[j], a[i], cross(r, p))};
        if (lowest(turns) >= 0 || highest(turns) <= 0)
            return true;
    }
    return false;
}

// Whether b lies wholly outside one edge of a, in one plane.
inline bool edge_parts(const Triangle &a, const Triangle &b)
{
    for (int i = 0, j = 2; i < 3; j = i++)
        if (lowest(heights(b, a[j], cross(between(a[j], a[i]), normal(a)))) > 0)
            return true;
    return false;
}

inline bool meet(const Triangle &a, const Triangle &b)
{
    const Vector a_over = heights(a, b[0], normal(b));
    if (lowest(a_over) > 0 || highest(a_over) < 0)
        return false;
    const Vector b_over = heights(b, a[0], normal(a));
    if (lowest(b_over) > 0 || highest(b_over) < 0)
        return false;
    if (a_over == Vector{} && b_over == Vector{})
        return !edge_parts(a, b) && !edge_parts(b, a);
    return edge_pierces(a, a_over, b) || edge_pierces(b, b_over, a);
}

} // namespace triangles
