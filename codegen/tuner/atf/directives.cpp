#include "codegen/tuner/atf/directives.h"

#include "codegen/tuner/command_text.h"

#include <algorithm>
#include <cmath>

namespace mdh::tuner::atf {
namespace {

constexpr std::size_t mostParameters = 1000, mostDirectiveBytes = 64 << 10;

template <class Limit> void lower(std::optional<Limit>& limit, Limit value) {
  limit = std::min(limit.value_or(value), value);
}

class DirectiveParser {
public:
  DirectiveParser(Cursor& cursor, Directives& file, const std::map<std::string, std::string>& defines)
      : cursor_(cursor), file_(file), defines_(defines), location_(cursor.location()) {}

  void parse() {
    if (cursor_.rest().size() > mostDirectiveBytes)
      cursor_.fail("this directive is longer than 64 KiB; shorten it");
    cursor_.expect(directiveStart);
    if (!applies())
      return;
    const std::string kind = cursor_.takeWord();
    if (kind == "tp")
      parameter();
    else if (kind == "var")
      constant();
    else if (kind == "search_technique")
      maybeQuoted([&] { technique(); });
    else if (kind == "abort_condition")
      maybeQuoted([&] { abortConditions(); });
    else if (kind == "compile_script" || kind == "run_script")
      script(kind == "run_script" ? file_.run : file_.compile);
    else if (kind == "cost_file")
      file_.costFile = takeText();
    else if (kind.starts_with("ocl::") || kind.starts_with("cuda::"))
      failAt(location_, "kernels are not launched from a description such as '#atf::" + kind +
                            "'; remove it, and name a program that launches the kernel in '#atf::run_script' or --run");
    else
      failAt(location_, "'#atf::" + kind +
                            "' is not known; use tp, var, search_technique, abort_condition, "
                            "compile_script, run_script or cost_file");
    if (!cursor_.rest().empty() && !cursor_.rest().starts_with("//"))
      cursor_.fail(kind == "tp" ? "expected 'constraint', 'default' or 'when' here, each at most once"
                                : "expected the end of the directive here; put text with blanks in quotes");
  }

private:
  void maybeQuoted(const std::function<void()>& parseContents) {
    const bool isQuoted = cursor_.take("\"");
    parseContents();
    if (isQuoted)
      cursor_.expect("\"");
  }

  std::string takeText() {
    if (cursor_.isAtString() || cursor_.rest().empty())
      return cursor_.takeString();
    std::string text(cursor_.rest().substr(0, cursor_.rest().find_first_of(" \t")));
    cursor_.skip(text.size());
    return text;
  }

  Expression value(Type type, const Expression* self = nullptr) {
    return convert(cursor_, parseExpression(cursor_, file_.scope, self), type);
  }

  Number constantOf(const Expression& expression) {
    std::set<std::size_t> parameters;
    addParametersOf(expression, parameters);
    if (!parameters.empty())
      cursor_.fail("the value before this uses a tuning parameter; use only constants");
    const Number number = evaluate(expression, {});
    if (std::isnan(number))
      cursor_.fail("the value before this overflows or divides by zero; check its constants");
    return number;
  }

  /// The clause `when` is read first and removed, since the rest may use names that exist only where it holds.
  bool applies() {
    const std::size_t begin = cursor_.position();
    while (!cursor_.rest().empty() && !cursor_.rest().starts_with("//") && cursor_.peekWord() != "when") {
      if (cursor_.isAtString())
        cursor_.takeString();
      else
        cursor_.skip(std::max<std::size_t>(cursor_.peekWord().size(), 1));
    }
    const std::size_t clause = cursor_.position();
    bool isTrue = true;
    if (cursor_.takeWord("when"))
      maybeQuoted([&] { isTrue = constantOf(value(Type::Real)) != 0; });
    cursor_.eraseFrom(clause);
    cursor_.moveTo(begin);
    return isTrue;
  }

  std::string newName() {
    const std::string name(cursor_.peekWord());
    if (!isIdentifier(name))
      cursor_.fail("expected a name here, made of letters, digits and underscores");
    if (std::ranges::count(file_.parameters, name, &TuningParameter::name) > 0 ||
        (file_.scope.names.contains(name) && !defines_.contains(name)))
      cursor_.fail("'" + name + "' is declared twice; rename one, or choose between them with 'when'");
    return cursor_.takeWord();
  }

