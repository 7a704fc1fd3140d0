// Queries at a list of positions or at every cell, with one thread per answer.
#pragma once

#include <stigmo/kernels/detail/field/positions.hpp>
#include <stigmo/kernels/detail/field/volume_view.hpp>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// Thread (i, band) answers for position i, if that lies in the band's rows. Without positions, it answers
/// for cell `first + i` of the whole field.
struct Questions {
  FieldView field;
  Rows rows;  ///< the lowest band; each further band is as many rows above the last
  PositionList positions;
  int64 first;
  Verdict* verdict;  ///< null if the host has checked the positions

  /// Sets `answers[at.x]` to `ask(cell)`.
  template <class Answer, class Ask>
  void answer(Index2 at, Answer* answers, const Ask& ask) const {
    const Lattice& lattice = field.lattice;
    Cell cell;
    if (!positions.x) {
      const int64 index = first + at.x;
      cell = {static_cast<int32>(index % lattice.width), static_cast<int32>(index / lattice.width)};
    } else if (!positions.locate(at.x, lattice, cell)) {
      return verdict->refuse(at.x, positions.count);
    }
    const int32 row_in_band = cell.y - rows.first + static_cast<int32>(at.y) * rows.count;
    if (row_in_band >= 0 && row_in_band < rows.count) store(answers + at.x, ask(cell));
  }

 private:
  /// Two stores of half an answer each would cross the link to the host as many small writes.
  template <class Answer>
  static void store(Answer* target, Answer value) {
#if STIGMO_ON_GPU
    if constexpr (sizeof(Answer) == 8) {
      if (reinterpret_cast<uint64>(target) % 8 == 0) {
        *reinterpret_cast<AlignedPair<decltype(value.x)>*>(target) = {value.x, value.y};
        return;
      }
    }
#endif
    *target = value;
  }
};

struct Slope {
  float sign;
  bool has_seed;
  uint64 seed;

  Steepest at(const Questions& questions, int64 i, Cell cell) const {
    const FieldView& field = questions.field;
    if (field.lattice.neighbors == 8 || field.lattice.neighbors == 4) {
      bool has_tie = false;
      const Steepest first = first_among_squares(field, cell, has_tie);
      if (!has_tie || !has_seed) return first;
    }
    return steepest(field, cell, sign, has_seed ? random_bits(seed, questions.first + i, 0) : 0);
  }

 private:
  /// What `steepest` gives without a draw. All loads come first, so that their cache misses overlap.
  Steepest first_among_squares(const FieldView& field, Cell cell, bool& has_tie) const {
    const uint32 open = field.lattice.open_neighbors(cell) & (field.lattice.neighbors == 8 ? 0xFF : 0x55);
    float values[8];
    for (int32 k = 0; k < 8; ++k)
      values[k] = (open >> k & 1) != 0 ? field[field.lattice.neighbor(cell, k)] : 0;
    int32 best = -1;
    float top = 0;
    for (int32 k = 0; k < 8; ++k) {
      const float value = sign * values[k];
      const bool is_open = (open >> k & 1) != 0;
      const bool wins = is_open && (best < 0 || value > top);
      has_tie = !wins && (has_tie || (is_open && value == top));
      top = wins ? value : top;
      best = wins ? k : best;
    }
    return {best, best < 0 ? cell : field.lattice.neighbor(cell, best)};
  }
};

inline void ask_value(Index2 at, const Questions& questions, float* answers) {
  questions.answer(at, answers, [&](Cell cell) { return questions.field[cell]; });
}
STIGMO_KERNEL(ask_value);

inline void ask_steepest_heading(Index2 at, const Questions& questions, float* answers, Slope slope) {
  questions.answer(at, answers, [&](Cell cell) {
    return slope.at(questions, at.x, cell).heading(questions.field.lattice);
  });
}
STIGMO_KERNEL(ask_steepest_heading);

inline void ask_steepest_cell(Index2 at, const Questions& questions, Cell* answers, Slope slope) {
  questions.answer(at, answers, [&](Cell cell) { return slope.at(questions, at.x, cell).cell; });
}
STIGMO_KERNEL(ask_steepest_cell);

inline void ask_gradient(Index2 at, const Questions& questions, Gradient* answers) {
  questions.answer(at, answers, [&](Cell cell) { return sobel(questions.field, cell); });
}
STIGMO_KERNEL(ask_gradient);

inline void ask_window_mean(Index2 at, const Questions& questions, float* answers, int32 radius) {
  questions.answer(at, answers, [&](Cell cell) { return window_mean(questions.field, cell, radius); });
}
STIGMO_KERNEL(ask_window_mean);

inline void ask_circular_mean(Index2 at, const Questions& questions, float* answers, int32 radius) {
  questions.answer(at, answers, [&](Cell cell) { return circular_mean(questions.field, cell, radius); });
}
STIGMO_KERNEL(ask_circular_mean);

// In a volume.

inline void ask_steepest_cell_3d(Index2 at, const Questions& questions, Cell3* answers, Layers layers,
                                 Slope slope) {
  const VolumeView field{questions.field.values, {questions.field.lattice, layers}};
  const uint32 draw = slope.has_seed ? random_bits(slope.seed, questions.first + at.x, 0) : 0;
  questions.answer(at, answers,
                   [&](Cell place) { return layers.cell_at(steepest(field, place, slope.sign, draw).cell); });
}
STIGMO_KERNEL(ask_steepest_cell_3d);

inline void ask_gradient_3d(Index2 at, const Questions& questions, Gradient3* answers, Layers layers) {
  const VolumeView field{questions.field.values, {questions.field.lattice, layers}};
  questions.answer(at, answers, [&](Cell place) { return field.gradient(place); });
}
STIGMO_KERNEL(ask_gradient_3d);

inline void ask_window_mean_3d(Index2 at, const Questions& questions, float* answers, Layers layers,
                               int32 radius) {
  const VolumeView field{questions.field.values, {questions.field.lattice, layers}};
  questions.answer(at, answers, [&](Cell place) { return window_mean(field, place, radius); });
}
STIGMO_KERNEL(ask_window_mean_3d);

}  // namespace stigmo::detail
