/* The boxes that choose a soft body's vertices, to pin them or to push them, or its elements, to
 * give them a material. */
#include <math.h>
#include <stdlib.h>

#include "io/scene/read.h"

/* What each vertex is. One that no element uses has no mass, so no box selects it. */
enum {
    UNUSED,
    FREE,
    HELD,
    MOVED
};

/* A vertex that lies on a side of the box may be outside by the rounding of a float in its file. */
static palpa_status read_corners(const pal_value *box, const pal_scene_body *body, double min[3],
                                 double max[3])
{
    PAL_TRY(pal_require(box, "min"));
    PAL_TRY(pal_require(box, "max"));
    PAL_TRY(pal_read_numbers(box, "min", 3, min));
    PAL_TRY(pal_read_numbers(box, "max", 3, max));
    for (int k = 0; k < 3; k++) {
        if (min[k] > max[k])
            return PAL_REFUSE(box,
                              "in %c, min is %g and max is %g, but min must not be the greater",
                              "xyz"[k], min[k], max[k]);
        const double *from = body->pose.position;
        const double slack =
            0x1p-23 * fmax(fabs(body->min[k] - from[k]), fabs(body->max[k] - from[k]));
        min[k] -= slack;
        max[k] += slack;
    }
    return PALPA_OK;
}

static bool is_inside(const double *p, const double min[3], const double max[3])
{
    return p[0] >= min[0] && p[0] <= max[0] && p[1] >= min[1] && p[1] <= max[1] && p[2] >= min[2] &&
           p[2] <= max[2];
}

static palpa_status refuse_empty(const pal_value *box, const pal_scene_body *body, const char *what)
{
    return PAL_REFUSE(box,
                      "the box selects no %s; it is in world coordinates, where the body "
                      "spans min [%g, %g, %g] to max [%g, %g, %g] m; check its \"scale\" and "
                      "\"position\"",
                      what, body->min[0], body->min[1], body->min[2], body->max[0], body->max[1],
                      body->max[2]);
}

static palpa_status select_vertices(const pal_value *box, const pal_scene_body *body,
                                    const uint8_t *roles, pal_selection *selection)
{
    double min[3] = {0}, max[3] = {0};
    PAL_TRY(read_corners(box, body, min, max));
    if (pal_awaits_tets(body))
        return PALPA_OK;
    for (int k = 0; k < 3; k++) {
        min[k] -= body->slack;
        max[k] += body->slack;
    }
    size_t count = 0;
    for (size_t v = 0; v < body->mesh.vertex_count; v++)
        count += roles[v] != UNUSED && is_inside(body->start + 3 * v, min, max);
    if (count == 0)
        return refuse_empty(box, body, "vertex");
    selection->vertices = calloc(count, sizeof *selection->vertices);
    if (!selection->vertices)
        return PAL_NO_MEMORY(box->error);
    for (size_t v = 0; v < body->mesh.vertex_count; v++)
        if (roles[v] != UNUSED && is_inside(body->start + 3 * v, min, max))
            selection->vertices[selection->count++] = (uint32_t)v;
    return PALPA_OK;
}

static palpa_status read_pin(const pal_value *box, const pal_scene_body *body, uint8_t *roles,
                             pal_selection *pin)
{
    static const pal_key keys[] = {{"min", NULL}, {"max", NULL}, {"path", NULL}, {0}};
    PAL_TRY(pal_check_keys(box, keys));
    PAL_TRY(pal_read_pin_path(box, &pin->path));
    PAL_TRY(select_vertices(box, body, roles, pin));
    const uint8_t role = pin->path.count ? MOVED : HELD;
    for (size_t i = 0; i < pin->count; i++) {
        const uint32_t v = pin->vertices[i];
        if (roles[v] != FREE && (roles[v] == MOVED || role == MOVED))
            return PAL_REFUSE(box,
                              "vertex %u is in an earlier pin box too, but a box with a path "
                              "must share no vertex with another",
                              v);
        roles[v] = role;
    }
    return PALPA_OK;
}

static palpa_status read_force(const pal_value *box, const pal_scene_body *body, uint8_t *roles,
                               pal_selection *force)
{
    static const pal_key keys[] = {{"min", NULL}, {"max", NULL}, {"force", NULL}, {0}};
    PAL_TRY(pal_check_keys(box, keys));
    PAL_TRY(pal_require(box, "force"));
    PAL_TRY(pal_read_numbers(box, "force", 3, force->force));
    return select_vertices(box, body, roles, force);
}

typedef palpa_status (*box_reader)(const pal_value *box, const pal_scene_body *body, uint8_t *roles,
                                   pal_selection *selection);

