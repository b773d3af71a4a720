// What a kernel may ask of the threads that run it.
#pragma once

namespace pybp {

// One member of a team of threads. Rank 0 is the thread that called from Python.
class Worker {
 public:
  const int rank;
  const int team_size;

  // Whether to give up, after Ctrl-C or another member's failure. Ask every few milliseconds at
  // least; a call costs about 20 ns.
  virtual bool interrupted() = 0;

  // Blocks until every member has arrived. Members that depend on each other must stop together,
  // so this tells all of them alike whether an interruption has been seen.
  virtual bool wait() = 0;

 protected:
  Worker(int member, int members) : rank(member), team_size(members) {}
  ~Worker() = default;
};

}  // namespace pybp
