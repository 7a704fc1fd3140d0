// Arrays that stay on a GPU as they pass to and from other libraries.
#pragma once

#include "session.hpp"

namespace stigmo::python {

/// DLPack's kind of device, and its ordinal.
using DlpackDevice = std::pair<int32, int32>;

/// Calls `function` with that GPU current. PyTorch exports a tensor from the current GPU only, and a producer
/// takes the consumer's stream to be one of that GPU.
nb::object call_on_gpu(int32 ordinal, const nb::callable& function);

/// The grid's device. A split grid has no single device, and reports the host.
DlpackDevice dlpack_device_of(const Grid& grid);

/// The grid's __dlpack__, as the array API standard defines it.
Typed<"typing.Any"> export_field(const Grid& grid, std::optional<int64> stream,
                                 std::optional<std::pair<int32, int32>> max_version,
                                 std::optional<DlpackDevice> device, std::optional<bool> copy);

/// A zeroed stigmo.DeviceArray of 32-bit elements, in one or two dimensions, on the grid's GPU. Like a
/// snapshot, it holds its own memory and context.
nb::object new_gpu_array(const Grid& grid, nb::dlpack::dtype type, const std::vector<std::size_t>& shape);

/// Copies a GPU array to `engine`, if it is a float32 vector or a float32 matrix with packed rows. Returns
/// nothing for any other array, which must go through the host.
std::optional<Buffer<float, 2>> import_floats(Session& session, Engine& engine, nb::handle array);

}  // namespace stigmo::python
