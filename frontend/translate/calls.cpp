// Calls of the user's functions, which are inlined.
#include "frontend/analysis/control_flow.h"
#include "frontend/translate/translator.h"

#include <clang/Basic/SourceManager.h>

namespace mdh::frontend {

using analysis::refuse;

Value Translator::inlineBody(const clang::CallExpr& expr, const clang::FunctionDecl& definition,
                             const Arguments& arguments) {
  const std::string name = definition.getNameAsString();
  if (std::ranges::find(activations_, &definition, &Activation::function) != activations_.end())
    refuse(Message::RecursiveCall, expr.getExprLoc(), {name});
  if (definition.isVariadic() || definition.getNumParams() != expr.getNumArgs())
    refuse(Message::UnsupportedCall, expr.getExprLoc(),
           {name, "its arguments vary in number; give it fixed parameters"});
  if (definition.isWeak())
    refuse(Message::UnsupportedCall, expr.getExprLoc(), {name, "it is weak and may be replaced; make it static"});

  Activation callee{.function = &definition, .end = ir::makeLabel(name)};
  for (unsigned position = 0; position < expr.getNumArgs(); ++position) {
    const clang::ParmVarDecl& parameter = *definition.getParamDecl(position);
    const clang::Expr* argument = expr.getArg(position);
    Value value = arguments(position);
    if (value.scalar)
      value.scalar = convert(value.scalar, parameter.getType(), argument->getExprLoc());
    const Place place = createLocal(parameter.getNameAsString(), parameter.getType(), argument, argument->getExprLoc(),
                                    factsOf(definition).keepsFirstValue(parameter));
    write(place, parameter.getType(), value);
    callee.locals[&parameter] = place.object;
  }
  const clang::QualType type = definition.getReturnType();
  if (!type->isVoidType())
    callee.result = createLocal(name, type, &expr, expr.getExprLoc());
  activations_.push_back(callee);
  for (const clang::ParmVarDecl* parameter : definition.parameters())
    bindRows(parameter->getType());
  ir::append(*out_, analysis::scoped(callee.end, collect([&] { statement(definition.getBody()); })));
  activations_.pop_back();
  return type->isVoidType() ? Value() : read(callee.result, type);
}

Value Translator::call(const clang::CallExpr& expr) {
  const clang::FunctionDecl* callee = expr.getDirectCallee();
  if (callee == nullptr)
    refuse(Message::UnsupportedCall, expr.getExprLoc(),
           {textOf(expr.getCallee()), "it goes through a pointer; call the function by name"});
  const clang::FunctionDecl* definition = nullptr;
  const bool hasBody = callee->hasBody(definition);
  if (!hasBody || context_.getSourceManager().isInSystemHeader(definition->getLocation())) {
    if (const std::optional<Value> result = libraryCall(expr))
      return *result;
  }
  if (!hasBody)
    refuse(Message::CallWithoutBody, expr.getExprLoc(), {callee->getNameAsString()});
  return inlinedCall(expr, *definition, [&](unsigned position) { return evaluate(expr.getArg(position)); });
}

Value Translator::inlinedCall(const clang::CallExpr& expr, const clang::FunctionDecl& definition,
                              const Arguments& arguments) {
  const bool isOutermost = activations_.size() == 1;
  try {
    return inlineBody(expr, definition, arguments);
  } catch (analysis::Refusal& refusal) {
    if (isOutermost && activations_.size() > 1) {
      refusal.diagnostics.push_back({Message::CalledFromNest, expr.getExprLoc(), {definition.getNameAsString()}});
      activations_.resize(1);
    }
    throw;
  }
}

} // namespace mdh::frontend
