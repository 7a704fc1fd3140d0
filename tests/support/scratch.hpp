// Files for tests to read and write, and a way to look at errors.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <sstream>
#include <stigmo/engine/error.hpp>
#include <string>

namespace stigmo::test {

/// A new folder that lasts as long as the object.
class Scratch {
 public:
  Scratch() {
    std::string name = (std::filesystem::temp_directory_path() / "stigmo-test-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error{"cannot make " + name};
    folder_ = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    remove_all(folder_, ignored);
  }

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path operator/(std::string_view name) const { return folder_ / name; }

  std::filesystem::path write(std::string_view name, std::string_view bytes) const {
    create_directories((folder_ / name).parent_path());
    remove(folder_ / name);  // truncating it would make ext4 wait for the disk
    std::ofstream{folder_ / name, std::ios::binary} << bytes;
    return folder_ / name;
  }

  std::string read(std::string_view name) const {
    std::ostringstream bytes;
    bytes << std::ifstream{folder_ / name, std::ios::binary}.rdbuf();
    return bytes.str();
  }

  /// In no order.
  std::multiset<std::string> lines(std::string_view name) const {
    std::multiset<std::string> result;
    std::ifstream file{folder_ / name};
    for (std::string line; std::getline(file, line);) result.insert(line);
    return result;
  }

  std::set<std::string> names(std::string_view subfolder = ".") const {
    std::set<std::string> result;
    for (const auto& entry : std::filesystem::directory_iterator{folder_ / subfolder})
      result.insert(entry.path().filename());
    return result;
  }

 private:
  std::filesystem::path folder_;
};

/// Sets a variable of the environment for as long as the object lasts.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_{name} {
    if (const char* const old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

/// A scratch folder whose subfolder "cache" holds the rules that are compiled meanwhile.
class ScratchWithCache : public Scratch {
 public:
  /// The extension is ".so" for libraries, and ".gpu" for groups of kernels.
  std::ptrdiff_t count_compiled(std::string_view extension) const {
    return std::ranges::count_if(names("cache"), [&](const auto& name) { return name.ends_with(extension); });
  }

 private:
  ScopedVariable cache_{"STIGMO_CACHE", *this / "cache"};
};

/// Matches a callable that throws an InputError whose message holds every part.
template <class... Parts>
auto IsRefusedWith(const Parts&... parts) {
  return testing::ThrowsMessage<InputError>(testing::AllOf(testing::HasSubstr(parts)...));
}

/// Latin-1 text as UTF-16 with a byte-order mark.
inline std::string as_utf16(std::string_view text, bool big_endian = false) {
  std::string bytes = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

/// Real maps, which are not part of the repository. Tests that need them skip when the folder is absent.
inline const std::filesystem::path samples = STIGMO_SOURCE_DIR "/../shared/samples";

}  // namespace stigmo::test
