// How the threads of a training job work together. Rank 0 leads, and hands out each batch. While
// the pacer finds it quicker alone, the others rest.
#pragma once

#include <ctime>

#include "kernels/nn/batch.hpp"

namespace pybp::PYBP_ISA {

// The leader writes this before a barrier, and leaves it alone until after another.
template <class T>
struct Order {
  enum class Kind { learn, rest, leave } kind;
  const Chunk* batch;
  const Update<T>* update;
};

// Rank 0 as a team of one.
class Alone final : public Worker {
 public:
  explicit Alone(Worker& leader) : Worker(0, 1), leader_(leader) {}

  bool interrupted() override { return interrupted_ = leader_.interrupted(); }
  bool wait() override { return interrupted_; }

 private:
  Worker& leader_;
  bool interrupted_ = false;
};

// The leader's side. The helpers leave when it is destroyed.
template <class T>
class Crew {
 public:
  Crew(Model<T>& model, Worker& leader)
      : model_(model),
        leader_(leader),
        alone_(leader),
        team_runner_(model, leader),
        lone_runner_(model, alone_) {
    model_.order = &order_;
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  ~Crew() {
    give({Order<T>::Kind::leave, nullptr, nullptr});
    leader_.wait();
  }

  // Returns false if the job was interrupted instead.
  PYBP_INLINE bool learn(const Chunk& batch, const Update<T>& update) {
    runner_ = &lone_runner_;
    if (leader_.team_size > 1) {
      if (model_.job->pacer->use_team(batch.rows)) {
        runner_ = &team_runner_;
        give({Order<T>::Kind::learn, &batch, &update});
      } else if (!model_.resting) {
        give({Order<T>::Kind::rest, nullptr, nullptr});
        leader_.wait();
      }
    }
    return runner_->learn(batch, update);
  }

  double last_loss() const { return runner_->loss(); }

 private:
  void give(const Order<T>& order) {
    order_ = order;
    __atomic_store_n(&model_.resting, order.kind == Order<T>::Kind::rest, __ATOMIC_RELAXED);
    leader_.wait();
  }

  Model<T>& model_;
  Worker& leader_;
  Alone alone_;
  BatchRunner<T> team_runner_, lone_runner_;
  BatchRunner<T>* runner_ = nullptr;
  Order<T> order_{};
};

// A helper's side.
template <class T>
void follow_orders(Model<T>& model, Worker& worker) {
  BatchRunner<T> runner(model, worker);
  for (;;) {
    worker.wait();
    const Order<T> order = *model.order;
    if (order.kind == Order<T>::Kind::learn) {
      // Copies, as the leader moves on right after the batch's last barrier.
      runner.learn(Chunk(*order.batch), Update<T>(*order.update));
      continue;
    }
    worker.wait();
    if (order.kind == Order<T>::Kind::leave) return;
    const timespec nap{0, 200'000};
    while (__atomic_load_n(&model.resting, __ATOMIC_RELAXED)) nanosleep(&nap, nullptr);
  }
}

}  // namespace pybp::PYBP_ISA
