#include <inttypes.h>
#include <stdlib.h>

#include "geometry/vector.h"
#include "palpa/layered.h"
#include "simulate.h"

static const char *const type_names[] = {
    [PALPA_SOFT] = "soft",          [PALPA_STATIC] = "static",  [PALPA_KINEMATIC] = "kinematic",
    [PALPA_CLOTH] = "cloth",        [PALPA_RIGID] = "rigid",    [PALPA_JOINTED] = "articulated",
    [PALPA_ANIMATED] = "kinematic", [PALPA_LAYERED] = "layered"};

static cli_code read_state(const cli_call *call, const palpa_scene *scene, const char *name,
                           palpa_body_state *state)
{
    state->size = sizeof *state;
    palpa_jointed_body *jointed = palpa_scene_jointed_body(scene, name);
    CLI_TRY(cli_check_in(call, jointed
                                   ? palpa_measure_jointed_body(jointed, state)
                                   : palpa_read_body_state(palpa_scene_body(scene, name), state)));
    for (int k = 0; k < 3 && state->type == PALPA_ANIMATED; k++) /* its pose never changes */
        state->center[k] = (state->min[k] + state->max[k]) / 2;
    return CLI_DONE;
}

/* By their joints' names. A mimic has what its leader gives it, and a floating base is left out. */
static cli_code report_joints(const palpa_scene *scene, const char *name, json_t *body)
{
    const palpa_robot_info *info = palpa_describe_robot(palpa_scene_robot(scene, name));
    double *q = calloc(info->coordinate_count + 1, sizeof *q);
    if (!q)
        return cli_report(CLI_FAILED, "out of host memory");
    palpa_jointed_body *jointed = palpa_scene_jointed_body(scene, name);
    if (jointed)
        palpa_read_jointed_state(jointed, q, NULL);
    else
        palpa_read_layered_joints(palpa_scene_body(scene, name), q, NULL);
    json_t *joints = json_object();
    for (size_t l = 0; l < info->def.link_count; l++) {
        const palpa_joint_def *joint = &info->def.links[l].joint;
        if (joint->type == PALPA_FIXED_JOINT || joint->type == PALPA_FLOATING_JOINT)
            continue;
        double multiplier = 1, offset = 0;
        size_t leader = l;
        for (; info->first_coordinates[leader] == PALPA_NO_LINK;
             leader = info->def.links[leader].joint.mimics) {
            offset += multiplier * info->def.links[leader].joint.offset;
            multiplier *= info->def.links[leader].joint.multiplier;
        }
        const double *own = q + info->first_coordinates[leader];
        json_object_set_new(joints, joint->name,
                            joint->type == PALPA_BALL_JOINT
                                ? json_pack("[ffff]", own[0], own[1], own[2], own[3])
                                : json_real(multiplier * *own + offset));
    }
    json_object_set_new(body, "q", joints);
    free(q);
    return CLI_DONE;
}

static void introduce_skin(const palpa_body *body, double mass)
{
    const palpa_skin_info *skin = palpa_describe_skin(palpa_body_skin(body));
    fprintf(stderr, "mass %.4g kg, %zu tets under %zu points, on ", mass, skin->layer.tet_count,
            skin->node_count);
    if (skin->bone_count == 1)
        fputs("a rigid core\n", stderr);
    else
        fprintf(stderr, "%zu bones\n", skin->bone_count);
    if (skin->thinned_count > 0)
        fprintf(stderr,
                "  at %zu points the body is too thin or too curved for its layer, which is "
                "thinner there\n",
                skin->thinned_count);
}

static cli_code report_skin(const cli_call *call, palpa_body *body, json_t *report)
{
    const palpa_skin_info *skin = palpa_describe_skin(palpa_body_skin(body));
    double *shifts = calloc(3 * skin->node_count, sizeof *shifts), most = 0;
    if (!shifts)
        return cli_report(CLI_FAILED, "out of host memory");
    const palpa_status status =
        palpa_read_skin_displacements(body, palpa_doubles(shifts, skin->node_count));
    for (size_t v = 0; v < skin->node_count; v++)
        most = fmax(most, dvec_length(dvec_at(shifts, v)));
    free(shifts);
    CLI_TRY(cli_check_in(call, status));
    json_object_update_new(report,
                           json_pack("{sI sI sI sf}", "points", (json_int_t)skin->node_count,
                                     "tets", (json_int_t)skin->layer.tet_count, "bones",
                                     (json_int_t)skin->bone_count, "max_skin_displacement", most));
    cli_print(call, "  skin displaced by up to %.3g m\n", most);
    return CLI_DONE;
}

static void report_cloth(const cli_call *call, const palpa_body_state *state, json_t *report)
{
    json_object_update_new(report,
                           json_pack("{sI sI}", "triangles", (json_int_t)state->triangle_count,
                                     "active_triangles", (json_int_t)state->active_triangle_count));
    if (state->active_triangle_count < state->triangle_count)
        cli_print(call, "  %zu active triangles, for %zu at the finest level\n",
                  state->active_triangle_count, state->triangle_count);
}

