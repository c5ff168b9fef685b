// The ways in which two homs that run one after the other become one. Each gives no hom where it does not apply or
// would lose, and otherwise adds what it rests on to the premises.
#pragma once

#include "frontend/fusion/alignment.h"

namespace mdh::fusion {

using Homs = std::vector<Hom>;

/// A map over a fold's results runs in its `finish`.
Homs joinIntoFinish(Hom earlier, Hom later, Premises& premises);
/// A map over a fold's start values runs in its `init`.
Homs joinIntoInit(Hom earlier, Hom later, Premises& premises);
/// Maps and folds over the same points share a body.
Homs joinBodies(Hom earlier, Hom later, Premises& premises);
/// A map is computed where the later hom loads its result. No other hom may touch that array.
Homs inlineProducer(Hom earlier, Hom later, Premises& premises);
/// Sums along the rows of a matrix and sums along its columns share a pass over blocks of rows.
Homs joinCrossingSums(Hom earlier, Hom later, Premises& premises);

/// Gives the results whose targets lie in these arrays a load in `init` and a store in `finish` instead.
bool spellOutTargets(Hom& hom, const Arrays& arrays, const Premises& premises);

} // namespace mdh::fusion
