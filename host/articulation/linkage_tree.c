/* The assembly tree, and the hybrid body that its active joints leave.
 *
 * A chain follows each segment's largest child. Other children join their segment first, as
 * branches, and the chain is then halved by weight, over and over. So no assembly has more than two
 * handles, and the depth is that of a balanced tree, plus the most branches on one segment. */
#include "articulation/linkage_joint.h"

static uint32_t size_from(const palpa_linkage *linkage, uint32_t segment)
{
    return segment == PAL_NONE ? 0 : linkage->robot->segments[segment].end - segment;
}

static void join(pal_assembly *nodes, uint32_t joint, uint32_t near, uint32_t far, bool is_branch)
{
    nodes[joint] =
        (pal_assembly){.near = near,
                       .far = far,
                       .above = PAL_NONE,
                       .top = nodes[near].top,
                       .tail = nodes[is_branch ? near : far].tail,
                       .joint_count = nodes[near].joint_count + nodes[far].joint_count + 1,
                       .is_branch = is_branch};
    nodes[near].above = nodes[far].above = joint;
}

/* The largest assembly so far that starts with this segment. */
static uint32_t summit(const palpa_linkage *linkage, uint32_t segment)
{
    uint32_t node = linkage->count + segment;
    while (linkage->nodes[node].above != PAL_NONE)
        node = linkage->nodes[node].above;
    return node;
}

/* Where to cut chain[from] up to chain[to], which is not a part of it. */
static uint32_t middle_of(const palpa_linkage *linkage, const uint32_t *chain, uint32_t from,
                          uint32_t to)
{
    const uint32_t ends = size_from(linkage, chain[from]) + size_from(linkage, chain[to]);
    uint32_t cut = from + 1;
    while (cut + 1 < to &&
           size_from(linkage, chain[cut]) + size_from(linkage, chain[cut + 1]) > ends)
        cut++;
    return cut;
}

static void assemble_chain(palpa_linkage *linkage, uint32_t head)
{
    uint32_t *chain = linkage->order, *spans = linkage->stack, length = 0, count = 0;
    for (uint32_t s = head; s != PAL_NONE; s = linkage->nodes[linkage->count + s].tail)
        chain[length++] = s;
    chain[length] = PAL_NONE;

    /* Each span that has a joint, as its two ends, before its halves. */
    if (length > 1) {
        spans[count++] = 0;
        spans[count++] = length;
    }
    for (uint32_t i = 0; i < count; i += 2) {
        const uint32_t ends[3] = {spans[i], middle_of(linkage, chain, spans[i], spans[i + 1]),
                                  spans[i + 1]};
        for (int half = 0; half < 2; half++)
            if (ends[half + 1] - ends[half] > 1) {
                spans[count++] = ends[half];
                spans[count++] = ends[half + 1];
            }
    }
    for (; count; count -= 2) {
        const uint32_t from = spans[count - 2];
        const uint32_t joint = chain[middle_of(linkage, chain, from, spans[count - 1])];
        join(linkage->nodes, joint, summit(linkage, chain[from]), summit(linkage, joint), false);
    }
}

void pal_plant_assembly_tree(palpa_linkage *linkage)
{
    const pal_segment *segments = linkage->robot->segments;
    pal_assembly *nodes = linkage->nodes;
    for (uint32_t s = linkage->count; s--;) {
        uint32_t largest = PAL_NONE, grown = linkage->count + s;
        for (uint32_t child = s + 1; child < segments[s].end; child = segments[child].end)
            if (size_from(linkage, child) > size_from(linkage, largest))
                largest = child;
        nodes[grown] = (pal_assembly){.near = PAL_NONE,
                                      .far = PAL_NONE,
                                      .above = PAL_NONE,
                                      .top = s,
                                      .tail = largest,
                                      .has_rigid = true,
                                      .inertia = inertia_of(linkage->limbs[s].mass),
                                      .reach = PAL_HOME};
        for (uint32_t child = s + 1; child < segments[s].end; child = segments[child].end)
            if (child != largest) {
                assemble_chain(linkage, child);
                join(nodes, child, grown, summit(linkage, child), true);
                grown = child;
            }
    }
    assemble_chain(linkage, 0);
    nodes[0] = (pal_assembly){
        .near = PAL_NONE, .far = summit(linkage, 0), .above = PAL_NONE, .tail = PAL_NONE};
    nodes[0].joint_count = linkage->count;
    nodes[nodes[0].far].above = 0;
}

void pal_add_segment_mass(palpa_linkage *linkage, uint32_t segment, rigid_inertia more)
{
    pal_limb *limb = &linkage->limbs[segment];
    limb->mass = mass_of(add_rigid(inertia_of(limb->mass), more, zero3()));
    limb->stout_mass = mass_of(add_rigid(inertia_of(limb->stout_mass), more, zero3()));
    linkage->nodes[linkage->count + segment].inertia = inertia_of(limb->mass);
    linkage->is_built = false;
}

void pal_touch_joint(palpa_linkage *linkage, uint32_t segment)
{
    pal_assembly *nodes = linkage->nodes;
    for (uint32_t n = segment; n != PAL_NONE && (nodes[n].has_rigid || nodes[n].has_response);
         n = nodes[n].above)
        nodes[n].has_rigid = nodes[n].has_response = false;
    linkage->is_built &= linkage->limbs[segment].is_active;
    linkage->is_placed = false;
}

void pal_forget_response(palpa_linkage *linkage, uint32_t segment)
{
    pal_assembly *nodes = linkage->nodes;
    for (uint32_t n = segment; n != PAL_NONE && nodes[n].has_response; n = nodes[n].above)
        nodes[n].has_response = false;
}

