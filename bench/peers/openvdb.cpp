// OpenVDB: signed distance grids from a triangle mesh, on all cores.
#include "driver.h"

#include <openvdb/openvdb.h>
#include <openvdb/tools/FastSweeping.h>
#include <openvdb/tools/MeshToVolume.h>

namespace
{

using openvdb::FloatGrid;

// As bench/field.c saves it. Lengths other than the spacing are in cells.
struct Layout {
    double shape[3], origin[3], spacing;
    double band;   // 0 for a dense grid
    double stride; // between the points that `values` holds
};

struct Job {
    explicit Job(const Folder &folder)
        : points(read_array<openvdb::Vec3s>(folder, "vertices")),
          triangles(read_array<openvdb::Vec3I>(folder, "faces")),
          values(read_array<float>(folder, "values")),
          layout(read_array<Layout>(folder, "layout").at(0)),
          transform(openvdb::math::Transform::createLinearTransform(layout.spacing))
    {
        openvdb::initialize();
        transform->postTranslate(openvdb::Vec3d(layout.origin));
    }

    FloatGrid::Ptr band(float cells) const
    {
        return openvdb::tools::meshToLevelSet<FloatGrid>(*transform, points, triangles, cells);
    }

    // Times the conversion, and measures its answer against palpa's exact values, in cells.
    template <class Convert> Report race(Convert &&convert) const
    {
        FloatGrid::Ptr grid;
        const double ms = median_ms([&] { grid.reset(); }, [&] { grid = convert(); }, 1);
        const auto theirs = grid->getConstAccessor();
        double sum = 0, worst = 0, wrong_signs = 0;
        const int stride = layout.stride;
        size_t n = 0;
        for (int i = 0; i < layout.shape[0]; i += stride)
            for (int j = 0; j < layout.shape[1]; j += stride)
                for (int k = 0; k < layout.shape[2]; k += stride) {
                    const double a = values.at(n++) / layout.spacing;
                    const double b = theirs.getValue({i, j, k}) / layout.spacing;
                    const double error = std::abs(std::abs(a) - std::abs(b));
                    sum += error;
                    worst = std::max(worst, error);
                    wrong_signs += std::abs(a) > 1 && a * b < 0;
                }
        return {{"ms", ms},
                {"bytes", grid->memUsage()},
                {"mean_error", sum / n},
                {"worst_error", worst},
                {"wrong_share", wrong_signs / n}};
    }

    std::vector<openvdb::Vec3s> points;
    std::vector<openvdb::Vec3I> triangles;
    std::vector<float> values;
    Layout layout;
    openvdb::math::Transform::Ptr transform;
};

Report exact(const Folder &folder)
{
    const Job job(folder);
    if (job.layout.band > 0)
        return job.race([&] { return job.band(job.layout.band); });
    // It cannot clip to a box, so it gets the narrowest band that covers the grid.
    const float farthest = *std::max_element(job.values.begin(), job.values.end());
    const float reach = farthest / job.layout.spacing + job.layout.stride;
    return job.race([&] {
        return openvdb::tools::meshToSignedDistanceField<FloatGrid>(
            *job.transform, job.points, job.triangles, {}, reach,
            std::numeric_limits<float>::max());
    });
}

// A band of 2, carried over the whole grid by fast sweeping.
Report sweep(const Folder &folder)
{
    const Job job(folder);
    const double *shape = job.layout.shape;
    const openvdb::CoordBBox box(0, 0, 0, shape[0] - 1, shape[1] - 1, shape[2] - 1);
    return job.race([&] {
        openvdb::MaskGrid mask;
        mask.setTransform(job.transform);
        mask.fill(box, true);
        return openvdb::tools::maskSdf(*job.band(2), mask);
    });
}

} // namespace

int main(int argc, char **argv)
{
    return run_driver(argc, argv, {{"exact", exact}, {"sweep", sweep}});
}
