#include "runtime/workspace.hpp"

#include "runtime/rounding.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <algorithm>
#include <array>
#include <new>
#include <utility>

namespace pybp {
namespace {

using Block = Workspace::Block;

constexpr Size largest_kept = Size{128} << 20;
constexpr Size huge_page = Size{2} << 20;

// A stack, so that nested workspaces get back the blocks that they had last time.
struct Spares {
  std::array<Block, 4> blocks;
  size_t count = 0;
};
thread_local Spares spares;

Block allocate(Size bytes) {
  // Huge pages are contiguous, so a block near the size of the L2 cache fills it evenly.
  const Size alignment = bytes >= huge_page / 8 ? huge_page : 64;
  Block block;
  block.bytes = round_up(std::max<Size>(bytes, 1), alignment);
  const Block::Free free{static_cast<std::align_val_t>(alignment)};
  block.memory = {::operator new(block.bytes, free.alignment, std::nothrow), free};
  if (!block.memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == huge_page) madvise(block.memory.get(), block.bytes, MADV_HUGEPAGE);
#endif
  return block;
}

}  // namespace

Workspace::Workspace(Size bytes) {
  if (spares.count > 0) block_ = std::move(spares.blocks[--spares.count]);
  if (!block_.memory || block_.bytes < bytes) block_ = allocate(bytes);
#ifdef __SANITIZE_ADDRESS__
  // A block is often larger than was asked for, which would hide an overrun.
  ASAN_POISON_MEMORY_REGION(data(), block_.bytes);
  ASAN_UNPOISON_MEMORY_REGION(data(), bytes);
#endif
}

Workspace::~Workspace() {
  if (block_.bytes <= largest_kept && spares.count < spares.blocks.size()) {
    spares.blocks[spares.count++] = std::move(block_);
  }
}

}  // namespace pybp
