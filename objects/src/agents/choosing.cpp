#include "agents/choosing.hpp"

#include <algorithm>
#include <cmath>
#include <stigmo/engine/detail/host.hpp>

#include "agents/agent_tables.hpp"
#include "agents/launch_threads.hpp"

namespace stigmo::detail {
namespace {

constexpr const char* choosing_purpose = "a choice of agents";

}  // namespace

AgentChoice AgentChoice::within(const PixelGrid& grid, bool is_volume) const {
  AgentChoice narrowed = *this;
  const auto bound = [&](const char* axis, int32 first, int32 count) {
    const auto end = static_cast<float>(first + count);
    narrowed.where.push_back({axis, static_cast<double>(first), std::nextafter(end, 0.0F)});
  };
  bound("x", grid.x, grid.width);
  bound("y", grid.y, grid.height);
  if (is_volume) bound("z", grid.z, grid.depth);
  return narrowed;
}

double ChosenAgents::value(std::size_t row, std::size_t member) const {
  return MemberPlace{0, types[member]}.value_of(word(row, member));
}

void ChosenAgents::sort_by_id() {
  std::vector<uint64> ids = result_vector<uint64>(std::ssize(*this));
  for (std::size_t row = 0; row < ids.size(); ++row) ids[row] = id(row);
  const std::vector<uint32> order = order_of_ids(ids);
  std::vector<uint32> sorted = result_vector<uint32>(std::ssize(words));
  const std::size_t width = row_words();
  for (std::size_t row = 0; row < order.size(); ++row) {
    __builtin_prefetch(&words[order[min(row + 16, order.size() - 1)] * width]);
    for (std::size_t word = 0; word < width; ++word)
      sorted[row * width + word] = words[order[row] * width + word];
  }
  words = std::move(sorted);
}

template <class T>
Allocation Chooser::uploaded(const std::vector<T>& values) const {
  Allocation memory{executor_, max<uint64>(values.size(), 1) * sizeof(T), choosing_purpose};
  if (values.empty()) return memory;
  device_.write(memory.as<T>(), values.data(), std::ssize(values));
  device_.synchronize(Stream::compute);
  return memory;
}

Chooser::Chooser(Device& device, Executor& executor, const AgentStore& store, const AgentChoice& choice)
    : device_{device}, executor_{executor}, store_{store} {
  std::vector<MemberRange> ranges;
  for (const auto& [name, low, high] : choice.where) {
    const MemberPlace member = place_of(name);
    // A float member that was set to 0.1 must meet the condition of being 0.1.
    const auto rounded = [&](double bound) {
      return member.type == MemberType::real ? static_cast<float>(bound) : bound;
    };
    ranges.push_back({member, rounded(low), rounded(high)});
  }
  ranges_ = uploaded(ranges);
  if (choice.ids) ids_ = uploaded(*choice.ids);
  test_ = {ranges_.as<MemberRange>(), std::ssize(ranges), ids_.as<uint64>(),
           choice.ids ? std::ssize(*choice.ids) : 0, choice.one_in};
}

MemberPlace Chooser::place_of(const std::string& member) const {
  const int32 z_column = store_.layout().z_column;
  if (member == "x") return {4 * AgentColumns::x, MemberType::real};
  if (member == "y") return {4 * AgentColumns::y, MemberType::real};
  if (member == "z" && z_column != 0) return {4 * z_column, MemberType::real};
  const PlacedMember& placed =
      store_.members()[index_of(store_.members(), member, "the population", "member")];
  return {4 * AgentColumns::state + placed.offset, placed.type};
}

ChosenAgents Chooser::copy(const std::vector<std::string>& members, uint32 max_agents) const {
  ChosenAgents chosen;
  std::vector<MemberPlace> places;
  for (const std::string& member : members)
    chosen.types.push_back(places.emplace_back(place_of(member)).type);
  const Allocation on_device = uploaded(places);
  // A few agents take one launch. For more, the first launch counts them and the second has space for all.
  for (uint32 capacity = max_agents <= 1 << 16 ? max_agents : 4096, count = 0;; capacity = count) {
    const Allocation memory{executor_, (1 + capacity * chosen.row_words()) * sizeof(uint32),
                            choosing_purpose};
    const AgentRows rows{on_device.as<MemberPlace>(), std::ssize(places), memory.as<uint32>() + 1, capacity,
                         memory.as<uint32>()};
    device_.clear(rows.count, sizeof(uint32));
    launch_over(device_, copy_passing_agents_kernel, store_.capacity(), store_.columns(), store_.counts(),
                test_, rows);
    device_.read(&count, rows.count);
    count = min(count, max_agents);
    if (count > capacity) continue;
    chosen.words = result_vector<uint32>(static_cast<int64>(count * chosen.row_words()));
    if (count > 0) device_.read(chosen.words.data(), rows.words, std::ssize(chosen.words));
    return chosen;
  }
}

Allocation Chooser::bin(const PixelGrid& grid, MemberPlace sampled) const {
  const uint64 bytes = sizeof(PixelAgents) * grid.columns() * grid.rows();
  Allocation memory{executor_, bytes, choosing_purpose};
  device_.clear(memory.as<void>(), bytes);
  launch_over(device_, bin_passing_agents_kernel, store_.capacity(), store_.columns(), store_.counts(), test_,
              grid, sampled, memory.as<PixelAgents>());
  return memory;
}

}  // namespace stigmo::detail
