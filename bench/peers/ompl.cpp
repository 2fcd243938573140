// OMPL's RRTConnect with FCL, on the queries that bench_plan left. A motion is checked at its end
// and then by halves, until no point moves by more than 5 mm between samples. The kind of tree, the
// room whole or in pieces, the range, and one thread or a race on every core are chosen by trial.
#include "fcl_objects.h"

#include <atomic>
#include <ompl/base/spaces/SE3StateSpace.h>
#include <ompl/geometric/planners/rrt/RRTConnect.h>
#include <thread>

namespace
{

namespace ob = ompl::base;
namespace og = ompl::geometric;
using namespace sampling;
using Numbers = std::vector<double>;
using Path = std::vector<Numbers>;
using Pair = std::array<uint32_t, 2>;

struct Job : Robot {
    Numbers starts, goals, lower, upper;
    double limit;                         // s
    std::vector<Pair> pairs;              // of links that may meet
    std::vector<std::vector<Point>> tips; // of each link: its farthest points in 26 directions

    explicit Job(const Folder &folder)
        : Robot(folder), starts(read_array<double>(folder, "starts")),
          goals(read_array<double>(folder, "goals")), lower(read_array<double>(folder, "lower")),
          upper(read_array<double>(folder, "upper")), limit(read_array<double>(folder, "limit")[0])
    {
        std::vector<Pair> skipped = read_array<Pair>(folder, "excluded");
        for (const Pair &pair : read_array<Pair>(folder, "touching"))
            skipped.push_back(pair);
        for (uint32_t b = links.size(); b-- > 0;)
            for (uint32_t a = 0; a < b; a++)
                if (may_meet(a, b) && may_meet(b, a) &&
                    std::none_of(skipped.begin(), skipped.end(), [&](Pair p) {
                        return p == Pair{a, b} || p == Pair{b, a};
                    }))
                    pairs.push_back({a, b});
        for (const Link &link : links)
            tips.push_back(tips_of(link.mesh.points));
    }

    static std::vector<Point> tips_of(const std::vector<Point> &points)
    {
        std::vector<Point> found;
        for (int i = 0; i < 27 && !points.empty(); i++) {
            const Point way(i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1);
            const Point tip =
                *std::max_element(points.begin(), points.end(),
                                  [&](auto &a, auto &b) { return a.dot(way) < b.dot(way); });
            if (std::find(found.begin(), found.end(), tip) == found.end())
                found.push_back(tip);
        }
        return found;
    }

    size_t group_of(size_t link) const
    {
        while (link && links[link].joint.type == 0)
            link = links[link].joint.parent;
        return link;
    }

    // Unless b's group is a's, or the nearest above it that has a surface.
    bool may_meet(size_t a, size_t b) const
    {
        if (links[a].mesh.faces.empty() || group_of(a) == group_of(b))
            return false;
        for (size_t group = group_of(a); group;) {
            group = group_of(links[group].joint.parent);
            for (size_t i = 0; i < links.size(); i++)
                if (!links[i].mesh.faces.empty() && group_of(i) == group)
                    return group != group_of(b);
        }
        return true;
    }

    bool floats() const
    {
        return links[0].joint.type == 5;
    }
    size_t width() const
    {
        return floats() ? 7 : lower.size();
    }
};

// One for each thread.
struct Checker {
    const Job &job;
    std::vector<Pose> poses, later;

    explicit Checker(const Job &job) : job(job)
    {
    }
    virtual ~Checker() = default;
    virtual bool is_free(const double *from, const double *to, double time) = 0;

    size_t step_count(const double *from, const double *to, double spacing)
    {
        constexpr int parts = 4;
        double squared = 0;
        job.place(from, to, 0, poses);
        for (int k = 1; k <= parts; k++, poses.swap(later)) {
            job.place(from, to, double(k) / parts, later);
            for (size_t i = 0; i < poses.size(); i++) {
                const Eigen::Matrix<double, 3, 4> change = later[i].affine() - poses[i].affine();
                for (const Point &p : job.tips[i])
                    squared = std::max(squared, (change * p.homogeneous()).squaredNorm());
            }
        }
        return std::ceil(parts * std::sqrt(squared) / spacing);
    }

