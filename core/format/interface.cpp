#include "format/interface.h"

#include <utility>

#include "base/error.h"
#include "format/function_builder.h"
#include "format/name_index.h"

namespace milrun {
namespace {

/// Callers see a scalar as shape [1].
Value exposed(Value value) {
  if (value.has_rank && value.shape.empty()) {
    value.shape = {1};
  }
  return value;
}

void take_type(const Value& value, Feature& feature) {
  const bool holds_numbers = value.kind == ValueKind::Tensor || value.kind == ValueKind::State;
  if (!holds_numbers || value.dtype == DType::String) {
    fail(ErrorKind::Unsupported, "'", value.name, "' is an input or output that is not a tensor of numbers");
  }
  feature.name = value.name;
  feature.dtype = value.dtype;
  if (feature.kind == FeatureKind::Image) {
    const int channels = channel_count(feature.color);
    require(is_float(value.dtype) && admits_shape(value, {1, channels, kUnknownSize, kUnknownSize}), "'", value.name,
            "' is described as an image of ", channels, " channels, but the program declares ", dtype_name(value.dtype),
            " ", value.shape);
  }
}

Dims default_shape(const Feature& described) {
  if (!described.shape.empty()) {
    return described.shape;
  }
  if (!described.listed_shapes.empty()) {
    return described.listed_shapes[0];
  }
  Dims shape;
  for (const SizeRange range : described.ranges) {
    add_axis(shape, range.least == range.most ? range.least : kUnknownSize);
  }
  return shape;
}

void fit_ranges(const Value& declared, Feature& input) {
  if (input.ranges.empty()) {
    for (const int size : input.shape) {
      input.ranges.push_back(size == kUnknownSize ? SizeRange() : SizeRange{size, size});
    }
  }
  require(std::ssize(input.ranges) == input.shape.size(), "input '", input.name, "' has shape ", input.shape, " but ",
          input.ranges.size(), " ranges");
  for (int axis = 0; axis < declared.shape.size(); ++axis) {
    if (const int size = declared.shape[axis]; size != kUnknownSize) {
      input.ranges[axis] = {size, size};
    }
  }
}

void read_labels(const Constant& classes, Signature& signature) {
  signature.labels = classes.strings;
  signature.labels_are_integers = classes.dtype != DType::String;
  if (signature.labels_are_integers) {
    // Labels are needed before the weights are read, and a weight file cannot hold this type.
    require(classes.dtype == DType::Int64, "classify: 'classes' must hold strings or int64 values");
    for (int64_t i = 0; i < classes.shape.product(); ++i) {
      signature.labels.push_back(join({classes.codes->data<int64_t>()[i]}));
    }
  }
}

/// Takes the labels from a `classify` op, whose outputs become an index and a vector. Null if there is none.
const Operation* adopt_classifier(Function& function) {
  const Operation* classifier = nullptr;
  for (const Operation& operation : function.body.operations) {
    if (operation.type != "classify") {
      continue;
    }
    require(classifier == nullptr, "a function has more than one classify op");
    classifier = &operation;
    const Argument* classes = operation.find("classes");
    require(classes != nullptr && function.values[classes->values[0]].constant && operation.outputs.size() == 2,
            "classify '", operation.name, "' must have constant classes and two outputs");
    read_labels(*function.values[classes->values[0]].constant, function.signature);
    const auto retype = [&](ValueId id, DType dtype, int size) {
      Value& value = function.values[id];
      value.kind = ValueKind::Tensor;
      value.dtype = dtype;
      value.shape = {size};
    };
    retype(operation.outputs[0], DType::Int32, 1);
    retype(operation.outputs[1], DType::Float32, static_cast<int>(function.signature.labels.size()));
  }
  return classifier;
}

/// The values that `described` names, in its order, each with its description.
std::vector<std::pair<ValueId, Feature>> match(const Function& function, const std::vector<ValueId>& ids,
                                               const std::vector<Feature>& described, bool keep_others) {
  constexpr int kTaken = -2;
  NameIndex by_name;
  for (const ValueId id : ids) {
    by_name.set(function.values[id].name, id);
  }
  std::vector<std::pair<ValueId, Feature>> matches;
  for (const Feature& feature : described) {
    const ValueId id = by_name.find(feature.name);
    if (id == kTaken) {
      continue;  // coremltools repeats an output that a program returns twice
    }
    require(id >= 0, "the description lists '", feature.name, "', which function '", function.name, "' lacks");
    by_name.set(feature.name, kTaken);
    matches.emplace_back(id, feature);
  }
  for (const ValueId id : ids) {
    if (keep_others && by_name.find(function.values[id].name) != kTaken) {
      by_name.set(function.values[id].name, kTaken);
      matches.emplace_back(id, Feature());
    }
  }
  return matches;
}

/// Without a description, inputs keep the text's order and take their shapes from FlexibleShapeInformation.
std::vector<Feature> inputs_from_text(const Function& function) {
  const std::vector<Feature>& flexible = function.signature.inputs;
  const NameIndex positions(flexible);
  std::vector<Feature> inputs;
  for (const ValueId id : function.body.inputs) {
    const int position = positions.find(function.values[id].name);
    inputs.push_back(position >= 0 ? flexible[position] : Feature());
    inputs.back().name = function.values[id].name;
  }
  return inputs;
}

void apply_signature(Function& function, const Signature& described) {
  std::vector<Feature> inputs = described.inputs.empty() ? inputs_from_text(function) : described.inputs;
  if (!described.inputs.empty()) {
    inputs.insert(inputs.end(), described.states.begin(), described.states.end());
  }
  Signature& signature = function.signature = {};
  Block& body = function.body;
  std::vector<ValueId> states;
  for (auto& [id, feature] : match(function, std::exchange(body.inputs, {}), inputs, true)) {
    const bool is_state = function.values[id].kind == ValueKind::State;
    (is_state ? states : body.inputs).push_back(id);
    (is_state ? signature.states : signature.inputs).push_back(input_feature(function.values[id], std::move(feature)));
  }
  body.inputs.insert(body.inputs.end(), states.begin(), states.end());

  const Operation* classifier = adopt_classifier(function);
  for (auto& [id, feature] :
       match(function, std::exchange(body.outputs, {}), described.outputs, described.outputs.empty())) {
    if (classifier != nullptr && (id == classifier->outputs[0] || id == classifier->outputs[1])) {
      feature.kind = id == classifier->outputs[0] ? FeatureKind::Label : FeatureKind::Probabilities;
    }
    body.outputs.push_back(id);
    signature.outputs.push_back(output_feature(function.values[id], std::move(feature)));
  }
}

}  // namespace

Feature input_feature(const Value& value, Feature described) {
  Feature input = std::move(described);
  take_type(value, input);
  const Value declared = exposed(value);
  input.shape = default_shape(input);
  if (input.shape.empty()) {
    if (!declared.has_rank) {
      fail(ErrorKind::Unsupported, "input '", input.name, "' has no known rank");
    }
    input.shape = declared.shape;
  }
  const auto require_admitted = [&](const Dims& shape) {
    require(admits_shape(declared, shape), "input '", input.name, "' is described with shape ", shape,
            ", but the program declares ", declared.shape);
  };
  require_admitted(input.shape);
  for (int axis = 0; axis < declared.shape.size(); ++axis) {
    input.shape[axis] = std::max(input.shape[axis], declared.shape[axis]);
  }
  const bool is_fixed = declared.has_rank && !declared.shape.contains(kUnknownSize);
  if (value.kind == ValueKind::State) {
    require(!input.shape.contains(kUnknownSize), "state '", input.name, "' has no fixed shape");
    input.optional = false;
  }
  if (is_fixed || value.kind == ValueKind::State) {
    input.ranges.clear();
    input.listed_shapes.clear();
  } else if (!input.listed_shapes.empty()) {
    input.ranges.clear();
    for (const Dims& shape : input.listed_shapes) {
      require(!shape.empty() && !shape.contains(kUnknownSize), "input '", input.name, "' lists shape ", shape);
      require_admitted(shape);
    }
  } else if (!input.ranges.empty() || input.shape.contains(kUnknownSize)) {
    fit_ranges(declared, input);
  }
  return input;
}

Feature output_feature(const Value& value, Feature described) {
  require(value.kind != ValueKind::State, "output '", value.name, "' is a state");
  Feature output = std::move(described);
  take_type(value, output);
  output.shape = value.has_rank ? exposed(value).shape : default_shape(output);
  if (!output.shape.contains(kUnknownSize) || std::ssize(output.ranges) != output.shape.size()) {
    output.ranges.clear();
  }
  output.listed_shapes.clear();
  output.optional = false;
  return output;
}

Value value_of(const Feature& described) {
  Value value;
  value.name = described.name;
  value.dtype = described.dtype;
  value.shape = default_shape(described);
  value.has_rank = !value.shape.empty();
  if (!described.ranges.empty() || !described.listed_shapes.empty()) {
    value.shape = Dims::filled(value.shape.size(), kUnknownSize);
  }
  return value;
}

int apply_description(std::vector<Function>& functions, const Description& description) {
  require(!functions.empty(), "the program has no functions");
  const NameIndex positions(functions);
  const NameIndex described(description.functions);
  const std::string& default_name = description.default_function;
  const int default_position =
      default_name.empty() ? std::max(positions.find("main"), 0) : positions.find(default_name);
  require(default_position >= 0, "the default function, '", default_name, "', is not in the program");
  for (int position = 0; position < std::ssize(functions); ++position) {
    Function& function = functions[position];
    require(positions.find(function.name) == position, "two functions are named '", function.name, "'");
    if (const int found = described.find(function.name); found >= 0) {
      apply_signature(function, description.functions[found].signature);
    } else {
      apply_signature(function, position == default_position ? description.signature : Signature());
    }
  }
  return default_position;
}

}  // namespace milrun
