ascus_add_library(sources ascus_data PRIVATE ascus_io system::zlib)
ascus_precompile(ascus_sources)
