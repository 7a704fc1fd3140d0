#include "dlpack.hpp"

#include <future>
#include <stigmo/engine/detail/foreign_work.hpp>
#include <stigmo/engine/detail/gpus.hpp>

namespace stigmo::python {
namespace {

constexpr DlpackDevice host_device{nb::device::cpu::value, 0};
constexpr int64 legacy_default_stream = 1;
constexpr int64 no_stream = -1;

DlpackDevice device_of(const Engine& engine) {
  if (engine.info().kind == EngineKind::cpu) return host_device;
  return {nb::device::cuda::value, engine.info().ordinal};
}

/// The engine that holds a GPU's snapshots and borrows its foreign arrays. It is in no registry, so that it
/// keeps the memory and the context for as long as any snapshot lives.
std::shared_ptr<Engine> exchange_on(int32 ordinal, Session& user) {
  static std::map<int32, std::weak_ptr<Engine>> exchanges;
  std::shared_ptr<Engine> exchange = exchanges[ordinal].lock();
  if (!exchange) {
    exchange = without_gil([&] { return std::make_shared<CudaEngine>(ordinal); });
    exchanges[ordinal] = exchange;
  }
  user.retain(exchange);
  return exchange;
}

struct Snapshot {
  Snapshot(std::shared_ptr<Engine> exchange, Extent extent)
      : engine{std::move(exchange)}, cells{*engine, extent} {}
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  /// A consumer releases the tensor as soon as it has queued its last kernel, on a stream that may be gone by
  /// now.
  ~Snapshot() { detail::order_after_foreign_work(*engine); }

