// -----// IR Dump After SymbolDCE (symbol-dce) ('builtin.module' operation) //----- //
module {
  func.func @layer(%arg0: tensor<1x64xf32>, %arg1: tensor<64x32xf32>, %arg2: tensor<1x32xf32>) -> tensor<1x32xf32> {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %0 = tensor.empty() : tensor<1x32xf32>
    %1 = scf.for %arg3 = %c0 to %c32 step %c8 iter_args(%arg4 = %0) -> (tensor<1x32xf32>) {
      %cst = arith.constant 0.000000e+00 : f32
      %2 = tensor.empty() : tensor<1x8xf32>
      %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<1x8xf32>) -> tensor<1x8xf32>
      %4 = scf.for %arg5 = %c0 to %c64 step %c16 iter_args(%arg6 = %3) -> (tensor<1x8xf32>) {
        %6 = arith.addi %arg5, %c0 : index
        %extracted_slice_1 = tensor.extract_slice %arg0[0, %6] [1, 16] [1, 1] : tensor<1x64xf32> to tensor<1x16xf32>
        %extracted_slice_2 = tensor.extract_slice %arg1[%arg5, %arg3] [16, 8] [1, 1] : tensor<64x32xf32> to tensor<16x8xf32>
        %7 = linalg.matmul ins(%extracted_slice_1, %extracted_slice_2 : tensor<1x16xf32>, tensor<16x8xf32>) outs(%arg6 : tensor<1x8xf32>) -> tensor<1x8xf32>
        scf.yield %7 : tensor<1x8xf32>
      }
      %extracted_slice = tensor.extract_slice %arg2[0, %arg3] [1, 8] [1, 1] : tensor<1x32xf32> to tensor<1x8xf32>
      %extracted_slice_0 = tensor.extract_slice %arg4[0, %arg3] [1, 8] [1, 1] : tensor<1x32xf32> to tensor<1x8xf32>
      %5 = linalg.add ins(%4, %extracted_slice : tensor<1x8xf32>, tensor<1x8xf32>) outs(%extracted_slice_0 : tensor<1x8xf32>) -> tensor<1x8xf32>
      %inserted_slice = tensor.insert_slice %5 into %arg4[0, %arg3] [1, 8] [1, 1] : tensor<1x8xf32> into tensor<1x32xf32>
      scf.yield %inserted_slice : tensor<1x32xf32>
    }
    return %1 : tensor<1x32xf32>
  }
}


// -----// IR Dump After Canonicalizer (canonicalize) ('builtin.module' operation) //----- //
module {
  func.func @layer(%arg0: tensor<1x64xf32>, %arg1: tensor<64x32xf32>, %arg2: tensor<1x32xf32>) -> tensor<1x32xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %0 = tensor.empty() : tensor<1x32xf32>
    %1 = scf.for %arg3 = %c0 to %c32 step %c8 iter_args(%arg4 = %0) -> (tensor<1x32xf32>) {
      %2 = tensor.empty() : tensor<1x8xf32>
      %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<1x8xf32>) -> tensor<1x8xf32>
      %4 = scf.for %arg5 = %c0 to %c64 step %c16 iter_args(%arg6 = %3) -> (tensor<1x8xf32>) {
        %extracted_slice_1 = tensor.extract_slice %arg0[0, %arg5] [1, 16] [1, 1] : tensor<1x64xf32> to tensor<1x16xf32>
        %extracted_slice_2 = tensor.extract_slice %arg1[%arg5, %arg3] [16, 8] [1, 1] : tensor<64x32xf32> to tensor<16x8xf32>
        %6 = linalg.matmul ins(%extracted_slice_1, %extracted_slice_2 : tensor<1x16xf32>, tensor<16x8xf32>) outs(%arg6 : tensor<1x8xf32>) -> tensor<1x8xf32>
        scf.yield %6 : tensor<1x8xf32>
      }
      %extracted_slice = tensor.extract_slice %arg2[0, %arg3] [1, 8] [1, 1] : tensor<1x32xf32> to tensor<1x8xf32>
      %extracted_slice_0 = tensor.extract_slice %arg4[0, %arg3] [1, 8] [1, 1] : tensor<1x32xf32> to tensor<1x8xf32>
      %5 = linalg.add ins(%4, %extracted_slice : tensor<1x8xf32>, tensor<1x8xf32>) outs(%extracted_slice_0 : tensor<1x8xf32>) -> tensor<1x8xf32>
      %inserted_slice = tensor.insert_slice %5 into %arg4[0, %arg3] [1, 8] [1, 1] : tensor<1x8xf32> into tensor<1x32xf32>
      scf.yield %inserted_slice : tensor<1x32xf32>
    }
    return %1 : tensor<1x32xf32>
  }
}


