#include "dynamics/implicit/linear.h"

#include "dynamics/implicit/kernels.h"

enum {
    /* A scene with no more tiles loses less by having one group than launches would cost it. */
    FEW_TILES = 24,
    /* Times the turns: the most for one such launch, which display watchdogs would not let last. */
    MOST_TILE_TURNS = 1 << 15,
    LEAST_TURNS = 6, /* between waits */
    MOST_TURNS = 64
};

#define SOLVER_ARGUMENTS(world, linear)                                                            \
    PAL_BUFFER((linear)->tiles), PAL_BUFFER((linear)->bundles), PAL_BUFFER((linear)->members),     \
        PAL_BUFFER((linear)->parts), PAL_BUFFER((linear)->states), PAL_BUFFER((linear)->solves),   \
        PAL_BUFFER((world)->matrix.slices), PAL_BUFFER((world)->matrix.neighbours),                \
        PAL_BUFFER((world)->matrix.blocks), PAL_BUFFER((linear)->couplings),                       \
        PAL_BUFFER((linear)->nodes), PAL_BUFFER((linear)->places),                                 \
        PAL_BUFFER((linear)->directions), PAL_BUFFER((linear)->products),                          \
        PAL_BUFFER((linear)->solution), PAL_BUFFER((linear)->sums),                                \
        PAL_BUFFER((linear)->bundle_sums), PAL_BUFFER((linear)->coarse),                           \
        PAL_BUFFER((linear)->factors)

solve_state *pal_clear_solve(palpa_world *world, const pal_scene *scene)
{
    solve_state *solve = pal_solve_of(world, scene);
    *solve = (solve_state){.first_part = solve->first_part,
                           .end_part = solve->end_part,
                           .first_tile = solve->first_tile,
                           .end_tile = solve->end_tile,
                           .first_bundle = solve->first_bundle,
                           .end_bundle = solve->end_bundle};
    return solve;
}

palpa_status pal_queue_weights(palpa_world *world, pal_buffer state)
{
    palpa_context *context = world->context;
    pal_linear *linear = &world->implicit.linear;
    linear->coupling_count = 0;
    FOR_EACH_SCENE (scene, world) {
        solve_state *solve = pal_solve_of(world, scene);
        solve->first_coupling = (uint32_t)linear->coupling_count;
        solve->end_coupling += solve->first_coupling;
        linear->coupling_count = solve->end_coupling;
    }
    const size_t size = linear->coupling_count * sizeof(coupling);
    if (size > linear->couplings.size)
        PAL_TRY(pal_reserve(context, &linear->couplings, size + size / 2));
    PAL_TRY(pal_queue_write(context, linear->solves, 0, world->scene_count * sizeof(solve_state),
                            linear->own_solves));
    PAL_TRY(pal_queue_write(context, linear->states, 0, linear->part_count * sizeof(part_state),
                            linear->own_states));
    return PAL_LAUNCH(context, &pal_weigh_nodes, linear->tile_count * SLICE,
                      PAL_BUFFER(linear->tiles), PAL_BUFFER(linear->parts),
                      PAL_BUFFER(linear->states), PAL_BUFFER(linear->solves),
                      PAL_BUFFER(world->shared.vertices.buffer), PAL_BUFFER(state),
                      PAL_BUFFER(world->matrix.slices), PAL_BUFFER(world->matrix.blocks),
                      PAL_BUFFER(linear->nodes), PAL_BUFFER(linear->places));
}

