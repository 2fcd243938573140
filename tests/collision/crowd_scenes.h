/* Lists of objects, and checks of their intersections against testing every two triangles. */
#ifndef TESTS_COLLISION_CROWD_SCENES_H
#define TESTS_COLLISION_CROWD_SCENES_H

#include "tangles.h"

enum {
    MAX_CROWD = 160
};

typedef struct model {
    soup mesh;
    uint32_t *twins; /* for each vertex, the first that was at its place when the model was made */
    palpa_hierarchy *tree;
} model;

/* Takes over the soup. After changing its vertices, call refit_model(). */
model make_model(soup mesh);
void refit_model(const model *m);
void free_model(model *m);

/* Objects point into it, so it stays where it is. Masks and excluded pairs are packed uint32. */
typedef struct crowd {
    size_t count;
    palpa_object objects[MAX_CROWD];
    const model *models[MAX_CROWD];
    palpa_pose poses[MAX_CROWD];
} crowd;

palpa_object *join(crowd *c, const model *m);
palpa_object *join_at(crowd *c, const model *m, palpa_pose pose);

/* The collider of the test, in a group that add_collider_group() made. */
extern palpa_collider *collider;
TCase *add_collider_group(Suite *suite, const char *name);

palpa_intersections find_intersections(const crowd *c);
size_t count_intersections(const crowd *c);
void assert_same_pairs(const palpa_intersections *found, const palpa_intersections *expected);
void sort_pairs(palpa_intersections *list);

typedef enum judge {
    BY_SIGNS,   /* collision/exact.h, which test_exact.c compares with the other */
    BY_CLIPPING /* shares nothing with the library, and is a hundred times slower */
} judge;

/* Checks the pairs, the yes or no, and the segments. Returns how many there are. */
size_t check_crowd(const crowd *c, judge by);

#endif
