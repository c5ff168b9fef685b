#include "ir/stmt.h"

#include <iterator>

namespace mdh::ir {

Label makeLabel(std::string name) { return std::make_shared<const LabelNode>(LabelNode{std::move(name)}); }

Stmt::Stmt(const Stmt& other) = default;
Stmt::Stmt(Stmt&& other) noexcept = default;
Stmt& Stmt::operator=(const Stmt& other) = default;
Stmt& Stmt::operator=(Stmt&& other) noexcept = default;
Stmt::~Stmt() = default;

void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

} // namespace mdh::ir
