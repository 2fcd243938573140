#include "winding.h"

#include <math.h>

#include "geometry/vector.h"

/* By the formula of Van Oosterom and Strackee. */
double true_winding(const float *vertices, const uint32_t *triangles, size_t triangle_count,
                    const float point[3])
{
    double sum = 0;
    for (size_t t = 0; t < triangle_count; t++) {
        dvec to[3];
        double length[3], cosine = 0;
        for (int k = 0; k < 3; k++) {
            const float *v = vertices + 3 * (size_t)triangles[3 * t + k];
            to[k] = dvec_sub((dvec){v[0], v[1], v[2]}, (dvec){point[0], point[1], point[2]});
            length[k] = sqrt(dvec_dot(to[k], to[k]));
        }
        for (int k = 0; k < 3; k++)
            cosine += length[k] * dvec_dot(to[(k + 1) % 3], to[(k + 2) % 3]);
        const dvec normal = dvec_cross(dvec_sub(to[1], to[0]), dvec_sub(to[2], to[0]));
        sum += atan2(dvec_dot(to[0], normal), cosine + length[0] * length[1] * length[2]);
    }
    return sum / (2 * M_PI);
}
