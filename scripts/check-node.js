// The `node` dev dependency gives npm scripts a current Node, unless its install script was skipped.
if (Number.parseInt(process.versions.node) < 22) {
  console.error(`This needs Node 22 or later, and ran on ${process.version}. Run \`npm ci\` without --ignore-scripts.`);
  process.exit(1);
}
