#include "runtime/plan_cache.h"

namespace milrun {

std::shared_ptr<const Plan> PlanCache::find_or_make(Environment& environment, const Block& block, int start,
                                                    const std::vector<bool>& wanted_outputs) {
  const Operation& first = block.operations[start];
  if (first.definition->timing == OpTiming::BetweenPlans) {
    ++plans_made_;
    return make_plan(context_, environment, block, start, wanted_outputs);
  }
  auto& plans = plans_[&first];
  auto found =
      std::ranges::find_if(plans, [&](const auto& plan) { return plan->applies_to(environment, wanted_outputs); });
  if (found == plans.end()) {
    ++plans_made_;
    // Made before the oldest goes, so that the transformed filters which they share are kept.
    std::shared_ptr<const Plan> plan = make_plan(context_, environment, block, start, wanted_outputs);
    plans.resize(std::min(plans.size(), kPlansPerStart - 1));
    found = plans.insert(plans.end(), std::move(plan));
  }
  std::rotate(plans.begin(), found, found + 1);
  return plans.front();
}

int PlanCache::size() const {
  size_t count = 0;
  for (const auto& [start, plans] : plans_) {
    count += plans.size();
  }
  return static_cast<int>(count);
}

}  // namespace milrun
