/* Chooses a file's format by its extension, and checks what is to be written. */
#include "palpa/mesh_file.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <strings.h>

#include "geometry/mesh_check.h"
#include "io/mesh/formats.h"
#include "io/text.h"
#include "runtime/file.h"

enum {
    MAX_COMPONENTS = 9,
    MAX_CELLS = INT32_MAX / 4 /* so that VTU's offsets fit in 32 bits */
};

typedef struct format {
    const char *extension;
    void (*read)(pal_reader *reader);                    /* NULL for one of TetGen's pair */
    void (*write)(FILE *stream, const palpa_mesh *mesh); /* for formats of surfaces */
} format;

static const format formats[] = {{".obj", pal_read_obj, pal_write_obj},
                                 {".ply", pal_read_ply, pal_write_ply},
                                 {".stl", pal_read_stl, pal_write_stl},
                                 {".off", pal_read_off, NULL},
                                 {".gltf", pal_read_gltf, NULL},
                                 {".glb", pal_read_gltf, NULL},
                                 {".dae", pal_read_collada, NULL},
                                 {".msh", pal_read_gmsh, NULL},
                                 {".vtk", pal_read_vtk, NULL},
                                 {".vtu", pal_read_vtk, NULL},
                                 {".mesh", pal_read_medit, NULL},
                                 {".node", NULL, NULL},
                                 {".ele", NULL, NULL}};

/* From the last dot of the file's name; empty if there is none. */
static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

static bool has_extension(const char *path, const char *extension)
{
    return strcasecmp(extension_of(path), extension) == 0;
}

static const format *find_format(const char *path)
{
    for (size_t i = 0; i < PAL_LENGTH(formats); i++)
        if (has_extension(path, formats[i].extension))
            return &formats[i];
    return NULL;
}

/* The file beside `path` with this extension, in whichever letter case it exists. The case that
 * `path` uses comes first, and stays if there is none. */
static void find_sibling(const char *path, const char *extension, char sibling[PATH_MAX])
{
    const char *own = extension_of(path);
    if (has_extension(path, extension)) {
        snprintf(sibling, PATH_MAX, "%s", path);
        return;
    }
    const size_t letters = strlen(extension) - 1;
    const unsigned cases = 1U << letters;
    const unsigned first = isupper((unsigned char)own[1]) ? cases - 1 : 0;
    for (unsigned attempt = 0; attempt <= cases; attempt++) {
        char spelled[8] = {0};
        for (size_t i = 0; i < letters; i++)
            spelled[i] =
                (char)((first + attempt) >> i & 1 ? toupper(extension[i + 1]) : extension[i + 1]);
        snprintf(sibling, PATH_MAX, "%.*s.%s", (int)(own - path), path, spelled);
        if (access(sibling, F_OK) == 0)
            return;
    }
}

static palpa_status read_tetgen(const char *path, bool vertices_suffice, palpa_mesh *mesh,
                                palpa_error *error)
{
    char node_path[PATH_MAX];
    char element_path[PATH_MAX];
    find_sibling(path, ".node", node_path);
    find_sibling(path, ".ele", element_path);
    const char *other = has_extension(path, ".ele") ? node_path : element_path;
    if (access(other, F_OK) != 0)
        return PAL_FAIL(error, PALPA_FILE_ERROR,
                        "%s: a TetGen mesh is a .node and an .ele file, but %s is missing", path,
                        other);
    pal_reader reader = {.vertex_path = node_path, .vertices_suffice = vertices_suffice};
    pal_open_cursor(&reader.in, node_path, error);
    pal_read_tetgen_nodes(&reader);
    if (pal_ok(&reader.in)) {
        pal_close_cursor(&reader.in);
        pal_open_cursor(&reader.in, element_path, error);
        pal_read_tetgen_elements(&reader);
    }
    return pal_finish_reading(&reader, mesh);
}

static palpa_status read_file(const char *path, bool vertices_suffice, palpa_mesh *mesh,
                              palpa_error *error)
{
    if (access(path, R_OK) != 0)
        return PAL_FAIL(error, PALPA_FILE_ERROR, "%s: cannot read: %s", path, strerror(errno));
    const format *kind = find_format(path);
    if (!kind)
        return PAL_FAIL(error, PALPA_FILE_ERROR,
                        "%s: the extension is not that of a mesh file: .obj, .ply, .stl, .off, "
                        ".gltf, .glb, .dae, .msh, .vtk, .vtu, .node, .ele or .mesh",
                        path);
    if (!kind->read)
        return read_tetgen(path, vertices_suffice, mesh, error);
    pal_reader reader = {.vertices_suffice = vertices_suffice};
    pal_open_cursor(&reader.in, path, error);
    if (pal_ok(&reader.in))
        kind->read(&reader);
    return pal_finish_reading(&reader, mesh);
}

static palpa_status read_mesh(const char *caller, const char *path, bool vertices_suffice,
                              palpa_mesh *mesh, palpa_error *error)
{
    if (mesh)
        *mesh = (palpa_mesh){0};
    if (!path || !mesh)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: path or mesh is NULL", caller);
    const locale_t callers = pal_enter_c_locale();
    if (!callers)
        return PAL_NO_MEMORY(error);
    const palpa_status status = read_file(path, vertices_suffice, mesh, error);
    pal_leave_c_locale(callers);
    return status;
}

