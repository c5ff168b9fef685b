// The looks of the HTML report, in light and dark.
#pragma once

#include <string_view>

namespace mdh::tuner {

inline constexpr std::string_view styleSheet = R"css(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2129; --faint: #5b6573; --rule: #e2e5ea;
  --chip: #eef1f5; --link: #1c5fc4; --good: #11773d; --bad: #c9302c; --dot: #6f7f95; }
@media (prefers-color-scheme: dark) {
  :root { --page: #111418; --card: #1a1f26; --ink: #e4e8ee; --faint: #9aa5b4; --rule: #2d343e;
    --chip: #272e38; --link: #7db1ff; --good: #5cd08a; --bad: #ff7b72; --dot: #8c9cb3; }
}
.c0 { color: #7c8796; } .c1 { color: #2f80ed; } .c2 { color: #e8890c; } .c3 { color: #14a877; }
.c4 { color: #b160e0; } .c5 { color: #17aec9; } .c6 { color: #e0609e; }

* { box-sizing: border-box; }
body { max-width: 74rem; margin: 0 auto; padding: 2rem 1.25rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 0; font-size: 1.2rem; }
h3 { margin: 1.25rem 0 .4rem; font-size: .95rem; }
h2, p, summary, code { overflow-wrap: anywhere; }
p { margin: .2rem 0; color: var(--faint); }
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
sup { line-height: 0; }
strong { color: var(--good); }
section { margin-top: 1.25rem; padding: 1.1rem 1.25rem; background: var(--card); border: 1px solid var(--rule);
  border-radius: 10px; }
section header { display: flex; flex-wrap: wrap; gap: 0 1.5rem; justify-content: space-between; align-items: baseline; }
code { font: 12.5px/1.5 ui-monospace, monospace; }
.settings { display: flex; flex-wrap: wrap; gap: .3rem; }
.settings code { padding: .1rem .4rem; background: var(--chip); border-radius: 4px; }
.halves { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 22rem), 1fr)); gap: 0 2.5rem; }

.scrolls { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th, td { padding: .35rem .55rem; text-align: left; vertical-align: top; }
th { color: var(--faint); font-weight: 500; white-space: nowrap; }
td { border-top: 1px solid var(--rule); }
tr > :first-child { padding-left: 0; }
tr > :last-child { padding-right: 0; }
.techniques { white-space: nowrap; }
.number { text-align: right; white-space: nowrap; }
.overview td:not(.number) { max-width: 16rem; overflow-wrap: break-word; }
details { padding: .3rem 0; border-top: 1px solid var(--rule); font-size: 14px; }
summary { cursor: pointer; }
summary b { color: var(--bad); font-weight: 600; }
details p { margin-left: 1rem; }

figure { margin: 1rem 0 0; color: var(--faint); font-size: 12px; --left: calc(var(--labels) + 14px); }
.x-title { margin-left: var(--left); text-align: center; }
.plot { display: block; width: calc(100% - var(--left) - 12px); height: clamp(200px, 32vw, 300px);
  margin: 20px 0 26px var(--left); overflow: visible; }
.plot.bare { height: 60px; }
.plot text { fill: currentColor; }
.plot .x { text-anchor: middle; }
.plot .y { text-anchor: end; dominant-baseline: central; }
.plot .grid { stroke: var(--rule); shape-rendering: crispEdges; }
.plot .base { stroke: var(--faint); shape-rendering: crispEdges; }
.plot .default { stroke: var(--faint); stroke-width: 1.5; stroke-dasharray: 6 4; }
.plot .best { fill: none; stroke: var(--ink); stroke-width: 2; vector-effect: non-scaling-stroke; }
.plot .best, .plot .default { pointer-events: none; }
.plot .failure { stroke: var(--bad); stroke-width: 2; }
.plot .record { fill: currentColor; stroke: var(--card); stroke-width: 1.5; }
.trials circle { fill: var(--dot); fill-opacity: .5; stroke: transparent; stroke-width: 4; }
.crowded circle { fill-opacity: .35; }
.crowded .failure { stroke-width: 1; stroke-opacity: .6; }
.plot circle:hover { fill-opacity: 1; stroke: var(--ink); stroke-width: 2; }
figcaption { display: flex; flex-wrap: wrap; gap: .1rem 1.25rem; justify-content: center; margin-top: .5rem; }
.key { display: inline-block; margin-right: .45em; vertical-align: middle; }
.key.best { width: 20px; border-top: 2px solid var(--ink); }
.key.default { width: 20px; border-top: 2px dashed; }
.key.trial { width: 6px; height: 6px; border-radius: 50%; background: var(--dot); }
.key.failure { width: 2px; height: 10px; background: var(--bad); }
.key.record { width: 9px; height: 9px; border-radius: 50%; background: currentColor; }

@media (max-width: 46rem) {
  body { padding: 1rem .5rem; }
  section { padding: .8rem .75rem; }
  .techniques { font-size: 12.5px; }
  .techniques :is(th, td) { padding-inline: 0 .3rem; }
  .plot .x text:nth-of-type(even) { display: none; }
  .overview thead, .overview td:empty { display: none; }
  .overview tr { display: flex; flex-wrap: wrap; gap: .1rem 1rem; padding: .5rem 0; }
  .overview tr + tr { border-top: 1px solid var(--rule); }
  .overview td:nth-child(n) { max-width: none; padding: 0; border: 0; overflow-wrap: anywhere; }
  .overview td:first-child { width: 100%; font-weight: 600; }
  .overview td + td::before { content: attr(data-heading) " "; color: var(--faint); }
}
)css";

} // namespace mdh::tuner