  Type type() {
    const std::optional<Type> found = takeType(cursor_);
    if (!found)
      cursor_.fail("expected a type here, such as int, size_t, bool, float, double or string");
    return *found;
  }

  std::optional<Type> typeArgument() {
    if (!cursor_.take("<"))
      return std::nullopt;
    const Type argument = type();
    cursor_.expect(">");
    return argument;
  }

  void constant() {
    const std::optional<Type> declared = typeArgument();
    const std::string name = newName();
    cursor_.expect("=");
    const Expression given = declared ? value(*declared) : parseExpression(cursor_, file_.scope);
    cursor_.take(";");
    file_.scope.names.try_emplace(name, Expression{.type = given.type, .constant = constantOf(given)});
  }

  void parameter() {
    if (file_.parameters.size() == mostParameters)
      failAt(location_, "there are more than " + std::to_string(mostParameters) + " parameters; tune fewer at once");
    TuningParameter made{.name = "", .location = location_};
    if (!cursor_.takeWord("name"))
      cursor_.fail("expected 'name' here");
    maybeQuoted([&] { made.name = newName(); });
    std::optional<Type> declared;
    if (cursor_.takeWord("type"))
      maybeQuoted([&] { declared = type(); });
    if (!cursor_.takeWord("range"))
      cursor_.fail("expected 'range' here");
    maybeQuoted([&] { range(made, declared); });

    const Expression self = selfAs(made.type);
    file_.scope.names.erase(made.name);
    for (;;) {
      if (!made.constraint && cursor_.takeWord("constraint")) {
        file_.scope.names[made.name] = self;
        maybeQuoted([&] { made.constraint = parseExpression(cursor_, file_.scope, &self); });
        if (made.constraint->type == Type::Text)
          cursor_.fail("the constraint before this is a text; write a condition");
        file_.scope.names.erase(made.name);
      } else if (made.defaultValue || !cursor_.takeWord("default")) {
        break;
      } else if (made.type == Type::Text) {
        made.defaultValue = file_.scope.textConstant(takeText());
      } else {
        maybeQuoted([&] { made.defaultValue = value(made.type); });
      }
    }
    if (const auto define = defines_.find(made.name); define != defines_.end())
      fix(made, define->second);
    file_.scope.names[made.name] = self;
    file_.parameters.push_back(std::move(made));
  }

  Expression selfAs(Type type) const {
    return {.op = Operator::Parameter, .type = type, .parameter = file_.parameters.size()};
  }

  void fix(TuningParameter& made, const std::string& spelling) {
    Expression fixed =
        made.type == Type::Text ? file_.scope.textConstant(spelling) : file_.scope.constantFrom(spelling);
    if (fixed.type > made.type)
      failAt(location_, "-D" + made.name + '=' + spelling + " does not suit this parameter; give a value of its type");
    fixed.type = made.type;
    made.range = std::vector{fixed};
    made.defaultValue = fixed;
  }

  void range(TuningParameter& made, std::optional<Type> declared) {
    if (cursor_.takeWord("atf::interval") || cursor_.takeWord("interval")) {
      interval(made, declared);
      return;
    }
    if (!cursor_.take("{"))
      cursor_.fail("expected a range here, such as atf::interval<int>(1, 64) or {1, 2, 4}");
    std::vector<Expression> members;
    do
      members.push_back(parseExpression(cursor_, file_.scope));
    while (cursor_.take(",") && !cursor_.rest().starts_with('}'));
    cursor_.expect("}");
    made.type = declared.value_or(std::ranges::max_element(members, {}, &Expression::type)->type);
    for (Expression& member : members)
      member = convert(cursor_, std::move(member), made.type);
    made.range = std::move(members);
  }

  void interval(TuningParameter& made, std::optional<Type> declared) {
    const std::optional<Type> argument = typeArgument();
    const Type counted = argument.value_or(declared.value_or(Type::Integer));
    made.type = declared.value_or(counted);
    if (made.type == Type::Text || counted == Type::Text)
      cursor_.fail("an interval holds numbers; list texts as {'a', 'b'}");
    Interval span;
    cursor_.expect("(");
    span.first = value(counted);
    cursor_.expect(",");
    span.last = value(counted);
    const auto isAtPowers = [&] { return unqualified(cursor_.peekWord()) == "pow_2"; };
    bool hasMore = cursor_.take(",");
    if (hasMore && !isAtPowers() && !cursor_.rest().starts_with('[')) {
      span.step = value(counted);
      hasMore = cursor_.take(",");
    }
    const Expression self = selfAs(counted);
    if (hasMore && isAtPowers()) {
      cursor_.takeWord();
      span.generator = combine(cursor_, Operator::Power, {Expression{.constant = 2}, self}, made.type);
    } else if (hasMore) {
      span.generator = parseExpression(cursor_, file_.scope, &self);
    }
    if (span.generator || counted != made.type)
      span.generator = convert(cursor_, span.generator.value_or(self), made.type);
    cursor_.expect(")");
    made.range = std::move(span);
  }

