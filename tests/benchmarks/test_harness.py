"""The harness must refuse what is wrong, and do its sums right. Nothing here is timed."""

import json
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

import report
import tuning
from measure import Measurement, Series, check_trace, pick_finalists
from model import BenchmarkError, Entry, Goal, Group, Row, Toolchain
from programs import Sample, Workshop
from rows_operators import HISTOGRAM
from rows_products import GEMM, GEMV
from rows_tensors import convolution_row
from toolchains import GCC, POLLY


def series(name: str, *seconds: float) -> Series:
    return Series(name, [Sample(first=9, best=best) for best in seconds])


def trace(device: str, fallback: str | None = None) -> str:
    return json.dumps({"device": device, "fallback": fallback, "kernels": ["gemm"]}) + "\n"


class Checking(unittest.TestCase):
    def test_only_the_right_result_passes(self) -> None:
        row = Row("small", GEMM, (5, 7, 11))
        right = GEMM.entry(Toolchain("gcc", "gcc", ()))
        for call, passes in [
            (right.call, True),
            ("gemm(M - 1, N, K, A, B, C)", False),
            (f'{right.call}, ((float*)C)[3] = __builtin_nanf("")', False),
        ]:
            with self.subTest(call), tempfile.TemporaryDirectory() as folder:
                workshop, entry = Workshop(Path(folder), Path(folder)), replace(right, call=call)
                if passes:
                    self.assertIsNotNone(workshop.run(row, entry, 0))
                else:
                    self.assertRaisesRegex(BenchmarkError, "wrong result: .* of C", workshop.run, row, entry, 0)

    def test_integers_are_exact_and_memory_is_seen(self) -> None:
        row = Row("small", HISTOGRAM, (1000, 7))
        right = HISTOGRAM.entry(Toolchain("gcc", "gcc", ()))
        wasteful = f'{right.call}, fread(malloc(1 << 24), 1, 1 << 24, fopen("/dev/zero", "r"))'
        with tempfile.TemporaryDirectory() as folder:
            sample = Workshop(Path(folder), Path(folder)).run(row, replace(right, call=wasteful), 0)
            self.assertAlmostEqual(sample.extra_bytes if sample else 0, 1 << 24, delta=1 << 21)
        with tempfile.TemporaryDirectory() as folder:
            short = replace(right, call="histogram(N - 1, B, key, count)")
            self.assertRaisesRegex(BenchmarkError, "of count", Workshop(Path(folder), Path(folder)).run, row, short, 0)

    def test_trace_must_name_the_device(self) -> None:
        self.assertEqual(check_trace(trace("opencl:1"), "opencl"), ["gemm"])
        for text, message in [("", "empty"), (trace("cpu"), "ran on cpu"), (trace("opencl:0", "overlap"), "overlap")]:
            self.assertRaisesRegex(BenchmarkError, message, check_trace, text, "opencl")
        self.assertRaises(BenchmarkError, check_trace, trace("opencl:0"), "opencl:1")


