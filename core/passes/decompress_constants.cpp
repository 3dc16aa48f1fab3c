// w = constexpr_lut_to_dense(indices, lut)  ->  w is a constant that keeps its codes and palette
#include "ops/op.h"
#include "passes/program_passes.h"

namespace milrun {
namespace {

void decompress(Function& function, const Operation& operation) {
  for_each_read(operation, [&](ValueId id) {
    require(function.values[id].constant != nullptr, "'", function.values[id].name, "' is not a constant");
  });
  std::vector<Constant> constants = operation.definition->decompress(function, operation);
  require(constants.size() == operation.outputs.size(), "it declares ", operation.outputs.size(), " outputs, expected ",
          constants.size());
  for (size_t i = 0; i < constants.size(); ++i) {
    function.values[operation.outputs[i]].make_constant(std::move(constants[i]));
  }
}

// Outer blocks go first, since inner ones may read their constants.
void decompress_block(Function& function, Block& block) {
  for (Operation& operation : block.operations) {
    for (Block& nested : operation.blocks) {
      decompress_block(function, nested);
    }
    try {
      if (operation.definition->decompress != nullptr) {
        decompress(function, operation);
      }
    } catch (const Error& error) {
      fail_in(operation, error);
    }
  }
  std::erase_if(block.operations, [](const Operation& operation) { return operation.definition->decompress != nullptr; });
}

}  // namespace

void decompress_constants(Function& function) { decompress_block(function, function.body); }

}  // namespace milrun
