#include "model/inputs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <stigmo/objects/detail/disk_file.hpp>

#include "model/model_files.hpp"

namespace stigmo::detail {
namespace {

/// Whether two paths are the same name in the same folder, whether or not a file has that name yet.
bool is_same_entry(const std::filesystem::path& one, const std::filesystem::path& other) {
  std::error_code ignored;
  if (one.filename() == other.filename() && equivalent(folder_of(one), folder_of(other), ignored))
    return true;
  // Where a file system ignores case, two different spellings may name the same entry.
  struct stat first{};
  struct stat second{};
  return lstat(one.c_str(), &first) == 0 && lstat(other.c_str(), &second) == 0 && first.st_nlink == 1 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

void add_files_under(const Setting& setting, ModelFiles& files, ProtectedFiles& protected_files) {
  for (const std::filesystem::path& file : files.read_for(setting))
    protected_files.add(file, "an input of the model");
  for (const Setting& child : setting.children) add_files_under(child, files, protected_files);
}

}  // namespace

std::vector<std::filesystem::path> with_link_targets(std::filesystem::path file) {
  constexpr std::size_t max_links = 40;  // as in Linux, which also ends a loop of links
  std::vector<std::filesystem::path> names{std::move(file)};
  for (std::error_code error; names.size() <= max_links;) {
    const std::filesystem::path target = read_symlink(names.back(), error);
    if (error) break;
    names.push_back(names.back().parent_path() / target);
  }
  return names;
}

void ProtectedFiles::add(const std::filesystem::path& file, const std::string& role) {
  if (file.empty()) return;
  for (const std::filesystem::path& name : with_link_targets(file)) roles_.emplace(name, role);
}

void ProtectedFiles::add_inputs_of(const ModelDescription& model) {
  add(model.source->file, "the model file");
  add_files_under(model.source->settings, *model.source->files, *this);
}

void ProtectedFiles::refuse_to_remove(const std::filesystem::path& folder) const {
  std::error_code ignored;
  const std::string inside = weakly_canonical(absolute(folder), ignored) / "";
  for (const auto& [file, role] : roles_) {
    if (inside.empty() || !(weakly_canonical(absolute(file), ignored) / "").native().starts_with(inside))
      continue;
    throw InputError{fmt::format("cannot write {}: {} is {}, and would be lost; write elsewhere, or move it",
                                 folder.string(), file.string(), role)};
  }
}

void ProtectedFiles::refuse_to_replace(const std::filesystem::path& output) const {
  for (const auto& [file, role] : roles_) {
    if (!is_same_entry(output, file)) continue;
    throw InputError{fmt::format("cannot write {}: it is {}, and would be lost; write elsewhere, or move it",
                                 output.string(), role)};
  }
}

}  // namespace stigmo::detail
