#include "vectors/bind_floats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace stigmo::detail {

void refuse_non_finite(std::span<const float> values, std::string_view what) {
  // Without an early exit the search is vectorized.
  uint32 any = 0;
  for (const float value : values) any |= !std::isfinite(value);
  if (!any) return;
  const auto found =
      std::find_if(values.begin(), values.end(), [](float value) { return !std::isfinite(value); });
  throw InputError{
      fmt::format("value {} of {} is {}, but must be finite", found - values.begin(), what, *found)};
}

BoundView bind_floats(Executor& executor, const Floats& floats, std::string_view what,
                      std::vector<Use>& uses) {
  if (const auto* view = std::get_if<View<const float>>(&source_of(floats)))
    return {raw_view_of(*view), executor, false, uses};
  const auto values = std::get<std::span<const float>>(source_of(floats));
  refuse_non_finite(values, what);
  const OwnedRawView copy = allocate_view(executor, 1, {floats.size()}, sizeof(float), Space::device);
  upload_view(copy.raw, values.data(), floats.size());
  return {copy.raw, executor, false, uses};
}

}  // namespace stigmo::detail
