ascus_add_library(network PRIVATE system::Gloo)
