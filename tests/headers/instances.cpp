// Instantiates the templates of the public headers. It is compiled for its warnings, and linked to show
// that the shared library exports all that they call. It is never run.
#include <coroutine>
#include <stigmo/asio.hpp>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/kernels/kernel.hpp>
#include <stigmo/stigmo.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>

namespace instances {

using namespace stigmo;

inline void scale(Index2 at, float factor, Span<const float, 2> from, Span<float, 2> to) {
  to[at] = factor * from[at];
}
STIGMO_KERNEL(scale);

struct Own {
  Own(Engine& /*engine*/, int given) : value{given} {}
  Own(Engine& /*engine*/, const Own& old) : value{old.value} {}
  int value;
};

template <class T, int rank>
void use_buffers(Engine& engine) {
  const Buffer<T, rank> buffer{engine, Extent{4}};
  const HostBuffer<T, rank> pinned{engine, Extent{4}};
  const View<const T, rank> readable = buffer;
  buffer.fill(T{}).get();
  buffer.upload(readable.download().get()).wait();
  copy(readable, pinned).get();
  copy(buffer.view(), Buffer<T, rank>::borrow(engine, pinned.span().data(), pinned.extent())).get();
  buffer.template as<uint8>().element(0).upload({1});
  if constexpr (rank == 1) {
    readable.part(0, 1).download();
    Buffer<T>{engine, 4}.fill(HostBuffer<T>{engine, 4U}.span()[0]);
  } else {
    readable.part(Index3{}, Extent{1}).row(0).download();
  }
}

void use_engine(Engine& engine, decltype(scale_kernel)& kernel) {
  use_buffers<float, 1>(engine);
  use_buffers<Cell, 2>(engine);
  use_buffers<int64, 3>(engine);

  const Buffer<float, 2> image{engine, {4, 4}};
  launch(engine, kernel, image.extent(), 2.0F, image, image);
  Module{engine, "image"}.launch("entry", {.blocks = {1}, .threads = {32}}, image, 2.0F);
  engine.submit([] {}).get();
  engine.submit([](CudaStream) { return std::make_unique<int>(); }).get();
}

void use_accesses(const PheromoneGrid& grid, const Buffer<Cell>& buffer) {
  Engine& engine = grid.engine();
  engine.submit([](CudaStream, Span<const Cell>, Span<float, 2>) {}, reads(buffer), writes(grid));
  engine.try_submit([](CudaStream, Span<Cell>, Span<const float, 2>) { return 1; }, writes(buffer),
                    reads(grid));
  engine.try_submit([] {});
}

struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

Detached use_awaits(const PheromoneGrid& grid) {
  const int64 steps = co_await grid.step();
  const FieldSummary summary = co_await grid.summary();
  co_await when_all(grid.run(steps), grid.fill(summary.max));
}

void use_continuations(const PheromoneGrid& grid, boost::asio::io_context& io) {
  grid.step().on_ready([] {});
  when_all(std::vector{grid.step()}).on_ready([kept = std::make_unique<int>()] {});
  async_wait(io.get_executor(), grid.step(), [](const std::exception_ptr&, int64) {});
  async_wait(grid.fill(1), boost::asio::use_future).get();
}

void use_objects() {
  Registry registry{"cpu,cpu", {{.weight = 2}, {.threads = 1}}};
  const Handle<Own> own = registry.create<Own>("own", 1);
  own.move_to(registry.engine());
  registry.create<Own>(Placement::beside(own), "own", own->value);

  const World world{registry, {.width = 4, .height = 4}};
  const WorldField trail = world.add_field("trail");
  trail.deposit({{1, 2.5}}, 1.0F);
  trail.set(std::vector<Position>(1), std::array{trail.download().get()(0, 0)});
  world.spawn<rules::Ant>("ants", 1, rules::Ant::Env{});
  world.add_cell_rule<rules::GrayScott>("reaction", rules::GrayScott::Env{});
  world.spawn<rules::Wolf>("wolves", 1, rules::Wolf::Env{world.population("ants"), 1, 1, {}});
  world.spawn("more", Rule::of<rules::Ant>(), {.count = 1}, {{"wiggle", 1}, {"trail", "trail"}});

  const Buffer<float> values{registry.engine(), 4};
  // Released programs may take these addresses, which an overload would make ambiguous.
  using Grid = PheromoneGrid;
  [](auto... /*members*/) {}(&Grid::set, &Grid::get, &Grid::uphill, &Grid::downhill, &Grid::uphill_cell,
                             &Grid::downhill_cell, &Grid::gradient, &Grid::window_mean, &Grid::circular_mean);
  trail.deposit({values, values}, values);
  trail.uphill_into(Buffer<Cell>{registry.engine(), 4}, values);
  for (const Floats& floats : {Floats{values}, Floats{std::vector<float>{}}}) values.part(0, floats.size());
}

}  // namespace instances
