# What every extension module needs: NumPy exchange and the translation of errors.
ascus_sources(sources .)
add_library(ascus_bindings STATIC ${sources})
target_include_directories(ascus_bindings PUBLIC ..)
target_link_libraries(ascus_bindings PUBLIC ascus_core Python::Module PRIVATE Python::NumPy)
set_target_properties(ascus_bindings PROPERTIES CXX_VISIBILITY_PRESET hidden)
