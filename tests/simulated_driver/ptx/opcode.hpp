#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ptx/module.hpp"

namespace simulated::ptx {

inline std::optional<Type> type_named(std::string_view name) {
  if (name == "pred") return Type{'b', 1};
  if (name.empty() || name.find_first_of("busf") != 0 || name == "f16") return {};
  constexpr std::string_view widths[] = {"8", "16", "32", "64"};
  for (int i = 0; i < 4; ++i) {
    if (name.substr(1) == widths[i]) return Type{name[0], 8 << i};
  }
  return {};
}

/// An opcode such as ld.global.v4.f32. A decoder takes the modifiers that it models; one that is left over
/// makes the instruction unknown, so that none is ever ignored by accident.
struct Opcode {
  std::string_view name;
  std::vector<Type> types;
  std::vector<std::string_view> modifiers;
  bool packs = false;  ///< its last operand is a list in braces

  explicit Opcode(std::string_view text) : name{text.substr(0, text.find('.'))} {
    for (text.remove_prefix(name.size()); !text.empty();) {
      const std::string_view part = text.substr(1, text.find('.', 1) - 1);
      text.remove_prefix(part.size() + 1);
      const std::optional<Type> type = type_named(part);
      type ? types.push_back(*type) : modifiers.push_back(part);
    }
  }

  bool take(std::string_view modifier) { return std::erase(modifiers, modifier) > 0; }

  /// The position, from 1, of the choice that is present; 0 if none is.
  int choose(std::initializer_list<std::string_view> choices) {
    const auto found =
        std::find_if(choices.begin(), choices.end(), [&](auto choice) { return take(choice); });
    return found == choices.end() ? 0 : static_cast<int>(found - choices.begin()) + 1;
  }

  void ignore(std::initializer_list<std::string_view> harmless) {
    for (const std::string_view modifier : harmless) take(modifier);
  }
};

struct NamedHandler {
  std::string_view name;
  Handler handler;
};

inline Handler find_handler(std::span<const NamedHandler> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &NamedHandler::name);
  return found == table.end() ? nullptr : found->handler;
}

// Each fills in the instruction's variant and returns its handler, or null for an opcode of another family.
Handler decode_integer(Opcode& opcode, Instruction& instruction);
Handler decode_floating(Opcode& opcode, Instruction& instruction);
Handler decode_selection(Opcode& opcode, Instruction& instruction);
Handler decode_memory(Opcode& opcode, Instruction& instruction);
Handler decode_collective(Opcode& opcode, Instruction& instruction);

}  // namespace simulated::ptx
