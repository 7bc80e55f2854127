# cmake -S examples/cpp -B build-examples -DCMAKE_PREFIX_PATH=$PWD/dist/cpp && cmake --build build-examples
cmake_minimum_required(VERSION 3.16)
project(ascus_examples LANGUAGES CXX)

find_package(Ascus REQUIRED)
foreach(example classify train)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Ascus::ascus)
endforeach()
