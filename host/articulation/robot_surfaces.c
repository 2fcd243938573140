/* The surfaces of links and of segments, and the masses that a density gives them. */
#include <stdlib.h>
#include <string.h>

#include "articulation/robot_store.h"
#include "geometry/hash.h"
#include "geometry/integrals.h"
#include "runtime/array.h"

#define MOST_ITEMS 0x3fffffffU

/* A caller's arrays, which many links may share, and the robot's one copy of them. */
typedef struct surface {
    palpa_array given[2];
    uint32_t owner;   /* the first link that has it */
    uint32_t weighed; /* one that the density gave a mass, or PALPA_NO_LINK */
} surface;

typedef struct surface_table {
    surface *surfaces;
    uint32_t *slots, count;
    size_t slot_count;
} surface_table;

static bool is_same_view(palpa_array a, palpa_array b)
{
    return a.data == b.data && a.buffer == b.buffer && a.offset == b.offset && a.count == b.count &&
           a.stride == b.stride && a.type == b.type;
}

static surface *find_surface(surface_table *table, const palpa_link_def *def, uint32_t link)
{
    const uint64_t key = pal_mix_bits((uintptr_t)def->vertices.data + def->vertices.offset) +
                         (uintptr_t)def->triangles.data + def->triangles.offset;
    for (size_t i = pal_mix_bits(key);; i++) {
        uint32_t *slot = &table->slots[i & (table->slot_count - 1)];
        if (*slot == 0) {
            table->surfaces[table->count] =
                (surface){{def->vertices, def->triangles}, link, PALPA_NO_LINK};
            *slot = ++table->count;
        }
        surface *found = &table->surfaces[*slot - 1];
        if (is_same_view(found->given[0], def->vertices) &&
            is_same_view(found->given[1], def->triangles))
            return found;
    }
}

static palpa_status copy_surface(palpa_robot *robot, palpa_link_def *link, palpa_error *error)
{
    void *vertices = NULL, *triangles = NULL;
    PAL_TRY(pal_copy_host_array(link->vertices, 3, 0, "vertices", NULL, &vertices, error));
    if (!pal_robot_keep(robot, vertices))
        return PAL_NO_MEMORY(error);
    PAL_TRY(pal_copy_host_array(link->triangles, 3, link->vertices.count, "triangles", "vertices",
                                &triangles, error));
    if (!pal_robot_keep(robot, triangles))
        return PAL_NO_MEMORY(error);
    link->vertices = palpa_doubles(vertices, link->vertices.count);
    link->triangles = palpa_indices(triangles, link->triangles.count);
    const size_t far = pal_find_beyond(link->vertices, 3, 1e30F);
    if (far < link->vertices.count)
        return PAL_REFUSE_ROBOT(error, "vertex %zu is more than 1e30 m away", far);
    return PALPA_OK;
}

static palpa_status weigh(palpa_link_def *link, double density, palpa_error *error)
{
    const double *vertices = link->vertices.data;
    dvec low = dvec_at(vertices, 0), high = low;
    for (size_t v = 1; v < link->vertices.count; v++) {
        low = dvec_min(low, dvec_at(vertices, v));
        high = dvec_max(high, dvec_at(vertices, v));
    }
    const dvec middle = dvec_scale(dvec_add(low, high), 0.5);
    pal_mesh_integrals sums = {0};
    pal_integrate_triangles(&sums, vertices, link->triangles.data, link->triangles.count, middle);
    const bool is_solid = pal_encloses_solid(&sums, dvec_largest(dvec_sub(high, low)));
    if (!is_solid && link->joint.type == PALPA_FIXED_JOINT)
        return PALPA_OK; /* a cover or a label */
    if (!is_solid)
        return PAL_REFUSE_ROBOT(error, "its surface encloses no solid, so a density gives it no "
                                       "mass; close the surface, or give the link a mass");
    double t[6];
    link->mass = density * fabs(sums.solid.total);
    dvec_put(link->center, 0, dvec_add(middle, pal_inertia_of(sums.solid, link->mass, t)));
    memcpy(link->inertia, (double[6]){t[0], t[1], t[2], t[5], t[3], t[4]}, sizeof t);
    return PALPA_OK;
}

static palpa_status take_surface(palpa_robot *robot, surface_table *table, uint32_t link,
                                 palpa_error *error)
{
    palpa_link_def *links = robot->store->links, *def = &links[link];
    if (def->triangles.count == 0) {
        def->vertices = def->triangles = (palpa_array){0};
        return PALPA_OK;
    }
    surface *shared = find_surface(table, def, link);
    if (shared->owner == link)
        PAL_TRY(copy_surface(robot, def, error));
    def->vertices = links[shared->owner].vertices;
    def->triangles = links[shared->owner].triangles;
    robot->info.triangle_count += def->triangles.count;
    if (def->mass > 0 || robot->info.def.density == 0)
        return PALPA_OK;
    if (shared->weighed == PALPA_NO_LINK) {
        PAL_TRY(weigh(def, robot->info.def.density, error));
        shared->weighed = def->mass > 0 ? link : PALPA_NO_LINK;
        return PALPA_OK;
    }
    def->mass = links[shared->weighed].mass;
    memcpy(def->center, links[shared->weighed].center, sizeof def->center);
    memcpy(def->inertia, links[shared->weighed].inertia, sizeof def->inertia);
    return PALPA_OK;
}

