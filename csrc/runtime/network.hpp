// Runs a network's job: chooses the threads, and provides the workspace.
#pragma once

#include "core/network.hpp"

namespace pybp {

template <class T>
Outcome run_network_job(NetworkJob<T>& job);

}  // namespace pybp
