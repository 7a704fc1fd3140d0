// Compiles rules at run time (see pack.hpp). The results are kept in the user's cache under a hash of all
// their inputs. Everything here throws std::runtime_error.
#pragma once

#include "pack.hpp"

namespace stigmo::detail {

/// Stores files in the cache under their own names, and returns the folder that holds them.
std::filesystem::path cache_files(const std::vector<SourceFile>& files);

/// What a library checks as it runs, by calling the functions of stigmo/kernels/detail/rules/checks.hpp.
enum class Checks {
  none,
  division,  ///< only division by 0, which some processors do not trap and which is cheap to check
  all,
};

/// Which of the rules' code a library holds.
enum class Contents { without_lanes, lanes_without_walls, lanes_among_walls };

/// What to do if the cache lacks a result. Giving up returns an empty one.
enum class IfAbsent { compile, give_up };

/// A shared library of `sources[0]`, compiled after `prelude` with no headers but those under `folder`.
/// `sources` is the result of collect_sources.
std::filesystem::path cached_library(const std::vector<SourceFile>& sources,
                                     const std::filesystem::path& prelude,
                                     const std::filesystem::path& folder, Checks checks, Contents contents,
                                     IfAbsent if_absent);

/// Like compile_for_gpu, but cached.
std::vector<CompiledImage> cached_images(const std::vector<SourceFile>& sources, int architecture,
                                         const std::string& prelude, IfAbsent if_absent = IfAbsent::compile);

}  // namespace stigmo::detail
