/* A bad mesh file is refused with its place and its cause. */
#include <sys/stat.h>

#include "io/mesh_samples.h"

/* clang-format off */
#define OBJ "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
#define POINTS "0 0 0\n1 0 0\n0 1 0\n"
#define PLY(format, vertices) \
    "ply\nformat " format " 1.0\nelement vertex " vertices "\nproperty float x\nproperty float y\n" \
    "property float z\nelement face 1\nproperty list uchar int vertex_index\nend_header\n"
#define BINARY_PLY PLY("binary_little_endian", "3")
#define TITLE "`i8 0 0 0 0 0 0 0 0 0 0`"
#define FACET "`f4 0 0 1 0 0 0 1 0 0 0 1 0``i2 0`"
#define GMSH(nodes, element) \
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n" nodes "\n$EndNodes\n$Elements\n1\n1 " element \
    "\n$EndElements\n"
#define NODES "3\n1 0 0 0\n2 1 0 0\n4 0 1 0"
#define VTK "# vtk DataFile Version 2.0\nt\nASCII\nDATASET UNSTRUCTURED_GRID\n"
#define VTK_POINTS VTK "POINTS 3 float\n" POINTS
#define VTU(count, points, nodes, offset, kind) \
    "<VTKFile type='UnstructuredGrid'><Piece NumberOfPoints='" count "' NumberOfCells='1'>\n" \
    "<Points><DataArray type='Float32' NumberOfComponents='3'" points "</DataArray></Points>\n" \
    "<Cells><DataArray type='Int32' Name='connectivity'>" nodes "</DataArray>\n" \
    "<DataArray type='Int32' Name='offsets'>" offset "</DataArray>\n" \
    "<DataArray type='Int32' Name='types'>" kind "</DataArray></Cells></Piece></VTKFile>"
#define VTU_POINTS ">0 0 0 1 0 0 0 1 0"
#define MEDIT "MeshVersionFormatted 1\nDimension 3\nVertices 3\n0 0 0 0\n1 0 0 0\n0 1 0 0\n"

