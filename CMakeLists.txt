cmake_minimum_required(VERSION 3.25)
project(palpa VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Touch between soft and rigid bodies on any OpenCL device")

option(BUILD_SHARED_LIBS "Build shared libraries, not static ones" ON)
option(PALPA_IO "Build libpalpa_io and the command line" ON)
option(PALPA_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
option(PALPA_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction into fused multiply-adds would make results depend on the processor.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow
                    -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${PALPA_WERROR}>:-Werror>)
add_compile_definitions(_XOPEN_SOURCE=700 CL_TARGET_OPENCL_VERSION=120)

include(cmake/dependencies.cmake)
include(cmake/embedded.cmake)

# The core's objects are a target of their own, so that tests can reach what it does not export.
file(GLOB core_sources CONFIGURE_DEPENDS host/*/*.c host/dynamics/*/*.c
                                          host/dynamics/*/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/host/(io|cli)/[^/]*$")
add_library(palpa_objects OBJECT ${core_sources} ${embedded_sources})
# Lets GCC take the spherical hash's selects in lanes, as Clang does anyway. No result changes.
set_source_files_properties(host/collision/bins.c host/collision/spherical_queries.c
                            PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
target_include_directories(palpa_objects PUBLIC include host kernels)
target_compile_definitions(palpa_objects PRIVATE PALPA_VERSION="${PROJECT_VERSION}")
set(core_libraries OpenCL::OpenCL PkgConfig::xxhash Threads::Threads m)
target_link_libraries(palpa_objects PUBLIC ${core_libraries})

add_library(palpa $<TARGET_OBJECTS:palpa_objects>)
add_library(palpa::palpa ALIAS palpa)
target_include_directories(palpa PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(palpa PRIVATE ${core_libraries})

# Where the linker can hide the internals, it does. The same objects then make a second shared
# library for the tests, and no suite needs a copy of them.
set(internals_type STATIC)
if(BUILD_SHARED_LIBS AND LINUX)
    set(internals_type SHARED)
    set_target_properties(palpa_objects PROPERTIES C_VISIBILITY_PRESET default)
    target_compile_options(palpa_objects PRIVATE -fno-semantic-interposition)
    target_link_options(palpa PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
endif()

if(PALPA_IO)
    add_subdirectory(host/io)
    pkg_check_modules(popt REQUIRED IMPORTED_TARGET popt)
    add_subdirectory(host/cli)
endif()

include(cmake/install.cmake)

if(PALPA_TESTS)
    enable_testing()
    pkg_check_modules(check IMPORTED_TARGET check)
    if(check_FOUND)
        add_subdirectory(tests)
    else()
        message(STATUS "The tests are left out, since they need Check: run ci/setup test")
    endif()
endif()
if(PALPA_TESTS AND PALPA_IO)
    add_subdirectory(bench)
    add_subdirectory(examples)
endif()
