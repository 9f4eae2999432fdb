// RUN: --symbol-dce --allow-unregistered-dialect

memref.global "private" @read : memref<i32>
memref.global "private" @read_by_the_dead : memref<i32>
func.func private @ping() {
  %m = memref.get_global @read_by_the_dead : memref<i32>
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  call @ping() : () -> ()
  return
}
module @library attributes {sym_visibility = "private"} {
  func.func nested @named()
  func.func nested @unnamed()
}
func.func @main() {
  %m = memref.get_global @read : memref<i32>
  "x.use"() {deep = [{entry = @library::@named}]} : () -> ()
  return
}