static const struct {
    const char *name, *pattern, *message;
} bad_files[] = {
    {"a.obj", "", "a.obj: the file is empty"},
    {"a.obj", OBJ, "a.obj: has 3 vertices, but no faces"},
    {"a.obj", OBJ "f 1 2 4\nf 1 2 3\n", ":4: vertex 4 is used, but the file numbers its vertices 1 to 3"},
    {"a.obj", OBJ "f 0 1 2\n", ":4: vertex 0 is used"},
    {"a.obj", OBJ "f 1 2 -4\n", ":4: vertex -4 is used"},
    {"a.obj", OBJ "f 1 2 4294967299\n", ":4: vertex 4294967299 is used"},
    {"a.obj", OBJ "f 1 2 18446744073709551619\n", ":4: expected a vertex number"},
    {"a.obj", OBJ "f 1 2", ":4: a face has 2 corners"},
    {"a.obj", "\r\n\rv 0 nan 0\n", ":3: expected a finite number, but found \"nan\""},
    {"a.obj", "v 0 0 1e999\n", ":1: expected a finite number, but found \"1e999\""},
    {"a.obj", "v 0 0 -1.#IND\n", ":1: expected a finite number"},
    {"a.obj", "v 0,5 0 0\n", "\"0,5\"; numbers take a decimal point"},
    {"a.obj", "v 0 0\n0\n", ":1: expected a finite number, but the line ends"},
    {"a.obj", "v\xc2\xa0" "0 0 0\n" OBJ OBJ "f 1 2 3", ":1: expected an OBJ statement"},
    {"a.obj", OBJ "f 1 2 3\nsurf 0 1 0 1 1 2 3\n", ":5: free-form"},
    {"a.obj", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
    {"a.ply", PLY("ascii", "3") POINTS "3 0 1 3\n", ":13: vertex 3 is used"},
    {"a.ply", PLY("ascii", "3") POINTS "3 0 1 2\n3 0 1 2\n", ":14: the file goes on"},
    {"a.ply", PLY("ascii", "4000000000") POINTS, ":10: 4000000000 vertices cannot fit"},
    {"a.ply", PLY("ascii", "-3") POINTS, "negative"},
    {"a.ply", BINARY_PLY "`f4 0 0 0 1 nan 0 0 1 0``i1 3``i4 0 1 2`", ": byte 183: expected a finite"},
    {"a.ply", BINARY_PLY "`f4 0 0 0 1 0 0 0 1 0``i1 3``i4 0 -1 2`", "vertex -1 is used"},
    {"a.stl", TITLE "`i4 4000000000`" FACET, ": byte 84: 4000000000 triangles cannot fit"},
    {"a.stl", TITLE "`i4 1`" FACET FACET, "announces 1 triangles, but the file has room for 2"},
    {"a.stl", TITLE "`i4 1``f4 0 0 1 inf 0 0 1 0 0 0 1 0``i2 0`", ": byte 96: expected a finite"},
    {"a.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 inf 0\n", ":4: expected a finite"},
    {"a.stl", "solid\nendsolid\n", "no faces"},
    {"a.off", "OFF\n3 1 0\n" POINTS "3 0 1 3\n", ":6: vertex 3 is used"},
    {"a.off", "OFF\n3 99999999999 0\n" POINTS, ":2: 99999999999 faces cannot fit"},
    {"a.off", "OFF\n3 1 0\n" POINTS "2000000000 0 1 2\n", ":6: 2000000000 corners cannot fit"},
    {"a.msh", GMSH(NODES, "2 0 1 2 3"), ":12: node 3 is used"},
    {"a.msh", GMSH(NODES, "5 0 1 2 4 1 2 4 1 2"), ":12: a cell is a hexahedron"},
    {"a.msh", GMSH(NODES, "6 0 1 2 4 1 2 4"), ":12: a cell is a wedge"},
    {"a.msh", GMSH(NODES, "92 0 1 2 4"), ":12: elements of type 92"},
    {"a.msh", GMSH("3\n1 0 0 0\n2 1 0 0\n2 0 1 0", "2 0 1 2 2"), "have the number 2"},
    {"a.msh", GMSH("3000000000\n1 0 0 0", "2 0 1 2 4"), ":5: 3000000000 nodes cannot fit"},
    {"a.msh", GMSH("1\n1 0 NaN 0", "2 0 1 2 4"), ":6: expected a finite"},
    {"a.msh", GMSH(NODES, "2 0 1 2 4") "$NodeData\n1\n", ":14: this section has no end"},
    {"a.vtk", VTK "POINTS 3000000000 float\n" POINTS, ":5: 3000000000 points cannot fit"},
    {"a.vtk", VTK_POINTS "CELLS 1 4\n3 0 1 3\nCELL_TYPES 1\n5\n", ":10: point 3 is used"},
    {"a.vtk", VTK_POINTS "CELLS 1 6\n5 0 1 2 0 1\nCELL_TYPES 1\n14\n", ":12: a cell is a pyramid"},
    {"a.vtk", VTK_POINTS "CELLS 1 4\n3 0 1 2\nCELL_TYPES 1\n10\n", ":12: cell 0 has 3 points"},
    {"a.vtk", VTK_POINTS "CELLS 1 4\n3 0 1 2\nCELL_TYPES 1\n5\nPOINT_DATA 3\nVECTORS v float\n0 0",
     ":15: expected a number, but the data ends"},
    {"a.vtk", VTK_POINTS "CELLS 2 14\n6 0 1 2 0 1 2\n6 0 1 2 0 1 2\nCELL_TYPES 2\n22\n2",
     ":14: the last cell type is the first digit"},
    {"a.vtk", VTK_POINTS "POLYGONS 1 4\n3 0 1 2\nCELL_DATA 2\n", ":11: there is data for 2 cells"},
    {"a.vtk", VTK_POINTS "POLYGONS 1 4\n3 0 1 2\nPOINT_DATA 2", ":11: there is data for 2 points"},
    {"a.vtk", VTK_POINTS "CELLS 1 4\n3 0 1 2\n", ":11: expected \"CELL_TYPES\""},
    {"a.vtu", VTU("3", VTU_POINTS, "0 1 3", "3", "5"), ":3: point 3 is used"},
    {"a.vtu", VTU("3", ">0 0 0 1 nan 0 0 1 0", "0 1 2", "3", "5"), ":2: expected a finite"},
    {"a.vtu", VTU("2", VTU_POINTS, "0 1 1", "3", "5"), ":2: the Points array is longer"},
    {"a.vtu", VTU("3000000000", VTU_POINTS, "0 1 2", "3", "5"), ":2: 3000000000 points cannot fit"},
    {"a.vtu", VTU("3000000000", " format='binary'>AAAA", "0 1 2", "3", "5"), "cannot fit"},
    {"a.vtu", VTU("3", VTU_POINTS, "0 1 2", "-3", "5"), ":4: cell 0 starts at offset 0"},
    {"a.vtu", VTU("3", VTU_POINTS, "0 1 2", "3", "42"), ":5: a cell is a polyhedron"},
    {"a.mesh", MEDIT "Triangles 1\n1 2 4 0\nEnd\n", ":8: vertex 4 is used"},
    {"a.mesh", MEDIT "Triangles 1\n1 2 3 0\n1 2 3 0\nEnd\n", ":9: expected a keyword"},
    {"a.mesh", MEDIT "Tetrahedra 3000000000\n", ":7: 3000000000 Tetrahedra cannot fit"},
    {"a.mesh", MEDIT "Hexahedra 1\n1 2 3 1 2 3 1 2 0\nEnd\n", ":8: a cell is a hexahedron"},
    {"lonely.ele", "1 4 0\n1 1 2 3 4\n", "lonely.node is missing"},
    {"alone.NODE", "1 3 0 0\n1 0 0 0\n", "alone.ELE is missing"},
    {"pair.ele", "1 4 0\n1 1 2 3 0\n", "pair.node numbers its vertices 1 to 4"},
    {"pair.ele", "1 4 0\n1 1 2 3 5\n", "pair.ele:2: vertex 5 is used"},
    {"pair.ele", "3000000000 4 0\n1 1 2 3 4\n", ":1: 3000000000 tetrahedra cannot fit"},
    {"a.step", "ISO-10303-21;", "the extension is not that of a mesh file"},
};
/* clang-format on */

START_TEST(the_message_names_the_place_and_the_cause)
{
    save_pattern("pair.node", "4 3 0 0\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n", AS_TEXT);
    assert_mesh_refused(save_pattern(bad_files[_i].name, bad_files[_i].pattern, AS_LITTLE_ENDIAN),
                        bad_files[_i].message);
}
END_TEST

START_TEST(a_path_that_is_no_file_is_refused)
{
    assert_mesh_refused(scratch_path("missing.obj"), "No such file");
    ck_assert_int_eq(mkdir(scratch_path("folder.obj"), 0700), 0);
    assert_mesh_refused(scratch_path("folder.obj"), "not a plain file");
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_read_mesh(NULL, &mesh, NULL), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_read_mesh("a.obj", NULL, NULL), PALPA_INVALID_ARGUMENT);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "mesh errors");
    tcase_add_loop_test(group, the_message_names_the_place_and_the_cause, 0,
                        sizeof bad_files / sizeof bad_files[0]);
    tcase_add_test(group, a_path_that_is_no_file_is_refused);
}
