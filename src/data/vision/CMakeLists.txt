ascus_add_library(vision ascus_data PRIVATE system::OpenCV system::JPEG system::PNG)
# At -O2, GCC does not vectorise loops whose length it does not know.
target_compile_options(ascus_vision PRIVATE -O3)
ascus_precompile(ascus_vision <opencv2/imgproc.hpp>)
