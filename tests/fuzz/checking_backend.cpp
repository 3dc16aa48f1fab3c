#include "fuzz/checking_backend.h"

#include "fuzz/finding.h"

namespace milrun::fuzz {
namespace {

constexpr double kMostStepCost = 3e6;

void check_work(const Step& step) {
  if (step.cost() > kMostStepCost) {
    throw TooMuchWork{};
  }
}

void check_view(const StepGraph& graph, const View& view) {
  verify(view.strides.size() == view.rank(), "a view has a stride for each axis");
  verify(std::ranges::all_of(view.shape, [](int size) { return size >= 0; }), "no size is negative");
  verify(view.shape.product() <= kMaxElements, "a view is within the limit on elements");
  int64_t lowest = view.offset;
  int64_t highest = view.offset;
  for (int axis = 0; axis < view.rank(); ++axis) {
    (view.strides[axis] < 0 ? lowest : highest) += int64_t{view.strides[axis]} * (view.shape[axis] - 1);
  }
  verify(view.count() == 0 || (lowest >= 0 && highest < graph.buffers[view.buffer].count),
         "a view lies within its buffer");
}

class CheckingSubgraph final : public Subgraph {
 public:
  CheckingSubgraph(CpuBackend& cpu, const StepGraph& graph, const Partition& partition)
      : graph_(graph), first_(partition.first), temporaries_(graph.buffers.size()) {
    for (int index = partition.first; index < partition.last; ++index) {
      const auto check = [&](const View& view) { check_view(graph, view); };
      graph.steps[index].for_each_read(check);
      std::ranges::for_each(graph.steps[index].outputs, check);
      steps_.push_back(cpu.compile(graph, {index, index + 1}));
    }
  }

  bool run(Frame& frame) override {
    const Step& step = graph_.steps[first_ + frame.position];
    Subgraph& compiled = *steps_[frame.position];
    check_work(step);
    std::vector<float*> buffers(frame.buffers.begin(), frame.buffers.end());
    const auto provide = [&](const View& view) {
      if (buffers[view.buffer] == nullptr) {
        temporaries_[view.buffer].reserve(sizeof(float) * graph_.buffers[view.buffer].count);
        buffers[view.buffer] = temporaries_[view.buffer].data<float>();
      }
    };
    step.for_each_read(provide);
    std::ranges::for_each(step.outputs, provide);
    const Storage scratch(sizeof(float) * compiled.scratch_floats());
    Frame own{buffers, scratch.data<float>(), frame.profiler, frame.work_left};
    while (!compiled.run(own)) {
    }
    frame.work_left = own.work_left;
    return ++frame.position == std::ssize(steps_);
  }

 private:
  const StepGraph& graph_;
  int first_;
  std::vector<Storage> temporaries_;
  std::vector<std::unique_ptr<Subgraph>> steps_;
};

}  // namespace

bool CheckingBackend::accepts(const Step& step) const {
  if (!takes_steps_) {
    check_work(step);
  }
  return takes_steps_;
}

std::unique_ptr<Subgraph> CheckingBackend::compile(const StepGraph& graph, const Partition& partition) {
  return std::make_unique<CheckingSubgraph>(cpu_, graph, partition);
}

}  // namespace milrun::fuzz
