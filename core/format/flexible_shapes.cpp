// ((("DefaultShapes", {{"x", [1, 4]}}), ("RangeDims", {{"x", [[1, 1], [2, 8]]}}),
//   ("EnumeratedShapes", {{"hash", {{"x", [1, 4]}}}, ...})))
#include "format/flexible_shapes.h"

#include "base/error.h"
#include "format/description.h"
#include "format/function_builder.h"
#include "format/name_index.h"

namespace milrun {
namespace {

class FlexibleShapes {
 public:
  explicit FlexibleShapes(MilScanner& scanner) : scanner_(scanner) {}

  std::vector<Feature> read() {
    scanner_.expect('(');
    scanner_.list('(', ')', [&] { pair('(', ')', [&](const std::string& key) { section(key); }); });
    scanner_.expect(')');
    return std::move(inputs_);
  }

 private:
  using ReadValue = std::function<void(const std::string& key)>;

  void pair(char open, char close, const ReadValue& read_value) {
    scanner_.expect(open);
    const std::string key = scanner_.quoted();
    scanner_.expect(',');
    read_value(key);
    scanner_.expect(close);
  }

  void dictionary(const ReadValue& read_value) {
    scanner_.list('{', '}', [&] { pair('{', '}', read_value); });
  }

  Feature& input(const std::string& name) {
    if (positions_.add(name)) {
      inputs_.emplace_back().name = name;
    }
    return inputs_[positions_.find(name)];
  }

  Dims shape() {
    Dims result;
    scanner_.list('[', ']', [&] { add_axis(result, checked_size(scanner_.integer())); });
    return result;
  }

  SizeRange range() {
    scanner_.expect('[');
    const int64_t least = scanner_.integer();
    scanner_.expect(',');
    const int64_t most = scanner_.integer();
    scanner_.expect(']');
    return size_range(least, most);
  }

  void section(const std::string& key) {
    if (key == "DefaultShapes") {
      dictionary([&](const std::string& name) { input(name).shape = shape(); });
    } else if (key == "RangeDims") {
      dictionary([&](const std::string& name) {
        Feature& ranged = input(name);
        scanner_.list('[', ']', [&] { ranged.ranges.push_back(range()); });
      });
    } else if (key == "EnumeratedShapes") {
      dictionary([&](const std::string&) {
        dictionary([&](const std::string& name) { input(name).listed_shapes.push_back(shape()); });
      });
    } else {
      scanner_.skip_group('{', '}');
    }
  }

  MilScanner& scanner_;
  std::vector<Feature> inputs_;
  NameIndex positions_;
};

}  // namespace

std::vector<Feature> read_flexible_shapes(MilScanner& scanner) { return FlexibleShapes(scanner).read(); }

}  // namespace milrun
