// Queries at a list of cells or at every cell, with one thread per answer.
#pragma once

#include <stigmo/kernels/detail/field/queries.hpp>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// Thread i answers for entry `first + i` of `cells`. If `cells` is null, that number is the index of a cell
/// in the whole field.
struct Questions {
  FieldView field;
  Rows rows;  ///< the strip's own rows; a listed cell of another strip is clamped into them
  const Cell* cells;
  int64 first;

  Cell cell(int64 i) const {
    const int64 n = first + i;
    const int32 width = field.lattice.width;
    if (cells) return {cells[n].x, max(rows.first, min(cells[n].y, rows.end() - 1))};
    return {static_cast<int32>(n % width), static_cast<int32>(n / width)};
  }
};

struct Slope {
  float sign;
  bool has_seed;
  uint64 seed;

  Steepest at(const Questions& questions, int64 i) const {
    const uint32 draw = has_seed ? random_bits(seed, questions.first + i, 0) : 0;
    return steepest(questions.field, questions.cell(i), sign, draw);
  }
};

inline void ask_value(int64 i, const Questions& questions, float* answers) {
  answers[i] = questions.field[questions.cell(i)];
}
STIGMO_KERNEL(ask_value);

inline void ask_steepest_heading(int64 i, const Questions& questions, float* answers, Slope slope) {
  answers[i] = slope.at(questions, i).heading(questions.field.lattice);
}
STIGMO_KERNEL(ask_steepest_heading);

inline void ask_steepest_cell(int64 i, const Questions& questions, Cell* answers, Slope slope) {
  answers[i] = slope.at(questions, i).cell;
}
STIGMO_KERNEL(ask_steepest_cell);

inline void ask_gradient(int64 i, const Questions& questions, Gradient* answers) {
  answers[i] = sobel(questions.field, questions.cell(i));
}
STIGMO_KERNEL(ask_gradient);

inline void ask_window_mean(int64 i, const Questions& questions, float* answers, int32 radius) {
  answers[i] = window_mean(questions.field, questions.cell(i), radius);
}
STIGMO_KERNEL(ask_window_mean);

inline void ask_circular_mean(int64 i, const Questions& questions, float* answers, int32 radius) {
  answers[i] = circular_mean(questions.field, questions.cell(i), radius);
}
STIGMO_KERNEL(ask_circular_mean);

}  // namespace stigmo::detail
