func.func @main() {
  %c2 = arith.constant 2 : index
  %pad_i32 = arith.constant -1 : i32
  %row = arith.constant dense<[3, -4, 5]> : vector<3xi32>
  %rows = vector.broadcast %row : vector<3xi32> to vector<2x3xi32>
  %changed = vector.insert %pad_i32, %rows[1, %c2] : i32 into vector<2x3xi32>
  vector.print %changed : vector<2x3xi32>
  %last = vector.extract %changed[1] : vector<3xi32> from vector<2x3xi32>
  %two = vector.constant_mask [2] : vector<3xi1>
  %sum = vector.mask %two { vector.reduction <add>, %last, %pad_i32 : vector<3xi32> into i32 } : vector<3xi1> -> i32
  %least = vector.reduction <minsi>, %last : vector<3xi32> into i32
  %unsigned = vector.reduction <minui>, %last : vector<3xi32> into i32
  vector.print str "reduced: "
  vector.print punctuation <open>
  vector.print %sum : i32 punctuation <comma>
  vector.print %least : i32 punctuation <comma>
  vector.print %unsigned : i32 punctuation <close>
  vector.print punctuation <newline>
  %reals = arith.constant dense<[1.5, -2.0]> : vector<2xf32>
  %fused = vector.fma %reals, %reals, %reals : vector<2xf32>
  vector.print %fused : vector<2xf32>
  %largest = vector.reduction <maximumf>, %fused : vector<2xf32> into f32
  vector.print %largest : f32
  return
}
