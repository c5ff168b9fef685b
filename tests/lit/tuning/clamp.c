// Clang 19 loses the lower bound of this clamp if the minimum is a static function, and one scalar thread shows it.
// RUN: rm -rf %t && mkdir %t && cd %t && export MDH_DEVICE=cpu MDH_ISA=baseline
// RUN: mdhcc --kernel-opt=0 %s -o app
// RUN: mdh-tune --start plain --trials 1 -o app.json -- ./app
// RUN: grep '"outcome":"measured"' app.json.log
static int clamp(int low, int high, int value) { return value < low ? low : value > high ? high : value; }

int main(int words, char** unused) {
  int values[45], sum = 0, n = 44 + words;
  for (int i = 0; i < 45; ++i) values[i] = i * 37 % 199 - 99;
#pragma mdh (+:sum)
  for (int i = 0; i < n; ++i) sum += clamp(-20, 30, values[i]);
  return sum == 0;
}
