#include "rules/rule_source.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/python_rules.hpp>
#include <stigmo/objects/detail/rule_files.hpp>
#include <stigmo/objects/detail/warnings.hpp>

#include "cache.hpp"
#include "diagnostics.hpp"
#include "rules/gpu_modules.hpp"
#include "rules/members.hpp"
#include "rules/trapping_guard.hpp"
#include "toolchain.hpp"
#include "translation.hpp"

namespace stigmo {
namespace detail {

// The build generates these: loadable_pack.hpp with all that it includes, and kernels/compiler/python.
std::vector<SourceFile> embedded_headers();
std::vector<SourceFile> embedded_translator();

namespace {

/// Stores the text of a header in the cache, and returns its path.
std::filesystem::path header_with(const std::string& text) {
  return cache_files({{"rule.hpp", {}, text}}) / "rule.hpp";
}

std::vector<SourceFile> with_own_headers(std::vector<SourceFile> sources) {
  for (SourceFile& header : embedded_headers()) {
    if (std::ranges::count(sources, header.name, &SourceFile::name) == 0)
      sources.push_back(std::move(header));
  }
  return sources;
}

/// Fills the cache with what a new rule will most likely need next: its kernels for a plane, on the GPUs that
/// have engines. Errors may be ignored, since a world that needs those kernels meets them again.
void prepare_for_gpus(const std::vector<SourceFile>& sources) {
  for (const int32 architecture : gpus_in_use(&DeviceInfo::compute_capability))
    GpuModules{{}, with_own_headers(sources)}.images_for(architecture, false);
}

/// Runs `work`, and turns the rule compiler's std::runtime_error into an InputError that names the rule.
template <class Work>
decltype(auto) naming_rule(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    const std::string cause = error.what();
    throw InputError{"rule " + (cause.starts_with(name + ':') ? cause : name + ": " + cause)};
  }
}

}  // namespace

/// A header that has been compiled and loaded. Engines know code by its address, so this is never destroyed.
class RuleSource {
 public:
  static Rule from_header(const std::filesystem::path& header, const std::string& name,
                          const std::optional<Translation>& translation = {}) {
    const std::filesystem::path folder = cache_files(embedded_headers());
    const std::vector<SourceFile> sources = collect_sources(header, {folder});
    const Checks checks = usual_checks(translation);
    RuleSource* source =
        load(sources, folder, checks, translation, Contents::without_lanes, IfAbsent::give_up);
    if (!source) {
      const std::future<void> preparing = std::async(prepare_for_gpus, sources);
      source = load(sources, folder, checks, translation);
      preparing.wait();
    }
    return Rule{source->find(name), source};
  }

  static Rule from_translation(const Translation& translation) try {
    // The last line keeps apart rules that differ only in their Python.
    const std::string text = translation.text + "// " + std::to_string(translation.fingerprint) + '\n';
    return from_header(header_with(text), {}, translation);
  } catch (const CompileError& error) {
    throw std::runtime_error{translation.place + ": " + explain_for_python(error.what())};
  }

  /// The same sources with every check. They must not have changed since they were loaded.
  const RuleSource& checked() {
    const std::lock_guard lock{mutex_};
    if (!checked_) checked_ = load(sources_, cache_files(embedded_headers()), Checks::all, translation_);
    return *checked_;
  }

  /// The rules stay without lanes if those cannot be compiled now, as when the sources have changed.
  void ask_for_lanes(bool has_walls, double agent_steps) {
    // Lanes save an agent some 50 ns, and take over a second to compile.
    constexpr double worth_compiling = 2e7;
    const std::lock_guard lock{mutex_};
    auto& [library, demand] = lanes_[has_walls];
    const auto if_absent = library ? std::nullopt : demand.add(agent_steps / worth_compiling);
    if (!if_absent) return;
    try {
      library = load(sources_, cache_files(embedded_headers()), usual_checks(translation_), translation_,
                     has_walls ? Contents::lanes_among_walls : Contents::lanes_without_walls, *if_absent);
    } catch (const std::runtime_error& error) {
      warn("rule " + name(), std::string{"runs without SIMD, since "} + error.what());
    }
  }

  /// It never waits for a compilation.
  LaneCode lanes_of(const RuleCode& rule, bool has_walls) const {
    const RuleSource* const library = lanes_[has_walls].library;
    const auto index = std::ranges::find(rules_, &rule) - rules_.begin();
    return library ? library->rules_[index]->lanes[has_walls] : LaneCode{};
  }

  RuleSource(std::vector<SourceFile> sources, void* library, std::optional<Translation> translation)
      : sources_{std::move(sources)}, translation_{std::move(translation)} {
    reinterpret_cast<void (*)(const CheckHooks*)>(dlsym(library, "stigmo_set_check_hooks"))(
        &TrappingGuard::hooks);
    const auto rule_at = reinterpret_cast<const RuleCode* (*)(int32)>(dlsym(library, "stigmo_rule_at"));
    for (int32 index = 0; rule_at && rule_at(index); ++index) rules_.insert(rules_.begin(), rule_at(index));
  }

  const RuleCode& find(const std::string& name) const {
    if (rules_.empty()) throw std::runtime_error{"it declares no rule with STIGMO_AGENT or STIGMO_CELL_RULE"};
    if (name.empty() && rules_.size() == 1) return *rules_[0];
    std::vector<std::string> names;
    names.reserve(rules_.size());
    for (const RuleCode* rule : rules_) names.emplace_back(rule->name);
    if (name.empty()) throw std::runtime_error{"it declares several rules, so name one, such as " + names[0]};
    return *rules_[index_among(names, name, "it", "rule")];
  }

