// The run-time end of the pack pipeline. What it compiles is kept in the user's cache under a hash of all its
// inputs, and appears there by rename, so any number of processes can share the cache.
// Everything here throws std::runtime_error.
#pragma once

#include "pack.hpp"

namespace stigmo::detail {

/// Stores files in the cache, and returns the folder in which they lie by their names.
std::filesystem::path cache_files(const std::vector<SourceFile>& files);

/// A shared library of `sources[0]`, compiled after `prelude` with no headers but those under `folder`.
/// `sources` is what collect_sources gave. With `afresh`, one that the cache has is replaced.
std::filesystem::path cached_library(const std::vector<SourceFile>& sources,
                                     const std::filesystem::path& prelude,
                                     const std::filesystem::path& folder, bool afresh);

/// As compile_for_gpus.
std::vector<CompiledImage> cached_images(const std::vector<SourceFile>& sources, int architecture);

}  // namespace stigmo::detail
