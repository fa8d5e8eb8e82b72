// Makes a million calls that the guard must decide: refused ones, reads, and now and then a new file. Most name a
// path of their own. At each mark it prints the count, and waits for a line.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";

Error.stackTraceLimit = 0;

let calls = 0;
for (const mark of [10_000, 100_000, 1_000_000]) {
  for (; calls < mark; calls += 20) {
    fs.closeSync(fs.openSync(`made-${calls}`, "w"));
    fs.unlinkSync(`made-${calls}`);
    for (let i = 0; i < 6; i++) {
      fs.closeSync(fs.openSync("package.json", "r"));
      assert.throws(() => fs.openSync(`missing-${calls + i}`, "r"));
      assert.throws(() => fs.mkdirSync(`.git/refused-${calls + i}`));
    }
  }
  console.log(calls);
  await once(process.stdin, "data");
}
process.stdin.destroy();
