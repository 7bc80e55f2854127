ascus_add_library(audio ascus_data PRIVATE ascus_io system::kissfft)
# Without this, each complex product is followed by a test for infinities.
target_compile_options(ascus_audio PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fcx-fortran-rules>)
ascus_precompile(ascus_audio)
