# The header-only libraries are linked into a folder of their own, because the rest of the system's include folder
# would shadow the toolchain's C library.
set(SYSTEM_PREFIXES /usr /usr/local /opt/homebrew)
set(LIBRARY_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${LIBRARY_INCLUDE_DIR})

function(expose_library header)
  string(MAKE_C_IDENTIFIER "${header}_DIR" found)
  find_path(${found} ${header} PATHS ${SYSTEM_PREFIXES} PATH_SUFFIXES include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  foreach(entry IN LISTS ARGN)
    file(CREATE_LINK ${${found}}/${entry} ${LIBRARY_INCLUDE_DIR}/${entry} SYMBOLIC)
  endforeach()
endfunction()

expose_library(protozero/pbf_reader.hpp protozero)
expose_library(fp16/fp16.h fp16 fp16.h)
expose_library(kissfft/kissfft.hh kissfft)
