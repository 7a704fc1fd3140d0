#include "model/settings.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/input_file.hpp>

#include "model/key.hpp"
#include "model/nesting.hpp"

namespace stigmo::detail {
namespace {

constexpr std::size_t largest_model_file = 16 << 20;

std::string nesting_fault() {
  return fmt::format("is nested too deeply; a key has at most {0} parts, and brackets go at most {0} deep",
                     deepest_nesting);
}

Setting to_setting(const toml::node& node, std::string name, const std::string& origin, bool is_override) {
  Setting setting{.name = std::move(name), .origin = origin, .is_override = is_override};
  if (!is_override) setting.origin += fmt::format(": line {}", node.source().begin.line);
  if (const auto* table = node.as_table()) {
    for (const auto& [key, child] : *table) {
      setting.children.push_back(to_setting(child, std::string{key.str()}, origin, is_override));
    }
  } else if (const auto* list = node.as_array()) {
    setting.value = Setting::List{};
    for (const toml::node& child : *list) {
      setting.children.push_back(
          to_setting(child, std::to_string(setting.children.size()), origin, is_override));
    }
  } else if (node.is_boolean()) {
    setting.value = node.as_boolean()->get();
  } else if (node.is_integer()) {
    setting.value = node.as_integer()->get();
  } else if (node.is_floating_point()) {
    setting.value = node.as_floating_point()->get();
  } else if (node.is_string()) {
    setting.value = node.as_string()->get();
  } else {
    throw InputError{setting.origin + ": no key takes a date or a time; put text in quotes"};
  }
  return setting;
}

/// What to write instead, for mistakes that the parser's own message does not explain.
std::string_view syntax_hint(std::string_view line) {
  line = line.substr(0, line.find('#'));
  const auto holds = [&](std::string_view part) { return line.find(part) != line.npos; };
  const std::string_view value = holds("=") ? trim(line.substr(line.find('=') + 1)) : "";
  if (holds("\u00a0")) return "; it holds a no-break space, so retype its spaces";
  if (holds("\u201c") || holds("\u201d") || holds("\u2018")) return "; use straight quotes";
  if (holds("\\")) return "; write paths with /";
  if (!holds("=")) return holds("[") ? "" : "; write key = value, and start comments with #";
  if (value.empty()) return "; the value is missing";
  if (value.ends_with('%')) return "; write a share, such as 0.1 for 10%";
  if (value.find_first_not_of("0123456789,.-") == value.npos) return "; write numbers like 0.5 or 100_000";
  if (value.find_first_of("\"'[{") == value.npos)
    return "; put text in quotes, and write true and false in lower case";
  return "";
}

Setting parse_override(const std::string& text, const std::string& origin) {
  const bool is_structure = text.starts_with('[') || text.starts_with('{');
  const std::string line = "value = " + text;
  try {
    if (!first_line_nested_too_deeply(line)) {
      const toml::table table = toml::parse(line);
      if (table.size() == 1) return to_setting(*table.get("value"), "", origin, true);
    } else if (is_structure) {
      throw InputError{fmt::format("{} {}", origin, nesting_fault())};
    }
  } catch (const toml::parse_error& error) {
    if (is_structure) throw InputError{fmt::format("{}: {}", origin, error.description())};
  }
  return {.origin = origin, .value = text, .is_override = true};
}

/// Finds or adds a child. `is_closed` forbids adding, so that a mistyped name does not silently add a field.
Setting& enter(Setting& parent, const std::string& name, const std::string& origin, bool is_closed) {
  Names names;
  for (Setting& child : parent.children) {
    if (child.name == name) return child;
    names.push_back(child.name);
  }
  if (!std::holds_alternative<Setting::Table>(parent.value) || (is_closed && !names.empty())) {
    throw InputError{fmt::format("{}: {} has no {}{}", origin, shortened(parent.name, 100), excerpt(name),
                                 suggest(name, names))};
  }
  const auto place = std::upper_bound(names.begin(), names.end(), name) - names.begin();
  return *parent.children.insert(parent.children.begin() + place,
                                 {.name = name, .origin = origin, .is_override = true});
}

/// The dotted path of the first setting with this name below `parent`, or nothing.
std::string path_to(const Setting& parent, const std::string& name) {
  for (const Setting& child : parent.children) {
    if (child.name == name) return name;
    if (const std::string rest = path_to(child, name); !rest.empty()) return child.name + '.' + rest;
  }
  return "";
}

/// Refuses a key that is not a whole dotted path. Users often give a parameter's name without its tables.
void require_whole_path(const Setting& root, const std::string& first, const std::string& origin) {
  if (std::ranges::find(top_keys(), first) != top_keys().end()) return;
  const std::string whole = path_to(root, first);
  throw InputError{
      whole.empty()
          ? fmt::format("{}: {} is unknown as the start of a dotted path such as agents.NAME.KEY{}", origin,
                        excerpt(first), suggest(first, top_keys()))
          : fmt::format("{}: give the whole dotted path, which starts with {}", origin, excerpt(whole))};
}

Setting& descend(Setting& root, const std::string& path, const std::string& origin) {
  if (std::ranges::count(path, '.') >= deepest_nesting) throw InputError{origin + ' ' + nesting_fault()};
  Setting* setting = &root;
  for (std::size_t start = 0, depth = 0; start <= path.size(); ++depth) {
    std::size_t end = std::min(path.find('.', start), path.size());
    // The keys that an event sets have dots of their own.
    if (std::ranges::count(setting->children, path.substr(start), &Setting::name) != 0) end = path.size();
    const bool holds_names =
        setting->name == "fields" || setting->name == "agents" || setting->name == "cells";
    setting = &enter(*setting, path.substr(start, end - start), origin,
                     depth == 1 && holds_names && end < path.size());
    start = end + 1;
  }
  return *setting;
}

void assign(Setting& root, const std::string& assignment, decltype(&descend) find) {
  const std::string origin = "the setting " + excerpt(assignment);
  const std::size_t equals = assignment.find('=');
  const std::string path{trim(std::string_view{assignment}.substr(0, equals))};
  if (equals == std::string::npos || path.empty()) {
    throw InputError{origin + ": write KEY=VALUE, such as fields.trail.diffusion=0.2"};
  }
  Setting& setting = find(root, path, origin);
  Setting value = parse_override(std::string{trim(std::string_view{assignment}.substr(equals + 1))}, origin);
  value.name = setting.name;
  setting = std::move(value);
}

}  // namespace

const Names& top_keys() {
  static const Names keys{"steps", "seed", "world", "fields", "agents", "cells", "stop", "events", "output"};
  return keys;
}

Setting read_settings(const std::filesystem::path& file) {
  InputFile input{file};
  LineReader reader{input};
  std::vector<std::string> lines;
  std::string text;
  for (Line line; reader.next(line);) {
    text += lines.emplace_back(line.text) + '\n';
    if (text.size() > largest_model_file) input.refuse("is larger than the limit for a model file, 16 MiB");
  }
  if (const auto number = first_line_nested_too_deeply(text))
    input.refuse(fmt::format("line {}: {} {}", *number, excerpt(lines[*number - 1]), nesting_fault()));
  try {
    Setting root = to_setting(toml::parse(text), "", file.string(), false);
    root.origin = file.string();
    return root;
  } catch (const toml::parse_error& error) {
    const std::size_t number = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    input.refuse(fmt::format("line {}: {} is not valid TOML{} ({})", number, excerpt(lines[number - 1]),
                             syntax_hint(lines[number - 1]), error.description()));
  }
}

Setting& find_or_add(Setting& root, const std::string& path, const std::string& origin) {
  require_whole_path(root, path.substr(0, path.find('.')), origin);
  return descend(root, path, origin);
}

void override_setting(Setting& root, const std::string& assignment) { assign(root, assignment, find_or_add); }

void override_within(Setting& table, const std::string& assignment) { assign(table, assignment, descend); }

}  // namespace stigmo::detail
