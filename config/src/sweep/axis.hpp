#pragma once

#include <stigmo/config/sweep.hpp>

namespace stigmo::detail {

inline constexpr int64 max_sweep_runs = 1'000'000'000;

/// A variation's values by index. A range takes no memory for its values.
class Axis {
 public:
  /// Throws InputError.
  explicit Axis(const Variation& variation);

  const std::string& key() const { return key_; }
  bool is_column() const { return is_column_; }
  int64 size() const { return size_; }
  std::string operator[](int64 index) const;

  /// The indices that are checked up front: every listed value, and a range's first two values and its last.
  /// Of a column, they are each distinct text, the lowest and the highest number, and the first fraction.
  std::vector<int64> samples() const;
  /// The values as they were given or, for a column, their hash.
  std::string text() const;

 private:
  /// One value, or the range (first + n × step) / scale. Counting in whole numbers keeps 0.1 + 0.2 at 0.3.
  struct Item {
    std::string text;
    int64 start = 0;  ///< its first index
    int64 count = 1;
    int64 first = 0;
    int64 step = 0;
    double scale = 1;
  };

  std::vector<int64> column_samples() const;
  void read_range(Item& item) const;
  [[noreturn]] void refuse(const std::string& cause) const;

  std::string key_;
  bool is_column_;
  std::vector<Item> items_;
  int64 size_ = 0;
};

/// Monostate unless all of the text is a finite number.
SweepCell as_number(std::string_view text);
std::optional<double> as_double(const SweepCell& cell);

}  // namespace stigmo::detail
