func.func @main() {
  %z = complex.constant [0.75, -1.5] : complex<f64>
  %a = arith.constant -2.0 : f64
  %b = arith.constant 0.25 : f64
  %three = arith.constant 3 : i32
  %w = complex.create %a, %b : complex<f64>
  %r1 = complex.add %z, %w : complex<f64>
  call @show(%r1) : (complex<f64>) -> ()
  %r2 = complex.sub %z, %w : complex<f64>
  call @show(%r2) : (complex<f64>) -> ()
  %r3 = complex.mul %z, %w : complex<f64>
  call @show(%r3) : (complex<f64>) -> ()
  %r4 = complex.div %z, %w : complex<f64>
  call @show(%r4) : (complex<f64>) -> ()
  %r5 = complex.pow %z, %w : complex<f64>
  call @show(%r5) : (complex<f64>) -> ()
  %r6 = complex.atan2 %z, %w : complex<f64>
  call @show(%r6) : (complex<f64>) -> ()
  %r7 = complex.neg %z : complex<f64>
  call @show(%r7) : (complex<f64>) -> ()
  %r8 = complex.conj %z : complex<f64>
  call @show(%r8) : (complex<f64>) -> ()
  %r9 = complex.cos %z : complex<f64>
  call @show(%r9) : (complex<f64>) -> ()
  %r10 = complex.sin %z : complex<f64>
  call @show(%r10) : (complex<f64>) -> ()
  %r11 = complex.tan %z : complex<f64>
  call @show(%r11) : (complex<f64>) -> ()
  %r12 = complex.tanh %z : complex<f64>
  call @show(%r12) : (complex<f64>) -> ()
  %r13 = complex.exp %z : complex<f64>
  call @show(%r13) : (complex<f64>) -> ()
  %r14 = complex.expm1 %z : complex<f64>
  call @show(%r14) : (complex<f64>) -> ()
  %r15 = complex.log %z : complex<f64>
  call @show(%r15) : (complex<f64>) -> ()
  %r16 = complex.log1p %z : complex<f64>
  call @show(%r16) : (complex<f64>) -> ()
  %r17 = complex.sqrt %z : complex<f64>
  call @show(%r17) : (complex<f64>) -> ()
  %r18 = complex.rsqrt %z : complex<f64>
  call @show(%r18) : (complex<f64>) -> ()
  %r19 = complex.sign %z : complex<f64>
  call @show(%r19) : (complex<f64>) -> ()
  %r20 = complex.abs %w : complex<f64>
  vector.print %r20 : f64
  %r21 = complex.angle %w : complex<f64>
  vector.print %r21 : f64
  %r22 = complex.eq %z, %w : complex<f64>
  vector.print %r22 : i1
  %r23 = complex.neq %z, %w : complex<f64>
  vector.print %r23 : i1
  %r24 = complex.powi %z, %three : complex<f64>, i32
  call @show(%r24) : (complex<f64>) -> ()
  return
}

func.func @show(%z: complex<f64>) {
  %re = complex.re %z : complex<f64>
  %im = complex.im %z : complex<f64>
  %both = vector.from_elements %re, %im : vector<2xf64>
  vector.print %both : vector<2xf64>
  return
}
