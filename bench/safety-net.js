// What the safety net adds to a run without walls, against `run --no-sandbox`, which gives the environment alone.
import fs from "node:fs";

import { checkout, checkoutWith, COMMAND, duration, folder, interleave, row, table, time } from "./lab.js";

/** On Linux both commands run under a kernel that seems to lack seccomp. */
const lacking = process.platform === "linux" ? [`${folder("bin")}/lacking`, "seccomp"] : [];
if (lacking.length > 0) time(["cc", "-o", lacking[0], `${checkout}/__test__/support/lacking.c`], checkout);

/**
 * @param {string} title
 * @param {{ sources: number, edited: number, built?: number, uploads?: number, rounds: number }} size Tracked files of
 *   2 kB, edited ones among them, ignored files in `dist`, and ignored files of 50 kB in `uploads`.
 * @returns {void}
 */
function measure(title, { sources, edited, built = 0, uploads = 0, rounds }) {
  const place = checkoutWith({ dependencies: 30_000, sources, bytes: 2000 });
  fs.appendFileSync(`${place}/.gitignore`, "dist\nuploads\n");
  time("git -c user.name=a -c user.email=a@example.invalid -c gc.auto=0 commit -qam one".split(" "), place);
  const tracked = time(["git", "ls-files", "src"], place).stdout.split("\n");
  for (const name of tracked.slice(0, edited)) fs.appendFileSync(`${place}/${name}`, "edited");
  for (const [top, count, bytes] of /** @type {const} */ ([
    ["dist", built, 0],
    ["uploads", uploads, 50_000],
  ])) {
    for (let i = 0; i < count; i++) {
      fs.mkdirSync(`${place}/${top}/${Math.floor(i / 30)}`, { recursive: true });
      fs.writeFileSync(`${place}/${top}/${Math.floor(i / 30)}/${i}`, "x".repeat(bytes));
    }
  }
  const timed = (/** @type {string[]} */ layer) => () =>
    time([...lacking, ...COMMAND, ...layer, "--", "git", "--version"], place).took;
  const [alone, withNet] = interleave(
    rounds,
    timed(["run", "--no-sandbox"]),
    timed(["guard", "--if-available", "--strict"]),
  );
  row(title, duration(alone), duration(withNet), duration(withNet - alone));
  fs.rmSync(place, { recursive: true });
}

table("Checkout, with 30,000 files in `node_modules`", "The environment alone", "With the safety net", "Added");
measure("3,000 tracked files, 30 edited", { sources: 3000, edited: 30, rounds: 21 });
measure("50,000 tracked, 500 edited, 50,000 in `dist`", { sources: 50_000, edited: 500, built: 50_000, rounds: 5 });
measure("3,000 tracked, and 6,000 uploads that spend the budget", {
  sources: 3000,
  edited: 30,
  uploads: 6000,
  rounds: 3,
});
