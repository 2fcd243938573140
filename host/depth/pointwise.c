/* Pointwise depth, from the pairs of triangles that touch to the farthest point of each region. */
#include "depth/pointwise.h"

#include "runtime/float_mode.h"

#define DEFAULT_TOLERANCE 1e-4 /* of the smaller diagonal */

palpa_pointwise_def palpa_default_pointwise_def(void)
{
    return (palpa_pointwise_def){.size = sizeof(palpa_pointwise_def)};
}

static palpa_status fill_pointwise(palpa_pointwise *p)
{
    p->windings = calloc(p->vertex_count + 1, sizeof *p->windings);
    p->twigs = calloc(p->vertex_count + 1, sizeof *p->twigs);
    if (!p->windings || !p->twigs)
        return PAL_NO_MEMORY(pal_error(p->context));
    PAL_TRY(palpa_create_collider(p->context, &p->collider));
    PAL_TRY(pal_update_surface(p, &p->surfaces[0]));
    return pal_update_surface(p, &p->surfaces[1]);
}

palpa_status palpa_create_pointwise(palpa_hierarchy *first, palpa_hierarchy *second,
                                    palpa_pointwise **pointwise)
{
    if (pointwise)
        *pointwise = NULL;
    if (!first)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = first->context;
    if (!second || second->context != context)
        return PAL_REFUSE(context, "the second hierarchy is NULL, or of another context");
    if (!pointwise)
        return PAL_REFUSE(context, "the place for the new palpa_pointwise is NULL");
    const size_t vertex_count = first->info.vertex_count + second->info.vertex_count;
    if (vertex_count >= PAL_LEFT_OUT)
        return PAL_REFUSE(context, "the two meshes have %zu vertices, but the limit is %u",
                          vertex_count, PAL_LEFT_OUT - 1);
    palpa_pointwise *p = calloc(1, sizeof *p);
    if (!p)
        return PAL_NO_MEMORY(pal_error(context));
    p->context = context;
    p->surfaces[0].mesh = first;
    p->surfaces[1].mesh = second;
    p->surfaces[1].first_vertex = (uint32_t)first->info.vertex_count;
    p->vertex_count = vertex_count;
    const palpa_status status = fill_pointwise(p);
    if (status == PALPA_OK)
        *pointwise = p;
    else
        palpa_destroy_pointwise(p);
    return status;
}

void palpa_destroy_pointwise(palpa_pointwise *pointwise)
{
    palpa_pointwise *p = pointwise;
    if (!p)
        return;
    pal_release_surface(&p->surfaces[0]);
    pal_release_surface(&p->surfaces[1]);
    palpa_destroy_collider(p->collider);
    palpa_free_intersections(&p->pairs);
    pal_release_stage(&p->stage);
    pal_release_surveyor(p->context, &p->surveyor);
    void *arrays[] = {p->windings, p->twigs, p->chords,  p->knots,    p->cells,
                      p->rails,    p->stops, p->middles, p->verdicts, p->runs,
                      p->tasks,    p->leads, p->regions, p->fresh};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    free(p);
}

/* The search for pairs may put a tree's triangles in another order, so it comes first. */
static palpa_status meet_surfaces(palpa_pointwise *p, const palpa_pose *const poses[2])
{
    const palpa_object objects[2] = {{.mesh = p->surfaces[0].mesh, .pose = poses[0]},
                                     {.mesh = p->surfaces[1].mesh, .pose = poses[1]}};
    PAL_TRY(palpa_find_intersections(p->collider, objects, 2, NULL, &p->pairs));
    PAL_TRY(pal_add_vertices(p->context, &p->stage, p->vertex_count));
    for (int side = 0; side < 2; side++) {
        pal_shell *s = &p->surfaces[side];
        PAL_TRY(pal_update_surface(p, s));
        pal_set_vertices(&p->setting, side, s->vertices, s->mesh->info.vertex_count,
                         p->stage.vertices + 3 * (size_t)s->first_vertex);
    }
    palpa_status status = pal_find_chords(p);
    if (status == PALPA_OK)
        status = pal_sum_windings(p);
    for (int side = 0; side < 2 && status == PALPA_OK; side++)
        status = pal_find_cells(p, side);
    pal_forget_chords(&p->surfaces[0]);
    pal_forget_chords(&p->surfaces[1]);
    return status;
}

/* Points of cut triangles are rounded once more than vertices are. */
static pal_precision choose_precision(const palpa_pointwise *p, double tolerance)
{
    const double first = pal_diagonal_of(&p->surfaces[0]),
                 second = pal_diagonal_of(&p->surfaces[1]);
    return pal_choose_precision(&p->setting, fmax(first, second), 0x1p-22 * p->setting.largest,
                                tolerance > 0 ? tolerance
                                              : DEFAULT_TOLERANCE * fmin(first, second));
}

