/* Giving new vertices to a field that tets carry. */
#include "field/tet_field.h"

#include "collision/closest.h"

/* Nodes lie deep, where turned boxes pay for fewer points than they do near the surface. */
enum {
    FEWEST_ORIENTED = 64,
    TRIANGLES_PAID_FOR = 100
};

extern const pal_text pal_tet_upkeep_program[];

static const pal_kernel flag_moved_nodes = {"flag_moved_nodes", pal_tet_upkeep_program, "bsbbb",
                                            PAL_SCALAR, sizeof(pal_spacing)};
static const pal_kernel box_tets = {"box_tets", pal_tet_upkeep_program, "ubbb", PAL_SCALAR, 0};
static const pal_kernel flag_moved_leaves = {"flag_moved_leaves", pal_tet_upkeep_program, "ubbb",
                                             PAL_SCALAR, 0};
static const pal_kernel list_stale_nodes = {"list_stale_nodes", pal_tet_upkeep_program,
                                            "sbbbbbubbbbbbb", PAL_SCALAR, sizeof(pal_tree_shape)};
static const pal_kernel store_node_depths = {"store_node_depths", pal_tet_upkeep_program, "bbbbb",
                                             PAL_SCALAR, 0};

const pal_kernel *const pal_tet_field_kernels[] = {&flag_moved_nodes,         &box_tets,
                                                   &flag_moved_leaves,        &list_stale_nodes,
                                                   &store_node_depths,        &pal_find_tets_kernel,
                                                   &pal_find_ways_out_kernel, NULL};

palpa_status pal_box_tets(palpa_tet_field *field, size_t count, size_t size)
{
    PAL_TRY(pal_reserve(field->context, &field->boxes, 6 * count * sizeof(float)));
    return PAL_LAUNCH(field->context, &box_tets, count, PAL_UINT(size), PAL_BUFFER(field->tets),
                      PAL_BUFFER(field->boundary->vertices), PAL_BUFFER(field->boxes));
}

static palpa_status list_stale(palpa_tet_field *field, bool every, uint32_t *count)
{
    palpa_context *context = field->context;
    const palpa_hierarchy *tree = field->boundary;
    if (!every) {
        PAL_TRY(pal_fill(context, field->stirred, 0, field->stirred.size, 0));
        PAL_TRY(PAL_LAUNCH(context, &flag_moved_leaves, pal_blocks(tree->shape.count, PAL_WIDTH),
                           PAL_UINT(tree->shape.first_leaf), PAL_BUFFER(tree->corners),
                           PAL_BUFFER(field->moved), PAL_BUFFER(field->stirred)));
    }
    PAL_TRY(pal_fill(context, field->word, 0, sizeof *count, 0));
    PAL_TRY(PAL_LAUNCH(context, &list_stale_nodes, field->info.vertex_count, PAL_TREE(tree),
                       PAL_BUFFER(tree->triangles), PAL_UINT(every), PAL_BUFFER(field->moved),
                       PAL_BUFFER(field->stirred), PAL_BUFFER(field->nearest),
                       PAL_BUFFER(field->depths), PAL_BUFFER(field->word),
                       PAL_BUFFER(field->stale.numbers), PAL_BUFFER(field->stale.points)));
    return pal_read(context, field->word, 0, sizeof *count, count);
}

palpa_status pal_measure_nodes(palpa_tet_field *field, bool every)
{
    uint32_t count = 0;
    if (field->info.inner_count)
        PAL_TRY(list_stale(field, every, &count));
    field->info.recomputed = count;
    if (count == 0)
        return PALPA_OK;
    const size_t triangles = field->boundary->info.triangle_count;
    const bool oriented = triangles > PAL_WIDTH && count >= FEWEST_ORIENTED &&
                          count >= triangles / TRIANGLES_PAID_FOR;
    PAL_TRY(pal_find_closest(
        field->boundary, oriented, pal_view_of(field->stale.points, PALPA_FLOAT32, count),
        pal_view_of(field->stale.distances, PALPA_FLOAT32, count),
        pal_view_of(field->stale.triangles, PALPA_UINT32, count), (palpa_array){0}));
    return PAL_LAUNCH(field->context, &store_node_depths, count, PAL_BUFFER(field->stale.numbers),
                      PAL_BUFFER(field->stale.distances), PAL_BUFFER(field->stale.triangles),
                      PAL_BUFFER(field->depths), PAL_BUFFER(field->nearest));
}

static palpa_status flag_moved(palpa_tet_field *field, palpa_array vertices, uint32_t *some)
{
    palpa_context *context = field->context;
    PAL_TRY(pal_view_input(context, &field->input, vertices, 3));
    PAL_TRY(pal_fill(context, field->word, 0, sizeof *some, 0));
    PAL_TRY(PAL_LAUNCH(context, &flag_moved_nodes, vertices.count, PAL_VIEW(field->input),
                       PAL_BUFFER(field->boundary->vertices), PAL_BUFFER(field->moved),
                       PAL_BUFFER(field->word)));
    return pal_read(context, field->word, 0, sizeof *some, some);
}

static palpa_status follow(palpa_tet_field *field, palpa_array vertices, bool every)
{
    uint32_t some = every;
    if (!every)
        PAL_TRY(flag_moved(field, vertices, &some));
    field->info.recomputed = 0;
    if (!some)
        return PALPA_OK;
    PAL_TRY(pal_refit(field->boundary, vertices));
    const size_t bunches = field->solid->info.triangle_count;
    PAL_TRY(pal_box_tets(field, bunches, PAL_WIDTH));
    PAL_TRY(pal_refit(field->solid, pal_view_of(field->boxes, PALPA_FLOAT32, 2 * bunches)));
    return pal_measure_nodes(field, every);
}

static palpa_status take_vertices(palpa_tet_field *field, palpa_array vertices, bool every)
{
    if (!field)
        return PALPA_INVALID_ARGUMENT;
    if (vertices.count != field->info.vertex_count)
        return PAL_REFUSE(field->context, "vertices: the array has %zu, but the field has %zu",
                          vertices.count, field->info.vertex_count);
    PAL_TRY(pal_check_points(field->boundary, vertices, "vertices"));
    const palpa_status status =
        pal_wait_after(field->context, follow(field, vertices, every || !field->current));
    field->current = status == PALPA_OK;
    return status;
}

palpa_status palpa_update_tet_field(palpa_tet_field *field, palpa_array vertices)
{
    return take_vertices(field, vertices, false);
}

palpa_status palpa_rebuild_tet_field(palpa_tet_field *field, palpa_array vertices)
{
    return take_vertices(field, vertices, true);
}
