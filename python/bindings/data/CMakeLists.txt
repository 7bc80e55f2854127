ascus_add_module(_data ascus_data)
