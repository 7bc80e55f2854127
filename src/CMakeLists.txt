# Tensors and the interpreter stack. It is shared, so that every extension module sees one allocator,
# one stack and one thread count.
ascus_sources(sources core)
add_library(ascus_core SHARED ${sources})
target_include_directories(ascus_core PUBLIC .)
target_link_libraries(ascus_core PUBLIC system::fmt PRIVATE OpenMP::OpenMP_CXX)
install(TARGETS ascus_core LIBRARY DESTINATION ascus)

ascus_sources(sources ops transforms graph kernel runtime backends/cpu api)
add_library(ascus_engine STATIC ${sources})
target_link_libraries(ascus_engine PUBLIC ascus_core system::Highway PRIVATE system::oneDNN system::OpenBLAS)
target_link_libraries(ascus_engine PRIVATE system::BoostMath)
set_target_properties(ascus_engine PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Kernels take a vector to hold at most 64 bytes, which rules out SVE. The x86 targets left out differ
# from those kept in nothing that we use, and would only lengthen the build.
target_compile_definitions(ascus_engine PUBLIC
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
target_link_libraries(ascus_engine PRIVATE ${CMAKE_DL_LIBS})
# After OpenBLAS, so that LAPACKE finds its routines there.
target_link_libraries(ascus_engine PRIVATE system::LAPACKE system::kissfft)
set_source_files_properties(graph/custom_passes.cpp runtime/aot_kernel.cpp
                            PROPERTIES INCLUDE_DIRECTORIES ${plugin_headers})
ascus_sources(kernels backends/cpu)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

add_subdirectory(io)
add_subdirectory(data)
