#include "model/model_text.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <span>
#include <sstream>

namespace stigmo::detail {
namespace {

/// toml++ would write 0.1 with 17 digits, so it writes only the text.
class ModelWriter {
 public:
  explicit ModelWriter(ModelFiles& files) : files_{files} {}

  void write_table(const Setting& table, const std::string& path, int depth) {
    const auto is_table = [](const Setting& setting) {
      return std::holds_alternative<Setting::Table>(setting.value);
    };
    const auto has_heading = [&](const Setting& child) {
      const bool is_list_of_tables = !child.children.empty() && std::ranges::all_of(child.children, is_table);
      return depth < 2 && (is_table(child) || is_list_of_tables);
    };
    for (const Setting& child : table.children) {
      if (!has_heading(child)) text += pair_of(child) + '\n';
    }
    for (const Setting& child : table.children) {
      if (!has_heading(child)) continue;
      const std::string name = path + key_of(child);
      for (const Setting& part : is_table(child) ? std::span{&child, 1} : std::span{child.children}) {
        text += is_table(child) ? fmt::format("\n[{}]\n", name) : fmt::format("\n[[{}]]\n", name);
        write_table(part, name + '.', is_table(child) ? depth + 1 : 2);
      }
    }
  }

  std::string text;

 private:
  static std::string quoted(const std::string& plain) {
    std::ostringstream stream;
    stream << toml::toml_formatter{toml::value{plain}, toml::format_flags::allow_unicode_strings};
    return stream.str();
  }

  static std::string key_of(const Setting& setting) {
    const bool is_bare =
        lower_case(setting.name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") ==
        std::string::npos;
    return is_bare && !setting.name.empty() ? setting.name : quoted(setting.name);
  }

  std::string pair_of(const Setting& setting) const { return key_of(setting) + " = " + value_of(setting); }

  std::string value_of(const Setting& setting) const {
    if (const auto* plain = std::get_if<std::string>(&setting.value))
      return quoted(names_file(setting) ? files_.find(Key{setting}).string() : *plain);
    if (const auto* flag = std::get_if<bool>(&setting.value)) return fmt::to_string(*flag);
    if (const auto* whole = std::get_if<std::int64_t>(&setting.value)) return fmt::to_string(*whole);
    if (const auto* real = std::get_if<double>(&setting.value))
      return fmt::format("{}", *real) + (*real == 0 ? ".0" : "");
    const bool is_list = std::holds_alternative<Setting::List>(setting.value);
    Names parts;
    for (const Setting& child : setting.children) parts.push_back(is_list ? value_of(child) : pair_of(child));
    return is_list ? fmt::format("[{}]", fmt::join(parts, ", "))
                   : fmt::format("{{ {} }}", fmt::join(parts, ", "));
  }

  /// A file may have the name of a field, so the key counts too.
  bool names_file(const Setting& setting) const {
    const Names keys{"rule", "from", "walls", "graph", "initial", "diffusivity"};
    const std::string last = setting.name.substr(setting.name.rfind('.') + 1);
    const bool may_name_file = std::ranges::count(keys, last) != 0 ||
                               std::get<std::string>(setting.value).find_first_of("./") != std::string::npos;
    return may_name_file && !files_.read_for(setting).empty();
  }

  ModelFiles& files_;
};

}  // namespace

std::string text_of(const ModelSource& source) {
  ModelWriter writer{*source.files};
  writer.write_table(source.settings, "", 0);
  return writer.text;
}

}  // namespace stigmo::detail
