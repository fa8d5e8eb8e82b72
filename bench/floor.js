// The test floor against the one written by hand, and its memory.
import fs from "node:fs";

import { interleave, row, shell, table } from "./lab.js";
import { measure, race } from "./race.js";

table("One test's floor", "By hand", "stricttest", "Speed");
race("a test of 1 ms, home untouched", { count: 2000, length: 1000 });
race("a test of 1 ms that wrote two files and a folder", { count: 2000, length: 1000, work: "files" });
race("a test that made a git repository", { count: 200, work: "repository" });
race("a test that wrote 300 files", { count: 50, work: "manyFiles" });
race("a test of no length", { count: 2000 });
if (fs.existsSync("/dev/shm")) {
  const memory = fs.mkdtempSync("/dev/shm/bench-");
  race("the same, on tmpfs", { count: 2000, env: { ...shell(), TMPDIR: memory } });
  fs.rmSync(memory, { recursive: true });
}
race("a file's fixed cost: import, one floor, exit", { count: 1 });

table("Resident memory", "Amount");
const [bare, imported] = interleave(
  11,
  () => measure("none", { count: 0 }).afterImport,
  () => measure("stricttest", { count: 0 }).afterImport,
);
row("after the import, over bare Node", `${((imported - bare) / 1e6).toFixed(1)} MB`);
const { afterImport, atEnd } = measure("stricttest", { count: 100_000, flags: ["--expose-gc"] });
row("kept per test, over 100,000 tests", `${((atEnd - afterImport) / 1e8).toFixed(1)} kB`);
