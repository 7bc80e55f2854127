# One extension module, ascus._<folder>, from the sources of the calling folder.
function(ascus_add_module name)
  ascus_sources(sources .)
  nanobind_add_module(${name} NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN ascus ${sources})
  target_link_libraries(${name} PRIVATE ascus_bindings ${ARGN})
  # Only _core is called once for each op. Optimising the others' glue would double their time to build.
  if(NOT name STREQUAL "_core")
    ascus_optimize(${name} -Og)
  endif()
  list(LENGTH sources files)
  if(files GREATER 2)
    ascus_precompile(${name} <nanobind/nanobind.h>)
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION ascus)
endfunction()

ascus_add_folders()
