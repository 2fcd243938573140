# Each NAME.c is the program bench_NAME, which uses the libraries as users do.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(palpa_bench_support OBJECT EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(palpa_bench_support PUBLIC .)
target_link_libraries(palpa_bench_support PUBLIC palpa_io PkgConfig::jansson PkgConfig::popt
                      Threads::Threads m)

file(GLOB benchmarks CONFIGURE_DEPENDS *.c)
foreach(benchmark IN LISTS benchmarks)
    cmake_path(GET benchmark STEM name)
    add_executable(bench_${name} ${benchmark})
    target_link_libraries(bench_${name} PRIVATE palpa_bench_support)
endforeach()

# The one that times an internal part, and so has its own copy of the core.
target_link_libraries(bench_touch PRIVATE palpa_objects)
