#include "frontend/analysis/variables.h"

#include "ir/slice.h"

namespace mdh::analysis {
namespace {

bool surelyStores(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) { return stmt.as<Store>() != nullptr; });
}

/// Whether some iterations of the loop may store and others not.
bool controlVaries(const For& loop, const Block& body) {
  VarSet varying{loop.var};
  return anyStmt(body, [&](const Stmt& stmt) {
    const bool varies =
        std::ranges::any_of(expressionsOf(stmt), [&](const Expr& one) { return usesAny(one, varying); });
    if (varies && stmt.as<Let>() != nullptr)
      varying.insert(stmt.as<Let>()->var);
    return varies && !blocksOf(stmt).empty();
  });
}

/// Keeps only the last iteration of each loop in which that one overwrites all others.
Block lastIterations(const Block& block) {
  return replaceStmts(block, [](const Stmt& stmt) -> std::optional<Block> {
    const auto* loop = stmt.as<For>();
    if (loop == nullptr)
      return std::nullopt;
    Block body = lastIterations(loop->body);
    if (!surelyStores(body) && controlVaries(*loop, body))
      return Block{For{loop->var, loop->begin, loop->end, loop->step, std::move(body)}};
    body.insert(body.begin(), Let{loop->var, loop->end - indexConstant(1)});
    return Block{If{less(loop->begin, loop->end), std::move(body)}};
  });
}

/// Drops what a later store in the same block overwrites.
Block withoutOverwritten(const Block& block) {
  Block result;
  for (const Stmt& stmt : block) {
    if (stmt.as<Store>() != nullptr)
      std::erase_if(result, [](const Stmt& earlier) { return earlier.as<Let>() == nullptr; });
    result.push_back(mapParts(stmt, std::identity(), withoutOverwritten));
  }
  return result;
}

} // namespace

std::optional<Block> finalValueOnHost(const Block& program, const Var& variable, const Buffer& home) {
  const Block slice = withoutDeadCode(replaceStmts(program, [&](const Stmt& stmt) -> std::optional<Block> {
    if (const auto* assign = stmt.as<Assign>(); assign != nullptr && assign->var == variable)
      return Block{Store{home, {}, assign->value}};
    return isSharedStore(stmt) ? std::optional(Block()) : std::nullopt;
  }));
  const bool isSimple = !anyStmt(slice, [](const Stmt& stmt) {
    return stmt.as<Declare>() != nullptr || stmt.as<Scope>() != nullptr || stmt.as<Loop>() != nullptr;
  });
  if (!isSimple || !loadedIn(slice).empty())
    return std::nullopt;
  Substitution names;
  return instantiate(withoutDeadCode(lastIterations(withoutOverwritten(slice))), names);
}

Scalar storedTypeOf(Scalar type) {
  if (type == Scalar::Index)
    return Scalar::I64;
  return type == Scalar::Bool ? Scalar::U8 : type;
}

Element temporaryFor(const Var& variable, const Domain& domain) {
  BufferNode description{variable->name, storedTypeOf(variable->type.scalar), Memory::Temporary};
  Element element;
  for (const Dimension& dimension : domain.dimensions) {
    description.shape.push_back(dimension.extent);
    element.subscripts.emplace_back(dimension.index);
  }
  element.buffer = makeBuffer(std::move(description));
  return element;
}

Block demote(const Block& block, const Var& variable, const Element& element) {
  const Expr value = cast(variable->type.scalar, load(element.buffer, element.subscripts));
  const Block stored = replaceStmts(block, [&](const Stmt& stmt) {
    return std::visit(
        [&](const auto& statement) -> std::optional<Block> {
          if constexpr (requires { statement.var, statement.value; })
            if (statement.var == variable)
              return Block{
                  Store{element.buffer, element.subscripts, cast(element.buffer->element.scalar, statement.value)}};
          return std::nullopt;
        },
        stmt.kind);
  });
  return substitute(stored, {{variable, value}});
}

void declareIn(Block& block, const Var& variable) {
  const auto first = std::ranges::find_if(block, [&](const Stmt& stmt) { return mentions({stmt}, variable); });
  if (const auto* assign = first == block.end() ? nullptr : first->as<Assign>();
      assign != nullptr && assign->var == variable)
    *first = Declare{variable, assign->value};
  else
    block.insert(block.begin(), Declare{variable, zeroOf(variable->type.scalar)});
}

Block renamed(const Block& block, const Var& from, const Var& to) {
  return replaceStmts(substitute(block, {{from, to}}), [&](const Stmt& stmt) -> std::optional<Block> {
    if (const auto* declare = stmt.as<Declare>(); declare != nullptr && declare->var == from)
      return Block{Declare{to, declare->value}};
    return std::nullopt;
  });
}

} // namespace mdh::analysis
