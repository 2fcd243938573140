file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(palpa_cli ${sources})
set_target_properties(palpa_cli PROPERTIES OUTPUT_NAME palpa
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(palpa_cli PRIVATE palpa_io PkgConfig::popt PkgConfig::jansson m)
# For runtime/file.h and geometry/vector.h, which are all inline.
target_include_directories(palpa_cli PRIVATE ${PROJECT_SOURCE_DIR}/host)
