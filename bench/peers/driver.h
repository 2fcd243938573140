// What the peers' drivers share: raw array files, timing and JSON output.
// A driver is run as `DRIVER TASK FOLDER`. FOLDER holds one headerless file for each array.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

using Folder = std::filesystem::path;
using Report = std::vector<std::pair<std::string, double>>;
using Task = Report (*)(const Folder &);

template <class T> std::vector<T> read_array(const Folder &folder, const std::string &name)
{
    std::vector<T> items(file_size(folder / name) / sizeof(T));
    // Embree reads vertices 16 bytes at a time, so leave room after the last one.
    items.reserve(items.size() + 1);
    std::ifstream file(folder / name, std::ios::binary);
    file.read(reinterpret_cast<char *>(items.data()), items.size() * sizeof(T));
    return items;
}

template <class Work> double time_ms(Work &&work)
{
    const auto start = std::chrono::steady_clock::now();
    work();
    const auto end = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::milli>(end - start).count();
}

// By the rule of bench_median_ms(). prepare() runs before each call, and is not timed. Work that
// takes seconds may ask for fewer runs, since compare.py takes the median of its rounds too.
template <class Prepare, class Work>
double median_ms(Prepare &&prepare, Work &&work, size_t least_runs = 3)
{
    const auto sample = [&](size_t least_count, double least_ms) {
        std::vector<double> times;
        for (double total = 0; times.size() < least_count || total < least_ms;) {
            prepare();
            times.push_back(time_ms(work));
            total += times.back();
        }
        return times;
    };
    sample(1, 200);
    std::vector<double> times = sample(least_runs, 1000);
    std::sort(times.begin(), times.end());
    return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

template <class Work> double median_ms(Work &&work)
{
    return median_ms([] {}, work);
}

// Runs the task named on the command line, and prints its report.
inline int run_driver(int argc, char **argv, const std::map<std::string, Task> &tasks)
{
    try {
        if (argc != 3 || !tasks.count(argv[1]))
            throw std::runtime_error("usage: DRIVER TASK FOLDER");
        const Report report = tasks.at(argv[1])(argv[2]);
        std::cout.precision(15);
        const char *separator = "{";
        for (const auto &[key, value] : report) {
            std::cout << separator << '"' << key << "\": " << value;
            separator = ", ";
        }
        std::cout << "}\n";
        return 0;
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
