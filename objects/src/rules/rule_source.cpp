#include "rules/rule_source.hpp"

#include <dlfcn.h>
#include <strings.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/python_rules.hpp>
#include <stigmo/objects/detail/rule_hash.hpp>

#include "cache.hpp"
#include "diagnostics.hpp"
#include "rules/members.hpp"
#include "rules/trapping_guard.hpp"
#include "toolchain.hpp"
#include "translation.hpp"

namespace stigmo {
namespace detail {

// The build generates these: loadable_pack.hpp with all that it includes, and kernels/compiler/python.
std::vector<SourceFile> embedded_headers();
std::vector<SourceFile> embedded_translator();

/// A header that has been compiled and loaded. Engines know code by its address, so this is never destroyed.
class RuleSource {
 public:
  static Rule load(const std::filesystem::path& header, const std::string& name,
                   const std::optional<Translation>& translation = {}) {
    const std::filesystem::path folder = cache_files(embedded_headers());
    const Checks checks =
        translation ? Checks::none : Checks::division;  // Python's operators check for themselves
    RuleSource& source = load(collect_sources(header, {folder}), folder, checks, translation);
    return Rule{source.find(name), &source};
  }

  static Rule load(const Translation& translation) try {
    // The last line keeps apart rules that differ only in their Python.
    const std::string text = translation.text + "// " + std::to_string(translation.fingerprint) + '\n';
    return load(cache_files({{"rule.hpp", {}, text}}) / "rule.hpp", {}, translation);
  } catch (const CompileError& error) {
    throw std::runtime_error{translation.place + ": " + explain_for_python(error.what())};
  }

  /// The same sources with every check. They must not have changed since they were loaded.
  const RuleSource& checked() {
    const std::lock_guard lock{mutex_};
    if (!checked_) checked_ = &load(sources_, cache_files(embedded_headers()), Checks::all, translation_);
    return *checked_;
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

  const RuleCode& with_images(const RuleCode& rule, int32 architecture) {
    const std::lock_guard lock{mutex_};
    Build& build = builds_[architecture];
    if (build.resident.compiled.empty()) {
      const auto compile = [&](const char* macro) {
        return cached_images(sources_for_gpu(macro), architecture, gpu_prelude);
      };
      auto resident = std::async(std::launch::async, compile, "STIGMO_ONLY_RESIDENT");
      build.launches.hold(name(), compile("STIGMO_WITHOUT_RESIDENT"));
      build.resident.hold(name(), resident.get());
    }
    const auto [entry, is_new] = build.rules.try_emplace(&rule, rule);
    RuleCode& copy = entry->second;
    if (is_new) {
      copy.for_each_program([&](AnyProgram& program) { program.gpu_code = &build.launches.code; });
      copy.resident.gpu_code = &build.resident.code;
    }
    return copy;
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
  static constexpr const char* gpu_prelude = "stigmo/prelude.hpp";

  /// A header need not include rule.hpp for the CPU's compiler, so it need not for the GPU's either.
  std::vector<SourceFile> sources_for_gpu(const std::string& macro) const {
    std::vector<SourceFile> all = sources_;
    all.push_back({gpu_prelude, {}, "#define " + macro + "\n#include <stigmo/kernels/rule.hpp>\n"});
    for (SourceFile& header : embedded_headers()) {
      if (std::ranges::count(sources_, header.name, &SourceFile::name) == 0) all.push_back(std::move(header));
    }
    return all;
  }

  /// `folder` holds Stigmo's own headers.
  static RuleSource& load(const std::vector<SourceFile>& sources, const std::filesystem::path& folder,
                          Checks checks, const std::optional<Translation>& translation) {
    static std::mutex mutex;
    static auto& loaded = *new std::map<std::filesystem::path, RuleSource>;
    const std::lock_guard lock{mutex};
    const std::filesystem::path path =
        cached_library(sources, folder / "stigmo/kernels/detail/rules/loadable_pack.hpp", folder, checks);
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) throw std::runtime_error{std::string{"it cannot be loaded: "} + dlerror()};
    return loaded.try_emplace(path, sources, library, translation).first->second;
  }

  struct GpuModule {
    std::vector<CompiledImage> compiled;
    std::vector<GpuImage> images;
    GpuCode code{};

    void hold(const std::string& name, std::vector<CompiledImage> made) {
      compiled = std::move(made);
      images.clear();
      for (const CompiledImage& image : compiled) images.push_back({image.architecture, image.bytes.data()});
      code = {name.c_str(), images.data(), static_cast<int32>(images.size())};
    }
  };

  struct Build {
    GpuModule launches;
    GpuModule resident;
    std::map<const RuleCode*, RuleCode> rules;
  };

  std::vector<SourceFile> sources_;
  std::optional<Translation> translation_;
  std::vector<const RuleCode*> rules_;
  std::mutex mutex_;
  std::map<int32, Build> builds_;
  const RuleSource* checked_ = nullptr;
};

namespace {

/// Runs `work`, and turns the rule compiler's std::runtime_error into an InputError that names the rule.
template <class Work>
decltype(auto) blaming_rule(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw InputError{"rule " + name + ": " + error.what()};
  }
}

}  // namespace

uint64 source_hash(const Rule& rule) { return source_of(rule) ? source_of(rule)->hash() : 0; }

std::string python_class_of(const Rule& rule) {
  const RuleSource* const source = source_of(rule);
  return source && source->is_from_python() ? source->name() : "";
}

Rule rule_from_python(std::string text, std::string class_name, std::string place, uint64 fingerprint) {
  const Translation translation{std::move(text), std::move(class_name), std::move(place), fingerprint};
  return blaming_rule(translation.class_name, [&] { return RuleSource::load(translation); });
}

void use_python(std::filesystem::path interpreter, std::vector<std::filesystem::path> package_folders) {
  use_python({std::move(interpreter), std::move(package_folders)});
}

const RuleCode& code_for(const Rule& rule, int32 compute_capability) {
  RuleSource* const source = source_of(rule);
  if (!source || compute_capability == 0) return code_of(rule);
  return blaming_rule(source->name(), [&]() -> const RuleCode& {
    return source->with_images(code_of(rule), compute_capability);
  });
}

const RuleCode& checked_code_for(const Rule& rule) {
  RuleSource* const source = source_of(rule);
  if (!source) return code_of(rule);
  return blaming_rule(source->name(),
                      [&]() -> const RuleCode& { return source->checked().find(rule.name()); });
}

}  // namespace detail

Rule Rule::from_file(const std::filesystem::path& header, const std::string& name) {
  return detail::blaming_rule(header, [&] {
    if (!std::filesystem::is_regular_file(header)) throw std::runtime_error{"there is no such file"};
    if (strcasecmp(header.extension().c_str(), ".py") != 0) return detail::RuleSource::load(header, name);
    return detail::RuleSource::load(detail::translate_python(header, name, detail::embedded_translator()));
  });
}

Rule Rule::from_text(const std::string& text, const std::string& name) {
  const auto folder =
      detail::blaming_rule("text", [&] { return detail::cache_files({{"rule.hpp", {}, text}}); });
  return from_file(folder / "rule.hpp", name);
}

}  // namespace stigmo
