#pragma once

#include <map>

#include "runtime/planner.h"

namespace milrun {

/// The most recently used plans for each op at which one starts.
class PlanCache {
 public:
  static constexpr size_t kPlansPerStart = 16;

  explicit PlanCache(const PlanningContext& context) : context_(context) {}

  /// Takes the arguments of make_plan.
  std::shared_ptr<const Plan> find_or_make(Environment& environment, const Block& block, int start,
                                           const std::vector<bool>& wanted_outputs);
  int size() const;
  int64_t plans_made() const { return plans_made_; }

 private:
  PlanningContext context_;
  int64_t plans_made_ = 0;
  std::map<const Operation*, std::vector<std::shared_ptr<const Plan>>> plans_;  // latest first
};

}  // namespace milrun