// -----// IR Dump After OneShotBufferizePass (one-shot-bufferize) ('builtin.module' operation) //----- //
module {
  func.func @layer(%arg0: memref<1x64xf32>, %arg1: memref<64x32xf32>, %arg2: memref<1x32xf32>) -> memref<1x32xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x32xf32>
    %0 = scf.for %arg3 = %c0 to %c32 step %c8 iter_args(%arg4 = %alloc) -> (memref<1x32xf32>) {
      %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<1x8xf32>
      linalg.fill ins(%cst : f32) outs(%alloc_0 : memref<1x8xf32>)
      %1 = scf.for %arg5 = %c0 to %c64 step %c16 iter_args(%arg6 = %alloc_0) -> (memref<1x8xf32>) {
        %subview_3 = memref.subview %arg0[0, %arg5] [1, 16] [1, 1] : memref<1x64xf32> to memref<1x16xf32, strided<[64, 1], offset: ?>>
        %subview_4 = memref.subview %arg1[%arg5, %arg3] [16, 8] [1, 1] : memref<64x32xf32> to memref<16x8xf32, strided<[32, 1], offset: ?>>
        linalg.matmul ins(%subview_3, %subview_4 : memref<1x16xf32, strided<[64, 1], offset: ?>>, memref<16x8xf32, strided<[32, 1], offset: ?>>) outs(%arg6 : memref<1x8xf32>)
        scf.yield %arg6 : memref<1x8xf32>
      }
      %subview = memref.subview %arg2[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      %subview_1 = memref.subview %arg4[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      linalg.add ins(%1, %subview : memref<1x8xf32>, memref<1x8xf32, strided<[32, 1], offset: ?>>) outs(%subview_1 : memref<1x8xf32, strided<[32, 1], offset: ?>>)
      %subview_2 = memref.subview %arg4[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      memref.copy %subview_1, %subview_2 : memref<1x8xf32, strided<[32, 1], offset: ?>> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      scf.yield %arg4 : memref<1x32xf32>
    }
    return %0 : memref<1x32xf32>
  }
}


// -----// IR Dump After CSE (cse) ('builtin.module' operation) //----- //
module {
  func.func @layer(%arg0: memref<1x64xf32>, %arg1: memref<64x32xf32>, %arg2: memref<1x32xf32>) -> memref<1x32xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x32xf32>
    %0 = scf.for %arg3 = %c0 to %c32 step %c8 iter_args(%arg4 = %alloc) -> (memref<1x32xf32>) {
      %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<1x8xf32>
      linalg.fill ins(%cst : f32) outs(%alloc_0 : memref<1x8xf32>)
      %1 = scf.for %arg5 = %c0 to %c64 step %c16 iter_args(%arg6 = %alloc_0) -> (memref<1x8xf32>) {
        %subview_2 = memref.subview %arg0[0, %arg5] [1, 16] [1, 1] : memref<1x64xf32> to memref<1x16xf32, strided<[64, 1], offset: ?>>
        %subview_3 = memref.subview %arg1[%arg5, %arg3] [16, 8] [1, 1] : memref<64x32xf32> to memref<16x8xf32, strided<[32, 1], offset: ?>>
        linalg.matmul ins(%subview_2, %subview_3 : memref<1x16xf32, strided<[64, 1], offset: ?>>, memref<16x8xf32, strided<[32, 1], offset: ?>>) outs(%arg6 : memref<1x8xf32>)
        scf.yield %arg6 : memref<1x8xf32>
      }
      %subview = memref.subview %arg2[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      %subview_1 = memref.subview %arg4[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      linalg.add ins(%1, %subview : memref<1x8xf32>, memref<1x8xf32, strided<[32, 1], offset: ?>>) outs(%subview_1 : memref<1x8xf32, strided<[32, 1], offset: ?>>)
      memref.copy %subview_1, %subview_1 : memref<1x8xf32, strided<[32, 1], offset: ?>> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      scf.yield %arg4 : memref<1x32xf32>
    }
    return %0 : memref<1x32xf32>
  }
}


// -----// IR Dump After Canonicalizer (canonicalize) ('builtin.module' operation) //----- //
module {
  func.func @layer(%arg0: memref<1x64xf32>, %arg1: memref<64x32xf32>, %arg2: memref<1x32xf32>) -> memref<1x32xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x32xf32>
    scf.for %arg3 = %c0 to %c32 step %c8 {
      %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<1x8xf32>
      linalg.fill ins(%cst : f32) outs(%alloc_0 : memref<1x8xf32>)
      scf.for %arg4 = %c0 to %c64 step %c16 {
        %subview_2 = memref.subview %arg0[0, %arg4] [1, 16] [1, 1] : memref<1x64xf32> to memref<1x16xf32, strided<[64, 1], offset: ?>>
        %subview_3 = memref.subview %arg1[%arg4, %arg3] [16, 8] [1, 1] : memref<64x32xf32> to memref<16x8xf32, strided<[32, 1], offset: ?>>
        linalg.matmul ins(%subview_2, %subview_3 : memref<1x16xf32, strided<[64, 1], offset: ?>>, memref<16x8xf32, strided<[32, 1], offset: ?>>) outs(%alloc_0 : memref<1x8xf32>)
      }
      %subview = memref.subview %arg2[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      %subview_1 = memref.subview %alloc[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      linalg.add ins(%alloc_0, %subview : memref<1x8xf32>, memref<1x8xf32, strided<[32, 1], offset: ?>>) outs(%subview_1 : memref<1x8xf32, strided<[32, 1], offset: ?>>)
    }
    return %alloc : memref<1x32xf32>
  }
}


// -----// IR Dump After BufferLoopHoistingPass (buffer-loop-hoisting) ('func.func' operation: @layer) //----- //
module {
  func.func @layer(%arg0: memref<1x64xf32>, %arg1: memref<64x32xf32>, %arg2: memref<1x32xf32>) -> memref<1x32xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x32xf32>
    %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<1x8xf32>
    scf.for %arg3 = %c0 to %c32 step %c8 {
      linalg.fill ins(%cst : f32) outs(%alloc_0 : memref<1x8xf32>)
      scf.for %arg4 = %c0 to %c64 step %c16 {
        %subview_2 = memref.subview %arg0[0, %arg4] [1, 16] [1, 1] : memref<1x64xf32> to memref<1x16xf32, strided<[64, 1], offset: ?>>
        %subview_3 = memref.subview %arg1[%arg4, %arg3] [16, 8] [1, 1] : memref<64x32xf32> to memref<16x8xf32, strided<[32, 1], offset: ?>>
        linalg.matmul ins(%subview_2, %subview_3 : memref<1x16xf32, strided<[64, 1], offset: ?>>, memref<16x8xf32, strided<[32, 1], offset: ?>>) outs(%alloc_0 : memref<1x8xf32>)
      }
      %subview = memref.subview %arg2[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      %subview_1 = memref.subview %alloc[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      linalg.add ins(%alloc_0, %subview : memref<1x8xf32>, memref<1x8xf32, strided<[32, 1], offset: ?>>) outs(%subview_1 : memref<1x8xf32, strided<[32, 1], offset: ?>>)
    }
    return %alloc : memref<1x32xf32>
  }
}


// -----// IR Dump After ConvertLinalgToAffineLoopsPass (convert-linalg-to-affine-loops) ('func.func' operation: @layer) //----- //
module {
  func.func @layer(%arg0: memref<1x64xf32>, %arg1: memref<64x32xf32>, %arg2: memref<1x32xf32>) -> memref<1x32xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x32xf32>
    %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<1x8xf32>
    scf.for %arg3 = %c0 to %c32 step %c8 {
      affine.for %arg4 = 0 to 1 {
        affine.for %arg5 = 0 to 8 {
          affine.store %cst, %alloc_0[%arg4, %arg5] : memref<1x8xf32>
        }
      }
      scf.for %arg4 = %c0 to %c64 step %c16 {
        %subview_2 = memref.subview %arg0[0, %arg4] [1, 16] [1, 1] : memref<1x64xf32> to memref<1x16xf32, strided<[64, 1], offset: ?>>
        %subview_3 = memref.subview %arg1[%arg4, %arg3] [16, 8] [1, 1] : memref<64x32xf32> to memref<16x8xf32, strided<[32, 1], offset: ?>>
        affine.for %arg5 = 0 to 1 {
          affine.for %arg6 = 0 to 8 {
            affine.for %arg7 = 0 to 16 {
              %0 = affine.load %subview_2[%arg5, %arg7] : memref<1x16xf32, strided<[64, 1], offset: ?>>
              %1 = affine.load %subview_3[%arg7, %arg6] : memref<16x8xf32, strided<[32, 1], offset: ?>>
              %2 = affine.load %alloc_0[%arg5, %arg6] : memref<1x8xf32>
              %3 = arith.mulf %0, %1 : f32
              %4 = arith.addf %2, %3 : f32
              affine.store %4, %alloc_0[%arg5, %arg6] : memref<1x8xf32>
            }
          }
        }
      }
      %subview = memref.subview %arg2[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      %subview_1 = memref.subview %alloc[0, %arg3] [1, 8] [1, 1] : memref<1x32xf32> to memref<1x8xf32, strided<[32, 1], offset: ?>>
      affine.for %arg4 = 0 to 1 {
        affine.for %arg5 = 0 to 8 {
          %0 = affine.load %alloc_0[%arg4, %arg5] : memref<1x8xf32>
          %1 = affine.load %subview[%arg4, %arg5] : memref<1x8xf32, strided<[32, 1], offset: ?>>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %subview_1[%arg4, %arg5] : memref<1x8xf32, strided<[32, 1], offset: ?>>
        }
      }
    }
    return %alloc : memref<1x32xf32>
  }
}


