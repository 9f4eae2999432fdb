// RUN: --allow-unregistered-dialect --canonicalize

// In a module's body a view may be made from itself. Rewriting must still end.
%cast = memref.cast %cast : memref<?xf32> to memref<?xf32>
%x = memref.load %cast[%size] : memref<?xf32>
%joined = memref.collapse_shape %joined [[0]] : memref<?xf32> into memref<?xf32>
%split = memref.expand_shape %split [[0]] output_shape [%size] : memref<?xf32> into memref<?xf32>
%whole = memref.subview %whole[0] [3] [1] : memref<3xf32> to memref<3xf32>
%turned = memref.transpose %turned (i, j, k) -> (j, k, i) : memref<1x1x1xf32> to memref<1x1x1xf32>
%base, %offset, %size, %stride = memref.extract_strided_metadata %again : memref<?xf32> -> memref<f32>, index, index, index
%again = memref.reinterpret_cast %base to offset: [0], sizes: [%size], strides: [1] : memref<f32> to memref<?xf32>
"x.use"(%x, %joined, %split, %whole, %turned) : (f32, memref<?xf32>, memref<?xf32>, memref<3xf32>, memref<1x1x1xf32>) -> ()
