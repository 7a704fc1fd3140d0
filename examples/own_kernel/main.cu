// A simulation's own CUDA kernels move its ants and mark a Stigmo grid, which diffuses between their
// launches. Nothing is copied to the host until the end, when the grid is compared with one that the host has
// marked.
#include <iostream>
#include <stigmo/stigmo.hpp>

namespace {

constexpr int width = 1030;  // the grid pads its rows, which a Span's indexing allows for
constexpr int height = 200;
constexpr int ant_count = 5000;
constexpr int ticks = 50;
constexpr int threads = 256;
constexpr int blocks = (ant_count + threads - 1) / threads;

__host__ __device__ stigmo::Cell next_cell(stigmo::Cell cell, int ant) {
  return {(cell.x + 1 + ant % 3) % width, (cell.y + ant % 2) % height};
}

// Both kernels have a thread for each ant.

__global__ void walk(stigmo::Span<stigmo::Cell> ants) {
  const int ant = blockIdx.x * blockDim.x + threadIdx.x;
  if (ant < ants.size()) ants[ant] = next_cell(ants[ant], ant);
}

__global__ void mark(stigmo::Span<const stigmo::Cell> ants, stigmo::Span<float, 2> cells) {
  const int ant = blockIdx.x * blockDim.x + threadIdx.x;
  if (ant < ants.size()) cells[{ants[ant].x, ants[ant].y}] = 1;
}

/// An exception in a callable fails its future, and all that it writes.
void check_launch() {
  const cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

void run_in_kernels(const stigmo::PheromoneGrid& trail, const std::vector<stigmo::Cell>& start) {
  stigmo::Engine& engine = trail.engine();
  const stigmo::Buffer<stigmo::Cell> colony{engine, start.size()};
  colony.upload(start);

  // Every call only queues work. What each one reads and writes puts them in order.
  for (int tick = 0; tick < ticks; ++tick) {
    engine.submit(
        [](stigmo::CudaStream stream, stigmo::Span<stigmo::Cell> ants) {
          walk<<<blocks, threads, 0, stream>>>(ants);
          check_launch();
        },
        stigmo::writes(colony));
    engine.submit(
        [](stigmo::CudaStream stream, stigmo::Span<const stigmo::Cell> ants, stigmo::Span<float, 2> cells) {
          mark<<<blocks, threads, 0, stream>>>(ants, cells);
          check_launch();
        },
        stigmo::reads(colony), stigmo::writes(trail));
    trail.step();
  }
}

void run_on_host(const stigmo::PheromoneGrid& trail, std::vector<stigmo::Cell> ants) {
  for (int tick = 0; tick < ticks; ++tick) {
    std::vector<stigmo::Position> positions;
    for (int ant = 0; ant < ant_count; ++ant) {
      ants[ant] = next_cell(ants[ant], ant);
      positions.emplace_back(ants[ant].x, ants[ant].y);
    }
    trail.set(positions, std::vector<float>(ant_count, 1));
    trail.step();
  }
}

}  // namespace

int main() {
  stigmo::Registry registry{"auto"};
  if (registry.engine().info().kind != stigmo::EngineKind::cuda) {
    std::cout << "This example needs a GPU, but " << registry.fallback_reason() << '\n';
    return 77;  // which CTest reports as a skip
  }

  std::vector<stigmo::Cell> start;
  for (int ant = 0; ant < ant_count; ++ant) start.push_back({ant * 37 % width, ant * 11 % height});

  const stigmo::GridOptions options{.width = width, .height = height, .diffusion = 0.5F, .evaporation = 0.1F};
  const stigmo::PheromoneGrid trail{registry, options};
  const stigmo::PheromoneGrid reference{registry, options};
  run_in_kernels(trail, start);
  run_on_host(reference, start);

  const stigmo::FieldSummary summary = trail.summary().get();
  const bool is_same = summary == reference.summary().get();
  std::cout << "total " << summary.sum << (is_same ? ", the same bits as" : ", which differs from")
            << " the host's\n";
  return is_same ? 0 : 1;
}
