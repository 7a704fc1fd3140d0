// Which files a model has read.
#include <fmt/format.h>

#include <climits>
#include <stigmo/objects/detail/rule_files.hpp>

#include "model/describe.hpp"

namespace stigmo::detail {

void ModelFiles::check_file_name(const std::string& name) {
  if (name.size() < PATH_MAX) return;
  throw InputError{
      fmt::format("{} is too long for a file's name, with {} bytes", excerpt(name), name.size())};
}

void ModelFiles::note_read(const Key& key, bool is_rule) {
  std::vector<std::filesystem::path>& files = read_[{key.is_override(), key.text()}];
  const std::filesystem::path found = find(key);
  for (std::filesystem::path& file : is_rule ? files_of_rule(found) : std::vector{found})
    files.push_back(std::move(file));
}

std::vector<std::filesystem::path> ModelFiles::read_for(const Setting& setting) {
  const auto* const text = std::get_if<std::string>(&setting.value);
  if (text == nullptr) return {};
  const std::lock_guard lock{mutex_};
  const auto found = read_.find({setting.is_override, *text});
  return found == read_.end() ? std::vector<std::filesystem::path>{} : found->second;
}

ModelSource read_model_source(const std::filesystem::path& file) {
  ModelFiles::check_file_name(file);
  return {read_settings(file), std::make_shared<ModelFiles>(file), absolute(file)};
}

}  // namespace stigmo::detail
