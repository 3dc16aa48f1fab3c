#include <cmath>

#include "format/model_files.h"

namespace milrun::model_files {
namespace {

Constant literal(const std::string& type, const std::string& elements) {
  const Program program =
      read_text(mil_text("fp32 x", type + " c = const()[val = " + type + "(" + elements + ")];", "x"));
  return *value_named(program.functions[0], "c").constant;
}

testing::AssertionResult refuses_body(const std::string& statements, std::string_view part,
                                      ErrorKind kind = ErrorKind::InvalidModel) {
  return refuses([&] { read_text(mil_text("fp32 x", statements, "x")); }, part, kind);
}

const std::string kLoop = R"mil(program(1.0)
[buildInfo = dict<tensor<string, []>, tensor<string, []>>({{"tricky", "]) \" }"}})]
{
    func main<ios16>(state<tensor<fp16, [2]>> cache, tensor<fp32, [?, 3]> input) {
        tensor<int32, []> offset = const()[name = tensor<string, []>("other"), val = tensor<int32, []>(-4)];
        tensor<fp32, [?, 3]> a@0, tensor<int32, []> tensor = while_loop(loop_vars = (input, offset))[extra = tuple<bool>((true))]
            (tensor<fp32, [?, 3]> v, tensor<int32, []> i) {
                tensor<bool, []> go = less(x = i, y = tensor<int32, []>(0));
            } -> (go)
            (tensor<fp32, [?, 3]> v, tensor<int32, []> i) {
                tensor<int32, []> offset = sub(x = i, y = offset);
            } -> (v, offset);
        write_state(data = offset, input = cache);
    } -> (a@0, tensor);
})mil";

TEST(MilText, ReadsBlocksStatesAndInlineValues) {
  const Function function = read_text(kLoop).functions[0];
  ASSERT_EQ(function.body.operations.size(), 2U);
  const Operation& loop = function.body.operations[0];
  EXPECT_EQ(loop.name, "a@0");
  EXPECT_EQ(loop.opset, 16);
  EXPECT_EQ(loop.find("loop_vars")->values.size(), 2U);
  ASSERT_EQ(loop.blocks.size(), 2U);
  EXPECT_EQ(ints_of(*argument_of(function, loop.blocks[0].operations[0], "y").constant), std::vector{0});
  EXPECT_NE(loop.blocks[0].inputs, loop.blocks[1].inputs);

  const Operation& inner = loop.blocks[1].operations[0];
  EXPECT_EQ(loop.blocks[1].outputs[1], inner.outputs[0]);
  EXPECT_EQ(ints_of(*argument_of(function, inner, "y").constant), std::vector{-4});
  EXPECT_EQ(ints_of(*argument_of(function, function.body.operations[1], "data").constant), std::vector{-4});

  EXPECT_EQ(function.values[function.body.inputs[0]].name, "input");
  EXPECT_EQ(function.values[function.body.inputs[1]].kind, ValueKind::State);
  EXPECT_EQ(function.signature.states[0].shape, Dims{2});
  EXPECT_EQ(function.signature.outputs[1].shape, Dims{1});
}

TEST(MilText, TakesAByteOrderMarkAndCrlf) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : kLoop) {
    text += c == '\n' ? "\r\n" : std::string(1, c);
  }
  EXPECT_EQ(read_text(text).functions[0].body.operations.size(), 2U);
}

TEST(MilText, SaysThatACutFileIsCut) {
  for (size_t size = 1; size < kLoop.size(); ++size) {
    EXPECT_TRUE(refuses([&] { read_text(kLoop.substr(0, size)); }, "cut short")) << size;
  }
}

TEST(MilText, PacksLiteralsAtTheirWidth) {
  const Constant halves = literal("tensor<fp16, [2, 2]>", "[[0x1.8p+1, -inf], [0x1p-24, 0.5]]");
  EXPECT_EQ(halves.codes->size(), 8U);
  EXPECT_EQ(floats_of(halves), (std::vector<float>{3, -INFINITY, 0x1p-24F, 0.5}));
  EXPECT_EQ(floats_of(literal("fp32", "0x1p-149")), std::vector{0x1p-149F});
  EXPECT_TRUE(std::isnan(floats_of(literal("fp16", "nan"))[0]));
  EXPECT_EQ(ints_of(literal("tensor<bool, [2]>", "[true, false]")), (std::vector{1, 0}));
  EXPECT_EQ(literal("tensor<int32, [0]>", "[]").codes->size(), 0U);
  EXPECT_EQ(literal("string", R"("a\"b\\")").strings[0], "a\"b\\");

  const auto bytes = [](const Constant& c) { return std::vector(c.codes->data(), c.codes->data() + c.codes->size()); };
  EXPECT_EQ(bytes(literal("tensor<uint3, [3]>", "[1, 2, 7]")), (std::vector<uint8_t>{0xD1, 0x01}));
  EXPECT_EQ(bytes(literal("tensor<int4, [3]>", "[-1, 2, -8]")), (std::vector<uint8_t>{0x2F, 0x08}));
}

