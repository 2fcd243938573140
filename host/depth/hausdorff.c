/* The Hausdorff distance of two whole meshes. */
#include "palpa/hausdorff.h"

#include <math.h>

#include "depth/hausdorff_search.h"
#include "runtime/float_mode.h"

#define DEFAULT_TOLERANCE 1e-4 /* of the diagonal */

typedef struct query {
    palpa_context *context;
    palpa_hierarchy *meshes[2];
    const palpa_pose *poses[2];
    palpa_hausdorff_def def;
    pal_setting setting;
    pal_depth_stage stage;
    pal_surveyor surveyor;
} query;

palpa_hausdorff_def palpa_default_hausdorff_def(void)
{
    return (palpa_hausdorff_def){.size = sizeof(palpa_hausdorff_def)};
}

static palpa_status stage_mesh(query *q, int side, pal_slot_run *run)
{
    const palpa_hierarchy *mesh = q->meshes[side];
    const size_t first = q->stage.vertex_count, count = mesh->info.vertex_count;
    PAL_TRY(pal_add_vertices(q->context, &q->stage, count));
    float *vertices = q->stage.vertices + 3 * first;
    PAL_TRY(pal_read(q->context, mesh->vertices, 0, 3 * count * sizeof *vertices, vertices));
    pal_set_vertices(&q->setting, side, vertices, count, vertices);
    return pal_add_mesh(&q->stage, mesh, first, run);
}

static palpa_status measure(query *q, pal_precision precision, palpa_deviation sides[2])
{
    pal_slot_run runs[2];
    PAL_TRY(stage_mesh(q, 0, &runs[0]));
    PAL_TRY(stage_mesh(q, 1, &runs[1]));
    PAL_TRY(pal_raise_stage(q->context, &q->stage));
    const pal_task tasks[2] = {{runs[0], runs[1], 0, 0}, {runs[1], runs[0], 1, 1}};
    const size_t count = q->def.one_sided ? 1 : 2;
    const pal_depth_survey survey = {.setting = &q->setting,
                                     .precision = precision,
                                     .tasks = tasks,
                                     .task_count = count,
                                     .answer_count = count,
                                     .progress = q->def.progress};
    return pal_run_survey(&q->surveyor, &q->stage, &survey, sides);
}

static palpa_deviation without_points(uint32_t side, double distance)
{
    return (palpa_deviation){.distance = distance,
                             .lower = distance,
                             .upper = distance,
                             .triangles = {PALPA_NO_TRIANGLE, PALPA_NO_TRIANGLE},
                             .from = side};
}

static palpa_status find(query *q, palpa_hausdorff *found)
{
    const pal_setting *s = &q->setting;
    PAL_TRY(pal_check_tolerance(q->context, q->def.tolerance));
    PAL_TRY(pal_find_setting(q->meshes, q->poses, &q->setting));
    const double span =
        dvec_length(dvec_sub(dvec_max(s->high[0], s->high[1]), dvec_min(s->low[0], s->low[1])));
    const pal_precision precision = pal_choose_precision(
        s, span, s->blur, q->def.tolerance > 0 ? q->def.tolerance : DEFAULT_TOLERANCE * span);

    const bool filled[2] = {q->meshes[0]->shape.count > 0, q->meshes[1]->shape.count > 0};
    palpa_hausdorff answer = {
        .sides = {without_points(0, filled[0] ? INFINITY : 0),
                  without_points(1, filled[1] && !q->def.one_sided ? INFINITY : 0)},
        .tolerance = precision.tolerance};
    if (filled[0] && filled[1])
        PAL_TRY(measure(q, precision, answer.sides));
    answer.larger = answer.sides[answer.sides[1].distance > answer.sides[0].distance];
    answer.larger.upper = fmax(answer.sides[0].upper, answer.sides[1].upper);
    *found = answer;
    return PALPA_OK;
}

palpa_status palpa_find_hausdorff(palpa_hierarchy *first, const palpa_pose *first_pose,
                                  palpa_hierarchy *second, const palpa_pose *second_pose,
                                  const palpa_hausdorff_def *def, palpa_hausdorff *found)
{
    if (!first)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = first->context;
    if (!second || second->context != context)
        return PAL_REFUSE(context, "the second hierarchy is NULL, or of another context");
    if (!found)
        return PAL_REFUSE(context, "the place for the Hausdorff distance is NULL");
    if (def)
        PAL_TRY(pal_check_size(pal_error(context), &def->size, sizeof *def,
                               "start from palpa_default_hausdorff_def()"));
    query q = {.context = context,
               .meshes = {first, second},
               .poses = {first_pose, second_pose},
               .def = def ? *def : palpa_default_hausdorff_def()};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = find(&q, found);
    pal_release_surveyor(context, &q.surveyor);
    pal_release_stage(&q.stage);
    return pal_leave_default_mode(&callers, status);
}
