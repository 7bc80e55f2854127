# A fuzzer, fuzz_<name>, for each file in parsers/. tools/fuzz.py builds and runs them.
set(parsing_libraries ascus_audio ascus_io ascus_models ascus_network ascus_records ascus_sources ascus_text
                      ascus_vision)
ascus_sources(parsers parsers)

if(NOT ASCUS_SANITIZE STREQUAL "address")
  # This target is how clang-tidy learns their flags.
  add_library(ascus_fuzzers OBJECT target.cpp ${parsers})
  target_include_directories(ascus_fuzzers PRIVATE .)
  target_link_libraries(ascus_fuzzers PRIVATE ascus_core)
  return()
endif()

# Only the parsers guide the search. The sanitized tests share these libraries, and would be slowed by more.
foreach(library IN LISTS parsing_libraries)
  target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

add_library(ascus_fuzzing OBJECT target.cpp)
target_include_directories(ascus_fuzzing PUBLIC .)
target_link_libraries(ascus_fuzzing PUBLIC ascus_core INTERFACE ${parsing_libraries})
target_link_options(ascus_fuzzing INTERFACE -fsanitize=fuzzer)
foreach(parser IN LISTS parsers)
  get_filename_component(name ${parser} NAME_WE)
  add_executable(fuzz_${name} ${parser})
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer-no-link)
  target_link_libraries(fuzz_${name} PRIVATE ascus_fuzzing)
endforeach()
