ascus_add_library(io PRIVATE system::JSON system::OpenSSL system::protozero system::zlib)

# Model files, which need the engine too.
ascus_sources(sources models mindir onnx)
add_library(ascus_models STATIC ${sources})
target_link_libraries(ascus_models PUBLIC ascus_parallel ascus_io PRIVATE system::protozero)
# It runs once for each node of a model.
ascus_optimize(ascus_models -Og)
ascus_precompile(ascus_models)
set_target_properties(ascus_models PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
