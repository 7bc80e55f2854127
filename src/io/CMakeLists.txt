ascus_sources(sources .)
add_library(ascus_io STATIC ${sources})
target_link_libraries(ascus_io PUBLIC ascus_core PRIVATE system::protozero system::zlib)
set_target_properties(ascus_io PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
