#include "format/blob_reader.h"

#include <cstring>

#include "format/model_files.h"

namespace milrun::model_files {
namespace {

std::string padded(std::string bytes) { return bytes.append(round_up<size_t>(bytes.size(), 64) - bytes.size(), 0); }

std::string record(uint32_t type, uint64_t offset, const std::string& data) {
  return padded(raw<uint32_t>({0xDEADBEEF, type}) + raw<uint64_t>({data.size(), offset + 64})) + padded(data);
}

const std::string kWeights =
    padded(raw<uint32_t>({2, 2})) + record(2, 64, raw<float>({1, 2})) + record(12, 192, "\xD1\x01");

std::string weight(const std::string& name, const std::string& type, int64_t offset,
                   const std::string& path = "@model_path/weights/weight.bin") {
  return join({type, " ", name, " = const()[val = ", type, "(BLOBFILE(path = string(\"", path, "\"), offset = uint64(",
               offset, ")))];"});
}

Program with_weights(const std::string& statements) { return read_text(mil_text("fp32 x", statements, "x")); }

/// Returns the offsets that were asked for.
std::vector<uint64_t> serve(Program& program, const std::string& file) {
  BlobReader reader(program.blobs);
  std::vector<uint64_t> offsets;
  uint64_t total = 0;
  while (const std::optional<ReadRequest> request = reader.next()) {
    std::memcpy(request->destination, &file.at(request->offset), request->bytes);
    offsets.push_back(request->offset);
    total += request->bytes;
  }
  EXPECT_EQ(total, reader.total_bytes());
  EXPECT_FALSE(reader.next());
  return offsets;
}

TEST(BlobReader, ReadsEachRecordOnceAndInOrder) {
  Program program = with_weights(weight("a", "tensor<uint3, [3]>", 192) + weight("b", "tensor<fp32, [2]>", 64) +
                                 weight("c", "tensor<fp32, [2, 1]>", 64, "@model_path/./x/../weights//weight.bin"));
  EXPECT_EQ(serve(program, kWeights), (std::vector<uint64_t>{0, 64, 128, 192, 256}));
  const Function& function = program.functions[0];
  EXPECT_EQ(ints_of(*value_named(function, "a").constant), (std::vector{1, 2, 7}));
  EXPECT_EQ(floats_of(*value_named(function, "b").constant), (std::vector<float>{1, 2}));
  EXPECT_EQ(value_named(function, "b").constant->codes, value_named(function, "c").constant->codes);
}

TEST(BlobReader, RefusesRecordsThatDoNotMatch) {
  const auto read = [](const std::string& type, int offset, const std::string& file) {
    return [=] {
      Program program = with_weights(weight("a", type, offset));
      serve(program, file);
    };
  };
  EXPECT_TRUE(refuses(read("tensor<fp32, [3]>", 64, kWeights), "8 bytes, not 12"));
  EXPECT_TRUE(refuses(read("tensor<int32, [2]>", 64, kWeights), "type is fp32, not int32"));
  EXPECT_TRUE(refuses(read("tensor<fp32, [2]>", 128, kWeights), "at offset 128 there is no weight"));
  EXPECT_TRUE(refuses(read("fp32", 64, padded("version https://git-lfs.github.com/spec/v1")),
                      "weights/weight.bin: this is a Git LFS pointer"));
  EXPECT_TRUE(refuses(read("fp32", 64, padded("<html>")), "HTML page"));
  EXPECT_TRUE(refuses(read("fp32", 64, padded(raw<uint32_t>({2, 1}))), "version is 1"));
  EXPECT_TRUE(refuses([] { with_weights(weight("a", "fp32", 64) + weight("b", "tensor<fp32, [2]>", 64)); }, "share"));
}

TEST(BlobReader, KeepsOffsetsPastFourGigabytes) {
  EXPECT_EQ(with_weights(weight("a", "fp32", int64_t{5} << 30)).blobs[0].record_offset, uint64_t{5} << 30);
}

TEST(WeightPaths, StayInsideTheModel) {
  const auto resolved = [](const std::string& path) {
    const std::string block = const_op("c", tensor_type(kFp32, {}), blob_value(tensor_type(kFp32, {}), path, 64));
    return read_protobuf(model("", function("", block))).blobs[0].file;
  };
  EXPECT_EQ(resolved("@model_path/weights/w.bin"), "Data/weights/w.bin");
  EXPECT_EQ(resolved("@model_path/../w.bin"), "w.bin");
  for (const char* path : {"@model_path/../../w.bin", "/w.bin", "@model_path/a\\..\\w", "C:w.bin", "../../Data/w"}) {
    EXPECT_TRUE(refuses([&] { resolved(path); }, "outside the model's folder")) << path;
  }
}

}  // namespace
}  // namespace milrun::model_files
