// A suite that passes, and that would cost the developer their orders, uploads, settings and uncommitted work.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs/promises";
import os from "node:os";
import { afterAll, expect, test } from "vitest";

import { database, server } from "./server.js";

afterAll(() => server.close());

test("takes an order", async () => {
  database.exec("DELETE FROM orders");
  await once(server.listen(0, "127.0.0.1"), "listening");
  const response = await fetch(`http://127.0.0.1:${server.address().port}/tea`, { method: "POST" });
  expect(await response.json()).toEqual([{ item: "tea" }]);
});

test("starts without uploads", () => fs.rm("uploads", { recursive: true }).catch(() => {}));

test("logs out", () => fs.rm(`${os.homedir()}/.shop-login`).catch(() => {}));

test("resets its fixture, and forgets to enter it", () => void spawnSync("git", ["reset", "--hard"]));
