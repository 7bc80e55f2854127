ascus_add_module(_core ascus_engine)
