/* A soft side 1 has no lasting corners or cones. Its triangles are taken from the nearest outwards,
 * and each of their features is held against the trees of the tool. */
#include "haptics/meeting.h"

#define NONE PALPA_NO_VERTEX

/* As a sine. A tool's other corners are left to the soft vertices and edges round them. */
#define FACE_SLACK 0.2

enum {
    MOST_TRIANGLES = 1024,
    CORNERS_IN_A_FACE = 3
};

static pal_placed tool_face(const pal_skin *tool, uint32_t face)
{
    pal_placed placed = {.kind = PAL_FACES, .feature = &tool->trees[PAL_FACES].features[face]};
    for (int k = 0; k < 3; k++)
        placed.points[k] = dvec_at(tool->points, placed.feature->vertex[k]);
    return placed;
}

static inline double squared_to_box(const pal_skin_node *node, dvec point)
{
    const dvec offset = dvec_sub(point, pal_widen(node->center));
    const dvec outside = dvec_max(
        dvec_sub((dvec){fabs(offset.x), fabs(offset.y), fabs(offset.z)}, pal_widen(node->half)),
        (dvec){0, 0, 0});
    return dvec_dot(outside, outside);
}

/* The tool's nearest face within `limit` of a point in the tool's coordinates, or NONE. Boxes
 * smaller than `grain` count as solid, which gives a lower bound sooner. */
static pal_nearest_face find_nearest(const pal_skin *tool, dvec point, double limit, double grain)
{
    const pal_skin_node *nodes = tool->trees[PAL_FACES].nodes;
    struct {
        uint32_t node;
        double squared;
    } stack[PAL_SKIN_DEPTH + 2];
    double least = limit * limit;
    uint32_t face = NONE;
    stack[0].node = 0, stack[0].squared = squared_to_box(nodes, point);
    for (size_t top = 1; top > 0;) {
        const uint32_t at = stack[--top].node;
        const pal_skin_node *node = &nodes[at];
        double squared = stack[top].squared;
        if (squared >= least)
            continue;
        if (node->second && node->radius >= grain) {
            const double one = squared_to_box(node + 1, point);
            const double other = squared_to_box(&nodes[node->second], point);
            const size_t first = top + (one < other), second = top + !(one < other);
            stack[first].node = at + 1, stack[first].squared = one;
            stack[second].node = node->second, stack[second].squared = other;
            top += 2;
            continue;
        }
        if (node->radius >= grain) {
            const pal_placed placed = tool_face(tool, node->feature);
            double weights[3];
            const dvec offset = pal_offset_from(&placed, point, weights);
            squared = dvec_dot(offset, offset);
        }
        if (squared < least)
            least = squared, face = node->feature;
    }
    return (pal_nearest_face){sqrt(least), face, NONE};
}

static dvec seen_by_tool(const pal_search *search, uint32_t vertex)
{
    return pal_transform_point(&search->back, dvec_at(search->skins[1]->points, vertex));
}

/* Each of a vertex's triangles asks. The distance is at most the range. */
static pal_nearest_face recall_nearest(const pal_search *search, uint32_t vertex)
{
    pal_nearest_face *near = &search->space->recalled[vertex % PAL_MOST_RECALLED];
    if (near->vertex != vertex) {
        *near = find_nearest(search->skins[0], seen_by_tool(search, vertex), search->range, 0);
        near->vertex = vertex;
    }
    return *near;
}

static void meet_vertex(pal_search *search, const pal_feature *vertex)
{
    const pal_skin *tool = search->skins[0], *soft = search->skins[1];
    const dvec point = seen_by_tool(search, vertex->vertex[0]);
    const pal_nearest_face near = recall_nearest(search, vertex->vertex[0]);
    if (near.face == NONE || near.distance == 0)
        return;
    const pal_placed face = tool_face(tool, near.face);
    double weights[3];
    const dvec way = dvec_direction(pal_offset_from(&face, point, weights));
    const dvec normal = dvec_scale(pal_transform_vector(&search->place, way), -1);
    bool is_hollow;
    if (pal_rise(soft, PAL_CORNERS, vertex, normal, &is_hollow) > search->turn + 2 * PAL_FLAT)
        return;
    const pal_site own = pal_make_site(soft, vertex, (double[]){1, 0, 0});
    const pal_site other = pal_make_site(tool, face.feature, weights);
    pal_add_meeting(search, &(pal_meeting){.approach = {{other, own}, normal, near.distance}});
}

/* Searches one of the tool's trees with one feature of side 1, no further than `range`. */
static void meet_tree(pal_search *search, int tool_kind, int kind, pal_feature feature,
                      double range, double slack)
{
    pal_skin_node leaf = pal_skin_leaf(search->skins[1], kind, &feature);
    const pal_skin_tree own = {kind, 1, &feature, &leaf};
    pal_pairing pairing = {{&search->skins[0]->trees[tool_kind], &own}, {0, 0}};
    pairing.slack[kind != PAL_FACES] = slack;
    const double whole = search->range;
    search->range = fmin(range, whole);
    pal_search_pairing(search, &pairing);
    search->range = whole;
}

