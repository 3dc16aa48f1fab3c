// Small files that ask for much. None may make loading or planning, which cannot pause, do that much.
#include "format/model_files.h"
#include "fuzz/allocation_limit.h"
#include "fuzz/exercise.h"
#include "support/test_model.h"

namespace milrun::test {
namespace {

constexpr ErrorKind kUnsupported = ErrorKind::Unsupported;

/// `line` for each number from 1 to `count`, with # as that number and ^ as the one before it.
std::string numbered(int count, std::string_view line) {
  std::string text;
  for (int i = 1; i <= count; ++i) {
    for (const char c : line) {
      text += c == '#' || c == '^' ? std::to_string(c == '#' ? i : i - 1) : std::string(1, c);
    }
  }
  return text;
}

size_t ops_left(TestModel& model) { return model.session().program().functions[0].body.operations.size(); }

/// The bytes that loading allocates, whether or not it frees them again.
uint64_t bytes_to_load(const std::string& snippet) {
  const fuzz::AllocationLimit limit(1 << 30);
  const TestModel model(snippet);
  return limit.total_bytes();
}

/// Reads a program whose weights are all zeros.
Session load_with_zeros(const std::string& statements, const std::string& outputs) {
  Program program = model_files::read_text(model_files::mil_text("fp32 x", statements, outputs));
  for (const Blob& blob : program.blobs) {
    blob.storage->allocate(blob.bytes);
    std::fill_n(blob.storage->data(), blob.bytes, 0);
  }
  return {std::move(program), Workers::serial()};
}

std::string weight(const std::string& type, int offset) {
  return join({type, "(BLOBFILE(path = string(\"@model_path/w\"), offset = uint64(", offset, ")))"});
}

TEST(Limits, FoldingStopsInAChainThatDoubles) {
  const std::string chain =
      "fp32[1] c0 = identity(x=[1.]);" + numbered(28, "fp32[?] c# = concat(values=(c^, c^), axis=0);");
  EXPECT_LT(bytes_to_load(chain + "-> (c28)"), 64 << 20);
}

TEST(Limits, LoadingDoesNotMakeLongRanges) {
  EXPECT_LT(bytes_to_load("int32[?] y = range_1d(start=0, end=200000000, step=1); -> (y)"), 1 << 20);
  EXPECT_LT(bytes_to_load("int32[?] y = one_hot(indices=3, one_hot_vector_size=200000000); -> (y)"), 1 << 20);
  EXPECT_LT(bytes_to_load(numbered(200, "int32[?] r# = range_1d(start=0, end=1000000, step=1);") + "-> (" +
                          numbered(199, "r#, ") + "r200)"),
            64 << 20);
  TestModel last("int32[?] r = range_1d(start=5, end=2200005, step=2); int32 y = reduce_max(x=r); -> (y)");
  EXPECT_TRUE(matches(last.run()[0], literal("[2200003]")));
}

TEST(Limits, MuchWorkOnConstantsIsLeftToTheRun) {
  // The pool counts as 10^9 operations, though it skips its padding.
  TestModel model(R"(fp32[1,1,1,1] p = max_pool(x=<1,1,1,1>[2], kernel_sizes=[1000000, 1000], pad_type="same");
                     int32[1] size = reshape(x=p, shape=[1]); fp32[?] y = fill(shape=size, value=7.); -> (y))");
  EXPECT_EQ(ops_left(model), 3U);
  EXPECT_TRUE(matches(model.run()[0], literal("[7., 7]")));
  EXPECT_EQ(model.session().cached_plans(), 2);
}

TEST(Limits, RefusesAnOpThatWouldRunForHours) {
  TestModel model(R"(fp32[?,?] a = fill(shape=[23000, 23000], value=1.); fp32[?,?] y = matmul(x=a, y=a); -> (y))");
  EXPECT_TRUE(fails_with(kUnsupported, "matmul 'y': it takes over", [&] { model.run(); }));
}

TEST(Limits, RefusesAPaletteThatExpandsOutOfProportion) {
  const std::string statement = "tensor<uint1, [?]> y = constexpr_lut_to_dense(vector_axis = int32(0), indices = " +
                                weight("tensor<uint1, [20000]>", 64) +
                                ", lut = " + weight("tensor<uint1, [1, 2, 20000]>", 128) + ");";
  EXPECT_TRUE(
      fails_with(kUnsupported, "'y': 7504 bytes of constants expand", [&] { load_with_zeros(statement, "y"); }));
}

TEST(Limits, RefusesOneWeightExpandedAgainAndAgain) {
  const std::string codes = "tensor<uint1, [65536]> w = const()[val = " + weight("tensor<uint1, [65536]>", 64) + "];";
  const std::string outputs = numbered(399, "y#, ") + "y400";
  const std::string sparse =
      "tensor<int8, [?]> y# = constexpr_sparse_to_dense(mask = w, nonzero_data = tensor<int8, [0]>([]));";
  const std::string scaled =
      "tensor<fp32, [?]> y# = constexpr_blockwise_shift_scale(data = w, scale = tensor<fp32, [1]>([#]));";
  for (const std::string& line : {sparse, scaled}) {
    EXPECT_TRUE(fails_with(kUnsupported, "256 elements a byte",
                           [&] { load_with_zeros(codes + numbered(400, line), outputs); }));
    EXPECT_EQ(load_with_zeros(codes + numbered(2, line), "y1, y2").program().functions[0].body.operations.size(), 0U);
  }
}

TEST(Limits, RefusesVeryLongLists) {
  const auto load = [](const std::string& snippet) { return [snippet] { const TestModel model(snippet); }; };
  EXPECT_TRUE(fails_with(kUnsupported, "65 arguments are over the limit of 64",
                         load("fp32 x; fp32 y = relu(" + numbered(64, "a#=x, ") + "x=x); -> (y)")));
  EXPECT_TRUE(
      fails_with(kUnsupported, "concat 'y': 16386 inputs and outputs",
                 load("fp32[1] x; fp32[?] y = concat(axis=0, values=(" + numbered(16383, "x, ") + "x)); -> (y)")));
  EXPECT_TRUE(
      fails_with(kUnsupported, "16385 inputs, outputs and states", load(numbered(16384, "fp32 x#;") + "-> (x1)")));
}

TEST(Limits, ALongProgramIsPlannedInPieces) {
  // Each pad is 243 copies.
  const std::string turn = R"(fp32[3,3,3,3,3] p# = pad(x=y^, pad=[1,1,1,1,1,1,1,1,1,1], mode="replicate");
                              fp32[1,1,1,1,1] m# = slice_by_size(x=p#, begin=[0,1,2,1,0], size=[1,1,1,1,1]);
                              fp32[1,1,1,1,1] y# = add(x=m#, y=1.);)";
  TestModel model("fp32[1,1,1,1,1] y0; " + numbered(70, turn) + "-> (y70)");
  EXPECT_TRUE(matches(model.run({{"y0", literal("<1,1,1,1,1>[5]")}})[0], literal("<1,1,1,1,1>[75]")));
  EXPECT_EQ(model.session().cached_plans(), 2);
}

TEST(Limits, ARunPausesAfterEachOpThatPlanningCarriesOut) {
  TestModel model(numbered(3, "list<fp32> l# = make_list(init_length=1000); int32 n# = list_length(ls=l#);") +
                  "-> (n1, n2, n3)");
  model.session().start({});
  int pauses = 0;
  while (!model.session().resume(2e7)) {
    ++pauses;
  }
  EXPECT_EQ(pauses, 5);
}

TEST(Limits, APipelineListsARepeatedOutputOnce) {
  using namespace model_files;
  const std::string stage = bytes_field(1, model("", relu_function(tensor_type(kFp32, {2}))));
  const std::string description =
      described_input("x", array_feature({2})) + described_output("y") + described_output("y");
  EXPECT_EQ(read_protobuf(model(description, stage, 202)).functions[0].signature.outputs.size(), 1U);
}

TEST(Limits, RefusesWeightsThatShareTheirData) {
  using model_files::raw;
  const auto record = [](uint64_t data_offset) {
    return raw<uint32_t>({0xDEADBEEF, 3}) + raw<uint64_t>({1000, data_offset, 0, 0, 0, 0, 0});
  };
  const auto read = [&](uint64_t second_offset) {
    const std::string type = "tensor<uint8, [1000]>";
    const std::string sum = "int32 y = add(x = " + weight(type, 64) + ", y = " + weight(type, 128) + ");";
    const std::string file = raw<uint32_t>({2, 2}) + std::string(56, 0) + record(192) + record(second_offset);
    return fuzz::read_weights(
        join({model_files::mil_text("", sum, "y"), fuzz::kFileBreak, file, std::string(2000, 1)}));
  };
  EXPECT_EQ(read(1192), fuzz::Outcome::Read);
  EXPECT_EQ(read(192), fuzz::Outcome::Unreadable);
}

}  // namespace
}  // namespace milrun::test
