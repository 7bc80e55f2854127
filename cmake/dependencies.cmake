# Every system library, each with the Debian and Ubuntu package that provides it.

function(ascus_missing what package)
  message(FATAL_ERROR "Ascus needs ${what}, which was not found. Install it with:\n"
                      "  sudo apt-get install ${package}\n")
endfunction()

# Defines the target system::<name>. oneDNN's and OpenCV's own CMake files are avoided: Debian's ask for
# packages that we do not use.
function(ascus_require name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;HEADER" "LIBRARIES;FOLDERS")
  find_path(${name}_INCLUDE ${arg_HEADER} PATH_SUFFIXES ${arg_FOLDERS})
  if(NOT ${name}_INCLUDE)
    ascus_missing("${name} (${arg_HEADER})" ${arg_PACKAGE})
  endif()
  add_library(system::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(system::${name} INTERFACE ${${name}_INCLUDE})
  foreach(library IN LISTS arg_LIBRARIES)
    find_library(${library}_LIBRARY ${library} PATH_SUFFIXES ${arg_FOLDERS})
    if(NOT ${library}_LIBRARY)
      ascus_missing("${name} (lib${library})" ${arg_PACKAGE})
    endif()
    target_link_libraries(system::${name} INTERFACE ${${library}_LIBRARY})
  endforeach()
endfunction()

ascus_require(fmt PACKAGE libfmt-dev HEADER fmt/core.h LIBRARIES fmt)
ascus_require(oneDNN PACKAGE libdnnl-dev HEADER oneapi/dnnl/dnnl.hpp LIBRARIES dnnl)
ascus_require(Highway PACKAGE libhwy-dev HEADER hwy/highway.h LIBRARIES hwy_contrib hwy)
ascus_require(OpenBLAS PACKAGE libopenblas-openmp-dev HEADER cblas.h LIBRARIES openblas FOLDERS openblas-openmp)
ascus_require(LAPACKE PACKAGE liblapacke-dev HEADER lapacke.h LIBRARIES lapacke)
ascus_require(ICU PACKAGE libicu-dev HEADER unicode/regex.h LIBRARIES icui18n icuuc)
ascus_require(SentencePiece PACKAGE libsentencepiece-dev HEADER sentencepiece_trainer.h
              LIBRARIES sentencepiece_train sentencepiece)
ascus_require(JSON PACKAGE nlohmann-json3-dev HEADER nlohmann/json.hpp)
ascus_require(kissfft PACKAGE libkissfft-dev HEADER kissfft/kissfft.hh)
ascus_require(BoostMath PACKAGE libboost-dev HEADER boost/math/special_functions/beta.hpp)
ascus_require(protozero PACKAGE libprotozero-dev HEADER protozero/pbf_reader.hpp)
ascus_require(zlib PACKAGE zlib1g-dev HEADER zlib.h LIBRARIES z)
ascus_require(SQLite PACKAGE libsqlite3-dev HEADER sqlite3.h LIBRARIES sqlite3)
ascus_require(OpenSSL PACKAGE libssl-dev HEADER openssl/evp.h LIBRARIES crypto)
ascus_require(OpenCV PACKAGE libopencv-imgproc-dev HEADER opencv2/imgproc.hpp
              LIBRARIES opencv_imgproc opencv_core FOLDERS opencv4)
ascus_require(JPEG PACKAGE libjpeg-dev HEADER jpeglib.h LIBRARIES jpeg)
ascus_require(PNG PACKAGE libpng-dev HEADER png.h LIBRARIES png)
ascus_require(Gloo PACKAGE libgloo-dev HEADER gloo/context.h LIBRARIES gloo)
ascus_require(OpenCL PACKAGE opencl-c-headers HEADER CL/cl.h)
ascus_require(CLBlast PACKAGE libclblast-dev HEADER clblast_c.h)
if(ASCUS_TESTS)
  ascus_require(GoogleTest PACKAGE libgtest-dev HEADER gtest/gtest.h LIBRARIES gtest_main gtest)
endif()

# tools/cuda_headers.py links these to a toolkit's, or takes them from NVIDIA's wheels.
if(EXISTS ${PROJECT_SOURCE_DIR}/build-cuda/include/cuda.h)
  set(cuda_headers ${PROJECT_SOURCE_DIR}/build-cuda/include)
else()
  message(WARNING "Building without the CUDA driver: run tools/cuda_headers.py first to get its headers.")
endif()

find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_FOUND)
  ascus_missing("a compiler with OpenMP" g++)
endif()

if(NOT ASCUS_PYTHON)
  return()
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy)
if(NOT Python_FOUND)
  ascus_missing("Python 3.11 or later, with its headers and NumPy" python3-dev)
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
