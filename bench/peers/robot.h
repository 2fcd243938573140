// A robot and its room, as bench/support/robots.c saves them, for peers that check at samples.
#pragma once

#include "driver.h"

#include <Eigen/Geometry>
#include <numeric>

#include <sched.h>

namespace sampling
{

constexpr double step = 0.005; // m: the most that a point moves between samples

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

struct Robot {
    std::vector<Link> links;
    std::vector<size_t> order; // parents first

    explicit Robot(const Folder &folder)
    {
        for (const Joint &j : read_array<Joint>(folder, "joints")) {
            const std::string i = std::to_string(links.size());
            links.push_back(
                {j,
                 Eigen::Translation3d(Point(j.position)) * turn_of(j.rotation),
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
    }

    static Eigen::Quaterniond turn_of(const double *r)
    {
        return Eigen::Quaterniond(r[0], r[1], r[2], r[3]).normalized();
    }

    void place(const double *from, const double *to, double time, std::vector<Pose> &poses) const
    {
        poses.resize(links.size());
        for (const size_t i : order) {
            const Joint &j = links[i].joint;
            poses[i] = i ? poses[j.parent] * links[i].origin : links[i].origin;
            if (j.type == 0)
                continue;
            const size_t k = j.coordinate;
            const double value = j.multiplier * (from[k] + time * (to[k] - from[k])) + j.offset;
            if (j.type == 5)
                poses[i]
                    .translate(Point(from + k) + time * (Point(to + k) - Point(from + k)))
                    .rotate(turn_of(from + k + 3).slerp(time, turn_of(to + k + 3)));
            else if (j.type == 3)
                poses[i].translate(value * Point(j.axis).normalized());
            else
                poses[i].rotate(Eigen::AngleAxisd(value, Point(j.axis).normalized()));
        }
    }
};

inline Mesh read_room(const Folder &folder)
{
    Mesh room = {{}, read_array<Face>(folder, "faces")};
    for (const Eigen::Vector3f &p : read_array<Eigen::Vector3f>(folder, "vertices"))
        room.points.push_back(p.cast<double>());
    return room;
}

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

inline size_t core_count()
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    return CPU_COUNT(&cores);
}

} // namespace sampling
