#include "fuzz/value_mutator.h"

#include <cmath>

#include "format/constants.h"
#include "format/function_builder.h"
#include "fuzz/mil_writer.h"

namespace milrun::fuzz {
namespace {

// clang-format off
constexpr const char* kWords[] = {
    "valid", "same", "same_lower", "custom", "constant", "reflect", "replicate", "reflection", "border", "zeros",
    "forward", "reverse", "bidirectional", "relu", "tanh", "sigmoid", "update", "add", "mul", "max", "nearest",
    "bilinear", "unnormalized", "normalized_minus_one_to_one", "normalized_zero_to_one", "DEFAULT", "ALIGN_CORNERS",
    "STRICT_ALIGN_CORNERS", "OFFSET_CORNERS", "UNALIGN_CORNERS", "logits", "probs", "fp16", "fp32", "int8", "uint8",
    "int32", "bool", "ij,jk->ik", "nchw,nwhu->nchu", "abc,acd->abd", "ii->i", "...a,...a->...", ""};
constexpr DType kCommonTypes[] = {DType::Float32, DType::Float32, DType::Float16, DType::Int32, DType::Int32, DType::Bool};
// clang-format on

DType random_type(EdgeDice& dice) {
  return dice.one_in(3) ? static_cast<DType>(dice.below(static_cast<int>(DType::UInt64) + 1)) : dice.pick(kCommonTypes);
}

int64_t clamped(double value, DType dtype) {
  const int bits = dtype == DType::Bool ? 1 : std::min(stored_bits(dtype), 32);
  const double least = is_signed_integer(dtype) ? -std::ldexp(1, bits - 1) : 0;
  return std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, least, least + std::ldexp(1, bits) - 1));
}

Value string_constant(EdgeDice& dice) {
  Literal literal({.dtype = DType::String});
  literal.add_string(dice.pick(kWords));
  return constant_value(literal.finish());
}

double random_element(DType dtype, EdgeDice& dice) {
  if (dtype == DType::Bool) {
    return dice.below(2);
  }
  return is_float(dtype) ? double{dice.real()} : dice.integer();
}

void mutate_shape(Dims& shape, EdgeDice& dice) {
  const int choice = shape.empty() ? 0 : dice.below(7);
  if (choice == 0 && shape.size() < kMaxRank) {
    const int size = dice.one_in(2) ? 1 : dice.size();
    shape.insert(dice.below(shape.size() + 1), size);
  } else if (choice == 1) {
    shape.erase(dice.below(shape.size()));
  } else if (choice == 2) {
    std::swap(dice.pick(shape), shape.back());
  } else {
    dice.pick(shape) = dice.size();
  }
}

void mutate_constant(Value& value, EdgeDice& dice) {
  std::vector<double> elements = literal_elements(*value.constant);
  const int choice = dice.below(12);
  if (choice == 0) {
    value.dtype = random_type(dice);
  } else if (choice < 4 || elements.empty()) {
    mutate_shape(value.shape, dice);
  } else if (choice == 4) {
    elements = {random_element(value.dtype, dice)};
  } else if (choice == 5) {
    dice.pick(elements) += dice.one_in(2) ? 1 : -1;
  } else if (choice == 6) {
    std::swap(dice.pick(elements), elements.back());
  } else {
    dice.pick(elements) = random_element(value.dtype, dice);
  }
  value = value.dtype == DType::String ? string_constant(dice) : numeric_constant(value.dtype, value.shape, elements);
}

}  // namespace

Value numeric_constant(DType dtype, const Dims& shape, const std::vector<double>& elements) {
  if (elements.empty() || shape.product() > 4 * kLongestLiteral) {
    return constant_value(std::make_shared<Constant>(dtype, shape, dtype, std::make_shared<Storage>()));
  }
  Literal literal({.dtype = dtype, .shape = shape});
  for (int i = 0; i < shape.product(); ++i) {
    const double element = elements[i % elements.size()];
    is_float(dtype) ? literal.add_real(element) : literal.add_integer(clamped(element, dtype));
  }
  return constant_value(literal.finish());
}

Value random_constant(EdgeDice& dice) {
  if (dice.one_in(6)) {
    return string_constant(dice);
  }
  const DType dtype = dice.pick(kCommonTypes);
  const Dims shape = dice.one_in(2) ? Dims{} : Dims{1 + dice.below(4)};
  return numeric_constant(dtype, shape, {random_element(dtype, dice), random_element(dtype, dice)});
}

void mutate_value(Value& value, EdgeDice& dice) {
  if (value.constant) {
    if (value.dtype == DType::String) {
      value = dice.one_in(8) ? random_constant(dice) : string_constant(dice);
    } else {
      mutate_constant(value, dice);
    }
    return;
  }
  const int choice = dice.below(24);
  if (choice == 0) {
    value.kind = static_cast<ValueKind>(dice.below(4));
  } else if (choice == 1) {
    value.has_rank = !value.has_rank;
  } else if (choice < 4 && !value.shape.empty()) {
    dice.pick(value.shape) = kUnknownSize;
  } else if (choice < 8) {
    value.dtype = random_type(dice);
  } else {
    mutate_shape(value.shape, dice);
  }
}

void replace_size(Function& function, EdgeDice& dice) {
  Dims some_shape = dice.pick(function.values).shape;
  const int from = some_shape.empty() ? 1 + dice.below(4) : dice.pick(some_shape);
  const int to = dice.size();
  const bool spares_some = dice.one_in(2);
  const bool reaches_elements = dice.one_in(3);
  const auto is_replaced = [&](double size) { return size == from && !(spares_some && dice.one_in(3)); };
  for (Value& value : function.values) {
    // A short list of integers has an entry for each axis, so its own length is not a size.
    const bool is_list = value.constant && !is_float(value.dtype) && value.shape.size() <= 1;
    if (!is_list) {
      std::ranges::replace_if(value.shape, is_replaced, to);
    }
    if (value.constant && value.dtype != DType::String) {
      std::vector<double> elements = literal_elements(*value.constant);
      if (is_list && reaches_elements) {
        std::ranges::replace_if(elements, is_replaced, to);
      }
      value = numeric_constant(value.dtype, value.shape, elements);
    }
  }
}

}  // namespace milrun::fuzz
