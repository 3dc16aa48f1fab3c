// With shared memory, the linker leaves it to the threading library to point the code at its thread-local data, and we
// link none. Catching an exception needs that data. Pool threads never throw, so they do without.

extern "C" void __wasm_init_tls(void* block);

namespace {

[[gnu::constructor(101)]] void initialize_thread_locals() { __wasm_init_tls(__builtin_wasm_tls_base()); }

}  // namespace
