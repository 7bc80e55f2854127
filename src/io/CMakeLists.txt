ascus_add_library(io PRIVATE system::protozero system::zlib)
