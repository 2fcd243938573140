// CGAL: the two-sided Hausdorff distance, within a bound. Each call builds its trees.
#include "driver.h"

#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Polygon_mesh_processing/distance.h>
#include <CGAL/Polygon_mesh_processing/orient_polygon_soup.h>
#include <CGAL/Polygon_mesh_processing/polygon_soup_to_polygon_mesh.h>
#include <CGAL/Polygon_mesh_processing/repair.h>
#include <CGAL/Surface_mesh.h>
#include <future>

namespace
{

namespace pmp = CGAL::Polygon_mesh_processing;
using Point = CGAL::Exact_predicates_inexact_constructions_kernel::Point_3;
using Mesh = CGAL::Surface_mesh<Point>;
using Tag = CGAL::Sequential_tag;

// It takes only manifolds, so some vertices may be doubled. The surface stays as it is.
Mesh load(const Folder &folder, const std::string &name)
{
    std::vector<Point> points;
    for (const auto &[x, y, z] : read_array<std::array<float, 3>>(folder, name + "_vertices"))
        points.emplace_back(x, y, z);
    auto faces = read_array<std::array<uint32_t, 3>>(folder, name + "_faces");
    pmp::orient_polygon_soup(points, faces);
    Mesh mesh;
    pmp::polygon_soup_to_polygon_mesh(points, faces, mesh);
    pmp::remove_isolated_vertices(mesh);
    mesh.collect_garbage();
    return mesh;
}

// A way that takes over a second runs only once.
template <class Work> double usual_ms(Work &&work)
{
    const double first = time_ms(work);
    return first > 1000 ? first : median_ms(work);
}

// The symmetric call shares work between the directions, and two calls can take a core each. The
// faster of the two ways counts.
Report hausdorff(const Folder &folder)
{
    const Mesh a = load(folder, "first"), b = load(folder, "second");
    const double bound = read_array<double>(folder, "tolerance")[0];
    const auto one_way = [&](const Mesh *from, const Mesh *to) {
        return pmp::bounded_error_Hausdorff_distance<Tag>(*from, *to, bound);
    };
    double distance = 0;
    const double apart_ms = usual_ms([&] {
        auto back = std::async(std::launch::async, one_way, &b, &a);
        distance = one_way(&a, &b);
        distance = std::max(distance, back.get());
    });
    const double together_ms = usual_ms(
        [&] { distance = pmp::bounded_error_symmetric_Hausdorff_distance<Tag>(a, b, bound); });
    return {{"ms", std::min(apart_ms, together_ms)}, {"distance", distance}};
}

} // namespace

int main(int argc, char **argv)
{
    return run_driver(argc, argv, {{"hausdorff", hausdorff}});
}
