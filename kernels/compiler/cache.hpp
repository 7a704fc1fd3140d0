// The run-time end of the pack pipeline. What it compiles is kept in the user's cache under a hash of all its
// inputs. Everything here throws std::runtime_error.
#pragma once

#include "pack.hpp"

namespace stigmo::detail {

/// Stores files in the cache, and returns the folder in which they lie by their names.
std::filesystem::path cache_files(const std::vector<SourceFile>& files);

/// What a library checks as it runs, by calling the functions of stigmo/kernels/detail/rules/checks.hpp.
enum class Checks {
  division,  ///< which some processors let pass, and which costs next to nothing
  all,
};

/// A shared library of `sources[0]`, compiled after `prelude` with no headers but those under `folder`.
/// `sources` is what collect_sources gave.
std::filesystem::path cached_library(const std::vector<SourceFile>& sources,
                                     const std::filesystem::path& prelude,
                                     const std::filesystem::path& folder, Checks checks);

/// As compile_for_gpus.
std::vector<CompiledImage> cached_images(const std::vector<SourceFile>& sources, int architecture);

}  // namespace stigmo::detail
