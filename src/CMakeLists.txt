# Tensors and the interpreter stack. It is shared, so that every extension module sees one allocator,
# one stack and one thread count.
ascus_sources(sources core)
add_library(ascus_core SHARED ${sources})
target_include_directories(ascus_core PUBLIC .)
target_link_libraries(ascus_core PUBLIC system::fmt PRIVATE OpenMP::OpenMP_CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # oneDNN and OpenBLAS bring GCC's OpenMP. Found first, LLVM's serves them too, and there is one pool of threads.
  target_link_libraries(ascus_core INTERFACE ${OpenMP_CXX_LIBRARIES})
endif()
ascus_precompile(ascus_core)
install(TARGETS ascus_core LIBRARY DESTINATION ascus)

ascus_sources(sources backends/cpu)
add_library(ascus_cpu OBJECT ${sources})
target_link_libraries(ascus_cpu PUBLIC ascus_core system::Highway PRIVATE $<LINK_ONLY:system::oneDNN> system::OpenBLAS)
# Only one file sees oneDNN, so only that is compiled again for another version of it.
if(NOT oneDNN_INCLUDE IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set_source_files_properties(backends/cpu/onednn.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${oneDNN_INCLUDE}")
endif()
# After OpenBLAS, so that LAPACKE finds its routines there.
target_link_libraries(ascus_cpu PRIVATE system::LAPACKE system::kissfft system::BoostMath)
# Kernels take a vector to hold at most 64 bytes, which rules out SVE. The x86 targets left out differ
# from those kept in nothing that we use, and would only lengthen the build.
target_compile_definitions(ascus_cpu PUBLIC
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
ascus_optimize(ascus_cpu -O3)
target_compile_options(ascus_cpu PRIVATE -fno-trapping-math)
ascus_precompile(ascus_cpu $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:<immintrin.h$<ANGLE-R>>)

ascus_sources(sources ops transforms graph kernel runtime api)
add_library(ascus_engine STATIC ${sources})
target_link_libraries(ascus_engine PUBLIC ascus_cpu PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(ascus_engine PRIVATE ${plugin_headers})
ascus_precompile(ascus_engine)
set_target_properties(ascus_cpu ascus_engine PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# The drivers need only headers: their libraries are loaded at run time.
ascus_sources(sources backends/gpu backends/gpu/opencl)
add_library(ascus_gpu STATIC ${sources})
target_link_libraries(ascus_gpu PUBLIC ascus_engine PRIVATE system::OpenCL system::CLBlast)
if(cuda_headers)
  ascus_sources(sources backends/gpu/cuda)
  target_sources(ascus_gpu PRIVATE ${sources})
  target_include_directories(ascus_gpu SYSTEM PRIVATE ${cuda_headers})
  target_compile_definitions(ascus_gpu PRIVATE ASCUS_HAS_CUDA_HEADERS)
endif()
# Most of it prints each kernel's text once.
ascus_optimize(ascus_gpu -O1)
ascus_precompile(ascus_gpu)
set_target_properties(ascus_gpu PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_subdirectory(parallel)
add_subdirectory(io)
add_subdirectory(data)
add_subdirectory(api/library)
