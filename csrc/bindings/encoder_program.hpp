#pragma once

#include "bindings/arrays.hpp"
#include "core/encoder.hpp"

namespace pybp {

// Borrows the arrays of a pybp.ldpc._encoder.Program, whose steps are trusted.
inline EncoderProgram encoder_program(const py::tuple& fields) {
  EncoderProgram program{};
  Size index = 2;
  for (Size* number : {&program.dense_at, &program.dense_groups, &program.gap,
                       &program.residual_slot, &program.solution_slot, &program.slots,
                       &program.message_slot, &program.k, &program.sent_slot, &program.n}) {
    *number = fields[index++].cast<Size>();
  }
  const View<const int32_t> steps(fields[0]);
  program.steps = steps.data;
  program.step_words = steps.size;
  program.dense = View<const uint8_t>(fields[1], program.dense_groups * program.gap).data;
  return program;
}

}  // namespace pybp