palpa_status palpa_read_mesh(const char *path, palpa_mesh *mesh, palpa_error *error)
{
    return read_mesh(__func__, path, false, mesh, error);
}

palpa_status palpa_read_vertices(const char *path, palpa_mesh *mesh, palpa_error *error)
{
    return read_mesh(__func__, path, true, mesh, error);
}

/* The first value that is NaN or larger than `limit`, or else `count`. */
static size_t find_wild_value(const double *values, size_t count, double limit)
{
    size_t i = 0;
    while (i < count && fabs(values[i]) <= limit)
        i++;
    return i;
}

static palpa_status check_mesh(const palpa_mesh *mesh, bool single, palpa_error *error)
{
    if (mesh->triangle_count == 0 && mesh->tet_count == 0)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the mesh has no triangles or tetrahedra");
    if (mesh->triangle_count > MAX_CELLS || mesh->tet_count > MAX_CELLS)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the mesh has over %d cells", MAX_CELLS);
    PAL_TRY(pal_check_mesh(mesh, error));
    const size_t count = single ? 3 * mesh->vertex_count : 0;
    const size_t wild = find_wild_value(mesh->vertices, count, FLT_MAX);
    if (wild < count)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "vertex %zu has the coordinate %g, too large for single precision",
                        wild / 3, mesh->vertices[wild]);
    return PALPA_OK;
}

static palpa_status check_array(const palpa_vertex_values *arrays, size_t i, size_t count,
                                const char *item, palpa_error *error)
{
    const palpa_vertex_values *array = &arrays[i];
    if (!array->name || !pal_is_printable(array->name))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "array %zu needs a name in UTF-8, without control characters", i);
    for (size_t j = 0; j < i; j++)
        if (strcmp(arrays[j].name, array->name) == 0)
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "two arrays are named \"%s\"",
                            array->name);
    if (!array->values || array->components < 1 || array->components > MAX_COMPONENTS)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "array \"%s\" needs values, and 1 to %d components", array->name,
                        MAX_COMPONENTS);
    const size_t wild = find_wild_value(array->values, count * array->components, DBL_MAX);
    if (wild < count * array->components)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "array \"%s\" is not finite at %s %zu",
                        array->name, item, wild / array->components);
    return PALPA_OK;
}

/* Checks the call. A solid that comes without its boundary gets one if the format needs it. */
static palpa_status prepare(const char *path, palpa_mesh *mesh, pal_mesh_values values,
                            palpa_error *error)
{
    const format *kind = find_format(path);
    const bool vtu = has_extension(path, ".vtu");
    if (!vtu && !(kind && kind->write))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the extension must be .vtu, .ply, .obj or .stl");
    if (!vtu && values.vertex_arrays + values.cell_arrays > 0)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "only .vtu holds values at vertices or in cells");
    PAL_TRY(check_mesh(mesh, has_extension(path, ".stl"), error));
    for (size_t i = 0; i < values.vertex_arrays; i++)
        PAL_TRY(check_array(values.at_vertices, i, mesh->vertex_count, "vertex", error));
    for (size_t i = 0; i < values.cell_arrays; i++)
        PAL_TRY(check_array(values.in_cells, i,
                            mesh->tet_count ? mesh->tet_count : mesh->triangle_count, "cell",
                            error));
    if (vtu || mesh->triangle_count > 0)
        return PALPA_OK;
    mesh->triangles = NULL;
    return palpa_find_boundary(mesh, error);
}

static palpa_status write_file(const char *path, const palpa_mesh *mesh, pal_mesh_values values,
                               palpa_error *error)
{
    pal_output output;
    PAL_TRY(pal_begin_output(&output, path, error));
    const format *kind = find_format(path);
    if (kind && kind->write)
        kind->write(output.stream, mesh);
    else
        pal_write_vtu(output.stream, mesh, values);
    return pal_end_output(&output, PALPA_OK, error);
}

palpa_status palpa_write_mesh_with_cell_values(const char *path, const palpa_mesh *mesh,
                                               const palpa_vertex_values *arrays, size_t count,
                                               const palpa_cell_values *cell_arrays,
                                               size_t cell_count, palpa_error *error)
{
    if (!path || !mesh || (count > 0 && !arrays) || (cell_count > 0 && !cell_arrays))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "palpa_write_mesh: path, mesh or arrays is NULL");
    const locale_t callers = pal_enter_c_locale();
    if (!callers)
        return PAL_NO_MEMORY(error);
    const pal_mesh_values values = {arrays, cell_arrays, count, cell_count};
    palpa_mesh whole = *mesh;
    palpa_error cause;
    palpa_status status = prepare(path, &whole, values, &cause);
    if (status == PALPA_OK)
        status = write_file(path, &whole, values, error);
    else
        pal_set_message(error, "%s: cannot write: %s", path, cause.message);
    if (whole.triangles != mesh->triangles)
        free(whole.triangles);
    pal_leave_c_locale(callers);
    return status;
}

palpa_status palpa_write_mesh_with_values(const char *path, const palpa_mesh *mesh,
                                          const palpa_vertex_values *arrays, size_t count,
                                          palpa_error *error)
{
    return palpa_write_mesh_with_cell_values(path, mesh, arrays, count, NULL, 0, error);
}

palpa_status palpa_write_mesh(const char *path, const palpa_mesh *mesh, palpa_error *error)
{
    return palpa_write_mesh_with_values(path, mesh, NULL, 0, error);
}
