ascus_sources(sources .)
add_executable(ascus_tests ${sources})
target_link_libraries(ascus_tests PRIVATE ascus_engine system::GoogleTest)
# Optimising assertion macros takes far longer than running them.
target_compile_options(ascus_tests PRIVATE -O0)

# pytest compiles this one itself. The target is how clang-tidy learns its flags.
add_library(ascus_test_kernels OBJECT ../custom/kernels.cpp)
target_include_directories(ascus_test_kernels PRIVATE ${PROJECT_SOURCE_DIR}/python/ascus/include)

# Likewise, against the installed library.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/cpp/*.cpp ../export/*.cpp)
add_library(ascus_api_users OBJECT ${sources})
target_include_directories(ascus_api_users PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(ascus_api_users PROPERTIES CXX_STANDARD 17)
