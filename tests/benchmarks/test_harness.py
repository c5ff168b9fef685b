"""The harness must refuse what is wrong, and do its sums right. Nothing here is timed."""

import json
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import any_size
import chart
import many_steps
import report
import results
import scaling
import tiny
import tuning
from comparisons import group_means
from measure import Measurement, Series, check_trace, pick_finalists
from model import BenchmarkError, Entry, Goal, Group, Row, Toolchain
from programs import Sample, Workshop
from roofline import Roofs
from rows_no_library import MIN_PLUS
from rows_operators import HISTOGRAM
from rows_products import GEMM, GEMV
from rows_tensors import convolution_row
from toolchains import GCC, POLLY

ROOFS = Roofs(flops=200e9, bandwidth=10e9)
UNOPTIMISED = Toolchain("gcc", "gcc", ())


def series(name: str, *seconds: float) -> Series:
    return Series(name, [Sample(first=9, best=best) for best in seconds])


def trace(device: str, fallback: str | None = None) -> str:
    return json.dumps({"nests": ["gemm.c:4"], "device": device, "fallback": fallback, "kernels": ["gemm"]}) + "\n"


class Checking(unittest.TestCase):
    def workshop(self) -> Workshop:
        """Each has its own programs, and all share the objects."""
        return Workshop(Path(tempfile.mkdtemp(dir=self.cache)), self.cache)

    @classmethod
    def setUpClass(cls) -> None:
        cls.cache = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def test_only_the_right_result_passes(self) -> None:
        row = Row("small", GEMM, (5, 7, 11))
        right = GEMM.entry(UNOPTIMISED)
        for call, passes in [
            (right.call, True),
            ("gemm(M - 1, N, K, A, B, C)", False),
            (f'{right.call}, ((float*)C)[3] = __builtin_nanf("")', False),
        ]:
            with self.subTest(call):
                workshop, entry = self.workshop(), replace(right, call=call)
                if passes:
                    self.assertIsNotNone(workshop.run(row, entry, 0))
                else:
                    self.assertRaisesRegex(BenchmarkError, "wrong result: .* of C", workshop.run, row, entry, 0)

    def test_integers_are_exact_and_memory_is_seen(self) -> None:
        row = Row("small", HISTOGRAM, (1000, 7))
        right = HISTOGRAM.entry(UNOPTIMISED)
        wasteful = f'{right.call}, fread(malloc(1 << 24), 1, 1 << 24, fopen("/dev/zero", "r"))'
        sample = self.workshop().run(row, replace(right, call=wasteful), 0)
        self.assertAlmostEqual(sample.extra_bytes if sample else 0, 1 << 24, delta=1 << 21)
        workshop, short = self.workshop(), replace(right, call="histogram(N - 1, B, key, count)")
        self.assertRaisesRegex(BenchmarkError, "of count", workshop.run, row, short, 0)

        # One of the seven bins is wrong.
        few, enough = (replace(row, operation=replace(HISTOGRAM, outliers=share)) for share in (0.14, 0.15))
        self.assertRaisesRegex(BenchmarkError, "of count", workshop.run, few, short, 0)
        self.assertIsNotNone(workshop.run(enough, short, 0))

    def test_a_sweep_checks_every_size(self) -> None:
        right = GEMM.entry(UNOPTIMISED)
        faults = "M == 2 ? decline() : 0, ((float*)C)[M == 4 ? M * N : N] += (M == 3 || M == 4) + 0.25 * (M == 5)"
        workshop, entry = self.workshop(), replace(right, call=f"{right.call}, {faults}")
        served = any_size.sweep(workshop, GEMM, entry, [(1, 1, 1), (2, 9, 9), (7, 90, 2048)], 0)
        self.assertEqual(list(served), [(1, 1, 1), (7, 90, 2048)])
        for rows, message in [(3, "row 1, for the sizes 3,9,9"), (4, "past the end"), (5, "row 1")]:
            with self.assertRaisesRegex(BenchmarkError, message):
                any_size.sweep(workshop, GEMM, entry, [(6, 6, 6), (rows, 9, 9)], 0)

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

    def test_the_lower_roof_applies(self) -> None:
        self.assertEqual(ROOFS.bound(self.row), (0.01, "FMA"))
        self.assertEqual(ROOFS.bound(replace(self.row, operation=MIN_PLUS)), (0.02, "FMA"))
        self.assertEqual(ROOFS.bound(Row("row", GEMM, (1, 1000, 1000))), (4 * 1002000 / 10e9, "10 GB/s"))

    def test_extra_memory_has_the_higher_of_two_limits(self) -> None:
        ours = Series("our cpu", [Sample(1, 1, 1 << 20), Sample(1, 1, 20 << 20)])
        for keys, cells in [(1 << 20, "< 16.0 MiB | **no** |"), (1 << 26, "< 25.6 MiB | yes |")]:
            row = Row("row", HISTOGRAM, (keys, 1))
            group = Group("Group", (row,), each=1, limits_memory=True)
            measurement = Measurement(group, row, {}, {self.gcc: series("gcc", 1)}, {"cpu": ours}, ROOFS)
            self.assertIn(f"| 20.0 MiB | 0.0 MiB | {cells}", report.memory_lines([measurement])[-1])

    def test_a_slow_peer_stays_only_for_a_goal_that_names_it(self) -> None:
        survey = {self.gcc: 2.0, self.polly: 1.0}
        self.assertEqual(pick_finalists(self.row, survey, 3), [self.polly, self.gcc])
        self.assertEqual(pick_finalists(replace(self.row, goals=()), survey, 3), [self.polly])

    def test_each_goal_meets_its_own_peer(self) -> None:
        group = Group("Group", (self.row,), each=0.9, mean=2)
        peers = {self.gcc: series("gcc", 0.05), self.polly: series("Polly", 0.02)}
        devices = {"cpu": series("our cpu", 0.02), "opencl": series("our opencl", 0.04)}
        measurement = Measurement(group, self.row, {}, peers, devices, ROOFS)
        self.assertEqual(
            report.row_lines(measurement),
            [
                "| row | cpu | 20 ms | 100.0 GFLOP/s | 50% of FMA | 9 s | Polly | 100.0 GFLOP/s | 1.00 | ≥ 0.9 | yes |",
                "| row | cpu | 20 ms | 100.0 GFLOP/s | 50% of FMA | 9 s | gcc | 40.0 GFLOP/s | 2.50 | ≥ 3 | **no** |",
                "| row | opencl | 40 ms | 50.0 GFLOP/s |  | 9 s | Polly | 100.0 GFLOP/s | 0.50 |  |  |",
                "| row | opencl | 40 ms | 50.0 GFLOP/s |  | 9 s | our cpu | 100.0 GFLOP/s | 0.50 | ≥ 0.8 | **no** |",
            ],
        )
        self.assertEqual(report.compact_cells(measurement)[4:], ["Polly", "1.00", "0.9", "**0.50**"])
        self.assertEqual(group_means([measurement]), [(group, 1.0, 2)])
        self.assertEqual(group_means([replace(measurement, group=replace(group, rows=(self.row,) * 2))]), [])


