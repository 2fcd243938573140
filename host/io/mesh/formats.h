/* The readers and writers of each format. They run in the "C" locale. */
#ifndef PAL_IO_MESH_FORMATS_H
#define PAL_IO_MESH_FORMATS_H

#include <stdio.h>

#include "io/mesh/reader.h"
#include "palpa/mesh_file.h"

/* Each starts with the cursor at the first byte of a file that is not empty. */
void pal_read_obj(pal_reader *reader);
void pal_read_ply(pal_reader *reader);
void pal_read_stl(pal_reader *reader);
void pal_read_off(pal_reader *reader);
void pal_read_gltf(pal_reader *reader);
void pal_read_collada(pal_reader *reader);
void pal_read_gmsh(pal_reader *reader);
void pal_read_vtk(pal_reader *reader); /* legacy or XML, whichever the file holds */
void pal_read_medit(pal_reader *reader);
void pal_read_tetgen_nodes(pal_reader *reader);
void pal_read_tetgen_elements(pal_reader *reader);

/* Each takes a mesh that has been checked, and leaves write errors in the stream. */
void pal_write_obj(FILE *stream, const palpa_mesh *mesh);
void pal_write_ply(FILE *stream, const palpa_mesh *mesh);
void pal_write_stl(FILE *stream, const palpa_mesh *mesh);

typedef struct pal_mesh_values {
    const palpa_vertex_values *at_vertices;
    const palpa_cell_values *in_cells;
    size_t vertex_arrays, cell_arrays;
} pal_mesh_values;

void pal_write_vtu(FILE *stream, const palpa_mesh *mesh, pal_mesh_values values);

#endif