static palpa_status queue_preconditioner(palpa_world *world)
{
    palpa_context *context = world->context;
    const pal_linear *linear = &world->implicit.linear;
    const pal_matrix *matrix = &world->matrix;
    PAL_TRY(PAL_LAUNCH(context, &pal_chain_ends, linear->coupling_count ? world->scene_count : 0,
                       PAL_BUFFER(linear->solves), PAL_BUFFER(linear->couplings),
                       PAL_BUFFER(linear->nodes)));
    PAL_TRY(PAL_LAUNCH(context, &pal_load_nodes, linear->tile_count * SLICE,
                       PAL_BUFFER(linear->tiles), PAL_BUFFER(linear->solves),
                       PAL_BUFFER(linear->couplings), PAL_BUFFER(linear->nodes),
                       PAL_BUFFER(linear->products), PAL_BUFFER(linear->sums)));
    bool any = false;
    for (size_t p = 0; p < linear->part_count; p++)
        any |=
            needs_coarse(linear->own_solves + linear->own_parts[p].scene, linear->own_states + p);
    if (!any)
        return PALPA_OK;
    PAL_TRY(PAL_LAUNCH(
        context, &pal_coarsen_bundles, linear->bundle_count, PAL_BUFFER(linear->bundles),
        PAL_BUFFER(linear->members), PAL_BUFFER(linear->parts), PAL_BUFFER(linear->states),
        PAL_BUFFER(linear->solves), PAL_BUFFER(matrix->slices), PAL_BUFFER(matrix->neighbours),
        PAL_BUFFER(matrix->blocks), PAL_BUFFER(linear->couplings), PAL_BUFFER(linear->nodes),
        PAL_BUFFER(linear->places), PAL_BUFFER(linear->coarse_sums)));
    return PAL_LAUNCH(context, &pal_factor_parts, linear->part_count, PAL_BUFFER(linear->bundles),
                      PAL_BUFFER(linear->parts), PAL_BUFFER(linear->states),
                      PAL_BUFFER(linear->solves), PAL_BUFFER(linear->coarse_sums),
                      PAL_BUFFER(linear->coarse), PAL_BUFFER(linear->factors));
}

static palpa_status queue_turn(palpa_world *world, bool is_first)
{
    const pal_linear *linear = &world->implicit.linear;
    const size_t columns = linear->tile_count * SLICE;
    const struct {
        const pal_kernel *kernel;
        size_t count;
    } stages[] = {{&pal_pull_couplings, is_first ? 0 : linear->coupling_count},
                  {&pal_multiply_tiles, is_first ? 0 : columns},
                  {&pal_restrict_bundles, linear->bundle_count},
                  {&pal_steer_scenes, world->scene_count},
                  {&pal_advance_tiles, columns}};
    for (size_t i = 0; i < PAL_LENGTH(stages); i++)
        PAL_TRY(PAL_LAUNCH(world->context, stages[i].kernel, stages[i].count,
                           SOLVER_ARGUMENTS(world, linear)));
    return PALPA_OK;
}

/* Of the scenes that are still running. */
typedef struct workload {
    size_t tiles, most_tiles;
    uint32_t most_turns;
} workload;

static workload work_left(const palpa_world *world)
{
    workload left = {0};
    FOR_EACH_SCENE (scene, world) {
        const solve_state *solve = pal_solve_of(world, scene);
        const size_t tiles = solve->end_tile - solve->first_tile;
        if (solve->stage != SOLVE_RUNNING)
            continue;
        left.tiles += tiles;
        left.most_tiles = tiles > left.most_tiles ? tiles : left.most_tiles;
        if (solve->most_iterations + 1 - solve->iterations > left.most_turns)
            left.most_turns = solve->most_iterations + 1 - solve->iterations;
    }
    return left;
}

palpa_status pal_solve_linear(palpa_world *world)
{
    palpa_context *context = world->context;
    pal_linear *linear = &world->implicit.linear;
    PAL_TRY(queue_preconditioner(world));
    workload left = work_left(world);
    const bool in_groups =
        !pal_limits_loops(context) && !linear->avoids_groups &&
        (left.most_tiles <= FEW_TILES ||
         left.most_tiles * palpa_context_device(context)->compute_units <= left.tiles);
    for (uint32_t taken = 0; left.most_turns > 0; left = work_left(world)) {
        uint32_t turns = LEAST_TURNS + taken / 4;
        turns = turns < left.most_turns ? turns : left.most_turns;
        if (in_groups)
            PAL_TRY(PAL_LAUNCH(context, &pal_iterate_scenes, world->scene_count,
                               SOLVER_ARGUMENTS(world, linear),
                               PAL_UINT(LEAST_TURNS + MOST_TILE_TURNS / (left.most_tiles + 1))));
        for (uint32_t i = 0; i < turns && i < MOST_TURNS && !in_groups; i++)
            PAL_TRY(queue_turn(world, taken++ == 0));
        PAL_TRY(pal_read(context, linear->solves, 0, world->scene_count * sizeof(solve_state),
                         linear->own_solves));
    }
    return PALPA_OK;
}
