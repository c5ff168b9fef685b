// Probabilistic record linkage: each field that agrees adds to the weight of a pair, and each other one takes from it.
#pragma once

enum { FIELDS = 8 };

typedef struct {
  int field[FIELDS]; // Codes of the name, the date of birth, and so on.
} Record;

typedef struct {
  float weight;
  int record, agreeing;
} Match;

// In quarters, so that no order of summation rounds.
static const float agreement[FIELDS] = {7.5f, 6.25f, 5, 4.75f, 3.5f, 2.25f, 1.5f, 1};
static const float disagreement[FIELDS] = {-2.5f, -2.25f, -2, -1.5f, -1.25f, -0.75f, -0.5f, -0.25f};
static const Match noMatch = {0, -1, 0};

static inline Match weigh(const Record* incoming, const Record* known, int record) {
  Match match = {0, record, 0};
  for (int f = 0; f < FIELDS; ++f) {
    int agrees = incoming->field[f] == known->field[f];
    match.weight += agrees ? agreement[f] : disagreement[f];
    match.agreeing += agrees;
  }
  return match;
}

static inline Match better(Match earlier, Match later) { return later.weight > earlier.weight ? later : earlier; }
