#include "planning/shells.h"

#include <string.h>

#include "collision/rim.h"
#include "geometry/sets.h"
#include "geometry/topology.h"
#include "palpa/inside.h"

#define OPEN UINT32_MAX

/* Joins the vertices that are in one place. `leads` gets the pieces, and `numbers` is OPEN for the
 * lead of each that has a rim. */
static palpa_status find_pieces(pal_sweep_mesh *mesh, uint32_t *leads, uint32_t *numbers,
                                palpa_error *error)
{
    uint32_t *corners = mesh->copies[1];
    PAL_TRY(pal_find_twins(mesh->vertices, mesh->vertex_count, leads, error));
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        corners[i] = leads[corners[i]];
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        pal_join_sets(leads, corners[i], corners[i - i % 3]);
    pal_rim rim;
    PAL_TRY(pal_find_rim(corners, mesh->triangle_count, mesh->vertex_count, &rim, error));
    for (size_t i = 0; i < rim.length; i++)
        numbers[pal_set_of(leads, rim.loops[i])] = OPEN;
    pal_free_rim(&rim);
    return PALPA_OK;
}

/* Numbers the closed pieces from 1, and drops the triangles of the others. */
static palpa_status keep_closed(palpa_context *context, pal_sweep_mesh *mesh, uint32_t *leads,
                                uint32_t *numbers, pal_shells *shells)
{
    uint32_t *corners = mesh->copies[1];
    size_t kept = 0;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        uint32_t *number = numbers + pal_set_of(leads, corners[i]);
        if (*number == 0)
            *number = (uint32_t)++shells->count;
        if (*number != OPEN)
            corners[kept++] = corners[i];
    }
    if (kept == 0)
        return PALPA_OK;
    shells->boxes = malloc(shells->count * sizeof *shells->boxes);
    if (!shells->boxes)
        return PAL_NO_MEMORY(pal_error(context));
    for (size_t i = 0; i < shells->count; i++)
        pal_empty_box(shells->boxes[i]);
    for (size_t i = 0; i < kept; i++) {
        dvec *box = shells->boxes[numbers[pal_set_of(leads, corners[i])] - 1];
        box[0] = dvec_min(box[0], dvec_at(mesh->vertices, corners[i]));
        box[1] = dvec_max(box[1], dvec_at(mesh->vertices, corners[i]));
    }
    PAL_TRY(palpa_create_hierarchy(context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                   palpa_indices(corners, kept / 3), &shells->tree));
    /* A first query compiles the kernels. */
    float winding = 0;
    return palpa_find_winding_numbers(shells->tree, palpa_doubles(mesh->vertices, 1), 0,
                                      palpa_floats(&winding, 1));
}

static palpa_status find_shells(palpa_hierarchy *given, pal_shells *shells)
{
    palpa_context *context = given->context;
    pal_sweep_mesh mesh = {.given = given};
    uint32_t *leads = calloc(given->info.vertex_count, 2 * sizeof *leads);
    palpa_status status = leads ? pal_read_back(context, &mesh) : PAL_NO_MEMORY(pal_error(context));
    if (status == PALPA_OK)
        status = find_pieces(&mesh, leads, leads + mesh.vertex_count, pal_error(context));
    if (status == PALPA_OK)
        status = keep_closed(context, &mesh, leads, leads + mesh.vertex_count, shells);
    free(leads);
    free(mesh.copies[0]);
    free(mesh.copies[1]);
    return status;
}

palpa_status pal_find_enclosures(const palpa_sweeper *s, const palpa_sweeper_def *def,
                                 pal_enclosures *e)
{
    const size_t count = 2 * (size_t)s->plan.moving_count + 1;
    *e = (pal_enclosures){s,
                          calloc(s->mesh_count + 1, sizeof *e->shells),
                          calloc(s->plan.still_count + 1, sizeof *e->backs),
                          .allowed_count = def->allowed.count,
                          .corners = calloc(count, sizeof *e->corners),
                          .points = calloc(3 * count, sizeof *e->points),
                          .windings = calloc(count, sizeof *e->windings),
                          .poses = calloc(s->robot->segment_count, sizeof *e->poses)};
    if (!e->shells || !e->backs || !e->corners || !e->points || !e->windings || !e->poses)
        return PAL_NO_MEMORY(pal_error(s->context));
    for (size_t i = 0; i < s->plan.still_count; i++) {
        const pal_sweep_source *source = s->sources + s->plan.moving_count + i;
        e->backs[i] = pal_pose_transform(pal_invert_pose(source->pose));
        pal_shells *shells = e->shells + source->mesh;
        if (!shells->is_known)
            PAL_TRY(find_shells(def->objects[source->object].mesh, shells));
        shells->is_known = true;
    }
    return pal_copy_numbers(s->context, def->allowed, 2, SIZE_MAX, "allowed", "parts", &e->allowed);
}

