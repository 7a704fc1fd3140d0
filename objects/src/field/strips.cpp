#include <numeric>
#include <stigmo/objects/detail/strips.hpp>

namespace stigmo::detail {

Rows overlap(Rows a, Rows b) {
  const int32 first = max(a.first, b.first);
  return {first, max(min(a.end(), b.end()) - first, 0)};
}

std::vector<int32> weighted_seams(int32 layers, std::span<const double> weights) {
  const auto count = static_cast<int32>(weights.size());
  const int32 least = layers >= count ? 1 : 0;
  const double all = std::reduce(weights.begin(), weights.end());
  std::vector<int32> seams;
  double before = 0;
  for (int32 strip = 1; strip < count; ++strip) {
    before += weights[strip - 1];
    seams.push_back(std::clamp(static_cast<int32>(layers * before / all),
                               (strip == 1 ? 0 : seams.back()) + least, layers - (count - strip) * least));
  }
  return seams;
}

Rows Strips::own(int32 engine_rank) const {
  const int32 first = engine_rank == 0 ? 0 : seams[engine_rank - 1] * layer_rows;
  return {first, (engine_rank + 1 == count ? height : seams[engine_rank] * layer_rows) - first};
}

Rows Strips::widened(Rows rows, int32 depth) const {
  if (int64{depth} * layer_rows >= height) return all();
  const Rows wide{rows.first - depth * layer_rows, rows.count + 2 * depth * layer_rows};
  if (!wraps) return overlap(wide, all());
  if (wide.count >= height) return all();
  return {wide.first < 0 ? wide.first + height : wide.first, wide.count};
}

std::vector<Rows> Strips::shared(int32 owner, int32 engine_rank, int32 depth) const {
  const Rows near = around(engine_rank, depth);
  std::vector<Rows> stretches{overlap(own(owner), near),
                              overlap(own(owner), {near.first - height, near.count})};
  std::erase_if(stretches, [](Rows rows) { return rows.count == 0; });
  return stretches;
}

std::vector<int32> Strips::neighbors(int32 engine_rank, int32 depth) const {
  std::vector<int32> near;
  for (int32 other = 0; other < count; ++other) {
    if (other != engine_rank &&
        !(shared(other, engine_rank, depth).empty() && shared(engine_rank, other, depth).empty()))
      near.push_back(other);
  }
  return near;
}

}  // namespace stigmo::detail
