ascus_sources(sources .)
add_library(ascus_data STATIC ${sources})
target_link_libraries(ascus_data PUBLIC ascus_core PRIVATE ascus_io system::zlib system::OpenCV)
set_target_properties(ascus_data PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# At -O2, GCC does not vectorise loops whose length it does not know.
set_source_files_properties(vision.cpp PROPERTIES COMPILE_OPTIONS -O3)