cli_code cli_introduce_bodies(const cli_call *call, const palpa_scene *scene)
{
    const char *name;
    for (size_t i = 0; (name = palpa_scene_body_name(scene, i)); i++) {
        palpa_body_state s;
        CLI_TRY(read_state(call, scene, name, &s));
        fprintf(stderr, "%s: %s, %.4g x %.4g x %.4g m, ", name, type_names[s.type],
                s.max[0] - s.min[0], s.max[1] - s.min[1], s.max[2] - s.min[2]);
        if (s.type == PALPA_SOFT || s.type == PALPA_CLOTH)
            fprintf(stderr, "mass %.4g kg, %zu %s, %zu of %zu vertices pinned\n", s.mass,
                    s.tet_count ? s.tet_count : s.triangle_count,
                    s.tet_count ? "tets" : "triangles", s.pinned_count, s.vertex_count);
        else if (s.type == PALPA_JOINTED)
            fprintf(stderr, "mass %.4g kg, %zu joints, %zu triangles\n", s.mass,
                    palpa_describe_robot(palpa_scene_robot(scene, name))->joint_count,
                    s.triangle_count);
        else if (s.type == PALPA_LAYERED)
            introduce_skin(palpa_scene_body(scene, name), s.mass);
        else if (s.type == PALPA_RIGID)
            fprintf(stderr, "mass %.4g kg, %zu triangles\n", s.mass, s.triangle_count);
        else
            fprintf(stderr, "%zu triangles\n", s.triangle_count);
    }
    return CLI_DONE;
}

static cli_code report_body(const cli_call *call, const palpa_scene *scene, const char *name,
                            json_t *bodies)
{
    palpa_body_state s;
    CLI_TRY(read_state(call, scene, name, &s));
    const palpa_wrench wrench = palpa_scene_wrench(scene, name);
    json_object_set_new(bodies, name,
                        json_pack("{ss so so so sf sf sI sI sf so so}", "type", type_names[s.type],
                                  "min", cli_json_vector(s.min), "max", cli_json_vector(s.max),
                                  "center", cli_json_vector(s.center), "mass", s.mass, "volume",
                                  s.volume, "pinned", (json_int_t)s.pinned_count, "inverted_tets",
                                  (json_int_t)s.inverted_tets, "max_speed", s.max_speed, "force",
                                  cli_json_vector(wrench.force), "torque",
                                  cli_json_vector(wrench.torque)));
    const double *q = s.pose.rotation;
    if (s.type != PALPA_ANIMATED && palpa_scene_robot(scene, name))
        CLI_TRY(report_joints(scene, name, json_object_get(bodies, name)));
    if (s.type == PALPA_RIGID || s.type == PALPA_JOINTED || s.type == PALPA_LAYERED)
        json_object_update_new(json_object_get(bodies, name),
                               json_pack("{so s[ffff] so so}", "position",
                                         cli_json_vector(s.pose.position), "rotation", q[0], q[1],
                                         q[2], q[3], "velocity", cli_json_vector(s.velocity),
                                         "spin", cli_json_vector(s.spin)));

    cli_print(call, "%s: at (%.4g, %.4g, %.4g) m, contact force (%.4g, %.4g, %.4g) N\n", name,
              s.center[0], s.center[1], s.center[2], wrench.force[0], wrench.force[1],
              wrench.force[2]);
    if (s.type == PALPA_SOFT)
        cli_print(call, "  volume %.4g m^3, fastest vertex %.3g m/s, %zu inverted tets\n", s.volume,
                  s.max_speed, s.inverted_tets);
    if (s.type == PALPA_CLOTH)
        report_cloth(call, &s, json_object_get(bodies, name));
    return s.type == PALPA_LAYERED
               ? report_skin(call, palpa_scene_body(scene, name), json_object_get(bodies, name))
               : CLI_DONE;
}

static void report_solver(cli_call *call, const palpa_world_stats *stats)
{
    cli_set(call, "implicit",
            json_pack("{sI sI sI sI sf}", "substeps", (json_int_t)stats->implicit_substeps,
                      "unconverged_substeps", (json_int_t)stats->unconverged_substeps,
                      "newton_iterations", (json_int_t)stats->newton_iterations,
                      "linear_iterations", (json_int_t)stats->linear_iterations, "residual",
                      stats->solver_residual));
    cli_set(call, "unconverged_intervals", json_integer((json_int_t)stats->unconverged_intervals));
    cli_set(call, "contact_residual", json_real(stats->contact_residual));
    if (stats->newton_iterations > 0)
        cli_print(call,
                  "%" PRIu64 " of those were implicit, with %" PRIu64 " solves of %" PRIu64
                  " iterations in all\n",
                  stats->implicit_substeps, stats->newton_iterations, stats->linear_iterations);
    if (stats->unconverged_substeps > 0)
        cli_print(call, "the budget ended %" PRIu64 " of them before they had converged\n",
                  stats->unconverged_substeps);
    if (stats->unconverged_intervals > 0)
        cli_print(call, "the solver of joints stopped %" PRIu64 " times before it had converged\n",
                  stats->unconverged_intervals);
}

