# The engine. It is shared, so that the modules of all kinds of transform see one `row_random`.
ascus_sources(sources .)
add_library(ascus_data SHARED ${sources})
target_link_libraries(ascus_data PUBLIC ascus_core)
ascus_precompile(ascus_data <chrono> <condition_variable> <deque> <random> <thread>)
install(TARGETS ascus_data LIBRARY DESTINATION ascus)

ascus_add_folders()
