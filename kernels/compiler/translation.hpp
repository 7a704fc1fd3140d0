// Runs the translator in python/ on a file of rules, in a process of its own.
#pragma once

#include <cstdint>

#include "pack.hpp"

namespace stigmo::detail {

/// A rule in Python, as C++.
struct Translation {
  std::string text;
  std::string class_name;
  std::string place;  ///< the file and line of the class
  /// A hash of the Python code and constants, which is the same whichever release has translated them.
  std::uint64_t fingerprint;
  std::vector<std::filesystem::path> imports{};  ///< the modules that running the rule's file has loaded
};

/// This runs the file as code. `name` picks among several rules, and `translator` is the files of python/.
/// Throws std::runtime_error.
Translation translate_python(const std::filesystem::path& file, const std::string& name,
                             const std::vector<SourceFile>& translator);

}  // namespace stigmo::detail
