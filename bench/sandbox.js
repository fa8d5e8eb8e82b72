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

table("`stricttest run -- true`", "The other", "stricttest", "Speed");
for (const [dependencies, sources, rounds] of [
  [30_000, 300, 7],
  [300_000, 3000, 3],
]) {
  const place = checkoutWith({ dependencies, sources, bytes: 3000 });
  const size = `${dependencies.toLocaleString("en")} + ${sources.toLocaleString("en")} files`;
  const ours = (/** @type {string[]} */ ...flags) =>
    afterSync(() => time([...COMMAND, "run", ...flags, "--", "true"], place).took);
  const [plain, overlaid, copied] = interleave(
    rounds,
    afterSync(() => plainCopy(place)),
    ours(),
    ours("--copy"),
  );
  compare(`${size}, against \`cp -a\`, bubblewrap and \`rm -rf\``, plain, overlaid);
  compare("the same, with `--copy`", plain, copied);
  if (dependencies > 30_000) continue;
  if (hasSrt) {
    const [srt, own] = interleave(
      15,
      afterSync(() => time(["srt", "true"], place).took),
      ours(),
    );
    compare("the same checkout, against `srt true`", srt, own);
  }
  row("`stricttest doctor`", "", duration(interleave(7, () => time([...COMMAND, "doctor"], place).took)[0]), "");
}
