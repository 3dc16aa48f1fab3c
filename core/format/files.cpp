#include "format/files.h"

#include <protozero/exception.hpp>
#include <vector>

#include "base/error.h"

namespace milrun {
namespace {

constexpr size_t kLongestPath = 1024;

bool starts_with_any_case(std::string_view text, std::string_view lower_case) {
  return text.size() >= lower_case.size() &&
         std::equal(lower_case.begin(), lower_case.end(), text.begin(),
                    [](char lower, char c) { return lower == (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c); });
}

}  // namespace

void reject_stand_in(std::string_view first_bytes) {
  require(!first_bytes.empty(), "the file is empty");
  require(!first_bytes.starts_with("PK\x03\x04"), "this is a zip archive, not the model's file");
  first_bytes.remove_prefix(std::min(first_bytes.find_first_not_of("\xEF\xBB\xBF \t\r\n"), first_bytes.size()));
  require(!first_bytes.starts_with("version https://git-lfs"),
          "this is a Git LFS pointer, not the file itself; fetch the file with `git lfs pull`");
  for (const std::string_view tag : {"<!doctype", "<html", "<head", "<body", "<?xml"}) {
    require(!starts_with_any_case(first_bytes, tag),
            "this is an HTML page, not the model's file; the download probably failed");
  }
}

void reading_file(std::string_view path, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    fail(error.kind(), path, ": ", error.what());
  } catch (const protozero::end_of_buffer_exception&) {
    fail(ErrorKind::InvalidModel, path, ": the file is cut short or damaged: a protobuf field runs past its end");
  } catch (const protozero::exception&) {
    fail(ErrorKind::InvalidModel, path, ": the file is damaged or is no Core ML model: it is not valid protobuf");
  }
}

std::string resolve_weight_path(std::string_view model_path, std::string_view weight_path) {
  constexpr std::string_view kModelFolder = "@model_path/";
  require(weight_path.size() <= kLongestPath, "a weight path is longer than ", kLongestPath, " bytes");
  const auto require_inside = [&](bool inside) {
    require(inside, "weight path '", weight_path, "' is outside the model's folder");
  };
  // A backslash separates folders on Windows, and a colon starts a drive or a URL.
  require_inside(!weight_path.starts_with('/') &&
                 weight_path.find_first_of(std::string_view("\\:\0", 3)) == std::string_view::npos);
  const std::string joined =
      join({model_path.substr(0, model_path.rfind('/') + 1),
            weight_path.substr(weight_path.starts_with(kModelFolder) ? kModelFolder.size() : 0)});
  std::vector<std::string_view> parts;
  for (std::string_view rest = joined; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    if (part == "..") {
      require_inside(!parts.empty());
      parts.pop_back();
    } else if (!part.empty() && part != ".") {
      parts.push_back(part);
    }
  }
  require(!parts.empty(), "weight path '", weight_path, "' names no file");
  std::string resolved;
  for (const std::string_view part : parts) {
    resolved += resolved.empty() ? "" : "/";
    resolved += part;
  }
  return resolved;
}

}  // namespace milrun
