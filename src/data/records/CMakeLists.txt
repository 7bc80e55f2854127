ascus_add_library(records ascus_data ascus_io
                  PRIVATE system::JSON system::SQLite system::protozero system::zlib)
ascus_precompile(ascus_records)
