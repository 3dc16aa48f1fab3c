#pragma once

#include <string_view>

#include "ir/program.h"

namespace milrun {

// `path` is the file's place under the model's root folder. Errors name it, and `@model_path` is its folder.
// The program's blobs are listed but not yet read: see BlobReader.

/// Reads a .mlpackage's or bare .mlmodel's protobuf.
Program read_model_protobuf(std::string_view path, std::string_view bytes);

/// Reads a .mlmodelc's model.mil. `coremldata` holds its coremldata.bin, or is empty if there is none.
Program read_compiled_model(std::string_view path, std::string_view mil_text, std::string_view coremldata);

}  // namespace milrun
