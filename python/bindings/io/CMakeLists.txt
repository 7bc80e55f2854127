ascus_add_module(_io ascus_io system::protozero)
