/* What the files of a field that tets carry share. */
#ifndef PAL_FIELD_TET_FIELD_H
#define PAL_FIELD_TET_FIELD_H

#include "collision/internal.h"
#include "field/tet_layout.h"
#include "palpa/tet_field.h"

struct palpa_tet_field {
    palpa_context *context;
    palpa_tet_field_info info;
    palpa_hierarchy *boundary, *rest_boundary; /* each has all of the vertices */
    palpa_hierarchy *solid; /* each bunch is a triangle of no area, along the diagonal of its box */
    pal_buffer boxes;       /* two corners for each bunch: the vertices of `solid` */
    pal_buffer tets;        /* in bunches; four vertices each, with a positive volume at rest */
    pal_buffer names;       /* the caller's number of each of those */
    pal_buffer chords;      /* a byte for each of the caller's tets: see has_chord() */
    bool current;           /* no update has failed halfway since all depths were computed */

    /* These have an item for each vertex. */
    pal_buffer depths, rest_depths;
    pal_buffer nearest; /* an inner vertex's nearest triangle, or PAL_NOTHING */
    pal_buffer owners;  /* a boundary vertex's own number, or PAL_NOTHING */
    pal_buffer moved;   /* bytes */

    /* Working memory, kept between calls. */
    pal_buffer word, stirred;
    struct {
        pal_buffer numbers, points, distances, triangles;
    } stale;
    pal_buffer holders, held;
    pal_view input;
    pal_scratch scratch;
};

static inline palpa_array pal_view_of(pal_buffer buffer, palpa_type type, size_t count)
{
    return (palpa_array){.buffer = buffer.memory, .count = count, .type = type};
}

/* The rest work from the boundary's vertices. */

/* Makes `solid`, and puts the tets in bunches. Waits. */
palpa_status pal_bunch_tets(palpa_tet_field *field, const uint32_t *tets);

/* Leaves `count` boxes in field->boxes, each of `size` tets in a row. Does not wait. */
palpa_status pal_box_tets(palpa_tet_field *field, size_t count, size_t size);

palpa_status pal_measure_nodes(palpa_tet_field *field, bool every);

extern const pal_kernel pal_find_tets_kernel, pal_find_ways_out_kernel;
extern const pal_kernel *const pal_tet_field_kernels[];

#endif
