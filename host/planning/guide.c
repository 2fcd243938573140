#include "planning/guide.h"

#include <stdlib.h>

#include "planning/path.h"
#include "runtime/array.h"
#include "runtime/context.h"
#include "runtime/float_mode.h"

#define LEAST_CLEARANCE 1e-11 /* of the largest coordinate: cells must stay well above rounding */
#define LARGEST 1e30

palpa_guide_def palpa_default_guide_def(void)
{
    return (palpa_guide_def){.size = sizeof(palpa_guide_def), .search.time_limit = 60};
}

static palpa_status check_def(palpa_context *context, const palpa_guide_def *def)
{
    PAL_TRY(pal_check_size(pal_error(context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_guide_def()"));
    if (!(def->clearance >= 1 / LARGEST && def->clearance <= LARGEST))
        return PAL_REFUSE(context, "guide: clearance is %g, but must be above 0 and finite",
                          def->clearance);
    if (!(def->comfort >= 0 && def->comfort <= LARGEST))
        return PAL_REFUSE(context, "guide: comfort is %g, but must be at least 0 and finite",
                          def->comfort);
    for (int k = 0; k < 3; k++)
        if (!(-LARGEST <= def->min[k] && def->min[k] <= def->max[k] && def->max[k] <= LARGEST))
            return PAL_REFUSE(context,
                              "guide: the bounds run from %g to %g in %c, but must be finite and "
                              "in order",
                              def->min[k], def->max[k], "xyz"[k]);
    if (def->stays_inside && def->walls.triangles.count == 0)
        return PAL_REFUSE(context, "guide: stays_inside is set, but there are no triangles");
    pal_watch watch;
    return pal_start_watch(def->search, &watch, pal_error(context));
}

/* The default bounds hold the walls and two points, with room to go round. */
static palpa_status choose_bounds(palpa_guide *guide, dvec a, dvec b)
{
    const pal_panels *walls = guide->layers + PAL_WALLS;
    dvec min = dvec_min(a, b), max = dvec_max(a, b);
    if (walls->count)
        min = dvec_min(min, walls->min), max = dvec_max(max, walls->max);
    if (!guide->has_bounds) {
        const double room = guide->stays_inside
                                ? 2 * guide->clearance
                                : 2 * guide->comfort + 0.1 * dvec_largest(dvec_sub(max, min));
        guide->min = pal_step(min, (dvec){1, 1, 1}, -room);
        guide->max = pal_step(max, (dvec){1, 1, 1}, room);
    }
    const double largest = fmax(dvec_largest(guide->min), dvec_largest(guide->max));
    if (guide->clearance < LEAST_CLEARANCE * largest)
        return PAL_FAIL(
            guide->error, PALPA_INVALID_ARGUMENT,
            "guide: clearance is %g, but must be at least %g where coordinates reach %g",
            guide->clearance, LEAST_CLEARANCE * largest, largest);
    return PALPA_OK;
}

static palpa_status read_walls(palpa_context *context, palpa_walls walls, palpa_mesh *mesh)
{
    if (walls.triangles.count == 0)
        return PALPA_OK;
    mesh->vertex_count = walls.vertices.count;
    mesh->triangle_count = walls.triangles.count;
    if (mesh->triangle_count > UINT32_MAX / 4)
        return PAL_REFUSE(context, "guide: there are %zu triangles, but the limit is %u",
                          mesh->triangle_count, UINT32_MAX / 4);
    PAL_TRY(pal_copy_reals(context, walls.vertices, 3, "the walls' vertices", &mesh->vertices));
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (dvec_largest(dvec_at(mesh->vertices, v)) > LARGEST)
            return PAL_REFUSE(context, "guide: vertex %zu is beyond %g", v, LARGEST);
    return pal_copy_indices(context, walls.triangles, 3, mesh->vertex_count, "the walls' triangles",
                            &mesh->triangles);
}

static palpa_status set_up(palpa_context *context, const palpa_guide_def *def, palpa_guide *guide)
{
    *guide = (palpa_guide){.error = pal_error(context),
                           .clearance = def->clearance,
                           .comfort = def->comfort > 0 ? fmax(def->comfort, 1.1 * def->clearance)
                                                       : 4 * def->clearance,
                           .stays_inside = def->stays_inside,
                           .min = dvec_at(def->min, 0),
                           .max = dvec_at(def->max, 0),
                           .search = def->search};
    guide->has_bounds = dvec_largest(guide->min) > 0 || dvec_largest(guide->max) > 0;
    palpa_mesh mesh = {0};
    palpa_status status = read_walls(context, def->walls, &mesh);
    if (status == PALPA_OK && mesh.triangle_count)
        status = pal_raise_walls(guide, &mesh);
    palpa_free_mesh(&mesh);
    PAL_TRY(status);
    return choose_bounds(guide, guide->layers->min, guide->layers->max);
}

palpa_status palpa_create_guide(palpa_context *context, const palpa_guide_def *def,
                                palpa_guide **guide)
{
    if (guide)
        *guide = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!guide)
        return PAL_REFUSE(context, "guide: the place for the guide is NULL");
    PAL_TRY(check_def(context, def));
    palpa_guide *made = malloc(sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = set_up(context, def, made);
    if (status == PALPA_OK)
        *guide = made;
    else
        palpa_destroy_guide(made);
    return pal_leave_default_mode(&callers, status);
}

void palpa_destroy_guide(palpa_guide *guide)
{
    for (int k = 0; guide && k < PAL_LAYERS; k++)
        pal_free_panels(guide->layers + k);
    free(guide);
}

static palpa_status check_point(const palpa_guide *guide, const double *point, const char *name)
{
    if (!point)
        return PAL_FAIL(guide->error, PALPA_INVALID_ARGUMENT, "guide: the %s is NULL", name);
    if (!dvec_is_finite(dvec_at(point, 0)))
        return PAL_FAIL(guide->error, PALPA_INVALID_ARGUMENT,
                        "guide: the %s is (%g, %g, %g), but must be finite", name, point[0],
                        point[1], point[2]);
    return PALPA_OK;
}

static palpa_status deliver(const palpa_guide *guide, const pal_route_end ends[2],
                            const pal_beads *line, palpa_path *route)
{
    for (size_t i = 0; i < line->count; i++) {
        const pal_bead *p = line->items + i;
        const double waypoint[4] = {p->at.x, p->at.y, p->at.z, p->foot.distance};
        PAL_TRY(pal_add_waypoint(route, waypoint, guide->error));
        route->length += i ? pal_gap(p->at, p[-1].at) : 0;
    }
    route->outcome = PALPA_PATH_FOUND;
    const double start = pal_gap(ends[0].asked, ends[0].tip);
    const double goal = pal_gap(ends[1].asked, ends[1].tip);
    if (start > 0 || goal > 0)
        snprintf(route->reason, sizeof route->reason,
                 "to keep clear of the vessel's cap, the route begins %g from the start and ends "
                 "%g from the goal",
                 start, goal);
    return PALPA_OK;
}

/* Ends that see each other with comfort need no search. */
static palpa_status try_straight(const palpa_guide *guide, const pal_route_end ends[2],
                                 pal_watch *watch, pal_beads *line)
{
    pal_bead tips[2];
    for (int k = 0; k < 2; k++)
        tips[k] = pal_bead_at(guide, PAL_LIDS, ends[k].tip, NULL);
    if (pal_gap(tips[0].at, tips[1].at) > 0 &&
        !pal_keeps_away(guide, PAL_LIDS, tips, tips + 1, guide->comfort))
        return PALPA_OK;
    return pal_relax_line(guide, &(pal_beads){tips, 2, 2}, true, watch, line);
}

static palpa_status find_route(palpa_guide *guide, const double *from, const double *to,
                               pal_beads *line, palpa_path *route)
{
    pal_watch watch;
    PAL_TRY(check_point(guide, from, "start"));
    PAL_TRY(check_point(guide, to, "goal"));
    PAL_TRY(pal_start_watch(guide->search, &watch, guide->error));
    pal_route_end ends[2] = {{.asked = dvec_at(from, 0)}, {.asked = dvec_at(to, 0)}};
    PAL_TRY(choose_bounds(guide, ends[0].asked, ends[1].asked));
    if (pal_settle_end(guide, false, ends, route) && pal_settle_end(guide, true, ends + 1, route)) {
        PAL_TRY(try_straight(guide, ends, &watch, line));
        if (line->count == 0)
            PAL_TRY(pal_search_cells(guide, ends, &watch, line, route));
        if (line->count > 0)
            PAL_TRY(deliver(guide, ends, line, route));
    }
    return pal_report_search(&watch, 1, guide->error);
}

palpa_status palpa_find_route(palpa_guide *guide, const double from[3], const double to[3],
                              palpa_path *route)
{
    if (route)
        *route = (palpa_path){0};
    if (!guide)
        return PALPA_INVALID_ARGUMENT;
    if (!route)
        return PAL_FAIL(guide->error, PALPA_INVALID_ARGUMENT,
                        "guide: the place for the route is NULL");
    route->width = 4;
    pal_beads line = {0};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = find_route(guide, from, to, &line, route);
    free(line.items);
    if (status != PALPA_OK)
        palpa_free_path(route);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_close_passage(palpa_guide *guide, const double point[3])
{
    if (!guide)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(check_point(guide, point, "point"));
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = choose_bounds(guide, dvec_at(point, 0), dvec_at(point, 0));
    if (status == PALPA_OK)
        status = pal_plug_passage(guide, dvec_at(point, 0));
    return pal_leave_default_mode(&callers, status);
}
