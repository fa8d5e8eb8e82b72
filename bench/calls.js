// Makes a million calls that the guard must decide, most on a path of their own, a quarter of them refused.
// At each mark it prints the count, and waits for a line.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";

let calls = 0;
for (const mark of [10_000, 100_000, 1_000_000]) {
  for (; calls < mark; calls += 4) {
    fs.closeSync(fs.openSync(`made-${calls}`, "w"));
    fs.unlinkSync(`made-${calls}`);
    fs.closeSync(fs.openSync("package.json", "r"));
    assert.throws(() => fs.mkdirSync(`.git/refused-${calls}`));
  }
  console.log(calls);
  await once(process.stdin, "data");
}
process.stdin.destroy();
