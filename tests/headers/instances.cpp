// Instantiates the templates of the public headers. It is compiled for its warnings, and never run.
#include <stigmo/config/rules/all.hpp>
#include <stigmo/kernels/kernel.hpp>
#include <stigmo/stigmo.hpp>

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

void use_engine(Engine& engine) {
  use_buffers<float, 1>(engine);
  use_buffers<Cell, 2>(engine);
  use_buffers<int64, 3>(engine);

  const Buffer<float, 2> image{engine, {4, 4}};
  launch(engine, scale_kernel, image.extent(), 2.0F, image, image);
  Module{engine, "image"}.launch("entry", {.blocks = {1}, .threads = {32}}, image, 2.0F);
  engine.submit([] {}).get();
  engine.submit([](CudaStream) { return std::make_unique<int>(); }).get();
}

void use_objects(Registry& registry) {
  const Handle<Own> own = registry.create<Own>("own", 1);
  own.move_to(registry.engine());
  registry.create<Own>(Placement::beside(own), "own", own->value);

  const World world{registry, {.width = 4, .height = 4}};
  const WorldField trail = world.add_field("trail");
  trail.deposit({{1, 2.5}}, 1.0F);
  trail.set(std::vector<Position>(1), std::array{trail.download().get()(0, 0)});
  world.spawn<rules::Ant>("ants", 1, rules::Ant::Env{});
  world.add_cell_rule<rules::GrayScott>("reaction", rules::GrayScott::Env{});
  world.spawn("more", Rule::of<rules::Ant>(), {.count = 1}, {{"wiggle", 1}, {"trail", "trail"}});

  const Buffer<float> values{registry.engine(), 4};
  for (const Floats& floats : {Floats{values}, Floats{std::vector<float>{}}}) values.part(0, floats.size());
}

}  // namespace instances
