# The C++ API, which has no Python in it. It is built only when it is asked for.
file(STRINGS ${PROJECT_SOURCE_DIR}/python/ascus/__init__.py version REGEX "^__version__")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" version "${version}")

ascus_sources(sources .)
add_library(ascus SHARED EXCLUDE_FROM_ALL ${sources})
target_link_libraries(ascus PRIVATE ascus_models ascus_gpu ascus_vision ascus_transforms system::OpenCV)
target_include_directories(ascus PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(ascus PRIVATE ASCUS_VERSION="${version}")
ascus_optimize(ascus -Og)
if(NOT ASCUS_SANITIZE) # A sanitizer's runtime comes with the program.
  target_link_options(ascus PRIVATE LINKER:--no-undefined)
endif()
ascus_precompile(ascus)
set_target_properties(ascus PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                       LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(AscusConfigVersion.cmake VERSION ${version} COMPATIBILITY AnyNewerVersion)
set(component COMPONENT cpp EXCLUDE_FROM_ALL)
install(TARGETS ascus ascus_core ascus_data LIBRARY DESTINATION lib ${component})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION include/ascus ${component})
install(FILES ${PROJECT_SOURCE_DIR}/cmake/AscusConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/AscusConfigVersion.cmake
        DESTINATION lib/cmake/Ascus ${component})
