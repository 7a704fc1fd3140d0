// Prefix sums of counts, for sorting by counting. Each level sums the one below it in groups of 64, so a few
// plain launches do the work, and a prefix is one entry from each level.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

struct CountTree {
  static constexpr int64 group = 64;

  uint32* entries;  ///< the counts, padded to whole groups; then the next level
  int64 size;

  constexpr int64 groups() const { return divide_up(size, group); }
  constexpr CountTree parent() const { return {entries + groups() * group, groups()}; }

  /// Entries in all levels, of which the last has one: the total.
  static constexpr int64 entries_for(int64 size) {
    const int64 groups = divide_up(size, group);
    return groups * group + (groups == 1 ? 1 : entries_for(groups));
  }

  /// Calls `visit(level, counts)` for each level that must be summed, from this one up. A group of that level
  /// stands for so many of this level's counts.
  template <class Visit>
  void for_each_level(const Visit& visit) const {
    CountTree level = *this;
    int64 counts = 1;
    STIGMO_ROLLED
    do {
      visit(level, counts *= group);
      level = level.parent();
    } while (level.size > 1);
  }

  /// Turns one group's counts into prefixes within the group, and hands its total up.
  void sum_group(int64 index) const {
    struct alignas(16) Group {
      uint32 counts[group];
    };
    Group own = reinterpret_cast<const Group*>(entries)[index];
    uint32 sum = 0;
    for (uint32& count : own.counts) {
      sum += count;
      count = sum - count;
    }
    reinterpret_cast<Group*>(entries)[index] = own;
    parent().entries[index] = sum;
  }

  /// Once all levels are summed: the sum of the counts before one.
  uint32 before(uint32 index) const {
    uint32 sum = entries[index];
    for (CountTree level = parent(); level.size > 1; level = level.parent())
      sum += level.entries[index /= group];
    return sum;
  }
};

}  // namespace stigmo::detail
