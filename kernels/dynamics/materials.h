/* The laws of continuous materials, as functions of one element's deformation gradient F. They
 * compile for the host too. With singular values s, of which the least is negative if the element
 * is inverted, J = det F and R the rotation nearest to F, the energies for each unit of volume are
 *
 *   corotated:   mu |F - R|^2 + lambda / 2 (J - 1)^2
 *   neo-Hookean: 2/3 mu (|F|^2 - log(|F|^2 + 1)) - mu J + (lambda + 5/6 mu) / 2 (J - 1)^2
 *   membrane:    mu |F - R|^2 + lambda / 2 (s1 + s2 - 2)^2, in two dimensions
 *
 * The corotated law often has the sum of s - 1 for J - 1. But a tet that is stretched far then
 * loses its volume, and one that is inverted swells.
 *
 * All are linear elasticity at small strains. Every stress is formed from quantities that vanish
 * at rest, and never as a difference of two near 1, so that it keeps its precision however small
 * it is. */
#ifndef PAL_DYNAMICS_MATERIALS_H
#define PAL_DYNAMICS_MATERIALS_H

#include "dynamics/layout.h"
#include "dynamics/singular.h"

/* Lame's parameters, each times the element's volume. */
typedef struct moduli {
    real mu, lambda;
} moduli;

/* A membrane's matrices have a third column of zeros. */
typedef struct strain {
    mat3 f;
    mat3 metric; /* F'F - I */
    mat3 excess; /* the gradient of J, less F */
    real growth; /* J - 1 */
} strain;

/* The energy's second derivative along dF is at most firm |dF|^2 + bulk (swelling . dF)^2. */
typedef struct response {
    mat3 stress;   /* the energy's gradient by F */
    mat3 swelling; /* the gradient of the law's measure of volume */
    real firm, bulk;
} response;

/* Of F = I + h. */
INLINED strain strain_solid(mat3 h)
{
    const mat3 both = add33(h, transpose33(h)), cofactors = cofactors33(h);
    const mat3 square = symmetric33(make3(dot3(h.x, h.x), dot3(h.y, h.y), dot3(h.z, h.z)),
                                    dot3(h.y, h.z), dot3(h.z, h.x), dot3(h.x, h.y));
    const strain s = {raise33(h, (real)1.0f), add33(both, square),
                      raise33(sub33(cofactors, both), trace33(h)),
                      trace33(h) + (trace33(cofactors) + dot3(h.x, cofactors.x))};
    return s;
}

/* Of F = (u + du, v + dv), where u and v are orthonormal. */
INLINED strain strain_sheet(vec3 u, vec3 v, vec3 du, vec3 dv)
{
    const vec3 a = add3(u, du), b = add3(v, dv);
    const real uu = dot3(du, add3(u, a)), vv = dot3(dv, add3(v, b)), uv = dot3(du, b) + dot3(u, dv);
    const real squared = uu + vv + (uu * vv - uv * uv); /* J^2 - 1 */
    const real area = root(greater(1.0f + squared, (real)0x1p-16f));
    const real growth = divide(squared, 1.0f + area), inverse = divide((real)1.0f, area);
    const strain s = {make33(a, b, zero3()),
                      symmetric33(make3(uu, vv, (real)0.0f), (real)0.0f, (real)0.0f, uv),
                      make33(scale3(along3(scale3(a, vv - growth), b, -uv), inverse),
                             scale3(along3(scale3(b, uu - growth), a, -uv), inverse), zero3()),
                      growth};
    return s;
}

/* Where singular values, or sums of two, are below this, the stiffness that they divide is capped.
 */
#define LEAST_STRETCH 0.125f

INLINED real over_stretch(real a, real stretch)
{
    return divide(a, greater(stretch, (real)LEAST_STRETCH));
}

/* Past this change of volume the pressure rises no further, and the term in (J - 1)^2 goes on as a
 * straight line. Its sixth power of length would blow a scrambled mesh apart. */
#define MOST_GROWTH 2.0f

INLINED real felt_growth(real growth)
{
    return lesser(greater(growth, (real)-MOST_GROWTH), (real)MOST_GROWTH);
}

/* A bound on the second derivatives of J, given |F|^2. */
INLINED real volume_bend(real squares)
{
    return root(greater(squares, (real)0x1p-20f) * 0x1.555556p0f);
}

/* F - R. The sum of the singular values is the greatest root of a quartic in F's invariants, and R
 * is its gradient. Newton's method comes down on that root in one to three steps, at a tenth of the
 * cost of a decomposition. That is kept for an element so crushed that the root is nearly double.
 */