  std::shared_ptr<Engine> engine;
  Buffer<float, 2> cells;
};

/// Waits until the work that is queued for `target` has been issued to the device, not until it has finished.
void wait_until_issued(const Target& target) {
  auto issued = std::make_shared<std::promise<void>>();
  const auto signal = issued->get_future();
  target.fence([issued = std::move(issued)](detail::Device& /*device*/) { issued->set_value(); });
  wait_until([&](auto limit) { return signal.wait_for(limit) == std::future_status::ready; });
}

/// Makes `stream` wait for all work that is queued on a CUDA engine.
void hand_over(Engine& engine, std::optional<int64> stream) {
  queue_on(engine, [&] { engine.submit([] {}); });  // a barrier, which the wait below cannot pass
  wait_until_issued(engine);
  if (stream == no_stream) return;
  const int64 handle = std::max(stream.value_or(0), legacy_default_stream);
  without_gil([&] { engine.order_before(std::bit_cast<CudaStream>(handle)); });
}

template <class T>
nb::object tensor_of(const View<T, 2>& cells, const Grid& grid, const Engine& engine, nb::handle owner) {
  const int64 row = cells.row_pitch() / int64{sizeof(float)};
  const std::size_t shape[] = {static_cast<std::size_t>(grid.depth()),
                               static_cast<std::size_t>(grid.height()),
                               static_cast<std::size_t>(grid.width())};
  const int64 strides[] = {row * grid.height(), row, 1};
  const std::size_t first = grid.depth() == 0 ? 1 : 0;
  const auto [kind, ordinal] = device_of(engine);
  return nb::cast(nb::ndarray<nb::array_api, T>(without_gil([&] { return cells.pointer(); }), 3 - first,
                                                shape + first, owner, strides + first, nb::dtype<float>(),
                                                kind, ordinal));
}

nb::object snapshot_on_gpu(const Grid& grid, std::optional<int64> stream) {
  const View<const float, 2> field = grid.view();
  const auto exchange = exchange_on(grid.engine().info().ordinal, *grid.session);
  wait_until_issued(grid);
  auto* snapshot = queue_on(*exchange, [&] { return new Snapshot{exchange, field.extent()}; });
  const nb::capsule owner{snapshot, [](void* data) noexcept { delete static_cast<Snapshot*>(data); }};
  const Future<void> copied = without_gil([&] { return copy(field, snapshot->cells.view()); });
  hand_over(*exchange, stream);
  if (copied.ready()) copied.get();
  return tensor_of(snapshot->cells.view(), grid, *exchange, owner);
}

/// Tells the consumer that the tensor is its own. Capsules from before DLPack 1.0 have no flags.
void mark_as_copied(nb::handle capsule) {
  struct VersionedTensorStart {  // of DLManagedTensorVersioned
    uint32 major, minor;
    void* manager;
    void (*deleter)(void*);
    uint64 flags;
  };
  constexpr const char* name = "dltensor_versioned";
  constexpr uint64 is_copied = 1 << 1;
  if (PyCapsule_IsValid(capsule.ptr(), name) != 0)
    static_cast<VersionedTensorStart*>(PyCapsule_GetPointer(capsule.ptr(), name))->flags |= is_copied;
}

}  // namespace

nb::object call_on_gpu(int32 ordinal, const nb::callable& function) {
  nb::object result;
  detail::with_current_gpu(ordinal, [&] { result = function(); });
  return result;
}

DlpackDevice dlpack_device_of(const Grid& grid) {
  return grid.is_split() ? host_device : device_of(grid.engine());
}

Typed<"typing.Any"> export_field(const Grid& grid, std::optional<int64> stream,
                                 std::optional<std::pair<int32, int32>> max_version,
                                 std::optional<DlpackDevice> device, std::optional<bool> copy) {
  const DlpackDevice home = dlpack_device_of(grid);
  const DlpackDevice wanted = device.value_or(home);
  if (wanted != home && (wanted != host_device || copy == false)) {
    throw nb::buffer_error("a field goes to its own device, or as a copy to the host");
  }
  if (copy == false && grid.is_split()) throw nb::buffer_error("a split field can only be copied");
  nb::object tensor;
  if (copy == false) {
    home == host_device ? result_of(Target{grid}.fence()) : hand_over(grid.engine(), stream);
    tensor = tensor_of(grid.view(), grid, grid.engine(), nb::find(grid));
  } else if (wanted == host_device) {
    tensor = nb::cast(numpy_of<float>(ask_of(grid, [&] { return grid.download(); })));
  } else {
    tensor = snapshot_on_gpu(grid, stream);
  }
  nb::object capsule = tensor.attr("__dlpack__")("max_version"_a = max_version);
  if (copy != false) mark_as_copied(capsule);
  return {std::move(capsule)};
}

nb::object new_gpu_array(const Grid& grid, nb::dlpack::dtype type, const std::vector<std::size_t>& shape) {
  const auto [kind, ordinal] = device_of(grid.engine());
  const auto exchange = exchange_on(ordinal, *grid.session);
  const Extent extent{static_cast<int64>(shape.size() == 2 ? shape[1] : 1), static_cast<int64>(shape[0])};
  auto* snapshot = queue_on(*exchange, [&] { return new Snapshot{exchange, extent}; });
  const nb::capsule owner{snapshot, [](void* data) noexcept { delete static_cast<Snapshot*>(data); }};
  // The grid's engine may write the memory only once it is zeroed, and its last user has finished.
  result_of(executor_of(*exchange).drain());
  const nb::ndarray<nb::array_api> tensor{
      snapshot->cells.pointer(), shape.size(), shape.data(), owner, nullptr, type, kind, ordinal};
  const auto download = [snapshot, owner, shape, is_float = type == nb::dtype<float>()]() -> nb::object {
    detail::order_after_foreign_work(*snapshot->engine);
    const auto words = ask_of(*snapshot->engine, [&] { return snapshot->cells.download(); });
    return nb::cast(numpy_of<float>(words, shape)).attr("view")(is_float ? "float32" : "int32");
  };
  return result_type("DeviceArray")(nb::tuple{nb::cast(shape)}, tensor, nb::cpp_function(download));
}

std::optional<Buffer<float, 2>> import_floats(Session& session, Engine& engine, nb::handle array) {
  const nb::object ordinal = support("gpu_of")(array);
  if (ordinal.is_none()) return std::nullopt;
  const auto exchange = exchange_on(nb::cast<int32>(ordinal), session);
  const CudaStream stream =
      ask_of(*exchange, [&] { return exchange->submit([](CudaStream own) { return own; }); });
  nb::ndarray<nb::ro> tensor;
  detail::with_current_gpu(exchange->info().ordinal, [&] {
    tensor =
        nb::cast<nb::ndarray<nb::ro>>(array.attr("__dlpack__")("stream"_a = std::bit_cast<int64>(stream)));
  });

  const std::size_t rank = tensor.ndim();
  if (tensor.dtype() != nb::dtype<float>() || rank < 1 || rank > 2 || tensor.size() == 0) return std::nullopt;
  const Extent extent{tensor.shape_ptr()[rank - 1], rank == 2 ? tensor.shape_ptr()[0] : 1};
  const int64 row_stride = extent.height > 1 ? tensor.stride(0) : extent.width;
  if ((extent.width > 1 && tensor.stride(rank - 1) != 1) || row_stride < extent.width) return std::nullopt;

  // Nothing may interrupt the copy itself, since the array is released on return.
  return when_idle(engine, [&] {
    exchange->order_after(stream);
    const auto borrowed = Buffer<const float, 2>::borrow(*exchange, static_cast<const float*>(tensor.data()),
                                                         extent, row_stride);
    Buffer<float, 2> own{engine, extent};
    copy(borrowed.view(), own.view()).get();
    return own;
  });
}

}  // namespace stigmo::python