    bool motion_is_free(const double *from, const double *to, double spacing)
    {
        if (!is_free(from, to, 1))
            return false;
        const size_t count = step_count(from, to, spacing);
        for (size_t stride = size_t(1) << 24; stride; stride /= 2)
            for (size_t k = stride; k < count; k += 2 * stride)
                if (!is_free(from, to, double(k) / count))
                    return false;
        return true;
    }
};

template <class Volume> struct FclChecker : Checker {
    using Library = Fcl<Volume>;
    std::vector<std::unique_ptr<typename Library::Object>> pieces, links;
    typename Library::Manager room;

    FclChecker(const Job &job, const std::vector<Mesh> &meshes) : Checker(job)
    {
        for (const Mesh &mesh : meshes)
            room.registerObject(pieces.emplace_back(Library::object_of(mesh)).get());
        room.setup();
        for (const Link &link : job.links)
            links.push_back(link.mesh.faces.empty() ? nullptr : Library::object_of(link.mesh));
    }

    bool is_free(const double *from, const double *to, double time) override
    {
        job.place(from, to, time, poses);
        for (size_t i = links.size(); i-- > 0;)
            if (links[i] && job.links[i].moves && Library::touches(room, *links[i], poses[i]))
                return false;
        for (size_t i = 0; i < links.size(); i++)
            if (links[i] && !job.links[i].moves) {
                links[i]->setTransform(poses[i]);
                links[i]->computeAABB();
            }
        static const fcl::CollisionRequestd request;
        fcl::CollisionResultd result;
        return std::none_of(job.pairs.begin(), job.pairs.end(), [&](Pair p) {
            return links[p[0]]->getAABB().overlap(links[p[1]]->getAABB()) &&
                   fcl::collide(links[p[0]].get(), links[p[1]].get(), request, result);
        });
    }
};

using Checkers = std::vector<std::unique_ptr<Checker>>;

// The metric of a rigid part bounds how far any of its points moves.
ob::StateSpacePtr make_space(const Job &job)
{
    ob::RealVectorBounds bounds(job.lower.size());
    bounds.low = job.lower;
    bounds.high = job.upper;
    if (!job.floats()) {
        const auto joints = std::make_shared<ob::RealVectorStateSpace>(job.width());
        joints->setBounds(bounds);
        return joints;
    }
    double radius = 0;
    for (const Point &p : job.links[0].mesh.points)
        radius = std::max(radius, p.norm());
    const auto space = std::make_shared<ob::SE3StateSpace>();
    space->setBounds(bounds);
    space->setSubspaceWeight(1, 2 * radius); // OMPL measures half the angle
    return space;
}

// OMPL has a quaternion's w last, and palpa first.
Numbers numbers_of(const Job &job, const ob::State *state)
{
    if (!job.floats()) {
        const double *values = state->as<ob::RealVectorStateSpace::StateType>()->values;
        return {values, values + job.width()};
    }
    const auto &s = *state->as<ob::SE3StateSpace::StateType>();
    const auto &r = s.rotation();
    return {s.getX(), s.getY(), s.getZ(), r.w, r.x, r.y, r.z};
}

ob::ScopedState<> state_of(const Job &job, const ob::StateSpacePtr &space, const double *q)
{
    Numbers numbers(q, q + job.width());
    if (job.floats())
        std::rotate(numbers.begin() + 3, numbers.begin() + 4, numbers.end());
    ob::ScopedState<> state(space);
    return state = numbers;
}

struct Validator : ob::MotionValidator {
    Checker &checker;

    Validator(ob::SpaceInformation *info, Checker &checker)
        : MotionValidator(info), checker(checker)
    {
    }

    bool checkMotion(const ob::State *from, const ob::State *to) const override
    {
        return checker.motion_is_free(numbers_of(checker.job, from).data(),
                                      numbers_of(checker.job, to).data(), step);
    }

