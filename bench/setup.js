// What the line's second start costs, and how long `init` and `doctor` take.
import fs from "node:fs";

import { checkoutWith, COMMAND, duration, install, interleave, row, table, time } from "./lab.js";

const node = process.execPath;

/**
 * @param {string} title
 * @param {{ command: string[], files: Record<string, string> }} suite The files include the line.
 * @returns {void}
 */
function race(title, { command, files }) {
  const place = checkoutWith({ sources: 300 });
  install(place, "vitest", "jest");
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(`${place}/${name}`, text);
  const lines = [[...COMMAND, "guard", "--", ...command], command];
  const contestants = lines.map((line) => () => time(line, place).took);
  // Once for the caches.
  for (const contestant of contestants) contestant();
  const [behind, restarted] = interleave(21, ...contestants);
  row(title, duration(behind), duration(restarted), (restarted / behind).toFixed(2));
}

table("One test file", "Behind `guard --`", "Restarted by the line", "Times as long");
race("vitest", {
  command: [node, "node_modules/vitest/vitest.mjs", "run"],
  files: {
    "vitest.config.js": 'import "stricttest/guard"; export default {};',
    "a.test.js": 'import { test } from "vitest"; test("a", () => {});',
  },
});
race("jest", {
  command: [node, "node_modules/jest/bin/jest.js", "--no-watchman"],
  files: { "jest.config.js": 'import "stricttest/guard"; export default {};', "a.test.js": 'test("a", () => {});' },
});

/**
 * @param {string} title
 * @param {{ packages: number, sources: number }} size
 * @returns {void}
 */
function measure(title, { packages, sources }) {
  const place = checkoutWith({ sources });
  fs.writeFileSync(`${place}/package.json`, JSON.stringify({ workspaces: ["packages/*"] }));
  const init = () => {
    for (let i = 0; i < packages; i++) {
      fs.mkdirSync(`${place}/packages/${i}`, { recursive: true });
      fs.writeFileSync(`${place}/packages/${i}/package.json`, JSON.stringify({ scripts: { test: "tsc && vitest" } }));
      fs.writeFileSync(`${place}/packages/${i}/vitest.config.js`, "export default {};");
    }
    return time([...COMMAND, "init"], place).took;
  };
  const others = [
    [node, "-e", ""],
    [...COMMAND, "doctor"],
  ].map((line) => () => time(line, place).took);
  row(title, ...interleave(7, others[0], init, others[1]).map(duration));
}

table("Project", '`node -e ""`', "`init`", "`doctor`");
measure("1 package, 300 files", { packages: 1, sources: 300 });
measure("500 packages, 100,000 files", { packages: 500, sources: 100_000 });
