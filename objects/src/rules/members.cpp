#include "rules/members.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stigmo/engine/error.hpp>
#include <stigmo/kernels/population_ref.hpp>

namespace stigmo::detail {
namespace {

template <class T>
T load_member(const void* image, int32 offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(image) + offset, sizeof value);
  return value;
}

}  // namespace

double PlacedMember::read(const void* image) const {
  switch (type) {
    case MemberType::real: return load_member<float>(image, offset);
    case MemberType::integer: return load_member<int32>(image, offset);
    case MemberType::flag: return load_member<uint8>(image, offset);
    default: return 0;
  }
}

void PlacedMember::write(void* image, double value) const {
  const auto store = [&](auto typed) {
    std::memcpy(static_cast<char*>(image) + offset, &typed, sizeof typed);
  };
  if (type == MemberType::real) store(static_cast<float>(value));
  if (type == MemberType::integer) store(static_cast<int32>(value));
  if (type == MemberType::flag) store(value != 0);
}

void PlacedMember::check(double value, const std::string& owner) const {
  const auto require = [&](bool fits, const char* wanted) {
    if (!fits) throw InputError{fmt::format("{}: \"{}\" must be {}, not {}", owner, name, wanted, value)};
  };
  if (type == MemberType::real) require(std::abs(value) <= 0x1.FFFFFEp127, "a finite float32");
  if (type == MemberType::flag) require(value == 0 || value == 1, "true or false");
  if (type == MemberType::integer) {
    require(value == std::floor(value) && value >= -0x1p31 && value < 0x1p31, "a whole number of 32 bits");
  }
}

std::vector<PlacedMember> members_of(const StructLayout& layout) {
  std::string names = layout.names;
  std::erase(names, ' ');
  std::vector<PlacedMember> members;
  std::size_t start = 0;
  for (int32 i = 0; i < layout.count;) {
    const std::size_t end = names.find(',', start);
    const std::string name = names.substr(start, end - start);
    const int32 length = layout.members[i].length;
    for (int32 element = 0; element < max(length, 1); ++element, ++i) {
      const StructLayout::Member& listed = layout.members[i];
      PlacedMember member{{length == 0 ? name : fmt::format("{}[{}]", name, element), listed.type},
                          listed.offset,
                          listed.agent};
      member.initial = member.read(&layout.defaults);
      if (member.takes_name()) {
        const char* const given =
            member.is_field() ? nullptr : load_member<Named>(&layout.defaults, listed.offset).name_;
        member.initial_name = given ? given : member.type == MemberType::measure ? "" : name;
      }
      members.push_back(std::move(member));
    }
    start = end + 1;
  }
  return members;
}

bool is_same_agent(const RuleCode& a, const RuleCode& b) {
  const auto is_alike = [](const PlacedMember& x, const PlacedMember& y) {
    return x.name == y.name && x.type == y.type && x.offset == y.offset;
  };
  return &a == &b || (std::string_view{a.name} == b.name &&
                      std::ranges::equal(members_of(a.state()), members_of(b.state()), is_alike));
}

}  // namespace stigmo::detail

namespace stigmo {

std::string Rule::name() const { return code_->name; }

bool Rule::is_cell_rule() const { return code_->cell_step.name != nullptr; }

std::vector<RuleMember> Rule::state() const {
  const auto members = detail::members_of(code_->state());
  return {members.begin(), members.end()};
}

std::vector<RuleMember> Rule::parameters() const {
  auto members = detail::members_of(code_->env());
  std::erase_if(members, [](const RuleMember& member) { return member.type == MemberType::counter; });
  return {members.begin(), members.end()};
}

std::vector<std::string> Rule::counters() const {
  std::vector<std::string> names;
  for (const RuleMember& member : detail::members_of(code_->env())) {
    if (member.type == MemberType::counter) names.push_back(member.name);
  }
  return names;
}

}  // namespace stigmo
