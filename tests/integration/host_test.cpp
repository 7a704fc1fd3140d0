// What a job may use of its machine: its share of the GPUs, and the limits of its control groups.
#include <stigmo/engine/detail/control_groups.hpp>
#include <stigmo/scheduler/detail/gpu_sharing.hpp>

#include "support/scratch.hpp"

namespace stigmo::test {
namespace {

using detail::share_gpus;
using Shares = std::vector<std::vector<int32>>;

TEST(GpuSharing, RanksThatSeeTheSameGpusTakeThemInTurn) {
  const std::vector<std::string> two{"a", "b"}, five{"a", "b", "c", "d", "e"};
  EXPECT_EQ(share_gpus({five, five}), (Shares{{0, 2, 4}, {1, 3}}));
  EXPECT_EQ(share_gpus({two, two, two, two, two}), (Shares{{0}, {1}, {0}, {1}, {0}}));
}

TEST(GpuSharing, ARankKeepsTheGpusThatOnlyItSees) {
  EXPECT_EQ(share_gpus({{"a", "b"}, {"c", "d"}, {}}), (Shares{{0, 1}, {0, 1}, {}}));
  EXPECT_EQ(share_gpus({{"a", "b"}, {"a"}}), (Shares{{1}, {0}}));
}

TEST(GpuSharing, AGpuIsKnownByItsUuidWhateverItsOrdinal) {
  EXPECT_EQ(share_gpus({{"a", "b"}, {"b", "a"}}), (Shares{{0}, {0}}));
}

TEST(ControlGroups, OfVersion2LimitAProcessFromAnyGroupAboveIt) {
  const Scratch root;
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/memory.max", "4096\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/job/step/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/job/pids.max", "20\n");
  root.write("sys/fs/cgroup/job/pids.current", "5\n");
  const detail::ControlGroups groups{root.folder()};
  EXPECT_EQ(groups.memory_bytes(), 4096);
  EXPECT_EQ(groups.cores(), 3);
  EXPECT_EQ(groups.exhausted_thread_limit(), std::nullopt);
  root.write("sys/fs/cgroup/job/pids.current", "20\n");
  EXPECT_EQ(groups.exhausted_thread_limit(), 20);
}

TEST(ControlGroups, OfVersion1HaveATreeForEachController) {
  const Scratch root;
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/slurm/job\n3:cpu,cpuacct:/slurm\n0::/\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "8192\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/slurm/cpu.cfs_quota_us", "200000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/slurm/cpu.cfs_period_us", "100000\n");
  const detail::ControlGroups groups{root.folder()};
  EXPECT_EQ(groups.memory_bytes(), 8192);
  EXPECT_EQ(groups.cores(), 2);
}

}  // namespace
}  // namespace stigmo::test
