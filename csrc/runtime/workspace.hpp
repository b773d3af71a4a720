// Scratch memory for kernels, which allocate nothing themselves.
#pragma once

#include <memory>
#include <new>

#include "core/kernel_table.hpp"

namespace pybp {

// Uninitialised bytes, aligned to 64. Each thread keeps its last few blocks for its next jobs, so
// that a short call neither allocates nor touches fresh pages.
class Workspace {
 public:
  explicit Workspace(Size bytes);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(block_.memory.get());
  }

  struct Block {
    struct Free {
      std::align_val_t alignment;
      void operator()(void* pointer) const { ::operator delete(pointer, alignment); }
    };
    std::unique_ptr<void, Free> memory;
    Size bytes = 0;
  };

 private:
  Block block_;
};

}  // namespace pybp
