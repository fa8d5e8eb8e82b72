// Turns a checkout that has every platform's addon beside package.json into the packages to publish.
// Arguments: the tag, and the address of the repository.
import fs from "node:fs";

import { manifestIn, PLATFORM_FOLDERS } from "./packages.js";

const [tag, address] = process.argv.slice(2);
if (!address) throw new Error("Give the tag and the address of the repository.");

/**
 * @param {string} folder
 * @param {Record<string, any>} manifest
 * @returns {void}
 */
function save(folder, manifest) {
  // The registry takes a package from a workflow only if it names that workflow's repository.
  const repository = { type: "git", url: `git+${address}.git` };
  fs.writeFileSync(`${folder}/package.json`, `${JSON.stringify({ ...manifest, repository }, null, 2)}\n`);
}

const root = manifestIn(".");
const platforms = PLATFORM_FOLDERS.map((folder) => ({ folder, manifest: manifestIn(folder) }));

for (const { manifest } of platforms) {
  if (!fs.existsSync(manifest.main)) throw new Error(`${manifest.main} is missing.`);
  if (`v${manifest.version}` !== tag || manifest.version !== root.version) {
    throw new Error(`The tag, package.json and ${manifest.name} must have the same version.`);
  }
}
for (const { folder, manifest } of platforms) {
  fs.renameSync(manifest.main, `${folder}/${manifest.main}`);
  fs.copyFileSync("LICENSE", `${folder}/LICENSE`);
  save(folder, manifest);
}

root.optionalDependencies = Object.fromEntries(platforms.map(({ manifest }) => [manifest.name, root.version]));
// Publishing would run `prepare`, and so build one platform's addon into the package for all.
for (const key of ["scripts", "devDependencies", "allowScripts"]) delete root[key];
save(".", root);
