// Six loop nests of a small network. Three can become one instruction each, and three cannot yet.
func.func @layer(%input: memref<64xf32>, %weights: memref<64x32xf32>, %bias: memref<32xf32>,
                 %turned: memref<16x32xf32>, %hidden: memref<32xf32>, %active: memref<32xf32>,
                 %scores: memref<16xf32>, %gains: memref<32xf32>, %scaled: memref<16xf32>) {
  %zero = arith.constant 0.0 : f32

  // A product in tiles of 16 by 8.
  affine.for %tile_column = 0 to 4 {
    affine.for %tile_row = 0 to 4 {
      affine.for %column = 0 to 8 {
        affine.for %row = 0 to 16 {
          %sum = affine.load %hidden[%tile_column * 8 + %column] : memref<32xf32>
          %x = affine.load %input[%tile_row * 16 + %row] : memref<64xf32>
          %w = affine.load %weights[%tile_row * 16 + %row, %tile_column * 8 + %column] : memref<64x32xf32>
          %term = arith.mulf %x, %w : f32
          %next = arith.addf %sum, %term : f32
          affine.store %next, %hidden[%tile_column * 8 + %column] : memref<32xf32>
        }
      }
    }
  }

  // The bias, added in place.
  affine.for %n = 0 to 32 {
    %h = affine.load %hidden[%n] : memref<32xf32>
    %b = affine.load %bias[%n] : memref<32xf32>
    %biased = arith.addf %h, %b : f32
    affine.store %biased, %hidden[%n] : memref<32xf32>
  }

  // The activation.
  affine.for %n = 0 to 32 {
    %h = affine.load %hidden[%n] : memref<32xf32>
    %positive = arith.maximumf %h, %zero : f32
    affine.store %positive, %active[%n] : memref<32xf32>
  }

  // A product whose sum has its operands the other way round.
  affine.for %column = 0 to 16 {
    affine.for %row = 0 to 32 {
      %sum = affine.load %scores[%column] : memref<16xf32>
      %x = affine.load %active[%row] : memref<32xf32>
      %w = affine.load %turned[%column, %row] : memref<16x32xf32>
      %term = arith.mulf %w, %x : f32
      %next = arith.addf %term, %sum : f32
      affine.store %next, %scores[%column] : memref<16xf32>
    }
  }

  // A scaling that takes every second gain.
  affine.for %n = 0 to 16 {
    %s = affine.load %scores[%n] : memref<16xf32>
    %g = affine.load %gains[%n * 2] : memref<32xf32>
    %product = arith.mulf %s, %g : f32
    affine.store %product, %scaled[%n] : memref<16xf32>
  }

  // Two jobs in one loop.
  affine.for %n = 0 to 16 {
    %s = affine.load %scaled[%n] : memref<16xf32>
    %bent = math.tanh %s : f32
    affine.store %bent, %scores[%n] : memref<16xf32>
    affine.store %zero, %scaled[%n] : memref<16xf32>
  }
  return
}
