// Probabilistic record linkage: for each new record, the likeliest match in a register. The operator is a function on a
// struct. It has no neutral element, and it does not commute, since the earlier record wins a tie.
//
//   mdhcc -O2 record_linkage.c -o record_linkage && ./record_linkage
#include <stdio.h>
#include <stdlib.h>

enum { FIELDS = 6, KNOWN = 20000, NEW = 1000 };

typedef struct {
  int field[FIELDS]; // Codes of the surname, the first name, the day, month and year of birth, and the town.
} Record;

typedef struct {
  float weight;
  int record;
} Match;

// After Fellegi and Sunter: a field that agrees counts for more the more values it has.
static const int values[FIELDS] = {5000, 800, 28, 12, 90, 300};
static const float agreeing[FIELDS] = {12.25F, 9.5F, 4.75F, 3.5F, 6.5F, 8.25F};
static const float differing[FIELDS] = {-3.25F, -3.25F, -3, -3, -3.25F, -2};
static const float threshold = 20;

static float weightOf(const Record* one, const Record* other) {
  float weight = 0;
  for (int f = 0; f < FIELDS; ++f)
    weight += one->field[f] == other->field[f] ? agreeing[f] : differing[f];
  return weight;
}

static Match likelier(Match earlier, Match later) { return later.weight > earlier.weight ? later : earlier; }

static void linkRecords(int count, const Record* incoming, int registered, const Record* known, Match* matches) {
  // The records are independent of each other, and `likelier` combines the candidates of each.
#pragma mdh ( , likelier:best )
  for (int i = 0; i < count; ++i) {
    Match best = {threshold, -1};
    for (int j = 0; j < registered; ++j)
      best = likelier(best, (Match){weightOf(&incoming[i], &known[j]), j});
    matches[i] = best;
  }
}

static Record known[KNOWN], incoming[NEW];
static Match matches[NEW];
static int origins[NEW];

static Record randomRecord(void) {
  Record record;
  for (int f = 0; f < FIELDS; ++f)
    record.field[f] = (int)(lrand48() % values[f]);
  return record;
}

int main(void) {
  for (int j = 0; j < KNOWN; ++j)
    known[j] = randomRecord();
  // Every second new record is a known one with one mistake.
  for (int i = 0; i < NEW; ++i) {
    origins[i] = i % 2 == 0 ? (int)(lrand48() % KNOWN) : -1;
    incoming[i] = origins[i] < 0 ? randomRecord() : known[origins[i]];
    incoming[i].field[lrand48() % FIELDS] ^= 1;
  }

  linkRecords(NEW, incoming, KNOWN, known, matches);

  int right = 0;
  for (int i = 0; i < NEW; ++i)
    right += matches[i].record == origins[i];
  printf("%d of %d records were linked to their origin, or rightly to none.\n", right, NEW);
  return right < NEW * 99 / 100;
}
