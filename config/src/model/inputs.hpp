// The files that output must not replace.
#pragma once

#include <filesystem>
#include <map>
#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

/// `file`, followed by each target in its chain of symbolic links.
std::vector<std::filesystem::path> with_link_targets(std::filesystem::path file);

class KeptFiles {
 public:
  /// `role` ends a sentence, as in "it is the checkpoint". An empty path is left out.
  void add(const std::filesystem::path& file, const std::string& role);
  /// The model file, its maps, and its rules' headers with all that they include.
  void add_inputs_of(const ModelDescription& model);

  /// Throws InputError if renaming a file to `output` would replace a kept file, or a link on the way to a
  /// kept file. Other links to a kept file may be replaced, since that changes no kept file.
  void refuse_to_replace(const std::filesystem::path& output) const;

  /// Throws InputError if a kept file lies in `folder`, at any depth.
  void refuse_to_remove(const std::filesystem::path& folder) const;

  /// Each kept file and link, with its role.
  const std::map<std::filesystem::path, std::string>& all() const { return roles_; }

 private:
  std::map<std::filesystem::path, std::string> roles_;
};

}  // namespace stigmo::detail
