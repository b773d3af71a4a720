// The entry points of the network kernels.
#include "core/network.hpp"

#include "kernels/nn/training.hpp"

namespace pybp::PYBP_ISA {
namespace {

template <class T>
Size lay_out(const NetworkJob<T>& job, std::byte* memory) {
  return Layout<T>(job, memory).bytes();
}

// Row i goes to the caller's row `places.row(i)`. Returns whether all are finite.
template <class T>
bool write_outputs(const Model<T>& model, Range rows, Selection places) {
  const Layer<T>& layer = model.output();
  const Size width = layer.width;
  Vec<T> zeros(0);
  for (Size row = rows.begin; row < rows.end; ++row) {
    T* const to = model.job->outputs + places.row(row) * width;
    for (Size column = 0; column < width; column += lanes<T>) {
      const Size count = smaller(lanes<T>, width - column);
      const Vec<T> value = load_first(layer.outputs.row(row) + column, count);
      store_first(to + column, value, count);
      zeros += value * T(0);
    }
  }
  return all(zeros == T(0));
}

template <class T>
PYBP_INLINE void predict_share(const Model<T>& model, const Chunk& chunk, const Share<T>& share,
                               Outcome& outcome) {
  forward(model, chunk, share);
  const Size level = model.output().level;
  const Selection places = level == 0 ? Selection{nullptr, chunk.selection.first, 0}
                                      : Selection{model.output_places, 0, 0};
  if ((share.has_outputs && !write_outputs(model, share.rows[level], places)) ||
      !inputs_are_finite(model, share)) {
    __atomic_store_n(&outcome.finite, false, __ATOMIC_RELAXED);
  }
}

template <class T>
PYBP_NOINLINE void predict_sequences(const Model<T>& model, Chunk chunk, Range samples,
                                     Worker& worker, Outcome& outcome) {
  const NetworkJob<T>& job = *model.job;
  Share<T> share{{samples}, {}, &worker, model.state};
  if (job.state) {
    share.state = Matrix<T>{job.state, job.architecture.state_size}.from(chunk.selection.first);
  }
  for (Size level = 1; level <= model.depth(); ++level) {
    share.rows[level].begin = samples.begin * model.level[level].rows_per_sample;
  }
  Lookahead lookahead;
  chunk.lookahead = &lookahead;
  chunk.windows = count_windows(model, chunk.selection, samples);
  for (; chunk.window < chunk.windows; ++chunk.window) {
    if (chunk.window > 0 && worker.interrupted()) return;
    place_rows(model, chunk, share);
    predict_share(model, chunk, share, outcome);
  }
}

// Each worker keeps to its own rows of the buffers, so none waits for another.
template <class T>
void predict(const Model<T>& model, Worker& worker, Outcome& outcome) {
  const NetworkJob<T>& job = *model.job;
  const Size count = job.samples.count;
  if (model.values) {
    if (!load_parameters(model, share_of_patches(model, worker), worker)) return;
  }
  const Range share = share_of_rows(model.chunk_rows, worker);
  for (Size done = 0; done < count; done += model.chunk_rows) {
    const Range rows{share.begin, smaller(share.end, count - done)};
    if (done > 0 && worker.interrupted()) return;
    if (rows.size() <= 0) return;
    const Chunk chunk{{job.samples.rows, done, count}, rows.end, 0};
    if (model.depth() > 0) {
      predict_sequences(model, chunk, rows, worker, outcome);
    } else {
      predict_share(model, chunk, {{rows}, {}, &worker}, outcome);
    }
  }
}

// All samples form one batch.
template <class T>
void evaluate(Model<T>& model, Worker& worker, Outcome& outcome) {
  const NetworkJob<T>& job = *model.job;
  BatchRunner<T> runner(model, worker);
  if (!load_parameters(model, runner.patches(), worker)) return;
  const Size count = job.samples.count;
  const Chunk batch{
      {job.samples.rows, 0, count}, count, derive_key(job.objective.seed, job.objective.epoch)};
  if (!(job.gradient ? runner.differentiate(batch) : runner.evaluate(batch))) return;
  if (worker.rank == 0) outcome.loss = runner.loss();
  if (!job.gradient) return;
  for (const Patch<T>& patch : runner.patches()) unpack(patch, model.gradient, job.gradient);
}

template <class T>
void run(std::byte* memory, Worker& worker, Outcome& outcome) {
  Model<T>& model = *reinterpret_cast<Model<T>*>(memory);
  switch (model.job->task) {
    case Task::predict:
      return predict(model, worker, outcome);
    case Task::evaluate:
      return evaluate(model, worker, outcome);
    case Task::train:
      return train(model, worker, outcome);
  }
}

template <class T>
constexpr NetworkKernels<T> table{lay_out<T>, run<T>, has_bfloat16<T>};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(NetworkKernels<float>, table<float>)
PYBP_EXPORT_KERNELS(NetworkKernels<double>, table<double>)
