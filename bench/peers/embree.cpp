// Embree 4: building and refitting a tree, pairs of boxes, and closest points, on all cores.
#include "driver.h"
#include "triangles.h"

#include <embree4/rtcore.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <numeric>

namespace
{

RTCDevice device;

using Face = std::array<uint32_t, 3>;

struct Vec3f {
    float x, y, z;

    Vec3f operator+(Vec3f b) const
    {
        return {x + b.x, y + b.y, z + b.z};
    }
    Vec3f operator-(Vec3f b) const
    {
        return {x - b.x, y - b.y, z - b.z};
    }
    Vec3f operator*(float s) const
    {
        return {x * s, y * s, z * s};
    }
};

float dot(Vec3f a, Vec3f b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

// Four floats in one register. The fourth is always zero.
using Lanes = float __attribute__((vector_size(16)));

Lanes lanes(Vec3f v)
{
    return Lanes{v.x, v.y, v.z, 0};
}

// Laid out as RTCBounds.
struct alignas(32) Box {
    Lanes low, high;
};

Box merge(const Box &a, const Box &b)
{
    return {a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

bool overlap(const Box &a, const Box &b)
{
    const auto apart = (a.low > b.high) | (b.low > a.high);
    uint64_t halves[2];
    std::memcpy(halves, &apart, sizeof halves);
    return !(halves[0] | halves[1]);
}

bool share_vertex(const Face &a, const Face &b)
{
    bool shared = false;
    for (uint32_t vertex : a)
        shared |= (vertex == b[0]) | (vertex == b[1]) | (vertex == b[2]);
    return shared;
}

struct Mesh {
    std::vector<Vec3f> vertices;
    std::vector<Face> faces;

    explicit Mesh(const Folder &folder, const std::string &vertex_file = "vertices")
        : vertices(read_array<Vec3f>(folder, vertex_file)), faces(read_array<Face>(folder, "faces"))
    {
    }

    Box box(unsigned index) const
    {
        const auto [i, j, k] = faces[index];
        const Lanes a = lanes(vertices[i]), b = lanes(vertices[j]), c = lanes(vertices[k]);
        return merge({a, a}, merge({b, b}, {c, c}));
    }

    triangles::Triangle triangle(unsigned index) const
    {
        triangles::Triangle corners;
        for (int i = 0; i < 3; i++) {
            const Vec3f v = vertices[faces[index][i]];
            corners[i] = {v.x, v.y, v.z};
        }
        return corners;
    }
};

// A scene of one geometry. The quality says what update() does: refit, or build again.
class Tree
{
  public:
    Tree(RTCGeometry geometry, RTCBuildQuality quality)
        : scene_(rtcNewScene(device)), geometry_(geometry)
    {
        // Embree heeds the quality of a geometry only in a dynamic scene of low quality.
        const bool dynamic = quality != RTC_BUILD_QUALITY_HIGH;
        rtcSetSceneFlags(scene_, dynamic ? RTC_SCENE_FLAG_DYNAMIC : RTC_SCENE_FLAG_NONE);
        rtcSetSceneBuildQuality(scene_, dynamic ? RTC_BUILD_QUALITY_LOW : quality);
        rtcSetGeometryBuildQuality(geometry_, quality);
        rtcAttachGeometry(scene_, geometry_);
        update();
    }
    Tree(const Tree &) = delete;
    ~Tree()
    {
        rtcReleaseGeometry(geometry_);
        rtcReleaseScene(scene_);
    }

    RTCScene scene() const
    {
        return scene_;
    }

    void update()
    {
        rtcCommitGeometry(geometry_);
        rtcCommitScene(scene_);
    }

    void update_vertices()
    {
        rtcUpdateGeometryBuffer(geometry_, RTC_BUFFER_TYPE_VERTEX, 0);
        update();
    }

  private:
    RTCScene scene_;
    RTCGeometry geometry_;
};

RTCGeometry triangle_geometry(const Mesh &mesh)
{
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               mesh.vertices.data(), 0, sizeof(Vec3f), mesh.vertices.size());
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                               mesh.faces.data(), 0, sizeof(Face), mesh.faces.size());
    return geometry;
}

// A tree over box_of(0), box_of(1), ..., built once and then refitted, or with another quality
// built each time. rtcCollide accepts only such user geometry.
template <class BoxOf> class BoxTree
{
  public:
    BoxTree(size_t count, BoxOf box_of, RTCBuildQuality quality = RTC_BUILD_QUALITY_REFIT)
        : box_of_(box_of), boxes_(count), tree_(user_geometry(), quality)
    {
    }

    void compute_boxes()
    {
        tbb::parallel_for(size_t(0), boxes_.size(), [&](size_t i) { boxes_[i] = box_of_(i); });
    }

    void update()
    {
        tree_.update();
    }

    void refit()
    {
        compute_boxes();
        update();
    }

    // Calls visit(i, j), from any thread, once for each pair of overlapping boxes.
    template <class Visit> void for_each_overlap(const BoxTree &other, Visit visit) const
    {
        // Embree reports every pair from two overlapping leaves, and self pairs in both orders.
        // Filtering them without branches is faster than testing as they are visited.
        auto filter = [visit, a = boxes_.data(), b = other.boxes_.data()](RTCCollision *hits,
                                                                          unsigned count) {
            unsigned kept = 0;
            for (unsigned k = 0; k < count; k++) {
                const unsigned i = hits[k].primID0, j = hits[k].primID1;
                hits[kept] = hits[k];
                kept += ((a != b) | (i < j)) & overlap(a[i], b[j]);
            }
            for (unsigned k = 0; k < kept; k++)
                visit(hits[k].primID0, hits[k].primID1);
        };
        const auto callback = [](void *data, RTCCollision *hits, unsigned count) {
            (*static_cast<decltype(filter) *>(data))(hits, count);
        };
        rtcCollide(tree_.scene(), other.tree_.scene(), callback, &filter);
    }

  private:
    RTCGeometry user_geometry()
    {
        compute_boxes();
        const auto bounds = [](const RTCBoundsFunctionArguments *args) {
            const Box *boxes = static_cast<const Box *>(args->geometryUserPtr);
            std::memcpy(args->bounds_o, &boxes[args->primID], sizeof(Box));
        };
        RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
        rtcSetGeometryUserPrimitiveCount(geometry, boxes_.size());
        rtcSetGeometryUserData(geometry, boxes_.data());
        rtcSetGeometryBoundsFunction(geometry, bounds, nullptr);
        return geometry;
    }

    BoxOf box_of_;
    std::vector<Box> boxes_;
    Tree tree_;
};

// A value for each thread, in a cache line of its own, so that results are gathered without locks.
template <class T> struct PerThread {
    struct alignas(64) Slot {
        T value{};
    };
    std::vector<Slot> slots{size_t(tbb::this_task_arena::max_concurrency())};

    T &mine()
    {
        static std::atomic<int> threads_seen;
        thread_local const int index = threads_seen++;
        return slots.at(index).value;
    }
};

// The broad phase only: refits the triangles' swept boxes, and counts those that overlap and share
// no vertex. The pairs are neither stored nor tested.
Report ccd(const Folder &folder)
{
    const Mesh start(folder), end(folder, "end");
    const std::vector<Face> &faces = start.faces;
    BoxTree tree(faces.size(), [&](unsigned i) { return merge(start.box(i), end.box(i)); });

    size_t candidates = 0;
    const double ms = median_ms([&] {
        PerThread<size_t> counts;
        tree.refit();
        tree.for_each_overlap(tree, [&](unsigned i, unsigned j) {
            if (!share_vertex(faces[i], faces[j]))
                counts.mine()++;
        });
        candidates = 0;
        for (const auto &slot : counts.slots)
            candidates += slot.value;
    });
    return {{"broad_ms", ms}, {"candidates", candidates}};
}

// Refit and intersections: within a mesh, skipping triangles that share a vertex, and between it
// and a copy.
Report collide(const Folder &folder)
{
    const Mesh mesh(folder), copy(folder, "copy");
    const auto tree_of = [](const Mesh &m) {
        return BoxTree(m.faces.size(), [&m](unsigned i) { return m.box(i); });
    };
    auto tree = tree_of(mesh), copy_tree = tree_of(copy);

    PerThread<std::vector<std::array<unsigned, 2>>> pairs;
    const auto count_pairs = [&] {
        size_t count = 0;
        for (const auto &slot : pairs.slots)
            count += slot.value.size();
        return count;
    };
    const auto clear = [&] {
        for (auto &slot : pairs.slots)
            slot.value.clear();
    };

    const double self_ms = median_ms(clear, [&] {
        tree.refit();
        tree.for_each_overlap(tree, [&](unsigned i, unsigned j) {
            if (!share_vertex(mesh.faces[i], mesh.faces[j]) &&
                triangles::meet(mesh.triangle(i), mesh.triangle(j)))
                pairs.mine().push_back({i, j});
        });
    });
    const size_t strangers = count_pairs();
    const double two_ms = median_ms(clear, [&] {
        tree.refit();
        copy_tree.refit();
        tree.for_each_overlap(copy_tree, [&](unsigned i, unsigned j) {
            if (triangles::meet(mesh.triangle(i), copy.triangle(j)))
                pairs.mine().push_back({i, j});
        });
    });
    return {{"self_ms", self_ms},
            {"self_strangers", strangers},
            {"two_ms", two_ms},
            {"two_pairs", count_pairs()}};
}

Report bvh(const Folder &folder)
{
    const Mesh mesh(folder);
    Tree rebuilt(triangle_geometry(mesh), RTC_BUILD_QUALITY_LOW);
    const double build_ms = median_ms([&] { rebuilt.update_vertices(); });
    Tree refitted(triangle_geometry(mesh), RTC_BUILD_QUALITY_REFIT);
    const double refit_ms = median_ms([&] { refitted.update_vertices(); });
    return {{"build_ms", build_ms}, {"refit_ms", refit_ms}};
}

// The indices of the points along a Z-order curve, by a counting sort into 64^3 cells.
std::vector<unsigned> spatial_order(const std::vector<Vec3f> &points)
{
    constexpr int bits = 6, side = 1 << bits;
    std::array<unsigned, side> spread{}; // the bits of a coordinate, three apart
    for (int i = 1; i < side; i++)
        spread[i] = spread[i / 2] << 3 | (i & 1);

    Box box = {lanes(points[0]), lanes(points[0])};
    for (Vec3f point : points)
        box = merge(box, {lanes(point), lanes(point)});
    const Lanes scale = (side - 0.5f) / (box.high - box.low + 1e-30f);
    const auto cell = [&](Vec3f point) {
        const Lanes at = (lanes(point) - box.low) * scale;
        return spread[int(at[0])] | spread[int(at[1])] << 1 | spread[int(at[2])] << 2;
    };

    std::vector<unsigned> next(1 << 3 * bits), order(points.size());
    for (Vec3f point : points)
        next[cell(point)]++;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0u);
    for (unsigned i = 0; i < points.size(); i++)
        order[next[cell(points[i])]++] = i;
    return order;
}

// A low-quality build and the pairs, in no order, for frames of moving boxes. Neighbours are stored
// together, which is not timed, since one order serves for many frames.
Report overlaps(const Folder &folder)
{
    constexpr size_t frames = 3;
    using Pair = std::array<unsigned, 2>;
    const auto given = read_array<std::array<Vec3f, 2>>(folder, "boxes");
    const size_t count = given.size() / frames;
    std::vector<Vec3f> sums(count);
    for (size_t i = 0; i < count; i++)
        sums[i] = given[i][0] + given[i][1];
    const std::vector<unsigned> order = spatial_order(sums);

    size_t frame = 0;
    const auto box_of = [&](unsigned i) {
        const auto [low, high] = given[frame * count + order[i]];
        return Box{lanes(low), lanes(high)};
    };
    BoxTree tree(count, box_of, RTC_BUILD_QUALITY_LOW);
    PerThread<std::vector<Pair>> pairs;
    const auto move = [&] {
        frame = (frame + 1) % frames;
        tree.compute_boxes();
        for (auto &slot : pairs.slots)
            slot.value.clear();
    };
    const auto search = [&] {
        tree.update();
        tree.for_each_overlap(tree, [&](unsigned i, unsigned j) {
            pairs.mine().push_back({order[i], order[j]});
        });
    };
    const double ms = median_ms(move, search);

    size_t disputed = 0;
    for (size_t turn = 0; turn < frames; turn++) {
        move();
        search();
        std::vector<Pair> all;
        for (const auto &slot : pairs.slots)
            for (const auto &[i, j] : slot.value)
                all.push_back({std::min(i, j), std::max(i, j)});
        std::sort(all.begin(), all.end());
        disputed += all != read_array<Pair>(folder, "pairs" + std::to_string(frame));
    }
    return {{"ms", ms}, {"disputed", disputed}};
}

// Squared distance from p to triangle abc, by Voronoi region: corners, edges, then the face.
float squared_distance(Vec3f p, Vec3f a, Vec3f b, Vec3f c)
{
    const auto squared = [](Vec3f v) { return dot(v, v); };
    const Vec3f ab = b - a, ac = c - a, ap = p - a, bp = p - b, cp = p - c;

    const float ab_a = dot(ab, ap), ac_a = dot(ac, ap);
    if (ab_a <= 0 && ac_a <= 0)
        return squared(ap);
    const float ab_b = dot(ab, bp), ac_b = dot(ac, bp);
    if (ab_b >= 0 && ac_b <= ab_b)
        return squared(bp);
    const float ab_c = dot(ab, cp), ac_c = dot(ac, cp);
    if (ac_c >= 0 && ab_c <= ac_c)
        return squared(cp);

    // Barycentric weights of the projection of p, not yet normalised.
    const float weight_c = ab_a * ac_b - ab_b * ac_a;
    if (weight_c <= 0 && ab_a >= 0 && ab_b <= 0)
        return squared(ap - ab * (ab_a / (ab_a - ab_b)));
    const float weight_b = ab_c * ac_a - ab_a * ac_c;
    if (weight_b <= 0 && ac_a >= 0 && ac_c <= 0)
        return squared(ap - ac * (ac_a / (ac_a - ac_c)));
    const float weight_a = ab_b * ac_c - ab_c * ac_b;
    const float past_b = ac_b - ab_b, before_c = ab_c - ac_c;
    if (weight_a <= 0 && past_b >= 0 && before_c >= 0)
        return squared(bp - (c - b) * (past_b / (past_b + before_c)));
    return squared(ap - (ab * weight_b + ac * weight_c) * (1 / (weight_a + weight_b + weight_c)));
}

// Point query callback: a nearer triangle shrinks the search radius.
bool shrink_radius(RTCPointQueryFunctionArguments *args)
{
    const Mesh &mesh = *static_cast<const Mesh *>(args->userPtr);
    const Face &face = mesh.faces[args->primID];
    RTCPointQuery &query = *args->query;
    const float squared = squared_distance({query.x, query.y, query.z}, mesh.vertices[face[0]],
                                           mesh.vertices[face[1]], mesh.vertices[face[2]]);
    const bool nearer = squared < query.radius * query.radius;
    if (nearer)
        query.radius = std::sqrt(squared);
    return nearer;
}

Report closest(const Folder &folder)
{
    Mesh mesh(folder);
    const std::vector<Vec3f> points = read_array<Vec3f>(folder, "points");
    const Tree tree(triangle_geometry(mesh), RTC_BUILD_QUALITY_HIGH);

    std::vector<float> distances(points.size());
    const auto measure = [&](size_t i) {
        RTCPointQuery query = {points[i].x, points[i].y, points[i].z, 0, INFINITY};
        RTCPointQueryContext context;
        rtcInitPointQueryContext(&context);
        rtcPointQuery(tree.scene(), &query, &context, shrink_radius, &mesh);
        distances[i] = query.radius;
    };
    // Sorting the points first pays for itself unless they are few or already in order.
    const double as_given_ms =
        median_ms([&] { tbb::parallel_for(size_t(0), points.size(), measure); });
    const double sorted_ms = median_ms([&] {
        const std::vector<unsigned> order = spatial_order(points);
        tbb::parallel_for(size_t(0), points.size(), [&](size_t i) { measure(order[i]); });
    });
    double worst = 0, sum = 0;
    const std::vector<float> palpas = read_array<float>(folder, "distances");
    for (size_t i = 0; i < points.size(); i++) {
        const double difference = std::abs(distances[i] - palpas.at(i));
        worst = std::max(worst, difference);
        sum += difference;
    }
    return {{"closest_ms", std::min(as_given_ms, sorted_ms)},
            {"worst_difference", worst},
            {"mean_difference", sum / points.size()}};
}

} // namespace

int main(int argc, char **argv)
{
    device = rtcNewDevice(nullptr);
    const auto fail = [](void *, RTCError, const char *message) {
        std::cerr << message << '\n';
        std::_Exit(1);
    };
    rtcSetDeviceErrorFunction(device, fail, nullptr);
    return run_driver(argc, argv,
                      {{"bvh", bvh},
                       {"ccd", ccd},
                       {"closest", closest},
                       {"collide", collide},
                       {"overlaps", overlaps}});
}
