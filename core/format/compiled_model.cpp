// coremldata.bin is undocumented. It holds a u32 model kind; at 0x1C a string; 32 bytes; a string that is the
// ModelDescription protobuf; and then, for a pipeline, a u64 count of stages. A string is a u64 length and the bytes.
#include <cstring>

#include "base/error.h"
#include "format/files.h"
#include "format/function_builder.h"
#include "format/interface.h"
#include "format/mil.h"
#include "format/model_kind.h"
#include "format/pipeline.h"
#include "format/readers.h"

namespace milrun {
namespace {

struct CoremlData {
  Description description;
  int stages = 0;
};

std::string_view take_bytes(std::string_view& rest, uint64_t count) {
  require(count <= rest.size(), "the file is cut short or damaged");
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

uint64_t take_number(std::string_view& rest, size_t bytes = sizeof(uint64_t)) {
  uint64_t number = 0;
  std::memcpy(&number, take_bytes(rest, bytes).data(), bytes);
  return number;
}

/// `mil_path` is that of the model.mil beside it.
CoremlData read_coremldata(std::string_view mil_path, std::string_view rest) {
  CoremlData data;
  if (rest.empty()) {
    return data;
  }
  reading_file(join({mil_path.substr(0, mil_path.rfind('/') + 1), "coremldata.bin"}), [&] {
    reject_stand_in(rest);
    const auto kind = static_cast<int64_t>(take_number(rest, sizeof(uint32_t)));
    if (kind != kMlProgram && !is_pipeline(kind)) {
      refuse_model_kind(kind);
    }
    take_bytes(rest, 0x1C - sizeof(uint32_t));
    take_bytes(rest, take_number(rest));
    take_bytes(rest, 32);
    data.description = read_description(take_bytes(rest, take_number(rest)));
    if (is_pipeline(kind)) {
      const uint64_t stages = take_number(rest);
      require(stages > 0, "a pipeline has no stages");
      check_stage_count(stages);
      data.stages = static_cast<int>(stages);
    }
  });
  return data;
}

/// All but the blobs. A pipeline takes its stages from the front of `rest`.
Program read_folder(std::string_view path, std::string_view mil_text, std::string_view coremldata,
                    std::span<const CompiledFolder>& rest, BlobList& blobs, int depth) {
  check_nesting(depth, "pipelines");
  CoremlData data = read_coremldata(path, coremldata);
  std::vector<Function> stages;
  for (int i = 0; i < data.stages; ++i) {
    require(!rest.empty(), "the compiled pipeline lacks its folder model", i);
    const CompiledFolder& folder = rest.front();
    rest = rest.subspan(1);
    Program stage = read_folder(folder.path, folder.mil_text, folder.coremldata, rest, blobs, depth + 1);
    stages.push_back(std::move(stage.functions[stage.default_function]));
  }
  Program program;
  if (data.stages > 0) {
    program.functions.push_back(join_stages(std::move(stages), data.description.signature));
  } else {
    reading_file(path, [&] {
      reject_stand_in(mil_text);
      program.functions = read_mil_text(path, mil_text, blobs);
      program.default_function = apply_description(program.functions, data.description);
    });
  }
  program.metadata = std::move(data.description.metadata);
  return program;
}

Program read_root(std::string_view path, std::string_view mil_text, std::string_view coremldata,
                  std::span<const CompiledFolder> stages) {
  BlobList blobs;
  Program program = read_folder(path, mil_text, coremldata, stages, blobs, 0);
  program.blobs = blobs.take();
  return program;
}

}  // namespace

Program read_compiled_model(std::string_view path, std::string_view mil_text, std::string_view coremldata) {
  return read_root(path, mil_text, coremldata, {});
}

int count_compiled_stages(std::string_view path, std::string_view coremldata) {
  return read_coremldata(path, coremldata).stages;
}

Program read_compiled_pipeline(std::span<const CompiledFolder> folders) {
  require(!folders.empty(), "a compiled model has no folders");
  return read_root(folders[0].path, folders[0].mil_text, folders[0].coremldata, folders.subspan(1));
}

}  // namespace milrun
