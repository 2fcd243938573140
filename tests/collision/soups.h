/* Meshes for the hierarchy's tests, and checks of its answers against testing every triangle. */
#ifndef TESTS_COLLISION_SOUPS_H
#define TESTS_COLLISION_SOUPS_H

#include "collision/hierarchy.h"
#include "support/support.h"

typedef struct soup {
    float *vertices;
    uint32_t *triangles;
    size_t vertex_count, triangle_count;
} soup;

typedef enum soup_kind {
    SCATTERED,  /* small triangles in the unit cube, each with vertices of its own */
    WAVY_SHEET, /* one connected surface */
    IDENTICAL,
    ONE_HUGE,
    FAR_OUTLIER,
    DEGENERATE, /* points and segments */
    FAR_AWAY,   /* scattered, 10 from the origin */
    SOUP_KINDS
} soup_kind;

soup make_soup(soup_kind kind, size_t count, uint64_t seed);

/* The triangles of box((0,0,0), (1,1,1)), each face cut into cells * cells * 2. */
soup make_cube(uint32_t cells);

void free_soup(soup *mesh);
palpa_hierarchy *make_tree(const soup *mesh);

/* Points on and around the mesh's triangles. Free them. */
float *points_near(const soup *mesh, size_t count, uint64_t seed);

/* Each makes `count` seeded queries. They return a hash of the answers. */
uint64_t check_closest(palpa_hierarchy *tree, const soup *mesh, size_t count);
uint64_t check_rays(palpa_hierarchy *tree, const soup *mesh, size_t count);

/* The same for the caller's own points. */
uint64_t check_closest_to(palpa_hierarchy *tree, const soup *mesh, const float *points,
                          size_t count);

/* `second` is NULL for pairs within the first. */
uint64_t check_pairs(const soup *first, const soup *second, const palpa_pose *pose,
                     double distance);

/* That the points lie on their triangles, and are as far apart as those are. */
void check_separation_in_doubles(const soup *const meshes[2], const palpa_pose *const poses[2],
                                 const palpa_separation *found);

#endif
