// FCL: the pairs of triangles that intersect, as one mesh goes along a path. It uses one thread.
#include "driver.h"

// It must come before the model's header, which uses it.
#include <fcl/math/bv/utility.h>

#include <fcl/geometry/bvh/BVH_model.h>
#include <fcl/narrowphase/detail/traversal/collision/mesh_collision_traversal_node.h>
#include <fcl/narrowphase/detail/traversal/collision_node.h>

namespace
{

using Model = fcl::BVHModel<fcl::AABBd>;

void load(const Folder &folder, const std::string &name, const fcl::Transform3d &pose, Model &model)
{
    std::vector<fcl::Vector3d> points;
    for (const auto &[x, y, z] : read_array<std::array<float, 3>>(folder, name + "_vertices"))
        points.push_back(pose * fcl::Vector3d(x, y, z));
    std::vector<fcl::Triangle> faces;
    for (const auto &[a, b, c] : read_array<std::array<uint32_t, 3>>(folder, name + "_faces"))
        faces.emplace_back(a, b, c);
    model.beginModel();
    model.addSubModel(points, faces);
    model.endModel();
}

// fcl::collide() would copy both models on every call.
struct Lister : fcl::detail::MeshCollisionTraversalNode<fcl::AABBd> {
    mutable std::vector<std::pair<int, int>> pairs;

    bool canStop() const override
    {
        return false;
    }

    void leafTesting(int first, int second) const override
    {
        const int i = model1->getBV(first).primitiveId(), j = model2->getBV(second).primitiveId();
        const fcl::Triangle &f = model1->tri_indices[i], &g = model2->tri_indices[j];
        const fcl::Vector3d *p = model1->vertices, *q = model2->vertices;
        if (fcl::detail::Intersect<double>::intersect_Triangle(p[f[0]], p[f[1]], p[f[2]], q[g[0]],
                                                               q[g[1]], q[g[2]]))
            pairs.emplace_back(i, j);
    }
};

// Each placement gets a new tree, which is not timed. It is queried three times in
// a row, and the fastest counts.
Report follow_path(const Folder &folder)
{
    Model still;
    load(folder, "first", fcl::Transform3d::Identity(), still);
    const auto path = read_array<std::array<double, 7>>(folder, "path");
    Lister lister;
    lister.model1 = &still;
    double total_ms = 0, pairs = 0;
    for (const auto &[x, y, z, qw, qx, qy, qz] : path) {
        const fcl::Quaterniond turn = fcl::Quaterniond(qw, qx, qy, qz).normalized();
        Model moving;
        load(folder, "second", fcl::Translation3d(x, y, z) * turn, moving);
        lister.model2 = &moving;
        double least = INFINITY;
        for (int run = 0; run < 3; run++)
            least = std::min(least, time_ms([&] {
                                 lister.pairs.clear();
                                 fcl::detail::collide(&lister);
                             }));
        total_ms += least;
        pairs += lister.pairs.size();
    }
    return {{"query_ms", total_ms / path.size()}, {"mean_pairs", pairs / path.size()}};
}

} // namespace

int main(int argc, char **argv)
{
    return run_driver(argc, argv, {{"path", follow_path}});
}
