# The harness serves both libFuzzer and the seeded round in tests/core/robustness.
file(GLOB HARNESS_SOURCES CONFIGURE_DEPENDS *.cpp)
add_library(fuzz_harness STATIC ${HARNESS_SOURCES})
target_include_directories(fuzz_harness PUBLIC ..)
target_link_libraries(fuzz_harness PUBLIC milrun_settings)
target_precompile_headers(fuzz_harness PRIVATE ${PROJECT_SOURCE_DIR}/cmake/standard_headers.h)

if(MILRUN_FUZZ)
  # Coverage of the harness would only mislead the search.
  target_compile_options(fuzz_harness PRIVATE -O1 -fno-sanitize=fuzzer-no-link,undefined)
  foreach(exercise read_text read_protobuf read_weights load_and_run)
    add_executable(${exercise} libfuzzer/target.cpp)
    target_compile_definitions(${exercise} PRIVATE EXERCISE=${exercise})
    target_link_libraries(${exercise} PRIVATE fuzz_harness milrun_core milrun_kernels_plain)
    target_link_options(${exercise} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${exercise} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  endforeach()
  target_sources(load_and_run PRIVATE libfuzzer/mutator_hooks.cpp)
endif()
