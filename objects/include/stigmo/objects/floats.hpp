#pragma once

#include <stigmo/engine/buffer.hpp>
#include <variant>

namespace stigmo {

/// A parameter that takes floats from the host, which the call copies, or a view of floats on the engine.
class Floats {
 public:
  template <class Range>
    requires std::is_convertible_v<const Range&, std::span<const float>>
  Floats(const Range& range) : source_{std::span<const float>{range}} {}
  Floats(std::initializer_list<float> list) : Floats{std::span{list.begin(), list.size()}} {}
  Floats(const View<const float>& view) : source_{view} {}
  Floats(const View<float>& view) : source_{View<const float>{view}} {}

  int64 size() const {
    return std::visit([](const auto& source) { return static_cast<int64>(source.size()); }, source_);
  }

 private:
  using Source = std::variant<std::span<const float>, View<const float>>;
  friend const Source& source_of(const Floats& floats) { return floats.source_; }

  Source source_;
};

}  // namespace stigmo
