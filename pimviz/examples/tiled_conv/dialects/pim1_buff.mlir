// A 3x3 convolution from 4 to 8 channels with bias and ReLU, tiled over four cores, and max pooling on a fifth.
module {
  memref.global "private" constant @kernel : memref<36x8xf32> = dense<"0x77BE1FBD8716593D23DBF93D7D3FB53EBC74933D5839343E8FC2F5BD986E123EB6F3FD3CC976BEBDE3A59BBCA69B44BCE3A51B3D0AD7A33D60E5D0BD508D17BE7593183E6891ADBEB6F3FDBD643B9F3EFA7E0ABF04560EBEDF4F0D3EC3F5A8BEB81E053FA69B04BFAAF1923E643B9F3E5A643B3E583934BD7368913DC74B37BE54E3253E426065BEAE4761BDA8C64B3E1D5A64BE068195BD022B073D4C3789BE8D976E3E96438B3DD1229BBEBC7413BC52B81EBE022B07BE8FC2753C736811BECBA1453E4E6210BE39B4483EBC7413BCA01A2F3E1B2FDDBD17D9CEBD1F856BBE6891ED3D1283403E8716D93E9318843ECDCC4C3D31082CBD77BE9F3DA69BC4BB1904963E3789413E0C022BBEDF4F0DBEA8C68B3EB6F37D3D7F6A3CBD21B0723E77BE9FBD426065BD7F6ABCBD39B4C8BEE926313ED9CE77BED578E9BD759318BEE17A143E426065BCA69B443B3108ACBE96438BBC3D0A97BE23DB793D0681953DA69B44BB7368D13E8716D93D46B6F33D4260E53C77BE1FBDCBA1453EAE47613EB81E85BE6210583EAAF1D23DA69B443EC976BE3DDBF97EBED7A370BE48E1BA3ECDCC4C3D60E590BE295C8F3DBC7493BD91EDBCBEFA7EEABE1D5AA4BE1B2F5D3D0AD723BCCDCC4CBDD578693D8FC2F53D508DD7BE8FC275BDE7FB29BE91ED7CBE643BDFBDCDCCCCBC871659BDF4FD94BEF0A7C6BD0456CE3E621058BE448BACBEAE47613D46B6F33DC976BE3D426065BECDCC4C3E9CC420BEB07268BE23DBF9BD5839B4BC986E123E0000003E6F1283BBEE7C3F3E6F12833CC74B373E3BDF8FBEAE47A1BE52B81E3E04568EBE8FC275BD0AD7A3BC39B4C8BD355EBABD17D98E3E378901BF7D3F353E0C02EB3E0AD7A33B6F1283BBE17A143E5A64BB3E46B673BEBC74933C508D17BD4260E53D6F12033D022B073E3108ACBD0AD7233C4C3709BE273108BE4260E5BC4260E5BCB29D6FBE9CC4A03E1B2FDDBCF2D28DBEAE47613E9A9919BE60E5D03DA69B44BBCDCC4C3D96430B3D1F85EBBD6F12033C4E62D03E4260E5BEF4FD543C0E2DB23D3D0A57BEBA498CBE1B2FDD3E508D97BDF4FDD43ED122DB3D8FC2753C5C8FC23D4A0C023EFCA9713E0E2DB23D6891ED3C295C0F3D713D8A3E79E9263ECDCC4CBE4A0C02BE022B873D000000BE9A9999BD819543BEF4FD54BD7B14AE3DA8C64B3E6F12033BE17AD43E8FC275BC8195233FCDCC4C3E83C0CA3DCDCCCCBDD7A310BFB6F3FDBCBC74133DA69BC43EDF4F8DBE6F12C33ECDCC4CBDE17A143E4A0C02BF4260E53CDF4F8DBD96430B3EBC74933CD57869BE3789413E04560E3E46B6F33D17D94E3EAE47613E6F1283BB96438BBEF2D28DBE713D8A3E7368113E0AD7A33C0E2DB2BDA69BC43B0AD7A33B4C3789BD295C0FBE2DB2DD3E7F6A3C3DD9CEF7BDB81E85BEE17A14BEBC74133EE3A51B3E583934BD0AD7233C23DB79BDF85363BEB81E853E9A99993DA470FD3EBE9F1ABE4260E5BC7D3F353E39B448BD04568EBE5C8F42BE0AD7A33CDF4F8D3DE3A59BBCF2D24D3EA8C64B3EB81E853D0AD7A33B60E550BDAE47E13D7F6A3C3EA69B443CEC51B83DB81E85BD4E6290BECDCC4CBE08AC1C3EA245B63DE5D0A23E5839343CE926313E">
  memref.global "private" constant @kernel_bias : memref<8xf32> = dense<"0x14AE873EA8C64B3E23DBF9BD508D17BDF4FDD43C5EBA49BE5C8FC23D85EB513E">
  func.func @main_graph(%image: memref<18x18x4xf32>) -> memref<8x8x8xf32> {
    %kernel = memref.get_global @kernel : memref<36x8xf32> {weightAlways}
    %kernel_bias = memref.get_global @kernel_bias : memref<8xf32>
    %output = memref.alloc() : memref<8x8x8xf32>
    // Core 0 convolves rows 0 to 3, from a band of six rows of the image.
    pim.core(%kernel) {coreId = 0 : i32} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %c16 = arith.constant 16 : index
      %band = memref.alloc() : memref<6x18x4xf32>
      %0 = pim.memcp_hd(%band, %image) {deviceTargetOffset = 0 : i32, hostSourceOffset = 0 : i32, size = 1728 : i32} : (memref<6x18x4xf32>, memref<18x18x4xf32>) -> memref<6x18x4xf32>
      %bias = memref.alloc() : memref<8xf32>
      %1 = pim.memcp_hd(%bias, %kernel_bias) {deviceTargetOffset = 0 : i32, hostSourceOffset = 0 : i32, size = 32 : i32} : (memref<8xf32>, memref<8xf32>) -> memref<8xf32>
      scf.for %y = %c0 to %c4 step %c2 {
        %tile = memref.alloc() : memref<2x16x8xf32>
        scf.for %dy = %c0 to %c2 step %c1 {
          scf.for %x = %c0 to %c16 step %c1 {
            %patch = memref.alloc() : memref<3x3x4xf32>
            scf.for %ky = %c0 to %c3 step %c1 {
              %row = affine.apply affine_map<(d0, d1, d2) -> (d0 + d1 + d2)>(%y, %dy, %ky)
              %from = memref.subview %band[%row, %x, 0] [1, 3, 4] [1, 1, 1] : memref<6x18x4xf32> to memref<3x4xf32, strided<[4, 1], offset: ?>>
              %to = memref.subview %patch[%ky, 0, 0] [1, 3, 4] [1, 1, 1] : memref<3x3x4xf32> to memref<3x4xf32, strided<[4, 1], offset: ?>>
              %2 = pim.memcp(%to, %from) {size = 48 : i32, sourceOffset = 0 : i32, targetOffset = 0 : i32} : (memref<3x4xf32, strided<[4, 1], offset: ?>>, memref<3x4xf32, strided<[4, 1], offset: ?>>) -> memref<3x4xf32, strided<[4, 1], offset: ?>>
            }
            %column = memref.collapse_shape %patch [[0, 1, 2]] : memref<3x3x4xf32> into memref<36xf32>
            %product = memref.alloc() : memref<8xf32>
            %3 = pim.vmm(%column, %product) {weightIndex = 0 : i32} : (memref<36xf32>, memref<8xf32>) -> memref<8xf32>
            %sum = memref.alloc() : memref<8xf32>
            %4 = pim.vvadd(%3, %bias, %sum) : (memref<8xf32>, memref<8xf32>, memref<8xf32>) -> memref<8xf32>
            %pixel = memref.subview %tile[%dy, %x, 0] [1, 1, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
            %5 = pim.vrelu(%4, %pixel) : (memref<8xf32>, memref<8xf32, strided<[1], offset: ?>>) -> memref<8xf32, strided<[1], offset: ?>>
          }
        }
        pim.send(%tile) {size = 1024 : i32, targetCoreId = 4 : i32} : (memref<2x16x8xf32>) -> ()
      }
      pim.halt
    }
    // Core 1 convolves rows 4 to 7, from a band of six rows of the image.
    pim.core(%kernel) {coreId = 1 : i32} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %c16 = arith.constant 16 : index
      %band = memref.alloc() : memref<6x18x4xf32>
      %0 = pim.memcp_hd(%band, %image) {deviceTargetOffset = 0 : i32, hostSourceOffset = 1152 : i32, size = 1728 : i32} : (memref<6x18x4xf32>, memref<18x18x4xf32>) -> memref<6x18x4xf32>
      %bias = memref.alloc() : memref<8xf32>
      %1 = pim.memcp_hd(%bias, %kernel_bias) {deviceTargetOffset = 0 : i32, hostSourceOffset = 0 : i32, size = 32 : i32} : (memref<8xf32>, memref<8xf32>) -> memref<8xf32>
      scf.for %y = %c0 to %c4 step %c2 {
        %tile = memref.alloc() : memref<2x16x8xf32>
        scf.for %dy = %c0 to %c2 step %c1 {
          scf.for %x = %c0 to %c16 step %c1 {
            %patch = memref.alloc() : memref<3x3x4xf32>
            scf.for %ky = %c0 to %c3 step %c1 {
              %row = affine.apply affine_map<(d0, d1, d2) -> (d0 + d1 + d2)>(%y, %dy, %ky)
              %from = memref.subview %band[%row, %x, 0] [1, 3, 4] [1, 1, 1] : memref<6x18x4xf32> to memref<3x4xf32, strided<[4, 1], offset: ?>>
              %to = memref.subview %patch[%ky, 0, 0] [1, 3, 4] [1, 1, 1] : memref<3x3x4xf32> to memref<3x4xf32, strided<[4, 1], offset: ?>>
              %2 = pim.memcp(%to, %from) {size = 48 : i32, sourceOffset = 0 : i32, targetOffset = 0 : i32} : (memref<3x4xf32, strided<[4, 1], offset: ?>>, memref<3x4xf32, strided<[4, 1], offset: ?>>) -> memref<3x4xf32, strided<[4, 1], offset: ?>>
            }
            %column = memref.collapse_shape %patch [[0, 1, 2]] : memref<3x3x4xf32> into memref<36xf32>
            %product = memref.alloc() : memref<8xf32>
            %3 = pim.vmm(%column, %product) {weightIndex = 0 : i32} : (memref<36xf32>, memref<8xf32>) -> memref<8xf32>
            %sum = memref.alloc() : memref<8xf32>
            %4 = pim.vvadd(%3, %bias, %sum) : (memref<8xf32>, memref<8xf32>, memref<8xf32>) -> memref<8xf32>
            %pixel = memref.subview %tile[%dy, %x, 0] [1, 1, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
            %5 = pim.vrelu(%4, %pixel) : (memref<8xf32>, memref<8xf32, strided<[1], offset: ?>>) -> memref<8xf32, strided<[1], offset: ?>>
          }
        }
        pim.send(%tile) {size = 1024 : i32, targetCoreId = 4 : i32} : (memref<2x16x8xf32>) -> ()
      }
      pim.halt
    }
    // Core 2 convolves rows 8 to 11, from a band of six rows of the image.
    pim.core(%kernel) {coreId = 2 : i32} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %c16 = arith.constant 16 : index
      %band = memref.alloc() : memref<6x18x4xf32>
      %0 = pim.memcp_hd(%band, %image) {deviceTargetOffset = 0 : i32, hostSourceOffset = 2304 : i32, size = 1728 : i32} : (memref<6x18x4xf32>, memref<18x18x4xf32>) -> memref<6x18x4xf32>
      %bias = memref.alloc() : memref<8xf32>
      %1 = pim.memcp_hd(%bias, %kernel_bias) {deviceTargetOffset = 0 : i32, hostSourceOffset = 0 : i32, size = 32 : i32} : (memref<8xf32>, memref<8xf32>) -> memref<8xf32>
      scf.for %y = %c0 to %c4 step %c2 {
        %tile = memref.alloc() : memref<2x16x8xf32>
        scf.for %dy = %c0 to %c2 step %c1 {
          scf.for %x = %c0 to %c16 step %c1 {
            %patch = memref.alloc() : memref<3x3x4xf32>
            scf.for %ky = %c0 to %c3 step %c1 {
              %row = affine.apply affine_map<(d0, d1, d2) -> (d0 + d1 + d2)>(%y, %dy, %ky)
              %from = memref.subview %band[%row, %x, 0] [1, 3, 4] [1, 1, 1] : memref<6x18x4xf32> to memref<3x4xf32, strided<[4, 1], offset: ?>>
              %to = memref.subview %patch[%ky, 0, 0] [1, 3, 4] [1, 1, 1] : memref<3x3x4xf32> to memref<3x4xf32, strided<[4, 1], offset: ?>>
              %2 = pim.memcp(%to, %from) {size = 48 : i32, sourceOffset = 0 : i32, targetOffset = 0 : i32} : (memref<3x4xf32, strided<[4, 1], offset: ?>>, memref<3x4xf32, strided<[4, 1], offset: ?>>) -> memref<3x4xf32, strided<[4, 1], offset: ?>>
            }
            %column = memref.collapse_shape %patch [[0, 1, 2]] : memref<3x3x4xf32> into memref<36xf32>
            %product = memref.alloc() : memref<8xf32>
            %3 = pim.vmm(%column, %product) {weightIndex = 0 : i32} : (memref<36xf32>, memref<8xf32>) -> memref<8xf32>
            %sum = memref.alloc() : memref<8xf32>
            %4 = pim.vvadd(%3, %bias, %sum) : (memref<8xf32>, memref<8xf32>, memref<8xf32>) -> memref<8xf32>
            %pixel = memref.subview %tile[%dy, %x, 0] [1, 1, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
            %5 = pim.vrelu(%4, %pixel) : (memref<8xf32>, memref<8xf32, strided<[1], offset: ?>>) -> memref<8xf32, strided<[1], offset: ?>>
          }
        }
        pim.send(%tile) {size = 1024 : i32, targetCoreId = 4 : i32} : (memref<2x16x8xf32>) -> ()
      }
      pim.halt
    }
    // Core 3 convolves rows 12 to 15, from a band of six rows of the image.
    pim.core(%kernel) {coreId = 3 : i32} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %c16 = arith.constant 16 : index
      %band = memref.alloc() : memref<6x18x4xf32>
      %0 = pim.memcp_hd(%band, %image) {deviceTargetOffset = 0 : i32, hostSourceOffset = 3456 : i32, size = 1728 : i32} : (memref<6x18x4xf32>, memref<18x18x4xf32>) -> memref<6x18x4xf32>
      %bias = memref.alloc() : memref<8xf32>
      %1 = pim.memcp_hd(%bias, %kernel_bias) {deviceTargetOffset = 0 : i32, hostSourceOffset = 0 : i32, size = 32 : i32} : (memref<8xf32>, memref<8xf32>) -> memref<8xf32>
      scf.for %y = %c0 to %c4 step %c2 {
        %tile = memref.alloc() : memref<2x16x8xf32>
        scf.for %dy = %c0 to %c2 step %c1 {
          scf.for %x = %c0 to %c16 step %c1 {
            %patch = memref.alloc() : memref<3x3x4xf32>
            scf.for %ky = %c0 to %c3 step %c1 {
              %row = affine.apply affine_map<(d0, d1, d2) -> (d0 + d1 + d2)>(%y, %dy, %ky)
              %from = memref.subview %band[%row, %x, 0] [1, 3, 4] [1, 1, 1] : memref<6x18x4xf32> to memref<3x4xf32, strided<[4, 1], offset: ?>>
              %to = memref.subview %patch[%ky, 0, 0] [1, 3, 4] [1, 1, 1] : memref<3x3x4xf32> to memref<3x4xf32, strided<[4, 1], offset: ?>>
              %2 = pim.memcp(%to, %from) {size = 48 : i32, sourceOffset = 0 : i32, targetOffset = 0 : i32} : (memref<3x4xf32, strided<[4, 1], offset: ?>>, memref<3x4xf32, strided<[4, 1], offset: ?>>) -> memref<3x4xf32, strided<[4, 1], offset: ?>>
            }
            %column = memref.collapse_shape %patch [[0, 1, 2]] : memref<3x3x4xf32> into memref<36xf32>
            %product = memref.alloc() : memref<8xf32>
            %3 = pim.vmm(%column, %product) {weightIndex = 0 : i32} : (memref<36xf32>, memref<8xf32>) -> memref<8xf32>
            %sum = memref.alloc() : memref<8xf32>
            %4 = pim.vvadd(%3, %bias, %sum) : (memref<8xf32>, memref<8xf32>, memref<8xf32>) -> memref<8xf32>
            %pixel = memref.subview %tile[%dy, %x, 0] [1, 1, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
            %5 = pim.vrelu(%4, %pixel) : (memref<8xf32>, memref<8xf32, strided<[1], offset: ?>>) -> memref<8xf32, strided<[1], offset: ?>>
          }
        }
        pim.send(%tile) {size = 1024 : i32, targetCoreId = 4 : i32} : (memref<2x16x8xf32>) -> ()
      }
      pim.halt
    }
    // Core 4 takes the greatest of each 2x2 square, as the tiles arrive.
    pim.core() {coreId = 4 : i32} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c8 = arith.constant 8 : index
      scf.for %half = %c0 to %c2 step %c1 {
        %tile_0 = memref.alloc() : memref<2x16x8xf32>
        %0 = pim.receive(%tile_0) {size = 1024 : i32, sourceCoreId = 0 : i32} : (memref<2x16x8xf32>) -> memref<2x16x8xf32>
        %upper_0 = memref.subview %tile_0[0, 0, 0] [1, 16, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<16x8xf32, strided<[8, 1]>>
        %lower_0 = memref.subview %tile_0[1, 0, 0] [1, 16, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<16x8xf32, strided<[8, 1], offset: 128>>
        %tall_0 = memref.alloc() : memref<16x8xf32>
        %1 = pim.vvmax(%upper_0, %lower_0, %tall_0) : (memref<16x8xf32, strided<[8, 1]>>, memref<16x8xf32, strided<[8, 1], offset: 128>>, memref<16x8xf32>) -> memref<16x8xf32>
        %pooled_0 = memref.alloc() : memref<8x8xf32>
        scf.for %x = %c0 to %c8 step %c1 {
          %even = arith.muli %x, %c2 : index
          %odd = arith.addi %even, %c1 : index
          %left = memref.subview %tall_0[%even, 0] [1, 8] [1, 1] : memref<16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %right = memref.subview %tall_0[%odd, 0] [1, 8] [1, 1] : memref<16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %pixel = memref.subview %pooled_0[%x, 0] [1, 8] [1, 1] : memref<8x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %2 = pim.vvmax(%left, %right, %pixel) : (memref<8xf32, strided<[1], offset: ?>>, memref<8xf32, strided<[1], offset: ?>>, memref<8xf32, strided<[1], offset: ?>>) -> memref<8xf32, strided<[1], offset: ?>>
        }
        %row_0 = memref.subview %output[%half, 0, 0] [1, 8, 8] [1, 1, 1] : memref<8x8x8xf32> to memref<8x8xf32, strided<[8, 1], offset: ?>>
        %3 = pim.memcp_dh(%row_0, %pooled_0) {deviceSourceOffset = 0 : i32, hostTargetOffset = 0 : i32, size = 256 : i32} : (memref<8x8xf32, strided<[8, 1], offset: ?>>, memref<8x8xf32>) -> memref<8x8xf32, strided<[8, 1], offset: ?>>
        %tile_1 = memref.alloc() : memref<2x16x8xf32>
        %4 = pim.receive(%tile_1) {size = 1024 : i32, sourceCoreId = 1 : i32} : (memref<2x16x8xf32>) -> memref<2x16x8xf32>
        %upper_1 = memref.subview %tile_1[0, 0, 0] [1, 16, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<16x8xf32, strided<[8, 1]>>
        %lower_1 = memref.subview %tile_1[1, 0, 0] [1, 16, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<16x8xf32, strided<[8, 1], offset: 128>>
        %tall_1 = memref.alloc() : memref<16x8xf32>
        %5 = pim.vvmax(%upper_1, %lower_1, %tall_1) : (memref<16x8xf32, strided<[8, 1]>>, memref<16x8xf32, strided<[8, 1], offset: 128>>, memref<16x8xf32>) -> memref<16x8xf32>
        %pooled_1 = memref.alloc() : memref<8x8xf32>
        scf.for %x = %c0 to %c8 step %c1 {
          %even = arith.muli %x, %c2 : index
          %odd = arith.addi %even, %c1 : index
          %left = memref.subview %tall_1[%even, 0] [1, 8] [1, 1] : memref<16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %right = memref.subview %tall_1[%odd, 0] [1, 8] [1, 1] : memref<16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %pixel = memref.subview %pooled_1[%x, 0] [1, 8] [1, 1] : memref<8x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %6 = pim.vvmax(%left, %right, %pixel) : (memref<8xf32, strided<[1], offset: ?>>, memref<8xf32, strided<[1], offset: ?>>, memref<8xf32, strided<[1], offset: ?>>) -> memref<8xf32, strided<[1], offset: ?>>
        }
        %at_1 = affine.apply affine_map<(d0) -> (d0 + 2)>(%half)
        %row_1 = memref.subview %output[%at_1, 0, 0] [1, 8, 8] [1, 1, 1] : memref<8x8x8xf32> to memref<8x8xf32, strided<[8, 1], offset: ?>>
        %7 = pim.memcp_dh(%row_1, %pooled_1) {deviceSourceOffset = 0 : i32, hostTargetOffset = 0 : i32, size = 256 : i32} : (memref<8x8xf32, strided<[8, 1], offset: ?>>, memref<8x8xf32>) -> memref<8x8xf32, strided<[8, 1], offset: ?>>
        %tile_2 = memref.alloc() : memref<2x16x8xf32>
        %8 = pim.receive(%tile_2) {size = 1024 : i32, sourceCoreId = 2 : i32} : (memref<2x16x8xf32>) -> memref<2x16x8xf32>
        %upper_2 = memref.subview %tile_2[0, 0, 0] [1, 16, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<16x8xf32, strided<[8, 1]>>
        %lower_2 = memref.subview %tile_2[1, 0, 0] [1, 16, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<16x8xf32, strided<[8, 1], offset: 128>>
        %tall_2 = memref.alloc() : memref<16x8xf32>
        %9 = pim.vvmax(%upper_2, %lower_2, %tall_2) : (memref<16x8xf32, strided<[8, 1]>>, memref<16x8xf32, strided<[8, 1], offset: 128>>, memref<16x8xf32>) -> memref<16x8xf32>
        %pooled_2 = memref.alloc() : memref<8x8xf32>
        scf.for %x = %c0 to %c8 step %c1 {
          %even = arith.muli %x, %c2 : index
          %odd = arith.addi %even, %c1 : index
          %left = memref.subview %tall_2[%even, 0] [1, 8] [1, 1] : memref<16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %right = memref.subview %tall_2[%odd, 0] [1, 8] [1, 1] : memref<16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %pixel = memref.subview %pooled_2[%x, 0] [1, 8] [1, 1] : memref<8x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %10 = pim.vvmax(%left, %right, %pixel) : (memref<8xf32, strided<[1], offset: ?>>, memref<8xf32, strided<[1], offset: ?>>, memref<8xf32, strided<[1], offset: ?>>) -> memref<8xf32, strided<[1], offset: ?>>
        }
        %at_2 = affine.apply affine_map<(d0) -> (d0 + 4)>(%half)
        %row_2 = memref.subview %output[%at_2, 0, 0] [1, 8, 8] [1, 1, 1] : memref<8x8x8xf32> to memref<8x8xf32, strided<[8, 1], offset: ?>>
        %11 = pim.memcp_dh(%row_2, %pooled_2) {deviceSourceOffset = 0 : i32, hostTargetOffset = 0 : i32, size = 256 : i32} : (memref<8x8xf32, strided<[8, 1], offset: ?>>, memref<8x8xf32>) -> memref<8x8xf32, strided<[8, 1], offset: ?>>
        %tile_3 = memref.alloc() : memref<2x16x8xf32>
        %12 = pim.receive(%tile_3) {size = 1024 : i32, sourceCoreId = 3 : i32} : (memref<2x16x8xf32>) -> memref<2x16x8xf32>
        %upper_3 = memref.subview %tile_3[0, 0, 0] [1, 16, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<16x8xf32, strided<[8, 1]>>
        %lower_3 = memref.subview %tile_3[1, 0, 0] [1, 16, 8] [1, 1, 1] : memref<2x16x8xf32> to memref<16x8xf32, strided<[8, 1], offset: 128>>
        %tall_3 = memref.alloc() : memref<16x8xf32>
        %13 = pim.vvmax(%upper_3, %lower_3, %tall_3) : (memref<16x8xf32, strided<[8, 1]>>, memref<16x8xf32, strided<[8, 1], offset: 128>>, memref<16x8xf32>) -> memref<16x8xf32>
        %pooled_3 = memref.alloc() : memref<8x8xf32>
        scf.for %x = %c0 to %c8 step %c1 {
          %even = arith.muli %x, %c2 : index
          %odd = arith.addi %even, %c1 : index
          %left = memref.subview %tall_3[%even, 0] [1, 8] [1, 1] : memref<16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %right = memref.subview %tall_3[%odd, 0] [1, 8] [1, 1] : memref<16x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %pixel = memref.subview %pooled_3[%x, 0] [1, 8] [1, 1] : memref<8x8xf32> to memref<8xf32, strided<[1], offset: ?>>
          %14 = pim.vvmax(%left, %right, %pixel) : (memref<8xf32, strided<[1], offset: ?>>, memref<8xf32, strided<[1], offset: ?>>, memref<8xf32, strided<[1], offset: ?>>) -> memref<8xf32, strided<[1], offset: ?>>
        }
        %at_3 = affine.apply affine_map<(d0) -> (d0 + 6)>(%half)
        %row_3 = memref.subview %output[%at_3, 0, 0] [1, 8, 8] [1, 1, 1] : memref<8x8x8xf32> to memref<8x8xf32, strided<[8, 1], offset: ?>>
        %15 = pim.memcp_dh(%row_3, %pooled_3) {deviceSourceOffset = 0 : i32, hostTargetOffset = 0 : i32, size = 256 : i32} : (memref<8x8xf32, strided<[8, 1], offset: ?>>, memref<8x8xf32>) -> memref<8x8xf32, strided<[8, 1], offset: ?>>
      }
      pim.halt
    }
    return %output : memref<8x8x8xf32>
  }
}
