/* Moving meshes for the tests of impacts and contacts. Whatever these functions return lasts until
 * the test ends, in a group from add_body_group(). */
#ifndef TESTS_FEATURES_BODIES_H
#define TESTS_FEATURES_BODIES_H

#include "palpa/contact.h"
#include "palpa/impact.h"
#include "support/support.h"

/* A palpa_object with its mesh in the open. Copies of one body share a hierarchy. */
typedef struct body {
    size_t vertex_count, triangle_count;
    double *start, *end; /* `end` is NULL unless it deforms */
    uint32_t *triangles;
    bool wide; /* goes to the library as float64; otherwise each value is a float32 */
    const palpa_pose *pose, *end_pose;
    uint32_t groups, ignores;
    bool self;
    const uint32_t *masks, *excluded;
    size_t excluded_count;
} body;

#define XYZ(x, y, z) ((const double[3]){x, y, z})

TCase *add_body_group(Suite *suite, const char *name);

/* Zeroed. */
void *test_memory(size_t count, size_t size);
palpa_collider *test_collider(void);

/* Each triangle has three vertices of its own. */
body make_triangles(const double *corners, size_t count);

/* Closed and facing outward. */
body make_box(const double low[3], const double high[3]);

/* A square of side 1 about the origin, facing +z, with cells * cells * 2 triangles. */
body make_sheet(uint32_t cells);

/* That sheet, with each coordinate moved by up to `crumple` at first, and by up to `move` later. */
body make_cloth(uint32_t cells, double crumple, double move, uint64_t seed);

/* Triangles of about that size in the cube of side 1 about the origin, which drift and deform. */
body make_confetti(size_t count, double size, double move, uint64_t seed);

/* These return a new body, and leave the old as it is. */
body shifted(body b, const double shift[3]);
body moving(body b, const double move[3]);
body scaled(body b, double factor); /* with its poses */
body joined(body first, body second);
body unwelded(body b);
body posed(body b, palpa_pose from, palpa_pose to);

palpa_pose random_pose(uint64_t *seed, double reach);

/* The pose after a further turn about an axis of the world, and a move. */
palpa_pose turned(palpa_pose pose, const double axis[3], double angle, const double move[3]);

palpa_object *make_objects(const body *bodies, size_t count);
palpa_query_def with_thickness(double thickness);

/* Also checks the order of the lists, and that palpa_find_first_impact() agrees with them. */
palpa_impacts impacts_of(const body *bodies, size_t count, double thickness);
palpa_contacts contacts_of(const body *bodies, size_t count, double distance);

/* By the fields that name the features. */
int compare_impacts(const void *a, const void *b);
int compare_contacts(const void *a, const void *b);

#endif
