# What ASCUS_SANITIZE changes.

if(ASCUS_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined)
else()
  set(sanitizers -fsanitize=thread)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
add_compile_options(${sanitizers} "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(${sanitizers} -fuse-ld=lld)

# Preloading the runtime into the usual Python would also put it into every compiler and tool that a test starts.
find_package(Python COMPONENTS Interpreter Development.Module Development.Embed NumPy REQUIRED)
file(CONFIGURE OUTPUT interpreter.cpp
     CONTENT "#include <Python.h>\nint main(int argc, char** argv) { return Py_BytesMain(argc, argv); }\n")
add_executable(python ${PROJECT_BINARY_DIR}/interpreter.cpp)
target_link_libraries(python PRIVATE Python::Python)
# The runtime looks for __cxa_throw as it starts.
target_link_options(python PRIVATE LINKER:--no-as-needed)
set_target_properties(python PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
