#pragma once

#include <emscripten/val.h>

#include <memory>

namespace milrun {

class Backend;

/// The GPU backend on a GpuDevice of web/gpu/device.ts. Null if `device` is undefined.
std::shared_ptr<Backend> backend_on(emscripten::val device);

}  // namespace milrun