void pal_set_joint_active(palpa_linkage *linkage, uint32_t segment, bool is_active)
{
    segment = linkage->limbs[segment].segment->leader;
    if (segment == 0 && linkage->limbs[0].freedom_count % 6 == 0)
        return; /* a fixed base has no joint, and a floating one never freezes */
    if (linkage->limbs[segment].is_active == is_active)
        return;
    for (uint32_t s = segment; s != PAL_NONE; s = linkage->limbs[s].follower) {
        linkage->limbs[s].is_active = is_active;
        pal_touch_joint(linkage, s);
        for (uint32_t n = s; n != PAL_NONE; n = linkage->nodes[n].above)
            linkage->nodes[n].active_count += is_active ? 1 : UINT32_MAX;
    }
    linkage->is_built = false;
}

pal_spot pal_joint_spot(const palpa_linkage *linkage, uint32_t segment)
{
    const pal_segment *of = linkage->limbs[segment].segment;
    return move_by_joint(linkage, of, joint_origin(of));
}

/* Of the far half of a frozen assembly. */
static pal_spot far_spot(const palpa_linkage *linkage, uint32_t joint)
{
    return chain_spots(linkage->nodes[linkage->nodes[joint].near].reach,
                       pal_joint_spot(linkage, joint));
}

/* Brings a frozen assembly up to date, which costs only as much as has moved in it. */
static void make_rigid(palpa_linkage *linkage, uint32_t root)
{
    pal_assembly *nodes = linkage->nodes;
    for (uint32_t n = root; !nodes[root].has_rigid;) {
        pal_assembly *node = &nodes[n];
        const pal_assembly *near = &nodes[node->near], *far = &nodes[node->far];
        if (!near->has_rigid || !far->has_rigid) {
            n = near->has_rigid ? node->far : node->near;
            continue;
        }
        const pal_spot spot = far_spot(linkage, n);
        node->inertia = weld_rigid(near->inertia, far->inertia, spot);
        node->reach = node->is_branch ? near->reach : chain_spots(spot, far->reach);
        node->has_rigid = true;
        n = node->above;
    }
}

/* Where the walk through the tree is: on a segment, which is at `spot` in `body`. */
typedef struct cursor {
    uint32_t body;
    pal_spot spot;
} cursor;

static cursor add_body(palpa_linkage *linkage, uint32_t segment, cursor parent)
{
    const pal_limb *limb = &linkage->limbs[segment];
    pal_rigid_body *body = &linkage->bodies[linkage->body_count];
    body->segment = segment;
    body->parent = parent.body;
    body->first_freedom = linkage->freedom_count;
    body->freedom_count = limb->is_active ? limb->freedom_count : 0;
    body->type = limb->segment->type;
    body->is_leaf = true;
    body->mount = chain_spots(parent.spot, joint_origin(limb->segment));
    body->inertia = (rigid_inertia){0};
    linkage->freedom_count += body->freedom_count;
    if (parent.body != PAL_NONE)
        linkage->bodies[parent.body].is_leaf = false;
    return (cursor){linkage->body_count++, PAL_HOME};
}

/* Adds a frozen assembly to the cursor's body, and moves on to the end of its chain. */
static void add_piece(palpa_linkage *linkage, uint32_t n, cursor *at)
{
    make_rigid(linkage, n);
    const pal_assembly *node = &linkage->nodes[n];
    pal_rigid_body *body = &linkage->bodies[at->body];
    if (body->segment == node->top) {
        body->inertia = node->inertia;
        at->spot = node->reach;
    } else {
        body->inertia = weld_rigid(body->inertia, node->inertia, at->spot);
        at->spot = chain_spots(at->spot, node->reach);
    }
}

void pal_build_hybrid(palpa_linkage *linkage)
{
    pal_assembly *nodes = linkage->nodes;
    linkage->body_count = linkage->freedom_count = linkage->order_count = 0;
    cursor at = add_body(linkage, 0, (cursor){PAL_NONE, linkage->base});
    for (uint32_t n = nodes[0].far; n;) {
        for (;; n = nodes[n].near) {
            nodes[n].body = at.body;
            nodes[n].spot = at.spot;
            if (n >= linkage->count || !pal_is_open(&nodes[n]))
                break;
        }
        add_piece(linkage, n, &at);
        linkage->order[linkage->order_count++] = n;
        while (n && nodes[nodes[n].above].far == n) {
            n = nodes[n].above;
            if (n)
                linkage->order[linkage->order_count++] = n;
            if (nodes[n].is_branch)
                at = (cursor){nodes[n].body, nodes[n].spot};
        }
        if (!n)
            break;
        const uint32_t joint = nodes[n].above;
        nodes[joint].near_body = at.body;
        if (linkage->limbs[joint].is_active)
            at = add_body(linkage, joint, at);
        else
            at.spot = chain_spots(at.spot, pal_joint_spot(linkage, joint));
        n = nodes[joint].far;
    }
    for (uint32_t b = 0; b < linkage->body_count; b++)
        linkage->bodies[b].own_mass = mass_of(linkage->bodies[b].inertia);
    linkage->is_built = true;
    linkage->is_placed = false;
}

uint32_t pal_locate_segment(const palpa_linkage *linkage, uint32_t segment, pal_spot *spot)
{
    const pal_assembly *nodes = linkage->nodes;
    pal_spot within = PAL_HOME;
    uint32_t n = linkage->count + segment;
    for (uint32_t up; (up = nodes[n].above) && !pal_is_open(&nodes[up]); n = up)
        if (spot && nodes[up].far == n)
            within = chain_spots(far_spot(linkage, up), within);
    if (spot)
        *spot = chain_spots(nodes[n].spot, within);
    return nodes[n].body;
}