static void report_hashes(cli_call *call, const palpa_world_stats *stats)
{
    cli_set(call, "spherical",
            json_pack("{sI sI sI}", "updates", (json_int_t)stats->hash_updates, "rebins",
                      (json_int_t)stats->hash_rebins, "fallback_steps",
                      (json_int_t)stats->fallback_steps));
    if (stats->hash_updates)
        cli_print(call,
                  "the spherical hash rebinned in %" PRIu64 " of %" PRIu64
                  " updates, and fell back in %" PRIu64 " of %" PRIu64 " steps\n",
                  stats->hash_rebins, stats->hash_updates, stats->fallback_steps, stats->steps);
}

cli_code cli_report_scene(cli_call *call, const palpa_scene *scene, const cli_scene_times *times,
                          const palpa_world_stats *stats)
{
    uint64_t hash;
    CLI_TRY(cli_check_in(call, palpa_hash_world(palpa_scene_world(scene), &hash)));
    const double spring_steps = (double)stats->springs * (double)stats->substeps;
    const double seconds = palpa_scene_time(scene);
    cli_set(call, "steps", json_integer((json_int_t)palpa_scene_frame(scene)));
    cli_set(call, "time", json_real(seconds));
    cli_set(call, "ms", json_real(times->ms));
    cli_set(call, "build_ms", json_real(times->build_ms));
    cli_set(call, "prepare_ms", json_real(times->prepare_ms));
    cli_set(call, "output_ms", json_real(times->output_ms));
    cli_set(call, "stages_ms",
            json_pack("{sf sf sf sf}", "integrate", stats->integrate_ms, "contact",
                      stats->contact_ms, "search", stats->search_ms, "other", stats->other_ms));
    cli_set(call, "substeps", json_integer((json_int_t)stats->substeps));
    cli_set(call, "repeated_substeps", json_integer((json_int_t)stats->repeated_substeps));
    cli_set(call, "searches", json_integer((json_int_t)stats->searches));
    cli_set(call, "springs", json_integer((json_int_t)stats->springs));
    cli_set(call, "ns_per_spring",
            json_real(spring_steps > 0 ? 1e6 * stats->integrate_ms / spring_steps : 0));
    cli_set(call, "hash", json_sprintf("%016" PRIx64, hash));

    cli_print(call, "\nsimulated %g s in %.0f ms on %s\n", seconds, times->ms,
              palpa_context_device(call->context)->name);
    cli_print(call, "%zu steps, %" PRIu64 " substeps, hash %016" PRIx64 "\n",
              palpa_scene_frame(scene), stats->substeps, hash);
    report_solver(call, stats);
    report_hashes(call, stats);
    json_t *bodies = json_object();
    cli_set(call, "bodies", bodies);
    for (size_t i = 0; palpa_scene_body_name(scene, i); i++)
        CLI_TRY(report_body(call, scene, palpa_scene_body_name(scene, i), bodies));
    return CLI_DONE;
}

static int compare_kernels(const void *a, const void *b)
{
    const palpa_kernel_time *first = a, *second = b;
    return (first->ms < second->ms) - (first->ms > second->ms);
}

static cli_code list_kernels(cli_call *call, palpa_kernel_time *kernels, size_t count)
{
    CLI_TRY(cli_check_in(call, palpa_read_kernel_times(call->context, kernels, count, &count)));
    qsort(kernels, count, sizeof *kernels, compare_kernels);
    json_t *list = json_array();
    cli_set(call, "kernels", list);
    cli_print(call, "\n%-32s %10s %12s\n", "kernel", "launches", "ms");
    for (const palpa_kernel_time *k = kernels; k < kernels + count; k++) {
        json_array_append_new(list, json_pack("{ss sI sf}", "name", k->name, "launches",
                                              (json_int_t)k->launches, "ms", k->ms));
        cli_print(call, "%-32s %10" PRIu64 " %12.3f\n", k->name, k->launches, k->ms);
    }
    return CLI_DONE;
}

cli_code cli_report_kernels(cli_call *call)
{
    size_t count;
    CLI_TRY(cli_check_in(call, palpa_read_kernel_times(call->context, NULL, 0, &count)));
    palpa_kernel_time *kernels = calloc(count + 1, sizeof *kernels);
    const cli_code code =
        kernels ? list_kernels(call, kernels, count) : cli_report(CLI_FAILED, "out of host memory");
    free(kernels);
    return code;
}
