/* A link's shapes, as one surface. */
#include <stdlib.h>

#include "geometry/quaternion.h"
#include "io/robot/urdf.h"
#include "palpa/mesh_file.h"
#include "palpa/shapes.h"

static void pass_on(pal_urdf *urdf, const pal_element *shape, palpa_status status,
                    const palpa_error *error)
{
    if (status == PALPA_OUT_OF_MEMORY)
        pal_run_out_of_memory(&urdf->xml.in);
    else if (status != PALPA_OK)
        pal_refuse_element(&urdf->xml, shape, "%s", error->message);
}

/* Reads each file once. */
static const palpa_mesh *load_mesh(pal_urdf *urdf, const pal_element *shape)
{
    const pal_entry *entry = pal_find_entry(&urdf->mesh_entries, pal_text_of(shape, "filename"));
    palpa_mesh *mesh = &urdf->meshes[entry->number];
    if (mesh->vertices)
        return mesh;
    char path[PATH_MAX];
    pal_find_mesh_file(urdf, shape, path);
    palpa_error error;
    if (pal_ok(&urdf->xml.in))
        pass_on(urdf, shape, palpa_read_mesh(path, mesh, &error), &error);
    return mesh;
}

static void need_numbers(pal_robot_xml *xml, const pal_element *shape, const char *attribute,
                         size_t count, double *numbers)
{
    if (!*pal_text_of(shape, attribute))
        pal_need_text(xml, shape, attribute);
    memset(numbers, 0, count * sizeof *numbers);
    pal_take_numbers(xml, shape, attribute, count, numbers);
}

/* One of no size, as files have for mere frames, stays empty. */
static void make_primitive(pal_urdf *urdf, const pal_element *shape, palpa_mesh *mesh)
{
    pal_robot_xml *xml = &urdf->xml;
    const bool is_capsule = pal_element_is(shape, "capsule");
    palpa_shape_def def = palpa_default_shape_def(is_capsule ? PALPA_CAPSULE : PALPA_CYLINDER);
    if (pal_element_is(shape, "box")) {
        def.shape = PALPA_BOX;
        need_numbers(xml, shape, "size", 3, def.extent);
    } else if (pal_element_is(shape, "sphere")) {
        def.shape = PALPA_SPHERE;
        def.cells[0] = def.cells[1] = def.cells[2] = 8;
        need_numbers(xml, shape, "radius", 1, &def.radius);
    } else if (is_capsule || pal_element_is(shape, "cylinder")) {
        need_numbers(xml, shape, "radius", 1, &def.radius);
        need_numbers(xml, shape, "length", 1, &def.length);
    } else {
        pal_refuse_element(xml, shape, "a shape must be a mesh, box, cylinder, sphere or capsule");
    }
    if (is_capsule && def.length == 0)
        def.shape = PALPA_SPHERE;
    palpa_error error;
    if (pal_ok(&xml->in) && def.radius != 0 && dvec_largest(dvec_at(def.extent, 0)) != 0)
        pass_on(urdf, shape, palpa_make_shape(&def, mesh, &error), &error);
}

static void append(pal_cursor *in, palpa_mesh *whole, const palpa_mesh *part, dvec scale,
                   palpa_pose pose)
{
    if (!pal_ok(in) || part->triangle_count == 0)
        return;
    const size_t vertex_count = whole->vertex_count + part->vertex_count;
    const size_t triangle_count = whole->triangle_count + part->triangle_count;
    double *vertices = realloc(whole->vertices, 3 * vertex_count * sizeof *vertices);
    whole->vertices = vertices ? vertices : whole->vertices;
    uint32_t *corners = realloc(whole->triangles, 3 * triangle_count * sizeof *corners);
    whole->triangles = corners ? corners : whole->triangles;
    if (!vertices || !corners || vertex_count > INT32_MAX) {
        pal_run_out_of_memory(in);
        return;
    }
    const dquat turn = dquat_of(pose);
    for (size_t v = 0; v < part->vertex_count; v++) {
        const dvec p = dvec_at(part->vertices, v);
        const dvec turned = dquat_apply(turn, (dvec){p.x * scale.x, p.y * scale.y, p.z * scale.z});
        dvec_put(vertices, whole->vertex_count + v, dvec_add(turned, dvec_at(pose.position, 0)));
    }
    /* A mirror would turn it inside out, unless each triangle is reversed. */
    const bool is_mirrored = (scale.x < 0) ^ (scale.y < 0) ^ (scale.z < 0);
    corners += 3 * whole->triangle_count;
    for (size_t i = 0; i < 3 * part->triangle_count; i += 3)
        for (size_t k = 0; k < 3; k++)
            corners[i + k] =
                (uint32_t)whole->vertex_count + part->triangles[i + (is_mirrored ? 2 - k : k)];
    whole->vertex_count = vertex_count;
    whole->triangle_count = triangle_count;
}

static void add_shape(pal_urdf *urdf, const pal_element *holder, palpa_mesh *surface)
{
    pal_robot_xml *xml = &urdf->xml;
    const pal_element *shape = pal_first_child(pal_first_child(holder, "geometry"), NULL);
    const palpa_pose pose = pal_read_origin(xml, holder);
    double scale[3] = {1, 1, 1};
    if (!shape) {
        pal_refuse_element(xml, holder, "it needs a <geometry> with a shape in it");
    } else if (pal_element_is(shape, "mesh")) {
        pal_take_numbers(xml, shape, "scale", 3, scale);
        if (scale[0] == 0 || scale[1] == 0 || scale[2] == 0)
            pal_refuse_element(xml, shape, "a scale of 0 would flatten it");
        append(&xml->in, surface, load_mesh(urdf, shape), dvec_at(scale, 0), pose);
    } else if (pal_element_is(holder, "collision") || !urdf->has_collisions) {
        /* Otherwise it is a marker, such as a ball that shows where a frame is. */
        palpa_mesh primitive = {0};
        make_primitive(urdf, shape, &primitive);
        append(&xml->in, surface, &primitive, dvec_at(scale, 0), pose);
        palpa_free_mesh(&primitive);
    }
}

static bool has_surface(const palpa_link_def *link, const palpa_mesh *mesh)
{
    return link->vertices.count == mesh->vertex_count &&
           link->triangles.count == mesh->triangle_count &&
           !memcmp(link->vertices.data, mesh->vertices, 3 * mesh->vertex_count * sizeof(double)) &&
           !memcmp(link->triangles.data, mesh->triangles,
                   3 * mesh->triangle_count * sizeof(uint32_t));
}

void pal_read_link_surface(pal_urdf *urdf, const pal_element *element, uint32_t link)
{
    palpa_link_def *def = &urdf->links[link];
    palpa_mesh *surface = &urdf->surfaces[link];
    const bool collides = pal_first_child(element, "collision");
    for (const pal_element *at = NULL;
         pal_ok(&urdf->xml.in) &&
         (at = pal_next_child(element, at, collides ? "collision" : "visual"));)
        add_shape(urdf, at, surface);
    if (surface->triangle_count == 0)
        return;
    if (!collides)
        pal_note_oddity(urdf, PAL_VISUAL_SHAPE, def->name);
    def->vertices = palpa_doubles(surface->vertices, surface->vertex_count);
    def->triangles = palpa_indices(surface->triangles, surface->triangle_count);
    /* The links of a long chain are alike, and then share one surface. */
    if (link > 0 && has_surface(def - 1, surface)) {
        def->vertices = def[-1].vertices;
        def->triangles = def[-1].triangles;
        palpa_free_mesh(surface);
    }
}
