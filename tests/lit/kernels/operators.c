// Right numbers do not show that a scan runs in lanes, or that only integers take atomics.
// RUN: mdhcc --emit=cpu -DSCAN %s | FileCheck %s --check-prefix=LANES
// RUN: mdhcc --emit=cuda -DSCAN %s | FileCheck %s --check-prefix=SHUFFLES
// RUN: mdhcc --emit=cpu -DOPERATOR %s | FileCheck %s --check-prefix=MEMBERS
// RUN: mdhcc --emit=cuda -DBIN=int %s | FileCheck %s --check-prefix=ATOMIC
// RUN: mdhcc --emit=cuda -DBIN=float %s | FileCheck %s --check-prefix=LISTED --implicit-check-not='mdh_atomic_add('

#ifdef SCAN
// LANES: variant "cpu_along_rows"
// LANES: mdh_load(floatv, x[
// LANES: mdh_lane(float, sum_from, lane) =
// LANES: mdh_stream(floatv, y[
// SHUFFLES: variant "cuda_group_per_result"
// SHUFFLES: mdh_shuffle_xor(float, sum_run
void scan(int n, const float* x, float* y) {
  float sum = 0;
#pragma mdh(scan(+) : sum)
  for (int i = 0; i < n; ++i)
    y[i] = sum += x[i];
}
#endif

#ifdef OPERATOR
typedef struct {
  float value;
  int at;
} Peak;
static Peak higher(Peak a, Peak b) { return b.value > a.value ? b : a; }

// MEMBERS: variant "cpu_along_rows"
// MEMBERS: floatv peak_value{{.*}}_run;
// MEMBERS-NEXT: intv peak_at{{.*}}_run;
Peak highest(int n, const float* x) {
  Peak peak = {0, -1};
#pragma mdh(higher : peak)
  for (int i = 0; i < n; ++i)
    peak = higher(peak, (Peak){x[i], i});
  return peak;
}
#endif

#ifdef BIN
// ATOMIC: mdh_atomic_add(&bins_local[
// LISTED: __shared__ float bins_pending[
void histogram(int n, const int* key, BIN* bins) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    bins[key[i]] += 1;
}
#endif
