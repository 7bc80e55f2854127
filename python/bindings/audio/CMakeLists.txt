ascus_add_module(_audio ascus_audio)