void pal_free_enclosures(pal_enclosures *e)
{
    for (size_t i = 0; e->shells && i < e->sweeper->mesh_count; i++) {
        palpa_destroy_hierarchy(e->shells[i].tree);
        free(e->shells[i].boxes);
    }
    void *arrays[] = {e->shells, e->backs,    e->allowed, e->corners,
                      e->points, e->windings, e->poses};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
}

/* Where no part meets a surface, one corner of each tells on which side it is. */
static void place_corners(pal_enclosures *e, const double *q, size_t end)
{
    const palpa_sweeper *s = e->sweeper;
    pal_place_segments(s->robot, palpa_pose_at(0, 0, 0), q, e->poses);
    for (size_t i = 0; i < s->plan.moving_count; i++) {
        const pal_sweep_mesh *mesh = s->meshes + s->sources[i].mesh;
        const pal_transform by = pal_pose_transform(
            pal_compose_poses(e->poses[s->parts[i].segment], s->sources[i].pose));
        e->corners[2 * i + end] =
            pal_transform_point(&by, dvec_at(mesh->vertices, mesh->triangles[0]));
    }
}

static bool holds(const dvec box[2], const double *p)
{
    return p[0] >= box[0].x && p[1] >= box[0].y && p[2] >= box[0].z && p[0] <= box[1].x &&
           p[1] <= box[1].y && p[2] <= box[1].z;
}

/* A path can only be found if each part stays on its side, and is only wrong if they differ. */
static bool may_enclose(const pal_enclosures *e, const pal_shells *shells, bool is_quick)
{
    const size_t count = e->sweeper->plan.moving_count;
    for (size_t i = 0; i < shells->count; i++) {
        size_t at_one = 0, at_both = 0;
        for (size_t k = 0; k < count; k++) {
            const bool first = holds(shells->boxes[i], e->points + 6 * k);
            const bool second = holds(shells->boxes[i], e->points + 6 * k + 3);
            at_one += first || second;
            at_both += first && second;
        }
        if (is_quick ? at_both > 0 && at_both < count : at_one > 0)
            return true;
    }
    return false;
}

bool pal_is_allowed(const pal_enclosures *e, uint32_t a, uint32_t b)
{
    for (const uint32_t *pair = e->allowed; pair < e->allowed + 2 * e->allowed_count; pair += 2)
        if ((pair[0] == a && pair[1] == b) || (pair[0] == b && pair[1] == a))
            return true;
    return false;
}

/* The deepest corner is enclosed, unless all are as deep. */
static void compare_windings(const pal_enclosures *e, size_t obstacle, pal_enclosed *found)
{
    const palpa_sweeper *s = e->sweeper;
    const float *deepest = NULL;
    bool differ = false;
    for (size_t i = 0; i < 2 * (size_t)s->plan.moving_count; i++) {
        const float *own = e->windings + i;
        if (pal_is_allowed(e, pal_part_number(s, i / 2), pal_part_number(s, obstacle)))
            continue;
        differ |= deepest && fabsf(*own - *deepest) > 0.5F;
        if (!deepest || fabsf(*own) > fabsf(*deepest) + 0.5F)
            deepest = own;
    }
    if (differ) {
        const size_t i = (size_t)(deepest - e->windings);
        *found =
            (pal_enclosed){s->sources[obstacle].object, (uint32_t)(i / 2), i % 2, *deepest < 0};
    }
}

palpa_status pal_find_enclosed(pal_enclosures *e, const double *start, const double *goal,
                               bool is_quick, pal_enclosed *found)
{
    const palpa_sweeper *s = e->sweeper;
    const size_t moving = s->plan.moving_count;
    *found = (pal_enclosed){.object = PALPA_NO_OBJECT};
    place_corners(e, start, 0);
    place_corners(e, goal, 1);
    for (size_t i = 0; i < s->plan.still_count && found->object == PALPA_NO_OBJECT; i++) {
        const pal_shells *shells = e->shells + s->sources[moving + i].mesh;
        for (size_t k = 0; shells->tree && k < 2 * moving; k++)
            dvec_put(e->points, k, pal_transform_point(e->backs + i, e->corners[k]));
        if (!may_enclose(e, shells, is_quick))
            continue;
        PAL_TRY(palpa_find_winding_numbers(shells->tree, palpa_doubles(e->points, 2 * moving), 0,
                                           palpa_floats(e->windings, 2 * moving)));
        compare_windings(e, moving + i, found);
    }
    return PALPA_OK;
}
