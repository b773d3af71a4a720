// Runs a network's job: chooses the threads, and provides the workspace.
#pragma once

#include "core/network.hpp"

namespace pybp {

// Whether float networks can train in mixed precision, with the active instruction set.
bool bfloat16_available();

template <class T>
Outcome run_network_job(NetworkJob<T>& job);

}  // namespace pybp
