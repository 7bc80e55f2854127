ascus_add_module(_job ascus_network)
