// Queries at a list of positions or at every cell, with one thread per answer.
#pragma once

#include <stigmo/kernels/detail/field/positions.hpp>
#include <stigmo/kernels/detail/field/queries.hpp>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// Thread i answers for position i. Without positions, it answers for cell `first + i` of the whole field.
struct Questions {
  FieldView field;
  Rows rows;  ///< the strip's own; a position in another row gets no answer
  PositionList positions;
  int64 first;
  Verdict* verdict;  ///< null if the host has checked the positions

  /// Sets `answers[i]` to `ask(cell)`.
  template <class Answer, class Ask>
  void answer(int64 i, Answer* answers, const Ask& ask) const {
    const Lattice& lattice = field.lattice;
    Cell cell;
    if (!positions.x) {
      cell = {static_cast<int32>((first + i) % lattice.width),
              static_cast<int32>((first + i) / lattice.width)};
    } else if (!positions.locate(i, lattice, cell)) {
      return verdict->refuse(i, positions.count);
    }
    if (rows.contain(cell.y, lattice.height)) store(answers + i, ask(cell));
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
    return steepest(questions.field, cell, sign, has_seed ? random_bits(seed, questions.first + i, 0) : 0);
  }
};

inline void ask_value(int64 i, const Questions& questions, float* answers) {
  questions.answer(i, answers, [&](Cell cell) { return questions.field[cell]; });
}
STIGMO_KERNEL(ask_value);

inline void ask_steepest_heading(int64 i, const Questions& questions, float* answers, Slope slope) {
  questions.answer(i, answers,
                   [&](Cell cell) { return slope.at(questions, i, cell).heading(questions.field.lattice); });
}
STIGMO_KERNEL(ask_steepest_heading);

inline void ask_steepest_cell(int64 i, const Questions& questions, Cell* answers, Slope slope) {
  questions.answer(i, answers, [&](Cell cell) { return slope.at(questions, i, cell).cell; });
}
STIGMO_KERNEL(ask_steepest_cell);

inline void ask_gradient(int64 i, const Questions& questions, Gradient* answers) {
  questions.answer(i, answers, [&](Cell cell) { return sobel(questions.field, cell); });
}
STIGMO_KERNEL(ask_gradient);

inline void ask_window_mean(int64 i, const Questions& questions, float* answers, int32 radius) {
  questions.answer(i, answers, [&](Cell cell) { return window_mean(questions.field, cell, radius); });
}
STIGMO_KERNEL(ask_window_mean);

inline void ask_circular_mean(int64 i, const Questions& questions, float* answers, int32 radius) {
  questions.answer(i, answers, [&](Cell cell) { return circular_mean(questions.field, cell, radius); });
}
STIGMO_KERNEL(ask_circular_mean);

}  // namespace stigmo::detail
