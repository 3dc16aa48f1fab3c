#include "base/dims.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace milrun {
namespace {

TEST(Dims, RefusesMoreEntriesThanItHolds) {
  Dims dims = Dims::iota(Dims::kCapacity);
  EXPECT_THROW(dims.push_back(1), Error);
}

TEST(Dims, ProductSaturates) { EXPECT_EQ(Dims::filled(4, 1 << 30).product(), int64_t{1} << 62); }

}  // namespace
}  // namespace milrun
