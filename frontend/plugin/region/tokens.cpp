#include "frontend/plugin/region/tokens.h"

#include "ir/support.h"

#include <clang/AST/StmtOpenMP.h>
#include <clang/Lex/Preprocessor.h>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;

/// The statement with which this one ends, or null.
const clang::Stmt* tailOf(const clang::Stmt& stmt) {
  if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt))
    return branch->getElse() != nullptr ? branch->getElse() : branch->getThen();
  if (const auto* directive = dyn_cast<clang::OMPExecutableDirective>(&stmt))
    return directive->isStandaloneDirective() ? nullptr : directive->getRawStmt();
  if (!llvm::isa<clang::ForStmt, clang::WhileStmt, clang::SwitchStmt, clang::SwitchCase, clang::LabelStmt,
                 clang::AttributedStmt>(stmt))
    return nullptr;
  const clang::Stmt* last = nullptr;
  for (const clang::Stmt* child : stmt.children())
    last = child;
  return last;
}

void appendText(Pieces& pieces, const std::string& text, bool isAdjacent = false) {
  if (text.empty())
    return;
  if (pieces.empty() || !std::holds_alternative<std::string>(pieces.back()))
    pieces.emplace_back(text);
  else
    appendSpaced(std::get<std::string>(pieces.back()), text, isAdjacent);
}

void append(Pieces& pieces, const Pieces& more) {
  for (const Piece& piece : more)
    if (const auto* text = std::get_if<std::string>(&piece))
      appendText(pieces, *text);
    else
      pieces.push_back(piece);
}

} // namespace

Tokens::Tokens(const clang::Preprocessor& preprocessor, std::vector<clang::Token> tokens)
    : preprocessor_(preprocessor), tokens_(std::move(tokens)) {
  for (std::size_t position = 0; position < tokens_.size(); ++position)
    if (tokens_[position].getLocation().isValid())
      positions_.try_emplace(tokens_[position].getLocation(), position);
}

std::size_t Tokens::at(clang::SourceLocation location) const {
  const auto found = positions_.find(location);
  MDH_CHECK(found != positions_.end(), "no token at ", location.printToString(preprocessor_.getSourceManager()));
  return found->second;
}

Stretch Tokens::of(const clang::Stmt& stmt, bool isWhole) const {
  const clang::Stmt* head = &stmt;
  while (const auto* attributed = dyn_cast<clang::AttributedStmt>(head))
    head = attributed->getSubStmt();
  const clang::Stmt* tail = &stmt;
  while (const clang::Stmt* next = tailOf(*tail))
    tail = next;
  const bool lacksSemicolon =
      !llvm::isa<clang::CompoundStmt, clang::NullStmt, clang::DeclStmt, clang::OMPExecutableDirective>(tail);
  return {at(head->getBeginLoc()), at(tail->getEndLoc()) + (isWhole && lacksSemicolon ? 1 : 0)};
}

std::size_t Tokens::closerOf(std::size_t parenthesis) const {
  std::size_t position = parenthesis;
  for (int depth = 1; depth > 0;) {
    const clang::Token& token = tokens_.at(++position);
    depth += (token.is(clang::tok::l_paren) ? 1 : 0) - (token.is(clang::tok::r_paren) ? 1 : 0);
  }
  return position;
}

bool Tokens::touchesPrevious(std::size_t position) const {
  const clang::Token &previous = tokens_[position - 1], &token = tokens_[position];
  return !previous.isAnnotation() && previous.getLocation().isFileID() &&
         previous.getLocation().getLocWithOffset(static_cast<int>(previous.getLength())) == token.getLocation();
}

std::string Tokens::spellingOf(Stretch stretch) const {
  std::string text;
  for (std::size_t position = stretch.first; position <= stretch.last; ++position)
    if (!tokens_[position].isAnnotation())
      appendSpaced(text, preprocessor_.getSpelling(tokens_[position]),
                   position > stretch.first && touchesPrevious(position));
  return text;
}