static palpa_status read_list(pal_value list, box_reader read, const pal_scene_body *body,
                              uint8_t *roles, pal_selection **selections, size_t *count)
{
    if (list.json && !json_is_array(list.json))
        return PAL_EXPECT(&list, "a list of boxes, in [ ]");
    *selections = calloc(json_array_size(list.json) + 1, sizeof **selections);
    if (!*selections)
        return PAL_NO_MEMORY(list.error);
    *count = json_array_size(list.json);
    for (size_t i = 0; i < *count; i++) {
        const pal_value box = pal_item(&list, i);
        PAL_TRY(read(&box, body, roles, &(*selections)[i]));
    }
    return PALPA_OK;
}

palpa_status pal_read_selections(const pal_value *value, pal_scene_body *body)
{
    uint8_t *roles = calloc(body->mesh.vertex_count, sizeof *roles);
    if (!roles)
        return PAL_NO_MEMORY(value->error);
    const pal_cells cells = pal_cells_of(body);
    for (size_t i = 0; i < cells.width * cells.count; i++)
        roles[cells.corners[i]] = FREE;
    palpa_status status =
        read_list(pal_member(value, "pin"), read_pin, body, roles, &body->pins, &body->pin_count);
    if (status == PALPA_OK)
        status = read_list(pal_member(value, "forces"), read_force, body, roles, &body->forces,
                           &body->force_count);
    free(roles);
    return status;
}

static const pal_key region_settings[] = {
    {"young", NULL}, {"poisson", NULL}, {"density", NULL}, {0}};

static const pal_key skin_settings[] = {{"young", NULL},
                                        {"poisson", "is the same all over a skin"},
                                        {"density", "is the same all over a skin"},
                                        {0}};

/* Sets one of them in each element whose centre is in the box. */
static palpa_status fill_region(const pal_value *box, pal_scene_body *body, size_t setting,
                                double number)
{
    const pal_cells cells = pal_cells_of(body);
    double min[3] = {0}, max[3] = {0}, *values = body->region_values + setting * cells.count;
    PAL_TRY(read_corners(box, body, min, max));
    if (pal_awaits_tets(body))
        return PALPA_OK;
    palpa_soft_body_def *def = &body->material;
    palpa_array *array = setting == 0   ? &def->youngs
                         : setting == 1 ? &def->poissons
                                        : &def->densities;
    for (size_t i = 0; i < cells.count && array->count == 0; i++)
        values[i] = setting == 0 ? def->young : setting == 1 ? def->poisson : def->density;
    *array = palpa_doubles(values, cells.count);
    size_t inside = 0;
    for (size_t i = 0; i < cells.count; i++) {
        double centre[3] = {0};
        for (size_t k = 0; k < 3 * cells.width; k++)
            centre[k % 3] +=
                body->start[3 * (size_t)cells.corners[cells.width * i + k / 3] + k % 3] /
                (double)cells.width;
        if (is_inside(centre, min, max)) {
            values[i] = number;
            inside++;
        }
    }
    return inside ? PALPA_OK : refuse_empty(box, body, "element's centre");
}

static palpa_status read_region(const pal_value *box, pal_scene_body *body)
{
    static const pal_key keys[] = {{"min", NULL}, {"max", NULL}, {"material", NULL}, {0}};
    PAL_TRY(pal_check_keys(box, keys));
    PAL_TRY(pal_require(box, "material"));
    const pal_value material = pal_member(box, "material");
    PAL_TRY(pal_check_keys(&material, body->skin ? skin_settings : region_settings));
    for (size_t k = 0; region_settings[k].name; k++) {
        double number = NAN;
        PAL_TRY(pal_read_number(&material, region_settings[k].name,
                                k == 1 ? PAL_ANY_NUMBER : PAL_POSITIVE, &number));
        if (!isnan(number))
            PAL_TRY(fill_region(box, body, k, number));
    }
    return PALPA_OK;
}

palpa_status pal_reserve_regions(pal_scene_body *body, palpa_error *error)
{
    if (!body->region_values)
        body->region_values = calloc(pal_cells_of(body).count + 1, 3 * sizeof(double));
    return body->region_values ? PALPA_OK : PAL_NO_MEMORY(error);
}

palpa_status pal_read_regions(const pal_value *value, pal_scene_body *body)
{
    const pal_value list = pal_member(value, "regions");
    if (!list.json)
        return PALPA_OK;
    if (!json_is_array(list.json))
        return PAL_EXPECT(&list, "a list of boxes, in [ ]");
    PAL_TRY(pal_reserve_regions(body, value->error));
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        const pal_value box = pal_item(&list, i);
        PAL_TRY(read_region(&box, body));
    }
    return PALPA_OK;
}
