// Field numbers are those of Core ML's MIL.proto.
#include "base/error.h"
#include "format/function_builder.h"
#include "format/message.h"
#include "format/mil.h"

namespace milrun {
namespace {

// clang-format off
enum ProgramField { kProgramFunctions = 2 };
enum FunctionField { kFunctionInputs = 1, kFunctionOpset, kFunctionBlocks };
enum BlockField { kBlockInputs = 1, kBlockOutputs, kBlockOperations };
enum OperationField { kOpType = 1, kOpInputs, kOpOutputs, kOpBlocks, kOpAttributes };
enum BindingField { kBindingName = 1, kBindingValue };
enum DeclarationField { kDeclaredName = 1, kDeclaredType };
enum TypeField { kTensorType = 1, kListType, kTupleType, kDictionaryType, kStateType };
enum TensorTypeField { kTensorDataType = 1, kTensorRank, kTensorDimensions };
enum DimensionField { kConstantDimension = 1, kUnknownDimension };
enum ValueField { kValueType = 2, kImmediateValue, kBlobValue = 5 };
enum ImmediateField { kImmediateTensor = 1, kImmediateList = 3 };
enum BlobField { kBlobFile = 1, kBlobOffset };
enum TensorValueField { kFloats = 1, kInts, kBools, kStrings, kLongInts, kDoubles, kBytes };
// clang-format on

DType element_type(int64_t code) {
  constexpr std::pair<int, DType> kTypes[] = {
      {1, DType::Bool},      {2, DType::String}, {10, DType::Float16}, {11, DType::Float32}, {12, DType::Float64},
      {13, DType::BFloat16}, {21, DType::Int8},  {22, DType::Int16},   {23, DType::Int32},   {24, DType::Int64},
      {25, DType::Int4},     {31, DType::UInt8}, {32, DType::UInt16},  {33, DType::UInt32},  {34, DType::UInt64},
      {35, DType::UInt4},    {36, DType::UInt2}, {37, DType::UInt1},   {38, DType::UInt6},   {39, DType::UInt3}};
  for (const auto& [number, dtype] : kTypes) {
    if (number == code) {
      return dtype;
    }
  }
  fail(ErrorKind::Unsupported, "element type ", code, code == 40 || code == 41 ? " (fp8)" : "", " is not supported");
}

Value read_tensor_type(std::string_view message) {
  Value type;
  type.dtype = element_type(integer_in(message, kTensorDataType));
  const int64_t rank = integer_in(message, kTensorRank);
  type.has_rank = rank >= 0;
  for (Message axes(message); type.has_rank && axes.next(kTensorDimensions);) {
    const std::optional<std::string_view> size = find_in(axes.bytes(), kConstantDimension);
    const bool is_variadic = !size && integer_in(bytes_in(axes.bytes(), kUnknownDimension), kWrapped) != 0;
    type.has_rank = !is_variadic;
    add_axis(type.shape, size ? checked_size(integer_in(*size, kWrapped)) : kUnknownSize);
  }
  type.shape = type.has_rank ? type.shape : Dims();
  require(!type.has_rank || rank == type.shape.size(), "a type of rank ", rank, " has shape ", type.shape);
  return type;
}

Value read_type(std::string_view message, int depth = 0) {
  check_nesting(depth, "types");
  Message fields(message);
  require(fields.next(), "a value has no type");
  switch (fields.field()) {
    case kTensorType:
      return read_tensor_type(fields.bytes());
    case kListType:
      return container_of(ValueKind::List, read_type(bytes_in(fields.bytes(), kWrapped), depth + 1));
    case kStateType:
      return container_of(ValueKind::State, read_type(bytes_in(fields.bytes(), kWrapped), depth + 1));
    case kDictionaryType: {
      Value type = read_type(bytes_in(fields.bytes(), kMapValue), depth + 1);
      type.kind = ValueKind::Dictionary;
      return type;
    }
    default:
      fail(ErrorKind::Unsupported, "a value is a tuple, or of a type that is not known");
  }
}

Declaration read_declaration(std::string_view message) {
  return {bytes_in(message, kDeclaredName), read_type(bytes_in(message, kDeclaredType))};
}

void read_elements(std::string_view immediate, Literal& literal) {
  Message fields(bytes_in(immediate, kImmediateTensor));
  if (!fields.next()) {
    return;
  }
  const int field = fields.field();
  const std::string_view values = fields.bytes();
  if (field == kBytes) {
    literal.set_codes(bytes_in(values, kWrapped));
  } else if (field == kStrings) {
    for (Message strings(values); strings.next(kWrapped);) {
      literal.add_string(std::string(strings.bytes()));
    }
  } else if (field == kFloats || field == kDoubles) {
    for (const double value : reals_in(values, kWrapped, field == kDoubles)) {
      literal.add_real(value);
    }
  } else {
    for (const int64_t value : integers_in(values, kWrapped)) {
      literal.add_integer(field == kInts ? static_cast<int32_t>(value) : value);
    }
  }
}

class ProtobufParser {
 public:
  ProtobufParser(std::string_view path, std::string_view name, std::string_view function, BlobList& blobs)
      : path_(path), function_(function), blobs_(blobs), builder_(name, bytes_in(function, kFunctionOpset)) {}

