/* A proof that a floating robot has no path: the ball within its root link has none. Sampling could
 * only run out of time. */
#include "planning/guide.h"
#include "planning/query.h"

enum {
    GRID = 5,   /* points across the link, among which the ball's centre is first sought */
    CLIMBS = 60 /* steps from the best of them */
};

/* A guide may miss a passage that has less than this to spare. */
static const double doubt = 1.03;

/* The proof may take this share of the time that is left, up to so many seconds. */
static const double time_share = 0.3, most_time = 5;

static dvec point_of_grid(const pal_panels *surface, int index)
{
    const int row = index / GRID, layer = row / GRID;
    const dvec size = dvec_scale(dvec_sub(surface->max, surface->min), 1.0 / GRID);
    return dvec_add(surface->min, (dvec){size.x * (index % GRID + 0.5), size.y * (row % GRID + 0.5),
                                         size.z * (layer + 0.5)});
}

/* A point deep inside a closed surface, with a distance of 0 if none is found. */
static pal_bead find_deep_point(const palpa_guide *solid)
{
    pal_bead best = {0};
    for (int i = 0; i < GRID * GRID * GRID; i++) {
        const pal_bead b = pal_bead_at(solid, PAL_WALLS, point_of_grid(solid->layers, i), NULL);
        if (b.foot.distance > best.foot.distance && pal_is_enclosed(solid, b.at))
            best = b;
    }
    /* Each step is within the ball, and so stays inside. */
    double share = 0.5;
    for (int i = 0; i < CLIMBS && best.foot.distance > 0; i++) {
        const dvec next = pal_step(best.at, dvec_sub(best.at, best.foot.place), share);
        const pal_bead b = pal_bead_at(solid, PAL_WALLS, next, NULL);
        if (b.foot.distance > best.foot.distance)
            best = b;
        else
            share /= 2;
    }
    return best;
}

static palpa_status find_ball(const palpa_planner *planner, pal_bead *ball)
{
    const palpa_link_def *root = planner->space.robot->info.def.links;
    const palpa_mesh surface = {.vertices = (double *)root->vertices.data,
                                .vertex_count = root->vertices.count,
                                .triangles = (uint32_t *)root->triangles.data,
                                .triangle_count = root->triangles.count};
    palpa_mesh_measures measures = {0};
    if (surface.triangle_count)
        PAL_TRY(palpa_measure_mesh(&surface, &measures, pal_error(planner->context)));
    if (!measures.closed)
        return PALPA_OK;
    palpa_guide_def def = palpa_default_guide_def();
    def.walls = (palpa_walls){root->vertices, root->triangles};
    def.clearance = 1 + dvec_largest(dvec_at(measures.min, 0)) +
                    dvec_largest(dvec_at(measures.max, 0)); /* any that it takes */
    palpa_guide *solid = NULL;
    PAL_TRY(palpa_create_guide(planner->context, &def, &solid));
    *ball = find_deep_point(solid);
    palpa_destroy_guide(solid);
    return PALPA_OK;
}

/* The objects that the root link must keep off, in the frame of its coordinates. */
static palpa_status gather_obstacles(const palpa_planner *planner, palpa_mesh *walls)
{
    const palpa_sweeper *s = planner->sweeper;
    const palpa_pose back = pal_invert_pose(s->robot->info.def.links->joint.origin);
    for (size_t i = s->plan.moving_count; i < s->plan.moving_count + s->plan.still_count; i++) {
        const pal_sweep_mesh *mesh = s->meshes + s->sources[i].mesh;
        const size_t first = walls->vertex_count, corners = 3 * walls->triangle_count;
        if (pal_is_allowed(&planner->enclosures, 0, pal_part_number(s, i)))
            continue;
        walls->vertex_count += mesh->vertex_count;
        walls->triangle_count += mesh->triangle_count;
        if (!pal_regrow(&walls->vertices, walls->vertex_count, sizeof(double[3])) ||
            !pal_regrow(&walls->triangles, walls->triangle_count, sizeof(uint32_t[3])))
            return PAL_NO_MEMORY(pal_error(planner->context));
        const palpa_pose pose = pal_compose_poses(back, s->sources[i].pose);
        for (size_t v = 0; v < mesh->vertex_count; v++)
            palpa_place_point(pose, mesh->vertices + 3 * v, walls->vertices + 3 * (first + v));
        for (size_t k = 0; k < 3 * mesh->triangle_count; k++)
            walls->triangles[corners + k] = (uint32_t)first + mesh->triangles[k];
    }
    return PALPA_OK;
}

static palpa_status route_ball(pal_query *query, pal_bead ball, const palpa_mesh *walls,
                               palpa_path *route)
{
    const pal_space *space = query->space;
    palpa_guide_def def = palpa_default_guide_def();
    def.walls = (palpa_walls){palpa_doubles(walls->vertices, walls->vertex_count),
                              palpa_indices(walls->triangles, walls->triangle_count)};
    def.comfort = def.clearance = (ball.foot.distance + space->clearance) / doubt;
    def.search = pal_inner_search(&query->watch);
    def.search.time_limit = fmin(time_share * def.search.time_limit, most_time);
    if (space->is_boxed) {
        const double beyond = dvec_length(ball.at) + 1e-6 * ball.foot.distance;
        dvec_put(def.min, 0, pal_step(space->low, (dvec){1, 1, 1}, -beyond));
        dvec_put(def.max, 0, pal_step(space->high, (dvec){1, 1, 1}, beyond));
    }
    double ends[2][3];
    for (size_t k = 0; k < 2; k++) {
        const double *q = pal_waypoint(&query->ends, k);
        const dquat turn = dquat_unit((dquat){q[3], dvec_at(q + 4, 0)});
        dvec_put(ends[k], 0, dvec_add(dvec_at(q, 0), dquat_apply(turn, ball.at)));
    }
    palpa_guide *guide = NULL;
    PAL_TRY(palpa_create_guide(query->planner->context, &def, &guide));
    const palpa_status status = palpa_find_route(guide, ends[0], ends[1], route);
    palpa_destroy_guide(guide);
    return status;
}

palpa_status pal_look_for_bottleneck(pal_query *query)
{
    const palpa_plan_def *def = query->def;
    const pal_freedom *first = query->space->freedoms;
    query->has_tried_ball = true;
    if (first->kind != PAL_FLOAT || first->link != 0 ||
        !(def->goal || (def->link == 0 && !def->turns_freely)))
        return PALPA_OK;
    pal_bead ball = {0};
    palpa_mesh walls = {0};
    palpa_path route = {0};
    palpa_status status = find_ball(query->planner, &ball);
    if (status == PALPA_OK && ball.foot.distance > 0)
        status = gather_obstacles(query->planner, &walls);
    if (status == PALPA_OK && walls.triangle_count)
        status = route_ball(query, ball, &walls, &route);
    if (route.outcome == PALPA_NO_ROUTE)
        pal_give_up(query->path, PALPA_NO_ROUTE,
                    "there is no path: %s holds a ball %.4g across, and no passage to the goal is "
                    "wide enough for that%s",
                    pal_link_label(query->space->robot, 0).text, 2 * ball.foot.distance,
                    query->space->clearance > 0 ? " and the clearance" : "");
    palpa_free_path(&route);
    palpa_free_mesh(&walls);
    /* A ball that is too small for a guide proves nothing. */
    return status == PALPA_INVALID_ARGUMENT ? PALPA_OK : status;
}
