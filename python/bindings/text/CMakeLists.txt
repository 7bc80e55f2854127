ascus_add_module(_text ascus_text)