palpa_status pal_copy_link_surfaces(palpa_robot *robot, palpa_error *error)
{
    const size_t count = robot->info.def.link_count;
    surface_table table = {.surfaces = calloc(count, sizeof(surface)),
                           .slots = calloc(pal_table_size(count), sizeof(uint32_t)),
                           .slot_count = pal_table_size(count)};
    palpa_status status = table.surfaces && table.slots ? PALPA_OK : PAL_NO_MEMORY(error);
    for (uint32_t link = 0; status == PALPA_OK && link < count; link++) {
        status = take_surface(robot, &table, link, error);
        if (status != PALPA_OK && error)
            pal_set_message(error, "%s: %s", pal_link_label(robot, link).text, error->message);
    }
    free(table.surfaces);
    free(table.slots);
    return status;
}

static palpa_status list_members(palpa_robot *robot, palpa_error *error)
{
    const palpa_robot_def *def = &robot->info.def;
    robot->members = pal_robot_room(robot, def->link_count, sizeof *robot->members);
    if (!robot->members)
        return PAL_NO_MEMORY(error);
    for (size_t link = 0; link < def->link_count; link++)
        robot->segments[robot->seats[link].segment].first_member +=
            def->links[link].triangles.count > 0;
    for (uint32_t s = 0, first = 0; s < robot->segment_count; s++) {
        const uint32_t count = robot->segments[s].first_member;
        robot->segments[s].first_member = first;
        first += count;
    }
    for (uint32_t link = 0; link < def->link_count; link++) {
        pal_seat *seat = &robot->seats[link];
        pal_segment *segment = &robot->segments[seat->segment];
        seat->first_triangle = (uint32_t)segment->triangle_count;
        seat->triangle_count = (uint32_t)def->links[link].triangles.count;
        if (seat->triangle_count)
            robot->members[segment->first_member + segment->member_count++] = link;
        segment->vertex_count += def->links[link].vertices.count;
        segment->triangle_count += seat->triangle_count;
        if (segment->vertex_count > MOST_ITEMS || segment->triangle_count > MOST_ITEMS)
            return PAL_REFUSE_ROBOT(
                error, "%s and the links fixed to it have more than %u vertices or triangles",
                pal_link_label(robot, segment->link).text, MOST_ITEMS);
    }
    return PALPA_OK;
}

static palpa_status join_members(palpa_robot *robot, pal_segment *segment, palpa_error *error)
{
    const palpa_link_def *links = robot->info.def.links;
    const uint32_t *members = robot->members + segment->first_member;
    if (segment->member_count == 1 && members[0] == segment->link) {
        segment->vertices = links[segment->link].vertices.data;
        segment->triangles = links[segment->link].triangles.data;
        return PALPA_OK;
    }
    double *vertices = pal_robot_room(robot, 3 * segment->vertex_count, sizeof *vertices);
    uint32_t *corners = pal_robot_room(robot, 3 * segment->triangle_count, sizeof *corners);
    if (!vertices || !corners)
        return PAL_NO_MEMORY(error);
    segment->vertices = vertices;
    segment->triangles = corners;
    for (uint32_t m = 0, first = 0; m < segment->member_count; m++) {
        const palpa_link_def *link = &links[members[m]];
        const pal_transform place = pal_pose_transform(robot->seats[members[m]].pose);
        const uint32_t *own = link->triangles.data;
        for (size_t i = 0; i < 3 * link->triangles.count; i++)
            *corners++ = first + own[i];
        for (size_t v = 0; v < link->vertices.count; v++)
            dvec_put(vertices, first++,
                     pal_transform_point(&place, dvec_at(link->vertices.data, v)));
    }
    return PALPA_OK;
}

palpa_status pal_join_surfaces(palpa_robot *robot, palpa_error *error)
{
    PAL_TRY(list_members(robot, error));
    for (uint32_t s = 0; s < robot->segment_count; s++) {
        pal_segment *segment = &robot->segments[s];
        segment->carrier = segment->parent;
        if (s > 0 && robot->segments[segment->parent].member_count == 0)
            segment->carrier = robot->segments[segment->parent].carrier;
        if (segment->member_count)
            PAL_TRY(join_members(robot, segment, error));
    }
    return PALPA_OK;
}

uint32_t pal_link_at(const palpa_robot *robot, uint32_t segment, uint32_t triangle)
{
    const pal_segment *whole = &robot->segments[segment];
    if (whole->member_count == 0)
        return whole->link;
    const uint32_t *members = robot->members + whole->first_member;
    uint32_t low = 0, high = whole->member_count;
    while (high - low > 1) {
        const uint32_t middle = (low + high) / 2;
        *(robot->seats[members[middle]].first_triangle <= triangle ? &low : &high) = middle;
    }
    return members[low];
}
