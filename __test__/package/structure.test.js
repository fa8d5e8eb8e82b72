import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { checkout } from "../support/machine.js";

const ORDER = `base options facts variables policy databases home floors fixtures launch report guard safety_net sandbox
  init doctor cli bindings`.split(/\s+/);
const source = path.join(checkout, "src");

/** Each Rust file below a folder of `src`, as the parts of its path and its code without comments and tests. */
function filesOf(folder) {
  const names = fs.readdirSync(source, { recursive: true }).map((name) => name.split(path.sep));
  return names
    .filter((parts) => parts[0] === folder && parts.at(-1).endsWith(".rs"))
    .map((parts) => {
      const text = fs.readFileSync(path.join(source, ...parts), "utf8");
      return { parts, code: text.split(/^#\[cfg\((?:all\()?test.*\r?\nmod \w+ \{/m)[0].replace(/\/\/.*/g, "") };
    });
}

/** The folders that a file reaches from the crate's root, be that through `crate` or through enough of `super`. */
function foldersUsedBy({ parts, code }) {
  const depth = parts.length - (parts.at(-1) === "mod.rs" ? 1 : 0);
  const fromRoot = new RegExp(`(?:crate::|(?:super::){${depth}})(\\w+|\\{[^;]*)`, "g");
  const heads = [...code.matchAll(fromRoot)].flatMap(([, head]) => {
    const withoutNested = head.replace(/::\{[^{}]*\}|::\w+/g, "");
    return withoutNested.match(/\w+/g);
  });
  return heads.filter((name) => ORDER.includes(name));
}

test("each folder of the core uses only those before it", () => {
  const folders = fs.readdirSync(source).filter((name) => !name.endsWith(".rs"));
  assert.deepEqual(
    folders.filter((name) => !ORDER.includes(name)),
    [],
  );
  const uses = folders.flatMap(filesOf).flatMap((file) => foldersUsedBy(file).map((used) => [file.parts, used]));
  assert.ok(uses.some(([parts, used]) => parts[0] === "policy" && used === "facts"));
  const backwards = uses.filter(([parts, used]) => ORDER.indexOf(used) > ORDER.indexOf(parts[0]));
  assert.deepEqual(
    backwards.map(([parts, used]) => `${parts.join("/")} uses ${used}`),
    [],
  );
});

test("the policy reads neither the disk nor the process, itself or through the facts", () => {
  const looks = [
    /\b(fs|io|process|libc(?!::\{?E[A-Z])|nix|dunce|walkdir|which|supervisor)::|std::(\{[^;]*)?\bfs\b|env::(var|current_dir)/,
    /paths::(\{[^;]*)?\b(resolve|trace|children)\b/,
    /\.(exists|try_exists|is_dir|is_file|is_symlink|metadata|symlink_metadata|canonicalize|read_dir|read_link)\(\)/,
    /\b(without_secrets|programs_in_home|passwd_home|of_process|is_tracked|Developer::of|Found::at)\(/,
  ];
  const files = filesOf("policy");
  assert.ok(files.length > 0);
  const found = files.flatMap(({ parts, code }) =>
    looks.flatMap((look) => (look.test(code) ? `${parts.join("/")}: ${code.match(look)[0]}` : [])),
  );
  assert.deepEqual(found, []);
});

test("only the bindings name napi", () => {
  const files = ORDER.flatMap(filesOf).filter(({ code }) => /\bnapi/.test(code));
  assert.deepEqual([...new Set(files.map(({ parts }) => parts[0]))], ["bindings"]);
});
