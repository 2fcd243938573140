/* The surfaces and skeletons of the generated skins, each 1 long. */
#ifndef PAL_SKIN_FIGURES_H
#define PAL_SKIN_FIGURES_H

#include "geometry/vector.h"
#include "palpa/robot.h"

/* In the figure's own coordinates. The first is the root, and parents come before children. */
typedef struct pal_figure_bone {
    char name[32];
    uint32_t parent;
    dvec from, to; /* its joint is at `from` */
    dvec axis;
    double lower, upper;
} pal_figure_bone;

enum {
    PAL_RUNNER_BONES = 34
};

/* Each has about so many vertices. */
palpa_status pal_make_ball(size_t count, palpa_mesh *mesh, palpa_error *error);
palpa_status pal_make_tyre(size_t count, palpa_mesh *mesh, palpa_error *error);
palpa_status pal_make_head(size_t count, palpa_mesh *mesh, palpa_error *error);
palpa_status pal_make_snake(size_t count, palpa_mesh *mesh, palpa_error *error);
palpa_status pal_make_runner(size_t count, palpa_mesh *mesh, palpa_error *error);

void pal_list_snake_bones(size_t count, pal_figure_bone *bones);
void pal_list_runner_bones(pal_figure_bone *bones);

/* 0 up to 0, 1 from 1 on, and smooth between. */
static inline double pal_ease(double x)
{
    return x <= 0 ? 0 : x >= 1 ? 1 : x * x * (3 - 2 * x);
}

#endif
