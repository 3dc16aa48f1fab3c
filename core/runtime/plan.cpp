#include "runtime/plan.h"

#include "runtime/arena_layout.h"

namespace milrun {
namespace {

struct Stretch {
  Backend* backend;
  Partition partition;
};

template <class Visit>
void for_each_view(const Step& step, Visit visit) {
  step.for_each_read(visit);
  std::ranges::for_each(step.outputs, visit);
}

void add_once(std::vector<int>& buffers, int buffer) {
  if (std::ranges::find(buffers, buffer) == buffers.end()) {
    buffers.push_back(buffer);
  }
}

/// A buffer crosses to or from the device if it has a life outside the partition.
void list_transfers(const StepGraph& graph, const std::vector<ArenaBlock>& lives, Partition& partition) {
  for (int index = partition.first; index < partition.last; ++index) {
    const Step& step = graph.steps[index];
    for_each_view(step, [&](const View& view) {
      const BufferRole role = graph.buffers[view.buffer].role;
      if ((role != BufferRole::Temporary && role != BufferRole::Export) || lives[view.buffer].first < partition.first) {
        add_once(partition.uploads, view.buffer);
      }
    });
    for (const View& view : step.outputs) {
      if (graph.buffers[view.buffer].role != BufferRole::Temporary || lives[view.buffer].last >= partition.last) {
        add_once(partition.downloads, view.buffer);
      }
    }
  }
}

}  // namespace

bool Plan::applies_to(const Environment& environment, const std::vector<bool>& wanted) const {
  return wanted == wanted_outputs && std::ranges::all_of(conditions, [&](const Condition& condition) {
           const Tensor& tensor = environment.slots[condition.value].tensor;
           return tensor && tensor.shape == condition.shape && is_float(tensor.dtype) == condition.is_float &&
                  (!condition.contents || same_contents(tensor, condition.contents));
         });
}

void compile_plan(Plan& plan, Backend& cpu, Backend* accelerator) {
  const StepGraph& graph = plan.graph;
  std::vector<Stretch> stretches;
  std::vector<ArenaBlock> lives(graph.buffers.size());
  std::vector<bool> is_on_host(graph.buffers.size());
  for (int index = 0; index < std::ssize(graph.steps); ++index) {
    Backend* backend = accelerator != nullptr && accelerator->accepts(graph.steps[index]) ? accelerator : &cpu;
    if (stretches.empty() || stretches.back().backend != backend) {
      stretches.push_back({backend, {.first = index}});
    }
    stretches.back().partition.last = index + 1;
    for_each_view(graph.steps[index], [&](const View& view) {
      lives[view.buffer].include(index);
      is_on_host[view.buffer] = is_on_host[view.buffer] || backend == &cpu;
    });
  }

  int64_t scratch_floats = 0;
  for (auto& [backend, partition] : stretches) {
    if (backend != &cpu) {
      list_transfers(graph, lives, partition);
    }
    plan.subgraphs.push_back(backend->compile(graph, partition));
    scratch_floats = std::max(scratch_floats, plan.subgraphs.back()->scratch_floats());
  }
  // A device may make its transfers at any point of its stretch.
  for (const auto& [backend, partition] : stretches) {
    for (const std::vector<int>* transfers : {&partition.uploads, &partition.downloads}) {
      for (const int buffer : *transfers) {
        is_on_host[buffer] = true;
        lives[buffer].include(partition.first);
        lives[buffer].include(partition.last - 1);
      }
    }
  }

  std::vector<ArenaBlock> blocks;
  for (int buffer = 0; buffer < std::ssize(graph.buffers); ++buffer) {
    if (is_on_host[buffer] && graph.buffers[buffer].role == BufferRole::Temporary) {
      blocks.push_back(lives[buffer]);
      blocks.back().floats = graph.buffers[buffer].count;
      plan.temporaries.push_back({buffer, 0});
    } else if (is_on_host[buffer]) {
      plan.outside_buffers.push_back(buffer);
    }
  }
  plan.scratch_offset = lay_out_arena(blocks);
  plan.arena_floats = plan.scratch_offset + scratch_floats;
  for (size_t i = 0; i < blocks.size(); ++i) {
    plan.temporaries[i].offset = blocks[i].offset;
  }
}

}  // namespace milrun
