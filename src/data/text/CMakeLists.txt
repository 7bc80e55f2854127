ascus_add_library(text ascus_data ascus_io PRIVATE system::ICU system::SentencePiece system::JSON)
ascus_precompile(ascus_text <charconv> <stop_token> <system_error> <unicode/unistr.h>)
