// file  = "program(" version ")" attributes? "{" function+ "}"
// func  = "func" name "<" opset ">" "(" declarations ")" attributes? body ";"
// body  = "{" statement* "}" "->" "(" names ")"
// stmt  = (declarations "=")? op "(" (name "=" argument),* ")" attributes? ("(" declarations ")" body)* ";"
// value = type "(" (literal | "BLOBFILE(path =" value ", offset =" value ")") ")"
#include "base/error.h"
#include "format/flexible_shapes.h"
#include "format/function_builder.h"
#include "format/mil.h"
#include "format/mil_scanner.h"

namespace milrun {
namespace {

class TextParser {
 public:
  TextParser(std::string_view path, MilScanner& scanner, BlobList& blobs)
      : path_(path), scanner_(scanner), blobs_(blobs) {}

  std::vector<Function> program() {
    scanner_.expect_word("program");
    scanner_.skip_group('(', ')');
    if (scanner_.peek() == '[') {
      scanner_.skip_group('[', ']');
    }
    std::vector<Function> functions;
    scanner_.expect('{');
    while (!scanner_.accept('}')) {
      functions.push_back(function());
    }
    scanner_.expect_end();
    return functions;
  }

 private:
  /// Calls `read` with each attribute's name; it returns false to have the value skipped.
  template <class Read>
  void attributes(Read read) {
    if (scanner_.peek() != '[') {
      return;
    }
    scanner_.list('[', ']', [&] {
      const std::string_view name = scanner_.word();
      scanner_.expect('=');
      if (!read(name)) {
        skip_type();
        scanner_.skip_group('(', ')');
      }
    });
  }

  void skip_type() {
    scanner_.word();
    if (scanner_.peek() == '<') {
      scanner_.skip_group('<', '>');
    }
  }

  /// Whether a word that starts a type follows, rather than a name that is followed by one of `after_name`.
  bool at_type(std::string_view after_name) {
    const size_t start = scanner_.position();
    scanner_.word();
    const bool is_name = after_name.find(scanner_.peek()) != std::string_view::npos;
    scanner_.rewind(start);
    return !is_name;
  }

  static DType element_type(std::string_view name) {
    const std::optional<DType> dtype = parse_dtype(name);
    if (!dtype) {
      fail(ErrorKind::Unsupported, "type '", name, "' is not supported");
    }
    return *dtype;
  }

  void shape(Value& type) {
    if (scanner_.accept('*')) {
      type.has_rank = false;
      return;
    }
    scanner_.list('[', ']', [&] {
      if (scanner_.accept('*')) {
        type.has_rank = false;
      } else {
        add_axis(type.shape, scanner_.accept('?') ? kUnknownSize : checked_size(scanner_.integer()));
      }
    });
    type.shape = type.has_rank ? type.shape : Dims();
  }

  Value type(int depth = 0) {
    check_nesting(depth, "types");
    const std::string_view name = scanner_.word();
    Value result;
    if (name != "tensor" && name != "state" && name != "list" && name != "dict") {
      result.dtype = element_type(name);
      return result;
    }
    scanner_.expect('<');
    if (name == "tensor") {
      result.dtype = element_type(scanner_.word());
      scanner_.expect(',');
      shape(result);
    } else if (name == "dict") {
      type(depth + 1);
      scanner_.expect(',');
      result = type(depth + 1);
      result.kind = ValueKind::Dictionary;
    } else {
      result = container_of(name == "list" ? ValueKind::List : ValueKind::State, type(depth + 1));
      if (name == "list" && scanner_.accept(',') && !scanner_.accept('?')) {
        scanner_.integer();
      }
    }
    scanner_.expect('>');
    return result;
  }

  Declaration declaration() {
    Value declared = type();
    return {scanner_.word(), std::move(declared)};
  }

  std::shared_ptr<const Constant> blob(const Value& declared) {
    std::string file;
    int64_t offset = -1;
    scanner_.list('(', ')', [&] {
      const std::string_view key = scanner_.word();
      scanner_.expect('=');
      skip_type();
      scanner_.expect('(');
      if (key == "path") {
        file = scanner_.quoted();
      } else {
        require(key == "offset", "BLOBFILE has no argument '", key, "'");
        offset = scanner_.integer();
      }
      scanner_.expect(')');
    });
    return blobs_.constant(declared, path_, file, offset);
  }

