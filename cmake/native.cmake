# Native builds exist for tests, so they trade speed of the code for speed of compiling.
set(SIMD_LEVELS plain)
set(CORE_OPTIONS -O1)
set(KERNEL_OPTIONS_plain -O1)

find_package(Threads REQUIRED)
link_libraries(Threads::Threads)
if(NOT APPLE)
  add_link_options(-fuse-ld=lld)
endif()

if(MILRUN_SANITIZE)
  add_compile_options(-fsanitize=${MILRUN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only)
  add_link_options(-fsanitize=${MILRUN_SANITIZE})
endif()

if(MILRUN_FUZZ)
  # The standard library's own checks see an index that is past a span or array but inside its allocation.
  add_compile_options(-fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS)
  # Tracing comparisons would take most of the time of a kernel's loops.
  list(APPEND KERNEL_OPTIONS_plain -fno-sanitize-coverage=trace-cmp)
endif()
