#pragma once

#include <map>
#include <mutex>
#include <stigmo/kernels/detail/rules/rule_code.hpp>

#include "rules/demand.hpp"

namespace stigmo::detail {

/// The GPU code of a header that was loaded at run time. Each group of kernels is compiled when a world first
/// needs it. Thread-safe.
class GpuModules {
 public:
  /// `sources` has the header first, and then all that it or rule.hpp includes.
  GpuModules(std::string name, std::vector<SourceFile> sources)
      : name_{std::move(name)}, sources_{std::move(sources)} {}

  /// The images for plain launches, from the cache or else compiled into it. Throws std::runtime_error.
  std::vector<CompiledImage> images_for(int32 architecture, bool is_volume) const;
  /// A copy of one of the header's rules that has those images.
  const RuleCode& with_images(const RuleCode& rule, int32 architecture, bool is_volume);

  /// Whether those copies have their resident kernel too. Each run of a small world asks, and adds
  /// its steps to the demand for that kernel.
  bool has_resident_kernel(int32 architecture, int64 steps);

 private:
  struct Module {
    std::vector<CompiledImage> compiled;
    std::vector<GpuImage> images;
    GpuCode code{};
    std::map<const RuleCode*, RuleCode> rules;  ///< the copies whose launches use this module

    void hold(const std::string& name, std::vector<CompiledImage> made);
  };
  struct Build {
    Module planes;
    Module volumes;
    Module resident;
    Demand for_resident;
  };

  std::vector<SourceFile> sources_for(std::initializer_list<std::string> groups) const;

  std::string name_;
  std::vector<SourceFile> sources_;
  std::mutex mutex_;
  std::map<int32, Build> builds_;  ///< by architecture
};

}  // namespace stigmo::detail
