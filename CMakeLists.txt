cmake_minimum_required(VERSION 3.25)
project(ascus LANGUAGES CXX)

option(ASCUS_PYTHON "Build the extension modules" ON)
option(ASCUS_TESTS "Build the C++ tests" OFF)
option(ASCUS_IN_PLACE "Put the extension modules in python/ascus, to run from the checkout" OFF)
set(ASCUS_SANITIZE "" CACHE STRING "address or thread, with Clang; tools/sanitize.py sets it")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
# Keeps the OpenMP build of OpenBLAS in use where the system's default is another.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Kernels ask for -O3 themselves; everywhere else it only lengthens the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Contraction into FMA would make results depend on what the compiler chose to inline.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -fno-semantic-interposition)

find_program(CCACHE ccache)
if(CCACHE)
  # With paths made relative, the checkout, its wheel and other clones share their object files.
  # The other two settings are what ccache needs to work with precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()
if(ASCUS_IN_PLACE)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/ascus)
endif()

include(cmake/dependencies.cmake)
if(ASCUS_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

# The sources of the given folders, relative to the calling CMakeLists.txt.
function(ascus_sources result)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Adds each folder below the calling one.
function(ascus_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Parses the common system headers, and any given, once for the target rather than once for each of its
# files. clang-tidy reads the files without them, and so notices an include that is missing.
function(ascus_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <cmath> <complex> <functional> <map>
    <memory> <mutex> <numeric> <optional> <span> <string> <unordered_map> <unordered_set> <variant> <vector>
    <fmt/core.h> ${ARGN})
endfunction()

# Optimises a target more or less than the rest. Sanitized builds keep to one level.
function(ascus_optimize target level)
  if(NOT ASCUS_SANITIZE)
    target_compile_options(${target} PRIVATE ${level})
  endif()
endfunction()

# A static library, ascus_<name>, from the sources of the calling folder and the libraries given.
function(ascus_add_library name)
  ascus_sources(sources .)
  add_library(ascus_${name} STATIC ${sources})
  target_link_libraries(ascus_${name} PUBLIC ascus_core ${ARGN})
  set_target_properties(ascus_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# What users' kernels and passes include. It lies in the Python package, so that wheels have it.
set(plugin_headers ${PROJECT_SOURCE_DIR}/python/ascus/include)

add_subdirectory(src)
if(ASCUS_PYTHON)
  add_subdirectory(python/bindings)
endif()
if(ASCUS_TESTS)
  add_subdirectory(tests/cpp EXCLUDE_FROM_ALL)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()

install(FILES python/_ascus_hook.py python/ascus.pth DESTINATION .)
