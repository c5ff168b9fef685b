#include "frontend/analysis/followers.h"

#include "frontend/analysis/scans.h"

#include <ranges>

namespace mdh::analysis {
namespace {

const Update& updateOf(const Stmt& win) { return *win.as<If>()->then.front().as<Update>(); }

/// One update with followers.
struct Contender {
  Expr term;
  bool lastTieWins = false;
  Block replay;
  std::vector<Var> captured = {}; ///< What `replay` needs from the body and cannot compute again.
};

class FollowedResult {
public:
  FollowedResult(Hom& hom, Var variable, const Results& results, const Substitution& loops)
      : hom_(hom), loops_(loops), variable_(std::move(variable)), results_(results), result_(results.at(variable_)),
        inBody_(declaredIn(hom.body)) {
    inBody_.merge(runningValuesOf(results));
  }

  void run() {
    collect(hom_.body, false);
    accumulator_ = {.var = variable_, .op = result_.op, .followers = {tie_}};
    if (contenders_.size() > 1)
      accumulator_.followers.push_back(which_);
    for (const Contender& contender : contenders_)
      for (const Var& variable : contender.captured)
        if (kept_.emplace(variable, makeVar(variable->name, storable(variable))).second) {
          accumulator_.followers.push_back(*kept_.at(variable).as<Var>());
          captured_.push_back(variable);
        }
    rewriteBody();
    // The target joins last, since the program need not touch it where no update runs.
    const Expr none = identityOf(Combine::Min, Scalar::I64);
    hom_.init.emplace_back(Assign{variable_, identityOf(result_.op, variable_->type.scalar)});
    for (const Var& follower : accumulator_.followers)
      hom_.init.emplace_back(Assign{follower, follower == tie_ ? none : zeroOf(follower->type.scalar)});
    const Expr wins = either(beats(Op::Lt, variable_, result_.start()),
                             both(equal(variable_, result_.start()), less(tie_, zeroOf(Scalar::I64))));
    hom_.finish.emplace_back(If{notEqual(tie_, none), {If{wins, replay()}}});
    hom_.results.push_back(accumulator_);
  }

private:
  static Scalar storable(const Var& variable) {
    const Scalar type = variable->type.scalar;
    return type == Scalar::Index ? Scalar::I64 : type == Scalar::Bool ? Scalar::I32 : type;
  }

  Expr beats(Op order, const Expr& term, const Expr& sofar) const {
    return result_.op == Combine::Min ? binary(order, term, sofar) : binary(order, sofar, term);
  }

  bool isMine(const Stmt& stmt) const { return winOf(stmt, results_) && updateOf(stmt).result == variable_; }

  void collect(const Block& block, bool repeats) {
    for (const Stmt& stmt : block) {
      if (isMine(stmt)) {
        contenders_.push_back(contenderOf(stmt));
        tiesWithinPoint_ = tiesWithinPoint_ || contenders_.size() > 1 || (repeats && contenders_.back().lastTieWins);
        continue;
      }
      if (const auto* let = stmt.as<Let>()) {
        const Expr value = substitute(let->value, recomputed_);
        if (isSpeculatable(value) && !usesAny(value, inBody_) && fitsIn(value, 32))
          recomputed_[let->var] = value;
      }
      for (const Block* inner : blocksOf(stmt))
        collect(*inner, repeats || isLoop(stmt));
    }
  }

  Contender contenderOf(const Stmt& win) const {
    const Block& then = win.as<If>()->then;
    const Expr term = withoutWidening(updateOf(win).term);
    const Block followers = rewrite(Block(then.begin() + 1, then.end()), [&](const Expr& node) {
      return node == term && !node.as<Constant>() ? cast(node.type().scalar, variable_) : Expr();
    });
    Contender contender{updateOf(win).term, winOf(win, results_)->lastTieWins, substitute(followers, recomputed_)};
    const VarSet own = declaredIn(contender.replay);
    forEachNode(contender.replay, [&](const Expr& node) {
      if (const Var* used = node.as<Var>(); used && inBody_.contains(*used) && !own.contains(*used))
        addOnce(contender.captured, *used);
    });
    return contender;
  }

  /// The term, and a value for each follower. The start has the tie 0, and the lowest tie wins: so of equal terms the
  /// last that is compared with `<=` wins, or else the first.
  std::vector<Expr> offerOf(std::size_t number) const {
    const Contender& contender = contenders_[number];
    const Expr position = positionOfReducedPoint(hom_) + intConstant(Scalar::I64, 1);
    std::vector<Expr> values{contender.term, contender.lastTieWins ? unary(Op::Neg, position) : position};
    if (contenders_.size() > 1)
      values.push_back(intConstant(Scalar::I32, static_cast<std::int64_t>(number)));
    for (const Var& variable : captured_)
      values.push_back(contains(contender.captured, variable) ? cast(storable(variable), variable)
                                                              : zeroOf(storable(variable)));
    return values;
  }

