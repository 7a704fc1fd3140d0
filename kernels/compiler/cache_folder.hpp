// The user's cache of compiled rules. Its files are executed, so no other user may be able to write there.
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

/// Calls `use` with a temporary name for `path`, and then removes whatever has that name.
void with_draft(const std::filesystem::path& path,
                const std::function<void(const std::filesystem::path&)>& use);

/// Calls `make` to write a file under a temporary name, and then renames the file to `path`.
void publish_as(const std::filesystem::path& path,
                const std::function<void(const std::filesystem::path&)>& make);

/// Appends the hash of the bytes, which read_verified checks. The loader of shared libraries ignores it.
std::string with_checksum(const std::string& bytes);
/// Returns nullopt if the file is missing, damaged, another user's, or writable by others.
std::optional<std::string> read_verified(const std::filesystem::path& path);

}  // namespace stigmo::detail
