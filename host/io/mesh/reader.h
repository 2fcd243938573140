/* The mesh that grows as a file is read. Failures go to the cursor. */
#ifndef PAL_IO_MESH_READER_H
#define PAL_IO_MESH_READER_H

#include "geometry/vector.h"
#include "io/mesh/cursor.h"
#include "palpa/mesh.h"

/* A growing array. Zeroed, it is empty. */
typedef struct pal_list {
    void *items;
    size_t count, capacity;
} pal_list;

typedef struct pal_reader {
    pal_cursor in;
    bool vertices_suffice;              /* the file need not have faces or tets */
    pal_list vertices, triangles, tets; /* an item is all three or four numbers */
    pal_list corners;                   /* of the cell that is being read */
    pal_list polygons;                  /* fans among the triangles, to be split properly */

    /* Cells may come before their vertices, so the highest index is checked at the end. */
    int64_t first_number; /* what the file calls vertex 0 */
    size_t vertices_needed;
    const char *needed_at;
    const char *vertex_path; /* if the vertices are in another file */

    uint32_t *weld_slots; /* a hash table of vertex indices plus 1 */
    size_t weld_capacity;
} pal_reader;

/* What a cell adds to the mesh. */
typedef enum pal_shape {
    PAL_UNKNOWN_SHAPE,
    PAL_POINT_OR_LINE,
    PAL_TRIANGLE,
    PAL_QUAD,
    PAL_POLYGON,
    PAL_FAN,
    PAL_STRIP,
    PAL_TET,
    PAL_HEXAHEDRON,
    PAL_WEDGE,
    PAL_PYRAMID,
    PAL_POLYHEDRON
} pal_shape;

bool pal_grow_list(pal_cursor *in, pal_list *list, size_t size);

/* Room for one more item of `size` bytes, or NULL after a failure. */
static inline void *pal_append(pal_cursor *in, pal_list *list, size_t size)
{
    if (list->count == list->capacity && !pal_grow_list(in, list, size))
        return NULL;
    return (char *)list->items + size * list->count++;
}

/* Reads x, y and z. */
dvec pal_read_point(pal_cursor *in, pal_type type);

void pal_add_vertex(pal_reader *reader, dvec point);

/* The index of the vertex at this very point, which is added if it is new. */
uint32_t pal_weld_vertex(pal_reader *reader, dvec point);

void pal_refuse_vertex(pal_reader *reader, int64_t number);

/* Adds the vertex that the file calls `number` to the corners. */
static inline void pal_add_corner(pal_reader *reader, int64_t number)
{
    const uint64_t index = (uint64_t)number - (uint64_t)reader->first_number;
    if (index >= reader->vertices_needed) {
        if (index >= INT32_MAX) {
            pal_refuse_vertex(reader, number);
            return;
        }
        reader->vertices_needed = index + 1;
        reader->needed_at = reader->in.at;
    }
    uint32_t *corner = pal_append(&reader->in, &reader->corners, sizeof *corner);
    if (corner)
        *corner = (uint32_t)index;
}

/* Adds a cell, or refuses a shape that the mesh cannot hold. Nodes past the shape's corners, which
 * curved cells have, are left out. */
void pal_add_cell(pal_reader *reader, pal_shape shape, const uint32_t *nodes, size_t count);

/* Adds the corners as a cell, and clears them. */
void pal_end_cell(pal_reader *reader, pal_shape shape);

/* Reads `count` vertex numbers as a cell. */
void pal_read_cell(pal_reader *reader, pal_shape shape, pal_type type, size_t count);

/* Moves what has been read to `mesh`, with its polygons split, and leaves the reader's mesh empty.
 * Its indices must have been checked. */
void pal_take_mesh(pal_reader *reader, palpa_mesh *mesh);

/* Checks the mesh and hands it over, unless reading failed. Frees all else. */
palpa_status pal_finish_reading(pal_reader *reader, palpa_mesh *mesh);

#endif
