// From a `t` to its floor: picks the runner's adapter, which describes the test and arranges the release.
import { takeBlocks } from "../blocks.js";
import { errors } from "../errors.js";
import { describeAvaTest } from "./ava.js";
import { currentTest } from "./each-test.js";
import { claimOf, knownClaim, remember } from "./handles.js";
import { currentJestTest } from "./jest.js";
import * as nodeTest from "./node-test.js";
import { claimUnderVitest } from "./vitest.js";
import { isVitest } from "./vitest-state.js";

/** @typedef {import("../types.js").Claim} Claim */
/** @typedef {import("../types.js").Register} Register */

const METHODS = ["after", "onTestFinished", "teardown"];

/**
 * @param {any} t
 * @returns {Claim}
 */
export function claim(t) {
  const method = METHODS.find((name) => typeof t?.[name] === "function");
  if (!method) throw errors.notHandle();
  /** @type {Register} */
  const register = (cleanup) => t[method](cleanup);

  const known = knownClaim(t);
  if (known) return known;
  if (isVitest(t)) return claimUnderVitest(t, register);
  if (nodeTest.isContext(t)) return nodeTest.claimContext(t);
  return claimPlain(t, register);
}

/**
 * For a `t` that says little or nothing about its test.
 * @param {object} t
 * @param {Register} register
 * @returns {Claim}
 */
function claimPlain(t, register) {
  const reported = currentTest();
  // Jest and mocha give a test no `t`, so under "eachTest" the first one that it makes stands for its floor.
  const joined = reported?.join();
  if (joined) return remember(t, joined);

  const avaTest = describeAvaTest(t, register);
  const running = avaTest ?? reported ?? currentJestTest();
  const openedIn = nodeTest.strayHook();
  return claimOf(t, { ...running?.test }, (id) => {
    nodeTest.followIfImportedAfter(t);
    // To mocha and jest, a hook that declares a parameter is one that will call `done`.
    const release = (/** @type {unknown[]} */ ...[context]) => {
      nodeTest.releaseInTime(id, running?.outcome() ?? "ended", context, openedIn);
      running?.addBlocks?.(takeBlocks([id]));
    };
    if (avaTest) avaTest.register(id, release);
    else register(release);
  });
}
