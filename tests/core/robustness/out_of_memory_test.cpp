// Fails each allocation of a load or a run in turn. ASan reports whatever that leaks or leaves dangling.
#include "format/readers.h"
#include "fuzz/allocation_limit.h"
#include "support/test_model.h"

namespace milrun::test {
namespace {

/// Packed weights, a folded constant, a shape that depends on data, a list, a loop and a state.
constexpr const char* kModel = R"(
    fp32[2, 3] x; state<fp32[2]> s;
    fp32[2, 3] w = transpose(x=<3,2>, perm=[1, 0]);
    fp32[2, 2] p = linear(x=x, weight=w);
    int32[?, 2] where = non_zero(x=p);
    list<fp32[2, 2]> empty = make_list(init_length=0);
    int32 n, list<fp32[2, 2]> full = while_loop(loop_vars=(0, empty))
        (int32 i, list<fp32[2, 2]> l) { bool more = less(x=i, y=2); } -> (more)
        (int32 j, list<fp32[2, 2]> m) {
          list<fp32[2, 2]> longer = list_write(ls=m, index=j, value=p); int32 k = add(x=j, y=1);
        } -> (k, longer);
    fp32[2, 2] last = list_read(ls=full, index=1);
    fp32[2] old = read_state(input=s);
    fp32[2] sums = reduce_sum(x=last, axes=[1]);
    fp32[2] y = add(x=sums, y=old);
    write_state(input=s, data=y);
    -> (y, where))";

/// Whether `action` ran out of memory when only `granted` allocations succeeded before one failed.
bool runs_out(int granted, const std::function<void()>& action) {
  try {
    const fuzz::AllocationLimit limit(SIZE_MAX, granted);
    action();
    return limit.allocations() > granted;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::OutOfMemory) << error.what();
  } catch (const std::bad_alloc&) {
    return true;
  }
  return true;
}

Session load(const std::string& text) { return {read_compiled_model("model.mil", text, ""), Workers::serial()}; }

RunRequest request_for(std::shared_ptr<State> state) {
  return {.inputs = {literal("<2,3>")}, .state = std::move(state)};
}

void expect_right_results(Session& session) {
  EXPECT_TRUE(matches(session.run(request_for(session.create_state()))[0], literal("[23., 68]")));
}

TEST(OutOfMemory, AtAnyPointOfALoadGivesAnErrorOrAWorkingModel) {
  const std::string text = mil_program(kModel);
  std::unique_ptr<Session> session;
  int granted = 0;
  for (; runs_out(granted, [&] { session.reset(new Session(load(text))); }); ++granted) {
    if (session) {
      expect_right_results(*session);
    }
    session.reset();
  }
  EXPECT_GT(granted, 100);
}

TEST(OutOfMemory, AtAnyPointOfARunLeavesTheSessionUsable) {
  const std::string text = mil_program(kModel);
  int granted = 0;
  for (bool failed = true; failed; ++granted) {
    Session session = load(text);
    RunRequest request = request_for(session.create_state());
    failed = runs_out(granted, [&] { session.run(std::move(request)); });
    expect_right_results(session);
  }
  EXPECT_GT(granted, 100);
}

}  // namespace
}  // namespace milrun::test
