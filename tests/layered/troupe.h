/* Layered bodies on the engine alone, over a floor. */
#ifndef TESTS_LAYERED_TROUPE_H
#define TESTS_LAYERED_TROUPE_H

#include "dynamics/layered/engine.h"
#include "geometry/vector.h"
#include "support/worlds.h"

#define MOST_PLAYERS 3
#define FRAME (1.0 / 60)

typedef struct troupe {
    palpa_skin *skin;
    palpa_robot *skeleton;
    pal_layer_def def; /* may be changed before a layer is added */
    pal_layer *layers[MOST_PLAYERS];
    pal_layer_input inputs[MOST_PLAYERS];
    size_t count;
    pal_stage *stage;
    pal_obstacle_move floor; /* its own plane is z = 0 */
    pal_advance advance;     /* a frame under gravity, unless it is changed */
} troupe;

/* `length` may be 0 for the shape's own. */
palpa_skin_shape_def shape_of(palpa_skin_shape shape, size_t node_count, double length);
troupe cast_troupe(palpa_skin_shape_def shape);
void free_troupe(troupe *t);

/* `velocity` and `spin` are of its centre. */
pal_layer *add_player(troupe *t, dvec position, dvec velocity, dvec spin);

/* With a square floor of two triangles, unless its width is 0. */
void open_stage(troupe *t, double floor_width);

palpa_status try_frame(troupe *t);
void run_frames(troupe *t, int frames);

palpa_link_motion root_of(const pal_layer *layer);
double lowest_point(const pal_layer *layer);

/* The mean force on the first surface of the first pair, in the last advance. */
dvec first_force(const troupe *t);

#define ASSERT_CLOSE(a, b, most) ck_assert_double_le(dvec_length(dvec_sub(a, b)), most)

#endif
