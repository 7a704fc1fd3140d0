#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/launch.hpp>
#include <thread>

#include "bench/bare_device.hpp"
#include "bench/baseline_kernels.hpp"
#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

Row time_launches(const Bench& bench, bool waits) {
  Engine& engine = bench.engine();
  const int64 launches = bench.size(waits ? 2000 : 20'000, waits ? 2000 : 20'000, 20);
  const Buffer<int64> counts{engine, 2};
  engine.synchronize();
  int64* const count = counts.pointer();
  int64 launched = 0;
  const auto through_engine = [&] {
    for (int64 i = 0; i < launches; ++i, ++launched) {
      waits ? launch(engine, count_launch_kernel, {1}, count).get()
            : void(launch(engine, count_launch_kernel, {1}, count));
    }
    engine.synchronize();
  };

  const auto bare = open_bare(engine.info());
  const detail::KernelCall<decltype(count_launch)> call{{1}, detail::values_of(count + 1)};
  const auto directly = [&] {
    for (int64 i = 0; i < launches; ++i) {
      bare->launch(count_launch_kernel.program, &call);
      if (waits) bare->synchronize();
    }
    bare->synchronize();
  };

  const Times times = bench.race(through_engine, directly).per(launches);
  return {waits ? "an empty launch, with a wait" : "an empty launch, queued",
          bench.on_gpu() ? "raw driver" : "a thread and a locked queue", times,
          counts.download().get() == std::vector{launched, launched}};
}

/// Of one core, by the whole process.
double idle_cpu_share(const Bench& bench) {
  const std::chrono::milliseconds interval{bench.size(250, 250, 10)};
  std::this_thread::sleep_for(interval / 5);
  const std::clock_t before = std::clock();
  const double ms = milliseconds_of([&] { std::this_thread::sleep_for(interval); });
  return 1000.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / ms;
}

}  // namespace

Rows submit_case(const Bench& bench) {
  Rows rows{time_launches(bench, false), time_launches(bench, true)};
  rows.front().details.emplace_back("idle_cpu_share", idle_cpu_share(bench));
  return rows;
}

Rows allocate_case(const Bench& bench) {
  Engine& engine = bench.engine();
  const int64 bytes = bench.size(4 << 20, 4 << 20, 4096);
  const int64 repeats = bench.size(1000, 200, 4);
  const auto bare = open_bare(engine.info());
  const auto pooled = [&] {
    for (int64 i = 0; i < repeats; ++i) const Buffer<uint8> buffer{engine, bytes};
    engine.synchronize();
  };
  const auto directly = [&] {
    for (int64 i = 0; i < repeats; ++i) bare->allocate_and_free(bytes);
  };
  const Times times = bench.race(pooled, directly).per(repeats);

  const Buffer<uint8> buffer{engine, bytes};
  const bool was_zeroed = buffer.download().get() == std::vector<uint8>(bytes);
  buffer.fill(7);
  return {{fmt::format("a zeroed buffer of {} KiB, made and dropped", bytes >> 10),
           bench.on_gpu() ? "cuMemAlloc and cuMemFree" : "new and delete, zeroed", times,
           was_zeroed && buffer.download().get() == std::vector<uint8>(bytes, 7)}};
}

Rows download_case(const Bench& bench) {
  Engine& engine = bench.engine();
  const int64 count = bench.count(64 << 20, 64 << 20, 1024);
  const int64 bytes = count * int64{sizeof(float)};
  const std::vector<float> values = random_floats(count, 1);
  const Buffer<float> source{engine, count};
  const HostBuffer<float> pinned{engine, count};
  const HostBuffer<float> raw_pinned{engine, count};
  source.upload(values).get();

  const auto bare = open_bare(engine.info());
  const auto directly = [&] {
    bare->copy_to_host(raw_pinned.pointer(), source.pointer(), bytes);
    bare->synchronize();
  };
  const auto row = [&](const char* into, Times times, std::span<const float> arrived) {
    return Row{fmt::format("{} KiB into {}", bytes >> 10, into),
               bench.on_gpu() ? "raw pinned copy" : threaded("memcpy"),
               times,
               std::ranges::equal(arrived, values),
               {{"gb_per_s", giga_rate(bytes, times.ms)},
                {"baseline_gb_per_s", giga_rate(bytes, times.baseline_ms)}}};
  };
  const Times to_pinned = bench.race([&] { copy(source, pinned).get(); }, directly);
  std::vector<float> fresh;
  const Times to_vector = bench.race([&] { fresh = source.download().get(); }, directly, 3);
  return {row("a HostBuffer", to_pinned, pinned.span()), row("a new std::vector", to_vector, fresh)};
}

}  // namespace stigmo::bench
