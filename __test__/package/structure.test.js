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

/** The first name of each path that starts with `prefix`, be that alone or in braces. */
function namesAfter(prefix, code) {
  const heads = [...code.matchAll(new RegExp(`(?<!::)\\b(?:${prefix})(\\w+|\\{[^;]*)`, "g"))];
  return heads.flatMap(([, head]) => head.replace(/::\{[^{}]*\}|::\w+/g, "").match(/\w+/g));
}

/** Which members of a folder each member uses. A subfolder is one member, and so is the code in `mod.rs`. */
function usesWithin(folder) {
  const files = filesOf(folder[0]).filter(
    ({ parts }) => folder.every((name, at) => parts[at] === name) && !/\b(tests|properties)\b/.test(parts.join()),
  );
  const memberOf = ({ parts }) => parts[folder.length].replace(".rs", "");
  const members = new Set(files.map(memberOf));
  const head = files.find((file) => memberOf(file) === "mod")?.code ?? "";
  const passedOn = [...head.matchAll(/use (?:self::)?(\w+)::([^;]*)/g)].filter(([, from]) => members.has(from));
  const sourceOf = (name) => {
    if (members.has(name)) return name;
    if (new RegExp(`\\b(fn|struct|enum|type|trait|const|static) ${name}\\b`).test(head)) return "mod";
    return passedOn.find(([, , names]) => names.match(/\w+/g).includes(name))?.[1];
  };
  const uses = new Map([...members].map((member) => [member, new Set()]));
  for (const file of files) {
    const steps = file.parts.length - folder.length - (file.parts.at(-1) === "mod.rs" ? 1 : 0);
    const names =
      steps === 0
        ? [...head.replace(/pub(\(\w+\))? use [^;]*/g, "").matchAll(/(\w+)::/g)]
            .map(([, name]) => name)
            .filter((name) => members.has(name))
        : namesAfter(`(?:super::){${steps}}|crate::${folder.join("::")}::`, file.code);
    for (const used of names.map(sourceOf)) if (used && used !== memberOf(file)) uses.get(memberOf(file)).add(used);
  }
  return uses;
}

test("the files of a folder import each other in no circle", () => {
  const folders = new Set(ORDER.flatMap(filesOf).map(({ parts }) => parts.slice(0, -1).join("/")));
  assert.ok(usesWithin(["policy", "files"]).get("changing").has("permission"));
  const circles = [...folders].flatMap((folder) => {
    const uses = usesWithin(folder.split("/"));
    // What uses nothing that is left, or is used by nothing that is left, lies on no circle.
    const isLoose = (member) =>
      ![...uses.get(member)].some((used) => uses.has(used)) || ![...uses.values()].some((used) => used.has(member));
    for (let loose; (loose = [...uses.keys()].find(isLoose));) uses.delete(loose);
    return [...uses].map(([member, used]) => `${folder}/${member} uses ${[...used].filter((it) => uses.has(it))}`);
  });
  assert.deepEqual(circles, []);
});
