// Exposes Instance through Embind.
//
// An exception that unwound into JavaScript would leave wasm's stack pointer where it was thrown. So every method is
// wrapped: it records the error and returns kFailed, and web/engine/core.ts then asks for the error.
#include <emscripten/bind.h>

#include <new>
#include <stdexcept>
#include <type_traits>

#include "allocation.h"
#include "base/error.h"
#include "instance.h"

namespace milrun {
namespace {

using emscripten::val;

constexpr double kFailed = -1;

const char* error_code = "";
std::string error_message;
size_t bytes_needed = 0;  // when there was no memory for a message

const char* code_of(ErrorKind kind) {
  static constexpr std::array kCodes{"invalid-model", "unsupported", "invalid-input", "out-of-memory"};
  return kCodes[static_cast<size_t>(kind)];
}

void record_current_exception() {
  bytes_needed = 0;
  try {
    throw;
  } catch (const Error& error) {
    error_code = code_of(error.kind());
    error_message = error.what();
  } catch (const AllocationFailure& failure) {
    error_code = code_of(ErrorKind::OutOfMemory);
    bytes_needed = failure.bytes;
  } catch (const std::bad_alloc&) {
    error_code = code_of(ErrorKind::OutOfMemory);
    bytes_needed = PTRDIFF_MAX;  // at least: the size itself overflowed
  } catch (const std::length_error&) {
    error_code = code_of(ErrorKind::OutOfMemory);
    bytes_needed = PTRDIFF_MAX;  // at least: a container holds no more
  } catch (const std::exception& error) {
    error_code = "internal";
    error_message = error.what();
  }
}

val last_error() {
  val error = val::object();
  error.set("code", val(error_code));
  if (bytes_needed > 0) {
    const val bytes = val(static_cast<double>(bytes_needed));
    error.set("message", val("out of memory: ").call<val>("concat", bytes, val(" more bytes are needed")));
  } else {
    error.set("message", val(error_message));
  }
  return error;
}

template <auto kMethod, class Result, class... Arguments>
auto call_guarded(Instance& instance, Arguments... arguments) {
  using Returned = std::conditional_t<std::is_same_v<Result, val>, val, double>;
  try {
    if constexpr (std::is_void_v<Result>) {
      (instance.*kMethod)(arguments...);
      return Returned(0);
    } else {
      return Returned((instance.*kMethod)(arguments...));
    }
  } catch (...) {
    record_current_exception();
    return Returned(kFailed);
  }
}

template <auto kMethod, class Result, class... Arguments>
constexpr auto guard(Result (Instance::* /*method*/)(Arguments...)) {
  return &call_guarded<kMethod, Result, Arguments...>;
}

template <auto kMethod, class Result, class... Arguments>
constexpr auto guard(Result (Instance::* /*method*/)(Arguments...) const) {
  return &call_guarded<kMethod, Result, Arguments...>;
}

template <auto kMethod>
constexpr auto kGuarded = guard<kMethod>(kMethod);

}  // namespace

EMSCRIPTEN_BINDINGS(milrun) {
  emscripten::function("lastError", &last_error);
  emscripten::class_<Instance>("Instance")
      .constructor<int>()
      .function("layout", kGuarded<&Instance::layout>)
      .function("stage", kGuarded<&Instance::stage>)
      .function("readProtobuf", kGuarded<&Instance::read_protobuf>)
      .function("addFolder", kGuarded<&Instance::add_folder>)
      .function("readFolders", kGuarded<&Instance::read_folders>)
      .function("readOutline", kGuarded<&Instance::read_outline>)
      .function("inspection", kGuarded<&Instance::inspection>)
      .function("beginWeights", kGuarded<&Instance::begin_weights>)
      .function("description", kGuarded<&Instance::description>)
      .function("weightBytes", kGuarded<&Instance::weight_bytes>)
      .function("nextRead", kGuarded<&Instance::next_read>)
      .function("prepare", kGuarded<&Instance::prepare>)
      .function("pool", kGuarded<&Instance::pool>)
      .function("allocateStack", kGuarded<&Instance::allocate_stack>)
      .function("wantsThreads", kGuarded<&Instance::wants_threads>)
      .function("stopThreads", kGuarded<&Instance::stop_threads>)
      .function("beginRequest", kGuarded<&Instance::begin_request>)
      .function("allocateInput", kGuarded<&Instance::allocate_input>)
      .function("fillImage", kGuarded<&Instance::fill_image>)
      .function("useKeptInput", kGuarded<&Instance::use_kept_input>)
      .function("wantOutput", kGuarded<&Instance::want_output>)
      .function("start", kGuarded<&Instance::start>)
      .function("resume", kGuarded<&Instance::resume>)
      .function("endRequest", kGuarded<&Instance::end_request>)
      .function("output", kGuarded<&Instance::output>)
      .function("kept", kGuarded<&Instance::kept>)
      .function("outputPixels", kGuarded<&Instance::output_pixels>)
      .function("keepOutput", kGuarded<&Instance::keep_output>)
      .function("profile", kGuarded<&Instance::profile>)
      .function("createState", kGuarded<&Instance::create_state>)
      .function("resetState", kGuarded<&Instance::reset_state>)
      .function("release", kGuarded<&Instance::release>);
}

/// A plain export, because pool threads have no Embind.
extern "C" void serve_pool(ThreadPool* pool, int thread) { pool->serve(thread); }

}  // namespace milrun