INLINED mat3 without_turn(strain s)
{
    const mat3 g = s.metric;
    const real first = trace33(g), second = trace33(cofactors33(g));
    const real c2 = 48.0f - 2.0f * first, c1 = 64.0f - (12.0f * first + 8.0f * s.growth);
    const real c0 = first * (first - 20.0f) - 24.0f * s.growth - 4.0f * second;
    real swell = 0.5f * first, step = (real)1.0f, curve = (real)0.0f;
    for (int i = 0; i < 8 && any_lane(magnitude(step) > 0x1p-12f); i++) {
        const real value = (((swell + 12.0f) * swell + c2) * swell + c1) * swell + c0;
        curve = ((4.0f * swell + 36.0f) * swell + 2.0f * c2) * swell;
        const mask going = magnitude(step) > 0x1p-12f;
        step = pick(going, divide(value, greater(curve + c1, (real)1.0f)), step);
        swell = pick(going, swell - step, swell);
    }
    curve = ((4.0f * swell + 36.0f) * swell + 2.0f * c2) * swell;
    const real slope = curve + c1; /* 8 times the product of the sums of two singular values */
    const real sum = 3.0f + swell, inverse = divide((real)8.0f, greater(slope, (real)1.0f));
    const real own = 0.125f * curve - (0.5f * swell + 4.0f) * swell - 2.0f * first - s.growth;
    mat3 unturned = scale33(along33(times33(s.f, raise33(g, own)), s.excess, -sum), inverse);

    const mask sure = (magnitude(step) <= 0x1p-12f) & (slope > 2.0f + 0.25f * sum * sum * sum);
    if (any_lane(!sure)) {
        const singular parts = decompose(s.f);
        unturned =
            pick33(sure, unturned, sub33(s.f, times33(parts.left, transpose33(parts.right))));
    }
    return unturned;
}

INLINED response corotated(strain s, moduli m)
{
    const mat3 areas = add33(s.f, s.excess);
    const real pressure = m.lambda * felt_growth(s.growth);
    const response r = {along33(scale33(without_turn(s), 2.0f * m.mu), areas, pressure), areas,
                        2.0f * m.mu + magnitude(pressure) * volume_bend(3.0f + trace33(s.metric)),
                        m.lambda};
    return r;
}

/* In two dimensions the sum of the singular values has a closed form. */
INLINED response membrane(strain s, moduli m)
{
    const real squared = trace33(s.metric) + 2.0f * s.growth;
    const real sum = root(greater(4.0f + squared, (real)0x1p-16f));
    const real swell = divide(squared, sum + 2.0f), tension = m.lambda * swell;
    const mat3 unturned = scale33(sub33(scale33(s.f, swell), s.excess), divide((real)1.0f, sum));
    const mat3 turn = sub33(s.f, unturned);
    /* Tension stiffens it against turning, the more as its lesser singular value is small. */
    const real taut =
        over_stretch(greater(tension - 2.0f * m.mu, (real)0.0f), divide(1.0f + s.growth, sum));
    const response r = {along33(scale33(unturned, 2.0f * m.mu), turn, tension), turn,
                        2.0f * m.mu + taut, m.lambda};
    return r;
}

/* The neo-Hookean stress is (mu + harder) F + (pressure - mu) cof F. */
typedef struct rubber {
    real harder, hardening; /* and twice its derivative by |F|^2 */
    real pressure, bulk;    /* and its derivative by J */
} rubber;

/* `spread` is |F|^2 - 3. */
INLINED rubber strain_rubber(real spread, real growth, moduli m)
{
    const real inverse = divide((real)1.0f, 4.0f + spread), third = m.mu * 0x1.555556p-2f;
    const real bulk = m.lambda + 2.5f * third;
    const rubber r = {third * spread * inverse, 8.0f * third * inverse * inverse,
                      bulk * felt_growth(growth), bulk};
    return r;
}

INLINED response neo_hookean(strain s, moduli m)
{
    const real spread = trace33(s.metric), squares = 3.0f + spread;
    const rubber r = strain_rubber(spread, s.growth, m);
    const real firm = m.mu + r.harder + r.hardening * squares +
                      magnitude(r.pressure - m.mu) * volume_bend(squares);
    const response answer = {
        along33(scale33(s.f, r.harder + r.pressure), s.excess, r.pressure - m.mu),
        add33(s.f, s.excess), greater(firm, 2.0f * m.mu), r.bulk};
    return answer;
}

/* The stress of a viscosity of 1 s, where F changes at `rate`. It depends on the rates of F'F and
 * of the volume, which no rigid motion has. The divisor keeps it within the response's bound. */
INLINED mat3 viscous_stress(strain s, response r, mat3 rate, moduli m)
{
    const mat3 half_rate = times33(transpose33(s.f), rate);
    const real shear = divide(m.mu, 1.0f + root(dot33(s.metric, s.metric) + 0x1p-100f));
    return along33(scale33(times33(s.f, add33(half_rate, transpose33(half_rate))), shear),
                   r.swelling, m.lambda * dot33(r.swelling, rate));
}

/* An energy's derivatives in the axes of F's singular values. Its Hessian has the eigenvalues of
 * `scaling`, and two more for each axis: of a twist about it, and of a shear across it. */
