#include "runtime/environment.h"

namespace milrun {

Lifetimes::Lifetimes(const Function& function) : values_(function.values.size()) { scan(function.body); }

void Lifetimes::scan(const Block& block) {
  for (const ValueId id : block.inputs) {
    values_[id].block = &block;
  }
  for (int index = 0; index < std::ssize(block.operations); ++index) {
    const Operation& operation = block.operations[index];
    for (const Block& nested : operation.blocks) {
      scan(nested);
    }
    for_each_read(operation, [&](ValueId id) {
      if (values_[id].block == &block) {
        values_[id].last_reader = index;
      }
    });
    for (const ValueId id : operation.outputs) {
      values_[id].block = &block;
    }
  }
  for (const ValueId id : block.outputs) {
    values_[id].is_result = values_[id].is_result || values_[id].block == &block;
  }
}

}  // namespace milrun