TEST(MilText, RefusesLiteralsThatDoNotMatchTheirType) {
  EXPECT_TRUE(refuses([] { literal("tensor<fp32, [1000000000]>", "[1, 2]"); }, "holds 2 elements"));
  EXPECT_TRUE(refuses([] { literal("int8", "128"); }, "does not fit in int8"));
  EXPECT_TRUE(refuses([] { literal("int32", "1.5"); }, "'1.5'"));
  EXPECT_TRUE(refuses([] { literal("tensor<fp32, [?]>", "[1]"); }, "not fixed"));
  EXPECT_TRUE(refuses_body("fp32 c = const()[val = int32(1)];", "declared as fp32"));
}

TEST(MilText, RefusesNamesThatAreOutOfScope) {
  EXPECT_TRUE(refuses_body("fp32 y = relu(x = y);", "model.mil: line 4: 'y' is used but not defined"));
  EXPECT_TRUE(refuses_body("fp32 x = relu(x = x);", "'x' is defined twice"));
  EXPECT_TRUE(refuses_body("fp32 y = cond(pred = x) () { fp32 z = relu(x = x); } -> (z); fp32 w = relu(x = z);",
                           "'z' is used but not defined"));
}

TEST(MilText, KeepsItsLimits) {
  constexpr ErrorKind kUnsupported = ErrorKind::Unsupported;
  EXPECT_TRUE(refuses_body("tensor<fp32, [1, 1, 1, 1, 1, 1, 1, 1, 1]> y = relu(x = x);", "8 axes", kUnsupported));
  EXPECT_TRUE(refuses_body("tensor<fp32, [4294967297]> y = relu(x = x);", "over the limit", kUnsupported));
  EXPECT_TRUE(refuses([] { literal("fp32", std::string(100000, '[')); }, "literals nest", kUnsupported));
  std::string blocks;
  std::string types;
  for (int i = 0; i < 10000; ++i) {
    blocks += "cond() () { ";
    types += "list<";
  }
  EXPECT_TRUE(refuses_body(blocks, "blocks nest", kUnsupported));
  EXPECT_TRUE(refuses_body(types, "types nest", kUnsupported));
  EXPECT_TRUE(refuses([] { read_text("program(1.3) { func main<ios27>() {} -> (); }"); }, "ios27", kUnsupported));
}

TEST(MilText, TakesFlexibleShapesFromTheFunction) {
  const std::string attribute = R"([FlexibleShapeInformation = tuple<tuple<string, dict<string, tensor<int32, [?]>>>>(
      (("DefaultShapes", {{"a", [1, 4]}, {"b", [2]}}), ("RangeDims", {{"a", [[1, 9], [0, -1]]}}),
       ("EnumeratedShapes", {{"f0", {{"b", [5]}}}, {"0a", {{"b", [2]}}}})))])";
  const std::string inputs = "tensor<fp32, [1, ?]> a, tensor<int32, [?]> b, tensor<fp32, [?, 2]> c";
  const Signature signature = read_text(mil_text(inputs, "", "a", attribute)).functions[0].signature;
  EXPECT_EQ(signature.inputs[0].shape, (Dims{1, 4}));
  EXPECT_EQ(signature.inputs[0].ranges[0].most, 1);
  EXPECT_EQ(signature.inputs[0].ranges[1].most, kUnknownSize);
  EXPECT_EQ(signature.inputs[1].listed_shapes, (std::vector<Dims>{{5}, {2}}));
  EXPECT_NO_THROW(check_input_shape(signature.inputs[2], {70, 2}));
  EXPECT_THROW(check_input_shape(signature.inputs[2], {70, 3}), Error);
}

TEST(MilText, TakesOrderFromCoremldata) {
  const std::string description = described_input("b", array_feature({2})) + described_input("a", array_feature({1}));
  const Function function =
      read_text(mil_text("fp32 a, tensor<fp16, [2]> b", "", "a"), coremldata(description)).functions[0];
  EXPECT_EQ(function.signature.inputs[0].name, "b");
  EXPECT_EQ(function.signature.inputs[0].dtype, DType::Float16);
  EXPECT_EQ(function.signature.inputs[1].shape, Dims{1});
  EXPECT_EQ(function.values[function.body.inputs[1]].shape, Dims());
}

TEST(MilText, NamesAFaultyCoremldata) {
  const std::string text = mil_text("fp32 a", "", "a");
  EXPECT_TRUE(refuses([&] { read_text(text, coremldata("").substr(0, 50)); }, "coremldata.bin: the file is cut"));
  EXPECT_TRUE(refuses([&] { read_text("", coremldata("", 500)); }, "old NeuralNetwork", ErrorKind::Unsupported));
}

TEST(MilText, ReadsAClassifier) {
  const std::string classify = R"(string label, dict<string, fp64> scores = classify(
      classes = list<string, 2>(["cat", "dog"]), probabilities = p);)";
  const Signature signature =
      read_text(mil_text("tensor<fp32, [2]> p", classify, "label, scores")).functions[0].signature;
  EXPECT_EQ(signature.labels, (std::vector<std::string>{"cat", "dog"}));
  EXPECT_EQ(signature.outputs[0].kind, FeatureKind::Label);
  EXPECT_EQ(signature.outputs[1].kind, FeatureKind::Probabilities);
}

}  // namespace
}  // namespace milrun::model_files
