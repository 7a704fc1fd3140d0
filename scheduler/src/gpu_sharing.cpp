#include <algorithm>
#include <map>
#include <stigmo/scheduler/detail/gpu_sharing.hpp>

namespace stigmo::detail {

std::vector<std::vector<int32>> share_gpus(const std::vector<std::vector<std::string>>& seen) {
  struct Gpu {
    std::vector<std::pair<std::size_t, int32>> viewers;  ///< ranks, each with its ordinal for this GPU
    int32 users = 0;
  };
  std::map<std::string, Gpu> gpus;
  std::vector<Gpu*> order;
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    for (int32 ordinal = 0; const std::string& uuid : seen[rank]) {
      Gpu& gpu = gpus[uuid];
      if (gpu.viewers.empty()) order.push_back(&gpu);
      gpu.viewers.emplace_back(rank, ordinal++);
    }
  }

  // GPUs that few ranks see go first, so that the others can even out the shares.
  std::ranges::stable_sort(order, {}, [](const Gpu* gpu) { return gpu->viewers.size(); });
  std::vector<std::vector<int32>> shares(seen.size());
  for (Gpu* gpu : order) {
    const auto [rank, ordinal] = std::ranges::min(gpu->viewers, {}, [&](const auto& viewer) {
      return std::pair{shares[viewer.first].size(), seen[viewer.first].size()};
    });
    shares[rank].push_back(ordinal);
    ++gpu->users;
  }
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    std::ranges::sort(shares[rank]);
    if (!shares[rank].empty() || seen[rank].empty()) continue;
    const auto least_used =
        std::ranges::min_element(seen[rank], {}, [&](const std::string& uuid) { return gpus[uuid].users; });
    shares[rank].push_back(static_cast<int32>(least_used - seen[rank].begin()));
    ++gpus[*least_used].users;
  }
  return shares;
}

}  // namespace stigmo::detail
