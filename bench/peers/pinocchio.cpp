// Pinocchio's articulated-body algorithm, which is a template, and so is compiled for this machine.
// The arrays hold a state after another, in Pinocchio's order. Each task leaves the array "qdd".
#include <pinocchio/algorithm/aba.hpp>
#include <pinocchio/algorithm/parallel/aba.hpp>
#include <pinocchio/parsers/urdf.hpp>
#include <sched.h>

#include "driver.h"

namespace
{

using Eigen::MatrixXd;

struct States {
    pinocchio::Model model;
    MatrixXd q, v, tau, qdd;

    explicit States(const Folder &folder)
    {
        const std::vector<char> path = read_array<char>(folder, "path");
        pinocchio::urdf::buildModel(std::string(path.begin(), path.end()), model);
        const auto columns = [&](const char *name, Eigen::Index rows) -> MatrixXd {
            const std::vector<double> numbers = read_array<double>(folder, name);
            return MatrixXd::Map(numbers.data(), rows, numbers.size() / rows);
        };
        q = columns("q", model.nq);
        v = columns("v", model.nv);
        qdd = tau = columns("tau", model.nv);
    }

    void save(const Folder &folder) const
    {
        std::ofstream(folder / "qdd", std::ios::binary)
            .write(reinterpret_cast<const char *>(qdd.data()), qdd.size() * sizeof(double));
    }
};

// For one call, in the faster of its two conventions.
Report single(const Folder &folder)
{
    States s(folder);
    pinocchio::Data data(s.model);
    std::vector<double> times;
    for (const auto convention : {pinocchio::Convention::WORLD, pinocchio::Convention::LOCAL})
        times.push_back(median_ms([&] {
            for (Eigen::Index i = 0; i < s.v.cols(); i++)
                s.qdd.col(i) = aba(s.model, data, s.q.col(i), s.v.col(i), s.tau.col(i), convention);
        }));
    s.save(folder);
    return {{"ms", std::min(times[0], times[1]) / s.v.cols()}};
}

Report batch(const Folder &folder)
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    const size_t threads = CPU_COUNT(&cores);
    States s(folder);
    pinocchio::ModelPool pool(s.model, threads);
    const double ms = median_ms([&] { abaInParallel(threads, pool, s.q, s.v, s.tau, s.qdd); });
    s.save(folder);
    return {{"ms", ms}};
}

} // namespace

int main(int argc, char **argv)
{
    return run_driver(argc, argv, {{"single", single}, {"batch", batch}});
}
