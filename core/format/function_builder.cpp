#include "format/function_builder.h"

#include "base/error.h"

namespace milrun {
namespace {

int parse_opset(std::string_view name) {
  // iOS 26 directly followed iOS 18, so it is known by both numbers.
  constexpr std::pair<std::string_view, int> kOpsets[] = {
      {"ios15", 15},   {"ios16", 16},   {"ios17", 17},   {"ios18", 18},   {"ios19", 26},  {"ios26", 26},
      {"CoreML5", 15}, {"CoreML6", 16}, {"CoreML7", 17}, {"CoreML8", 18}, {"CoreML9", 26}};
  for (const auto& [spelling, opset] : kOpsets) {
    if (name == spelling) {
      return opset;
    }
  }
  require(!name.empty(), "a function names no opset");
  fail(ErrorKind::Unsupported, "opset '", name, "' is not one that this version of milrun knows (iOS ", kOldestOpset,
       " to ", kNewestOpset, "); update milrun, or export with an older minimum_deployment_target");
}

}  // namespace

void check_nesting(int depth, const char* what) {
  if (depth > kMaxNesting) {
    fail(ErrorKind::Unsupported, what, " nest more than ", kMaxNesting, " deep");
  }
}

void add_axis(Dims& shape, int64_t size) {
  if (shape.size() == kMaxRank) {
    fail(ErrorKind::Unsupported, "a shape has more than ", kMaxRank, " axes");
  }
  shape.push_back(size == kUnknownSize ? kUnknownSize : checked_size(size));
}

bool admits_shape(const Value& declared, const Dims& shape) {
  const auto agree = [](int a, int b) { return a == b || a == kUnknownSize || b == kUnknownSize; };
  return !declared.has_rank || std::ranges::equal(declared.shape, shape, agree);
}

Value container_of(ValueKind kind, Value element) {
  if (element.kind != ValueKind::Tensor) {
    fail(ErrorKind::Unsupported, "a list or state holds something other than tensors");
  }
  element.kind = kind;
  return element;
}

Value constant_value(std::shared_ptr<const Constant> constant) {
  Value value;
  value.dtype = constant->dtype;
  value.shape = constant->shape;
  value.constant = std::move(constant);
  return value;
}

FunctionBuilder::FunctionBuilder(std::string_view name, std::string_view opset) : opset_(parse_opset(opset)) {
  function_.name = name;
}

bool FunctionBuilder::is_argument(std::string_view op_type, std::string_view attribute) {
  return op_type == "const" ? attribute == "val" : op_type.starts_with("constexpr_") && attribute != "name";
}

void FunctionBuilder::bind(std::string_view name, ValueId id) {
  require(!name.empty(), "a value has no name");
  Binding& binding = bindings_[name_key(name)];
  require(binding.id < 0 || binding.depth < shadowed_.size(), "'", name, "' is defined twice");
  if (!shadowed_.empty()) {
    shadowed_.back().emplace_back(name, binding);
  }
  binding = {id, shadowed_.size()};
  function_.values[id].name = name;
}

ValueId FunctionBuilder::define(Declaration declaration) {
  const ValueId id = function_.add(std::move(declaration.type));
  bind(declaration.name, id);
  return id;
}

ValueId FunctionBuilder::find(std::string_view name) const {
  const auto found = bindings_.find(name_key(name));
  require(found != bindings_.end() && found->second.id >= 0, "'", name, "' is used but not defined before");
  return found->second.id;
}

ValueId FunctionBuilder::add_constant(std::shared_ptr<const Constant> constant) {
  return function_.add(constant_value(std::move(constant)));
}

void FunctionBuilder::name_constant(const Operation& operation, const std::vector<Declaration>& outputs) {
  const Argument* val = operation.find("val");
  require(
      outputs.size() == 1 && val != nullptr && val->values.size() == 1 && function_.values[val->values[0]].name.empty(),
      "const '", operation.name, "' must have one output and one literal value");
  const auto& [name, declared] = outputs[0];
  const Value& value = function_.values[val->values[0]];
  require(declared.dtype == value.dtype && (declared.kind == ValueKind::List || admits_shape(declared, value.shape)),
          "const '", name, "' is declared as ", dtype_name(declared.dtype), " ", declared.shape, " but holds ",
          dtype_name(value.dtype), " ", value.shape);
  bind(name, val->values[0]);
}

void FunctionBuilder::add_operation(Block& block, Operation operation, std::vector<Declaration> outputs) {
  require(!operation.type.empty(), "an op has no type");
  operation.name = outputs.empty() ? std::string_view(operation.type) : outputs[0].name;
  if (operation.type == "const") {
    return name_constant(operation, outputs);
  }
  operation.opset = opset_;
  std::erase_if(operation.arguments, [](const Argument& argument) { return argument.values.empty(); });
  for (Declaration& output : outputs) {
    operation.outputs.push_back(define(std::move(output)));
  }
  block.operations.push_back(std::move(operation));
}

void FunctionBuilder::open_block() {
  shadowed_.emplace_back();
  check_nesting(static_cast<int>(shadowed_.size()), "blocks");
}

void FunctionBuilder::close_block() {
  for (const auto& [name, binding] : shadowed_.back()) {
    bindings_[name_key(name)] = binding;
  }
  shadowed_.pop_back();
}

Function FunctionBuilder::finish(Block body) {
  function_.body = std::move(body);
  return std::move(function_);
}

}  // namespace milrun
