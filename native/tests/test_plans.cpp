// test_plans RECORDING TRIALS: changes a good plan at random. Each change must run or be refused;
// the sanitizers catch anything else.
#include <cstdlib>

#include "tests/check.h"
#include "tests/recording.h"

int main(int count, char** arguments) {
  if (count != 3) return 2;
  Recording recording(arguments[1]);
  const Recording::Bytes good = recording.parts[0];
  std::vector<float> results;
  CHECK(recording.play(nullptr, 2, results));

  int refused = 0;
  const int trials = std::atoi(arguments[2]), fields = int(good.size() / 4);
  for (int trial = 0; trial < trials; ++trial) {
    Recording::Bytes& plan = recording.parts[0] = good;
    auto* field = reinterpret_cast<int32_t*>(plan.data());
    for (int changes = 1 + random_below(2); changes--;) {
      const int at = random_below(fields);
      const int32_t choices[] = {field[random_below(fields)],
                                 field[at] ^ 1,
                                 random_below(12) - 1,
                                 32 * random_below(8),
                                 INT32_MAX,
                                 INT32_MIN,
                                 JS_MAX_WIDTH};
      field[at] = choices[random_below(std::size(choices))];
    }
    if (random_below(50) == 0) plan.resize(random_below(int(plan.size())));
    results.clear();
    if (recording.play(nullptr, 1, results)) continue;
    ++refused;
    CHECK(*js_error());
  }
  CHECK(0 < refused && refused < trials);
  return report();
}
