#include "rules/gpu_modules.hpp"

#include <algorithm>
#include <stigmo/objects/detail/warnings.hpp>

namespace stigmo::detail {
namespace {

constexpr const char* gpu_prelude = "stigmo/prelude.hpp";

/// Plain launches lose some ten microseconds a step, and the compilation takes two or three seconds.
constexpr double steps_worth_resident_kernel = 50'000;

}  // namespace

void GpuModules::Module::hold(const std::string& name, std::vector<CompiledImage> made) {
  compiled = std::move(made);
  for (const CompiledImage& image : compiled) images.push_back({image.architecture, image.bytes.data()});
  code = {name.c_str(), images.data(), static_cast<int32>(images.size())};
}

// A header need not include rule.hpp for the CPU's compiler, so it need not for the GPU's either.
std::vector<SourceFile> GpuModules::sources_for(std::initializer_list<std::string> groups) const {
  std::string prelude;
  for (const std::string group : {"STARTS", "PLANES", "VOLUMES", "RESIDENT"}) {
    const bool is_wanted = std::ranges::count(groups, group) != 0;
    prelude += "#define STIGMO_FOR_" + group + (is_wanted ? "(...) __VA_ARGS__\n" : "(...)\n");
  }
  std::vector<SourceFile> all = sources_;
  all.push_back({gpu_prelude, {}, prelude + "#include <stigmo/kernels/rule.hpp>\n"});
  return all;
}

std::vector<CompiledImage> GpuModules::images_for(int32 architecture, bool is_volume) const {
  return cached_images(sources_for({"STARTS", is_volume ? "VOLUMES" : "PLANES"}), architecture, gpu_prelude);
}

const RuleCode& GpuModules::with_images(const RuleCode& rule, int32 architecture, bool is_volume) {
  const std::lock_guard lock{mutex_};
  Build& build = builds_[architecture];
  Module& module = is_volume ? build.volumes : build.planes;
  if (module.images.empty()) module.hold(name_, images_for(architecture, is_volume));
  const auto [entry, is_new] = module.rules.try_emplace(&rule, rule);
  RuleCode& copy = entry->second;
  if (is_new) {
    copy.for_each_program([&](AnyProgram& program) { program.gpu_code = &module.code; });
    copy.resident.gpu_code = &build.resident.code;
  }
  return copy;
}

bool GpuModules::has_resident_kernel(int32 architecture, int64 steps) {
  const std::lock_guard lock{mutex_};
  Build& build = builds_[architecture];
  if (!build.resident.images.empty()) return true;
  const auto if_absent = build.for_resident.add(static_cast<double>(steps) / steps_worth_resident_kernel);
  if (!if_absent) return false;
  try {
    build.resident.hold(name_,
                        cached_images(sources_for({"RESIDENT"}), architecture, gpu_prelude, *if_absent));
  } catch (const std::runtime_error& error) {
    warn("rule " + name_, std::string{"runs small worlds with plain launches, since "} + error.what());
  }
  return !build.resident.images.empty();
}

}  // namespace stigmo::detail
