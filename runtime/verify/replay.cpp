#include "runtime/verify/replay.h"

namespace mdh::runtime {
namespace {

class Machine {
public:
  Machine(const Call& call, std::vector<ReplayArray> buffers)
      : call_(call), code_(*call.nest().replay), registers_(code_.register_count), arrays_(std::move(buffers)),
        ownShadows_(code_.array_count) {
    arrays_.resize(code_.array_count);
    for (const char* name : std::span(code_.functions, code_.function_count))
      if (functions_.emplace_back(findFunction(name)) == nullptr)
        throw Error(std::string("MDH_VERIFY=1 does not know the function '") + name + "'; use a newer runtime");
  }

  std::optional<Violation> run() {
    while (next_ < code_.instruction_count && !violation_)
      execute(code_.instructions[next_++]);
    return violation_;
  }

private:
  void execute(const mdh_instruction& instruction) {
    const auto [op, type, detail, result, first, second] = instruction;
    Number* const at = registers_.data();
    // clang-format off
    switch (op) {
    case MDH_OP_MOVE: at[result] = detail == 0 ? at[first] : asMatrixTerm(detail, at[first]); break;
    case MDH_OP_CAST: at[result] = convert(type, detail, at[first]); break;
    case MDH_OP_BITCAST: at[result] = reinterpret(type, detail, at[first]); break;
    case MDH_OP_CALL: at[result] = call(*functions_[detail], type, at[first], at[second]); break;
    case MDH_OP_CONSTANT: at[result] = decode(type, std::array{first, second}.data()); break;
    case MDH_OP_VALUE: at[result] = decode(type, &call_.values()[first]); break;
    case MDH_OP_ALLOCATE: allocate(second, type, at[first].integer); break;
    case MDH_OP_LOAD: at[result] = load(second, type, at[first], iterationFor(detail)); break;
    case MDH_OP_STORE: store(second, type, at[first], at[result], iterationFor(detail)); break;
    case MDH_OP_JUMP: next_ = second; break;
    case MDH_OP_JUMP_UNLESS:
      at[result].integer |= at[first].slack.isExact() ? 0 : 1;
      next_ = at[first].integer != 0 ? next_ : second;
      break;
    case MDH_OP_DOUBT: at[result].slack.radius = unbounded; break;
    case MDH_OP_DOUBT_ELEMENT: doubt(second, type, &at[first]); break;
    case MDH_OP_DOUBT_ARRAY: doubt(second, type, nullptr); break;
    case MDH_OP_EPILOGUE: isInEpilogue_ = true; break;
    case MDH_OP_LOOP: iteration_.loop = iteration_.last + 1; break;
    case MDH_OP_POINT: iteration_.point = iteration_.first = ++iteration_.last; break;
    case MDH_OP_TERM: iteration_.first = ++iteration_.last; break;
    case MDH_OP_FINISH: iteration_.first = iteration_.point; break;
    default: at[result] = operate(op, type, at[first], at[second]);
    }
    // clang-format on
  }

  [[nodiscard]] Iteration iterationFor(unsigned access) const {
    Iteration iteration = iteration_;
    iteration.first = access == MDH_ACCESS_TO_BIN ? iteration.point : iteration.first;
    return iteration;
  }

  /// An array that is allocated again keeps its size.
  void allocate(unsigned array, unsigned type, int64_t count) {
    const Span span{.begin = 0, .end = count * scalarTypes[type].size};
    if (!ownShadows_[array])
      ownShadows_[array] = std::make_unique<Shadow>(span, scalarTypes[type].size);
    arrays_[array] = {.address = 0, .span = span, .shadow = ownShadows_[array].get()};
    arrays_[array].shadow->doubtAll(false);
  }

  [[nodiscard]] int64_t addressOf(unsigned array, unsigned type, const Number& position) const {
    return static_cast<int64_t>(
        static_cast<uint64_t>(arrays_[array].address) +
        (static_cast<uint64_t>(position.integer) * static_cast<uint64_t>(scalarTypes[type].size)));
  }

  [[nodiscard]] bool isWithin(unsigned array, unsigned type, int64_t address) const {
    const Span& span = arrays_[array].span;
    return address >= span.begin && address <= span.end - scalarTypes[type].size;
  }

  /// Whether the clauses say something about this array, here.
  [[nodiscard]] bool isChecked(unsigned array) const { return !isInEpilogue_ && !ownShadows_[array]; }

  void check(bool holds, Violation::Kind kind, unsigned array, int64_t address) {
    if (!holds)
      violation_ = Violation{.kind = kind, .buffer = array, .address = address};
  }

  Number load(unsigned array, unsigned type, const Number& position, const Iteration& iteration) {
    const int64_t address = addressOf(array, type, position);
    Shadow* shadow = arrays_[array].shadow;
    // The epilogue needs no footprints.
    if (!isWithin(array, type, address) && (!isInEpilogue_ || ownShadows_[array])) {
      check(!isChecked(array), Violation::Kind::OutOfBounds, array, address);
      return {.slack = {.radius = unbounded}};
    }
    const bool isShadowed = shadow != nullptr && isWithin(array, type, address);
    if (isShadowed && isChecked(array))
      check(shadow->noteRead(address, type, iteration), Violation::Kind::Conflict, array, address);
    Number number = isShadowed ? shadow->load(address, type) : decode(type, hostPointer(address));
    if (!position.slack.isExact())
      number.slack.radius = unbounded;
    return number;
  }

  void store(unsigned array, unsigned type, const Number& position, const Number& number, const Iteration& iteration) {
    const int64_t address = addressOf(array, type, position);
    Shadow* shadow = arrays_[array].shadow;
    if (shadow == nullptr || !isWithin(array, type, address)) {
      check(!isChecked(array), Violation::Kind::OutOfBounds, array, address);
      return;
    }
    if (isChecked(array))
      check(shadow->noteWrite(address, type, number, iteration), Violation::Kind::Conflict, array, address);
    shadow->store(address, type, number);
    if (!position.slack.isExact())
      shadow->doubtAll(true);
  }

  /// Without a position, all elements.
  void doubt(unsigned array, unsigned type, const Number* position) {
    Shadow* shadow = arrays_[array].shadow;
    if (shadow == nullptr)
      return;
    if (position == nullptr || !position->slack.isExact())
      shadow->doubtAll(true);
    else if (const int64_t address = addressOf(array, type, *position); isWithin(array, type, address))
      shadow->doubt(address, type);
  }

  const Call& call_;
  const mdh_replay& code_;
  std::vector<Number> registers_;
  std::vector<ReplayArray> arrays_;
  std::vector<std::unique_ptr<Shadow>> ownShadows_; ///< Of temporary and private arrays.
  std::vector<const Function*> functions_;
  unsigned next_ = 0;
  Iteration iteration_;
  bool isInEpilogue_ = false;
  std::optional<Violation> violation_;
};

} // namespace

std::optional<Violation> replay(const Call& call, std::vector<ReplayArray> buffers) {
  return Machine(call, std::move(buffers)).run();
}

} // namespace mdh::runtime
