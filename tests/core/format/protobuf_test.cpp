#include <random>

#include "format/model_files.h"

namespace milrun::model_files {
namespace {

const std::string kVector = tensor_type(kFp32, {2});

Constant constant(const std::string& type, int field, const std::string& elements) {
  const std::string block = const_op("c", type, immediate(type, field, elements)) + returns("x");
  return *value_named(read_protobuf(model("", function(function_input("x", kVector), block))).functions[0], "c")
              .constant;
}

Feature input_of(const std::string& type, const std::string& described) {
  return read_protobuf(model(described_input("x", described), relu_function(type))).functions[0].signature.inputs[0];
}

TEST(Protobuf, ReadsEveryKindOfImmediate) {
  EXPECT_EQ(floats_of(constant(kVector, 1, bytes_field(1, raw<float>({1.5, -2})))), (std::vector<float>{1.5, -2}));
  EXPECT_EQ(floats_of(constant(tensor_type(kFp64, {}), 6, double_field(1, 0.25))), std::vector{0.25F});
  EXPECT_EQ(floats_of(constant(tensor_type(kFp16, {}), 7, bytes_field(1, raw<uint16_t>({0xC000})))), std::vector{-2.F});
  EXPECT_EQ(ints_of(constant(tensor_type(kInt16, {2}), 2, packed_field(1, {-300, 7}))), (std::vector{-300, 7}));
  EXPECT_EQ(ints_of(constant(tensor_type(kBool, {2}), 3, integer_field(1, 0) + integer_field(1, 1))),
            (std::vector{0, 1}));
  EXPECT_EQ(ints_of(constant(tensor_type(kInt64, {}), 5, packed_field(1, {INT64_MIN}))), std::vector{INT32_MIN});
  EXPECT_EQ(ints_of(constant(tensor_type(kInt4, {3}), 7, bytes_field(1, "\x2F\x08"))), (std::vector{-1, 2, -8}));
  EXPECT_EQ(constant(tensor_type(kString, {}), 4, bytes_field(1, "same")).strings[0], "same");
}

TEST(Protobuf, RefusesImmediatesThatDoNotMatchTheirType) {
  EXPECT_TRUE(refuses([] { constant(tensor_type(kFp16, {9}), 7, bytes_field(1, "ab")); }, "const 'c': a constant"));
  EXPECT_TRUE(refuses([] { constant(kVector, 2, packed_field(1, {1, 2})); }, "holds an integer"));
  EXPECT_TRUE(refuses([] { constant(tensor_type(kFp8, {}), 7, ""); }, "fp8", ErrorKind::Unsupported));
}

TEST(Protobuf, TakesOlderConstexprParametersFromAttributes) {
  const std::string value = immediate(tensor_type(kString, {}), 4, bytes_field(1, "fp32"));
  const std::string attributes = map_entry(5, "name", value) + map_entry(5, "output_dtype", value);
  const Program program =
      read_protobuf(model("", function("", op("constexpr_cast", attributes + op_output("y", kVector)))));
  const Operation& operation = program.functions[0].body.operations[0];
  ASSERT_EQ(operation.arguments.size(), 1U);
  EXPECT_EQ(operation.arguments[0].name, "output_dtype");
  EXPECT_EQ(operation.opset, 17);
}

TEST(Protobuf, ReadsMetadataAndFunctions) {
  const std::string metadata = bytes_field(1, "about") + bytes_field(3, "author") + map_entry(100, "preset", "hift");
  const std::string optional = array_feature({2}, double_field(61, 2.5)) + integer_field(1000, 1);
  const std::string description = bytes_field(20, bytes_field(1, "b") + feature(2, "x", optional)) +
                                  bytes_field(21, "b") + bytes_field(100, metadata);
  const Program program =
      read_protobuf(model(description, relu_function(kVector, "x", "y", "a") + relu_function(kVector, "x", "y", "b")));
  EXPECT_EQ(program.default_function, 1);
  EXPECT_FALSE(program.functions[0].signature.inputs[0].optional);
  EXPECT_TRUE(program.functions[1].signature.inputs[0].optional);
  EXPECT_EQ(program.functions[1].signature.inputs[0].default_value, 2.5);
  EXPECT_EQ(program.metadata.description, "about");
  EXPECT_EQ(program.metadata.author, "author");
  EXPECT_EQ(program.metadata.user_defined[0].second, "hift");
}

TEST(Protobuf, ReadsImages) {
  const std::string ranges = bytes_field(31, size_range(1, 2, 64) + size_range(2, 3, -1));
  const std::string image = bytes_field(4, integer_field(1, 8) + integer_field(2, 6) + integer_field(3, 30) + ranges);
  const Feature input = input_of(tensor_type(kFp32, {1, 3, -1, -1}), image);
  EXPECT_EQ(input.kind, FeatureKind::Image);
  EXPECT_EQ(input.color, ColorLayout::Bgr);
  EXPECT_EQ(input.shape, (Dims{1, 3, 6, 8}));
  EXPECT_EQ(input.ranges[2].least, 3);
  EXPECT_EQ(input.ranges[3].most, 64);
  EXPECT_TRUE(refuses([&] { input_of(tensor_type(kFp32, {1, 1, 6, 8}), image); }, "image of 3 channels"));
}

TEST(Protobuf, AllowsOnlyShapesThatTheProgramDeclares) {
  const std::string ranged = array_feature({2, 3}, bytes_field(31, size_range(1, 1, 5) + size_range(1, 1, 5)));
  EXPECT_EQ(input_of(tensor_type(kFp32, {2, -1}), ranged).ranges[0].most, 2);
  EXPECT_EQ(input_of(tensor_type(kFp32, {2, -1}), ranged).ranges[1].most, 5);
  EXPECT_TRUE(input_of(tensor_type(kFp32, {2, 3}), ranged).ranges.empty());
  EXPECT_TRUE(refuses([&] { input_of(tensor_type(kFp32, {4, -1}), ranged); }, "the program declares [4, -1]"));
  const std::string listed = array_feature({2, 3}, bytes_field(21, bytes_field(1, packed_field(1, {1, 3}))));
  EXPECT_TRUE(refuses([&] { input_of(tensor_type(kFp32, {2, -1}), listed); }, "shape [1, 3]"));
  EXPECT_TRUE(refuses([] { read_protobuf(model(described_output("z"), relu_function(kVector))); }, "lists 'z'"));
}

TEST(Protobuf, ListsAnOutputOnceThoughItIsReturnedTwice) {
  const std::string body = function(function_input("x", kVector), returns("x") + returns("x"));
  EXPECT_EQ(read_protobuf(model(described_output("x") + described_output("x"), body)).functions[0].body.outputs.size(),
            1U);
}

TEST(Protobuf, ReadsIntegerClassLabels) {
  const std::string label = tensor_type(kInt64, {});
  const std::string items = bytes_field(1, immediate(label, 5, packed_field(1, {-7}))) +
                            bytes_field(1, immediate(label, 5, packed_field(1, {int64_t{1} << 40})));
  const std::string classes =
      bytes_field(2, bytes_field(2, bytes_field(1, label))) + bytes_field(3, bytes_field(3, items));
  const std::string dictionary = bytes_field(4, bytes_field(1, label) + bytes_field(2, tensor_type(kFp64, {})));
  const std::string block = op("classify", named_argument("probabilities", "x") + inline_argument("classes", classes) +
                                               op_output("label", label) + op_output("scores", dictionary)) +
                            returns("label") + returns("scores");
  const std::string description =
      described_output("scores", bytes_field(6, "")) + described_output("label", bytes_field(1, ""));
  const Function classifier =
      read_protobuf(model(description, function(function_input("x", kVector), block))).functions[0];
  EXPECT_EQ(classifier.signature.labels, (std::vector<std::string>{"-7", "1099511627776"}));
  EXPECT_TRUE(classifier.signature.labels_are_integers);
  EXPECT_EQ(classifier.signature.outputs[0].kind, FeatureKind::Probabilities);
  EXPECT_EQ(classifier.signature.outputs[1].kind, FeatureKind::Label);
  EXPECT_EQ(classifier.values[classifier.body.outputs[1]].dtype, DType::Int32);
}

TEST(Protobuf, RefusesOtherKindsAndNewerOpsetsByName) {
  constexpr ErrorKind kUnsupported = ErrorKind::Unsupported;
  EXPECT_TRUE(refuses([] { read_protobuf(model("", "", 500)); }, "old NeuralNetwork format", kUnsupported));
  EXPECT_TRUE(refuses([] { read_protobuf(model("", "", 402)); }, "treeEnsembleClassifier", kUnsupported));
  EXPECT_TRUE(refuses([] { read_protobuf(model("", "", 4000)); }, "convert_to=\"mlprogram\"", kUnsupported));
  EXPECT_TRUE(
      refuses([] { read_protobuf(model("", function("", "", "main", "CoreML10"))); }, "CoreML10", kUnsupported));
}

TEST(Protobuf, NamesWhatStandsInForAFile) {
  const std::pair<std::string, const char*> cases[] = {
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"},
      {"\n<!DOCTYPE html><title>404</title>", "HTML page"},
      {"", "empty"}};
  for (const auto& [bytes, cause] : cases) {
    EXPECT_TRUE(refuses([&] { read_protobuf(bytes); }, cause));
    EXPECT_TRUE(refuses([&] { read_text(bytes); }, cause));
  }
}

TEST(Protobuf, SaysThatACutFileIsCut) {
  const std::string whole = model(described_input("x", array_feature({2})), relu_function(kVector));
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_TRUE(refuses([&] { read_protobuf(whole.substr(0, size)); }, "Data/model.mlmodel: the file is cut")) << size;
  }
  // Lengths of 3 GiB and of 2^32 + 1, which 32-bit arithmetic would take for small ones.
  EXPECT_TRUE(refuses([] { read_protobuf("\x12\x80\x80\x80\x80\x0C"); }, "cut short"));
  EXPECT_TRUE(
      refuses([] { read_protobuf("\x12\x81\x80\x80\x80\x10x" + model("", relu_function(kVector))); }, "cut short"));
}

TEST(Protobuf, RaisesOnlyTypedErrorsOnDamage) {
  const std::string whole = model(described_input("x", array_feature({2})), relu_function(kVector));
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      read_protobuf(damaged);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace milrun::model_files
