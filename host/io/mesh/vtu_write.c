#include "io/mesh/formats.h"
#include "io/mesh/vtk_cells.h"
#include "io/mesh/vtk_writer.h"

enum {
    BATCH_CELLS = 1024
};

static void write_values(pal_vtk_writer *out, const palpa_vertex_values *array, size_t count)
{
    const size_t size = count * array->components * sizeof(double);
    pal_begin_vtk_array(out, "Float64", array->name, array->components, size);
    pal_write_vtk_data(out, array->values, size);
    pal_end_vtk_array(out);
}

static void write_cells(pal_vtk_writer *out, const uint32_t *cells, size_t count, size_t corners)
{
    pal_begin_vtk_array(out, "Int32", "connectivity", 1, count * corners * sizeof *cells);
    pal_write_vtk_data(out, cells, count * corners * sizeof *cells);
    pal_end_vtk_array(out);

    pal_begin_vtk_array(out, "Int32", "offsets", 1, count * sizeof(uint32_t));
    for (size_t first = 0; first < count; first += BATCH_CELLS) {
        uint32_t ends[BATCH_CELLS];
        for (size_t i = 0; i < BATCH_CELLS; i++)
            ends[i] = (uint32_t)((first + i + 1) * corners);
        pal_write_vtk_data(
            out, ends, (count - first < BATCH_CELLS ? count - first : BATCH_CELLS) * sizeof *ends);
    }
    pal_end_vtk_array(out);

    uint8_t kinds[BATCH_CELLS];
    memset(kinds, corners == 4 ? PAL_VTK_TET : PAL_VTK_TRIANGLE, sizeof kinds);
    pal_begin_vtk_array(out, "UInt8", "types", 1, count);
    for (size_t first = 0; first < count; first += BATCH_CELLS)
        pal_write_vtk_data(out, kinds, count - first < BATCH_CELLS ? count - first : BATCH_CELLS);
    pal_end_vtk_array(out);
}

void pal_write_vtu(FILE *stream, const palpa_mesh *mesh, pal_mesh_values values)
{
    pal_vtk_writer out;
    pal_begin_vtk(&out, stream, "UnstructuredGrid");
    const bool solid = mesh->tet_count > 0;
    const size_t cell_count = solid ? mesh->tet_count : mesh->triangle_count;
    fprintf(stream,
            "<UnstructuredGrid>\n"
            "<Piece NumberOfPoints=\"%zu\" NumberOfCells=\"%zu\">\n<PointData>\n",
            mesh->vertex_count, cell_count);
    for (size_t i = 0; i < values.vertex_arrays; i++)
        write_values(&out, &values.at_vertices[i], mesh->vertex_count);
    fputs("</PointData>\n", stream);
    if (values.cell_arrays > 0) {
        fputs("<CellData>\n", stream);
        for (size_t i = 0; i < values.cell_arrays; i++)
            write_values(&out, &values.in_cells[i], cell_count);
        fputs("</CellData>\n", stream);
    }
    fputs("<Points>\n", stream);
    write_values(&out, &(palpa_vertex_values){"Points", mesh->vertices, 3}, mesh->vertex_count);
    fputs("</Points>\n<Cells>\n", stream);
    write_cells(&out, solid ? mesh->tets : mesh->triangles, cell_count, solid ? 4 : 3);
    fputs("</Cells>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n", stream);
}
