// The set-up file that `guardVitest` adds inside the guard. Vitest may compile it for each test file, so it is tiny.
// @ts-expect-error It is the bundle of names/vitest.js.
import names from "./names-vitest.cjs";

names.nameTests();