std::optional<clang::SourceLocation> Tokens::findLostPragma(Stretch stretch) const {
  using namespace clang::tok;
  for (std::size_t position = stretch.first; position <= stretch.last; ++position)
    if (const clang::Token& token = tokens_[position];
        token.isAnnotation() &&
        !token.isOneOf(annot_pragma_openmp, annot_pragma_openmp_end, annot_pragma_loop_hint, annot_pragma_unused))
      return token.getLocation();
  return std::nullopt;
}

Tokens::LaterPragmas Tokens::pragmasAfter(std::size_t position) const {
  using namespace clang::tok;
  LaterPragmas later;
  int depth = 0;
  for (const clang::Token& token : llvm::drop_begin(tokens_, position + 1)) {
    depth += (token.is(l_brace) ? 1 : 0) - (token.is(r_brace) ? 1 : 0);
    later.changePacking |= token.isOneOf(annot_pragma_pack, annot_pragma_align, annot_pragma_msstruct);
    later.changeArithmetic |=
        depth == 0 && token.isOneOf(annot_pragma_fp_contract, annot_pragma_fp, annot_pragma_fenv_access,
                                    annot_pragma_fenv_round, annot_pragma_float_control, annot_pragma_cx_limited_range);
  }
  return later;
}

std::optional<clang::SourceLocation> Tokens::findClangsOwn(Stretch stretch) const {
  for (std::size_t position = stretch.first; position <= stretch.last; ++position) {
    const clang::Token& token = tokens_[position];
    if (token.isAnnotation() || token.getIdentifierInfo() == nullptr || token.getLocation().isFileID())
      continue;
    for (const char* start : {"__c11_", "__tg_", "__builtin_ia32_", "__builtin_shufflevector", "__builtin_neon_"})
      if (token.getIdentifierInfo()->getName().starts_with(start))
        return token.getLocation();
  }
  return std::nullopt;
}

void Edits::wrap(Stretch stretch, Pieces before, const std::string& after) {
  Pieces& inner = edits_[stretch.first].before;
  append(before, inner);
  inner = std::move(before);
  edits_[stretch.last].after += after;
}

void Edits::replace(Stretch stretch, const Pieces& pieces) {
  for (std::size_t position = stretch.first; position <= stretch.last; ++position)
    edits_[position].instead = position == stretch.first ? pieces : Pieces();
}

Code Edits::apply(const Tokens& tokens, Stretch stretch) const {
  const clang::SourceManager& sources = tokens.preprocessor().getSourceManager();
  const Edit none;
  Code code;
  for (std::size_t position = stretch.first; position <= stretch.last; ++position) {
    const clang::PresumedLoc place = sources.getPresumedLoc(tokens[position].getLocation());
    if (code.empty() || code.back().number != place.getLine() || code.back().file != place.getFilename())
      code.push_back({place.getFilename(), place.getLine(), place.getColumn()});
    Pieces& pieces = code.back().pieces;
    const auto editAt = [&](std::size_t at) -> const Edit& { return edits_.contains(at) ? edits_.at(at) : none; };
    append(pieces, editAt(position).before);
    if (const std::optional<Pieces>& instead = editAt(position).instead) {
      append(pieces, *instead);
    } else if (tokens[position].is(clang::tok::annot_pragma_openmp)) {
      const std::size_t first = position;
      while (tokens[position].isNot(clang::tok::annot_pragma_openmp_end))
        ++position;
      appendText(pieces, "_Pragma(\"omp " + clang::Lexer::Stringify(tokens.spellingOf({first, position})) + "\")");
    } else if (tokens[position].is(clang::tok::annot_pragma_unused)) {
      ++position; // The variable's name.
    } else {
      const bool isAdjacent = position > stretch.first && tokens.touchesPrevious(position) &&
                              editAt(position).before.empty() && !editAt(position - 1).instead;
      appendText(pieces, tokens.spellingOf({position, position}), isAdjacent);
    }
    appendText(pieces, editAt(position).after);
  }
  return code;
}

} // namespace mdh::frontend
