// Measures the machine's roofline: its peak memory bandwidth and int8 throughput.
#pragma once

#include "jumpseat.h"
#include "kernels/kernels.h"

namespace js {

js_limits measure_limits(const Kernels& kernels, int threads);

}  // namespace js
