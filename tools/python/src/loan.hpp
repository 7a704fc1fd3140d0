#pragma once

#include "session.hpp"

namespace stigmo::python {

/// The arrays of other libraries that one call on a grid uses in place, on the grid's GPU. The call's work
/// comes after what their producers have queued for them.
class Loan {
 public:
  explicit Loan(const Grid& grid) : grid_{grid} {}

  struct Positions {
    PositionView view;
    int64 count;
  };

  // These return nothing for an array that is elsewhere, is not packed, or has another type or shape.

  /// Rows of (x, y) as float32, float64 or int32.
  std::optional<Positions> positions(nb::handle array);
  /// A vector of float32.
  std::optional<View<const float>> floats(nb::handle array);
  /// A writable array of exactly this type and shape.
  std::optional<View<uint8>> output(nb::handle array, nb::dlpack::dtype type,
                                    const std::vector<std::size_t>& shape);

  /// Keeps the arrays until `work` has finished.
  void lasts_until(const Future<void>& work);

 private:
  std::optional<nb::ndarray<nb::ro>> take(nb::handle array, bool is_written) const;
  View<uint8> borrow(const nb::ndarray<nb::ro>& tensor);

  const Grid& grid_;
  std::vector<nb::ndarray<nb::ro>> tensors_;
  std::vector<Buffer<uint8>> buffers_;
};

}  // namespace stigmo::python
