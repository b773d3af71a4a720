#include "core/construction.hpp"

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {
namespace {

bool extend_basis(uint64_t* basis, Size bits, Size words, uint64_t* vector) {
  for (Size word = 0; 64 * word < bits; ++word) {
    // This word alone decides which rows to add, so the search never waits for a vector store.
    const uint64_t* chosen[64];
    Size count = 0;
    uint64_t* vacant = nullptr;
    for (uint64_t rest = vector[word]; rest != 0 && vacant == nullptr;) {
      const Size bit = 64 * word + __builtin_ctzll(rest);
      if (bit >= bits) break;
      uint64_t* const row = basis + bit * words;
      if (row[word] == 0) {
        vacant = row;
      } else {
        rest ^= row[word];
        chosen[count++] = row;
      }
    }
    Size i = word;
    for (; i + lanes<uint64_t> <= words; i += lanes<uint64_t>) {
      auto sum = load(vector + i);
      for (Size row = 0; row < count; ++row) sum ^= load(chosen[row] + i);
      store(vector + i, sum);
    }
    auto sum = load_first(vector + i, words - i);
    for (Size row = 0; row < count; ++row) sum ^= load_first(chosen[row] + i, words - i);
    store_first(vector + i, sum, words - i);
    if (vacant != nullptr) {
      std::memcpy(vacant, vector, words * sizeof(uint64_t));
      return true;
    }
  }
  return false;
}

constexpr int32_t unreached = std::numeric_limits<int32_t>::max();

// Breadth-first search from a row just joined. It visits only the rows that are now nearer.
void shorten_distances(const GrowingGraph& graph, int32_t source, int32_t* distance,
                       int32_t* queue) {
  distance[source] = 0;
  queue[0] = source;
  for (Size head = 0, tail = 1; head < tail; ++head) {
    const int32_t row = queue[head];
    const int32_t next = distance[row] + 1;
    const int32_t* const neighbours = graph.neighbours + row * graph.capacity;
    const Size count = graph.neighbour_count[row];
    for (Size i = 0; i < count; ++i) {
      // No branch: which neighbours are new cannot be predicted.
      const int32_t other = neighbours[i];
      const int32_t known = distance[other];
      queue[tail] = other;
      tail += static_cast<Size>(next < known);
      distance[other] = smaller(known, next);
    }
  }
}

int32_t choose_row(const GrowingGraph& graph, const int32_t* distance, int32_t draw) {
  const Size rows = graph.rows;
  const int32_t* const degree = graph.row_degree;
  int32_t farthest = 0, lightest = unreached;
  for (Size row = 0; row < rows; ++row) farthest = larger(farthest, distance[row]);
  for (Size row = 0; row < rows; ++row) {
    lightest = smaller(lightest, degree[row] | (distance[row] == farthest ? 0 : unreached));
  }
  const auto ties = [&](Size begin, Size end) {
    int32_t count = 0;
    for (Size row = begin; row < end; ++row) {
      count +=
          static_cast<int>(distance[row] == farthest) & static_cast<int>(degree[row] == lightest);
    }
    return count;
  };
  // Bisection finds the tie that the draw names.
  int32_t wanted = draw % larger(ties(0, rows), 1);
  Size begin = 0;
  for (Size end = rows; end - begin > 1;) {
    const Size middle = (begin + end) / 2;
    if (const int32_t before = ties(begin, middle); wanted < before) {
      end = middle;
    } else {
      wanted -= before;
      begin = middle;
    }
  }
  return static_cast<int32_t>(begin);
}

void grow_column(const GrowingGraph& graph, Size column, int32_t* scratch) {
  int32_t* const distance = scratch;
  int32_t* const queue = scratch + graph.rows + 1;
  for (Size row = 0; row < graph.rows; ++row) distance[row] = unreached;
  const Size begin = graph.column_start[column], end = graph.column_start[column + 1];
  for (Size edge = begin; edge < end; ++edge) {
    const int32_t row = choose_row(graph, distance, graph.draws[edge]);
    graph.column_rows[edge] = row;
    ++graph.row_degree[row];
    if (edge + 1 < end) shorten_distances(graph, row, distance, queue);
  }
  for (Size edge = begin; edge < end; ++edge) {
    const int32_t row = graph.column_rows[edge];
    for (Size other = begin; other < end; ++other) {
      if (other == edge) continue;
      graph.neighbours[row * graph.capacity + graph.neighbour_count[row]++] =
          graph.column_rows[other];
    }
  }
}

constexpr ConstructionKernels table{extend_basis, grow_column};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(ConstructionKernels, table)
