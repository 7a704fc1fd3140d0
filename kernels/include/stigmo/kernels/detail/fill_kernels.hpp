// Fills a box with copies of its own first element, so that an element may have any size.
#pragma once

#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

template <class Word>
void replicate(Index3 at, const Span<Word, 3>& box, uint32 element_words) {
  if (at.y == 0 && at.z == 0 && at.x < element_words) return;
  box[at] = box.data()[element_words == 1 ? 0 : at.x % element_words];
}

inline void replicate_bytes(Index3 at, const Span<uint8, 3>& box, uint32 element_words) {
  replicate(at, box, element_words);
}
STIGMO_KERNEL(replicate_bytes);

inline void replicate_words(Index3 at, const Span<uint32, 3>& box, uint32 element_words) {
  replicate(at, box, element_words);
}
STIGMO_KERNEL(replicate_words);

}  // namespace stigmo::detail
