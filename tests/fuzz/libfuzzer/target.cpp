// A libFuzzer entry point. The build makes one program of it for each EXERCISE.
#include "fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  milrun::fuzz::EXERCISE({data, size});
  return 0;
}
