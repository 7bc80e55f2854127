# One extension module, ascus._<folder>, from the sources of the calling folder.
function(ascus_add_module name)
  ascus_sources(sources .)
  nanobind_add_module(${name} NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN ascus ${sources})
  target_link_libraries(${name} PRIVATE ascus_bindings ${ARGN})
  install(TARGETS ${name} LIBRARY DESTINATION ascus)
endfunction()

add_subdirectory(common)
add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(data)
