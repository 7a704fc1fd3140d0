#include "loan.hpp"

#include "dlpack.hpp"

namespace stigmo::python {
namespace {

template <class T>
struct Row {
  T x;
  T y;
};

bool is_packed(const nb::ndarray<nb::ro>& tensor) {
  if (tensor.size() == 0) return true;
  int64 stride = 1;
  for (std::size_t axis = tensor.ndim(); axis-- > 0; stride *= tensor.shape_ptr()[axis]) {
    if (tensor.shape(axis) > 1 && tensor.stride(axis) != stride) return false;
  }
  return true;
}

}  // namespace

std::optional<nb::ndarray<nb::ro>> Loan::take(nb::handle array, bool is_written) const {
  const auto [kind, ordinal] = dlpack_device_of(grid_);
  if (kind != nb::device::cuda::value || !support("gpu_of")(array).equal(nb::int_{ordinal})) return {};
  detail::Executor& executor = executor_of(grid_.engine());
  executor.check();
  nb::object capsule;
  // The producer makes the engine's own stream wait, so the device must not go away meanwhile.
  executor.with_device([&](detail::Device& /*device*/) {
    const auto stream = std::bit_cast<int64>(grid_.session->stream_of(grid_.engine()));
    capsule = call_on_gpu(ordinal, nb::borrow<nb::callable>(support("exporter")(array, stream)));
  });
  nb::ndarray<nb::ro> tensor;
  if (!is_written) {
    if (!nb::try_cast(capsule, tensor, false)) return {};
  } else if (nb::ndarray<> writable; nb::try_cast(capsule, writable, false)) {
    tensor = nb::ndarray<nb::ro>{writable};
  } else {
    return {};
  }
  return is_packed(tensor) ? std::optional{tensor} : std::nullopt;
}

View<uint8> Loan::borrow(const nb::ndarray<nb::ro>& tensor) {
  tensors_.push_back(tensor);
  auto* const data = static_cast<uint8*>(const_cast<void*>(tensor.data()));
  return buffers_
      .emplace_back(Buffer<uint8>::borrow(grid_.engine(), data, {static_cast<int64>(tensor.nbytes())}))
      .view();
}

std::optional<Loan::Positions> Loan::positions(nb::handle array) {
  const auto tensor = take(array, false);
  if (!tensor || tensor->ndim() != 2 || tensor->shape(1) != 2) return {};
  const int64 count = tensor->shape_ptr()[0];
  if (tensor->dtype() == nb::dtype<float>()) return Positions{borrow(*tensor).as<const Row<float>>(), count};
  if (tensor->dtype() == nb::dtype<double>()) return Positions{borrow(*tensor).as<const Position>(), count};
  if (tensor->dtype() == nb::dtype<int32>()) return Positions{borrow(*tensor).as<const Cell>(), count};
  return {};
}

std::optional<View<const float>> Loan::floats(nb::handle array) {
  const auto tensor = take(array, false);
  if (!tensor || tensor->ndim() != 1 || tensor->dtype() != nb::dtype<float>()) return {};
  return borrow(*tensor).as<const float>();
}

std::optional<View<uint8>> Loan::output(nb::handle array, nb::dlpack::dtype type,
                                        const std::vector<std::size_t>& shape) {
  const auto tensor = take(array, true);
  if (!tensor || tensor->dtype() != type || tensor->ndim() != shape.size()) return {};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (tensor->shape(axis) != shape[axis]) return {};
  }
  return borrow(*tensor);
}

void Loan::lasts_until(const Future<void>& work) { grid_.session->lend(std::move(tensors_), work); }

}  // namespace stigmo::python
