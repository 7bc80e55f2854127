# For find_package(Ascus). Link to the target Ascus::ascus.
if(NOT TARGET Ascus::ascus)
  get_filename_component(ascus_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(Ascus::ascus SHARED IMPORTED)
  set_target_properties(Ascus::ascus PROPERTIES IMPORTED_LOCATION "${ascus_prefix}/lib/libascus.so"
                                                INTERFACE_INCLUDE_DIRECTORIES "${ascus_prefix}/include/ascus"
                                                INTERFACE_COMPILE_FEATURES cxx_std_17)
  unset(ascus_prefix)
endif()
