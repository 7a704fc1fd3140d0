#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <stigmo/objects/detail/rule_files.hpp>

#include "model/key.hpp"

namespace stigmo::detail {

/// The files that a model names. Each is read once for all variations of the model. Thread-safe.
class ModelFiles {
 public:
  explicit ModelFiles(const std::filesystem::path& model_file);

  /// The file that `key` names, relative to the model file or, in an override, to the working folder.
  std::filesystem::path find(const Key& key) const;

  /// The cached result of `make()`, which runs once for each `purpose`. Its errors are reported at `key`.
  template <class Make, class T = std::invoke_result_t<Make>>
  std::shared_ptr<const T> once(const Key& key, const std::string& purpose, Make make) {
    const std::lock_guard lock{mutex_};
    std::shared_ptr<const void>& cached = cache_[purpose];
    if (!cached) cached = at_place(key.place(), [&] { return std::make_shared<const T>(make()); });
    return std::static_pointer_cast<const T>(cached);
  }

  /// The same for `reader(file)` and the file that `key` names. `purpose` holds the reader's other inputs.
  template <class Reader>
  auto read(const Key& key, const std::string& purpose, Reader reader) {
    const std::string name = name_of(key.text(), key.is_override());
    return once(key, purpose + '\0' + name, [&] {
      const std::filesystem::path file = find(key);
      auto content = reader(file);
      read_[name].push_back(file);
      if constexpr (std::is_same_v<decltype(content), RuleFile>)
        std::ranges::copy(content.dependencies, std::back_inserter(read_[name]));
      return content;
    });
  }

  /// The files that have been read for a key with this setting's text, if any.
  std::vector<std::filesystem::path> read_for(const Setting& setting);

  /// Warns once for each key, although a sweep describes its model again for every run.
  void warn_once(const Key& key, const std::string& message);

 private:
  /// The same text may name different files in an override and in the model file.
  static std::string name_of(const std::string& text, bool is_override) {
    return (is_override ? '+' : '=') + text;
  }

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const void>> cache_;
  std::map<std::string, std::vector<std::filesystem::path>> read_;
};

struct ModelSource {
  Setting settings;
  std::shared_ptr<ModelFiles> files;
  std::filesystem::path file{};  ///< of the model, as an absolute path
};

/// Reads a model file, and checks no more than its syntax.
ModelSource read_model_source(const std::filesystem::path& file);

}  // namespace stigmo::detail