class Parts(unittest.TestCase):
    def test_sizes_are_log_uniform_and_repeatable(self) -> None:
        sizes = any_size.draw_sizes(GEMM, 1000)
        self.assertEqual(any_size.draw_sizes(GEMM, 10), sizes[:10])
        extents = sorted(extent for each in sizes for extent in each)
        self.assertEqual(extents[0], 1)
        self.assertAlmostEqual(extents[1500], 2048**0.5, delta=6)
        self.assertIn(extents[-1], range(2000, 2049))

    def test_a_size_passes_by_ratio_or_by_slack(self) -> None:
        by_ratio, by_slack = any_size.Duel((9,), "peer", [1], [0.95]), any_size.Duel((1,), "peer", [2e-7], [1e-7])
        missed = any_size.Duel((2, 3), "peer", [4e-7], [2e-7])
        duels = [by_ratio] * 18 + [by_slack, missed]
        self.assertEqual(any_size.summary("row", duels)[-3:], ["95.0%", "≥ 95%", "yes"])
        self.assertEqual(any_size.deciding_ratio(duels), 0.9)
        self.assertEqual(any_size.worst("row", duels), [["row 2x3", "400 ns", "peer", "200 ns", "0.50"]])
        self.assertEqual(any_size.summary("row", duels[1:])[-1], "**no**")
        self.assertEqual(any_size.deciding_ratio(duels[1:]), 0.5)

    def test_scaling_is_per_operation(self) -> None:
        steps = [scaling.Step(100, 1 << 20, 0, [1]), scaling.Step(1000, 10 << 20, 1 << 20, [14])]
        self.assertIn("| 1 s → 14 s | 1.40 | ≤ 1.3 | **no** |", scaling.growth_lines({"row": steps})[-1])

    def test_a_region_may_not_grow_with_its_steps(self) -> None:
        loops = [many_steps.TimeLoop("cpu", 64, 9 << 20, late << 20, 1e-7, 2e-7) for late in (10, 11)]
        steady, growing = many_steps.lines({"row": loops})[-2:]
        self.assertIn("| 9.0 MiB → 10.0 MiB | grows < 2.0 MiB | yes | 100 ns | 200 ns |", steady)
        self.assertIn("| **no** |", growing)


class Files(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    @staticmethod
    def found(load: str, seconds: dict[str, float]) -> results.Results:
        peers = {Entry(GCC, "simd", "", ""): series("gcc simd", 1)}
        rows = {
            name: Measurement(*results.ROWS[name], {}, peers, {"cpu": series("our cpu", time)}, ROOFS)
            for name, time in seconds.items()
        }
        return results.Results({"Load": load, "gcc": "12"}, rows, {"tiny-call": [tiny.Cost("sums", [9e-8], [1e-8])]})

    def test_a_later_file_replaces_rows(self) -> None:
        paths = [self.folder / "first.json", self.folder / "second.json"]
        results.save(self.found("1", {"min-plus-1024": 2, "gemm-2048": 2}), paths[0])
        results.save(self.found("2", {"min-plus-1024": 0.25}), paths[1])
        expected = self.found("1 / 2", {"gemm-2048": 2, "min-plus-1024": 0.25})
        self.assertEqual(report.full_lines(results.load(paths)), report.full_lines(expected))

    def test_other_files_are_refused(self) -> None:
        path = self.folder / "other.json"
        results.save(self.found("1", {"gemm-2048": 2}), path)
        for content in ("", "[]", path.read_text().replace(" 2048", " 2000")):
            path.write_text(content)
            self.assertRaisesRegex(BenchmarkError, "other.json is not what --json writes", results.load, [path])

    def test_the_chart_shows_wins_and_losses(self) -> None:
        drawing = chart.draw(chart.bars_of(self.found("1", {"gemm-2048": 2, "min-plus-1024": 0.25})))
        *_, loss, win = ElementTree.fromstring(drawing).iterfind("{*}rect")
        self.assertEqual((loss.get("class"), win.get("class")), ("missed", "met"))
        self.assertAlmostEqual(float(win.attrib["width"]), 2 * float(loss.attrib["width"]), delta=0.2)
        self.assertAlmostEqual(float(loss.attrib["x"]) + float(loss.attrib["width"]), float(win.attrib["x"]), delta=0.2)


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
