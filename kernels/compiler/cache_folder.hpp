// The user's cache of compiled rules. What lies in it is run, so nobody else may be able to write there.
// Files appear by rename, so any number of processes can share it. Everything here throws std::runtime_error.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace stigmo::detail {

/// Makes the folder if need be. Its path is canonical.
std::filesystem::path cache_folder();

/// 128 bits of xxHash, in hexadecimal.
std::string content_hash(std::string_view bytes);

/// Has `make` write a file under another name, and then gives it this one.
void publish_as(const std::filesystem::path& path,
                const std::function<void(const std::filesystem::path&)>& make);

/// The bytes with their hash after them, by which read_sealed knows that the file is whole. The loader of
/// shared libraries ignores what follows a library.
std::string sealed(const std::string& bytes);
/// None if the file is missing, damaged or another user's.
std::optional<std::string> read_sealed(const std::filesystem::path& path);

}  // namespace stigmo::detail
