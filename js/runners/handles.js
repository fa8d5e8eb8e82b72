// Which floor each `t` stands for. Only the number is kept here: the addon knows whether that floor is still open.
import { nextId, perThread } from "../thread.js";

/** @typedef {import("../types.js").Claim} Claim */
/** @typedef {import("../types.js").Test} Test */

/** @type {WeakMap<object, Test>} */
const handles = perThread("handles", () => new WeakMap());

/**
 * @param {object} t
 * @returns {Claim | undefined}
 */
export function knownClaim(t) {
  const test = handles.get(t);
  return test && { test };
}

/**
 * @param {object} t
 * @param {Test} test One whose floor has been opened.
 * @returns {Claim}
 */
export function remember(t, test) {
  const opened = { ...test, hasFloor: true };
  handles.set(t, opened);
  return { test: opened };
}

/**
 * A new floor for `t`.
 * @param {object} t
 * @param {Omit<Test, "id">} description
 * @param {(id: number) => void} arrangeRelease
 * @returns {Claim}
 */
export function claimOf(t, description, arrangeRelease) {
  const test = { ...description, id: nextId() };
  return {
    test,
    arm() {
      arrangeRelease(test.id);
      remember(t, test);
    },
  };
}

/**
 * For the `t` of a test that has ended: a floor that once was open, and is not now.
 * @returns {Claim}
 */
export const endedClaim = () => ({ test: { id: 0, hasFloor: true } });
