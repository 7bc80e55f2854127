ascus_add_module(_core ascus_engine)
set_source_files_properties(bind_plugins.cpp PROPERTIES INCLUDE_DIRECTORIES ${plugin_headers})
