// Zeroes memory within a CUDA graph, with one thread per word.
#pragma once

#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

inline void clear_words(int64 i, uint32* words) { words[i] = 0; }
STIGMO_KERNEL(clear_words);

}  // namespace stigmo::detail
