// FORMAT: 1
// FAULT: a signature changed under a func.constant that names it
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// expected-error@below {{'func.func' op was not bufferized: something other than a plain call, load or store refers to it, so its type cannot change; allow-unknown-ops leaves it as it is}}
func.func private @sink(tensor<2xi8>)
func.func @address() -> ((tensor<2xi8>) -> ()) {
  %f = func.constant @sink : (tensor<2xi8>) -> ()
  return %f : (tensor<2xi8>) -> ()
}
// -----
// RUN: '--one-shot-bufferize=bufferize-function-boundaries allow-unknown-ops'
func.func private @sink(tensor<2xi8>)
func.func @address() -> ((tensor<2xi8>) -> ()) {
  %f = func.constant @sink : (tensor<2xi8>) -> ()
  return %f : (tensor<2xi8>) -> ()
}

// OUTPUT:
// | module {
// |   func.func private @sink(tensor<2xi8>)
// |   func.func @address() -> ((tensor<2xi8>) -> ()) {
// |     %f = constant @sink : (tensor<2xi8>) -> ()
// |     return %f : (tensor<2xi8>) -> ()
// |   }
// | }