  void elements(Literal& literal, int depth) {
    check_nesting(depth, "literals");
    if (scanner_.peek() == '[') {
      scanner_.list('[', ']', [&] { elements(literal, depth + 1); });
    } else if (literal.dtype() == DType::String) {
      literal.add_string(scanner_.quoted());
    } else if (is_float(literal.dtype())) {
      literal.add_real(scanner_.real());
    } else {
      literal.add_integer(scanner_.integer());
    }
  }

  ValueId value() {
    const Value declared = type();
    scanner_.expect('(');
    std::shared_ptr<const Constant> constant;
    if (scanner_.peek() == 'B') {
      scanner_.expect_word("BLOBFILE");
      constant = blob(declared);
    } else {
      Literal literal(declared);
      elements(literal, 0);
      constant = literal.finish();
    }
    scanner_.expect(')');
    return builder_->add_constant(std::move(constant));
  }

  Argument argument() {
    Argument result{std::string(scanner_.word()), {}};
    scanner_.expect('=');
    const auto item = [&] { result.values.push_back(at_type(",)") ? value() : builder_->find(scanner_.word())); };
    if (scanner_.peek() == '(') {
      scanner_.list('(', ')', item);
    } else {
      item();
    }
    return result;
  }

  void statement(Block& block) {
    std::vector<Declaration> outputs;
    if (at_type("(")) {
      do {
        outputs.push_back(declaration());
      } while (scanner_.accept(','));
      scanner_.expect('=');
    }
    Operation operation;
    operation.type = scanner_.word();
    scanner_.list('(', ')', [&] { operation.arguments.push_back(argument()); });
    attributes([&](std::string_view name) {
      const bool is_argument = FunctionBuilder::is_argument(operation.type, name);
      if (is_argument) {
        operation.arguments.push_back({std::string(name), {value()}});
      }
      return is_argument;
    });
    while (scanner_.peek() == '(') {
      builder_->open_block();
      Block nested = block_inputs();
      block_body(nested);
      builder_->close_block();
      operation.blocks.push_back(std::move(nested));
    }
    scanner_.expect(';');
    builder_->add_operation(block, std::move(operation), std::move(outputs));
  }

  Block block_inputs() {
    Block block;
    scanner_.list('(', ')', [&] { block.inputs.push_back(builder_->define(declaration())); });
    return block;
  }

  void block_body(Block& block) {
    scanner_.expect('{');
    while (!scanner_.accept('}')) {
      statement(block);
    }
    scanner_.expect('-');
    scanner_.expect('>');
    scanner_.list('(', ')', [&] { block.outputs.push_back(builder_->find(scanner_.word())); });
  }

  Function function() {
    scanner_.expect_word("func");
    const std::string_view name = scanner_.word();
    scanner_.expect('<');
    builder_.emplace(name, scanner_.word());
    scanner_.expect('>');
    Block body = block_inputs();
    std::vector<Feature> flexible_inputs;
    attributes([&](std::string_view attribute) {
      if (attribute != "FlexibleShapeInformation") {
        return false;
      }
      skip_type();
      flexible_inputs = read_flexible_shapes(scanner_);
      return true;
    });
    block_body(body);
    scanner_.expect(';');
    Function result = builder_->finish(std::move(body));
    result.signature.inputs = std::move(flexible_inputs);
    return result;
  }

  std::string_view path_;
  MilScanner& scanner_;
  BlobList& blobs_;
  std::optional<FunctionBuilder> builder_;
};

}  // namespace

std::vector<Function> read_mil_text(std::string_view path, std::string_view text, BlobList& blobs) {
  MilScanner scanner(text);
  try {
    return TextParser(path, scanner, blobs).program();
  } catch (const Error& error) {
    fail(error.kind(), "line ", scanner.line(), ": ", error.what());
  }
}

}  // namespace milrun
