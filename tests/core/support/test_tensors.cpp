#include "support/test_tensors.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "base/error.h"

namespace milrun::test {
namespace {

bool skip(std::string_view& text, std::string_view token) {
  while (!text.empty() && text[0] == ' ') {
    text.remove_prefix(1);
  }
  const bool found = text.starts_with(token);
  text.remove_prefix(found ? token.size() : 0);
  return found;
}

struct Numbers {
  std::vector<double> values;
  Dims shape;
  DType dtype = DType::Int32;

  void take_one(std::string_view& text) {
    const bool is_true = skip(text, "true");
    if (is_true || skip(text, "false")) {
      dtype = DType::Bool;
      values.push_back(is_true ? 1 : 0);
      return;
    }
    const std::string token(text.substr(0, text.find_first_of(",])>; \n")));
    values.push_back(std::stod(token));
    dtype = token.find_first_of(".ne") != std::string::npos ? DType::Float32 : dtype;
    text.remove_prefix(token.size());
  }

  void take(std::string_view& text, int depth = 0, std::string_view open = "[", std::string_view close = "]") {
    if (!skip(text, open)) {
      take_one(text);
      return;
    }
    if (shape.size() == depth) {
      shape.push_back(0);
    }
    int count = 0;
    for (; !skip(text, close); ++count) {
      skip(text, ",");
      take(text, depth + 1);
    }
    shape[depth] = count;
  }
};

void append_elements(const Tensor& tensor, int axis, int& position, std::string& text) {
  if (axis == tensor.shape.size()) {
    const double value = element(tensor, position++);
    char number[40];
    std::snprintf(number, sizeof number, is_float(tensor.dtype) ? "%a" : "%.0f", value);
    text += tensor.dtype != DType::Bool ? number : value != 0 ? "true" : "false";
    return;
  }
  text += '[';
  for (int i = 0; i < tensor.shape[axis]; ++i) {
    text += i > 0 ? ", " : "";
    append_elements(tensor, axis + 1, position, text);
  }
  text += ']';
}

int position_of(const Dims& shape, const Dims& index) {
  int position = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (index.size() != shape.size() || index[axis] < 0 || index[axis] >= shape[axis]) {
      throw std::out_of_range(join({"index ", index, " is outside ", shape}));
    }
    position = position * shape[axis] + index[axis];
  }
  return position;
}

}  // namespace

Tensor take_literal(std::string_view& text) {
  skip(text, "");
  const std::optional<DType> named = parse_dtype(text.substr(0, text.find(':')));
  text.remove_prefix(named ? text.find(':') + 1 : 0);
  Numbers numbers;
  const bool has_shape = text.starts_with('<');
  Dims shape;
  if (has_shape) {
    Numbers sizes;
    sizes.take(text, 0, "<", ">");
    for (const double size : sizes.values) {
      shape.push_back(static_cast<int>(size));
    }
  }
  const bool is_ramp = has_shape && !text.starts_with('[');
  if (!is_ramp) {
    numbers.take(text);
  }
  shape = has_shape ? shape : numbers.shape;
  if (!is_ramp && shape.product() != static_cast<int64_t>(numbers.values.size())) {
    throw MalformedLiteral(join({"a literal of shape ", shape, " has ", numbers.values.size(), " values"}));
  }
  int next = 0;
  return tabulate(named.value_or(has_shape ? DType::Float32 : numbers.dtype), shape,
                  [&](const Dims&) { return is_ramp ? next++ : numbers.values[next++]; });
}

Tensor literal(std::string_view text) { return take_literal(text); }

std::string listed(const Dims& dims) { return join({dims}); }

std::string mil_type(DType dtype, const Dims& shape, bool open_sizes) {
  std::string sizes;
  for (const int size : shape) {
    sizes += (sizes.empty() ? "" : ", ") + (open_sizes ? "?" : std::to_string(size));
  }
  return join({"tensor<", dtype_name(dtype), ", [", sizes, "]>"});
}

std::string mil_value(const Tensor& tensor) {
  std::string text = mil_type(tensor.dtype, tensor.shape) + "(";
  int position = 0;
  append_elements(tensor, 0, position, text);
  return text + ")";
}

double element(const Tensor& tensor, int position) {
  return is_float(tensor.dtype) ? double{tensor.floats()[position]} : tensor.ints()[position];
}

double element(const Tensor& tensor, const Dims& index) { return element(tensor, position_of(tensor.shape, index)); }

void set_element(const Tensor& tensor, const Dims& index, double value) {
  const int position = position_of(tensor.shape, index);
  if (is_float(tensor.dtype)) {
    tensor.floats()[position] = static_cast<float>(value);
  } else {
    tensor.ints()[position] = static_cast<int>(value);
  }
}

void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit) {
  Dims index = Dims::filled(shape.size(), 0);
  for (int64_t left = shape.product(); left > 0; --left) {
    visit(index);
    for (int axis = shape.size() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) {
      index[axis] = 0;
    }
  }
}

Tensor tabulate(DType dtype, const Dims& shape, const std::function<double(const Dims&)>& value_at) {
  const Tensor tensor = Tensor::allocate(dtype, shape);
  for_each_index(shape, [&](const Dims& index) { set_element(tensor, index, value_at(index)); });
  return tensor;
}

testing::AssertionResult matches(const Tensor& actual, const Tensor& expected, double tolerance) {
  // A model exposes rank 0 as [1].
  const auto exposed = [](const Dims& shape) { return shape.empty() ? Dims{1} : shape; };
  if (exposed(actual.shape) != exposed(expected.shape) || is_float(actual.dtype) != is_float(expected.dtype)) {
    return testing::AssertionFailure() << "got " << mil_type(actual.dtype, actual.shape) << ", expected "
                                       << mil_type(expected.dtype, expected.shape);
  }
  for (int i = 0; i < expected.count(); ++i) {
    const double got = element(actual, i);
    const double wanted = element(expected, i);
    const double allowed = is_float(expected.dtype) && std::isfinite(wanted) ? tolerance * (1 + std::abs(wanted)) : 0;
    if (got != wanted && !(std::abs(got - wanted) <= allowed) && !(std::isnan(got) && std::isnan(wanted))) {
      return testing::AssertionFailure() << "element " << i << " of " << listed(expected.shape) << " is " << got
                                         << ", expected " << wanted;
    }
  }
  return testing::AssertionSuccess();
}

Dims Dice::shape(int rank, int largest) {
  Dims sizes;
  while (sizes.size() < rank) {
    sizes.push_back(between(1, largest));
  }
  return sizes;
}

Dims Dice::permutation(int count) {
  Dims order;
  while (order.size() < count) {
    order.insert(between(0, order.size()), order.size());
  }
  return order;
}

Tensor Dice::floats(const Dims& shape, double low, double high) {
  return tabulate(DType::Float32, shape, [&](const Dims&) { return low + (high - low) * engine_() * 0x1p-32; });
}

Tensor Dice::integers(const Dims& shape, int low, int high, DType dtype) {
  return tabulate(dtype, shape, [&](const Dims&) { return between(low, high); });
}

}  // namespace milrun::test