  void technique() {
    static const std::map<std::string, std::string> techniques{{"exhaustive", "exhaustive"},
                                                               {"random", "random"},
                                                               {"random_search", "random"},
                                                               {"annealing", "annealing"},
                                                               {"simulated_annealing", "annealing"},
                                                               {"pattern", "pattern"},
                                                               {"pattern_search", "pattern"},
                                                               {"bandit", "bandit"},
                                                               {"auc_bandit", "bandit"},
                                                               {"open_tuner", "bandit"}};
    const auto found = techniques.find(std::string(unqualified(cursor_.peekWord())));
    if (found == techniques.end())
      cursor_.fail("this technique is not known; use exhaustive, random, annealing, pattern or bandit");
    cursor_.takeWord();
    if (cursor_.take("("))
      cursor_.expect(")");
    file_.technique = found->second;
  }

  double positive(Type type) {
    const Number number = constantOf(value(type));
    if (number <= 0)
      cursor_.fail("the limit before this must be positive");
    return static_cast<double>(number);
  }

  double secondsOfUnit() {
    static const std::map<std::string, double> units{
        {"milliseconds", 1e-3}, {"seconds", 1}, {"minutes", 60}, {"hours", 3600}};
    if (!cursor_.take("<"))
      return 1;
    const auto found = units.find(std::string(unqualified(cursor_.peekWord())));
    if (found == units.end())
      cursor_.fail("this unit is not known; use std::chrono::milliseconds, seconds, minutes or hours");
    cursor_.takeWord();
    cursor_.expect(">");
    return found->second;
  }

  void abortConditions() {
    do {
      const std::string location = cursor_.location(), name(unqualified(cursor_.takeWord()));
      const bool awaitsProgress = name == "speedup" || name == "abort_when_not_better";
      if (!awaitsProgress && name != "duration" && name != "evaluations")
        failAt(location, "this condition is not known; use evaluations(n), duration<std::chrono::seconds>(n) or "
                         "speedup(1, n)");
      const double unit = name == "duration" ? secondsOfUnit() : 0;
      cursor_.expect("(");
      if (awaitsProgress) {
        positive(Type::Real);
        cursor_.expect(",");
      }
      if (name == "duration")
        lower(file_.seconds, unit * positive(Type::Real));
      else
        lower(awaitsProgress ? file_.patience : file_.trials, static_cast<std::size_t>(positive(Type::Integer)));
      cursor_.expect(")");
    } while (cursor_.take("||"));
    if (cursor_.rest().starts_with("&&"))
      cursor_.fail("a search ends as soon as one condition holds; join them with ||");
  }

  void script(std::optional<Script>& slot) {
    if (slot)
      failAt(location_, "this command is given twice; remove one, or choose between them with 'when'");
    const std::string location = cursor_.location();
    const Result<std::vector<std::string>> words = splitWords(takeText());
    if (!words)
      failAt(location, words.error().message);
    slot = {*words, location};
  }

  Cursor& cursor_;
  Directives& file_;
  const std::map<std::string, std::string>& defines_;
  std::string location_;
};

} // namespace

Directives parseDirectives(const std::string& file, std::string_view text,
                           const std::map<std::string, std::string>& defines) {
  Directives directives;
  for (const auto& [name, spelling] : defines) {
    if (!isIdentifier(name))
      failAt("-D" + name, "this is no name; use letters, digits and underscores");
    directives.scope.names[name] = directives.scope.constantFrom(spelling);
  }
  SplitSource split = splitSource(file, text);
  for (Cursor& cursor : split.directives)
    DirectiveParser(cursor, directives, defines).parse();
  if (directives.parameters.empty())
    failAt(file + ":1:1", "no '#atf::tp' line applies, so there is nothing to tune; add one, or give a -D for which "
                          "its 'when' holds");
  directives.code = std::move(split.code);
  return directives;
}

} // namespace mdh::tuner::atf
