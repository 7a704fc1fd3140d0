#include "model/model_files.hpp"

#include <fmt/format.h>

#include <climits>
#include <stigmo/engine/detail/log.hpp>

namespace stigmo::detail {
namespace {

/// Later messages would quote such a name in full.
void check_file_name(const std::string& name) {
  if (name.size() < PATH_MAX) return;
  throw InputError{
      fmt::format("{} is too long for a file's name, with {} bytes", excerpt(name), name.size())};
}

}  // namespace

ModelFiles::ModelFiles(const std::filesystem::path& model_file)
    : folder_{absolute(model_file).parent_path()} {}

std::filesystem::path ModelFiles::find(const Key& key) const {
  check_file_name(key.text());
  const std::filesystem::path written = key.text();
  if (written.empty()) throw InputError{"the file's name is empty"};
  std::filesystem::path beside_model = folder_ / written;
  std::error_code ignored;
  if (written.is_absolute() || !key.is_override() || !exists(written, ignored)) return beside_model;
  if (exists(beside_model, ignored) && !equivalent(written, beside_model, ignored)) {
    throw InputError{fmt::format("it is unclear whether {} or {} is meant; give the whole path",
                                 absolute(written).string(), beside_model.string())};
  }
  return absolute(written);
}

std::vector<std::filesystem::path> ModelFiles::read_for(const Setting& setting) {
  const auto* const text = std::get_if<std::string>(&setting.value);
  if (text == nullptr) return {};
  const std::lock_guard lock{mutex_};
  const auto found = read_.find(name_of(*text, setting.is_override));
  return found == read_.end() ? std::vector<std::filesystem::path>{} : found->second;
}

void ModelFiles::warn_once(const Key& key, const std::string& message) {
  once(key, "warning " + key.place(), [&] {
    log(LogLevel::warning, message);
    return true;
  });
}

ModelSource read_model_source(const std::filesystem::path& file) {
  check_file_name(file);
  return {read_settings(file), std::make_shared<ModelFiles>(file), absolute(file)};
}

}  // namespace stigmo::detail
