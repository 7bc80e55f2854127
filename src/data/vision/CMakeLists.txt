ascus_add_library(vision ascus_data PRIVATE system::OpenCV system::JPEG system::PNG)
# At -O2, GCC does not vectorise loops whose length it does not know.
ascus_optimize(ascus_vision -O3)
ascus_precompile(ascus_vision <opencv2/imgproc.hpp>)
