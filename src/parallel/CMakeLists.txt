ascus_add_library(parallel ascus_engine)
ascus_precompile(ascus_parallel)

# It needs no engine, so the launcher loads none, and a program that stays on one process loads no Gloo.
add_subdirectory(network)