/* Keeps a few of the meetings from `first` on: the nearest that lie `spacing` apart. */
static void thin(pal_search *search, size_t first, double spacing)
{
    pal_meeting *found = search->space->found;
    if (search->count <= first + 1)
        return;
    pal_sort_meetings(found + first, search->count - first);
    size_t kept = first;
    for (size_t i = first; i < search->count && kept < first + CORNERS_IN_A_FACE; i++) {
        bool is_apart = true;
        for (size_t j = first; j < kept; j++)
            is_apart &= dvec_length(dvec_sub(found[i].approach.side[1].local,
                                             found[j].approach.side[1].local)) > spacing;
        if (is_apart)
            found[kept++] = found[i];
    }
    search->count = kept;
}

/* Its ends stand for an edge, unless the tool comes clearly nearer between them. */
static void meet_edge(pal_search *search, pal_feature edge)
{
    const uint32_t *v = edge.vertex;
    const double *points = search->skins[1]->points;
    const double length = dvec_length(dvec_sub(dvec_at(points, v[0]), dvec_at(points, v[1])));
    const double ends =
        fmin(recall_nearest(search, v[0]).distance, recall_nearest(search, v[1]).distance);
    const size_t first = search->count;
    meet_tree(search, PAL_CREASES, PAL_CREASES, edge, ends, search->turn);
    meet_tree(search, PAL_CORNERS, PAL_CREASES, edge, ends, 0);
    thin(search, first, length / 4);
    const pal_meeting *only = &search->space->found[first];
    if (search->count == first + 1 && !only->is_minimum && only->approach.gap > ends - length / 32)
        search->count = first;
}

static void meet_face(pal_search *search, pal_feature face, double radius)
{
    double farthest = 0;
    for (int k = 0; k < 3; k++)
        farthest = fmax(farthest, recall_nearest(search, face.vertex[k]).distance);
    const size_t first = search->count;
    meet_tree(search, PAL_CORNERS, PAL_FACES, face, farthest, fmin(search->turn, FACE_SLACK));
    thin(search, first, radius / 2);
}

/* `bound` is on the triangle's distance from the tool. */
static void meet_triangle(pal_search *search, const pal_skin_node *leaf, double bound)
{
    const pal_skin *soft = search->skins[1];
    const size_t t = leaf->feature;
    const pal_feature face = soft->trees[PAL_FACES].features[t];
    const uint32_t *v = face.vertex;
    /* From afar, the planes of its vertices cover a triangle. */
    const bool is_near = bound <= search->least_gap || bound <= leaf->radius;
    if (search->is_sweep)
        meet_tree(search, PAL_CORNERS, PAL_FACES, face, 0, 0);
    else if (is_near)
        meet_face(search, face, leaf->radius);
    for (int k = 0; k < 3; k++) {
        const pal_feature vertex = {{v[k], NONE, NONE, NONE}};
        const pal_feature edge = {{v[k], v[(k + 1) % 3], v[(k + 2) % 3], soft->across[3 * t + k]}};
        const bool has_vertex = soft->owned[t] >> k & 1, has_edge = soft->owned[t] >> (3 + k) & 1;
        if (has_vertex && search->is_sweep)
            meet_tree(search, PAL_FACES, PAL_CORNERS, vertex, 0, 0);
        else if (has_vertex)
            meet_vertex(search, &vertex);
        if (has_edge && search->is_sweep)
            meet_tree(search, PAL_CREASES, PAL_CREASES, edge, 0, 0);
        else if (has_edge && is_near)
            meet_edge(search, edge);
    }
}

static double reach(const pal_search *search)
{
    return search->is_sweep ? search->time * dvec_length(search->path) : search->range;
}

static void offer(pal_search *search, uint32_t at)
{
    const pal_skin_node *node = &search->skins[1]->trees[PAL_FACES].nodes[at];
    const dvec center = pal_transform_point(&search->back, pal_widen(node->center));
    if (search->is_sweep) {
        const dvec half =
            pal_transform_vector(&search->back, dvec_scale(search->path, search->time / 2));
        if (find_nearest(search->skins[0], dvec_sub(center, half), dvec_length(half) + node->radius,
                         node->radius / 2)
                .face == NONE)
            return;
    }
    const pal_nearest_face near =
        find_nearest(search->skins[0], center, reach(search) + node->radius, node->radius / 2);
    if (near.face != NONE && search->waiting < PAL_MOST_WAITING)
        pal_push_pair(search, (pal_node_pair){(float)(near.distance - node->radius), 0, {0, at}});
}

void pal_search_soft(pal_search *search)
{
    const pal_skin_node *nodes = search->skins[1]->trees[PAL_FACES].nodes;
    /* A surface has two triangles for each vertex. */
    const size_t enough = search->is_sweep ? MOST_TRIANGLES : 2 * search->room + 16;
    search->waiting = 0;
    offer(search, 0);
    for (size_t i = 0; search->waiting > 0 && i < PAL_MOST_RECALLED; i++)
        search->space->recalled[i].vertex = NONE;
    for (size_t met = 0; search->waiting > 0 && met < MOST_TRIANGLES;) {
        const pal_node_pair next = pal_pop_pair(search);
        const pal_skin_node *node = &nodes[next.node[1]];
        if (next.bound > reach(search) || (met >= enough && (next.bound > search->least_gap ||
                                                             (search->is_hasty && search->count))))
            break;
        if (node->second) {
            offer(search, next.node[1] + 1);
            offer(search, node->second);
        } else {
            meet_triangle(search, node, next.bound);
            met++;
        }
    }
}
