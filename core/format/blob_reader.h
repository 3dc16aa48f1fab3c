#pragma once

#include <array>
#include <optional>

#include "ir/program.h"

namespace milrun {

/// Asks the host to put `bytes` bytes from `offset` of `file` at `destination`.
struct ReadRequest {
  std::string_view file;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint8_t* destination = nullptr;
};

/// Fills a program's blobs without doing any I/O itself. Requests go file by file, in ascending order in any file
/// that Apple's tools wrote, so a host can serve them from one stream, straight into their final memory.
class BlobReader {
 public:
  /// `blobs` must outlive the reader.
  explicit BlobReader(std::vector<Blob>& blobs);

  /// The sum of all requests' sizes, for progress.
  uint64_t total_bytes() const;
  /// Checks what the last request brought and makes the next. Nothing once all is read.
  std::optional<ReadRequest> next();

 private:
  std::vector<Blob>& blobs_;
};

}  // namespace milrun
