// `stricttest run` against a plain copy under bubblewrap and, if `srt` is on PATH, against sandbox-runtime.
import { spawnSync } from "node:child_process";

import { checkoutWith, COMMAND, compare, duration, folder, interleave, row, table, time } from "./lab.js";

const hasSrt = !spawnSync("srt", ["--version"]).error;

/**
 * @param {string} place
 * @returns {number}
 */
function plainCopy(place) {
  const copy = `${folder("copies")}/copy`;
  const steps = [
    ["cp", "-a", place, copy],
    ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--bind", copy, place, "true"],
    ["rm", "-rf", copy],
  ];
  return steps.reduce((sum, step) => sum + time(step, place).took, 0);
}

/**
 * Writes out what the measurement before left waiting, so that this one does not pay for it.
 * @param {() => number} measure
 * @returns {() => number}
 */
const afterSync = (measure) => () => (spawnSync("sync"), measure());

/**
 * @param {string} place
 * @param {string[]} flags
 * @returns {() => number}
 */
const ours = (place, ...flags) => afterSync(() => time([...COMMAND, "run", ...flags, "--", "true"], place).took);

table("`stricttest run -- true`", "The other", "stricttest", "Speed");
const place = checkoutWith({ dependencies: 30_000, sources: 300, bytes: 3000 });
const byHand = afterSync(() => plainCopy(place));
const [plain, overlaid, copied] = interleave(5, byHand, ours(place), ours(place, "--copy"));
compare("30,000 + 300 files, against `cp -a`, bubblewrap and `rm -rf`", plain, overlaid);
compare("the same, with `--copy`", plain, copied);
if (hasSrt) {
  const theirs = afterSync(() => time(["srt", "true"], place).took);
  const [srt, own] = interleave(15, theirs, ours(place));
  compare("the same checkout, against `srt true`", srt, own);
}
row("`stricttest doctor`", "", duration(interleave(7, () => time([...COMMAND, "doctor"], place).took)[0]), "");

// A plain copy of this one takes minutes.
const large = checkoutWith({ dependencies: 300_000, sources: 3000, bytes: 3000 });
row("300,000 + 3,000 files", "", duration(interleave(3, ours(large))[0]), "");
