#pragma once

#include <stigmo/kernels/detail/diffusion.hpp>

namespace stigmo::detail {

inline void diffuse_cell(const DiffusionPass& pass, Cell cell) {
  const Lattice& lattice = pass.lattice;
  const float c = pass.source[lattice.offset(cell)];
  const uint32 open = lattice.open_neighbors(cell);
  float around[8];
  for (int32 k = 0; k < 8; ++k) {
    around[k] = open >> k & 1 ? pass.source[lattice.offset(lattice.neighbor(cell, k))] : c;
  }
  pass.target[lattice.offset(cell)] =
      lattice.neighbors == 8 ? step_cell<8>(c, around, pass.rates) : step_cell<4>(c, around, pass.rates);
}

}  // namespace stigmo::detail
