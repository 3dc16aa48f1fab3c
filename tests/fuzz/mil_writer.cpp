#include "fuzz/mil_writer.h"

#include <cstdio>

#include "base/error.h"
#include "format/blob_reader.h"

namespace milrun::fuzz {
namespace {

template <class Items, class Write>
std::string listed(const Items& items, Write write) {
  std::string text;
  for (const auto& item : items) {
    text += text.empty() ? "" : ", ";
    text += write(item);
  }
  return text;
}

std::string name_of(ValueId id) { return join({"v", id}); }

std::string type_of(const Value& value) {
  const auto size = [](int length) { return length == kUnknownSize ? "?" : std::to_string(length); };
  std::string tensor(dtype_name(value.dtype));
  if (!value.has_rank || !value.shape.empty()) {
    tensor = join({"tensor<", tensor, ", [", value.has_rank ? listed(value.shape, size) : "*", "]>"});
  }
  constexpr const char* kContainers[] = {"", "list<", "state<", "dict<string, "};
  return join({kContainers[static_cast<int>(value.kind)], tensor, value.kind == ValueKind::Tensor ? "" : ">"});
}

std::string number(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.10g", value);
  return text;
}

class Writer {
 public:
  explicit Writer(const Function& function) : function_(function), uses_(function.values.size()) {
    for (const Operation& operation : function.body.operations) {
      for_each_read(operation, [&](ValueId id) { ++uses_[id]; });
    }
    name_results(function.body);
  }

  std::string program(int opset) {
    std::string constants;
    for (ValueId id = 0; id < std::ssize(uses_); ++id) {
      if (function_.values[id].constant && uses_[id] > 1) {
        constants += join({declared({id}), " = const()[val = ", constant(id), "];\n"});
      }
    }
    return join({"program(1.3) {\nfunc main<ios", opset, ">", block(function_.body, constants), ";\n}\n"});
  }

 private:
  /// A block returns only names.
  void name_results(const Block& block) {
    for (const ValueId id : block.outputs) {
      uses_[id] += 2;
    }
    for (const Operation& operation : block.operations) {
      std::ranges::for_each(operation.blocks, [&](const Block& nested) { name_results(nested); });
    }
  }

  std::string declared(const std::vector<ValueId>& ids) const {
    return listed(ids, [&](ValueId id) { return join({type_of(function_.values[id]), " ", name_of(id)}); });
  }

  std::string constant(ValueId id) const {
    const Value& value = function_.values[id];
    const int64_t count = value.shape.product();
    std::string elements;
    if (value.dtype == DType::String) {
      elements = listed(value.constant->strings, [](const std::string& text) { return join({"\"", text, "\""}); });
    } else if (count <= kLongestLiteral || !fits_in_blob(value.dtype)) {
      elements = listed(literal_elements(*value.constant), number);
    }
    if (elements.empty() && count > 0) {
      return join({type_of(value), "(BLOBFILE(path = string(\"@model_path/w\"), offset = uint64(", 64 + id, ")))"});
    }
    return join({type_of(value), "([", elements, "])"});
  }

  std::string argument(const Argument& argument) const {
    const auto item = [&](ValueId id) {
      return function_.values[id].constant && uses_[id] == 1 ? constant(id) : name_of(id);
    };
    return join({argument.name, " = (", listed(argument.values, item), ")"});
  }

  std::string block(const Block& block, std::string statements = "") const {
    for (const Operation& operation : block.operations) {
      statements += join({declared(operation.outputs), operation.outputs.empty() ? "" : " = ", operation.type, "(",
                          listed(operation.arguments, [&](const Argument& each) { return argument(each); }), ")"});
      for (const Block& nested : operation.blocks) {
        statements += this->block(nested);
      }
      statements += ";\n";
    }
    return join({"(", declared(block.inputs), ") {\n", statements, "} -> (", listed(block.outputs, name_of), ")"});
  }

  const Function& function_;
  std::vector<int> uses_;
};

}  // namespace

std::vector<double> literal_elements(const Constant& constant) {
  if (constant.dtype == DType::String || constant.codes->data() == nullptr) {
    return {};
  }
  const Tensor tensor = decode(constant);
  return is_float(tensor.dtype) ? std::vector<double>(tensor.floats().begin(), tensor.floats().end())
                                : std::vector<double>(tensor.ints().begin(), tensor.ints().end());
}

std::string write_mil(const Function& function, int opset) { return Writer(function).program(opset); }

}  // namespace milrun::fuzz
