/* Bounding the patches of subdivided meshes, and striking their pairs from a search. */
#include "collision/levels.h"

enum {
    TIER_BISECTIONS = 3 /* that make PAL_WIDTH children */
};

#define PATCH_SIZE (sizeof(float[4]) * PAL_PATCH_ROWS)

extern const pal_text pal_patch_bounds_program[], pal_patch_pairs_program[];

const pal_kernel pal_bound_patches_kernel = {"bound_patches", pal_patch_bounds_program, "sbbbb",
                                             PAL_IN_LANES, sizeof(pal_tier)};
const pal_kernel pal_bound_level_kernel = {"bound_level", pal_patch_bounds_program, "sbbbbbbuu",
                                           PAL_SCALAR, sizeof(pal_tier)};
const pal_kernel pal_strike_patches_kernel = {"strike_patches", pal_patch_pairs_program, "sbbbbub",
                                              PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_want_fans_kernel = {"want_fans", pal_patch_pairs_program, "bubb", PAL_SCALAR,
                                         0};

const pal_kernel *const pal_level_kernels[] = {&pal_bound_patches_kernel, &pal_bound_level_kernel,
                                               &pal_strike_patches_kernel, &pal_want_fans_kernel,
                                               NULL};

static unsigned tier_count(const palpa_hierarchy *tree)
{
    return tree->shape.count ? 2 * tree->finest / TIER_BISECTIONS : 0;
}

/* The first node of a tier, where the leaves are tier 1. */
static uint32_t first_node_of(const palpa_hierarchy *tree, unsigned tier)
{
    uint32_t node = tree->shape.first_leaf;
    while (--tier > 0)
        node = (node - 1) / PAL_WIDTH;
    return node;
}

/* Patches are numbered as the nodes are, from the first that is one. */
static size_t count_patches(const palpa_hierarchy *tree)
{
    if (tier_count(tree) == 0)
        return 0;
    return tree->shape.first_leaf + tree->shape.count / PAL_WIDTH -
           first_node_of(tree, tier_count(tree));
}

/* Where a corner of a part of a triangle stands among the corners of its slots. The part is the
 * `index`th of those that `depth` of its bisections make. Corners a and b go on in the first half
 * as its b and c, and c in the second as its b. */
static uint32_t place_of_corner(unsigned bisections, unsigned depth, uint32_t index,
                                uint32_t corner)
{
    for (; depth < bisections; depth++) {
        index = 2 * index + (corner == 2);
        corner = corner == 1 ? 2 : 1;
    }
    return 3 * index + corner;
}

/* For triangles of so many bisections, of a tree whose patches start at `first`. */
static pal_tier tier_of(const palpa_hierarchy *tree, pal_patch_input input, size_t first,
                        unsigned bisections, unsigned tier_below)
{
    /* A middle is the first corner of the halves that it makes. */
    static const uint8_t parts[PAL_PATCH_VERTICES][3] = {{0, 0, 0}, {0, 0, 1}, {0, 0, 2},
                                                         {1, 0, 0}, {2, 0, 0}, {2, 2, 0},
                                                         {3, 0, 0}, {3, 2, 0}, {3, 4, 0}};
    pal_tier tier = {bisections, .first_vertex = (uint)input.first, .first_below = PAL_NO_PATCH,
                     .moves = input.moves};
    for (size_t i = 0; i < PAL_PATCH_VERTICES; i++)
        tier.places[i] = place_of_corner(bisections, parts[i][0], parts[i][1], parts[i][2]);
    if (tier_below)
        tier.first_below =
            (uint)first + first_node_of(tree, tier_below) - first_node_of(tree, tier_count(tree));
    return tier;
}

static palpa_status queue_patches(const palpa_hierarchy *tree, pal_patch_input input,
                                  unsigned tiers, pal_buffer patches, size_t first)
{
    for (unsigned t = 1; t <= tiers; t++) {
        pal_tier tier = tier_of(tree, input, first, TIER_BISECTIONS * t, t - 1);
        tier.first = (uint)first + first_node_of(tree, t) - first_node_of(tree, tier_count(tree));
        PAL_TRY(PAL_LAUNCH(tree->context, &pal_bound_patches_kernel,
                           tree->shape.count >> tier.bisections, PAL_STRUCT(tier),
                           PAL_BUFFER(tree->corners), PAL_BUFFER(input.vertices),
                           PAL_BUFFER(input.ends), PAL_BUFFER(patches)));
    }
    return PALPA_OK;
}

palpa_status pal_queue_level_bounds(palpa_hierarchy *tree, uint32_t level, pal_patch_input input,
                                    pal_view bounds)
{
    pal_buffer *patches = &tree->subdivision->patches;
    const unsigned bisections = 2 * (tree->finest - level), tiers = bisections / TIER_BISECTIONS;
    const pal_tier tier = tier_of(tree, input, 0, bisections, tiers);
    PAL_TRY(pal_reserve(tree->context, patches, count_patches(tree) * PATCH_SIZE));
    PAL_TRY(queue_patches(tree, input, tiers, *patches, 0));
    return PAL_LAUNCH(tree->context, &pal_bound_level_kernel, tree->shape.count >> bisections,
                      PAL_STRUCT(tier), PAL_BUFFER(tree->corners), PAL_BUFFER(tree->names),
                      PAL_BUFFER(input.vertices), PAL_BUFFER(input.ends), PAL_BUFFER(*patches),
                      PAL_BUFFER(bounds.buffer), PAL_UINT(bounds.spacing.offset),
                      PAL_UINT(bounds.spacing.stride));
}

/* The first stage that reads nodes of the tree which are patches. */
static size_t first_stage_of(const pal_search *s, const palpa_hierarchy *tree)
{
    size_t stage = PAL_LEAF_STAGE - s->depth;
    for (uint32_t node = first_node_of(tree, tier_count(tree)); node; node = (node - 1) / PAL_WIDTH)
        stage++;
    return stage;
}

palpa_status pal_bound_pool(pal_search *s)
{
    pal_pool *pool = &s->collider->pool;
    size_t objects = 0, total = 0;
    for (size_t i = 0; i < s->object_count; i++)
        objects += tier_count(s->objects[i].mesh) > 0;
    for (pal_pooled *mesh = pool->meshes; mesh < pool->meshes + pool->count; mesh++) {
        const size_t count = mesh->self || objects > 1 ? count_patches(mesh->user->mesh) : 0;
        mesh->first_patch = count ? total : PAL_NO_PATCH;
        total += count;
    }
    s->first_strike = PAL_LISTS;
    PAL_TRY(pal_reserve(s->context, &pool->patches, total * PATCH_SIZE));
    PAL_TRY(pal_reserve(s->context, &s->collider->wanted, total * sizeof(uint32_t)));
    for (const pal_pooled *mesh = pool->meshes; mesh < pool->meshes + pool->count; mesh++) {
        const palpa_hierarchy *tree = mesh->user->mesh;
        const pal_patch_input input = {pool->vertices, pool->deforms ? pool->ends : pool->vertices,
                                       mesh->first_vertex, pool->deforms};
        if (mesh->first_patch == PAL_NO_PATCH)
            continue;
        PAL_TRY(queue_patches(tree, input, tier_count(tree), pool->patches, mesh->first_patch));
        if (first_stage_of(s, tree) < s->first_strike)
            s->first_strike = first_stage_of(s, tree);
    }
    return PALPA_OK;
}

void pal_link_patches(const pal_pooled *mesh, pal_instance *instance)
{
    const palpa_hierarchy *tree = mesh->user->mesh;
    instance->first_patch_node =
        mesh->first_patch == PAL_NO_PATCH ? PAL_NO_PATCH : first_node_of(tree, tier_count(tree));
    instance->to_patch = (uint)mesh->first_patch - instance->first_patch_node;
}

palpa_status pal_queue_strikes(pal_search *s, pal_pass pass, size_t guess)
{
    const palpa_collider *c = s->collider;
    if (pass.stage < s->first_strike || pass.stage > PAL_LEAF_STAGE)
        return PALPA_OK;
    if (pass.stage == PAL_LEAF_STAGE)
        PAL_TRY(pal_fill(s->context, c->wanted, 0, c->wanted.size, 0));
    return PAL_LAUNCH(s->context, &pal_strike_patches_kernel, guess, PAL_STRUCT(pass),
                      PAL_BUFFER(c->counts), PAL_BUFFER(c->lists[pass.stage].buffer),
                      PAL_BUFFER(c->instances), PAL_BUFFER(c->pool.patches),
                      PAL_UINT(c->pool.deforms), PAL_BUFFER(c->wanted));
}
