ascus_add_library(sharing ascus_data)