  GpuModules& gpu_modules() {
    const std::lock_guard lock{mutex_};
    return gpu_modules_ ? *gpu_modules_ : gpu_modules_.emplace(name(), with_own_headers(sources_));
  }

  const std::string& name() const { return translation_ ? translation_->class_name : sources_[0].name; }
  bool is_from_python() const { return translation_.has_value(); }

  uint64 hash() const {
    if (translation_) return translation_->fingerprint;
    uint64 sum = 0;
    for (const SourceFile& source : sources_) {
      if (&source == sources_.data() || !source.name.starts_with("stigmo/")) sum = checksum(source.text, sum);
    }
    return sum;
  }

 private:
  /// Python's operators check for themselves.
  static Checks usual_checks(const std::optional<Translation>& translation) {
    return translation ? Checks::none : Checks::division;
  }

  /// `folder` holds Stigmo's own headers. Returns null if it gives up.
  static RuleSource* load(const std::vector<SourceFile>& sources, const std::filesystem::path& folder,
                          Checks checks, const std::optional<Translation>& translation,
                          Contents contents = Contents::without_lanes,
                          IfAbsent if_absent = IfAbsent::compile) {
    static std::mutex mutex;
    static auto& loaded = *new std::map<std::filesystem::path, RuleSource>;
    const std::lock_guard lock{mutex};
    const std::filesystem::path path =
        cached_library(sources, folder / "stigmo/kernels/detail/rules/loadable_pack.hpp", folder, checks,
                       contents, if_absent);
    if (path.empty()) return nullptr;
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) throw std::runtime_error{std::string{"it cannot be loaded: "} + dlerror()};
    return &loaded.try_emplace(path, sources, library, translation).first->second;
  }

  struct Lanes {
    std::atomic<const RuleSource*> library{nullptr};
    Demand demand;
  };

  std::vector<SourceFile> sources_;
  std::optional<Translation> translation_;
  std::vector<const RuleCode*> rules_;
  std::mutex mutex_;
  std::optional<GpuModules> gpu_modules_;
  const RuleSource* checked_ = nullptr;
  Lanes lanes_[2];  ///< without walls, and among them
};

RuleFile load_rule_file(const std::filesystem::path& file, const std::string& name) {
  return naming_rule(file, [&] {
    if (!is_regular_file(file)) throw std::runtime_error{"there is no such file"};
    if (lower_case(file.extension().native()) == ".py") {
      const Translation translation = translate_python(file, name, embedded_translator());
      return RuleFile{RuleSource::from_translation(translation), translation.imports};
    }
    RuleFile loaded{RuleSource::from_header(file, name)};
    for (const SourceFile& source : collect_sources(file, {})) loaded.dependencies.push_back(source.path);
    return loaded;
  });
}

uint64 source_hash(const Rule& rule) { return source_of(rule) ? source_of(rule)->hash() : 0; }

std::string python_class_of(const Rule& rule) {
  const RuleSource* const source = source_of(rule);
  return source && source->is_from_python() ? source->name() : "";
}

Rule rule_from_python(std::string text, std::string class_name, std::string place, uint64 fingerprint) {
  const Translation translation{std::move(text), std::move(class_name), std::move(place), fingerprint};
  return naming_rule(translation.class_name, [&] { return RuleSource::from_translation(translation); });
}

void use_python(std::filesystem::path interpreter, std::vector<std::filesystem::path> package_folders) {
  use_python({std::move(interpreter), std::move(package_folders)});
}

const RuleCode& code_for(const Rule& rule, int32 compute_capability, bool is_volume) {
  RuleSource* const source = source_of(rule);
  if (!source || compute_capability == 0) return code_of(rule);
  return naming_rule(source->name(), [&]() -> const RuleCode& {
    return source->gpu_modules().with_images(code_of(rule), compute_capability, is_volume);
  });
}

bool has_resident_kernel(const Rule& rule, int32 compute_capability, int64 steps) {
  RuleSource* const source = source_of(rule);
  return !source || compute_capability == 0 ||
         source->gpu_modules().has_resident_kernel(compute_capability, steps);
}

void ask_for_lanes(const Rule& rule, bool has_walls, double agent_steps) {
  RuleSource* const source = source_of(rule);
  if (source && has_simd() && code_of(rule).suits_lanes) source->ask_for_lanes(has_walls, agent_steps);
}

LaneCode lane_code_for(const Rule& rule, bool has_walls) {
  if (!has_simd()) return {};
  const RuleSource* const source = source_of(rule);
  return source ? source->lanes_of(code_of(rule), has_walls) : code_of(rule).lanes[has_walls];
}

const RuleCode& checked_code_for(const Rule& rule) {
  RuleSource* const source = source_of(rule);
  if (!source) return code_of(rule);
  return naming_rule(source->name(),
                     [&]() -> const RuleCode& { return source->checked().find(rule.name()); });
}

}  // namespace detail

Rule Rule::from_file(const std::filesystem::path& header, const std::string& name) {
  return detail::load_rule_file(header, name).rule;
}

Rule Rule::from_text(const std::string& text, const std::string& name) {
  return from_file(detail::naming_rule("text", [&] { return detail::header_with(text); }), name);
}

}  // namespace stigmo
