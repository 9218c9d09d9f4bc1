// Copies dist/src to dist/commonjs, for a Node or a test runner that cannot require an ES module.

import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

import ts from "typescript";

const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 };

mkdirSync("dist/commonjs", { recursive: true });
writeFileSync("dist/commonjs/package.json", '{ "type": "commonjs" }\n');
for (const name of readdirSync("dist/src").filter((name) => !name.startsWith("cli."))) {
  const [from, to] = [`dist/src/${name}`, `dist/commonjs/${name}`];
  if (name.endsWith(".d.ts")) {
    copyFileSync(from, to);
    continue;
  }
  const source = readFileSync(from, "utf8").replaceAll(
    "import.meta.url",
    'require("node:url").pathToFileURL(__filename)',
  );
  writeFileSync(to, ts.transpileModule(source, { compilerOptions }).outputText);
}
