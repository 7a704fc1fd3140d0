#pragma once

#include <filesystem>
#include <map>
#include <stigmo/kernels/field_ref.hpp>
#include <string>
#include <variant>
#include <vector>

namespace stigmo {
namespace detail {
struct RuleCode;
class RuleSource;
}  // namespace detail

/// A member of a rule's state or Env. Each element of an array is a member, with a name such as "memory[0]".
struct RuleMember {
  std::string name;
  MemberType type = MemberType::real;
  double initial = 0;  ///< the default value of a number or a flag
  /// What a field, a population or a Measure stands for by default. Empty for other members.
  std::string initial_name{};

  bool is_field() const {
    return type == MemberType::const_field || type == MemberType::field || type == MemberType::stock ||
           type == MemberType::exchange;
  }
  bool is_population() const { return type == MemberType::population || type == MemberType::offspring; }
  /// Whether it is given a name, and not a number or a flag.
  bool takes_name() const { return is_field() || is_population() || type == MemberType::measure; }
};

/// A number, a flag, or the name of a field, a population or a quantity.
struct Parameter {
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Parameter(Number number) : value{static_cast<double>(number)} {}
  Parameter(bool flag) : value{flag} {}
  Parameter(std::string field) : value{std::move(field)} {}
  Parameter(const char* field) : value{std::string{field}} {}

  std::variant<double, bool, std::string> value;
};

/// Members of a rule's Env by name. A number that is left out keeps its default, and a field or a population
/// that is left out is the one of the member's own name.
using Parameters = std::map<std::string, Parameter>;

/// A compiled agent rule or cell rule, for code that knows it by name and not by type. It is an immutable
/// value, cheap to copy and tied to no engine.
class Rule {
 public:
  /// A rule that stigmo_add_kernels() compiled into the program.
  template <class T>
  static Rule of() {
    return Rule{stigmo_rule_code(static_cast<const T*>(nullptr))};
  }

  /// Compiles a header with the system's C++ compiler, or finds it in the user's cache, and loads it: this
  /// runs native code. `name` is needed only where the header declares several rules. Throws InputError with
  /// the compiler's messages. A file whose name ends in .py holds rules in Python, and is run as code too.
  static Rule from_file(const std::filesystem::path& header, const std::string& name = {});
  /// As from_file, for a header's text.
  static Rule from_text(const std::string& text, const std::string& name = {});

  std::string name() const;
  bool is_cell_rule() const;
  /// What each agent holds beside its ID and position.
  std::vector<RuleMember> state() const;
  /// The Env's members, other than its counters.
  std::vector<RuleMember> parameters() const;
  std::vector<std::string> counters() const;

 private:
  explicit Rule(const detail::RuleCode& code, detail::RuleSource* source = nullptr)
      : code_{&code}, source_{source} {}
  friend class detail::RuleSource;
  friend const detail::RuleCode& code_of(const Rule& rule) { return *rule.code_; }
  friend detail::RuleSource* source_of(const Rule& rule) { return rule.source_; }

  // Both objects last as long as the process.
  const detail::RuleCode* code_;
  detail::RuleSource* source_;
};

}  // namespace stigmo
