# A project of its own, which builds against an installed palpa:
#     cmake -S examples -B build-examples && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(palpa_examples LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
    find_package(palpa 0.1 REQUIRED)
endif()
find_package(Threads REQUIRED)

file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(example IN LISTS examples)
    cmake_path(GET example STEM name)
    add_executable(${name} ${example})
    target_link_libraries(${name} PRIVATE palpa::palpa palpa::io Threads::Threads m)
endforeach()

add_test(NAME haptics_vendor_example COMMAND vendor)
set_tests_properties(haptics_vendor_example PROPERTIES PASS_REGULAR_EXPRESSION "up to 1\\.0 N"
                     FAIL_REGULAR_EXPRESSION "Sanitizer" TIMEOUT 600)
