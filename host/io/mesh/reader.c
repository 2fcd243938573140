#include "io/mesh/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/mesh/polygon.h"
#include "runtime/error.h"

typedef struct fan {
    size_t first_triangle, corner_count;
} fan;

bool pal_grow_list(pal_cursor *in, pal_list *list, size_t size)
{
    if (list->capacity >= INT32_MAX) {
        pal_refuse(in, "the mesh has over %d vertices, cells or corners", INT32_MAX);
        return false;
    }
    const size_t capacity = 2 * list->capacity + 1;
    void *items = capacity <= SIZE_MAX / size ? realloc(list->items, capacity * size) : NULL;
    if (!items) {
        pal_run_out_of_memory(in);
        return false;
    }
    list->items = items;
    list->capacity = capacity;
    return true;
}

dvec pal_read_point(pal_cursor *in, pal_type type)
{
    dvec point;
    point.x = pal_read_real(in, type);
    point.y = pal_read_real(in, type);
    point.z = pal_read_real(in, type);
    return point;
}

void pal_add_vertex(pal_reader *reader, dvec point)
{
    double *vertex = pal_append(&reader->in, &reader->vertices, 3 * sizeof *vertex);
    if (vertex)
        dvec_put(vertex, 0, point);
}

static uint64_t mix(uint64_t hash, double coordinate)
{
    coordinate += 0.0; /* turns -0 into 0 */
    uint64_t bits = 0;
    memcpy(&bits, &coordinate, sizeof bits);
    hash = (hash ^ bits ^ (bits >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

/* The slot that holds this point, or else the empty one where it belongs. */
static uint32_t *find_slot(const pal_reader *reader, dvec point)
{
    for (uint64_t i = mix(mix(mix(0, point.x), point.y), point.z);; i++) {
        uint32_t *slot = &reader->weld_slots[i & (reader->weld_capacity - 1)];
        if (*slot == 0)
            return slot;
        const dvec held = dvec_at(reader->vertices.items, *slot - 1);
        if (held.x == point.x && held.y == point.y && held.z == point.z)
            return slot;
    }
}

static bool grow_slots(pal_reader *reader)
{
    const size_t capacity = reader->weld_capacity ? 4 * reader->weld_capacity : 1024;
    uint32_t *slots = pal_allocate(&reader->in, capacity, sizeof *slots);
    if (!slots)
        return false;
    free(reader->weld_slots);
    reader->weld_slots = slots;
    reader->weld_capacity = capacity;
    for (size_t i = 0; i < reader->vertices.count; i++)
        *find_slot(reader, dvec_at(reader->vertices.items, i)) = (uint32_t)i + 1;
    return true;
}

uint32_t pal_weld_vertex(pal_reader *reader, dvec point)
{
    if (2 * reader->vertices.count >= reader->weld_capacity && !grow_slots(reader))
        return 0;
    uint32_t *slot = find_slot(reader, point);
    if (*slot == 0) {
        pal_add_vertex(reader, point);
        if (!pal_ok(&reader->in))
            return 0;
        *slot = (uint32_t)reader->vertices.count;
    }
    return *slot - 1;
}

void pal_refuse_vertex(pal_reader *reader, int64_t number)
{
    const char *owner = reader->vertex_path ? reader->vertex_path : "the file";
    const int64_t last = reader->first_number + (int64_t)reader->vertices.count - 1;
    if (reader->vertices.count == 0)
        pal_refuse(&reader->in, "vertex %" PRId64 " is used, but %s has no vertices", number,
                   owner);
    else
        pal_refuse(&reader->in,
                   "vertex %" PRId64 " is used, but %s numbers its vertices %" PRId64 " to %" PRId64
                   "%s",
                   number, owner, reader->first_number, last,
                   reader->vertex_path ? "; check that the two files come from the same mesh" : "");
}

static void add_triangle(pal_reader *reader, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t *triangle = pal_append(&reader->in, &reader->triangles, 3 * sizeof *triangle);
    if (triangle) {
        triangle[0] = a;
        triangle[1] = b;
        triangle[2] = c;
    }
}

static void add_fan(pal_reader *reader, const uint32_t *corners, size_t count)
{
    for (size_t i = 2; i < count; i++)
        add_triangle(reader, corners[0], corners[i - 1], corners[i]);
}

static void add_polygon(pal_reader *reader, const uint32_t *corners, size_t count)
{
    if (count > PAL_MAX_POLYGON_CORNERS) {
        pal_refuse(&reader->in, "a face has %zu corners, but the limit is %d", count,
                   PAL_MAX_POLYGON_CORNERS);
        return;
    }
    fan *polygon = count > 3 ? pal_append(&reader->in, &reader->polygons, sizeof *polygon) : NULL;
    if (polygon)
        *polygon = (fan){reader->triangles.count, count};
    add_fan(reader, corners, count);
}

static void add_strip(pal_reader *reader, const uint32_t *nodes, size_t count)
{
    for (size_t i = 2; i < count; i++) {
        const uint32_t a = nodes[i - 2 + i % 2];
        const uint32_t b = nodes[i - 1 - i % 2];
        /* A strip repeats a vertex to turn or to jump, not to make a triangle. */
        if (a != b && b != nodes[i] && a != nodes[i])
            add_triangle(reader, a, b, nodes[i]);
    }
}

static void add_tet(pal_reader *reader, const uint32_t *corners)
{
    uint32_t *tet = pal_append(&reader->in, &reader->tets, 4 * sizeof *tet);
    if (tet)
        memcpy(tet, corners, 4 * sizeof *tet);
}

void pal_add_cell(pal_reader *reader, pal_shape shape, const uint32_t *nodes, size_t count)
{
    static const struct {
        const char *name;
        size_t corners;
    } shapes[] = {[PAL_TRIANGLE] = {"triangle", 3},     [PAL_QUAD] = {"quadrilateral", 4},
                  [PAL_POLYGON] = {"face", 3},          [PAL_TET] = {"tetrahedron", 4},
                  [PAL_HEXAHEDRON] = {"hexahedron", 0}, [PAL_WEDGE] = {"wedge (prism)", 0},
                  [PAL_PYRAMID] = {"pyramid", 0},       [PAL_POLYHEDRON] = {"polyhedron", 0}};
    if (count < shapes[shape].corners)
        pal_refuse(&reader->in, "a %s has %zu corners, but needs %zu", shapes[shape].name, count,
                   shapes[shape].corners);
    else if (shape == PAL_TET)
        add_tet(reader, nodes);
    else if (shape == PAL_TRIANGLE || shape == PAL_QUAD)
        add_polygon(reader, nodes, shapes[shape].corners);
    else if (shape == PAL_POLYGON)
        add_polygon(reader, nodes, count);
    else if (shape == PAL_FAN)
        add_fan(reader, nodes, count);
    else if (shape == PAL_STRIP)
        add_strip(reader, nodes, count);
    else if (shape != PAL_POINT_OR_LINE)
        pal_refuse(&reader->in,
                   "a cell is a %s, but a solid must be all tetrahedra; mesh it with tetrahedra, "
                   "or split it with ParaView's Tetrahedralize filter",
                   shapes[shape].name);
}

void pal_end_cell(pal_reader *reader, pal_shape shape)
{
    pal_add_cell(reader, shape, reader->corners.items, reader->corners.count);
    reader->corners.count = 0;
}

void pal_read_cell(pal_reader *reader, pal_shape shape, pal_type type, size_t count)
{
    for (size_t i = 0; i < count && pal_ok(&reader->in); i++)
        pal_add_corner(reader, pal_read_integer(&reader->in, type));
    pal_end_cell(reader, shape);
}

static void check_mesh(pal_reader *reader)
{
    pal_cursor *in = &reader->in;
    if (reader->vertices_needed > reader->vertices.count) {
        in->blame = reader->needed_at;
        pal_refuse_vertex(reader, reader->first_number + (int64_t)reader->vertices_needed - 1);
    } else if (reader->vertices.count == 0) {
        pal_refuse_file(in, "has no vertices and no faces");
    } else if (reader->triangles.count == 0 && reader->tets.count == 0 &&
               !reader->vertices_suffice) {
        pal_refuse_file(in, "has %zu vertices, but no faces and no tetrahedra",
                        reader->vertices.count);
    }
}

static void split_polygons(pal_reader *reader)
{
    const fan *fans = reader->polygons.items;
    uint32_t *triangles = reader->triangles.items;
    for (size_t i = 0; i < reader->polygons.count && pal_ok(&reader->in); i++)
        if (!pal_split_polygon(reader->vertices.items, triangles + 3 * fans[i].first_triangle,
                               fans[i].corner_count))
            pal_run_out_of_memory(&reader->in);
}

/* Empties the list and returns its items, without the room to grow. */
static void *take_items(pal_list *list, size_t size, size_t *count)
{
    void *fitted = list->count ? realloc(list->items, list->count * size) : NULL;
    void *items = fitted ? fitted : list->items;
    *count = list->count;
    *list = (pal_list){0};
    return items;
}

void pal_take_mesh(pal_reader *reader, palpa_mesh *mesh)
{
    if (reader->tets.count == 0)
        split_polygons(reader);
    reader->polygons.count = reader->vertices_needed = 0;
    mesh->vertices = take_items(&reader->vertices, 3 * sizeof(double), &mesh->vertex_count);
    mesh->triangles = take_items(&reader->triangles, 3 * sizeof(uint32_t), &mesh->triangle_count);
    mesh->tets = take_items(&reader->tets, 4 * sizeof(uint32_t), &mesh->tet_count);
}

palpa_status pal_finish_reading(pal_reader *reader, palpa_mesh *mesh)
{
    pal_cursor *in = &reader->in;
    check_mesh(reader);
    pal_close_cursor(in);
    pal_take_mesh(reader, mesh);
    free(reader->corners.items);
    free(reader->polygons.items);
    free(reader->weld_slots);

    palpa_status status = in->status;
    if (status == PALPA_OK && mesh->tet_count > 0) {
        palpa_error cause;
        status = palpa_find_boundary(mesh, &cause);
        if (status != PALPA_OK)
            pal_set_message(in->error, "%s: %s", in->path, cause.message);
    }
    if (status != PALPA_OK)
        palpa_free_mesh(mesh);
    return status == PALPA_INVALID_ARGUMENT ? PALPA_FILE_ERROR : status;
}
