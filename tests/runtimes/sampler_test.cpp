#include "agent/runtimes/core/sampler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "agent/runtimes/core/type_tally.h"

namespace memscout::runtimes {
namespace {

TEST(Sampler, EstimatesATypeWithinItsStatedError) {
  constexpr Bytes kUnit = 4 * kKiB;
  constexpr unsigned kUnits = 4000, kHeaps = 40;
  double squares = 0;
  for (unsigned heap = 1; heap <= kHeaps; ++heap) {
    std::mt19937 random(heap);
    std::vector<double> bytes(kUnits);
    double truth = 0;
    for (auto& in_unit : bytes) truth += in_unit = static_cast<double>(random() % kUnit);
    const auto sample = sample_units(std::array{AddressRange{kGiB, kGiB + kUnits * kUnit}}, kUnit, 256);
    ASSERT_EQ(sample.units.size(), 250);
    TypeTally tally;
    for (const auto& unit : sample.units) {
      tally.next_unit(static_cast<double>(sample.stride));
      tally.add(1, bytes.at((unit.start - kGiB) / kUnit));
    }
    const auto amount = tally.finish([](std::uint64_t) { return "Order"; }).at(0);
    squares += std::pow((amount.bytes - truth) / amount.error_bytes, 2);
  }
  EXPECT_NEAR(std::sqrt(squares / kHeaps), 1, 0.35);
}

TEST(Sampler, IsFairToRangesThatAreShorterThanAStride) {
  std::vector<AddressRange> pages;
  pages.reserve(40'000);
  for (Address page = 0; page < 40'000; ++page) pages.push_back({kGiB + page * kMiB, kGiB + page * kMiB + 4 * kKiB});
  const auto sample = sample_units(pages, 4 * kKiB, 2048);
  EXPECT_NEAR(static_cast<double>(sample.units.size() * sample.stride), 40'000, 4000);
}

TEST(SteadySample, KeepsItsUnitsAndSamplesNewAddressesFinely) {
  SteadySample sample(8 * kKiB, 1024);
  const auto before = sample.plan(std::array{AddressRange{kGiB, 9 * kGiB}});
  const auto after = sample.plan(std::array{AddressRange{kGiB, 9 * kGiB + 4 * kMiB}});
  ASSERT_EQ(after.size(), 2);
  EXPECT_TRUE(std::ranges::equal(sample.units_of(before[0]), sample.units_of(after[0]), {}, &AddressRange::start,
                                 &AddressRange::start));
  EXPECT_LE(sample.units_of(after[0]).size(), 1024);
  EXPECT_EQ(sample.units_of(after[1]).size(), 512);
}

TEST(SteadySample, OnlyWhatHasChangedHasAnError) {
  SteadySample sample(8 * kKiB, 1024);
  sample.plan(std::array{AddressRange{kGiB, 9 * kGiB}});
  const std::vector<TypeAmount> first{{"Session", 1, 16e6, 16e6}};
  sample.combine(first, {});
  const auto grown = sample.combine(first, {{"Session", 2, 30e6, 1e5}}).at(0);
  EXPECT_EQ(grown.bytes, 46e6);
  EXPECT_EQ(grown.error_bytes, 1e5);
  EXPECT_GT(sample.combine({{"Session", 2, 32e6, 20e6}}, {}).at(0).error_bytes, 15e6) << "one more window is chance";
}

}  // namespace
}  // namespace memscout::runtimes
