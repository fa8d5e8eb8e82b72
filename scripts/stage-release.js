// Turns a checkout that has every platform's addon beside package.json into the packages to publish.
import fs from "node:fs";

/**
 * @param {string} folder
 * @returns {Record<string, any>}
 */
const manifestIn = (folder) => JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));

const root = manifestIn(".");
const platforms = fs.readdirSync("npm").map((name) => ({ folder: `npm/${name}`, manifest: manifestIn(`npm/${name}`) }));

for (const { manifest } of platforms) {
  if (!fs.existsSync(manifest.main)) throw new Error(`${manifest.main} is missing.`);
  if (`v${manifest.version}` !== process.argv[2] || manifest.version !== root.version) {
    throw new Error(`The tag, package.json and ${manifest.name} must have the same version.`);
  }
}
for (const { folder, manifest } of platforms) {
  fs.renameSync(manifest.main, `${folder}/${manifest.main}`);
  fs.copyFileSync("LICENSE", `${folder}/LICENSE`);
}

root.optionalDependencies = Object.fromEntries(platforms.map(({ manifest }) => [manifest.name, root.version]));
// Publishing would run `prepare`, and so build one platform's addon into the package for all.
for (const key of ["scripts", "devDependencies", "allowScripts"]) delete root[key];
fs.writeFileSync("package.json", `${JSON.stringify(root, null, 2)}\n`);
