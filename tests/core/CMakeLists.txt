# GoogleTest is built from source, so that it shares the tests' target and sanitizers.
find_path(GOOGLETEST_DIR src/gtest-all.cc PATHS ${SYSTEM_PREFIXES}
  PATH_SUFFIXES src/googletest/googletest include/googletest/googletest NO_CMAKE_FIND_ROOT_PATH REQUIRED)
file(CREATE_LINK ${GOOGLETEST_DIR}/include/gtest ${LIBRARY_INCLUDE_DIR}/gtest SYMBOLIC)
add_library(googletest STATIC ${GOOGLETEST_DIR}/src/gtest-all.cc ${GOOGLETEST_DIR}/src/gtest_main.cc)
target_include_directories(googletest SYSTEM PUBLIC ${GOOGLETEST_DIR}/include PRIVATE ${GOOGLETEST_DIR})
target_compile_options(googletest PRIVATE -w)

file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS *.cpp)
add_library(test_objects OBJECT ${TEST_SOURCES})
target_include_directories(test_objects PRIVATE .)
target_link_libraries(test_objects PUBLIC milrun_settings googletest fuzz_harness)
target_precompile_headers(test_objects PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/standard_headers.h <random> <gtest/gtest.h>)

function(add_test_program name level)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE test_objects milrun_audio milrun_core milrun_kernels_${level})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

if(EMSCRIPTEN)
  target_sources(test_objects PRIVATE ${PROJECT_SOURCE_DIR}/wasm_bindings/thread_locals.cpp)
  target_compile_definitions(googletest PUBLIC GTEST_HAS_PTHREAD=0)
  foreach(level IN LISTS SIMD_LEVELS)
    add_test_program(core_tests_${level} ${level})
    set_target_properties(core_tests_${level} PROPERTIES SUFFIX .cjs)
    target_link_options(core_tests_${level} PRIVATE -sENVIRONMENT=node,worker -sEXIT_RUNTIME)
  endforeach()
else()
  add_test_program(core_tests plain)
endif()