typedef struct curvature {
    vec3 slope;   /* by each singular value */
    mat3 scaling; /* by each two */
    vec3 twist, shear;
} curvature;

INLINED curvature membrane_curvature(vec3 s, moduli m)
{
    const real two = 2.0f * m.mu, offset = m.lambda * (s.x + s.y - 2.0f) - two;
    curvature c;
    c.slope = along3(make3(offset, offset, offset), s, two);
    c.scaling = raise33(
        symmetric33(make3(m.lambda, m.lambda, m.lambda), m.lambda, m.lambda, m.lambda), two);
    /* Out of its plane, a twist and a shear are the same. */
    c.twist = make3(two + over_stretch(offset, s.y), two + over_stretch(offset, s.x),
                    two + over_stretch(2.0f * offset, s.x + s.y));
    c.shear = make3(c.twist.x, c.twist.y, two);
    return c;
}

/* Of any energy whose stress is a F + p cof F, with the derivatives of a and p that `rubber` has.
 */
INLINED curvature volume_curvature(vec3 s, real a, real hardening, real p, real bulk)
{
    const vec3 areas = make3(s.y * s.z, s.z * s.x, s.x * s.y), own = make3(a, a, a);
    const curvature c = {
        along3(scale3(s, a), areas, p),
        along33(along33(symmetric33(own, p * s.x, p * s.y, p * s.z), outer33(areas, areas), bulk),
                outer33(s, s), hardening),
        along3(own, s, p), along3(own, s, -p)};
    return c;
}

/* For any kind of element but a hinge. Among springs, lambda is the modulus of the volume term. */
INLINED curvature curvature_of(uint kind, vec3 s, moduli m)
{
    if (kind == TRIANGLES)
        return membrane_curvature(s, m);
    const real growth = s.x * s.y * s.z - 1.0f;
    if (kind == SPRING_TETS)
        return volume_curvature(s, (real)0.0f, (real)0.0f, m.lambda * growth, m.lambda);
    const mask is_felt = magnitude(growth) < MOST_GROWTH;
    if (kind == NEO_HOOKEAN_TETS) {
        const rubber r = strain_rubber(dot3(s, s) - 3.0f, growth, m);
        return volume_curvature(s, m.mu + r.harder, r.hardening, r.pressure - m.mu,
                                pick(is_felt, r.bulk, (real)0.0f));
    }
    /* The corotated stress has -2 mu R too, which only a twist changes. */
    const real two = 2.0f * m.mu;
    curvature c = volume_curvature(s, two, (real)0.0f, m.lambda * felt_growth(growth),
                                   pick(is_felt, m.lambda, (real)0.0f));
    c.slope = sub3(c.slope, make3(two, two, two));
    c.twist = sub3(c.twist,
                   make3(over_stretch(2.0f * two, s.y + s.z), over_stretch(2.0f * two, s.z + s.x),
                         over_stretch(2.0f * two, s.x + s.y)));
    return c;
}

/* Raises every negative eigenvalue of the Hessian to zero. */
INLINED curvature make_convex(curvature given)
{
    curvature c = given;
    c.twist = greater3(c.twist, zero3());
    c.shear = greater3(c.shear, zero3());
    const mat3 a = c.scaling;
    const real size = greater(largest3(make3(a.x.x, a.y.y, a.z.z)), (real)0x1p-100f);
    const mat3 b = scale33(a, divide((real)1.0f, size)), minors = cofactors33(b);
    const mask bent = lesser(trace33(b), lesser(trace33(minors), dot3(b.x, minors.x))) < -0x1p-60f;
    if (any_lane(bent)) {
        const singular parts = decompose(a);
        const mat3 absolute = compose33(parts.right, magnitude3(parts.values), parts.right);
        c.scaling = pick33(bent, scale33(add33(a, absolute), (real)0.5f), a);
    }
    return c;
}

/* The Hessian's block between two corners, whose shape gradients in the same axes are a and b. */
INLINED mat3 curvature_block(curvature c, vec3 a, vec3 b)
{
    const vec3 same = scale3(add3(c.shear, c.twist), (real)0.5f);
    const vec3 crossed = scale3(sub3(c.shear, c.twist), (real)0.5f);
    const mat3 p = outer33(a, b), s = c.scaling;
    return make33(make3(s.x.x * p.x.x + same.z * p.y.y + same.y * p.z.z,
                        s.x.y * p.x.y + crossed.z * p.y.x, s.x.z * p.x.z + crossed.y * p.z.x),
                  make3(s.x.y * p.y.x + crossed.z * p.x.y,
                        s.y.y * p.y.y + same.x * p.z.z + same.z * p.x.x,
                        s.y.z * p.y.z + crossed.x * p.z.y),
                  make3(s.x.z * p.z.x + crossed.y * p.x.z, s.y.z * p.z.y + crossed.x * p.y.z,
                        s.z.z * p.z.z + same.y * p.x.x + same.x * p.y.y));
}

#endif
