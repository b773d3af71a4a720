// Gives the steps of a chunk's sequences their rows.
//
// Padding gets no row, so it is never read and costs nothing. A sample's rows follow those of the
// sample before, whichever thread has it, which fixes the order of the sums over rows.
#pragma once

#include "kernels/nn/model.hpp"
#include "kernels/nn/random.hpp"

namespace pybp::PYBP_ISA {

// The most samples in a chunk, and steps in a window.
struct SequenceChunks {
  Size samples, steps;
};

// Enough to reuse each weight many times, within bounds on memory and on the time between two looks
// at Ctrl-C. Without a gradient, windows change no result, and short ones stay in the cache.
// Losses are added up chunk by chunk, so only prediction may fit its chunks to the threads.
template <class T>
SequenceChunks sequence_chunks(const NetworkJob<T>& job) {
  const Architecture& net = job.architecture;
  const Sequences& sequences = job.samples.sequences;
  const Size batch = job.task == Task::train ? job.training.batch_size : job.samples.count;
  Size step_size = 0;
  for (Size i = 0; i < net.layer_count; ++i) {
    const LayerSpec& layer = net.layers[i];
    const Size width = padded<T>(i == 0 ? net.inputs() : layer.width);
    const Size copies = !job.learns() ? 1 : layer.kind == LayerKind::lstm ? 7 : 2;
    if (layer.level > 0) step_size += copies * width * (layer.level == 2 ? sequences.words : 1);
  }
  const Size step_work = ceil_div(job.work_per_sample(), sequences.steps);
  const Size by_memory = (Size{1} << 24) / step_size, by_time = (Size{1} << 31) / step_work;
  if (job.learns()) {
    const Size truncate = job.objective.truncate;
    const Size steps = truncate > 0 ? smaller(truncate, sequences.steps) : sequences.steps;
    // A step of fewer sequences waits on the weights, so these may take eight times the memory.
    const Size fewest = smaller<Size>(32 / sequences.words + 2, 8 * by_memory / steps + 1);
    const Size samples = smaller<Size>(larger(smaller(by_memory, by_time) / steps, fewest), 512);
    // Chunks of one size leave no small remainder.
    return {ceil_div(batch, ceil_div(batch, samples)), steps};
  }
  const Size most_steps = smaller(by_memory, by_time);
  const Size threads = job.task == Task::predict ? job.threads : 2;
  const Size samples = smaller(batch, threads * larger<Size>(smaller<Size>(most_steps, 48), 1));
  const Size cached_steps = (Size{1} << 16) * threads / step_size;
  const Size steps = larger<Size>(smaller(cached_steps, most_steps) / samples, 1);
  return {samples, smaller(steps, sequences.steps)};
}

template <class T>
Size count_windows(const Model<T>& model, Selection selection, Range samples) {
  Size longest = 1;
  for (Size i = samples.begin; i < samples.end; ++i) {
    longest = larger(longest, model.job->samples.sequences.length(selection.row(i)));
  }
  return ceil_div(longest, model.window_steps);
}

// The steps of a sample that fall in the chunk's window. Where only the last step has an output,
// windows are counted back from it, so that all samples reach it together and with a full window.
template <class T>
Range steps_in_window(const Model<T>& model, const Chunk& chunk, Size sample) {
  const Size length = model.job->samples.sequences.length(chunk.selection.row(sample));
  Size begin = chunk.window * model.window_steps;
  if (model.output().level == 0) begin += length - chunk.windows * model.window_steps;
  const auto within = [&](Size step) { return smaller(larger<Size>(step, 0), length); };
  return {within(begin), within(begin + model.window_steps)};
}

// Adds a sample's rows at each level to `counts`.
template <class T>
void count_rows(const Model<T>& model, const Chunk& chunk, Size sample, Size (&counts)[levels]) {
  const Range steps = steps_in_window(model, chunk, sample);
  counts[0] += 1;
  counts[1] += steps.size();
  if (model.depth() < 2) return;
  for (Size step = steps.begin; step < steps.end; ++step) {
    counts[2] += model.job->samples.sequences.words_in(chunk.selection.row(sample), step);
  }
}

// Describes the rows of the share's samples. They start at `share.rows[level].begin`.
template <class T>
PYBP_NOINLINE void place_rows(const Model<T>& model, const Chunk& chunk, Share<T>& share) {
  const NetworkJob<T>& job = *model.job;
  const Sequences& sequences = job.samples.sequences;
  Size row = share.rows[1].begin, word_row = share.rows[2].begin;
  for (Size sample = share.rows[0].begin; sample < share.rows[0].end; ++sample) {
    const Size stored = chunk.selection.row(sample), position = chunk.selection.first + sample;
    const Range steps = steps_in_window(model, chunk, sample);
    model.level[0].parts[sample] = {row, row + steps.size()};
    for (Size step = steps.begin; step < steps.end; ++step, ++row) {
      const Size offset = stored * job.samples.inputs.row_stride + step * sequences.step_stride;
      model.level[1].ids[row] = derive_key(position, step);
      model.output_places[row] =
          (job.task == Task::predict ? position : stored) * sequences.steps + step;
      if (model.depth() == 1) {
        model.input_offsets[row] = offset;
        continue;
      }
      const Size words = sequences.words_in(stored, step);
      model.level[1].parts[row] = {word_row, word_row + words};
      for (Size word = 0; word < words; ++word, ++word_row) {
        model.level[2].ids[word_row] = derive_key(model.level[1].ids[row], word);
        model.input_offsets[word_row] = offset + word * sequences.word_stride;
      }
    }
  }
  share.rows[1].end = row;
  share.rows[2].end = word_row;
  share.has_outputs = model.output().level > 0 || chunk.window == chunk.windows - 1;
  if (share.state.data && !job.state && chunk.window == 0) {
    std::memset(share.state.row(share.rows[0].begin), 0,
                share.rows[0].size() * share.state.stride * sizeof(T));
  }
}

// A worker's share of the chunk: whole samples, with about as many steps as every other share.
// `state` has the row of the chunk's first sample.
template <class T>
PYBP_NOINLINE Share<T> share_of_sequences(const Model<T>& model, const Chunk& chunk,
                                          Matrix<T> state, Worker& worker) {
  Share<T> share{{}, {}, &worker, state};
  for (Size sample = 0; sample < chunk.rows; ++sample) {
    count_rows(model, chunk, sample, share.totals);
  }
  const Size depth = model.depth();
  Size counts[levels] = {};
  const auto skip_to_share_of = [&](int rank) {
    const Size before = share.totals[depth] * rank / worker.team_size;
    while (counts[depth] < before) count_rows(model, chunk, counts[0], counts);
    return rank == worker.team_size ? chunk.rows : counts[0];
  };
  skip_to_share_of(worker.rank);
  for (Size level = 0; level < levels; ++level) share.rows[level].begin = counts[level];
  share.rows[0].end = skip_to_share_of(worker.rank + 1);
  place_rows(model, chunk, share);
  return share;
}

// The share's rows of the input layer.
template <class T>
PYBP_NOINLINE void gather_steps(const Model<T>& model, Range rows) {
  const NetworkJob<T>& job = *model.job;
  Table bytes = job.samples.inputs;
  bytes.row_stride = 1;
  const Layer<T>& input = model.layers[0];
  gather<T>(bytes, {model.input_offsets, rows.begin, rows.end}, rows.size(), input.width,
            job.architecture.input_scale, input.outputs.from(rows.begin));
}

}  // namespace pybp::PYBP_ISA
