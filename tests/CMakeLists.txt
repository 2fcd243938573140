set(PALPA_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Real meshes for the tests")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(palpa_test_support OBJECT ${support_sources})
target_include_directories(palpa_test_support PUBLIC .)
target_link_libraries(palpa_test_support PUBLIC palpa_objects PkgConfig::check)
# Each suite keeps only the helpers that it uses, so that the bundle stays small.
target_compile_options(palpa_test_support PUBLIC -ffunction-sections -fdata-sections)
target_link_options(palpa_test_support PUBLIC $<$<PLATFORM_ID:Linux>:LINKER:--gc-sections>)

add_library(palpa_internals ${internals_type})
target_link_libraries(palpa_internals PUBLIC palpa_objects)

set(environment PALPA_DATA=${PALPA_DATA} PALPA_PROGRAM=${PROJECT_BINARY_DIR}/palpa
                PALPA_EXAMPLES=${CMAKE_CURRENT_BINARY_DIR}/examples)
file(GLOB scenes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.json
                                   ${PROJECT_SOURCE_DIR}/examples/*.csv
                                   ${PROJECT_SOURCE_DIR}/examples/*.urdf)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/examples)
foreach(scene IN LISTS scenes)
    configure_file(${scene} examples/ COPYONLY)
endforeach()

# A locale that writes decimal commas, made here so that the system's own stay as they are.
find_program(PALPA_LOCALEDEF localedef)
if(PALPA_LOCALEDEF AND EXISTS /usr/share/i18n/locales/de_DE)
    set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
    add_custom_command(OUTPUT ${locales}/de_DE.UTF-8/LC_NUMERIC
                       COMMAND ${CMAKE_COMMAND} -E make_directory ${locales}
                       COMMAND ${PALPA_LOCALEDEF} -i de_DE -f UTF-8 ${locales}/de_DE.UTF-8
                       VERBATIM)
    add_custom_target(palpa_test_locale ALL DEPENDS ${locales}/de_DE.UTF-8/LC_NUMERIC)
    list(APPEND environment LOCPATH=${locales})
endif()

# Each FOLDER/test_NAME.c is the program and the test FOLDER_NAME. The folder's other C files are
# linked into each. Suites in io/, cli/ and data/ use the libraries as users do. The others link
# palpa_internals, which hides nothing of the core.
file(GLOB suites CONFIGURE_DEPENDS */test_*.c)
foreach(suite IN LISTS suites)
    string(REGEX MATCH "([^/]+)/test_([^/]+)\\.c$" matched ${suite})
    set(folder ${CMAKE_MATCH_1})
    set(name ${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
    if(NOT folder MATCHES "^(io|cli|data)$")
        set(libraries palpa_internals)
    elseif(PALPA_IO)
        set(libraries palpa_io PkgConfig::jansson PNG::PNG)
    else()
        continue()
    endif()
    file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
    if(helpers AND NOT TARGET palpa_test_${folder})
        add_library(palpa_test_${folder} OBJECT ${helpers})
        target_link_libraries(palpa_test_${folder} PRIVATE palpa_test_support ${libraries})
    endif()
    add_executable(${name} ${suite})
    target_link_libraries(${name} PRIVATE palpa_test_support ${libraries})
    if(helpers)
        target_link_libraries(${name} PRIVATE palpa_test_${folder})
    endif()
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200
                         ENVIRONMENT "${environment}")
    string(APPEND suite_names "${name}\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/suites.txt ${suite_names})

list(TRANSFORM programs REPLACE ".*/" "" OUTPUT_VARIABLE program_names)
list(JOIN program_names " " program_names)
target_compile_definitions(tune_registry PRIVATE PROGRAM_NAMES="${program_names}")
# It compiles every kernel several times over, so it starts first.
set_tests_properties(tune_same_bits PROPERTIES COST 1000)

add_executable(print_hashes print_hashes.c)
target_link_libraries(print_hashes PRIVATE palpa_internals)