  Function read() {
    Block body;
    read_inputs(function_, kFunctionInputs, body);
    const std::string_view opset = bytes_in(function_, kFunctionOpset);
    for (Message entries(function_); entries.next(kFunctionBlocks);) {
      if (bytes_in(entries.bytes(), kMapKey) == opset) {
        read_body(bytes_in(entries.bytes(), kMapValue), body);
        return builder_.finish(std::move(body));
      }
    }
    fail(ErrorKind::InvalidModel, "a function has no body for its opset, ", opset);
  }

 private:
  ValueId read_value(std::string_view message) {
    const Value type = read_type(bytes_in(message, kValueType));
    if (const auto blob = find_in(message, kBlobValue)) {
      return builder_.add_constant(
          blobs_.constant(type, path_, bytes_in(*blob, kBlobFile), integer_in(*blob, kBlobOffset)));
    }
    Literal literal(type);
    const std::string_view immediate = bytes_in(message, kImmediateValue);
    if (type.kind == ValueKind::List) {
      for (Message items(bytes_in(immediate, kImmediateList)); items.next(kWrapped);) {
        read_elements(bytes_in(items.bytes(), kImmediateValue), literal);
      }
    } else {
      read_elements(immediate, literal);
    }
    return builder_.add_constant(literal.finish());
  }

  Argument read_argument(std::string_view entry) {
    Argument argument{std::string(bytes_in(entry, kMapKey)), {}};
    for (Message bindings(bytes_in(entry, kMapValue)); bindings.next(kWrapped);) {
      const std::optional<std::string_view> value = find_in(bindings.bytes(), kBindingValue);
      argument.values.push_back(value ? read_value(*value) : builder_.find(bytes_in(bindings.bytes(), kBindingName)));
    }
    return argument;
  }

  Block read_nested_block(std::string_view message) {
    Block block;
    builder_.open_block();
    read_inputs(message, kBlockInputs, block);
    read_body(message, block);
    builder_.close_block();
    return block;
  }

  void read_operation(std::string_view message, Block& block) {
    Operation operation;
    operation.type = bytes_in(message, kOpType);
    std::vector<Declaration> outputs;
    try {
      for (Message fields(message); fields.next();) {
        if (fields.field() == kOpInputs) {
          operation.arguments.push_back(read_argument(fields.bytes()));
        } else if (fields.field() == kOpOutputs) {
          outputs.push_back(read_declaration(fields.bytes()));
        } else if (fields.field() == kOpBlocks) {
          operation.blocks.push_back(read_nested_block(fields.bytes()));
        } else if (fields.field() == kOpAttributes) {
          const std::string_view name = bytes_in(fields.bytes(), kMapKey);
          if (FunctionBuilder::is_argument(operation.type, name)) {
            operation.arguments.push_back({std::string(name), {read_value(bytes_in(fields.bytes(), kMapValue))}});
          }
        }
      }
    } catch (const Error& error) {
      fail(error.kind(), operation.type, " '", bytes_in(bytes_in(message, kOpOutputs), kDeclaredName),
           "': ", error.what());
    }
    builder_.add_operation(block, std::move(operation), std::move(outputs));
  }

  void read_inputs(std::string_view message, int field, Block& block) {
    for (Message inputs(message); inputs.next(field);) {
      block.inputs.push_back(builder_.define(read_declaration(inputs.bytes())));
    }
  }

  void read_body(std::string_view message, Block& block) {
    for (Message operations(message); operations.next(kBlockOperations);) {
      read_operation(operations.bytes(), block);
    }
    for (Message outputs(message); outputs.next(kBlockOutputs);) {
      block.outputs.push_back(builder_.find(outputs.bytes()));
    }
  }

  std::string_view path_;
  std::string_view function_;
  BlobList& blobs_;
  FunctionBuilder builder_;
};

}  // namespace

std::vector<Function> read_mil_protobuf(std::string_view path, std::string_view program, BlobList& blobs) {
  std::vector<Function> functions;
  for (Message entries(program); entries.next(kProgramFunctions);) {
    const std::string_view entry = entries.bytes();
    functions.push_back(ProtobufParser(path, bytes_in(entry, kMapKey), bytes_in(entry, kMapValue), blobs).read());
  }
  return functions;
}

}  // namespace milrun
