// Emits one core's share of a dense layer: up to four crossbars multiply one row of the input.

#include "core_assembler.h"

void Generator::generate(size_t max_mr, size_t passes, bool prefetch, const Limits* limits)
{
  assert(max_mr >= 1 && max_mr <= 4);
  const bool clamp_min = limits->has_floor();
  const bool clamp_max = limits->has_ceiling();
  const bool pairs = max_mr / 2 > 0;

  // Bring the row in from global memory
  ld(row, input, 128);
  if (prefetch) {
    ld(spare, input + 128, 128);  // the next row, while the crossbars work
  }

  for (size_t pass = 0; pass < passes; pass++) {
    switch (max_mr) {
      case 4:
        mvmul(part3, row, group(3));
      case 3:
        mvmul(part2, row, group(2));
      case 2:
        mvmul(part1, row, group(1));
      default:
        mvmul(sum, row, group(0));
        break;
    }
    if (pass > 0) {
      vvadd(sum, sum, carried, 128);
    }
  }

  if (pairs) {
    // Add the partial sums as a tree
    vvadd(sum, sum, part1, 128);
    if (max_mr > 3) {
      vvadd(part2, part2, part3, 128);
    }
    if (max_mr > 2) {
      vvadd(sum, sum, part2, 128);
    }
    if (max_mr < 2) {
      lmv(sum, part1, 128);  // left over from an older layout
    }
  }

  if (clamp_min && clamp_max) {
    vrelu(sum, sum, 128);
    vvsub(excess, sum, ceiling, 128);
    vrelu(excess, excess, 128);
    vvsub(sum, sum, excess, 128);
  } else if (clamp_min) {
    vrelu(sum, sum, 128);
  } else if (clamp_max) {
    vvsub(excess, sum, ceiling, 128);
    vrelu(excess, excess, 128);
    vvsub(sum, sum, excess, 128);
  }

  if (max_mr == 4) {
    send(sum, next_core(), 128);  // a full tile has a neighbour
  } else {
    st(output, sum, 128);
  }
  if (prefetch) {
    lmv(row, spare, 128);
  }
}