class Reporting(unittest.TestCase):
    gcc, polly = Entry(GCC, "", "", ""), Entry(POLLY, "", "", "")
    row = Row("row", GEMM, (1000, 1000, 1000), (Goal("cpu", 3, ("gcc",)),))

    def test_ratio_is_the_median_of_the_pairs(self) -> None:
        self.assertEqual(series("ours", 1, 2, 4).ratio_to(series("peer", 3, 1, 8)), 2)

    def test_work(self) -> None:
        self.assertEqual(self.row.work(), (2e9, "GFLOP/s"))
        self.assertEqual(Row("row", GEMV, (10, 20)).work(), (4 * (200 + 20 + 10), "GB/s"))
        strided = convolution_row(16, side=230, channels=3, filters=64, window=7, stride=2)
        self.assertEqual(strided.work(), (2 * 16 * 112 * 112 * 64 * 7 * 7 * 3, "GFLOP/s"))

    def test_extra_memory_has_the_higher_of_two_limits(self) -> None:
        ours = Series("our cpu", [Sample(1, 1, 1 << 20), Sample(1, 1, 20 << 20)])
        for keys, cells in [(1 << 20, "< 16.0 MiB | **no** |"), (1 << 26, "< 25.6 MiB | yes |")]:
            row = Row("row", HISTOGRAM, (keys, 1))
            group = Group("Group", (row,), each=1, limits_memory=True)
            measurement = Measurement(group, row, {}, {self.gcc: series("gcc", 1)}, {"cpu": ours})
            self.assertIn(f"| 20.0 MiB | 0.0 MiB | {cells}", report.memory_lines([measurement])[-1])

    def test_a_slow_peer_stays_only_for_a_goal_that_names_it(self) -> None:
        survey = {self.gcc: 2.0, self.polly: 1.0}
        self.assertEqual(pick_finalists(self.row, survey, 3), [self.polly, self.gcc])
        self.assertEqual(pick_finalists(replace(self.row, goals=()), survey, 3), [self.polly])

    def test_each_goal_meets_its_own_peer(self) -> None:
        group = Group("Group", (self.row,), each=0.9, mean=2)
        peers = {self.gcc: series("gcc", 0.05), self.polly: series("Polly", 0.02)}
        devices = {"cpu": series("our cpu", 0.02), "opencl": series("our opencl", 0.04)}
        measurement = Measurement(group, self.row, {}, peers, devices)
        self.assertEqual(
            report.row_lines(measurement),
            [
                "| row | cpu | 20 ms | 100.0 GFLOP/s | 9 s | Polly | 100.0 GFLOP/s | 1.00 | ≥ 0.9 | yes |",
                "| row | cpu | 20 ms | 100.0 GFLOP/s | 9 s | gcc | 40.0 GFLOP/s | 2.50 | ≥ 3 | **no** |",
                "| row | opencl | 40 ms | 50.0 GFLOP/s | 9 s | Polly | 100.0 GFLOP/s | 0.50 |  |  |",
                "| row | opencl | 40 ms | 50.0 GFLOP/s | 9 s | our cpu | 100.0 GFLOP/s | 0.50 | ≥ 0.8 | **no** |",
            ],
        )
        self.assertEqual(report.group_means([measurement]), [(group, 1.0, 2)])
        self.assertEqual(report.group_means([replace(measurement, group=replace(group, rows=(self.row,) * 2))]), [])


class Tuning(unittest.TestCase):
    # The untuned program differs from itself by 10% in either direction, and once by half.
    outcome = tuning.Outcome(
        Row("row", GEMM, (1, 1, 1)),
        "cpu",
        untuned=series("untuned", 9, 10, 10),
        untuned_again=series("untuned again", 10, 9, 20),
        tuned=series("tuned", 4.5, 5, 5),
        from_plain=series("from plain", 18, 20, 20),
        peer=series("peer", 3, 3, 3),
        tuned_kernels=["pack", "gemm_tuned"],
        from_plain_kernels=["gemm_tuned"],
    )

    def test_line(self) -> None:
        self.assertEqual(
            tuning.outcome_line(self.outcome),
            "| row | cpu | 10 s | 5 s | 2.00 | 10.0% | 0.50 | peer | 3 s | yes | **no** |",
        )
        self.assertIn("| 5 s (default won) |", tuning.outcome_line(replace(self.outcome, tuned_kernels=["gemm"])))

    def test_tuned_may_be_slower_only_by_the_noise(self) -> None:
        self.assertTrue(replace(self.outcome, tuned=series("tuned", 11, 11, 11)).is_no_slower)
        self.assertFalse(replace(self.outcome, tuned=series("tuned", 11.2, 11.2, 11.2)).is_no_slower)
        quiet = replace(self.outcome, untuned_again=self.outcome.untuned)
        self.assertFalse(replace(quiet, tuned=series("tuned", 11, 11, 11)).is_no_slower)

    def test_the_plain_start_gets_no_allowance_for_noise(self) -> None:
        self.assertTrue(replace(self.outcome, from_plain=series("plain", 11, 11, 11)).recovers_from_plain)
        self.assertFalse(replace(self.outcome, from_plain=series("plain", 11.2, 11.2, 11.2)).recovers_from_plain)

    def test_the_plain_start_must_run_a_tuned_kernel(self) -> None:
        tuning.require_tuned(["pack", "gemm_tuned"])
        self.assertRaisesRegex(BenchmarkError, "no tuned kernel, only gemm", tuning.require_tuned, ["gemm"])


if __name__ == "__main__":
    unittest.main()