    bool checkMotion(const ob::State *, const ob::State *,
                     std::pair<ob::State *, double> &) const override
    {
        throw std::logic_error("RRTConnect does not ask how far a motion is free");
    }
};

// `range` is a share of the space's extent.
std::shared_ptr<og::RRTConnect> make_planner(Checker &checker, size_t query, double range)
{
    const Job &job = checker.job;
    const ob::StateSpacePtr space = make_space(job);
    const auto info = std::make_shared<ob::SpaceInformation>(space);
    // Each motion's end is checked with it, and the queries' ends are free.
    info->setStateValidityChecker([](const ob::State *) { return true; });
    info->setMotionValidator(std::make_shared<Validator>(info.get(), checker));
    info->setup();
    const auto problem = std::make_shared<ob::ProblemDefinition>(info);
    problem->setStartAndGoalStates(state_of(job, space, &job.starts[query * job.width()]),
                                   state_of(job, space, &job.goals[query * job.width()]));
    const auto planner = std::make_shared<og::RRTConnect>(info);
    planner->setProblemDefinition(problem);
    planner->setRange(range * space->getMaximumExtent());
    planner->setup();
    return planner;
}

struct Settings {
    double range;
    size_t threads;
};

// In ms, until the first thread has a path, which stays empty if none does.
double solve(Checkers &checkers, size_t query, Settings settings, double limit, Path &path)
{
    using Clock = std::chrono::steady_clock;
    std::vector<std::shared_ptr<og::RRTConnect>> planners;
    for (size_t i = 0; i < settings.threads; i++)
        planners.push_back(make_planner(*checkers[i], query, settings.range));
    const auto start = Clock::now();
    const auto seconds = [&] {
        return std::chrono::duration<double>(Clock::now() - start).count();
    };
    std::atomic<bool> is_solved = false;
    double taken = limit;
    const auto run = [&](size_t i) {
        const ob::PlannerTerminationCondition ends([&] { return is_solved || seconds() > limit; });
        if (planners[i]->solve(ends) != ob::PlannerStatus::EXACT_SOLUTION ||
            is_solved.exchange(true))
            return;
        taken = seconds();
        const ob::PathPtr found = planners[i]->getProblemDefinition()->getSolutionPath();
        for (const ob::State *state : found->as<og::PathGeometric>()->getStates())
            path.push_back(numbers_of(checkers[i]->job, state));
    };
    std::vector<std::thread> others;
    for (size_t i = 1; i < settings.threads; i++)
        others.emplace_back(run, i);
    run(0);
    for (std::thread &thread : others)
        thread.join();
    return 1e3 * taken;
}

double median_of_queries(Checkers &checkers, Settings settings, double limit,
                         std::vector<Path> &paths)
{
    const Job &job = checkers[0]->job;
    paths.assign(job.starts.size() / job.width(), {});
    Numbers times;
    for (size_t i = 0; i < paths.size(); i++)
        times.push_back(solve(checkers, i, settings, limit, paths[i]));
    std::sort(times.begin(), times.end());
    return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

// The kind that is quickest near the queries' ends.
Checkers quickest_checkers(const Job &job, const Mesh &room)
{
    const std::vector<Mesh> rooms[2] = {{room}, pieces_of(room)};
    const auto make = [&](int kind) -> std::unique_ptr<Checker> {
        if (kind & 2)
            return std::make_unique<FclChecker<fcl::OBBRSSd>>(job, rooms[kind & 1]);
        return std::make_unique<FclChecker<fcl::OBBd>>(job, rooms[kind & 1]);
    };
    Numbers times;
    for (int kind = 0; kind < 4; kind++) {
        const auto checker = make(kind);
        times.push_back(time_ms([&] {
            for (size_t i = 0; i < job.starts.size(); i += job.width())
                for (int k = 0; k <= 100; k++)
                    checker->is_free(&job.starts[i], &job.goals[i], k / 100.0);
        }));
    }
    Checkers checkers(core_count());
    for (auto &checker : checkers)
        checker = make(std::min_element(times.begin(), times.end()) - times.begin());
    return checkers;
}

Settings quickest_settings(Checkers &checkers)
{
    const double limit = checkers[0]->job.limit;
    std::vector<Path> paths;
    Settings best = {};
    double least = 1e3 * limit;
    for (const size_t threads : {checkers.size(), size_t(1)})
        for (const double range : {0.05, 0.1, 0.025, 0.2, 0.0125}) {
            const double ms = median_of_queries(checkers, {range, threads},
                                                std::min(limit, 1.5e-3 * least), paths);
            if (ms < least || !best.threads) {
                least = ms;
                best = {range, threads};
            }
        }
    return best;
}

Report plan(const Folder &folder)
{
    ompl::msg::setLogLevel(ompl::msg::LOG_NONE);
    ompl::RNG::setSeed(1);
    const Job job(folder);
    Checkers checkers = quickest_checkers(job, read_room(folder));
    for (const Numbers &ends : {job.starts, job.goals})
        for (size_t i = 0; i < ends.size(); i += job.width())
            if (!checkers[0]->is_free(&ends[i], &ends[i], 0))
                throw std::runtime_error("FCL finds a start or a goal in collision");
    const Settings settings = quickest_settings(checkers);
    std::vector<Path> paths;
    const double ms = median_of_queries(checkers, settings, job.limit, paths);

    // Samples ten times as dense find some of what the others passed through.
    double solved = 0, colliding = 0;
    for (const Path &path : paths) {
        bool is_free = true;
        for (size_t i = 1; i < path.size() && is_free; i++)
            is_free = checkers[0]->motion_is_free(path[i - 1].data(), path[i].data(), step / 10);
        solved += !path.empty();
        colliding += !is_free;
    }
    return {{"plan_ms", ms},
            {"solved", solved},
            {"ompl_colliding_paths", colliding},
            {"range", settings.range},
            {"threads", settings.threads}};
}

} // namespace

int main(int argc, char **argv)
{
    return run_driver(argc, argv, {{"plan", plan}});
}