static bool boxes_meet(const palpa_pointwise *p)
{
    const pal_setting *s = &p->setting;
    const dvec gap = dvec_sub(dvec_max(s->low[0], s->low[1]), dvec_min(s->high[0], s->high[1]));
    return p->surfaces[0].mesh->shape.count && p->surfaces[1].mesh->shape.count &&
           fmax(fmax(gap.x, gap.y), gap.z) <= s->blur;
}

/* The deepest first. Ties go by the triangles, and then by the points. */
static int compare_regions(const void *first, const void *second)
{
    const palpa_deviation *a = first, *b = second;
    if (a->distance != b->distance)
        return a->distance > b->distance ? -1 : 1;
    for (int i = 0; i < 2; i++)
        if (a->triangles[i] != b->triangles[i])
            return a->triangles[i] < b->triangles[i] ? -1 : 1;
    for (int k = 0; k < 6; k++)
        if (a->points[k / 3][k % 3] != b->points[k / 3][k % 3])
            return a->points[k / 3][k % 3] < b->points[k / 3][k % 3] ? -1 : 1;
    return (int)a->from - (int)b->from;
}

/* A region that is no deeper than rounding is where the surfaces only touch. */
static palpa_pointwise_depth keep_regions(palpa_pointwise *p, const pal_depth_survey *survey)
{
    const bool closed = pal_is_closed(&p->surfaces[0]) && pal_is_closed(&p->surfaces[1]);
    const double shallowest =
        p->setting.blur + (closed ? 0 : 8 * pal_nudge_length(p) / p->setting.unit);
    palpa_pointwise_depth found = {.tolerance = survey->precision.tolerance};
    palpa_deviation *regions = p->fresh;
    for (size_t i = 0; i < survey->answer_count; i++) {
        found.upper = fmax(found.upper, regions[i].upper);
        if (regions[i].distance > shallowest)
            regions[found.region_count++] = regions[i];
    }
    if (found.region_count) {
        qsort(regions, found.region_count, sizeof *regions, compare_regions);
        found.regions = regions;
        found.depth = regions->distance;
        found.lower = regions->lower;
    }
    const size_t room = p->fresh_room;
    p->fresh = p->regions, p->fresh_room = p->region_room;
    p->regions = regions, p->region_room = room;
    p->region_count = found.region_count;
    return found;
}

static palpa_status find(palpa_pointwise *p, const palpa_pose *const poses[2],
                         const palpa_pointwise_def *def, palpa_pointwise_depth *found)
{
    PAL_TRY(pal_check_tolerance(p->context, def->tolerance));
    PAL_TRY(pal_find_setting((palpa_hierarchy *[]){p->surfaces[0].mesh, p->surfaces[1].mesh}, poses,
                             &p->setting));
    pal_depth_survey survey = {.setting = &p->setting,
                               .precision = choose_precision(p, def->tolerance),
                               .progress = def->progress};
    p->stage.vertex_count = p->stage.slot_count = p->cell_count = 0;
    if (boxes_meet(p))
        PAL_TRY(meet_surfaces(p, poses));
    if (p->cell_count) {
        PAL_TRY(pal_stage_regions(p, def->track, &survey));
        if (!PAL_FIND_ROOM(p->fresh, p->fresh_room, survey.answer_count))
            return PAL_NO_MEMORY(pal_error(p->context));
        PAL_TRY(pal_raise_stage(p->context, &p->stage));
        PAL_TRY(pal_run_survey(&p->surveyor, &p->stage, &survey, p->fresh));
    }
    *found = keep_regions(p, &survey);
    return PALPA_OK;
}

palpa_status palpa_find_pointwise_depth(palpa_pointwise *pointwise, const palpa_pose *first_pose,
                                        const palpa_pose *second_pose,
                                        const palpa_pointwise_def *def,
                                        palpa_pointwise_depth *found)
{
    if (!pointwise)
        return PALPA_INVALID_ARGUMENT;
    if (!found)
        return PAL_REFUSE(pointwise->context, "the place for the depth is NULL");
    const palpa_pointwise_def defaults = palpa_default_pointwise_def();
    def = def ? def : &defaults;
    PAL_TRY(pal_check_size(pal_error(pointwise->context), &def->size, sizeof *def,
                           "start from palpa_default_pointwise_def()"));
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(
        &callers, find(pointwise, (const palpa_pose *[]){first_pose, second_pose}, def, found));
}
