// Updates that combine tuples with an `ir::Operator`.
#pragma once

#include "frontend/analysis/updates.h"

namespace mdh::analysis {

/// Takes the operator out of a marked update. Refuses one that a slot names and that is no function of its operands.
std::optional<UpdateForm> matchMarkedUpdate(const Program& program, const Stmt& stmt, const IndexForms& forms);
/// The same code without the marks, for updates that no loop carries.
Block withoutMarks(const Program& program, const Block& block);

/// `if (e < x) { x = e; at = i; }` as an operator on (x, at). Only for scans and scatters, which have no one place
/// after the loop at which the winner's followers could run. None for other updates, or if the followers do more than
/// assign.
std::optional<UpdateForm> withFollowersAsMembers(const Program& program, const UpdateForm& update,
                                                 const IndexForms& forms);

/// The update of a half's bits by a float, as an operator on bits, which rounds at each step as the program does.
UpdateForm onBitsOfHalves(const UpdateForm& update, ir::HalfFormat format);

} // namespace mdh::analysis
