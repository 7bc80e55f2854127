ascus_add_module(_core ascus_gpu ascus_models ascus_parallel ascus_engine)
target_include_directories(_core PRIVATE ${plugin_headers})
