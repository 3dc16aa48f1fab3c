// Makes libFuzzer change a model's structure in place of its bytes.
#include <algorithm>

#include "fuzz/program_mutator.h"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

namespace {

/// The size, or 0 if there is no text or it does not fit.
size_t deliver(const std::string& text, char* out, size_t most) {
  return text.size() <= most ? std::ranges::copy(text, out).out - out : 0;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) {
  // Descriptions and pipelines do not survive being written as text, so bytes are still changed now and then.
  const std::string_view model(data, size);
  const bool changes_bytes = seed % (model.starts_with("program") ? 32 : 3) == 0;
  const size_t written = changes_bytes ? 0 : deliver(milrun::fuzz::mutate_program(model, "", seed), data, most);
  return written > 0 ? written : LLVMFuzzerMutate(data, size, most);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const char* model, size_t model_size, const char* donor, size_t donor_size,
                                            char* out, size_t most, unsigned seed) {
  // libFuzzer asks for this half of the time. Most splices fail at once, so most requests get a plain change.
  const std::string_view used_donor(donor, seed % 6 == 0 ? donor_size : 0);
  return deliver(milrun::fuzz::mutate_program({model, model_size}, used_donor, seed), out, most);
}
