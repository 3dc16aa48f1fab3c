#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace milrun {

/// Throws if a file's first bytes show that it stands in for the real one: a Git LFS pointer, a web page or a zip.
void reject_stand_in(std::string_view first_bytes);

/// Runs `read`, and puts the file's path in front of any error.
void reading_file(std::string_view path, const std::function<void()>& read);

/// Turns a weight path, as the file at `model_path` gives it, into a normalised one from the model's root folder.
/// Throws if it leaves that folder.
std::string resolve_weight_path(std::string_view model_path, std::string_view weight_path);

}  // namespace milrun
