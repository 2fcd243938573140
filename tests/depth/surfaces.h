/* Surfaces for the tests of Hausdorff distance and pointwise depth, and brute force on them. */
#ifndef TESTS_DEPTH_SURFACES_H
#define TESTS_DEPTH_SURFACES_H

#include "support/faces.h"
#include "support/support.h"

/* Each triangle has vertices of its own. Zeroed is empty. */
typedef struct surface {
    face *faces;
    size_t count;
} surface;

void add_face(surface *s, dvec a, dvec b, dvec c);
void free_surface(surface *s);

/* Each side is cells * cells * 2 triangles, facing outward. */
void add_block(surface *s, dvec low, dvec high, uint32_t cells);
surface block(dvec low, dvec high, uint32_t cells);

/* Convex, round the origin. */
surface ball(double radius, uint32_t cells);

/* A copy: scaled, placed, and rounded to float32. */
surface placed(const surface *s, double scale, palpa_pose pose);

/* Each triangle as four. */
surface subdivided(const surface *s);

palpa_pose random_pose(uint64_t *seed, double reach);

palpa_hierarchy *tree_of_surface(palpa_context *context, const surface *s);

double distance_to_surface(dvec point, const surface *to);

/* Over a grid on each triangle, with so many steps along its edges. */
double farthest_sample(const surface *from, const surface *to, int steps);

/* That the farthest point is on the one and as far from the other as was said, that the nearest is
 * on that other, and that no sample is beyond the upper bound. `slack` is for rounded inputs. */
void check_deviation(const palpa_deviation *found, const surface *from, const surface *to,
                     double tolerance, double slack);

void assert_encloses(double lower, double upper, double expected, double tolerance);

#endif
