// `stricttest/guard` for `import`. Node would give the whole of the CommonJS exports as the default.
// @ts-expect-error It is the bundle of guard.js.
import line from "./guard.cjs";

export const { guardJest, guardPlaywright, guardVitest, mochaHooks } = line;

// Before 11.7, mocha imports what its `require` lists, and then looks for hooks only in a default export if there is one.
const { cache } = process.getBuiltinModule("module").createRequire(import.meta.url);
const isUnderMocha = Object.keys(cache).some((file) => /[\\/]lib[\\/]cli[\\/]run-helpers\.js$/.test(file));

export default isUnderMocha ? line : line.default;
