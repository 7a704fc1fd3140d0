// The files that output must not replace.
#pragma once

#include <filesystem>
#include <map>
#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

/// `file`, followed by each target in its chain of symbolic links.
std::vector<std::filesystem::path> with_link_targets(std::filesystem::path file);

class ProtectedFiles {
 public:
  /// `role` ends a sentence, as in "it is the checkpoint". An empty path is left out.
  void add(const std::filesystem::path& file, const std::string& role);
  /// The model file, its maps, and its rules' files with all that they include or import.
  void add_inputs_of(const ModelDescription& model);

  /// Throws InputError if renaming a file to `output` would replace a protected file, or a link on the way to
  /// one. Other links may be replaced, since that leaves their target as it is.
  void refuse_to_replace(const std::filesystem::path& output) const;

  /// Throws InputError if a protected file lies in `folder`, at any depth.
  void refuse_to_remove(const std::filesystem::path& folder) const;

  /// Each protected file and link, with its role.
  const std::map<std::filesystem::path, std::string>& all() const { return roles_; }

 private:
  std::map<std::filesystem::path, std::string> roles_;
};

}  // namespace stigmo::detail
