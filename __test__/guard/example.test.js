import assert from "node:assert/strict";

import { guardTest } from "../support/guard.js";
import { checkout, Machine } from "../support/machine.js";

guardTest("the example's careless suite destroys four things, and after init it passes and destroys none", (t) => {
  const { stdout, stderr } = new Machine(t).ok(["node", `${checkout}/examples/shop/run.js`]);
  assert.match(stdout, /destroyed: \.shop-login, \S+teapot\.jpg, \S+TODO\.md, \S+dev\.sqlite\n.*nothing was lost/s);
  assert.match(stderr, /blocked.*careless\.test\.js > starts without uploads\n.*uploads/s);
});
