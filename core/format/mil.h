// The two forms of a MIL program. Each gives functions without signatures: see interface.h.
#pragma once

#include "format/constants.h"

namespace milrun {

/// `path` is the place of the file that holds the program. What FlexibleShapeInformation says of a function's inputs
/// is left in its signature.
std::vector<Function> read_mil_text(std::string_view path, std::string_view text, BlobList& blobs);

std::vector<Function> read_mil_protobuf(std::string_view path, std::string_view program, BlobList& blobs);

}  // namespace milrun
