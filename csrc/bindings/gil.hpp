// Working without the GIL, in a way that is safe for a daemon thread while Python exits.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>
#include <utility>

namespace pybp {

// Releases the GIL for its lifetime.
class WithoutGil {
 public:
  WithoutGil() { release(); }
  ~WithoutGil() { take_back(); }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

  // Runs Python's signal handlers and throws what they raise, with or without the GIL.
  static void raise_pending_signal() {
    struct Borrowed {
      const bool was_released = released() != nullptr;
      ~Borrowed() {
        if (was_released) release();
      }
    } const borrowed;
    if (borrowed.was_released) take_back();
    if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
  }

 private:
  static PyThreadState*& released() {
    thread_local PyThreadState* state = nullptr;
    return state;
  }

  static void release() { released() = PyEval_SaveThread(); }

  // Before 3.14, an exiting Python ends any other thread that asks for the GIL. glibc does that by
  // unwinding, which would abort the process here, so the thread waits for the exit instead.
  static void take_back() {
    try {
      PyEval_RestoreThread(std::exchange(released(), nullptr));
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }
};

}  // namespace pybp
