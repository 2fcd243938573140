// A robot's motions, checked at samples by FCL or coal on every core. No point of the robot moves
// by more than 5 mm between two samples, and a motion stops at its first hit. The greatest speed of
// a point is measured beforehand, untimed, so the step is as long as it can be.
#pragma once

#include "robot.h"

#include <atomic>
#include <memory>
#include <thread>

namespace sampling
{

struct Job : Robot {
    std::vector<double> from, to, times;
    std::vector<size_t> steps; // for each motion

    explicit Job(const Folder &folder)
        : Robot(folder), from(read_array<double>(folder, "from")),
          to(read_array<double>(folder, "to")), times(read_array<double>(folder, "times"))
    {
        for (size_t motion = 0; motion < times.size(); motion++)
            steps.push_back(std::max(1.0, std::ceil(greatest_speed(motion) / step)));
    }

    void place(size_t motion, double time, std::vector<Pose> &poses) const
    {
        const size_t first = motion * (from.size() / times.size());
        Robot::place(&from[first], &to[first], time, poses);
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
    std::vector<Objects> robots(core_count());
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
    const Mesh room = read_room(folder);
    std::vector<Report> reports;
    for (const std::vector<Mesh> &meshes : {std::vector<Mesh>{room}, pieces_of(room)})
        (reports.push_back(sample<Libraries>(job, meshes)), ...);
    return *std::min_element(reports.begin(), reports.end());
}

} // namespace sampling