  Stmt updateWith(const std::vector<Expr>& values) const {
    return Update{variable_, values.front(), {values.begin() + 1, values.end()}};
  }

  /// Takes the offer into the point's own winner, as the program would.
  Stmt compete(std::size_t number, const std::vector<Var>& winner) const {
    const std::vector<Expr> offer = offerOf(number);
    const Expr isBetter = beats(contenders_[number].lastTieWins ? Op::Le : Op::Lt, offer[0], winner[0]);
    Block take;
    for (std::size_t at = 0; at < winner.size(); ++at)
      take.emplace_back(Assign{winner[at], offer[at]});
    return If{select(equal(winner[1], zeroOf(Scalar::I64)), equal(offer[0], offer[0]), isBetter), std::move(take)};
  }

  /// Positions cannot order the updates of one point, so where that matters the point makes only one.
  void rewriteBody() {
    std::vector<Var> winner{makeVar(variable_->name + "_here", variable_->type)};
    for (const Var& follower : accumulator_.followers)
      winner.push_back(makeVar(follower->name + "_here", follower->type));
    std::size_t number = 0;
    hom_.body = replaceStmts(hom_.body, [&](const Stmt& stmt) -> std::optional<Block> {
      if (!isMine(stmt))
        return std::nullopt;
      return Block{tiesWithinPoint_ ? compete(number++, winner) : updateWith(offerOf(number++))};
    });
    if (!tiesWithinPoint_)
      return;
    for (const Var& variable : std::views::reverse(winner))
      hom_.body.insert(hom_.body.begin(), Declare{variable, zeroOf(variable->type.scalar)});
    hom_.body.emplace_back(If{notEqual(winner[1], zeroOf(Scalar::I64)), {updateWith({winner.begin(), winner.end()})}});
  }

  Block replay() const {
    Substitution values;
    for (const Var& variable : captured_)
      values[variable] = cast(variable->type.scalar, kept_.at(variable));
    Expr rest = cast(Scalar::Index, maxOf(tie_, unary(Op::Neg, tie_))) - indexConstant(1);
    const auto outermost = std::ranges::find(hom_.dimensions, true, &Dimension::reduced);
    for (const Dimension& dimension : std::views::reverse(hom_.dimensions)) {
      if (!dimension.reduced)
        continue;
      values[dimension.index] = &dimension == &*outermost ? rest : rest % dimension.extent;
      rest = rest / dimension.extent;
    }
    Block block{result_.setTo(variable_)};
    for (std::size_t number = 0; number < contenders_.size(); ++number) {
      Block followers = substitute(substitute(contenders_[number].replay, loops_), values);
      if (contenders_.size() > 1)
        followers = {If{equal(which_, intConstant(Scalar::I32, static_cast<std::int64_t>(number))), followers}};
      append(block, std::move(followers));
    }
    return block;
  }

  Hom& hom_;
  const Substitution& loops_;
  Var variable_;
  const Results& results_;
  const Carried& result_;
  VarSet inBody_;
  Substitution recomputed_, kept_;
  std::vector<Var> captured_;
  std::vector<Contender> contenders_;
  bool tiesWithinPoint_ = false;
  Var tie_ = makeVar("tie", Scalar::I64), which_ = makeVar("which", Scalar::I32);
  Accumulator accumulator_;
};

} // namespace

const Carried::Win* winOf(const Stmt& stmt, const Results& results) {
  const auto* branch = stmt.as<If>();
  if (!branch || !branch->condition.as<Var>() || branch->then.empty() || !branch->then.front().as<Update>())
    return nullptr;
  const std::vector<Carried::Win>& wins = results.at(updateOf(stmt).result).wins;
  const auto found = std::ranges::find(wins, *branch->condition.as<Var>(), &Carried::Win::marker);
  return found == wins.end() ? nullptr : &*found;
}

VarSet followersIn(const Block& block, const Results& results, std::size_t level) {
  VarSet followers;
  forEachStmt(block, [&](const Stmt& stmt) {
    if (winOf(stmt, results) && results.at(updateOf(stmt).result).level <= level)
      followers.merge(assignedIn(stmt.as<If>()->then));
  });
  return followers;
}

void addFollowed(Hom& hom, const Var& variable, const Results& results, const Substitution& loops) {
  FollowedResult(hom, variable, results, loops).run();
}

} // namespace mdh::analysis
