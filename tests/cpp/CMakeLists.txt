ascus_sources(sources .)
add_executable(ascus_tests ${sources})
target_link_libraries(ascus_tests PRIVATE ascus_engine system::GoogleTest)
# Optimising assertion macros takes far longer than running them.
target_compile_options(ascus_tests PRIVATE -O0)
