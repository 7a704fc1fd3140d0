#include "cache_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

#include "pack.hpp"
#include "subprocess.hpp"

namespace stigmo::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view draft_infix = ".draft-";

bool is_private(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Creates the folder and its missing parents with mode 0700, even under a permissive umask.
void make_private_folders(const fs::path& folder) {
  std::error_code ignored;
  if (exists(folder, ignored)) return;
  make_private_folders(folder.parent_path());
  mkdir(folder.c_str(), 0700);
}

/// Removes drafts older than a day. No compiler takes that long, so their writers have been killed.
void remove_abandoned_drafts(const fs::path& folder) {
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::days{1};
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, ignored}) {
    const bool is_draft = entry.path().filename().string().find(draft_infix) != std::string::npos;
    if (is_draft && entry.last_write_time(ignored) < yesterday) fs::remove_all(entry, ignored);
  }
}

}  // namespace

fs::path cache_folder() {
  std::vector<fs::path> choices;
  if (const fs::path chosen = environment_variable("STIGMO_CACHE"); !chosen.empty()) {
    choices = {fs::absolute(chosen)};
  } else {
    const fs::path home = environment_variable("HOME");
    for (const fs::path& base : {fs::path{environment_variable("XDG_CACHE_HOME")}, home / ".cache"}) {
      if (base.is_absolute()) choices.push_back(base / "stigmo");
    }
    choices.push_back(fs::absolute(fs::temp_directory_path()) / ("stigmo-" + std::to_string(geteuid())));
  }
  for (const fs::path& folder : choices) {
    make_private_folders(folder);
    if (is_private(folder) && is_directory(folder) && access(folder.c_str(), W_OK) == 0)
      return canonical(folder);
  }
  throw std::runtime_error{
      "cannot keep compiled rules in " + choices[0].string() +
      ": set STIGMO_CACHE to a folder that is yours, and that neither its group nor others "
      "can write"};
}

std::string content_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  char text[33];
  std::snprintf(text, sizeof text, "%016lx%016lx", hash.high64, hash.low64);
  return text;
}

void with_draft(const fs::path& path, const std::function<void(const fs::path&)>& use) {
  make_private_folders(path.parent_path());
  remove_abandoned_drafts(path.parent_path());
  // The draft has a folder of its own, for the compiler's other files and to keep them from other users.
  const fs::path draft_folder = path.string().append(draft_infix) + std::to_string(std::random_device{}());
  make_private_folders(draft_folder);
  std::error_code ignored;
  try {
    use(draft_folder / path.filename());
  } catch (...) {
    fs::remove_all(draft_folder, ignored);
    throw;
  }
  fs::remove_all(draft_folder, ignored);
}

void publish_as(const fs::path& path, const std::function<void(const fs::path&)>& make) {
  with_draft(path, [&](const fs::path& draft) {
    make(draft);
    fs::permissions(draft, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove);
    fs::rename(draft, path);
  });
}

std::string with_checksum(const std::string& bytes) { return bytes + content_hash(bytes); }

std::optional<std::string> read_verified(const fs::path& path) {
  if (!is_private(path)) return std::nullopt;
  const std::string file = read_file(path);
  std::string bytes = file.substr(0, file.size() - std::min(file.size(), content_hash("").size()));
  if (with_checksum(bytes) != file) return std::nullopt;
  return bytes;
}

}  // namespace stigmo::detail
