// A robot's motions, checked at samples by FCL or coal on every core. No point of the robot moves
// by more than 5 mm between two samples, and a motion stops at its first hit. The greatest speed of
// a point is measured beforehand, untimed, so the step is as long as it can be.
#pragma once

#include "driver.h"

#include <Eigen/Geometry>
#include <atomic>
#include <memory>
#include <numeric>
#include <thread>

#include <sched.h>

namespace sampling
{

constexpr double step = 0.005;

using Point = Eigen::Vector3d;
using Face = std::array<uint32_t, 3>;
using Pose = Eigen::Isometry3d;

struct Mesh {
    std::vector<Point> points;
    std::vector<Face> faces;
};

// The types are those of palpa_joint_type.
struct Joint {
    double parent, type, coordinate, multiplier, offset, position[3], rotation[4], axis[3];
};

struct Link {
    Joint joint;
    Pose origin;
    Mesh mesh;
    bool moves;
};

struct Job {
    std::vector<Link> links;
    std::vector<double> from, to, times;
    std::vector<size_t> order, steps; // parents first; and for each motion

    explicit Job(const Folder &folder)
        : from(read_array<double>(folder, "from")), to(read_array<double>(folder, "to")),
          times(read_array<double>(folder, "times"))
    {
        for (const Joint &j : read_array<Joint>(folder, "joints")) {
            const std::string i = std::to_string(links.size());
            const double *r = j.rotation;
            links.push_back(
                {j,
                 Eigen::Translation3d(Point(j.position)) *
                     Eigen::Quaterniond(r[0], r[1], r[2], r[3]).normalized(),
                 {read_array<Point>(folder, "vertices" + i), read_array<Face>(folder, "faces" + i)},
                 j.type != 0});
        }
        order = {0};
        for (size_t k = 0; k < order.size(); k++)
            for (size_t i = 1; i < links.size(); i++)
                if (links[i].joint.parent == order[k]) {
                    links[i].moves |= links[order[k]].moves;
                    order.push_back(i);
                }
        for (size_t motion = 0; motion < times.size(); motion++)
            steps.push_back(std::max(1.0, std::ceil(greatest_speed(motion) / step)));
    }

    void place(size_t motion, double time, std::vector<Pose> &poses) const
    {
        poses.resize(links.size());
        for (const size_t i : order) {
            const Joint &j = links[i].joint;
            poses[i] = i ? poses[j.parent] * links[i].origin : links[i].origin;
            if (j.type == 0)
                continue;
            const size_t k = motion * (from.size() / times.size()) + j.coordinate;
            const double value = j.multiplier * (from[k] + time * (to[k] - from[k])) + j.offset;
            if (j.type == 3)
                poses[i].translate(value * Point(j.axis).normalized());
            else
                poses[i].rotate(Eigen::AngleAxisd(value, Point(j.axis).normalized()));
        }
    }

    double greatest_speed(size_t motion) const
    {
        constexpr int parts = 32;
        double squared = 0;
        std::vector<Pose> before, after;
        for (int k = 0; k < parts; k++) {
            place(motion, double(k) / parts, before);
            place(motion, double(k + 1) / parts, after);
            for (size_t i = 0; i < links.size(); i++) {
                const Eigen::Matrix<double, 3, 4> change = after[i].affine() - before[i].affine();
                for (const Point &p : links[i].mesh.points)
                    squared = std::max(squared, (change * p.homogeneous()).squaredNorm());
            }
        }
        return parts * std::sqrt(squared);
    }
};

// Its connected pieces, for a broad phase.
inline std::vector<Mesh> pieces_of(const Mesh &whole)
{
    std::vector<uint32_t> sets(whole.points.size());
    std::iota(sets.begin(), sets.end(), 0);
    const auto find = [&](uint32_t v) {
        while (sets[v] != v)
            v = sets[v] = sets[sets[v]];
        return v;
    };
    for (const auto &[a, b, c] : whole.faces)
        sets[find(b)] = sets[find(c)] = find(a);
    std::map<uint32_t, Mesh> pieces;
    std::vector<uint32_t> places;
    for (uint32_t v = 0; v < sets.size(); v++) {
        places.push_back(pieces[find(v)].points.size());
        pieces[find(v)].points.push_back(whole.points[v]);
    }
    for (const auto &[a, b, c] : whole.faces)
        pieces[find(a)].faces.push_back({places[a], places[b], places[c]});
    std::vector<Mesh> list;
    for (const auto &[set, piece] : pieces)
        if (!piece.faces.empty())
            list.push_back(piece);
    return list;
}

// A Library has an Object, object_of(mesh), a Manager of objects, and touches(manager, object,
// pose).
template <class Library> Report sample(const Job &job, const std::vector<Mesh> &room)
{
    using Objects = std::vector<std::unique_ptr<typename Library::Object>>;
    Objects pieces;
    typename Library::Manager manager;
    for (const Mesh &piece : room) {
        pieces.push_back(Library::object_of(piece));
        manager.registerObject(pieces.back().get());
    }
    manager.setup();
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    std::vector<Objects> robots(CPU_COUNT(&cores));
    for (Objects &robot : robots)
        for (const Link &link : job.links)
            robot.push_back(link.mesh.faces.empty() ? nullptr : Library::object_of(link.mesh));

    std::vector<double> found(job.times.size());
    std::atomic<size_t> next;
    const auto first_hit = [&](Objects &robot, size_t motion) -> double {
        std::vector<Pose> poses;
        for (size_t k = 0; k <= job.steps[motion]; k++) {
            job.place(motion, double(k) / job.steps[motion], poses);
            for (size_t i = robot.size(); i-- > 0;)
                if (robot[i] && (k == 0 || job.links[i].moves) &&
                    Library::touches(manager, *robot[i], poses[i]))
                    return double(k) / job.steps[motion];
        }
        return INFINITY;
    };
    const double ms = median_ms([&] { next = 0; },
                                [&] {
                                    std::vector<std::thread> threads;
                                    for (Objects &robot : robots)
                                        threads.emplace_back([&] {
                                            for (size_t i; (i = next++) < found.size();)
                                                found[i] = first_hit(robot, i);
                                        });
                                    for (std::thread &thread : threads)
                                        thread.join();
                                },
                                1);

    // A sample that touches before palpa's time is a miss of palpa's. The reverse is a graze.
    double missed = 0, grazes = 0;
    for (size_t i = 0; i < found.size(); i++) {
        missed += found[i] < job.times[i];
        grazes += found[i] > job.times[i] + 1.0 / job.steps[i] + 1e-4;
    }
    return {{"sweep_ms", ms}, {"check_ms", ms}, {"missed", missed}, {"grazes", grazes}};
}

// The fastest of the libraries' kinds of tree, with the room whole or in pieces.
template <class... Libraries> Report fastest(const Folder &folder)
{
    const Job job(folder);
    Mesh room = {{}, read_array<Face>(folder, "faces")};
    for (const Eigen::Vector3f &p : read_array<Eigen::Vector3f>(folder, "vertices"))
        room.points.push_back(p.cast<double>());
    std::vector<Report> reports;
    for (const std::vector<Mesh> &meshes : {std::vector<Mesh>{room}, pieces_of(room)})
        (reports.push_back(sample<Libraries>(job, meshes)), ...);
    return *std::min_element(reports.begin(), reports.end());
}

} // namespace sampling
