#include "format/blob_reader.h"

#include <cstring>

#include "base/error.h"
#include "format/files.h"

namespace milrun {
namespace {

constexpr uint32_t kFormatVersion = 2;
constexpr uint32_t kRecordMark = 0xDEADBEEF;

// A record's type code is the position here, from 1.
constexpr DType kBlobTypes[] = {DType::Float16, DType::Float32, DType::UInt8, DType::Int8,  DType::BFloat16,
                                DType::Int16,   DType::UInt16,  DType::Int4,  DType::UInt1, DType::UInt2,
                                DType::UInt4,   DType::UInt3,   DType::UInt6, DType::Int32, DType::UInt32};

struct Header {
  uint32_t count;
  uint32_t version;
};

struct Record {
  uint32_t mark;
  uint32_t type;
  uint64_t bytes;
  uint64_t data_offset;
};

template <class T>
T read_as(const std::array<uint8_t, kBlobRecordBytes>& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

bool fits_in_blob(DType dtype) { return std::ranges::find(kBlobTypes, dtype) != std::end(kBlobTypes); }

BlobReader::BlobReader(std::vector<Blob>& blobs) {
  for (Blob& blob : blobs) {
    blobs_.push_back(&blob);
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): it compares what they point to
  std::sort(blobs_.begin(), blobs_.end(), [](const Blob* a, const Blob* b) {
    return a->file != b->file ? a->file < b->file : a->record_offset < b->record_offset;
  });
}

bool BlobReader::starts_file(size_t position) const {
  return position == 0 || blobs_[position - 1]->file != blobs_[position]->file;
}

uint64_t BlobReader::total_bytes() const {
  uint64_t total = 0;
  for (size_t position = 0; position < blobs_.size(); ++position) {
    total += (starts_file(position) ? 2 : 1) * kBlobRecordBytes + blobs_[position]->bytes;
  }
  return total;
}

ReadRequest BlobReader::request(Part part, uint64_t offset) {
  const Blob& blob = *blobs_[position_];
  requested_ = part;
  if (part == Part::Data) {
    return {blob.file, offset, blob.bytes, blob.storage->data()};
  }
  return {blob.file, offset, record_.size(), record_.data()};
}

void BlobReader::check_header() const {
  reject_stand_in({reinterpret_cast<const char*>(record_.data()), record_.size()});
  const uint32_t version = read_as<Header>(record_).version;
  require(version == kFormatVersion, "this is not an ML Program's weight file: its version is ", version, ", not ",
          kFormatVersion);
}

uint64_t BlobReader::check_record() const {
  const Blob& blob = *blobs_[position_];
  const auto record = read_as<Record>(record_);
  const auto require_match = [&](bool matches, const auto&... problem) {
    require(matches, "the file is damaged or belongs to another model: at offset ", blob.record_offset, " ",
            problem...);
  };
  require_match(record.mark == kRecordMark, "there is no weight");
  const bool is_known = record.type >= 1 && record.type <= std::size(kBlobTypes);
  require_match(is_known && kBlobTypes[record.type - 1] == blob.dtype, "the weight's type is ",
                is_known ? dtype_name(kBlobTypes[record.type - 1]) : "unknown", ", not ", dtype_name(blob.dtype));
  require_match(record.bytes == blob.bytes, "the weight has ", record.bytes, " bytes, not ", blob.bytes);
  require_match(record.data_offset >= blob.record_offset + kBlobRecordBytes && record.data_offset < kLargestWeightFile,
                "the weight's data is out of place");
  return record.data_offset;
}

/// Records that shared their data would let a small file fill any amount of memory.
void BlobReader::count_data(uint64_t offset) {
  const uint64_t bytes = blobs_[position_]->bytes;
  file_bytes_ = (starts_file(position_) ? 0 : file_bytes_) + bytes;
  file_end_ = std::max(starts_file(position_) ? 0 : file_end_, offset + bytes);
  require(file_bytes_ <= file_end_, "the file is damaged: its weights overlap");
}

std::optional<ReadRequest> BlobReader::next() {
  if (requested_ == Part::Header) {
    reading_file(blobs_[position_]->file, [&] { check_header(); });
    return request(Part::Record, blobs_[position_]->record_offset);
  }
  if (requested_ == Part::Record) {
    const Blob& blob = *blobs_[position_];
    uint64_t data_offset = 0;
    reading_file(blob.file, [&] {
      data_offset = check_record();
      count_data(data_offset);
      blob.storage->allocate(blob.bytes);
    });
    if (blob.bytes > 0) {
      return request(Part::Data, data_offset);
    }
  }
  position_ += requested_ == Part::None ? 0 : 1;
  requested_ = Part::None;
  if (position_ == blobs_.size()) {
    return std::nullopt;
  }
  return starts_file(position_) ? request(Part::Header, 0) : request(Part::Record, blobs_[position_]->record_offset);
}

}  // namespace milrun
